package tables

import (
	"slices"
	"time"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/binlogsql/binlogsql/decoder"
	"github.com/binlogsql/binlogsql/internal/sqltype"
)

// Request is what a query wants of a table.
type Request struct {
	// Columns are all that will be read.
	Columns []*Column
	// Restrictions hold for every row that the query keeps. They only spare work:
	// the caller still tests the rows.
	Restrictions []Restriction
	// Admits, if set, is false where the query would drop any row with these values.
	Admits func(values map[*Column]string) bool
	// Window, if set, leaves out the transactions that it does not hold.
	Window *decoder.Window
}

// Restriction confines a column that Narrows: its Number to Span or, if Texts is
// not nil, its value to those.
type Restriction struct {
	Column *Column
	Span   decoder.Span
	Texts  []string
}

func (r *Restriction) allows(c *decoder.Chunk) bool {
	if r.Texts == nil {
		return r.Column.span == nil || r.Span.Meets(r.Column.span(c))
	}
	return r.Column.mayEqual == nil || slices.ContainsFunc(r.Texts, func(text string) bool { return r.Column.mayEqual(c, text) })
}

// Scan is one reading of a table, in parts. It is safe for concurrent use.
type Scan struct {
	table     *Table
	statement *Statement
	snapshot  *decoder.Snapshot
	zone      *time.Location
	needs     decoder.Needs
	chunks    []*decoder.Chunk
	records   []record
}

// Scan prepares a reading, and raises the warnings that are known before any row.
func (t *Table) Scan(ctx *sql.Context, request Request) (*Scan, error) {
	s, err := t.plan(ctx, request)
	if err != nil {
		return nil, err
	}
	if err := s.raiseNotices(ctx, request); err != nil {
		return nil, err
	}
	if err := s.checkMembers(request.Columns); err != nil {
		return nil, err
	}
	if t.kind == recordRows {
		s.records, err = t.records(ctx, s)
	}
	return s, err
}

func (t *Table) plan(ctx *sql.Context, request Request) (s *Scan, err error) {
	s = &Scan{table: t, statement: t.catalog.statementOf(ctx)}
	if s.zone, err = sqltype.Zone(ctx); err != nil {
		return nil, err
	}
	if s.snapshot, err = s.statement.Snapshot(ctx); err != nil {
		return nil, err
	}
	if request.Window != nil {
		if s.snapshot, err = s.snapshot.Within(*request.Window); err != nil {
			return nil, err
		}
	}
	for _, c := range request.Columns {
		s.needs.Counts = s.needs.Counts || c.needs.Counts
		s.needs.RowIndex = s.needs.RowIndex || c.needs.RowIndex
		s.needs.Query = s.needs.Query || c.needs.Query
	}
	for _, c := range s.snapshot.Chunks() {
		excluded := func(r Restriction) bool { return !r.allows(c) }
		if t.kind.mayBeIn(c) && !slices.ContainsFunc(request.Restrictions, excluded) {
			s.chunks = append(s.chunks, c)
		}
	}
	return s, nil
}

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

// Parts is the number of parts. Their rows, one part after another, are in log order.
func (s *Scan) Parts() int {
	if s.table.kind == recordRows {
		return 1
	}
	return len(s.chunks)
}

// Chunks is the number of chunks in the window, before any is ruled out.
func (s *Scan) Chunks() int { return len(s.snapshot.Chunks()) }

// Threads is the most readers that should work at once.
func (s *Scan) Threads() int { return s.table.catalog.logs.Threads() }

// Report tells the catalog's Progress how many of the parts to read are done.
func (s *Scan) Report(done, parts int) {
	if report := s.table.catalog.options.Progress; report != nil && s.table.Streamed() {
		report(int64(done)*decoder.ChunkSize, int64(parts)*decoder.ChunkSize)
	}
}
