//go:build unix

package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// monthCopies of bulk make over 20 GB.
const monthCopies = 36

// month shows how much of a long series a narrow question reads, with an empty cache.
func (b *bench) month() error {
	original, f, err := b.record(bulk)
	if err != nil {
		return err
	}
	dir, err := b.made("month", func(dir string) error { return stretch(logsIn(original)[0], dir, monthCopies, 1<<30) })
	if err != nil {
		return err
	}
	var bulkHas struct{ Create, End, GTID string }
	var out strings.Builder
	const ask = `SELECT (SELECT query FROM statements WHERE type = 'CREATE TABLE') AS "create", MAX(commit_time) AS end, MIN(gtid) AS gtid FROM transactions`
	if _, err := b.once(job{args: b.query(ask, "--format", "jsonl", original)}, &out); err != nil {
		return err
	}
	if err := json.Unmarshal([]byte(out.String()), &bulkHas); err != nil {
		return err
	}
	end, err := time.Parse(time.DateTime, bulkHas.End)
	schema := filepath.Join(filepath.Dir(b.scratch), "schema.sql")
	if err := errors.Join(err, os.WriteFile(schema, []byte("USE shop;\n"+bulkHas.Create+";\n"), 0o600)); err != nil {
		return err
	}
	// The last copy was committed within those minutes. The third transaction of each inserts 1,000 rows.
	lately := end.AddDate(0, 0, monthCopies-1).Add(-20 * time.Minute).Format(time.DateTime)
	uuid, _, _ := strings.Cut(bulkHas.GTID, ":")
	gtid := fmt.Sprintf("%s:%d", uuid, int(monthCopies/2*gtidsPerCopy+3))

	const rows = "SELECT 1 AS n, commit_time, type, partition_name, row_before, row_after FROM changes "
	counted, summed := map[string]float64{"COUNT(*)": float64(f.Changes)}, map[string]float64{"n": float64(f.Images)}
	size := sizeOf(logsIn(dir))
	fmt.Printf("\n### %.1f GB in %d files, with an empty cache\n\n| | Seconds | MB read | Share | Target | MB |\n|---|--:|--:|--:|--:|--:|\n", float64(size)/1e9, len(logsIn(dir)))
	for _, q := range []struct {
		name   string
		args   []string
		totals map[string]float64
	}{
		{"The count of the last 20 minutes, by `--from`", b.query(countQuery, "--from", lately), counted},
		{"The same, by a condition", b.query("SELECT COUNT(*) FROM changes WHERE commit_time >= '" + lately + "'"), counted},
		{"The count of one GTID", b.query("SELECT COUNT(*) FROM changes WHERE gtid = '" + gtid + "'"), map[string]float64{"COUNT(*)": 1000}},
		{"The first ten rows", b.query(rows + "LIMIT 10"), map[string]float64{"n": 10}},
		{"The last ten rows, with `--schema`", b.query(rows+"ORDER BY file DESC, position DESC LIMIT 10", "--schema", schema), map[string]float64{"n": 10}},
		{"The same, by `commit_time`", b.query(rows+"ORDER BY commit_time DESC LIMIT 10", "--schema", schema), map[string]float64{"n": 10}},
		{"GROUP BY and SUM on the last 20 minutes, with `--schema`", b.query(sumQuery, "--from", lately, "--schema", schema), summed},
		{"The same, by a condition", b.query(strings.Replace(sumQuery, "GROUP", "WHERE commit_time >= '"+lately+"' GROUP", 1), "--schema", schema), summed},
	} {
		j := job{args: append(q.args, dir), check: totals(q.totals)}
		took, err := b.time(j)
		if err != nil {
			return err
		}
		before := bytesRead()
		if _, err := b.once(j, nil); err != nil {
			return err
		}
		read := bytesRead() - before
		share := 100 * float64(read) / float64(size)
		fmt.Printf("| %s | %.2f | %d | %.1f%% | under %s%% | %d |\n", q.name, took.seconds, read/1e6, share, b.verdict(10, share < 10), took.megabytes)
	}
	return nil
}

// bytesRead counts what this process and its finished children have read, on Linux. Elsewhere it is 0.
func bytesRead() (bytes int64) {
	text, _ := os.ReadFile("/proc/self/io")
	_, _ = fmt.Sscanf(string(text), "rchar: %d", &bytes)
	return bytes
}
