package exec_test

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/binlogsql/binlogsql/engine/internal/exec"
	"github.com/binlogsql/binlogsql/engine/internal/session"
	"github.com/binlogsql/binlogsql/engine/internal/session/tabletest"
	"github.com/binlogsql/binlogsql/internal/budget"
	"github.com/binlogsql/binlogsql/internal/scan"
	"github.com/binlogsql/binlogsql/internal/sqltype"
	"github.com/binlogsql/binlogsql/internal/vector"
)

// generated returns a table named log, and a report. onRow hears of each row of the log that is read.
func generated(logRows, reportRows int, onRow func(i int)) catalog {
	note := sqltype.TextValue(strings.Repeat("x", 100))
	word := func(n int) sqltype.Value { return sqltype.WordValue(int64(n)) }
	column := func(name string, t sqltype.Type) scan.Column { return scan.Column{Name: name, Type: t, Nullable: true} }
	integer := func(name string) scan.Column { return column(name, sqltype.Int64) }
	log := &tabletest.Table{
		TableName: "log", Count: logRows, PartRows: 5000,
		TableColumns: []scan.Column{integer("id"), integer("k"), integer("shuffled"), column("money", sqltype.DecimalType(8, 2)), column("note", sqltype.LongText)},
		Row: func(i int) ([]sqltype.Value, error) {
			onRow(i)
			return []sqltype.Value{word(i), word(i % reportRows), word(i * 7919 % logRows), word(i % 1000), note}, nil
		},
	}
	report := &tabletest.Table{
		TableName: "report", Count: reportRows,
		TableColumns: []scan.Column{integer("k"), integer("region"), integer("since"), integer("till")},
		Row: func(i int) ([]sqltype.Value, error) {
			return []sqltype.Value{word(i), word(i % 7), word(i * logRows / reportRows), word((i + 1) * logRows / reportRows)}, nil
		},
	}
	return catalog{log, report}
}

const smallBudget = 1 << 20

// The budget is too small to hold the log, so each of these must stream it.
func TestLogIsStreamedOnceWithOnlyTheColumnsRead(t *testing.T) {
	for _, c := range []struct{ query, columns, answer string }{
		{"SELECT COUNT(*) FROM report r JOIN log l ON l.k = r.k", "k", "40000"},
		{"SELECT COUNT(id) FROM report r LEFT JOIN log l ON l.k = r.k AND l.id >= 10", "id,k", "39990"},
		{"SELECT COUNT(r.k) FROM log l RIGHT JOIN report r USING (k)", "k", "40000"},
		{"SELECT COUNT(*) FROM report a, report b, log WHERE a.k = b.k AND log.k = b.k", "k", "40000"},
		{"SELECT COUNT(*) FROM report JOIN log ON id >= since AND id < till", "id", "40000"},
		{"SELECT SUM((SELECT COUNT(*) FROM log WHERE id BETWEEN since AND till - 1)) FROM report", "id", "40000"},
		{"SELECT (SELECT MAX(id) FROM log WHERE log.k = r.k) AS last FROM report r ORDER BY last LIMIT 1", "id,k", "39900"},
		{"SELECT COUNT(*) FROM report r WHERE EXISTS (SELECT * FROM log WHERE log.k = r.k AND id > 39989)", "id,k", "10"},
		{"SELECT COUNT(*) FROM report r WHERE NOT EXISTS (SELECT * FROM log WHERE log.k = r.k + 1)", "k", "1"},
		{"SELECT MIN((SELECT id FROM log WHERE log.k = r.k ORDER BY id DESC LIMIT 1)) FROM report r", "id,k", "39900"},
		{"SELECT COUNT(*) FROM report r, LATERAL (SELECT id FROM log WHERE log.k = r.k ORDER BY id LIMIT 2) firsts", "id,k", "200"},
		{"SELECT COUNT(*) FROM report WHERE k IN (SELECT k FROM log)", "k", "100"},
		{"SELECT COUNT(*) FROM log WHERE k IN (SELECT k FROM report WHERE k < 5)", "k", "2000"},
		{"SELECT COUNT(*) FROM log WHERE EXISTS (SELECT 1 FROM report WHERE report.k = log.id)", "id", "100"},
		{"WITH c AS (SELECT * FROM log) SELECT k FROM c GROUP BY k HAVING MAX(id) = 39999", "id,k", "99"},
		{"SELECT COUNT(*) FROM (SELECT k, note FROM log UNION ALL SELECT k, '' FROM report) u WHERE k = 1", "k", "401"},
		{"SELECT id FROM log ORDER BY id DESC LIMIT 1 OFFSET 9", "id", "39990"},
		{"SELECT LENGTH(GROUP_CONCAT(note)) FROM log", "note", "1024"},
	} {
		tables := generated(40_000, 100, func(int) {})
		got, err := run(t.Context(), tables.host(t, smallBudget), c.query)
		if scans := tables[0].Scans(); err != nil || fmt.Sprint(got.rows) != "[["+c.answer+"]]" || !slices.Equal(scans, []string{c.columns}) {
			t.Errorf("%s: got %v, %v, with scans of %q", c.query, got.rows, err, scans)
		}
	}
}

