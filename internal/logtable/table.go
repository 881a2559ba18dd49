// Package logtable presents binary logs as tables that give batches of vectors.
//
// A Table is a list of Columns over one kind of rows. A column says how often its value can change: for
// each stream, each event or each row. It is computed no more often than that. A Scan leaves out the
// logs and chunks that cannot meet its conditions, and has a part for each of the others.
package logtable

import (
	"context"

	"github.com/binlogsql/binlogsql/decoder"
	"github.com/binlogsql/binlogsql/decoder/row"
	"github.com/binlogsql/binlogsql/internal/scan"
	"github.com/binlogsql/binlogsql/internal/schema"
)

// rowKind is what a table has one row for.
type rowKind uint8

const (
	changeRows rowKind = iota
	// partitionRows are changeRows with two rows for a move.
	partitionRows
	// columnRows are the cells that updates changed.
	columnRows
	uncommittedRows
	eventRows
	transactionRows
	statementRows
	// recordRows are worked out before the first is read.
	recordRows
)

// ofChanges tells whether the rows are row changes.
func (k rowKind) ofChanges() bool { return k <= uncommittedRows }

func (k rowKind) mayBeIn(c *decoder.Chunk) bool {
	switch k {
	case eventRows, transactionRows:
		return true
	case statementRows:
		return c.HasStatements
	case uncommittedRows:
		return c.Uncommitted
	}
	return len(c.Tallies) > 0
}

// Table is a read-only view of the logs. It holds no data: each statement reads
// its own listing.
type Table struct {
	catalog                 *Catalog
	database, name, comment string
	kind                    rowKind
	columns                 []*Column
	// described is columns as the executor sees them.
	described []scan.Column
	// records makes the rows of a table of recordRows. recordsOfListing, if set, does so for columns that do not need all logs.
	records          recordsFunc
	recordsOfListing func(ctx context.Context, s *Scan, listing *decoder.Listing) ([]record, error)
	// recordsReadRows tells that records takes more than the summaries.
	recordsReadRows bool
	// loggedName is the name, in the logs, of the table that a typed table shows. It is empty in the others.
	loggedName schema.Name
	// definitions are those that a typed table's columns come from. guessed tells that Confirm may find more.
	definitions []*row.Table
	guessed     bool
	// window, if set, leaves out the transactions that it does not hold.
	window *decoder.Window
	// wants is what the rows take from the definitions, whichever columns are read.
	wants decoder.Want
	// listsQuietTables is set where a table without changes has rows too.
	listsQuietTables bool
	// ignoresNotices is set where the rows do not depend on changes, so that missing ones need no warning.
	// onlyUpdates is set where they depend on updates alone.
	ignoresNotices, onlyUpdates bool
}

var _ scan.Table = (*Table)(nil)

// in returns a copy of the table that belongs to a catalog and a database.
func (t Table) in(catalog *Catalog, database string) *Table {
	t.catalog, t.database, t.described = catalog, database, make([]scan.Column, len(t.columns))
	for i, c := range t.columns {
		t.described[i] = scan.Column{Name: c.Name, Type: c.Type, Comment: c.Comment, Nullable: c.Nullable, HasMembers: c.hasMembers}
	}
	return &t
}

func (t *Table) Name() string           { return t.name }
func (t *Table) Comment() string        { return t.comment }
func (t *Table) Columns() []scan.Column { return t.described }

// Declarations returns the Column behind each of Columns, in the same order.
func (t *Table) Declarations() []*Column { return t.columns }

// Streamed tells that new transactions only add rows to the table's end. The other tables sum up the logs.
func (t *Table) Streamed() bool { return t.kind != recordRows }

// Typed tells whether the table shows one logged table.
func (t *Table) Typed() bool { return t.loggedName != schema.Name{} }

func (t *Table) shows(s *decoder.Stream) bool {
	if t.kind == columnRows {
		return s.Kind == row.Update
	}
	return !t.Typed() || t.loggedName == s.Name()
}
