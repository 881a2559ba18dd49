package expr_test

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"testing"

	"github.com/binlogsql/binlogsql/engine"
	"github.com/binlogsql/binlogsql/internal/charset"
	"github.com/binlogsql/binlogsql/internal/enginetest"
	"github.com/binlogsql/binlogsql/internal/mysqltest"
)

const collationData = "testdata/collations/"

func TestCollationsGiveRecordedAnswers(t *testing.T) {
	script, err := os.ReadFile(collationData + "record.sql")
	if err != nil {
		t.Fatal(err)
	}
	columns := strings.Fields("russian polish german czech turkish japanese chinese wide letter letters")
	enginetest.Recording{
		Files: collationData + "*.txt", Logs: collationData + "binlog.000001", Script: string(script), Database: "t", Record: *record,
		Setup: []string{insertsView("words", columns...), insertsView("odd", "russian")},
		Variants: func(line string) (statements []string) {
			if !strings.Contains(line, "{word}") {
				return []string{line}
			}
			for _, column := range columns {
				statements = append(statements, strings.ReplaceAll(line, "{word}", column))
			}
			return statements
		},
	}.Check(t)
}

func TestAConstantThatAColumnCannotHoldEqualsNothing(t *testing.T) {
	e := enginetest.Logs(t, collationData+"binlog.000001")
	enginetest.Expect(t, e, "SELECT SUM(new_russian = 'а中'), SUM(new_russian IN ('а中', 'а?')), SUM(new_russian LIKE '_中') FROM t.odd", "0 | 1 | 0")
}

func TestColumnsShowTheirOwnCollations(t *testing.T) {
	e := enginetest.Logs(t, collationData+"binlog.000001")
	enginetest.Expect(t, e, `SELECT column_type, character_set_name, collation_name, character_octet_length FROM information_schema.columns
		WHERE table_name = 'words' AND column_name IN ('new_russian', 'new_german', 'new_japanese') ORDER BY ordinal_position`,
		"varchar(20) | cp1251 | cp1251_general_ci | 20\ntext | latin1 | latin1_german2_ci | 65535\nvarchar(20) | cp932 | cp932_japanese_ci | 40")
	if got := enginetest.Query(t, e, "SHOW FULL COLUMNS FROM t.words LIKE 'new_wide'").Rows[0]; got[1] != "varchar(20)" || got[2] != "ucs2_unicode_ci" {
		t.Errorf("got %q", got)
	}
}

// collationQueries run on a table of the server, and on the inserts that filled it. In a few
// collations MySQL's sorts and hashes disagree with its comparisons, which are what counts.
var collationQueries = []struct{ ours, servers string }{
	{ours: "SELECT id, HEX(s), LENGTH(s), COLLATION(s) FROM words ORDER BY id"},
	{ours: "SELECT id FROM words ORDER BY s, id", servers: "SELECT id FROM words a ORDER BY (SELECT COUNT(*) FROM words b WHERE b.s < a.s), id"},
	{ours: "SELECT MIN(id) FROM words GROUP BY s ORDER BY 1", servers: "SELECT DISTINCT MIN(b.id) FROM words a, words b WHERE STRCMP(a.s, b.s) = 0 GROUP BY a.id ORDER BY 1"},
	{ours: "SELECT COUNT(DISTINCT s), SUM(s = (SELECT MIN(s) FROM words)), SUM(s < (SELECT MAX(s) FROM words)) FROM words"},
	{ours: "SELECT a.id, b.id FROM words a JOIN words b ON a.s = b.s ORDER BY 1, 2", servers: "SELECT a.id, b.id FROM words a, words b WHERE STRCMP(a.s, b.s) = 0 ORDER BY 1, 2"},
	{ours: "SELECT a.id, SUM(a.s > b.s), SUM(a.s LIKE b.s ESCAPE '='), SUM(a.s IN (b.s, 'a')) FROM words a, words b GROUP BY a.id ORDER BY 1"},
}

func TestTypedTablesCompareAsTheServerInEveryCollation(t *testing.T) {
	for _, version := range []mysqltest.Version{mysqltest.MySQL84, mysqltest.MariaDB} {
		t.Run(string(version), func(t *testing.T) {
			t.Parallel()
			server := mysqltest.Start(t, version, "--binlog-row-metadata=FULL")
			listed, err := server.Collations()
			if err != nil || len(listed) < 280 {
				t.Fatalf("%d collations: %v", len(listed), err)
			}
			names := strings.Fields("utf8mb4_uca1400_ai_ci utf8mb3_uca1400_czech_nopad_ai_ci cp1251_general_nopad_ci utf8mb4_nopad_bin ucs2_unicode_nopad_ci")
			for i := 0; version != mysqltest.MariaDB && i < len(listed); i++ {
				names = append(names[:i], listed[i][1])
			}
			server.Exec(t, "SET NAMES utf8mb4; CREATE DATABASE t; USE t")
			for _, name := range names {
				fillWords(t, server, name)
			}
			if version == mysqltest.MariaDB {
				fillWords(t, server, "utf8mb4_myanmar_ci")
			}
			e := enginetest.Logs(t, server.LogDir)
			for _, name := range names {
				for _, q := range collationQueries {
					want := server.Rows(t, fmt.Sprintf("WITH words AS (SELECT * FROM `%s`) %s", name, cmp.Or(q.servers, q.ours)))
					enginetest.Expect(t, e, fmt.Sprintf("WITH words AS (SELECT new_id AS id, new_s AS s FROM t.`%s`) %s", name, q.ours), enginetest.Text(want))
				}
			}
			if version == mysqltest.MariaDB {
				checkRefusedCollation(t, server, e)
			}
		})
	}
}

