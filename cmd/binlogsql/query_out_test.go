package main

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestAFileHoldsWhatItsFormatPrints(t *testing.T) {
	const sql = "SET @a = 'x\\ty'; SELECT @a AS a, type, row_after FROM changes"
	for name, format := range map[string]string{"a.tsv": "tsv", "a.CSV": "csv", "a.jsonl": "jsonl", "a.txt": "table"} {
		path := filepath.Join(t.TempDir(), name)
		if err := os.WriteFile(path, []byte("an earlier result"), 0o600); err != nil {
			t.Fatal(err)
		}
		cmd := program(t, "query", "--out", path, employees)
		cmd.Stdin = strings.NewReader(sql)
		if got := finish(t, cmd); got != (outcome{}) {
			t.Errorf("%s: %+v", name, got)
		}
		got, _ := os.ReadFile(path)
		if want := finish(t, program(t, "query", "--format", format, "-e", sql, employees)).stdout; string(got) != want {
			t.Errorf("%s:\n%s\nwant:\n%s", name, got, want)
		}
	}
}

func TestParquetAndXLSXFilesCanBeAttachedAgain(t *testing.T) {
	const columns = "SELECT type, position, source_partition, '_x0041_' AS note FROM "
	want := finish(t, program(t, "query", "-e", columns+"changes", employees))
	for _, name := range []string{"saved.parquet", "saved.xlsx"} {
		path := filepath.Join(t.TempDir(), name)
		saved := finish(t, program(t, "query", "-e", columns+"changes", "--out", path, employees))
		if got := finish(t, program(t, "query", "-e", "SELECT * FROM saved", "--attach", path, employees)); got != want || saved != (outcome{}) {
			t.Errorf("%s: %+v, then %+v", name, saved, got)
		}
	}
}

func TestAFailedRunLeavesEveryFileAsItWas(t *testing.T) {
	dir := t.TempDir()
	log, _ := os.ReadFile(employees + "/binlog.000001")
	files := map[string]string{"old.csv": "a\n1\n", "log.csv": string(log), "notes.txt": "mine", "dump.txt": "CREATE TABLE t (id INT);"}
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if err := errors.Join(os.Symlink(dir, filepath.Join(dir, "link")), os.Symlink("log.csv", filepath.Join(dir, "binlog.000001"))); err != nil {
		t.Skip(err)
	}
	for _, c := range []struct{ flags, sql, message string }{
		{"--out old.csv", "SELECT CAST(IF(type = 'UPDATE', '{', '1') AS JSON) FROM changes", "JSON"},
		{"--out new.csv", "SELECT 1; SELECT 2", "one result"},
		{"--out new.csv", "SET @a = 1", "one result"},
		{"--out new.csv --format jsonl", "SELECT 1", "does not go with"},
		{"--out new.csv --follow", "SELECT type FROM changes", "leave out --out"},
		{"--out new.csv --raw", "SELECT 1", "--raw is for tsv"},
		{"--out new.jsonl -N", "SELECT 1", "leave out -N"},
		{"--out new.parquet -N", "SELECT 1", "leave out -N"},
		{"--out new.xlsx", "SELECT REPEAT('x', 40000)", "that a cell holds"},
		{"--out binlog.000002", "SELECT 1", "choose one of .csv"},
		{"--out missing/new.csv", "SELECT 1", "cannot write missing/new.csv"},
		{"--out log.csv", "SELECT 1", "is a binary log"},
		{"--out notes.txt notes.txt", "SELECT 1", "is read by this command"},
		{"--out dump.txt --schema link/dump.txt", "SELECT 1", "is read by this command"},
		{"--out link/old.csv --attach old.csv", "SELECT 1", "is read by this command"},
		{"--out old.csv --attach t=old.csv?text=a", "SELECT 1", "is read by this command"},
		{"--out old.csv --attach t=o*.csv", "SELECT 1", "is read by this command"},
		{"--out old.csv --attach t=**/*.csv", "SELECT 1", "is read by this command"},
		{"--out old.csv --attach t=link", "SELECT 1", "is read by this command"},
	} {
		cmd := program(t, append([]string{"query", "-e", c.sql, "."}, strings.Fields(c.flags)...)...)
		cmd.Dir = dir
		if got := finish(t, cmd); got.status == 0 || !strings.Contains(got.stderr, c.message) {
			t.Errorf("%s: %+v", c.flags, got)
		}
	}
	for name, want := range files {
		if got, _ := os.ReadFile(filepath.Join(dir, name)); string(got) != want {
			t.Errorf("%s has changed", name)
		}
	}
	if entries, _ := os.ReadDir(dir); len(entries) != len(files)+2 {
		t.Errorf("the folder holds %v", entries)
	}
}