func TestLogJoinedWithItselfIsReadTwice(t *testing.T) {
	for query, answer := range map[string]string{
		"SELECT COUNT(*) FROM log a JOIN log b ON a.id = b.shuffled WHERE a.id < 50":                                              "50",
		"SELECT COUNT(*) FROM log a WHERE NOT EXISTS (SELECT 1 FROM log b WHERE b.k = a.k AND b.id > a.id)":                       "100",
		"SELECT COUNT(*) FROM log a WHERE id > (SELECT AVG(id) FROM log b WHERE b.k = a.k)":                                       "2500",
		"WITH RECURSIVE n (i) AS (SELECT MIN(id) FROM log UNION SELECT id FROM n JOIN log ON id = i + 10) SELECT COUNT(*) FROM n": "500",
	} {
		tables := generated(5000, 100, func(int) {})
		got, err := run(t.Context(), tables.host(t, 0), query)
		if scans := tables[0].Scans(); err != nil || fmt.Sprint(got.rows) != "[["+answer+"]]" || len(scans) != 2 {
			t.Errorf("%s: got %v, %v, with scans of %q", query, got.rows, err, scans)
		}
	}
}

func TestFiltersSitDirectlyOnTheLog(t *testing.T) {
	host := generated(10, 10, func(int) {}).host(t, 0)
	for _, query := range []string{
		"SELECT 1 FROM report r, log WHERE log.k = r.k AND id = 7",
		"SELECT 1 FROM report r LEFT JOIN log ON log.k = r.k AND id = 7",
		"SELECT 1 FROM report r LEFT JOIN log ON log.k = r.k WHERE id = 7",
		"SELECT n FROM (SELECT id AS x, COUNT(*) AS n FROM (SELECT * FROM log) a GROUP BY id) b WHERE x = 7",
		"SELECT 1 FROM (SELECT id FROM log UNION SELECT k FROM report) u WHERE id = 7",
		"SELECT 1 FROM log WHERE k IN (SELECT k FROM report) AND id = 7",
		"SELECT 1 FROM report r WHERE EXISTS (SELECT 1 FROM log WHERE log.k = r.k AND id = 7)",
	} {
		got, err := run(t.Context(), host, "EXPLAIN "+query)
		if err != nil {
			t.Fatal(err)
		}
		plan := strings.Join(slices.Concat(got.rows...), "\n")
		if !regexp.MustCompile(`Scan log: .*where .*\(log\.id = 7\)`).MatchString(plan) {
			t.Errorf("%s:\n%s", query, plan)
		}
	}
}

// Each query keeps more rows than the budget holds. It must give what it gives with room to spare.
func TestQueryPastTheBudgetSpills(t *testing.T) {
	const rows = 10_000
	tables := generated(rows, 100, func(int) {})
	tight, roomy := tables.host(t, smallBudget/16), tables.host(t, 1<<30)
	for query, count := range map[string]int{
		"SELECT id FROM log ORDER BY shuffled":                                            rows,
		"SELECT id FROM log ORDER BY shuffled LIMIT 7000":                                 7000,
		"SELECT id, COUNT(*) FROM log GROUP BY id":                                        rows,
		"SELECT k, COUNT(DISTINCT id) FROM log GROUP BY k":                                100,
		"SELECT DISTINCT id FROM log":                                                     rows,
		"SELECT id FROM log UNION SELECT 1":                                               rows,
		"SELECT 1 EXCEPT SELECT id FROM log":                                              0,
		"SELECT ROW_NUMBER() OVER () FROM log":                                            rows,
		"SELECT LENGTH(JSON_ARRAYAGG(note) OVER (ORDER BY id)) FROM log WHERE id < 500":   500,
		"SELECT a.k FROM log a JOIN log b USING (id)":                                     rows,
		"SELECT 1 IN (SELECT id FROM log)":                                                1,
		"SELECT id FROM log a WHERE EXISTS (SELECT 1 FROM log b WHERE b.id = a.shuffled)": rows,
		"SELECT GROUP_CONCAT(note ORDER BY id) FROM log":                                  1,
		"SELECT LENGTH(JSON_ARRAYAGG(k)), LENGTH(JSON_OBJECTAGG(id, k)) FROM log":         1,
		"WITH RECURSIVE n (i, round) AS (SELECT 1, 0 UNION ALL SELECT k, round + 1 FROM n, report WHERE round < 2) SELECT i FROM n": 10101,
	} {
		want, err := run(t.Context(), roomy, query)
		if err != nil || len(want.rows) != count {
			t.Errorf("%s: got %d rows, %v; want %d", query, len(want.rows), err, count)
		}
		if got, err := run(t.Context(), tight, query); err != nil || !slices.EqualFunc(got.rows, want.rows, slices.Equal) {
			t.Errorf("%s: got %d rows, %v; want the same %d", query, len(got.rows), err, len(want.rows))
		}
	}
}

