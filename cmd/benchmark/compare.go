//go:build unix

package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

const (
	countQuery = "SELECT table_name, partition_id, type, COUNT(*) FROM changes GROUP BY 1, 2, 3"
	dumpQuery  = "SELECT position, type, partition_id, row_before, row_after FROM changes"
)

// targets are mysqlbinlog's time over ours, by the class of the workload.
type targets map[string]float64

type trial struct {
	name    string
	targets targets
	// megabytes is the most memory that it may take.
	megabytes int64
	job
}

// factsOf reads a workload with go-mysql, once.
func (b *bench) factsOf(w workload, dir string) (f facts, _ error) {
	kept, err := b.made(w.name+".facts", func(into string) error {
		about, _ := json.Marshal(w.subject) // It holds only text and numbers.
		var out strings.Builder
		if _, err := b.once(job{args: []string{b.self, "as-go-mysql", dir, string(about)}}, &out); err != nil {
			return err
		}
		return os.WriteFile(filepath.Join(into, "facts.json"), []byte(out.String()), 0o644)
	})
	if err != nil {
		return f, err
	}
	text, err := os.ReadFile(filepath.Join(kept, "facts.json"))
	if err != nil {
		return f, err
	}
	return f, json.Unmarshal(text, &f)
}

// mysqlbinlog times the reference on a workload, once in a run.
func (b *bench) mysqlbinlog(w workload) (timing, error) {
	if took, ok := b.usualTimes[w.name]; ok {
		return took, nil
	}
	dir, err := b.logsOf(w)
	if err != nil {
		return timing{}, err
	}
	took, err := b.time(job{args: append([]string{w.version.Program("mysqlbinlog"), "--no-defaults", "-v", "--base64-output=decode-rows"}, logsIn(dir)...)})
	if err == nil {
		b.usualTimes[w.name] = took
	}
	return took, err
}

// compare prints one workload's table.
func (b *bench) compare(w workload) error {
	dir, f, err := b.record(w)
	if err != nil {
		return err
	}
	trials, err := b.trials(w, dir, f)
	if err != nil {
		return err
	}
	files := logsIn(dir)
	peer := trial{name: "go-mysql loop, counting by partition", job: job{args: []string{b.self, "as-go-mysql", dir}}}
	floor := trial{name: "The floor: read and CRC-32 only", job: job{args: []string{b.self, "as-floor", dir}}}
	// This brings the logs into the page cache.
	if _, err := b.once(floor.job, nil); err != nil {
		return err
	}
	base, err := b.mysqlbinlog(w)
	if err != nil {
		return err
	}
	fmt.Printf("\n### %s: %d MB in %d files, %d changes\n\n", w.name, sizeOf(files)/1e6, len(files), f.Changes)
	fmt.Printf("| | Seconds | Times mysqlbinlog | Target | MB |\n|---|--:|--:|--:|--:|\n")
	fmt.Printf("| mysqlbinlog | %.2f | 1.0 | | |\n", base.seconds)
	for _, t := range append([]trial{peer, floor}, trials...) {
		if !b.only.MatchString(t.name) {
			continue
		}
		ours, err := b.time(t.job)
		if err != nil {
			return fmt.Errorf("%s: %w", t.name, err)
		}
		ratio, memory := base.seconds/ours.seconds, fmt.Sprint(ours.megabytes)
		if t.megabytes > 0 && ours.megabytes > t.megabytes {
			memory += ", over " + b.verdict(float64(t.megabytes), false)
		}
		target := t.targets[w.class]
		fmt.Printf("| %s | %.3f | %.1f | %s | %s |\n", t.name, ours.seconds, ratio, b.verdict(target, ratio >= target), memory)
	}
	return nil
}

