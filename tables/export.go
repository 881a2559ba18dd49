package tables

import (
	"github.com/dolthub/go-mysql-server/sql"

	"github.com/binlogsql/binlogsql/decoder"
	"github.com/binlogsql/binlogsql/internal/schema"
)

// What a caller needs who reads all tables' changes in one scan, without the engine.

// PartitionChanges is the table partition_changes.
func (c *Catalog) PartitionChanges() *Table {
	t := partitionChangesTable
	t.catalog, t.database = c, Database
	return &t
}

// TypedOf is the typed table of a table that has changes in the logs.
func (c *Catalog) TypedOf(ctx *sql.Context, name schema.Name) (*Table, error) {
	logged, err := c.loggedDatabases(ctx)
	if err != nil {
		return nil, err
	}
	return logged.byLoggedName[name.Schema].tables[name.Table]().(*Table), nil
}

// Chunk is the part of a log that a part of the scan reads.
func (s *Scan) Chunk(part int) *decoder.Chunk { return s.chunks[part] }

// Fault adds the file and the current event's offset to an error.
func (r *Reader) Fault(cause error) error { return r.cursor.Fault(cause) }