// One value cannot be spilled.
func TestValuePastTheBudgetFailsAndLeavesItFree(t *testing.T) {
	host := generated(40_000, 100, func(int) {}).host(t, 12<<20)
	for _, query := range []string{
		"SELECT JSON_ARRAYAGG(REPEAT(note, 5)) FROM log",
		"SELECT JSON_OBJECTAGG(id, REPEAT(note, 5)) FROM log",
	} {
		var exceeded *budget.ExceededError
		if _, err := run(t.Context(), host, query); !errors.As(err, &exceeded) || !strings.Contains(err.Error(), "--max-memory") {
			t.Errorf("%s: %v", query, err)
		}
		var all budget.Reservation
		ctx, release := host.Budget().Begin(t.Context())
		if err := all.Resize(ctx, 12<<20); err != nil {
			t.Errorf("after %s: %v", query, err)
		}
		release()
	}
}

// Each query would take hours over rows that it has already read, so one that went on would never end the test.
func TestCancellingStopsWorkThatReadsNoMoreInput(t *testing.T) {
	const rows = 1000
	for _, query := range []string{
		"SELECT COUNT(*) FROM (SELECT 1) one, report a, report b, log WHERE a.k + b.k + id < 0",
		"SELECT COUNT(*) FROM log, report a WHERE EXISTS (SELECT 1 FROM report b WHERE a.k + b.k + id < 0)",
		"SELECT COUNT(*) FROM log, LATERAL (SELECT 1 FROM report a, report b WHERE a.k + b.k + id < 0) x",
		"WITH RECURSIVE n (i) AS (SELECT id FROM log UNION ALL SELECT i FROM n) SELECT COUNT(*) FROM n, report a, report b",
	} {
		ctx, cancel := context.WithCancel(t.Context())
		tables := generated(rows, 100_000, func(i int) {
			if i == 0 {
				time.AfterFunc(20*time.Millisecond, cancel)
			}
		})
		host := tables.host(t, 0)
		s := host.Session(session.Client{})
		if err := errors.Join(s.Exec(ctx, "SET cte_max_recursion_depth = 4000000000"), s.Exec(ctx, query)); !errors.Is(err, context.Canceled) {
			t.Errorf("%s: %v", query, err)
		}
		s.Close()
		cancel()
	}
}

func BenchmarkOperators(b *testing.B) {
	const rows = 1_000_000
	host := generated(rows, 200_000, func(int) {}).host(b, 0)
	for _, c := range []struct{ name, query string }{
		{"scan", "SELECT COUNT(*) FROM log"},
		{"sum", "SELECT SUM(id), AVG(money) FROM log"},
		{"group", "SELECT k, SUM(money) FROM log GROUP BY k"},
		{"top", "SELECT id FROM log ORDER BY shuffled LIMIT 10"},
		{"latest", "SELECT id FROM log ORDER BY id DESC LIMIT 10"},
		{"sort", "SELECT MAX(id) FROM (SELECT id FROM log ORDER BY shuffled) sorted"},
		{"join", "SELECT region, SUM(money) FROM report JOIN log USING (k) GROUP BY region"},
		{"range", "SELECT region, COUNT(*) FROM report JOIN log ON id >= since AND id < till GROUP BY region"},
		{"correlated", "SELECT SUM((SELECT MAX(id) FROM log WHERE log.k = report.k)) FROM report"},
		{"window", "SELECT MAX(n) FROM (SELECT SUM(money) OVER (PARTITION BY k ORDER BY id) n FROM log) running"},
	} {
		b.Run(c.name, func(b *testing.B) {
			for b.Loop() {
				if _, err := run(b.Context(), host, c.query); err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*rows), "ns/row")
		})
	}
}

func TestWorkersHoldOneLongRowEachForAReaderThatWaits(t *testing.T) {
	tables := generated(40_000, 100, func(int) {})
	rows, err := tables.host(t, 1<<30).Query(t.Context(), "SELECT REPEAT(note, 5000 + id % 2) FROM log")
	if err != nil {
		t.Fatal(err)
	}
	var formatted atomic.Int64
	newFormat := func() exec.Format {
		return func(dst []byte, columns []*vector.Vector, rows []int32) ([]byte, int, error) {
			formatted.Add(1)
			return append(dst, columns[0].Value(rows[0]).Text...), 1, nil
		}
	}
	enough, read := errors.New("enough"), int64(0)
	_, err = rows.Encode(newFormat, func([]byte) error {
		time.Sleep(10 * time.Millisecond) // The workers get as far as they can.
		if read++; read == 10 {
			return enough
		}
		return nil
	})
	if !errors.Is(err, enough) || formatted.Load() > read+threads {
		t.Errorf("%d rows were formatted while %d were read: %v", formatted.Load(), read, err)
	}
}
