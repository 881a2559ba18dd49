package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/binlogsql/binlogsql/internal/mysqltest"
)

func saved(t *testing.T, name, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestFlagsOfTheLogsReachTheEngine(t *testing.T) {
	db := mysqltest.Start(t, mysqltest.MySQL84)
	db.Exec(t, "CREATE DATABASE d", "CREATE TABLE d.t (id INT)", "CREATE USER secure IDENTIFIED BY 's3cret' REQUIRE X509", "GRANT ALL ON *.* TO secure",
		"INSERT INTO d.t VALUES (1)", "FLUSH BINARY LOGS", "INSERT INTO d.t VALUES (2)", "FLUSH BINARY LOGS", "INSERT INTO d.t VALUES (3)")
	second, server := filepath.Join(db.LogDir, "binlog.000002"), fmt.Sprintf("mysql://secure@127.0.0.1:%d", db.Port)
	dump, login := saved(t, "schema.sql", "USE d; CREATE TABLE t (serial INT);"), saved(t, "my.cnf", "[client]\npassword = s3cret\n")
	// The server has made itself an authority, and a client certificate.
	pem := func(name string) string { return filepath.Join(db.DataDir, name+".pem") }
	secure := func(args ...string) []string {
		return append([]string{server, "--ssl-cert", pem("client-cert"), "--ssl-key", pem("client-key")}, args...)
	}
	const images, all = "SELECT row_after FROM changes", `{"id": 1} {"id": 2} {"id": 3}`
	for name, c := range map[string]struct {
		args          []string
		home          string // the content of ~/.my.cnf
		want, failure string
	}{
		"from":                {args: []string{db.LogDir, "--from", "binlog.000002:4"}, want: `{"id": 2} {"id": 3}`},
		"to":                  {args: []string{db.LogDir, "--to", "binlog.000002:4"}, want: `{"id": 1}`},
		"schema":              {args: []string{second, "--schema", dump}, want: `{"serial": 2}`, failure: "names come from --schema"},
		"schema-before":       {args: []string{second, "--schema-before", dump, "--strict"}, want: `{"serial": 2}`},
		"attach":              {args: []string{second, "--attach", saved(t, "a,b.csv", "n\n7\n"), "-e", "SELECT n FROM a_b"}, want: "7"},
		"defaults-file":       {args: secure("--defaults-file", login), want: all},
		"defaults-extra-file": {args: secure("--defaults-extra-file", login, "--ssl-ca", pem("ca")), want: all},
		"usual option file":   {args: secure(), home: "[client]\npassword = s3cret\n", want: all},
		"no-defaults":         {args: secure("--no-defaults"), home: "[client]\npassword = s3cret\n", failure: "denied"},
		"no ssl-cert":         {args: []string{server, "--defaults-file", login}, failure: "denied"},
		"ssl-ca":              {args: secure("--defaults-file", login, "--ssl-ca", pem("client-cert")), failure: "certificate"},
		"ssl-mode":            {args: secure("--defaults-file", login, "--ssl-ca", pem("ca"), "--ssl-mode", "VERIFY_IDENTITY"), failure: "certificate"},
	} {
		t.Run(name, func(t *testing.T) {
			if !strings.Contains(strings.Join(c.args, " "), " -e ") {
				c.args = append(c.args, "-e", images)
			}
			cmd := program(t, append([]string{"query"}, c.args...)...)
			cmd.Env = append(cmd.Env, "MYSQL_PWD=", "HOME="+filepath.Dir(saved(t, ".my.cnf", c.home)))
			got := finish(t, cmd)
			_, rows, _ := strings.Cut(strings.TrimSpace(got.stdout), "\n")
			if strings.ReplaceAll(rows, "\n", " ") != c.want || !strings.Contains(got.stderr, c.failure) || (got.status == 0) != (c.want != "") {
				t.Errorf("%+v", got)
			}
		})
	}
}
