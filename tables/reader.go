package tables

import (
	"github.com/binlogsql/binlogsql/decoder"
	"github.com/binlogsql/binlogsql/decoder/row"
	"github.com/binlogsql/binlogsql/internal/fault"
	"github.com/binlogsql/binlogsql/internal/schema"
)

// Reader steps through parts of a Scan, for one goroutine: Reset to a part, then
// NextBatch, then NextRow within the batch. A batch is rows that agree in all
// columns but the PerRow ones: those of an event, or at depth PerStream a tally.
type Reader struct {
	scan   *Scan
	depth  Scope
	cursor *decoder.Cursor
	err    error

	stream  *streamState
	streams []*streamState
	shapes  map[*schema.Resolved]*shape
	change  row.Change
	// index is the row's number in its event, or the record's; -1 before the first.
	index int
	// half says which row of a move this is, in a table of partitionRows.
	half half
	// single: the batch is one row that the reader already stands on, and NextRow has yet to give.
	single, walking bool

	record    *record
	statement *loggedStatement
	scratch   []byte
}

type half uint8

const (
	wholeChange half = iota
	moveOut
	moveIn
)

// streamState is what a reader keeps for a stream.
type streamState struct {
	*decoder.Stream
	// shown: the stream belongs in the table.
	shown bool
	// explained: any warning about its partition id has been raised.
	explained bool
	// shape is nil until a column needs the definition.
	shape *shape
	// serial counts the streams that have had this slot.
	serial int
}

// NewReader returns a reader for columns of a scope up to depth. Close it.
func (s *Scan) NewReader(depth Scope) *Reader {
	if s.table.kind > partitionRows {
		depth = max(depth, PerEvent) // Summaries tally only committed changes.
	}
	needs := s.needs
	needs.Counts = needs.Counts || depth == PerStream
	return &Reader{scan: s, depth: depth, cursor: s.snapshot.NewCursor(needs), shapes: map[*schema.Resolved]*shape{}}
}

// Close releases the reader's file.
func (r *Reader) Close() { r.cursor.Close() }

// Err tells of any fault so far. Values read since one are not to be used.
func (r *Reader) Err() error {
	if r.err != nil {
		return fault.OfRead(r.err)
	}
	return fault.OfRead(r.cursor.Err())
}

// fail keeps the first fault in reading the current event.
func (r *Reader) fail(err error) {
	if err != nil && r.err == nil {
		r.err = r.cursor.Fault(err)
	}
}

func (r *Reader) warn(message string) {
	if message != "" && r.err == nil {
		r.err = r.scan.statement.Warn(message)
	}
}

// Reset goes to before the first batch of a part.
func (r *Reader) Reset(part int) {
	r.index, r.half, r.stream = -1, wholeChange, nil
	if r.scan.table.kind != recordRows {
		r.cursor.Reset(r.scan.chunks[part])
	}
}

// AnyStream tells whether the part may have rows for which matches, which may
// read PerStream columns, is true. It does not read the log. Call it just after Reset.
func (r *Reader) AnyStream(matches func() bool) bool {
	if r.scan.table.kind > uncommittedRows {
		return true
	}
	defer func() { r.half = wholeChange }()
	return r.cursor.AnyStream(func() bool {
		if !r.enterStream() {
			return false
		}
		if found := matches(); found || r.half == wholeChange {
			return found
		}
		r.half = moveIn
		return matches()
	})
}

// Stream tells which PerStream values the batch has. slot is small, and is used
// again for other streams, but then with another serial.
func (r *Reader) Stream() (slot, serial int) {
	if r.stream == nil {
		return 0, 0
	}
	side := 0
	if r.half == moveIn {
		side = 1
	}
	return 2*r.stream.Slot + side, r.stream.serial
}

// enterStream follows the cursor to its stream, and tells whether the table shows it.
func (r *Reader) enterStream() bool {
	s, t := r.cursor.Stream, r.scan.table
	for len(r.streams) <= s.Slot {
		r.streams = append(r.streams, &streamState{})
	}
	state := r.streams[s.Slot]
	if state.Stream != s {
		*state = streamState{Stream: s, shown: t.shows(s), serial: state.serial + 1}
	}
	if r.stream, r.half = state, wholeChange; t.kind == partitionRows && s.Moves() {
		r.half = moveOut
	}
	return state.shown
}

// NextBatch moves to the next batch of the part.
func (r *Reader) NextBatch() bool {
	if r.err != nil {
		return false
	}
	r.single = true
	switch c := r.cursor; r.scan.table.kind {
	case eventRows:
		more := c.NextEvent()
		if r.stream = nil; more && c.Stream != nil {
			r.enterStream()
		}
		return more
	case transactionRows:
		return c.NextTransaction()
	case statementRows:
		r.statement = nil
		return c.NextStatement()
	case recordRows:
		if r.index++; r.index >= len(r.scan.records) {
			return false
		}
		r.record = &r.scan.records[r.index]
		return true
	}
	return r.nextChanges()
}

func (r *Reader) nextChanges() bool {
	c, uncommitted := r.cursor, r.scan.table.kind == uncommittedRows
	switch {
	case r.half == moveOut:
		r.half = moveIn
		return true
	// So that the halves of each move stay together, each is a batch.
	case r.half == moveIn && r.depth == PerRow && r.step():
		r.half = moveOut
		return true
	}
	for r.err == nil && (r.depth == PerStream && c.NextTally() || r.depth != PerStream && c.NextRows()) {
		if !r.enterStream() || r.depth != PerStream && uncommitted == (c.Status() == decoder.Committed) {
			continue
		}
		r.index, r.walking = -1, false
		if r.single = r.half == moveOut && r.depth == PerRow; !r.single || r.step() {
			return true
		}
	}
	return false
}

// Count is the number of rows in the batch, for a reader that is not PerRow.
func (r *Reader) Count() int64 {
	switch {
	case r.scan.table.kind > uncommittedRows:
		return 1
	case r.depth == PerStream:
		return r.cursor.Tally().Rows
	}
	return int64(r.cursor.RowCount())
}

// NextRow moves to the batch's next row, for a PerRow reader.
func (r *Reader) NextRow() bool {
	if r.half == wholeChange && r.scan.table.kind <= uncommittedRows {
		return r.step()
	}
	given := r.single
	r.single = false
	return given
}

func (r *Reader) step() bool {
	if !r.walking {
		r.walking = true
		r.cursor.Changes(&r.change)
	}
	if r.index++; r.change.Next() {
		return true
	}
	r.fail(r.change.Err())
	return false
}
