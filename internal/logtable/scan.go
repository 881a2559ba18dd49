package logtable

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/binlogsql/binlogsql/decoder"
	"github.com/binlogsql/binlogsql/internal/scan"
)

// Scan is one reading of a table. A part can be read again, by any reader, and gives the same rows.
// It is safe for concurrent use.
type Scan struct {
	table     *Table
	statement *Statement
	snapshot  *decoder.Snapshot
	request   scan.Request
	// columns has the Column of each requested field, and scope is the finest Scope among them.
	columns []*Column
	scope   Scope
	needs   decoder.Needs
	// readsEventTable tells that a PerStream column reads more of an event than its file and type.
	readsEventTable bool

	// applied lists the conditions that are tested for each stream, in the order of the tests.
	applied      []int
	implications []implication
	// judged tells for each condition whether the outline's count of rows allows for it: it is applied, or it skips chunks.
	judged []bool

	// soleTable is the only logged table that can have rows of the result, or empty.
	soleTable decoder.TableName

	chunks  []*decoder.Chunk
	records []record
	// partsRead is guarded by Statement.reporting.
	partsRead int
}

// Open prepares a scan, and raises the warnings that are known before any row.
func (t *Table) Open(ctx context.Context, request scan.Request) (scan.Scan, error) {
	s := t.newScan(ctx, request)
	var staged *stagedScan
	err := s.statement.withListing(ctx, func(listing *decoder.Listing) (err error) {
		if t.recordsOfListing != nil && !slices.ContainsFunc(s.columns, func(c *Column) bool { return c.needsAllLogs }) {
			s.records, err = t.recordsOfListing(ctx, s, listing)
			return err
		}
		r, err := s.findReach(ctx, listing)
		if err != nil {
			return err
		}
		if staged, err = s.stage(ctx, r); staged != nil || err != nil {
			return err
		}
		return s.read(ctx, r, request.Fields)
	})
	if err == nil && s.snapshot != nil {
		err = s.prepare(ctx)
	}
	switch {
	case err != nil:
		return nil, err
	case staged != nil:
		return staged, nil
	}
	return s, nil
}

// OpenChanges is Open for a caller of NewChangeReader.
func (t *Table) OpenChanges(ctx context.Context, request scan.Request) (*Scan, error) {
	s, err := t.plan(ctx, request, request.Fields)
	if err != nil {
		return nil, err
	}
	return s, s.prepare(ctx)
}

// prepare does what is left of opening a scan that has its snapshot.
func (s *Scan) prepare(ctx context.Context) (err error) {
	if err := s.raiseNotices(ctx); err != nil {
		return err
	}
	if err := s.checkMembers(); err != nil {
		return err
	}
	if s.table.kind == recordRows {
		s.records, err = s.table.records(ctx, s)
		return err
	}
	return s.dropChunksByStreams(ctx)
}

// plan returns a scan with its snapshot, in which some of its fields can be read. It raises no warning.
func (t *Table) plan(ctx context.Context, request scan.Request, fields []scan.Field) (*Scan, error) {
	s := t.newScan(ctx, request)
	return s, s.statement.withListing(ctx, func(listing *decoder.Listing) error {
		r, err := s.findReach(ctx, listing)
		if err != nil {
			return err
		}
		return s.read(ctx, r, fields)
	})
}

// newScan does what does not depend on the logs.
func (t *Table) newScan(ctx context.Context, request scan.Request) *Scan {
	s := &Scan{table: t, statement: t.catalog.statementOf(ctx), request: request}
	for _, field := range request.Fields {
		c := t.columns[field.Column]
		s.columns, s.scope = append(s.columns, c), max(s.scope, c.Scope)
		s.readsEventTable = s.readsEventTable || c.Scope == PerStream && !c.onlyFileOrType
		s.needs.Counts = s.needs.Counts || c.needs.Counts
		s.needs.RowIndex = s.needs.RowIndex || c.needs.RowIndex
		s.needs.Query = s.needs.Query || c.needs.Query
	}
	s.needs.Counts = s.needs.Counts || s.readsTallies()
	s.sortConditions()
	return s
}

// sortConditions finds the conditions that can rule out chunks or events, and those that can be tested once for each stream.
func (s *Scan) sortConditions() {
	var needNames []int
	for i, condition := range s.request.Conditions {
		readsAny := func(test func(*Column) bool) bool {
			return slices.ContainsFunc(condition.Fields, func(field int) bool { return test(s.columns[field]) })
		}
		l, usable := implicationOf(condition, s.columns)
		if usable {
			s.implications = append(s.implications, l)
		}
		applies := s.table.Streamed() && !readsAny(func(c *Column) bool { return c.Scope != PerStream })
		switch s.judged = append(s.judged, applies || usable && l.skipsChunks()); {
		case applies && readsAny(func(c *Column) bool { return c.wants != 0 }):
			needNames = append(needNames, i)
		case applies:
			s.applied = append(s.applied, i)
		}
	}
	// Those that need names go last, so that the tables which the others drop raise no warning about theirs.
	s.applied = append(s.applied, needNames...)
}

// findSoleTable tests the conditions that read only names, such as table_name = 'orders', on each logged table.
func (s *Scan) findSoleTable() (sole decoder.TableName) {
	if s.table.Typed() || !s.choosesStreams() {
		return s.table.loggedName
	}
	for _, stream := range s.snapshot.Streams() {
		if name := stream.Name(); name != sole && s.admits(&decoder.Notice{Table: name}, "") {
			if sole != (decoder.TableName{}) {
				return decoder.TableName{}
			}
			sole = name
		}
	}
	return sole
}

