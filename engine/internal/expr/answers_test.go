package expr_test

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/binlogsql/binlogsql/internal/enginetest"
	"github.com/binlogsql/binlogsql/internal/mysqltest"
)

var record = flag.Bool("record", false, "ask a real MySQL for the answers in testdata")

const (
	employees   = "../../../examples/employees"
	answersPath = "testdata/answers.txt"
)

// Each line is a select list and, after a tab, what MySQL 8.4 gives for it with zero dates allowed.
func TestExpressionsGiveMySQLsRecordedAnswers(t *testing.T) {
	if *record {
		recordAnswers(t)
	}
	e := enginetest.Logs(t, employees)
	for _, line := range answerLines(t) {
		list, want, _ := strings.Cut(line, "\t")
		result, err := enginetest.Try(t.Context(), e, "SELECT "+list)
		if got := answer(result.Rows, err); got != want {
			t.Errorf("%s\n got %s (%v)\nwant %s", list, got, err, want)
		}
	}
}

func answerLines(t *testing.T) []string {
	text, err := os.ReadFile(answersPath)
	if err != nil {
		t.Fatal(err)
	}
	return strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' || r == '\r' })
}

func answer(rows [][]string, err error) string {
	if err != nil && !strings.Contains(err.Error(), "internal") {
		return "error"
	}
	return fmt.Sprintf("%q", rows)
}

func recordAnswers(t *testing.T) {
	server := mysqltest.Start(t, mysqltest.MySQL84, "--sql-mode=", "--default-time-zone=+00:00")
	server.Exec(t, "SET NAMES utf8mb4 COLLATE utf8mb4_0900_ai_ci")
	var text strings.Builder
	for _, line := range answerLines(t) {
		list, _, _ := strings.Cut(line, "\t")
		fmt.Fprintf(&text, "%s\t%s\n", list, answer(mysqltest.TextRows(server.DB, "SELECT "+list)))
	}
	if err := os.WriteFile(answersPath, []byte(text.String()), 0o600); err != nil {
		t.Fatal(err)
	}
}
