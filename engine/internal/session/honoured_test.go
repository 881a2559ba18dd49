package session_test

import (
	"flag"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/binlogsql/binlogsql/engine/internal/session"
	"github.com/binlogsql/binlogsql/internal/enginetest"
)

var record = flag.Bool("record", false, "rewrite the answers in testdata from a real MySQL server")

const employees = "../../../examples/employees"

func recording() enginetest.Recording { return enginetest.StatementRecording(employees, *record) }

func TestStatementsGiveMySQLsAnswers(t *testing.T) { recording().Check(t) }

// answered lists the recorded statements that both MySQL and we run.
func answered(t *testing.T) (statements []string) {
	for _, c := range recording().Cases(t) {
		if c.Answered() {
			statements = append(statements, c.Statement)
		}
	}
	return statements
}

func TestEachModeAndVariableIsComparedWithMySQL(t *testing.T) {
	all := strings.Join(answered(t), "\n")
	for pattern, names := range map[string][]string{
		`(?m)^SET sql_mode = '.*\b%s\b`: session.SQLModes, `(?m)^SET (.*, )?%s = `: session.SettableVariables,
	} {
		for _, name := range names {
			if !regexp.MustCompile(fmt.Sprintf(pattern, name)).MatchString(all) {
				t.Errorf("%s is honoured, but no recorded statement has it", name)
			}
		}
	}
}

func TestNoOtherVariableCanBeChanged(t *testing.T) {
	s := enginetest.Logs(t, employees).Session()
	defer s.Close()
	tried := 0
	for name := range sql.SystemVariables.GetAllGlobalVariables() {
		before, err := enginetest.Try(t.Context(), s, "SELECT @@"+name)
		if err != nil || slices.Contains(session.SettableVariables, name) || name == "timestamp" || strings.HasSuffix(name, "_count") {
			continue
		}
		tried++
		for _, value := range []string{"0", "1", "2", "65536", "'ON'", "'OFF'", "'x'"} {
			_ = s.Exec(t.Context(), "SET "+name+" = "+value) // Setting the value that it has is no error.
		}
		enginetest.Expect(t, s, "SELECT @@"+name, enginetest.Text(before.Rows))
	}
	if tried < 200 {
		t.Errorf("only %d variables were tried", tried)
	}
}

func TestListsOfTablesStateOnlyKnownSizes(t *testing.T) {
	s := enginetest.Logs(t, employees).Session()
	defer s.Close()
	enginetest.Query(t, s, "CREATE TEMPORARY"+enginetest.SmallTable)
	enginetest.Expect(t, s, "SELECT TABLE_NAME, TABLE_ROWS, DATA_LENGTH, CREATE_TIME FROM information_schema.TABLES "+
		"WHERE TABLE_NAME IN ('changes', 'employees', 't') ORDER BY 1",
		"changes | NULL | NULL | NULL\nemployees | NULL | NULL | NULL\nt | 4 | NULL | NULL")
	const rows = 4 // The place of the column Rows.
	if status := enginetest.Query(t, s, "SHOW TABLE STATUS FROM hr LIKE 'emp%'").Rows; len(status) != 1 || status[0][rows] != "NULL" {
		t.Errorf("got %v", status)
	}
}
