//go:build unix

package main

import (
	"bufio"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"regexp"
	"syscall"

	"github.com/binlogsql/binlogsql/engine"
)

// roles are the programs that the benchmark runs itself as, so that each is timed as a whole process.
var roles = map[string]func(args []string) error{"as-go-mysql": goMySQLLoop, "as-go-caller": goCaller, "as-client": wireClient, "as-floor": floor}

// goCaller takes a query and a source, and prints how many rows it stepped through.
func goCaller(args []string) error {
	ctx := context.Background()
	e, err := engine.Open(ctx, engine.Options{Sources: args[1:]})
	if err != nil {
		return err
	}
	defer e.Close()
	rows, err := e.Query(ctx, args[0])
	if err != nil {
		return err
	}
	count := 0
	for rows.Next() {
		count++
	}
	fmt.Printf("rows\n%d\n", count)
	return rows.Err()
}

// wireClient takes the binary, a query and a source. It starts a server, reads the
// result through go-sql-driver, and prints how many rows that had.
func wireClient(args []string) (err error) {
	server := exec.Command(args[0], "serve", "--listen", "127.0.0.1:0", args[2])
	server.Env = append(os.Environ(), "BINLOGSQL_PASSWORD=benchmark")
	notes, err := server.StderrPipe()
	if err != nil {
		return err
	}
	if err := server.Start(); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, server.Process.Signal(syscall.SIGTERM), server.Wait()) }()
	address, pattern := "", regexp.MustCompile(`127\.0\.0\.1:\d+`)
	for lines := bufio.NewScanner(notes); address == "" && lines.Scan(); {
		address = pattern.FindString(lines.Text())
	}
	if address == "" {
		return io.ErrUnexpectedEOF
	}
	db, err := sql.Open("mysql", "binlog:benchmark@tcp("+address+")/binlog")
	if err != nil {
		return err
	}
	defer db.Close()
	rows, err := db.Query(args[1])
	if err != nil {
		return err
	}
	defer rows.Close()
	count := 0
	for rows.Next() {
		count++
	}
	fmt.Printf("rows\n%d\n", count)
	return rows.Err()
}
