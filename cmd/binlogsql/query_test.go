package main

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/binlogsql/binlogsql/internal/mysqltest"
)

func TestScriptSharesASessionAndStopsAtTheFirstFailure(t *testing.T) {
	cmd := program(t, "query", employees)
	cmd.Stdin = strings.NewReader("\uFEFFSET @a = 'x;y'; -- it's set\r\nSELECT @a AS a;\nSELECT 2 AS b\\G\n\nSELEKT 3;\nSELECT 4;")
	got := finish(t, cmd)
	const want = "a\nx;y\n*************************** 1. row ***************************\nb: 2\n"
	if got.stdout != want || got.status != 1 || !strings.HasPrefix(got.stderr, "error: line 5: ") {
		t.Errorf("%+v", got)
	}
}

func TestEachStatementIsAnsweredBeforeTheNextIsSent(t *testing.T) {
	cmd := program(t, "query", "--format", "jsonl", employees)
	questions, _ := cmd.StdinPipe()
	answers, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	reader := bufio.NewReader(answers)
	for _, n := range []string{"1", "2"} {
		_, _ = io.WriteString(questions, "SELECT "+n+" AS n;\n")
		if got, _ := reader.ReadString('\n'); got != `{"n":`+n+"}\n" {
			t.Errorf("got %q", got)
		}
	}
	questions.Close()
	if err := cmd.Wait(); err != nil {
		t.Error(err)
	}
}

func TestWarningsGoToStandardErrorAndStrictFails(t *testing.T) {
	log, err := os.ReadFile(employees + "/binlog.000001")
	if err != nil {
		t.Fatal(err)
	}
	run := func(args ...string) outcome {
		cmd := program(t, append(args, "-e", "SELECT COUNT(*) AS n FROM changes", "-")...)
		cmd.Stdin = strings.NewReader(string(log[:len(log)-60])) // Inside the last transaction, the update.
		return finish(t, cmd)
	}
	if got := run("query"); got.status != 0 || got.stdout != "n\n3\n" || !strings.HasPrefix(got.stderr, "warning: ") {
		t.Errorf("%+v", got)
	}
	if got := run("query", "--strict"); got.status != 1 || got.stdout != "" {
		t.Errorf("--strict: %+v", got)
	}
}

func TestTextWithoutEndIsRefused(t *testing.T) {
	cmd := program(t, "query", employees)
	cmd.Stdin = strings.NewReader(strings.Repeat("x", 17<<20))
	if got := finish(t, cmd); got.status != 1 || !strings.Contains(got.stderr, "longer than 16 MB") {
		t.Errorf("%.200v", got)
	}
}

func TestSkipColumnNamesAndRawMatchTheMySQLClient(t *testing.T) {
	mysqltest.Require(t, "mysql 8.4", mysqltest.MySQL84.Installed())
	_, _, port := startServer(t, "secret")
	// Without names, the client's table aligns text to the right, so it gets only numbers.
	const (
		numbers = `SELECT position, source_partition AS a_long_name FROM changes; SELECT type FROM changes WHERE position = 0;`
		text    = `SELECT 'a\nb\\c' AS text, NULL AS n, JSON_OBJECT('k', '"\n') AS j\G`
		escaped = `SELECT 'a\tb\nc\\d\0e' AS text, X'00FF0A' AS b, NULL AS n, JSON_OBJECT('k', '"\n') AS j;`
	)
	for _, c := range []struct{ ours, theirs, sql string }{
		{"-N", "-N", numbers + escaped + text},
		{"--raw", "--raw", numbers + escaped},
		{"-Nr", "-Nr", escaped},
		{"--skip-column-names --format table", "--skip-column-names --table", numbers},
	} {
		client := exec.Command(mysqltest.MySQL84.Program("mysql"), append(strings.Fields(
			"--no-defaults -h 127.0.0.1 -u binlog --batch -P "+port+" "+c.theirs), "-e", c.sql, "binlog")...)
		client.Env = append(os.Environ(), "MYSQL_PWD=secret")
		want := finish(t, client)
		if got := finish(t, program(t, append(strings.Fields("query "+c.ours), "-e", c.sql, employees)...)); got != want || want.status != 0 {
			t.Errorf("%s:\n%s%s\nbut the client printed\n%s%s", c.ours, got.stdout, got.stderr, want.stdout, want.stderr)
		}
	}
}
