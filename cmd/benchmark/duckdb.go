//go:build unix

package main

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/binlogsql/binlogsql/internal/mysqltest"
)

// twoThreads gives binlogsql as many threads as DuckDB is given.
var twoThreads = []string{"GOMAXPROCS=2"}

// duckDBSettings also has DuckDB sort NULL as MySQL does, and fetch nothing.
const duckDBSettings = `SET threads = 2; SET default_null_order = 'nulls_first_on_asc_last_on_desc';
SET autoinstall_known_extensions = false; SET enable_progress_bar = false;
`

var (
	typedTable  = regexp.MustCompile(`\b(shop|bank)\.(\w+)`)
	usesChanges = regexp.MustCompile(`FROM changes\b`)
)

// duckDB is the job that puts a question to DuckDB, on the export of its workload. Only the tables
// that the query names get a view.
func (b *bench) duckDB(q question) (job, error) {
	program, err := mysqltest.InstallTool("duckdb", "duckdb", "duckdb-cli")
	if err != nil {
		return job{}, err
	}
	logs, err := b.logsOf(q.workload)
	if err != nil {
		return job{}, err
	}
	export, err := b.made(q.workload.name+".export", func(dir string) error {
		_, err := b.once(job{args: []string{b.binary, "export", "--out", dir, logs}}, nil)
		return err
	})
	if err != nil {
		return job{}, err
	}
	script := q.duckDB
	if usesChanges.MatchString(script) {
		view, err := queryFiles.ReadFile("queries/changes.duckdb.sql")
		if err != nil {
			return job{}, err
		}
		script = string(view) + script
	}
	setUp := duckDBSettings
	for _, name := range slices.Compact(slices.Sorted(slices.Values(typedTable.FindAllString(script, -1)))) {
		schema, table, _ := strings.Cut(name, ".")
		files := filepath.Join(export, "schema="+schema, "table="+table, "*", "*.parquet")
		setUp += fmt.Sprintf("CREATE SCHEMA IF NOT EXISTS %s; CREATE VIEW %s AS SELECT * FROM read_parquet('%s') WHERE type <> 'MOVE_OUT';\n",
			schema, name, strings.ReplaceAll(files, "'", "''"))
	}
	return job{
		args: []string{program, "-init", os.DevNull, "-bail", "-list", "-noheader", "-separator", "\t", "-nullvalue", "NULL", "-c", setUp + script},
		env:  []string{"TZ=UTC"},
	}, nil
}

// ask is the job that puts a question to binlogsql, and checks the answer against DuckDB's.
func (b *bench) ask(q question, flags ...string) (job, error) {
	logs, err := b.logsOf(q.workload)
	if err != nil {
		return job{}, err
	}
	theirs, err := b.duckDB(q)
	return job{args: b.query(q.sql, append(flags, logs)...), env: twoThreads, check: func(output io.Reader) error {
		ours := digester{ordered: q.ordered()}
		if err := ours.readOurs(output, q.columns); err != nil {
			return err
		}
		want, err := b.answerOf(theirs, &digester{ordered: ours.ordered, scales: ours.scales, round: true})
		if err != nil {
			return err
		}
		return ours.differs(want)
	}}, err
}

// answerOf runs DuckDB once, and keeps the digest for later runs.
func (b *bench) answerOf(theirs job, d *digester) (kept answer, _ error) {
	dir, err := b.made(fmt.Sprintf("answers/%.8x", sha256.Sum256(fmt.Append(nil, theirs.args, d.scales))), func(dir string) error {
		theirs.check = func(output io.Reader) error { return eachLine(output, d.add) }
		if _, err := b.checked(theirs); err != nil {
			return err
		}
		text, _ := json.Marshal(d.answer) // It holds only text and numbers.
		return os.WriteFile(filepath.Join(dir, "answer.json"), text, 0o644)
	})
	if err != nil {
		return kept, err
	}
	text, err := os.ReadFile(filepath.Join(dir, "answer.json"))
	if err == nil {
		err = json.Unmarshal(text, &kept)
	}
	return kept, err
}
