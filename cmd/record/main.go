// Command record runs a SQL script on a throw-away server and keeps the binary
// logs that it writes. It made every log in this repository.
//
//	go run ./cmd/record VERSION SCRIPT.sql OUT_DIR [mysqld option ...]
//
// VERSION is 5.7.20, 8.0.33, 8.4.2, 9.6.0 or mariadb.
package main

import (
	"fmt"
	"os"

	"github.com/binlogsql/binlogsql/internal/mysqltest"
)

func main() {
	if len(os.Args) < 4 {
		fmt.Fprintln(os.Stderr, "usage: record VERSION SCRIPT.sql OUT_DIR [mysqld option ...]")
		os.Exit(2)
	}
	if err := record(mysqltest.Version(os.Args[1]), os.Args[2], os.Args[3], os.Args[4:]); err != nil {
		fmt.Fprintln(os.Stderr, "record:", err)
		os.Exit(1)
	}
}

func record(version mysqltest.Version, scriptPath, out string, options []string) error {
	script, err := os.ReadFile(scriptPath)
	if err != nil {
		return err
	}
	printed, err := mysqltest.Record(version, string(script), out, options...)
	fmt.Print(printed)
	return err
}
