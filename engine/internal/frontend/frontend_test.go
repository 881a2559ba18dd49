package frontend_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/binlogsql/binlogsql/engine/internal/expr"
	"github.com/binlogsql/binlogsql/engine/internal/frontend"
	"github.com/binlogsql/binlogsql/internal/enginetest"
	"github.com/binlogsql/binlogsql/internal/scan"
	"github.com/binlogsql/binlogsql/internal/sqltype"
)

func TestSyntaxErrorsPointAtTheUsersText(t *testing.T) {
	s := newSession(t)
	long := strings.Repeat("1 + ", 50)
	for statement, want := range map[string]string{
		"SELECT id, FROM t": `syntax error at line 1, column 12
SELECT id, FROM t
           ^`,
		"SELECT DATE'2024-01-02', {fn now()},\r\n\t'日本' MEMBER OF (@a) 'b' 7 -- c\r\nFROM t": `syntax error at line 2, column 26
 '日本' MEMBER OF (@a) 'b' 7 -- c
                           ^`,
		"SELECT (1 +": `syntax error at line 1, column 12: the statement ends too soon
SELECT (1 +
           ^`,
		"SELECT NOT )": `syntax error at line 1, column 12
SELECT NOT )
           ^`,
		"SELECT 1 2": `syntax error at line 1, column 10
SELECT 1 2
         ^`,
		"SELECT 'a', 'b": `a quote or a comment has no end at line 1, column 13
SELECT 'a', 'b
            ^`,
		"SELECT " + long + ") " + long: "syntax error at line 1, column 208\n..." + long[:60] + ") " + long[:58] + "...\n" + strings.Repeat(" ", 63) + "^",
	} {
		if err := s.Exec(t.Context(), statement); err == nil || err.Error() != want {
			t.Errorf("%s\n got %v\nwant %s", statement, err, want)
		}
	}
}

func TestStatementsWithNoAnswerInMySQLToCompare(t *testing.T) {
	s := newSession(t)
	enginetest.Expect(t, s, "SELECT 'a%' LIKE 'a|%' {escape '|'}, 'ab' LIKE 'a|%' {escape '|'}", "1 | 0")
	enginetest.Expect(t, s, "SHOW FULL TRIGGERS", "")
	for statement, want := range map[string]string{"DESCRIBE t '%'": "id k s", "DESC t K": "k", "EXPLAIN `binlog`.t '_'": "k s"} {
		var got []string
		for _, row := range enginetest.Query(t, s, statement).Rows {
			got = append(got, row[0])
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s: got %s, want %s", statement, got, want)
		}
	}
}

// anyTable is a catalog in which every name is a table of one column, n.
type anyTable struct {
	frontend.Catalog
	lookups  int
	onLookup func()
}

func (c *anyTable) Table(database, name string) (*frontend.Table, error) {
	if c.lookups++; c.onLookup != nil {
		c.onLookup()
	}
	return &frontend.Table{Database: database, Rows: &scan.Stored{TableName: name, TableColumns: []scan.Column{{Name: "n", Type: sqltype.Int64}}}}, nil
}

func lower(ctx context.Context, catalog frontend.Catalog, text string) error {
	c := &frontend.Compiler{Env: expr.NewEnv(ctx), Catalog: catalog}
	statement, err := c.Parse(text, false)
	if err != nil {
		return err
	}
	query, _ := statement.Query()
	_, err = c.Query(statement, query, math.MaxInt64)
	return err
}

// doublingChain has common table expressions that each use the one before twice.
func doublingChain(links int, link string) string {
	text := "WITH c0 AS (SELECT id n FROM t)"
	for i := 1; i <= links; i++ {
		text += fmt.Sprintf(", c%d AS (%s)", i, strings.ReplaceAll(link, "#", fmt.Sprint("c", i-1)))
	}
	return fmt.Sprintf("%s SELECT COUNT(*), SUM(n) FROM c%d", text, links)
}

func TestAChainOfCommonTableExpressionsDoesNotDouble(t *testing.T) {
	s := newSession(t)
	for _, link := range []string{"SELECT a.n FROM # a JOIN # b USING (n)", "TABLE # UNION TABLE #", "SELECT n FROM # WHERE n IN (TABLE #)"} {
		catalog := new(anyTable)
		if err := lower(t.Context(), catalog, strings.Replace(doublingChain(40, link), "id n", "n", 1)); err != nil || catalog.lookups > 2 {
			t.Fatalf("%s: the table is looked up %d times: %v", link, catalog.lookups, err)
		}
		if got, err := enginetest.Try(t.Context(), s, doublingChain(40, link)); enginetest.Text(got.Rows) != "4 | 10" {
			t.Errorf("%s: got %v, %v", link, got.Rows, err)
		}
	}
}

func TestLoweringStopsWhenItIsCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	catalog := &anyTable{onLookup: cancel}
	if err := lower(ctx, catalog, "SELECT 1 FROM a, b, c"); !errors.Is(err, context.Canceled) || catalog.lookups != 1 {
		t.Errorf("got %v after %d tables", err, catalog.lookups)
	}
}

func TestAConditionIsOneExpression(t *testing.T) {
	catalog := new(anyTable)
	table, _ := catalog.Table("d", "t")
	c := &frontend.Compiler{Env: expr.NewEnv(t.Context()), Catalog: catalog}
	for text, valid := range map[string]bool{
		"n > 1 -- a comment": true, "t.n": true, "n IN (SELECT n FROM u)": true, "(SELECT 1)": true, "(n) OR (1)": true,
		"": false, "n) OR (1": false, "n; DO 1": false, "n LIMIT 1": false, "n, 1": false, "SELECT 1": false, "n = ?": false, "COUNT(*)": false,
		"(SELECT 1) UNION (SELECT 2)": false, "@a := n": false,
	} {
		if _, _, err := c.Condition(table, text); (err == nil) != valid {
			t.Errorf("%q: got %v", text, err)
		}
	}
}

func FuzzParsingNeverPanics(f *testing.F) {
	for _, seed := range []string{
		"SELECT {d '1'}, @a := 1, a MEMBER OF (b), JSON_VALUE(a, '$' RETURNING CHAR DEFAULT 1 ON EMPTY) FROM t GROUP BY ROLLUP(a)",
		"(VALUES ROW(1), ROW(", "CREATE VIEW", "CREATE TABLE IF", "DESCRIBE a.b c; SET @", "/*! SELECT NOT 1 */;;",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		statement, err := (&frontend.Compiler{Env: expr.NewEnv(t.Context())}).Parse(text, true)
		if err == nil && text != "" && len(statement.Rest) >= len(text) {
			t.Errorf("no progress in %q", text)
		}
	})
}

// MySQL accepts these. Reading them with another precedence would give a wrong answer.
func TestAComparisonOfATestNeedsParentheses(t *testing.T) {
	s := newSession(t)
	for _, condition := range []string{"k BETWEEN 1 AND 10 = 0", "k IN (10) = 0", "k IS NULL = 0", "0 = s LIKE 'a'", "0 = s SOUNDS LIKE 'a'"} {
		if _, err := enginetest.Try(t.Context(), s, "SELECT id FROM t WHERE "+condition); err == nil || !strings.Contains(err.Error(), "syntax error") {
			t.Errorf("%s: got %v", condition, err)
		}
	}
}
