package past_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/binlogsql/binlogsql/engine"
	"github.com/binlogsql/binlogsql/internal/enginetest"
	"github.com/binlogsql/binlogsql/internal/enginetest/stress"
	"github.com/binlogsql/binlogsql/internal/mysqltest"
)

// server is the oracle.
type server struct {
	*mysqltest.Server
	t *testing.T
}

var gtids = []string{"--gtid-mode=ON", "--enforce-gtid-consistency=ON"}

// onEachServer runs a test on MySQL with GTIDs, on one without that logs cascades, and on MariaDB.
func onEachServer(t *testing.T, test func(t *testing.T, s server)) {
	for version, options := range map[mysqltest.Version][]string{mysqltest.MySQL84: gtids, mysqltest.MySQL96: {"--gtid-mode=OFF"}, mysqltest.MariaDB: nil} {
		if stress.On() && version != mysqltest.MySQL84 {
			continue // What is stressed is the same for all.
		}
		t.Run(string(version), func(t *testing.T) {
			t.Parallel()
			test(t, start(t, version, options...))
		})
	}
}

func start(t *testing.T, version mysqltest.Version, options ...string) server {
	s := server{mysqltest.Start(t, version, options...), t}
	s.run("SET NAMES utf8mb4, time_zone = '+00:00'", "CREATE DATABASE d CHARACTER SET utf8mb4", "USE d")
	return s
}

func (s server) run(statements ...string) {
	s.t.Helper()
	s.Exec(s.t, statements...)
}

// place is the end of the logs.
func (s server) place() string {
	logs := s.Rows(s.t, "SHOW BINARY LOGS")
	return logs[len(logs)-1][0] + ":" + logs[len(logs)-1][1]
}

func (s server) dump(options ...string) string {
	s.t.Helper()
	return s.Dump(s.t, "d", options...)
}

func (s server) bareDump(options ...string) string {
	s.t.Helper()
	return s.BareDump(s.t, "d", options...)
}

// logsFrom lists the log of a place and all later ones.
func (s server) logsFrom(place string) []string {
	logs, _ := filepath.Glob(filepath.Join(s.LogDir, "binlog.[0-9]*"))
	file, _, _ := strings.Cut(place, ":")
	return logs[slices.Index(logs, filepath.Join(s.LogDir, file)):]
}

func (s server) files(base string, logs ...string) *engine.Engine {
	s.t.Helper()
	if logs == nil {
		logs = []string{s.LogDir}
	}
	return enginetest.Open(s.t, engine.Options{Sources: logs, Base: base})
}

// live reads the server with no more privileges than the manual asks for.
func (s server) live() *engine.Engine {
	s.t.Helper()
	s.run("SET sql_log_bin = 0", "CREATE USER IF NOT EXISTS reader@localhost", "GRANT REPLICATION SLAVE, REPLICATION CLIENT, SELECT ON *.* TO reader@localhost", "SET sql_log_bin = 1")
	options := engine.Options{Sources: []string{fmt.Sprintf("mysql://reader@127.0.0.1:%d", s.Port)}}
	options.Source.Remote.NoDefaults = true
	return enginetest.Open(s.t, options)
}

// held is a query's rows on the server, in no order.
func (s server) held(query string) string {
	s.t.Helper()
	return unordered(s.Rows(s.t, query))
}

func unordered(rows [][]string) string {
	return strings.Join(slices.Sorted(strings.SplitSeq(enginetest.Text(rows), "\n")), "\n")
}

// asOf puts a bound in a query that has {} in its place.
func asOf(query, bound string) string { return strings.ReplaceAll(query, "{}", "AS OF '"+bound+"'") }

func onServer(query string) string { return strings.ReplaceAll(query, "{}", "") }

// fact is what a query with {} gave at a bound.
type fact struct{ query, bound, rows string }

func (s server) fact(query string) fact {
	s.t.Helper()
	return fact{query, s.place(), s.held(onServer(query))}
}

// try gives the error of a query that fails, and fails the test if the rows are wrong.
func (f fact) try(t *testing.T, e *engine.Engine) error {
	t.Helper()
	result, err := enginetest.Try(t.Context(), e, asOf(f.query, f.bound))
	if got := unordered(result.Rows); err == nil && got != f.rows {
		t.Errorf("%s\nhas only\n%.1500s\nand lacks\n%.1500s", asOf(f.query, f.bound), only(got, f.rows), only(f.rows, got))
	}
	return err
}

func (f fact) check(t *testing.T, e *engine.Engine) {
	t.Helper()
	if err := f.try(t, e); err != nil {
		t.Errorf("%s: %v", asOf(f.query, f.bound), err)
	}
}

// only has the lines of one text that another has fewer of.
func only(text, other string) string {
	lines := strings.Split(text, "\n")
	for line := range strings.SplitSeq(other, "\n") {
		if i := slices.Index(lines, line); i >= 0 {
			lines = slices.Delete(lines, i, i+1)
		}
	}
	return fmt.Sprintf("%q", lines)
}

func expectError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got the error %v, want one with %q", err, part)
		}
	}
}

// rewritten copies a file with some of its text replaced.
func rewritten(t *testing.T, path string, edit func([]byte) []byte) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	edited := edit(slices.Clone(text))
	if bytes.Equal(edited, text) {
		t.Fatal("the edit changes nothing")
	}
	path = filepath.Join(t.TempDir(), "edited.sql")
	if err := os.WriteFile(path, edited, 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}