func (b *bench) trials(w workload, dir string, f facts) ([]trial, error) {
	const small, large = 200, 500
	fill := strings.NewReplacer("{typed}", w.Schema+"."+w.Table, "{table}", w.Table, "{key}", w.Key, "{group}", w.Group, "{wanted}", fmt.Sprint(w.Wanted))
	ask := func(name string, t targets, sql string, c check, flags ...string) trial {
		return trial{name, t, small, job{args: b.query(fill.Replace(sql), append(flags, dir)...), check: c}}
	}
	all, sums := float64(f.Changes), totals(map[string]float64{"n": float64(f.Images), "total": f.Amount})
	counted := func(rows float64) check { return totals(map[string]float64{"rows": rows}) }
	trials := []trial{
		ask("COUNT(*) by table, partition and type", targets{"bulk": 50, "oltp": 30, "zstd": 10, "other": 30}, countQuery, groups(f.Groups)),
		ask("`partition_stats`", targets{"bulk": 40, "oltp": 25}, "SELECT * FROM partition_stats",
			totals(map[string]float64{"inserts+updates+deletes+moves_in": all})),
		ask("One value in a typed table", targets{"bulk": 25, "oltp": 25}, "SELECT 1 AS n, position, new_amount FROM {typed} WHERE new_{key} = {wanted}",
			totals(map[string]float64{"n": float64(f.WithKey)})),
		ask("GROUP BY and SUM, typed columns", targets{"bulk": 12, "oltp": 12, "other": 12},
			"SELECT new_{group}, COUNT(new_amount) AS n, SUM(new_amount) AS total FROM {typed} GROUP BY 1", sums),
		ask("GROUP BY and SUM, JSON paths", targets{"bulk": 12, "oltp": 12, "other": 12},
			`SELECT row_after->>'$.{group}', COUNT(*) AS n, SUM(row_after->>'$.amount') AS total
			FROM changes WHERE table_name = '{table}' AND type <> 'DELETE' GROUP BY 1`, sums),
		ask("Both images of every change, as jsonl", targets{"bulk": 8, "oltp": 6, "other": 4}, dumpQuery, linesStarting(f.Changes, "{"), "--format=jsonl"),
	}
	if w.class == "other" {
		return trials, nil
	}
	ofTable := func(kind string) float64 { return float64(f.count(w.Table, kind)) }
	placed := totals(map[string]float64{"inserts": ofTable("insert"), "updates+moves_in": ofTable("update"), "deletes": ofTable("delete")})
	largest := 0.0
	for _, size := range f.Largest {
		largest += float64(size)
	}
	trials = append(trials,
		trial{"The same, over the wire", targets{"bulk": 2, "oltp": 3}, small, job{args: []string{b.self, "as-client", b.binary, dumpQuery, dir}, check: counted(all)}},
		trial{"The same, through the Go API", nil, small, job{args: []string{b.self, "as-go-caller", dumpQuery, dir}, check: counted(all)}},
		trial{"The count, over the wire", nil, small, job{args: []string{b.self, "as-client", b.binary, countQuery, dir}, check: counted(float64(len(f.Groups)))}},
		trial{"The count, through the Go API", nil, small, job{args: []string{b.self, "as-go-caller", countQuery, dir}, check: counted(float64(len(f.Groups)))}},
		ask("The five largest transactions", targets{"oltp": 20}, "SELECT * FROM transactions ORDER BY size DESC LIMIT 5", totals(map[string]float64{"size": largest})),
		ask("COUNT(*) by partition name", nil, "SELECT table_name, partition_name, type, COUNT(*) AS n FROM changes GROUP BY 1, 2, 3",
			totals(map[string]float64{"n": all})),
		ask("`partition_moves`", nil, "SELECT SUM(moves) AS n FROM partition_moves", totals(map[string]float64{"n": float64(f.Moves)})),
		ask("`files`, `partitions` and `uncommitted_changes`", nil,
			"SELECT (SELECT SUM(size) FROM files) AS size, (SELECT COUNT(*) > 0 FROM partitions) AS known, (SELECT COUNT(*) FROM uncommitted_changes) AS lost",
			totals(map[string]float64{"size": float64(sizeOf(logsIn(dir))), "known": 1, "lost": 0})),
		ask("`table_stats`", nil, "SELECT * FROM table_stats", totals(map[string]float64{"inserts+updates+deletes": all})),
		ask("`events`, by type", nil, "SELECT type, COUNT(*), SUM(row_count) AS n FROM events GROUP BY 1", totals(map[string]float64{"n": all})),
		ask("`partition_changes`, by partition and hour", nil,
			"SELECT partition_name, DATE_FORMAT(timestamp, '%Y-%m-%d %H'), SUM(type <> 'MOVE_OUT') AS n FROM partition_changes GROUP BY 1, 2",
			totals(map[string]float64{"n": all})),
		ask("`changes_sql`, every `undo_sql`", nil, "SELECT undo_sql FROM changes_sql", linesStarting(f.Changes, "INSERT", "UPDATE", "DELETE")),
		ask("Every column of `changes`, as csv", nil, "SELECT * FROM changes", linesStarting(f.Changes, "binlog."), "--format=csv"),
		ask("Every column of the typed table, as tsv", targets{"bulk": 4}, "SELECT * FROM {typed} WHERE type <> 'DELETE'", linesStarting(f.Images, "binlog.")),
		ask("`statements`", nil, "SELECT COUNT(*) > 0 AS n FROM statements", totals(map[string]float64{"n": 1})),
		ask("`column_changes`, bytes by column", nil,
			"SELECT table_name, column_name, COUNT(*) AS n, SUM(LENGTH(new_value)) FROM column_changes GROUP BY 1, 2", totals(map[string]float64{"n": float64(f.ChangedCells)})),
		ask("`repartition` by KEY", targets{"bulk": 15}, "SELECT * FROM repartition('{typed}', 'PARTITION BY KEY ({key}) PARTITIONS 8')", placed),
		trial{"`net_changes`", targets{"bulk": 8}, 0, job{
			args:  b.query(fill.Replace("SELECT SUM(type = 'INSERT') AS n FROM net_changes('{typed}')"), dir),
			check: totals(map[string]float64{"n": ofTable("insert") - ofTable("delete")}),
		}},
	)
	if w.name != bulk.name {
		return trials, nil
	}
	customers, err := b.made("customers", writeCustomers)
	out := filepath.Join(b.scratch, "out")
	return append(trials,
		ask("Joined to a CSV of 200,000 rows, and grouped", targets{"bulk": 8},
			"SELECT c.country, COUNT(*) AS n, SUM(o.new_amount) AS total FROM {typed} o JOIN customers c ON c.id = o.new_customer_id GROUP BY 1",
			sums, "--attach", filepath.Join(customers, "customers.csv")),
		ask("`repartition` by RANGE of a function, and KEY of text", targets{"bulk": 15}, `SELECT * FROM repartition('{typed}', "PARTITION BY RANGE (MONTH(placed_on))
			SUBPARTITION BY KEY (note) SUBPARTITIONS 8 (PARTITION q1 VALUES LESS THAN (4), PARTITION q2 VALUES LESS THAN (7), PARTITION q3 VALUES LESS THAN (10))")`, placed),
		trial{"`undo` of everything", targets{"bulk": 2}, large,
			job{args: []string{b.binary, "undo", "--where", "TRUE", dir}, check: linesStarting(f.Changes, "INSERT", "UPDATE", "DELETE")}},
		trial{"`export`", targets{"bulk": 2}, large, job{args: []string{b.binary, "export", "--out", out, dir}, check: exported(out, f)}},
		trial{"`report`", targets{"bulk": 2}, small, job{args: []string{b.binary, "report", "--out", out + ".html", dir}, check: mentions(out+".html", f.Changes)}},
	), err
}

func writeCustomers(dir string) error {
	var csv strings.Builder
	csv.WriteString("id,name,country,since\n")
	for id := range 200_000 {
		fmt.Fprintf(&csv, "%d,customer %d,country %d,20%02d-%02d-01\n", id, id, id%40, id%26, 1+id%12)
	}
	return os.WriteFile(filepath.Join(dir, "customers.csv"), []byte(csv.String()), 0o644)
}
