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

const sumQuery = "SELECT new_status, COUNT(new_amount) AS n, SUM(new_amount) FROM shop.orders GROUP BY 1"

func heading(title, first, second string) {
	fmt.Printf("\n### %s\n\n| | %s | %s | Ratio | Target | MB |\n|---|--:|--:|--:|--:|--:|\n", title, first, second)
}

// pair prints the time of the second job over that of the first. The target is a
// least ratio if it is positive, and a greatest if negative.
func (b *bench) pair(name string, first, second job, target float64) error {
	one, err := b.time(first)
	if err != nil {
		return err
	}
	other, err := b.time(second)
	if err != nil {
		return err
	}
	ratio := other.seconds / one.seconds
	goal := "at least " + b.verdict(max(target, 0), ratio >= target)
	if target < 0 {
		goal = "at most " + b.verdict(-target, ratio <= -target)
	}
	fmt.Printf("| %s | %.3f | %.3f | %.2f | %s | %d, %d |\n", name, one.seconds, other.seconds, ratio, goal, one.megabytes, other.megabytes)
	return nil
}

func (b *bench) start() error {
	heading("Start-up", "`--version`", "Query")
	const first = "SELECT position, type, table_name, partition_id, source_partition, target_partition, row_before, row_after FROM changes"
	defer func(runs int) { b.runs = runs }(b.runs)
	b.runs *= 10
	return b.pair("The README's first example", job{args: []string{b.binary, "--version"}},
		job{args: b.query(first, "examples/employees"), check: totals(map[string]float64{"partition_id": 0 + 1 + 2 + 1})}, -2)
}

func (b *bench) scaling() error {
	dir, f, err := b.stretched()
	if err != nil {
		return err
	}
	files := logsIn(dir)
	queries := []struct {
		name, sql string
		check     func(copies int64) check
	}{
		{"The count", countQuery, func(n int64) check { return totals(map[string]float64{"COUNT(*)": float64(n * f.Changes)}) }},
		{"GROUP BY and SUM", sumQuery, func(n int64) check { return totals(map[string]float64{"n": float64(n * f.Images)}) }},
		{"Both images, as tsv", dumpQuery, func(n int64) check { return linesStarting(n*f.Changes+1, "") }},
	}
	heading("Cores, on ten copies of bulk", "Two", "One")
	for _, q := range queries[:2] {
		one := job{args: b.query(q.sql, files[:10]...), env: []string{"GOMAXPROCS=1"}, check: q.check(10)}
		err = errors.Join(err, b.pair(q.name, job{args: one.args, env: []string{"GOMAXPROCS=2"}, check: one.check}, one, 1.7))
	}
	heading("Size", "bulk", "Ten times bulk")
	for _, q := range queries {
		err = errors.Join(err, b.pair(q.name, job{args: b.query(q.sql, files[0]), check: q.check(1)}, job{args: b.query(q.sql, files[:10]...), check: q.check(10)}, -11))
	}
	return err
}

func (b *bench) summarised() error {
	dir, f, err := b.stretched()
	if err != nil {
		return err
	}
	time.Sleep(2 * time.Second) // No summary is stored for a file that has just changed.
	cache := filepath.Join(filepath.Dir(b.scratch), "summaries")
	if _, err := b.once(job{args: b.query(countQuery, dir), cache: cache}, nil); err != nil {
		return err
	}
	var out strings.Builder
	find := b.query("SELECT transaction_id, gtid, inserts + updates + deletes FROM transactions WHERE file = 'binlog.000009' LIMIT 6000, 1", dir)
	if _, err := b.once(job{args: find, cache: cache}, &out); err != nil {
		return err
	}
	var id, gtid string
	var changes float64
	if _, err := fmt.Sscan(strings.SplitN(out.String(), "\n", 2)[1], &id, &gtid, &changes); err != nil {
		return err
	}
	size := sizeOf(logsIn(dir))
	share := 100 * float64(sizeOf(filesUnder(cache))) / float64(size)
	heading(fmt.Sprintf("%.1f GB, summarised in %.3f%% of that (target: under %s%%)", float64(size)/1e9, share, b.verdict(1, share < 1)), "Query", "Full scan")
	// The cheapest query that must read every row.
	full := job{args: b.query("SELECT COUNT(*) FROM shop.orders WHERE new_customer_id = 4711", dir), cache: cache,
		check: totals(map[string]float64{"COUNT(*)": float64(stretchedCopies * f.WithKey)})}
	for _, q := range []struct {
		name, rest string
		rows       float64
	}{
		// bulk writes 1,350 changes every ten seconds.
		{"One minute", "WHERE timestamp >= '2026-01-09 01:00:00' AND timestamp < '2026-01-09 01:01:00'", 6 * 1350},
		{"One transaction", "WHERE transaction_id = '" + id + "'", changes},
		{"One GTID", "WHERE gtid = '" + gtid + "'", changes},
		{"One rare table", "WHERE table_name = 'employees'", 4},
		{"`LIMIT 10`", "LIMIT 10", 10},
	} {
		narrow := job{args: b.query("SELECT 1 AS n, changes.* FROM changes "+q.rest, dir), cache: cache, check: totals(map[string]float64{"n": q.rows})}
		err = errors.Join(err, b.pair(q.name, narrow, full, 20))
	}
	return err
}

func (b *bench) remote() error {
	dir, f, err := b.record(bulk)
	if err != nil {
		return err
	}
	home := filepath.Join(filepath.Dir(b.scratch), "server")
	if err := os.Mkdir(home, 0o700); err != nil {
		return err
	}
	server, err := mysqltest.Launch(home, bulk.version, bulk.options...)
	if err != nil {
		return err
	}
	defer server.Kill()
	server.DB.SetMaxIdleConns(0)
	server.Stop()
	if err := errors.Join(stretch(logsIn(dir)[0], server.LogDir, 1, 0), server.Restart()); err != nil {
		return err
	}
	heading("A first read of bulk from a server", "`mysqlbinlog --raw`", "The count")
	fetch := server.Client("mysqlbinlog", "--read-from-remote-server", "--raw", "--result-file="+b.scratch+"/", "binlog.000001")
	return b.pair("Over loopback, with TLS", job{args: fetch.Args},
		job{args: b.query(countQuery, fmt.Sprintf("mysql://root@127.0.0.1:%d", server.Port)), check: groups(f.Groups)}, -1.25)
}

// exportRates gives the figures by which docs/export.md sizes a job.
func (b *bench) exportRates() error {
	fmt.Printf("\n### Export on one core\n\n| | MB of log a second | Parquet over log | MB |\n|---|--:|--:|--:|\n")
	for _, w := range workloads[:3] {
		dir, f, err := b.record(w)
		if err != nil {
			return err
		}
		out, size := filepath.Join(b.scratch, "out"), float64(sizeOf(logsIn(dir)))
		took, err := b.time(job{args: []string{b.binary, "export", "--out", out, dir}, env: []string{"GOMAXPROCS=1"}, check: exported(out, f)})
		if err != nil {
			return err
		}
		fmt.Printf("| %s | %.0f | %.2f | %d |\n", w.name, size/1e6/took.seconds, float64(sizeOf(filesUnder(out)))/size, took.megabytes)
	}
	return nil
}
