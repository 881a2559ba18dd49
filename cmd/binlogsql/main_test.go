package main

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

const (
	employees = "../../examples/employees"
	// endless yields rows for longer than any test lasts.
	endless = `WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 900)
		SELECT a.i FROM n a, n b, n c, n d, n e`
	// asProgram makes the test binary act as binlogsql.
	asProgram = "BINLOGSQL_TEST_MAIN"
)

func TestMain(m *testing.M) {
	if role := os.Getenv(asProgram); role != "" {
		if role == inManual {
			standIn()
		}
		main()
		return
	}
	os.Exit(m.Run())
}

// program prepares a run of binlogsql with a home of its own.
func program(t *testing.T, args ...string) *exec.Cmd {
	t.Helper()
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	cmd := exec.CommandContext(t.Context(), self, args...)
	home := t.TempDir()
	cmd.Env = append(os.Environ(), asProgram+"=1", "HOME="+home, "XDG_CACHE_HOME="+home, "LocalAppData="+home,
		passwordVariable+"=", "TERM=xterm", "GORACE=atexit_sleep_ms=0")
	return cmd
}

type outcome struct {
	stdout, stderr string
	status         int
}

func finish(t *testing.T, cmd *exec.Cmd) outcome {
	t.Helper()
	var stdout, stderr strings.Builder
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); err != nil && !errors.As(err, new(*exec.ExitError)) {
		t.Fatal(err)
	}
	return outcome{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

func TestExitStatusTellsBadUsageFromFailure(t *testing.T) {
	for _, c := range []struct {
		args    []string
		status  int
		message string
	}{
		{nil, 2, "Usage:"},
		{[]string{"qeury"}, 2, "did you mean query?"},
		{[]string{employees}, 2, "as in: binlogsql query " + employees},
		{[]string{"query", employees, "select * from changes"}, 2, "goes after -e"},
		{[]string{"query", "-e", "SELECT 1", "--schema", os.DevNull, employees}, 1, ": it has no CREATE TABLE"},
		{[]string{"query", "-e", "SELECT 1"}, 2, "no SOURCE"},
		{[]string{"query", "--fromat", "csv", employees}, 2, "did you mean --format?"},
		{[]string{"query", "--format", "xml", employees}, 2, "table, vertical, tsv, csv, jsonl"},
		{[]string{"query", "--max-memory", "lots", employees}, 2, "such as 512M"},
		{[]string{"query", "--threads", "-1", employees}, 2, "negative"},
		{[]string{"query", "--schema", "a.sql", "--schema", "b.sql", employees}, 2, "give one --schema"},
		{[]string{"query", "--from", "", employees}, 2, "--from is empty"},
		{[]string{"query", "--strict", "--strict", "--format=csv", "--format=csv", "--no-defaults", employees}, 0, ""},
		{[]string{"query", "--ssl-mode", "REQUIRED", employees}, 0, "warning: there is no mysql:// source or attachment for --ssl-mode"},
		{[]string{"serve", "--strict", "--ssl-cert", "cert.pem", employees}, 2, "TLS for clients takes --tls-cert"},
		{[]string{"report", "--out", "r.html", "--attach", "a.csv", employees}, 2, "leave out --attach"},
		{[]string{"query", "-phunter2", employees}, 2, "MYSQL_PWD"},
		{[]string{"query", "-"}, 2, "give the SQL with -e"},
		{[]string{"serve", "--listen", "3307", employees}, 2, "HOST:PORT"},
		{[]string{"serve", "--tls-cert", "cert.pem", employees}, 2, "go together"},
		{[]string{"completion", "csh"}, 2, "bash, zsh or fish"},
		{[]string{"serve", "--tls-cert", "no.pem", "--tls-key", "no.pem", employees}, 1, "no.pem"},
		{[]string{"query", "-e", "SELECT 1", "no\x1bsuch"}, 1, "such"},
		{[]string{"query", "-e", "SELECT 1", "--time-zone", "Mars/Olympus", employees}, 1, "Mars/Olympus"},
		{[]string{"query", "-e", "SELECT table FROM changes", employees}, 1, "table_name"},
	} {
		got := finish(t, program(t, c.args...))
		if got.status != c.status || got.stdout != "" || !strings.Contains(got.stderr, c.message) ||
			strings.Contains(got.stderr, "hunter2") || strings.Contains(got.stderr, "\x1b") {
			t.Errorf("%q: %+v", c.args, got)
		}
	}
}

func TestEveryCommandAndFlagIsInHelpAndManual(t *testing.T) {
	manual, err := os.ReadFile("../../docs/commands.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range commands {
		got := finish(t, program(t, c.name, "--help"))
		if got.status != 0 || !strings.Contains(got.stdout, "Examples:\n") || !strings.Contains(strings.Join(c.examples, " "), "binlogsql "+c.name) {
			t.Errorf("%s --help: %+v", c.name, got)
		}
		flags, _ := c.flags()
		for _, name := range flagNames(flags) {
			if !strings.Contains(string(manual), "--"+name) {
				t.Errorf("docs/commands.md lacks --%s of %s", name, c.name)
			}
		}
	}
}

func TestBuiltProgramRunsOutsideTheCheckout(t *testing.T) {
	if testing.Short() {
		t.Skip("links the program")
	}
	dir := t.TempDir()
	binary := filepath.Join(dir, "binlogsql.exe")
	build := exec.Command("go", "build", "-tags", "gms_pure_go", "-ldflags", "-s -w -X main.version=1.2.3", "-o", binary, ".")
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	if err := os.CopyFS(filepath.Join(dir, "logs"), os.DirFS(employees)); err != nil {
		t.Fatal(err)
	}
	for want, args := range map[string][]string{
		"binlogsql 1.2.3\n": {"--version"},
		// See examples/employees/record.sql.
		"type\tpartition_id\tsource_partition\nINSERT\t0\tNULL\nINSERT\t1\tNULL\nINSERT\t2\tNULL\nUPDATE\t1\t2\n": {
			"query", "-e", "SELECT type, partition_id, source_partition FROM changes", "logs"},
	} {
		cmd := exec.Command(binary, args...)
		cmd.Dir, cmd.Env = dir, []string{} // Not even a home for the cache.
		if got := finish(t, cmd); got != (outcome{stdout: want}) {
			t.Errorf("%q: %+v", args, got)
		}
	}
}
