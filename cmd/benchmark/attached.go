//go:build unix

package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/binlogsql/binlogsql/internal/mysqltest"
)

// paymentsScript has DuckDB write ten million payments, of which three million are for orders of bulk.
// Their ids are shuffled, so that neither side of a join is in the other's order.
const paymentsScript = `
COPY (SELECT 1 + i * 7654321 % 10000000 AS order_id, (hash(i) % 100000 / 100)::DECIMAL(12, 2) AS amount,
	['card', 'bank', 'cash', 'voucher'][1 + i % 4] AS method, DATE '2026-01-01' + (i // 30000)::INT AS paid_on,
	'ref-' || md5(i::VARCHAR)[:12] AS reference FROM range(10000000) t(i)) TO '{dir}/payments.parquet';
COPY (FROM '{dir}/payments.parquet' LIMIT 3000000) TO '{dir}/payments.csv';`

// attached times queries over large reports beside DuckDB, which reads the same files.
func (b *bench) attached() error {
	program, err := mysqltest.InstallTool("duckdb", "duckdb", "duckdb-cli")
	if err != nil {
		return err
	}
	quoted := strings.NewReplacer("'", "''").Replace
	dir, err := b.made("payments", func(dir string) error {
		_, err := b.once(job{args: []string{program, "-init", os.DevNull, "-bail", "-c", strings.ReplaceAll(paymentsScript, "{dir}", quoted(dir))}}, nil)
		time.Sleep(2 * time.Second) // No summary is stored for a file that has just changed.
		return err
	})
	if err != nil {
		return err
	}
	const (
		sum  = "SELECT COUNT(*), SUM(amount) FROM payments"
		join = "SELECT p.method, COUNT(*), SUM(o.new_amount - p.amount) FROM shop.orders o JOIN payments p ON p.order_id = o.new_id GROUP BY 1"
	)
	fmt.Printf("\n### Attached files, beside DuckDB\n\n| | Seconds | DuckDB | Ratio | Target | MB | DuckDB's MB |\n|---|--:|--:|--:|--:|--:|--:|\n")
	for _, c := range []struct {
		name, file, sql string
		// again keeps the cache from run to run.
		again bool
		// ratio and megabytes are the most that it may take, or 0.
		ratio     float64
		megabytes int64
	}{
		{"bulk joined to 10 million rows of Parquet", "payments.parquet", join, false, 2, 300},
		{"A sum over those rows", "payments.parquet", sum, false, 2, 0},
		{"A sum over 3 million rows of CSV, the first time", "payments.csv", sum, false, 0, 0},
		{"The same again", "payments.csv", sum, true, 2, 0},
	} {
		if !b.only.MatchString(c.name) {
			continue
		}
		path := filepath.Join(dir, c.file)
		from := "'" + quoted(path) + "'"
		if c.file == "payments.csv" { // DuckDB would read the amounts as doubles, and its sum would be inexact.
			from = "read_csv(" + from + ", types = {'amount': 'DECIMAL(12, 2)'})"
		}
		q := question{workload: bulk, sql: c.sql, duckDB: "CREATE VIEW payments AS FROM " + from + "; " + c.sql}
		ours, oursErr := b.ask(q, "--attach", path)
		theirs, err := b.duckDB(q)
		if err := errors.Join(oursErr, err); err != nil {
			return err
		}
		if c.again {
			ours.cache = filepath.Join(filepath.Dir(b.scratch), "attached")
		}
		took, err := b.time(ours)
		if err != nil {
			return fmt.Errorf("%s: %w", c.name, err)
		}
		other, err := b.time(theirs)
		if err != nil {
			return err
		}
		ratio, memory := took.seconds/other.seconds, fmt.Sprint(took.megabytes)
		if c.megabytes > 0 && took.megabytes >= c.megabytes {
			memory += ", over " + b.verdict(float64(c.megabytes), false)
		}
		fmt.Printf("| %s | %.3f | %.3f | %.2f | %s | %s | %d |\n", c.name, took.seconds, other.seconds, ratio, b.verdict(c.ratio, ratio <= c.ratio), memory, other.megabytes)
	}
	return nil
}
