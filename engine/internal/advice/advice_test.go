package advice_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/binlogsql/binlogsql/engine"
)

func failure(t *testing.T, session *engine.Session, query string) *engine.Error {
	t.Helper()
	failed, ok := errors.AsType[*engine.Error](session.Exec(t.Context(), query))
	if !ok {
		t.Fatalf("%s did not fail", query)
	}
	return failed
}

func employees(t *testing.T) *engine.Session {
	e, err := engine.Open(t.Context(), engine.Options{Sources: []string{"../../../examples/employees"}})
	if err != nil {
		t.Fatal(err)
	}
	session := e.Session()
	t.Cleanup(func() { session.Close(); e.Close() })
	if err := session.Exec(t.Context(), "CREATE TEMPORARY TABLE report AS SELECT 1 AS `order`, 2 AS total"); err != nil {
		t.Fatal(err)
	}
	return session
}

func TestErrorsSayWhatWasMeant(t *testing.T) {
	session := employees(t)
	for query, want := range map[string]string{
		"SELECT table FROM changes":                                              "table is a reserved word: write table_name",
		"SELECT schema, COUNT(*) FROM changes GROUP BY schema":                   "schema is a reserved word: write schema_name",
		"SELECT * FROM changes WHERE Table = 'employees'":                        "write table_name",
		"SELECT type FROM changes ORDER BY table":                                "write table_name",
		"SELECT type FROM changes GROUP BY table, partition":                     "write table_name; partition is a reserved word: write partition_id",
		"SELECT before, after FROM changes":                                      "before is a reserved word: write row_before",
		"SELECT before->>'$.id' FROM changes":                                    "write row_before",
		"SELECT order, total FROM report":                                        "order is a reserved word: write `order`",
		"SELECT legnth(file) FROM files":                                         "did you mean LENGTH()?",
		"SELECT cuont(*) FROM files":                                             "did you mean COUNT()?",
		"SELECT size / 2 AS half FROM changes WHERE half > 1":                    "half is an alias, which WHERE cannot read: repeat its expression, or select it in a derived table",
		"SELECT * FROM net_change('hr.employees')":                               "net_changes('database.table')",
		"SHOW BINLOG EVENTS LIMIT 3":                                             "SELECT * FROM events",
		"SELECT after FROM changes":                                              "did you mean row_after?",
		"SELECT c.table FROM changes c":                                          "did you mean table_name?",
		"SELECT 1 FROM changes c WHERE c.partiton_id = 1":                        "did you mean partition_id?",
		"SELECT 1 FROM (SELECT gtdi FROM transactions) t":                        "did you mean gtid?",
		"SELECT totl FROM report":                                                "did you mean total?",
		"SELECT store_id FROM hr.employees":                                      "old_store_id for the value before a change, or new_store_id for the value after it",
		"SELECT store_id FROM changes":                                           "write row_after->>'$.store_id'",
		"SELECT store_id FROM files":                                             "DESCRIBE files lists the columns",
		"SELECT row_after.id FROM changes":                                       "write row_after->>'$.name' for one of its values",
		"SELECT * FROM cahnges":                                                  "not found: cahnges; did you mean changes?",
		"DESCRIBE transaction_s":                                                 "did you mean transactions?",
		"SELECT * FROM employees":                                                "did you mean hr.employees?",
		"SELECT * FROM hr.employes":                                              "did you mean hr.employees?",
		"SELECT * FROM zzzzzz":                                                   "SHOW TABLES list what these logs hold",
		"SELECT * FROM binlgo.changes":                                           "did you mean binlog?",
		"SELECT row_after->>'$.id', row_after->>'store_id' FROM changes":         "as in '$.store_id'",
		"SELECT JSON_EXTRACT(row_after, 'id'), COUNT(*) FROM changes GROUP BY 1": "as in '$.id'",
	} {
		// A syntax error goes on with the line and a caret.
		if got, _, _ := strings.Cut(failure(t, session, query).Error(), "\n"); !strings.HasSuffix(got, want) {
			t.Errorf("%s: %s", query, got)
		}
	}
}

func TestOtherMistakesGetNoAdvice(t *testing.T) {
	session := employees(t)
	for _, query := range []string{
		"SELECT type, FROM changes",
		"SELECT type FROM changes WHERE ORDER BY 1",
		"SELECT 'table",
		"SELEKT table FROM changes",
		"SELECT table FROM files",
		"SELECT x.type FROM changes",
		"SELECT " + strings.Repeat("table, ", 5000) + "1 FROM changes",
	} {
		if got := failure(t, session, query).Error(); strings.Contains(got, "; ") {
			t.Errorf("%.50s: %s", query, got)
		}
	}
}

func TestAdviceKeepsMySQLsErrorNumber(t *testing.T) {
	session := employees(t)
	for query, want := range map[string]uint16{"SELECT table FROM changes": 1064, "SELECT * FROM cahnges": 1146} {
		if got := failure(t, session, query).Code; got != want {
			t.Errorf("%s: %d, want %d", query, got, want)
		}
	}
}