// dropChunksByStreams leaves out the chunks in which the summaries list no stream that is wanted.
func (s *Scan) dropChunksByStreams(ctx context.Context) (err error) {
	if !s.choosesStreams() {
		return nil
	}
	r := s.newStreams(s.statement)
	wanted := func() bool { return r.ofChanges().anyWanted() || r.err != nil }
	s.chunks = slices.DeleteFunc(s.chunks, func(c *decoder.Chunk) bool {
		if err = cmp.Or(err, r.err, ctx.Err()); err != nil {
			return true
		}
		r.enter(c)
		return !r.cursor.AnyStreamOf(s.soleTable, wanted)
	})
	return cmp.Or(err, r.err)
}

func (s *Scan) choosesStreams() bool {
	return s.table.kind.ofChanges() && (s.table.Typed() || s.table.kind == columnRows || len(s.applied) > 0)
}

// newStreams starts a cursor for the scan. Warnings go to the statement, or nowhere if that is nil.
func (s *Scan) newStreams(statement *Statement) streams {
	cursor := s.snapshot.NewCursor(s.needs)
	if s.soleTable != (decoder.TableName{}) {
		cursor.Focus(s.soleTable)
	}
	return streams{scan: s, reading: reading{cursor: cursor, zone: cmp.Or(s.request.Zone, time.UTC), statement: statement}}
}

// readsTallies tells that the summaries have the answer. They tally only committed changes.
func (s *Scan) readsTallies() bool {
	return s.request.Counted && s.scope == PerStream && s.table.kind != uncommittedRows
}

// mayHold is false if the cursor's event cannot meet the conditions.
func (s *Scan) mayHold(r *reading) bool {
	for _, l := range s.implications {
		if !l.allowsEvent(r) {
			return false
		}
	}
	return true
}

// Parts is the number of parts. Their rows, one part after another, are in log order.
func (s *Scan) Parts() int {
	if s.table.kind == recordRows {
		return 1
	}
	return len(s.chunks)
}

// NewReader returns the reader for the table's kind of rows.
func (s *Scan) NewReader() scan.Reader {
	switch s.table.kind {
	case eventRows:
		return s.newEventReader((*decoder.Cursor).NextEvent)
	case transactionRows:
		return s.newEventReader((*decoder.Cursor).NextTransaction)
	case statementRows:
		return s.newEventReader((*decoder.Cursor).NextStatement)
	case columnRows:
		return s.newColumnReader()
	case recordRows:
		return &recordReader{reading{statement: s.statement}, s}
	}
	if s.request.Counted {
		return s.newCountReader()
	}
	return s.newChangeReader(false)
}

// Applies is true of the conditions that read only PerStream columns, or only column_name.
func (s *Scan) Applies(condition int) bool {
	return slices.Contains(s.applied, condition) || s.onlyNamesColumn(condition)
}

// Span is known for positions and times.
func (s *Scan) Span(part, field int) (least, most int64, known bool) {
	if field >= len(s.columns) || s.columns[field].span == nil {
		return 0, 0, false
	}
	c, chunk := s.columns[field], s.chunks[part]
	span := c.span(chunk)
	return span.Min, span.Max, !span.Empty() && (!c.Nullable || !c.mayBeNull(chunk))
}

// Describe tells how much of the logs will be read.
func (s *Scan) Describe() string {
	reads := "rows"
	switch {
	case s.snapshot == nil:
		return "reads the first events of each log"
	case s.table.recordsReadRows:
		return "reads all the table's rows"
	case !s.table.Streamed():
		return "reads the summaries"
	case s.readsTallies():
		reads = "the summaries' tallies"
	case s.scope != PerRow && s.table.kind != columnRows:
		reads = "events, without decoding rows"
	}
	return fmt.Sprintf("reads %s; chunks: %d of %d, the rest skipped", reads, len(s.chunks), len(s.snapshot.Chunks()))
}

// Close does nothing, since only readers hold files and memory.
func (s *Scan) Close() {}

// Streams lists the table's streams: those of all logs if all were read, and otherwise those in the scan's chunks.
func (s *Scan) Streams() []*decoder.Stream {
	if !s.snapshot.HasAllLogs() {
		return streamsIn(s.snapshot, s.chunks, s.table.loggedName)
	}
	return slices.DeleteFunc(s.snapshot.Streams(), func(stream *decoder.Stream) bool { return !s.table.shows(stream) })
}

// Logs are those that it reads, and Snapshot the window that it has of them.
func (s *Scan) Logs() *decoder.Logs         { return s.table.catalog.logs }
func (s *Scan) Snapshot() *decoder.Snapshot { return s.snapshot }

// NumberRows lets the readers that are made after it tell ChangeReader.Place.
func (s *Scan) NumberRows() { s.needs.RowIndex = true }

// Threads is the most readers that should work at once.
func (s *Scan) Threads() int { return s.Logs().Threads() }

// reportPart tells the catalog's Progress that one more part has been read.
func (s *Scan) reportPart() {
	if report := s.table.catalog.options.Progress; report != nil {
		s.statement.reporting.Lock()
		defer s.statement.reporting.Unlock()
		s.partsRead = min(s.partsRead+1, len(s.chunks))
		report(int64(s.partsRead)*decoder.ChunkSize, int64(len(s.chunks))*decoder.ChunkSize)
	}
}
