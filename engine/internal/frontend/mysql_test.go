package frontend_test

import (
	"database/sql"
	"errors"
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/go-mysql-org/go-mysql/mysql"
	driver "github.com/go-sql-driver/mysql"

	"github.com/binlogsql/binlogsql/engine"
	"github.com/binlogsql/binlogsql/internal/enginetest"
	"github.com/binlogsql/binlogsql/internal/mysqltest"
)

var record = flag.Bool("record", false, "rewrite the answers in testdata from a real MySQL server")

const employees = "../../../examples/employees"

func recording() enginetest.Recording { return enginetest.StatementRecording(employees, *record) }

func TestStatementsGiveMySQLsAnswers(t *testing.T) { recording().Check(t) }

// newSession has the table t.
func newSession(t *testing.T) *engine.Session {
	s := enginetest.Logs(t, employees).Session()
	t.Cleanup(func() { s.Close() })
	enginetest.Query(t, s, "CREATE TEMPORARY"+enginetest.SmallTable)
	return s
}

func TestBesideMySQL(t *testing.T) {
	server := mysqltest.Start(t, mysqltest.MySQL84)
	server.Exec(t, "CREATE DATABASE d", "USE d", "CREATE"+enginetest.SmallTable)
	theirs, err := sql.Open("mysql", server.DSN("d"))
	if err != nil {
		t.Fatal(err)
	}
	defer theirs.Close()
	ours := newSession(t)
	t.Run("headings", func(t *testing.T) { checkHeadings(t, theirs, ours) })
	t.Run("error numbers", func(t *testing.T) { checkErrorNumbers(t, theirs, ours) })
	t.Run("unreserved words", func(t *testing.T) { checkUnreservedWords(t, theirs, ours) })
}

func checkHeadings(t *testing.T, theirs *sql.DB, ours *engine.Session) {
	for _, query := range []string{
		"SELECT date'2024-01-02', {d '2024-01-02'}, {fn ucase('a')}, 1 member of ('[1]'), 2>all(select 1), NOT 1, exists(select 1), 5--1",
		`SELECT 'a' 'b', "c\"d", N'e', _utf8mb4'f', ('g'), +'h', (1), +2, -3, - 4, 1.50, (1 + 1), 0x41, b'1', null, (NULL), true, 'i' COLLATE utf8mb4_bin`,
		"SELECT ALL SQL_NO_CACHE 1+1 ,  @a,@@autocommit, @`b c` := 1, 1 /* two */ + 2, SUBSTRING('abc' FROM 2), NAME_CONST('n', 1)",
		"SELECT ID, (t.K), +s, `id` + 0, count(*) FROM t GROUP BY id, k, s WITH ROLLUP",
		"SELECT * FROM (SELECT 1 + 1, 'x', (SELECT max(id) FROM t) FROM DUAL) d, (VALUES ROW(1, 2)) v",
		"WITH r AS (SELECT json_value('1', '$' RETURNING signed) UNION SELECT 2 + 2) (SELECT * FROM r LIMIT 1) ORDER BY 1",
		"/* first */ SELECT /*+ QB_NAME(q) */ 1 - 1,\n\tCASE WHEN 1\nTHEN 2 END -- last",
	} {
		rows, err := theirs.Query(query)
		if err != nil {
			t.Fatalf("%s: %v", query, err)
		}
		want, _ := rows.Columns()
		rows.Close()
		result, err := ours.Query(t.Context(), query)
		if err != nil {
			t.Fatalf("%s: %v", query, err)
		}
		var got []string
		for _, column := range result.Columns() {
			got = append(got, column.Name)
		}
		result.Close()
		if !slices.Equal(got, want) {
			t.Errorf("%s\n got %q\nwant %q", query, got, want)
		}
	}
}

