package frontend_test

import (
	"strings"
	"testing"

	"github.com/binlogsql/binlogsql/internal/enginetest"
)

// inChanges makes a query of a text that is only a condition.
func inChanges(text string) string {
	if strings.HasPrefix(text, "SELECT") || strings.HasPrefix(text, "WITH") {
		return text
	}
	return "SELECT 1 FROM changes WHERE " + text
}

func TestTestsThatCanNeverHoldAreWarnedOf(t *testing.T) {
	s := newSession(t)
	enginetest.Query(t, s, "CREATE VIEW renamed AS SELECT type AS kind, primary_key AS k FROM changes")
	const qualified, key = "write schema_name = 'hr' AND table_name = 'employees'", "primary_key->>'$[0]'"
	for text, want := range map[string]string{
		"table_name = 'hr.employees'":                     qualified,
		"'hr.employees' <=> table_name":                   qualified,
		"table_name <> '`hr`.`employees`'":                qualified,
		"table_name NOT IN ('x', 'hr.employees')":         qualified,
		"schema_name = 'hr.employees'":                    qualified,
		"(table_name, type) = ('hr.employees', 'DELETE')": qualified,
		"table_name LIKE 'hr.emp%'":                       "schema_name = 'hr' AND table_name LIKE 'emp%'",
		"table_name = '`employees`'":                      "write table_name = 'employees'",
		`schema_name LIKE '"h%"'`:                         "write schema_name LIKE 'h%'",
		"table_name = 'Employees'":                        "the logs have 'employees'",
		"schema_name IN ('HR')":                           "the logs have 'hr'",

		"type = 'DELETED'":                  "did you mean 'DELETE'?",
		"type IN ('insert', 'REPLACE')":     "'REPLACE': it is one of INSERT, UPDATE, DELETE",
		"type LIKE 'write%'":                "one of INSERT",
		"type = 'MOVE_IN'":                  "in partition_changes",
		"CASE type WHEN 'I' THEN 1 END":     "one of INSERT",
		"primary_key = 4":                   key,
		"primary_key = '[4]'":               key,
		"primary_key IN (52, 53)":           key,
		"4 <= primary_key":                  key,
		"primary_key BETWEEN 1 AND 9":       key,
		"primary_key LIKE '4%'":             key + " LIKE '4%'",
		"primary_key IN (SELECT id FROM t)": key,
		"'store_id' IN (changed_columns)":   "'store_id' MEMBER OF (changed_columns)",
		"changed_columns = 'store_id'":      "'store_id' MEMBER OF (changed_columns)",
		"changed_columns LIKE 'store%'":     "JSON_SEARCH(changed_columns, 'one', 'store%')",

		"SELECT 1 FROM changes c JOIN t ON c.primary_key = t.id":                                    key,
		"SELECT 1 FROM hr.employees WHERE primary_key = 4":                                          key,
		"SELECT 1 FROM renamed WHERE k = 4":                                                         key,
		"WITH w AS (SELECT DISTINCT kind FROM renamed) SELECT 1 FROM w, w v WHERE v.kind = 'DELTE'": "did you mean 'DELETE'?",
		"SELECT type FROM changes GROUP BY 1 HAVING type = 'updates'":                               "did you mean 'UPDATE'?",
		"SELECT 1 FROM partition_stats WHERE table_name = 'hr.employees'":                           qualified,
		"SELECT 1 FROM events WHERE type = 'DELETE'":                                                "type LIKE 'Delete_rows%'",
		"SELECT 1 FROM transactions WHERE status = 'ROLLBACK'":                                      "one of COMMITTED, ROLLED_BACK",
		"SELECT 1 FROM transactions WHERE tables = 'hr.employees'":                                  "'hr.employees' MEMBER OF (tables)",
		"SELECT 1 FROM transactions WHERE 'employees' MEMBER OF (tables)":                           "'SCHEMA.employees' MEMBER OF (tables)",
	} {
		if got := enginetest.Query(t, s, inChanges(text)).Warnings; len(got) != 1 || !strings.Contains(got[0], want) {
			t.Errorf("%s: got %q, want %q", text, got, want)
		}
	}
}

func TestTestsThatCanBeMeantAreNotWarnedOf(t *testing.T) {
	s := newSession(t)
	enginetest.Query(t, s, "CREATE TEMPORARY TABLE mine AS SELECT 'hr.employees' table_name, 'x' type, CAST(4 AS JSON) primary_key")
	for _, text := range []string{
		"table_name = 'no.such'", "table_name = 'absent'", "table_name = 'employee'", "table_name LIKE '%.%'", "table_name > 'hr.'",
		"table_name IN ('employees', 'EMPLOYEES') AND type = 'DELETE'", "CONCAT(schema_name, '.', table_name) = 'hr.employees'", "LOWER(table_name) = 'Employees' AND 0",
		"'hr.employees' LIKE table_name", "table_name = 'EMPLOYEES' COLLATE utf8mb4_0900_ai_ci AND type = 'DELETE'",
		"type = 'delete'", "type LIKE 'del%'", "type LIKE '%E'", "type LIKE 'X_NSERT' ESCAPE 'X' OR 1", "type <> ''", "type > 'A'", "type = NULL",
		"primary_key = JSON_ARRAY(4)", "primary_key = CAST('[4]' AS JSON)", "primary_key->'$[0]' = 4", "primary_key LIKE '[4%'", "4 MEMBER OF (primary_key)",
		"primary_key IN (SELECT primary_key FROM changes)", "'store_id' MEMBER OF (changed_columns)", "changed_columns LIKE '%store%'",
		"SELECT 1 FROM mine WHERE table_name = 'hr.employees' AND type = 'x' AND primary_key = 4",
		"SELECT 1 FROM (SELECT type FROM changes UNION SELECT 'total') u WHERE type = 'total'",
		"SELECT 1 FROM (SELECT CONCAT(type, 'D') type FROM changes) c WHERE type = 'DELETED'",
		"WITH RECURSIVE r AS (SELECT type FROM changes UNION SELECT 'end' FROM r WHERE type <> 'end') SELECT 1 FROM r WHERE type = 'end'",
		"SELECT 1 FROM information_schema.TABLES WHERE table_name = 'hr.employees'",
		"SELECT 1 FROM partition_changes WHERE type IN ('MOVE_IN', 'move_out')", "SELECT 1 FROM statements WHERE type = 'TRUNCATE'",
		"SELECT 1 FROM events WHERE type = 'Xid'", "SELECT 1 FROM transactions WHERE 'hr.employees' MEMBER OF (tables)",
		"SELECT 1 FROM transactions WHERE status IN ('COMMITTED', 'ROLLED_BACK', 'PREPARED', 'INCOMPLETE')",
		"SELECT 1 FROM files WHERE status IN ('CLOSED', 'IN_USE', 'UNCLOSED', 'TRUNCATED', 'DAMAGED', 'UNSUPPORTED')",
	} {
		if got := enginetest.Query(t, s, inChanges(text)).Warnings; len(got) > 0 {
			t.Errorf("%s: %q", text, got)
		}
	}
}
