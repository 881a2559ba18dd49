package exec_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/binlogsql/binlogsql/engine"
	"github.com/binlogsql/binlogsql/internal/enginetest"
	"github.com/binlogsql/binlogsql/internal/mysqltest"
)

// The log holds only inserts, so the server's own table answers for it. It spans
// many chunks, and two definitions in which the same bytes mean different values.
func TestScansAgreeWithTheServerOverManyChunks(t *testing.T) {
	s := mysqltest.Start(t, mysqltest.MySQL84, "--default-time-zone=+00:00")
	s.Exec(t, "CREATE DATABASE d", "USE d", "SET cte_max_recursion_depth = 2000",
		`CREATE TABLE t (id INT, big BIGINT UNSIGNED, amount DECIMAL(22,2), word VARCHAR(9), kind ENUM('a', 'b'), j JSON, at TIMESTAMP NULL, pad TEXT)
		PARTITION BY HASH (id DIV 50) PARTITIONS 4`)
	for batch := range 40 {
		if batch == 20 {
			s.Exec(t, "ALTER TABLE t MODIFY kind ENUM('b', 'a'), MODIFY amount DECIMAL(23,3)")
		}
		// These hours cross the night in which Paris puts its clocks back.
		s.Exec(t, fmt.Sprintf("SET timestamp = UNIX_TIMESTAMP('2026-10-24 20:00:00') + %d * 900", batch), fmt.Sprintf(`INSERT INTO t
			WITH RECURSIVE s(n) AS (SELECT %d UNION ALL SELECT n + 1 FROM s WHERE n %% 2000 < 1999)
			SELECT n, IF(n %% 5 = 0, ~n, n %% 9), IF(n %% 11 = 0, NULL, IF(n %% 997 = 0, 9999999999999999999, CAST(CRC32(n) %% 500 AS SIGNED) - 250) + 0.25), ELT(1 + n %% 5, 'x', 'X', 'é', 'e'),
			ELT(1 + n %% 2, 'a', 'b'), JSON_OBJECT('k', JSON_ARRAY(n %% 3, 'z')), NOW(), REPEAT('p', 80) FROM s`, batch*2000))
	}
	e := enginetest.Open(t, engine.Options{Sources: []string{s.LogDir}, Threads: 4})

	conditions := []string{
		"{id} < 30000", "{id} IN (7, 79999, 40000, 7)", "NOT {big} >= 4", "{big} > 18446744073709500000", "{amount} = 3.25", "{amount} <= -0.125",
		"100 < {amount}", "{amount} IS NULL", "{word} = 'E'", "{kind} = 'a'", "{j}->>'$.k[0]' = 2", "{id} % 1000 = 3", "{word} IN ('x', NULL)",
		"{amount'} * 2 > 100.5", "{big'} = 4",
		"{at} >= '2026-10-25 01:00:00'", "{at} BETWEEN '2026-10-24 21:00' AND '2026-10-24 22:15'", "{at} < '2026-10-24 20:15:00'",
	}
	shapes := []string{
		"SELECT COUNT(*), SUM({amount}), SUM({big}), MIN({id}), MAX({big}) FROM {t} WHERE %s",
		"SELECT CONCAT({kind}) AS k, {j}->'$.k[0]' AS z, COUNT({amount}), AVG({id}), COUNT(DISTINCT {word}) FROM {t} WHERE %s GROUP BY 1, 2 ORDER BY 1, 2",
		"SELECT {id}, {amount} FROM {t} WHERE %s ORDER BY {amount} DESC, {id} LIMIT 7 OFFSET 2",
		"SELECT CONCAT(SUM({id'})), CONCAT(MAX({amount'} + 0)), AVG({word'}) FROM {t} WHERE %s",
		"SELECT HOUR({at}), COUNT(*) FROM {t} WHERE %s GROUP BY 1 ORDER BY 1",
		"SELECT r.name, COUNT(*) FROM {t} LEFT JOIN (SELECT 1 AS n, 'one' AS name UNION ALL SELECT 1, 'uno' UNION ALL SELECT 3, 'three') r ON r.n = {big} WHERE %s GROUP BY 1 ORDER BY 1",
	}
	// A column marked ' is read from the image, where NULL is the text null, and so 0.
	theirs := strings.NewReplacer("{amount'}", "IFNULL(amount, 0) * 1e0", "'}", " * 1e0", "{", "", "}", "")
	ours := strings.NewReplacer("{id'}", "row_after->>'$.id'", "{amount'}", "row_after->>'$.amount'", "{big'}", "row_after->'$.big'", "{word'}", "row_after->>'$.word'",
		"{t}", "d.t", "{at}", "timestamp", "{j}->>'$", "row_after->>'$.j", "{", "new_", "}", "")
	random := rand.New(rand.NewPCG(3, 4))
	pick := func() string { return conditions[random.IntN(len(conditions))] }
	for i := range 72 {
		condition := []string{pick(), pick() + " AND " + pick(), "NOT (" + pick() + " OR " + pick() + ")"}[random.IntN(3)]
		query := fmt.Sprintf(shapes[i%len(shapes)], condition)
		enginetest.Expect(t, e, ours.Replace(query), enginetest.Text(s.Rows(t, theirs.Replace(query))))
	}

	// 02:00 to 03:00 comes twice in Paris that night, so it holds eight batches.
	paris := enginetest.Open(t, engine.Options{Sources: []string{s.LogDir}, TimeZone: "Europe/Paris"})
	enginetest.Expect(t, paris, "SELECT COUNT(*) FROM changes WHERE timestamp >= '2026-10-25 02:00' AND timestamp < '2026-10-25 03:00'", "16000")
	enginetest.Expect(t, e, "SELECT COUNT(*) FROM (SELECT new_id - LAG(new_id) OVER () AS step FROM d.t WHERE partition_id = 0) s WHERE step < 0", "0")
}

