package export

import (
	"context"
	"fmt"
	"math"
	"path"
	"slices"
	"sync/atomic"

	"github.com/parquet-go/parquet-go"

	"github.com/binlogsql/binlogsql/engine/internal/export/columnar"
)

// migrate brings a folder of version 1 to the current format, and returns how many files it rewrote. At any moment
// the folder has each row exactly once, and the next run goes on from there:
//
//  1. Each file is replaced by one with the same rows, a new footer and the united fields of its table.
//  2. One commit sets the version, and moves the partitions' folders to their new names.
func (f *folder) migrate(ctx context.Context, threads int) (rewritten int64, _ error) {
	if !f.isOutdated() {
		return 0, nil
	}
	var folders []partitionFolder
	schemas, err := f.root.children(".", hasKey(schemaKey))
	if err != nil {
		return 0, err
	}
	for _, schema := range schemas {
		tables, err := f.root.children(schema, hasKey(tableKey))
		if err != nil {
			return rewritten, err
		}
		for _, table := range tables {
			found, count, err := f.migrateTable(ctx, table, threads)
			if rewritten += count; err != nil {
				return rewritten, fmt.Errorf("migrating to format version %d: %w", formatVersion, err)
			}
			folders = append(folders, found...)
		}
	}
	return rewritten, f.commit(f.Checkpoint, f.Chunks, f.renamed(folders))
}

// partitionFolder is a folder of version 1, and the partition whose rows it has.
type partitionFolder struct {
	path string
	Partition
}

func (f *folder) migrateTable(ctx context.Context, table string, threads int) (folders []partitionFolder, _ int64, _ error) {
	files, err := f.root.filesOf(table, math.MaxInt)
	if err != nil {
		return nil, 0, err
	}
	fields, err := f.root.unite(ctx, files, nil)
	if err != nil {
		return nil, 0, err
	}
	var dirs []string
	seen := map[string]bool{}
	for _, file := range files {
		if dir := path.Dir(file); !seen[dir] {
			partition, err := f.root.partitionOf(file)
			if err != nil {
				return nil, 0, err
			}
			seen[dir], dirs, folders = true, append(dirs, dir), append(folders, partitionFolder{dir, partition})
		}
	}
	var rewritten atomic.Int64
	err = each(ctx, files, threads, func(ctx context.Context, file string) error {
		staged := ""
		err := f.root.read(file, func(stored *columnar.Stored) error {
			if !stored.Outdated && slices.Equal(stored.Fields, fields) {
				return nil
			}
			staged = path.Join(stagingName, path.Base(file))
			return f.root.rewrite(ctx, stored, staged, fields)
		})
		if err != nil || staged == "" {
			return err
		}
		rewritten.Add(1)
		return f.root.Rename(staged, file)
	})
	if err == nil {
		err = f.sync(dirs...)
	}
	return folders, rewritten.Load(), err
}

// partitionOf reads a file's first row, since the name of its folder may have been cut short.
func (r root) partitionOf(file string) (p Partition, _ error) {
	err := r.read(file, func(stored *columnar.Stored) (err error) {
		row := map[string]parquet.Value{}
		for _, name := range []string{"schema_name", "table_name", "partition_name", "subpartition_name", "partition_id", "partition_epoch"} {
			column := columnar.Index(stored.Fields, name)
			if column < 0 {
				return fmt.Errorf("it has no column %s", name)
			}
			if row[name], err = stored.First(column); err != nil {
				return err
			}
		}
		text := func(name string) string { return string(row[name].ByteArray()) }
		p = Partition{text("schema_name"), text("table_name"), text("partition_name"), text("subpartition_name"), -1, -1}
		if row["partition_name"].IsNull() && !row["partition_id"].IsNull() {
			p.ID, p.Epoch = int(row["partition_id"].Int64()), int(row["partition_epoch"].Int64())
		}
		return nil
	})
	return p, err
}

// renamed gives each folder its new name, and returns the moves that this takes.
func (f *folder) renamed(folders []partitionFolder) (moves []move) {
	// A schema or a table whose folder can keep its name does, so that no other takes it by being first.
	for _, old := range folders {
		if path.Dir(path.Dir(old.path)) == schemaKey+plain(old.Schema) {
			f.names.claimOne(schemaKey, old.Schema)
		}
	}
	for _, old := range folders {
		if path.Base(path.Dir(old.path)) == tableKey+plain(old.Table) {
			f.names.claim(old.table())
		}
	}
	for _, old := range folders {
		if to := path.Join(f.names.claim(old.table()), old.folder()); to != old.path {
			moves = append(moves, move{old.path, to})
		}
	}
	return moves
}
