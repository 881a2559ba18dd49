package engine

import (
	"context"

	"github.com/binlogsql/binlogsql/engine/internal/export"
)

type (
	// ExportOptions say what Export writes, and where.
	ExportOptions = export.Options
	// ExportResult counts the rows and files that Export added.
	ExportResult = export.Result
	// Consumers says who gets the changes in EachPartition.
	Consumers = export.Consumers
	// Partition is a partition or subpartition of a table, or a table that has none.
	Partition = export.Partition
	// Change is a change to one partition.
	Change = export.Change
)

// Export writes changes as Parquet, in a folder for each schema, table and partition.
// It goes on where the last export into the folder ended, however that ended.
func (e *Engine) Export(ctx context.Context, options ExportOptions) (ExportResult, error) {
	ctx, stop := e.whileOpen(ctx)
	defer stop()
	return export.Write(ctx, e.exported(), options)
}

// EachPartition hands each partition's changes, in log order, to a consumer of its
// own. The consumers run at once; a slow one holds back the reading, and the first
// error stops all.
func (e *Engine) EachPartition(ctx context.Context, consumers Consumers) error {
	ctx, stop := e.whileOpen(ctx)
	defer stop()
	return export.Distribute(ctx, e.exported(), consumers)
}

func (e *Engine) exported() export.Logs {
	return export.Logs{Host: e.host, Catalog: e.catalog, From: e.options.From, To: e.options.To, TimeZone: e.options.TimeZone}
}
