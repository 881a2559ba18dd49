package main

import (
	"bufio"
	"io"
	"os"
	"strings"
	"testing"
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
