package engine

import (
	"context"
	"errors"
	"iter"
	"time"

	"github.com/binlogsql/binlogsql/decoder/row"
	"github.com/binlogsql/binlogsql/engine/internal/export"
	"github.com/binlogsql/binlogsql/engine/internal/feed"
)

// ExportOptions say what Export writes, and where.
type ExportOptions struct {
	// Dir is made if need be. It must be empty, or hold an export to continue.
	Dir string
	// Where, if set, is a condition over the table changes.
	Where string
	// CommitBytes is about how much log goes into one commit, and so into one set of
	// files. Zero means 1 GiB.
	CommitBytes int64
	// Warn, if set, gets each warning once.
	Warn func(message string)
}

// ExportResult counts the rows and files that Export added. A move is two rows.
type ExportResult struct {
	Rows, Files int64
	// Rewritten counts the earlier files that got their table's new columns, or a newer format.
	Rewritten int64
}

// Export writes changes as Parquet, in a folder for each schema, table and partition.
// It goes on where the last export into the folder ended, however that ended. After an
// error, the result tells what was committed before it.
func (e *Engine) Export(ctx context.Context, options ExportOptions) (ExportResult, error) {
	var result export.Result
	window := export.Window{
		From: e.options.From, To: e.options.To, IncludeGTIDs: e.options.IncludeGTIDs, ExcludeGTIDs: e.options.ExcludeGTIDs, TimeZone: e.options.TimeZone,
	}
	err := e.withFeed(ctx, func(ctx context.Context, logs feed.Logs) (err error) {
		result, err = export.Write(ctx, logs, window, export.Options(options))
		return err
	})
	return ExportResult(result), err
}

// Partition is a partition or subpartition of a table, or a table that has none.
type Partition struct {
	Schema, Table string
	// Name and Subpartition are empty where there is none, or it is not known.
	Name, Subpartition string
	// ID and Epoch tell apart the partitions whose names are not known. Otherwise they are -1.
	ID, Epoch int
}

// String gives the table, and the partition's names or else its id.
func (p Partition) String() string { return export.Partition(p).String() }

// Change is a change to one partition, as in partition_changes. It is the consumer's to keep.
type Change struct {
	// Type is INSERT, UPDATE, DELETE, MOVE_OUT or MOVE_IN.
	Type string
	// Sequence rises in log order, across all partitions.
	Sequence int64
	// Transaction is the transaction_id.
	Transaction string
	CommitTime  time.Time
	// Before is nil for an insert, and After for a delete. Each half of a move has both.
	Before, After *row.Image
}

// Consumers says who gets the changes in EachPartition.
type Consumers struct {
	// Consume is called once for each partition that has changes, on a goroutine of
	// its own. It can range over them once; those that it leaves are dropped. If the
	// run fails, ctx ends and then the changes do. It must not wait for another consumer,
	// nor close the engine, since Close waits for it.
	Consume func(ctx context.Context, partition Partition, changes iter.Seq[Change]) error
	// Where, if set, is a condition over the table changes.
	Where string
	// Warn, if set, gets each warning once.
	Warn func(message string)
}

// EachPartition hands each partition's changes, in log order, to a consumer of its
// own. The consumers run at once; a slow one holds back the reading, and the first
// error stops all.
func (e *Engine) EachPartition(ctx context.Context, consumers Consumers) error {
	if consumers.Consume == nil {
		return errors.New("Consumers.Consume is not set")
	}
	consume := func(ctx context.Context, partition export.Partition, changes iter.Seq[export.Change]) error {
		return consumers.Consume(ctx, Partition(partition), func(yield func(Change) bool) {
			changes(func(change export.Change) bool { return yield(Change(change)) })
		})
	}
	return e.withFeed(ctx, func(ctx context.Context, logs feed.Logs) error {
		return export.Distribute(ctx, logs, export.Consumers{Consume: consume, Where: consumers.Where, Warn: consumers.Warn})
	})
}