func fillWords(t *testing.T, server *mysqltest.Server, collation string) {
	id := charset.CollationID(collation)
	set := charset.Of(id)
	source := mysqltest.NewTextSource(rand.New(rand.NewPCG(1, uint64(id))), set)
	var rows []string
	for range 5 {
		for _, text := range source.Similar(5) {
			encoded, _ := set.Encode(nil, text)
			rows = append(rows, fmt.Sprintf("(%d, _%s x'%x')", len(rows), set.Name, encoded))
		}
	}
	server.Exec(t, fmt.Sprintf("CREATE TABLE `%[1]s` (id INT, s VARCHAR(99) COLLATE `%[1]s`) ENGINE = MEMORY; INSERT `%[1]s` VALUES %s", collation, strings.Join(rows, ", ")))
}

func checkRefusedCollation(t *testing.T, server *mysqltest.Server, e *engine.Engine) {
	const from = " FROM t.utf8mb4_myanmar_ci "
	enginetest.Expect(t, e, "SELECT new_s, COLLATION(new_s)"+from+"ORDER BY new_s COLLATE utf8mb4_bin, new_id",
		enginetest.Text(server.Rows(t, "SELECT s, COLLATION(s)"+from+"ORDER BY s COLLATE utf8mb4_bin, id")))
	for _, query := range dependentQueries {
		query = strings.NewReplacer("{s}", "new_s", " FROM words", from).Replace(query)
		if _, err := enginetest.Try(t.Context(), e, query); err == nil || !strings.Contains(err.Error(), "utf8mb4_myanmar_ci as its server does") {
			t.Errorf("%s: got %v", query, err)
		}
	}
}

// dependentQueries have one answer over 'a', 'A' and 'B' if case counts, and another if it does not.
var dependentQueries = []string{
	"SELECT 1 FROM words WHERE {s} = 'a'", "SELECT 1 FROM words WHERE {s} IN ('a', 'b')", "SELECT 1 FROM words WHERE CONCAT({s}, 'x') > 'ax'",
	"SELECT {s} FROM words ORDER BY 1", "SELECT COUNT(*) FROM words GROUP BY {s}", "SELECT DISTINCT {s} FROM words", "SELECT MAX({s}) FROM words",
	"SELECT COUNT(DISTINCT {s}) FROM words", "SELECT {s} FROM words UNION SELECT 'x'", "SELECT RANK() OVER (PARTITION BY {s}) FROM words",
	"SELECT 1 FROM words a JOIN (SELECT {s} FROM words) b USING ({s})", "SELECT 1 FROM words WHERE {s} IN (SELECT {s} FROM words)",
	"SELECT {s} LIKE 'a%' FROM words", "SELECT LOCATE('a', {s}) FROM words", "SELECT STRCMP({s}, 'a') FROM words", "SELECT FIND_IN_SET({s}, 'a') FROM words",
	"SELECT GROUP_CONCAT(DISTINCT {s}) FROM words", "SELECT GREATEST({s}, 'a') FROM words", "SELECT CASE {s} WHEN 'a' THEN 1 END FROM words",
}

func TestAnAnswerThatDependsOnAGuessedCollationWarns(t *testing.T) {
	logs := collationData + "unstated"
	e, strict := enginetest.Logs(t, logs), enginetest.Open(t, engine.Options{Sources: []string{logs}, Strict: true})
	const warning = "is not in the logs, and the result depends on taking it for utf8mb4_general_ci"
	for _, query := range append(dependentQueries, "SET @a = (SELECT {s} FROM words LIMIT 1)", "CREATE TEMPORARY TABLE kept AS SELECT {s} FROM words",
		"SELECT {s} REGEXP 'a' FROM words", "SELECT DISTINCT {s} FROM net_changes('t.words')", "SELECT COLLATION({s}) FROM words") {
		query = strings.NewReplacer("{s}", "new_mixed", " FROM words", " FROM t.words").Replace(query)
		if got := enginetest.Query(t, e, query).Warnings; len(got) != 1 || !strings.Contains(got[0], "t.words.new_mixed "+warning) {
			t.Errorf("%s: got %q", query, got)
		}
		if _, err := enginetest.Try(t.Context(), strict, query); err == nil || !strings.Contains(err.Error(), warning) {
			t.Errorf("%s: got %v under --strict", query, err)
		}
	}
	for _, query := range dependentQueries {
		for _, independent := range []string{"new_plain", "new_known"} {
			enginetest.Query(t, strict, strings.NewReplacer("{s}", independent, " FROM words", " FROM t.words").Replace(query))
		}
	}
	enginetest.Expect(t, strict, "SELECT new_mixed FROM t.words WHERE new_mixed = 'B' OR new_mixed COLLATE utf8mb4_bin = 'a'", "a\nB")
}
