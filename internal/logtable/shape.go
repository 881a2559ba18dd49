package logtable

import (
	"fmt"

	"github.com/binlogsql/binlogsql/decoder"
	"github.com/binlogsql/binlogsql/decoder/event"
	"github.com/binlogsql/binlogsql/decoder/row"
	"github.com/binlogsql/binlogsql/decoder/value"
	"github.com/binlogsql/binlogsql/internal/schema"
)

// shape is what a reader keeps for one definition of a table.
type shape struct {
	*schema.Resolved
	// sql is nil until changes_sql needs it.
	sql *sqlWriter
	// The printers, for each row.Side and for each column of the key, are nil until they are needed.
	printers    [2]*row.Printer
	keyPrinters []value.Printer
	// bindings has a binding for each cellSource, made when it is first needed.
	bindings []*binding
	// watched is nil until column_changes needs it, and placer until repartition does.
	watched []watchedColumn
	placer  Placer
	// These tell that the definition's ColumnWarning, or its PartitionWarning, has been raised.
	warnedOfColumns, warnedOfPartitions bool
	doubts
}

// shapeOf returns a stream's shape, and raises no warning.
func (r *reading) shapeOf(s *stream) *shape {
	if s.shape != nil {
		return s.shape
	}
	definition := s.Definition()
	if s.shape = r.shapes[definition]; s.shape == nil {
		// Each DDL statement gives every table a new definition, so they cannot all be kept.
		const mostShapes = 512
		if r.shapes == nil || len(r.shapes) == mostShapes {
			r.shapes = map[*schema.Resolved]*shape{}
		}
		s.shape = &shape{Resolved: definition, doubts: doubtsOf(definition.Table)}
		r.shapes[definition] = s.shape
	}
	return s.shape
}

// columnsOf is shapeOf for a value that depends on the names of columns. It warns if those are unknown.
func (r *reading) columnsOf(s *stream) *shape {
	if s.shape == nil || !s.shape.warnedOfColumns {
		r.shapeOf(s).warnedOfColumns = true
		r.warn(advised(s.shape.ColumnWarning, s.file.Series))
	}
	return s.shape
}

// partitionsOf is shapeOf for a value that depends on the names of partitions. It warns if those are unknown.
func (r *reading) partitionsOf(s *stream) *shape {
	if shape := r.shapeOf(s); !shape.warnedOfPartitions {
		shape.warnedOfPartitions = true
		r.warn(advised(shape.PartitionWarning, s.file.Series))
		r.warn(unloggedPartitions(s.Stream, &r.cursor.Chunk.Format))
	}
	return s.shape
}

func advised(warning string, series *decoder.Series) string {
	if warning == "" || series.Advice() == "" {
		return warning
	}
	return warning + "; " + series.Advice()
}

// unloggedPartitions is the warning for a partition id that is NULL because the server logs none, or "".
func unloggedPartitions(s *decoder.Stream, format *event.Format) string {
	switch {
	case s.Partition >= 0 || format.LogsPartitions() || s.Definition().Partitioned == schema.No:
		return ""
	case format.MariaDB:
		return "partition ids are NULL because MariaDB does not log them; MySQL does from 8.0.16"
	}
	return fmt.Sprintf("partition ids are NULL because MySQL %s does not log them; it does from 8.0.16", format.ServerVersion)
}