func checkErrorNumbers(t *testing.T, theirs *sql.DB, ours *engine.Session) {
	for query := range strings.Lines(`SELECT nothing FROM t
		SELECT version FROM t
		SELECT t.nothing FROM t
		SELECT x.id FROM t
		SELECT x.* FROM t
		SELECT *
		SELECT id n FROM t WHERE n = 1
		SELECT id FROM t ORDER BY 2
		SELECT id FROM t a, t b
		SELECT 1 FROM t, t
		SELECT 1 FROM t a JOIN t b USING (nothing)
		SELECT nothing(1)
		SELECT d.nothing(1)
		SELECT ABS(1, 2)
		SELECT 1 FROM nothing
		SELECT 1 FROM nothing.t
		SELECT 1 FROM (SELECT 1)
		SELECT 1 FROM (SELECT 1 a, 2 a) d
		SELECT 1 FROM (SELECT 1) d (a, b)
		SELECT 1,
		SELECT 'a
		SELEKT 1
		SELECT (1, 2)
		SELECT 1 IN (SELECT 1, 2)
		SELECT 1 UNION SELECT 1, 2
		SELECT k, s FROM t GROUP BY k
		SELECT k, COUNT(*) FROM t
		SELECT 1 FROM t WHERE COUNT(*)
		SELECT COUNT(*) n FROM t GROUP BY n
		SELECT DISTINCT k FROM t ORDER BY id
		SELECT 1 FROM t WHERE RANK() OVER ()
		SELECT RANK() OVER w FROM t
		SELECT GROUPING(id) FROM t GROUP BY k WITH ROLLUP
		SELECT DATE 'garbage'
		SELECT @@nothing
		SELECT 1 FROM t PARTITION (p0)
		WITH RECURSIVE r AS (SELECT * FROM r UNION SELECT 1 FROM r) TABLE r
		VALUES ROW(1), ROW(1, 2)`) {
		_, theirErr := theirs.Exec(query)
		want, isRefused := errors.AsType[*driver.MySQLError](theirErr)
		got, failed := errors.AsType[*engine.Error](ours.Exec(t.Context(), query))
		if !isRefused || !failed || got.Code != want.Number {
			t.Errorf("%s\n got %v\nwant %v", strings.TrimSpace(query), got, theirErr)
		}
	}
}

// checkUnreservedWords tries as a name each of MySQL's keywords and of the parser's, wherever MySQL takes it for one.
func checkUnreservedWords(t *testing.T, theirs *sql.DB, ours *engine.Session) {
	listed, err := mysqltest.TextRows(theirs, "SELECT LOWER(WORD) FROM information_schema.KEYWORDS WHERE NOT RESERVED")
	if err != nil {
		t.Fatal(err)
	}
	words := slices.Concat(append(listed, parserKeywords())...)
	slices.Sort(words)
	taken := 0
	for _, word := range slices.Compact(words) {
		for _, form := range []string{
			"SELECT 1 AS %[1]s",
			"SELECT %[1]s, %[1]s + 1, %[1]s.%[1]s %[1]s, %[1]s.* FROM (SELECT 1 %[1]s) %[1]s WHERE %[1]s AND 1 = %[1]s GROUP BY %[1]s HAVING %[1]s ORDER BY %[1]s",
			"WITH %[1]s AS (SELECT 1 n) SELECT ABS(n) FROM %[1]s JOIN %[1]s AS b USING (n)",
			"WITH %[1]s (%[1]s) AS (SELECT 1) SELECT SUM(%[1]s) OVER (%[1]s) FROM %[1]s a JOIN (SELECT 1) AS %[1]s (%[1]s) USING (%[1]s) WINDOW %[1]s AS ()",
			"CREATE TEMPORARY TABLE %[1]s AS SELECT 1 n", "SELECT n FROM %[1]s", "DROP TEMPORARY TABLE %[1]s",
		} {
			statement := fmt.Sprintf(form, word)
			failure, failed := errors.AsType[*engine.Error](ours.Exec(t.Context(), statement))
			if !failed {
				taken++
				continue
			}
			_, err := theirs.Exec(statement)
			refusal, _ := errors.AsType[*driver.MySQLError](err)
			isReserved := refusal != nil && refusal.Number == mysql.ER_PARSE_ERROR
			isInUse := failure.Code == mysql.ER_TABLE_EXISTS_ERROR // by a table of the logs, such as events
			if !isReserved && !isInUse {
				t.Errorf("%s: %v", statement, failure)
			}
			break
		}
	}
	if taken < 3500 {
		t.Errorf("only %d statements were taken", taken)
	}
}
