package exec_test

import (
	"database/sql"
	"fmt"
	"hash/crc32"
	"os"
	"strings"
	"testing"

	"github.com/binlogsql/binlogsql/engine"
	"github.com/binlogsql/binlogsql/internal/enginetest"
	"github.com/binlogsql/binlogsql/internal/enginetest/stress"
	"github.com/binlogsql/binlogsql/internal/mysqltest"
)

const largeQueries = "testdata/large.sql"

// largeTable is the query that makes a table, on either server. It is large enough for many parts, and
// for every operator to overflow a small workspace.
func largeTable(name string, rows int) string {
	return fmt.Sprintf(`WITH RECURSIVE digits (d) AS (SELECT 0 UNION ALL SELECT d + 1 FROM digits WHERE d < 299),
		numbers AS (SELECT 300 * x.d + y.d + 1 AS id, CRC32(CONCAT('%s', 300 * x.d + y.d)) AS r FROM digits x, digits y)
		SELECT id, CAST(IF(r %% 11 = 0, NULL, r %% 50000) AS SIGNED) AS k, CAST(r %% 100003 / 100 AS DECIMAL(10, 2)) AS amount,
			CAST(r AS DECIMAL(40, 2)) * IF(r %% 3 = 0, -100000000000000, 1) AS huge, DATE '2026-01-01' + INTERVAL r %% 90 DAY AS day,
			CAST(ELT(1 + r %% 7, 'new', 'New', 'paid', 'shipped', 'Shipped', 'refunded') AS CHAR(10)) AS word, CAST(MD5(r %% 70001) AS CHAR(32)) AS note
		FROM numbers WHERE id <= %d`, name, rows)
}

var largeTables = map[string]int{"a": 90_000, "b": 20_000}

// digest sums up a result. The order counts only where the query ends in an ORDER BY.
func digest(query string, rows [][]string) string {
	var sum uint32
	sorted := strings.Contains(query[strings.LastIndexByte(query, ')')+1:], "ORDER BY") || strings.HasSuffix(query, "DESC")
	for _, row := range rows {
		if sorted {
			sum *= 31
		}
		sum += crc32.ChecksumIEEE([]byte(strings.Join(row, "|")))
	}
	return fmt.Sprintf("\t-- %d rows, %08x", len(rows), sum)
}

func isQuery(line string) bool {
	return strings.HasPrefix(line, "SELECT") || strings.HasPrefix(line, "WITH")
}

func TestLargeResultsAreMySQLsWithAnyThreadsAndMemory(t *testing.T) {
	if stress.On() {
		t.Skip("it sets its own limits, and tiny batches would take minutes")
	}
	if *record {
		recordLarge(t)
	}
	text, err := os.ReadFile(largeQueries)
	if err != nil {
		t.Fatal(err)
	}
	lines := strings.Split(string(text), "\n")
	settings := []engine.Options{{Threads: 4, MaxMemory: 32 << 20}, {Threads: 1, MaxMemory: 1 << 30}, {Threads: 3, MaxMemory: 1 << 30}, {Threads: 1, MaxMemory: 2 << 20}}
	if testing.Short() {
		settings = settings[:1]
	}
	// With the same memory, even the order that SQL leaves open is the same on any number of threads.
	orders := map[string]string{}
	for _, options := range settings {
		options.Sources = []string{"../../../examples/employees"}
		session := enginetest.Open(t, options).Session()
		defer session.Close()
		for name, rows := range largeTables {
			enginetest.Query(t, session, "CREATE TEMPORARY TABLE "+name+" AS SELECT * FROM ("+largeTable(name, rows)+") t")
		}
		for i, query := range lines {
			if !isQuery(query) || testing.Short() && i%3 > 0 {
				continue
			}
			result, err := enginetest.Try(t.Context(), session, query)
			if got := digest(query, result.Rows); err != nil || got != lines[i+1] {
				t.Errorf("%s\non %d threads and %d MiB: %v\n got %s\nwant %s", query, options.Threads, options.MaxMemory>>20, err, got, lines[i+1])
			}
			key, order := fmt.Sprint(options.MaxMemory, query), digest("ORDER BY", result.Rows)
			if earlier, ok := orders[key]; ok && earlier != order {
				t.Errorf("%s\ngives its rows in another order on %d threads", query, options.Threads)
			}
			orders[key] = order
		}
	}
}

func recordLarge(t *testing.T) {
	// With hashing, MySQL 8.4.2 loses rows of INTERSECT ALL and EXCEPT ALL once they spill.
	server := mysqltest.Start(t, mysqltest.MySQL84, "--optimizer-switch=hash_set_operations=off")
	script := "CREATE DATABASE large; USE large; SET NAMES utf8mb4;"
	for name, rows := range largeTables {
		script += "CREATE TABLE " + name + " (PRIMARY KEY (id), KEY (k), KEY (note)) AS " + largeTable(name, rows) + ";"
	}
	if _, err := server.Script(script); err != nil {
		t.Fatal(err)
	}
	db, err := sql.Open("mysql", server.DSN("large"))
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	text, err := os.ReadFile(largeQueries)
	if err != nil {
		t.Fatal(err)
	}
	var recorded strings.Builder
	for line := range strings.Lines(string(text)) {
		if !strings.HasPrefix(line, "\t") {
			recorded.WriteString(line)
		}
		if query := strings.TrimSpace(line); isQuery(query) {
			recorded.WriteString(digest(query, rowsOf(t, db, query)) + "\n")
		}
	}
	if err := os.WriteFile(largeQueries, []byte(recorded.String()), 0o600); err != nil {
		t.Fatal(err)
	}
}

func rowsOf(t *testing.T, db *sql.DB, query string) (all [][]string) {
	rows, err := db.Query(query)
	if err != nil {
		t.Fatalf("%s: %v", query, err)
	}
	defer rows.Close()
	columns, _ := rows.Columns()
	cells, targets := make([]sql.NullString, len(columns)), make([]any, len(columns))
	for i := range cells {
		targets[i] = &cells[i]
	}
	for rows.Next() && rows.Scan(targets...) == nil {
		row := make([]string, len(cells))
		for i, cell := range cells {
			if row[i] = cell.String; !cell.Valid {
				row[i] = "NULL"
			}
		}
		all = append(all, row)
	}
	if err := rows.Err(); err != nil {
		t.Fatalf("%s: %v", query, err)
	}
	return all
}