func TestExplainTellsWhatIsPushedDownAndSkipped(t *testing.T) {
	e := enginetest.Logs(t, "../../../tables/testdata/omissions")
	for query, want := range map[string][]string{
		"SELECT type, COUNT(*) FROM changes GROUP BY 1":                        {"reads the summaries' tallies", "Group: by changes.type"},
		"SELECT position FROM changes WHERE table_name = 'none'":               {"chunks: 0 of", "where (changes.table_name = 'none')", "without decoding rows"},
		"SELECT * FROM changes WHERE timestamp > '2026-01-04'":                 {"chunks: 1 of", "where (changes.timestamp > "},
		"SELECT * FROM d.clean WHERE new_id = 2 AND RAND() < 2":                {"where (clean.new_id = 2)", "Filter: (rand() < 2)"},
		"SELECT size FROM transactions ORDER BY size LIMIT 3":                  {"only the first 3"},
		"SELECT 1 FROM changes c JOIN files f ON f.file = c.file WHERE f.size": {"hashes c.file = f.file", "Scan files"},
	} {
		plan := enginetest.Text(enginetest.Query(t, e, "EXPLAIN "+query).Rows)
		for _, fragment := range want {
			if !strings.Contains(plan, fragment) {
				t.Errorf("%s: no %q in\n%s", query, fragment, plan)
			}
		}
	}
}

func TestAVolatileExpressionIsEvaluatedForEachRow(t *testing.T) {
	e := enginetest.Logs(t, "../../../examples/employees")
	enginetest.Expect(t, e, "SELECT COUNT(DISTINCT UUID()), COUNT(DISTINCT CONCAT(type, RAND())) FROM changes", "4 | 4")
}

func TestARandomConditionSamplesRows(t *testing.T) {
	e := enginetest.Logs(t, "../../../examples/employees")
	// 361 pairs: all or none would pass once in 2^360 runs.
	for _, from := range []string{"events a, events b WHERE RAND() < 0.5", "events a JOIN events b ON RAND() < 0.5"} {
		enginetest.Expect(t, e, "SELECT COUNT(*) BETWEEN 1 AND 360 FROM "+from, "1")
	}
}
