package tables

import (
	"fmt"

	"github.com/binlogsql/binlogsql/decoder"
	"github.com/binlogsql/binlogsql/decoder/event"
	"github.com/binlogsql/binlogsql/internal/schema"
)

// shape is what a reader keeps for one definition of a table.
type shape struct {
	*schema.Resolved
	serial int
	// Where the query's typed columns, by their number, and its members lie in this definition.
	cells   []*cell
	members []member
	// sql is nil until changes_sql needs it.
	sql *sqlWriter
	// The warnings that have been raised.
	columnsTold, partitionsTold bool
	doubts
}

// shape returns the current stream's shape, and raises no warning.
func (r *Reader) shape() *shape {
	if s := r.stream.shape; s != nil {
		return s
	}
	definition := r.stream.Definition()
	s := r.shapes[definition]
	if s == nil {
		s = &shape{Resolved: definition, serial: len(r.shapes), doubts: doubtsOf(definition.Table)}
		r.shapes[definition] = s
	}
	r.stream.shape = s
	return s
}

// Shape numbers the current definition of the batch's table. Only within one do
// the Identity bytes of a Named column keep their meaning.
func (r *Reader) Shape() int {
	if r.stream == nil {
		return 0
	}
	return r.shape().serial
}

// columns is shape, for a value that depends on the names of columns.
func (r *Reader) columns() *shape {
	s := r.shape()
	if !s.columnsTold {
		s.columnsTold = true
		r.warn(advised(s.ColumnWarning, r.stream.File.Series))
	}
	return s
}

// partitions is shape, for a value that depends on the names of partitions.
func (r *Reader) partitions() *shape {
	s := r.shape()
	if !s.partitionsTold {
		s.partitionsTold = true
		r.warn(advised(s.PartitionWarning, r.stream.File.Series))
		r.warn(unloggedPartitions(r.stream.Stream, &r.cursor.Chunk.Format))
	}
	return s
}

func advised(warning string, series *decoder.Series) string {
	if warning == "" || series.Advice() == "" {
		return warning
	}
	return warning + "; " + series.Advice()
}

// unloggedPartitions explains a NULL id that the server's version is the cause of.
func unloggedPartitions(s *decoder.Stream, format *event.Format) string {
	switch {
	case s.Partition >= 0 || format.LogsPartitions() || s.Definition().Partitioned == schema.No:
		return ""
	case format.MariaDB:
		return "partition ids are NULL because MariaDB does not log them; MySQL does from 8.0.16"
	}
	return fmt.Sprintf("partition ids are NULL because MySQL %s does not log them; it does from 8.0.16", format.ServerVersion)
}
