//go:build unix

package main

import (
	"embed"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/binlogsql/binlogsql/internal/mysqltest"
)

//go:embed workloads
var scripts embed.FS

// workload is a log to record, and the table in it that value queries ask about.
type workload struct {
	name, script string
	version      mysqltest.Version
	options      []string
	// class picks a column of the targets.
	class string
	subject
}

// subject names a table's columns, and gives the places of two for the go-mysql
// loop. Wanted is the key that the lookup asks for.
type subject struct {
	Schema, Table, Key, Group string
	KeyAt, AmountAt, Wanted   int
}

var (
	gtids    = []string{"--gtid-mode=ON", "--enforce-gtid-consistency=ON"}
	orders   = subject{"shop", "orders", "customer_id", "status", 2, 4, 4711}
	shaped   = subject{"shop", "orders", "customer_id", "status", 1, 3, 4711}
	payments = subject{"bank", "payments", "payer", "region", 2, 4, 4711}

	bulk      = workload{"bulk", "bulk", mysqltest.MySQL84, gtids, "bulk", orders}
	oltp      = workload{"oltp", "oltp", mysqltest.MySQL84, gtids, "oltp", payments}
	workloads = []workload{
		bulk, oltp,
		{"zstd", "bulk", mysqltest.MySQL84, slices.Concat(gtids, []string{"--binlog-transaction-compression=ON"}), "zstd", orders},
		{"wide", "wide", mysqltest.MySQL84, gtids, "other", shaped},
		{"blobs", "blobs", mysqltest.MySQL84, gtids, "other", shaped},
		{"tables", "tables", mysqltest.MySQL84, []string{"--table-open-cache=6000", "--table-open-cache-instances=1", "--table-definition-cache=6000"}, "other",
			subject{"shop", "t7", "customer_id", "status", 1, 3, 136073}},
		{"files", "oltp", mysqltest.MySQL84, slices.Concat(gtids, []string{"--max-binlog-size=262144"}), "other", payments},
		{"huge", "huge", mysqltest.MySQL84, gtids, "other", shaped},
		{"mariadb", "bulk", mysqltest.MariaDB, nil, "other", orders},
	}
)

// made returns a folder under b.dir, which fill makes unless an earlier run did.
func (b *bench) made(name string, fill func(dir string) error) (string, error) {
	dir := filepath.Join(b.dir, name)
	if _, err := os.Stat(dir); err == nil {
		return dir, nil
	}
	fmt.Fprintln(os.Stderr, "making", dir)
	partial := dir + ".partial"
	if err := os.RemoveAll(partial); err != nil {
		return "", err
	}
	if err := os.MkdirAll(partial, 0o755); err != nil {
		return "", err
	}
	if err := fill(partial); err != nil {
		return "", err
	}
	return dir, os.Rename(partial, dir)
}

// logsOf returns the folder with a workload's logs.
func (b *bench) logsOf(w workload) (string, error) {
	return b.made(w.name, func(dir string) error {
		script, err := scripts.ReadFile("workloads/" + w.script + ".sql")
		if err == nil {
			_, err = mysqltest.Record(w.version, string(script), dir, append([]string{"--innodb-buffer-pool-size=2G"}, w.options...)...)
		}
		return err
	})
}

// record returns the folder with a workload's logs, and the answers about them.
func (b *bench) record(w workload) (dir string, f facts, err error) {
	if dir, err = b.logsOf(w); err == nil {
		f, err = b.factsOf(w, dir)
	}
	return dir, f, err
}

func logsIn(dir string) []string {
	files, _ := filepath.Glob(filepath.Join(dir, "binlog.[0-9]*")) // The pattern is sound.
	return files
}

// filesUnder leaves out what it cannot read, which fails the checks.
func filesUnder(dir string) (files []string) {
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files = append(files, path)
		}
		return err
	})
	return files
}

func sizeOf(files []string) (size int64) {
	for _, file := range files {
		if info, err := os.Stat(file); err == nil {
			size += info.Size()
		}
	}
	return size
}
