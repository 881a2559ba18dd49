package frontend_test

import (
	"strings"
	"testing"

	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/binlogsql/binlogsql/engine/internal/frontend"
)

// These tests pin what the rewrite works around. If one fails after an upgrade, that part of the rewrite can go.

// parserKeywords has one spelling of each of the parser's keywords, and those that we quote.
func parserKeywords() (words []string) {
	for id := range 1 << 16 {
		if word := ast.KeywordString(id); word != "" {
			words = append(words, word)
		}
	}
	for word := range frontend.OverReserved {
		words = append(words, word)
	}
	return words
}

func TestTheParserStillRefusesWhatIsRewritten(t *testing.T) {
	for statement := range strings.Lines(`DO 1
		SHOW STORAGE ENGINES
		SHOW FULL TRIGGERS
		SHOW CREATE DATABASE status
		SHOW MASTER LOGS
		SHOW OPEN TABLES
		START TRANSACTION WITH CONSISTENT SNAPSHOT, READ ONLY
		START TRANSACTION READ ONLY, WITH CONSISTENT SNAPSHOT
		DESCRIBE t '%'
		CREATE TEMPORARY TABLE t AS WITH c AS (SELECT 1) SELECT * FROM c
		SELECT 1 é
		SELECT 1 a$b
		SELECT @'a b' + 1, @a$b
		SELECT @n := 1
		SELECT 1 MEMBER OF ('[1]')
		SELECT 1 > ANY (SELECT 1)
		SELECT 1 > ALL (SELECT 1)
		SELECT EXISTS (SELECT 1) = 1
		SELECT 1 = 1 = 1
		SELECT 'a' SOUNDS LIKE 'b'
		SELECT 1 IS UNKNOWN
		SELECT ROW(1, 2) = ROW(1, 2)
		SELECT {d '2024-01-02'}
		SELECT NOW() + INTERVAL 1 DAY_HOUR
		SELECT SUBSTRING('abc' FROM 2)
		SELECT TRIM(LEADING FROM 'a')
		SELECT TIMESTAMPADD(SQL_TSI_DAY, 1, NOW())
		SELECT CAST(1 AS DEC)
		SELECT CAST(1 AS SIGNED INT)
		SELECT JSON_VALUE('1', '$' RETURNING SIGNED)
		SELECT JSON_VALUE('1', '$' NULL ON EMPTY)
		SELECT * FROM JSON_TABLE('1', '$' COLUMNS (a INT PATH '$' ERROR ON EMPTY NULL ON ERROR)) j
		SELECT COUNT(*) OVER (ORDER BY 1 + 1 RANGE 1.5 PRECEDING)
		SELECT COUNT(*) OVER (ROWS ? PRECEDING)
		SELECT LAG(1) RESPECT NULLS OVER ()
		SELECT NTH_VALUE(1, 1) FROM FIRST OVER ()
		SELECT RANK() OVER (date) WINDOW date AS ()
		SELECT 1 GROUP BY 1 WITH ROLLUP
		SELECT DISTINCTROW 1
		SELECT HIGH_PRIORITY 1
		SELECT 1 FOR SHARE
		SELECT 1 UNION VALUES ROW(2)
		(SELECT 1) LIMIT 1`) {
		if _, err := ast.Parse(statement); err == nil {
			t.Errorf("the parser takes %s", strings.TrimSpace(statement))
		}
	}
}

func TestTheParserStillMisreadsWhatIsRewritten(t *testing.T) {
	for statement, misread := range map[string]string{
		"SELECT 1 WHERE DATE '2024-01-02'":              "select 1 where '2024-01-02'",
		`SELECT 1 WHERE '\%'`:                           "select 1 where '%'",
		"SELECT 1 WHERE 5--1":                           "select 1 where 5",
		"SELECT 1 WHERE 6//2":                           "select 1 where 6",
		"SELECT 1 WHERE 0b1":                            "select 1 where `0b1`",
		"SELECT 1 WHERE `@a` = @a":                      "select 1 where @a = @a",
		"SELECT 1 WHERE 1 /*!99999 + 2 */ /*M! + 3 */":  "select 1 where 1 + 2 + 3",
		"SELECT N'a'":                                   "select N as a",
		"SELECT 1 GROUP BY ROLLUP(a)":                   "select 1 group by ROLLUP(a)",
		"SET NAMES utf8mb4 COLLATE utf8mb4_bin":         "set NAMES 'utf8mb4'",
		"SELECT 1 WHERE _latin1 'a' COLLATE latin1_bin": "select 1 where _latin1 'a' collate latin1_bin",
	} {
		if tree, err := ast.Parse(statement); err != nil || ast.String(tree) != misread {
			t.Errorf("%s is read as %s (%v)", statement, ast.String(tree), err)
		}
	}
}

func TestTheParserStillReservesEachWordThatIsQuoted(t *testing.T) {
	for word := range frontend.OverReserved {
		if _, err := ast.Parse(strings.ReplaceAll("SELECT w, w.w AS w FROM w JOIN (SELECT 1) w (w) USING (w)", "w", word)); err == nil {
			t.Errorf("the parser takes %s as a name", word)
		}
	}
}
