package decoder

import (
	"cmp"
	"context"
	"errors"

	"github.com/binlogsql/binlogsql/decoder/event"
	"github.com/binlogsql/binlogsql/decoder/row"
)

// Cursor reads chunks of one snapshot, one at a time. Each worker has its own.
// After Reset, move with one of the Next methods. What a cursor exposes is
// valid until it moves.
type Cursor struct {
	Chunk *Chunk
	// Stream is set at a rows event and at a tally.
	Stream *Stream

	snapshot *Snapshot
	needs    Needs
	walker   walker
	streams  streams
	named    namedTables
	opened   *File
	// reading: the walk has begun. Until then the chunk's bytes are not touched.
	reading bool
	// whole: the window holds all of the chunk. inside: it holds the current transaction.
	whole, inside bool
	tallies       []byte
	outcomes      []outcome
	// rows is the count of the current rows event, or -1; rowBase, of those before it at its offset.
	rows, size, rowBase int
	tally               Tally
	// uncountable is why the current rows event has no count. It is an error only if that is asked for.
	uncountable error
	// transaction is the one that NextTransaction stopped at, and pending one still to stop at.
	transaction, pending *Transaction
	query                lastQuery
	// focus is the row.MapPrefix of the table given to Focus.
	focus []byte
	err   error
}

// Needs names what a cursor does only on request, because it costs time.
type Needs struct {
	// Counts keeps each Transaction's Counts and Tables.
	Counts bool
	// RowIndex makes RowBase right inside compressed transactions.
	RowIndex bool
	// Query makes Query work.
	Query bool
}

// NewCursor returns a cursor to Reset, and in the end to Close.
func (s *Snapshot) NewCursor(needs Needs) *Cursor {
	return &Cursor{snapshot: s, needs: needs, walker: walker{source: watchedFile{ctx: context.Background()}, maps: tableMaps{logged: s.logs.tables}, keepQuery: needs.Query}}
}

// Reset puts the cursor before a chunk's first event.
func (c *Cursor) Reset(chunk *Chunk) {
	c.Chunk, c.Stream, c.reading, c.err, c.uncountable, c.pending = chunk, nil, false, nil, nil, nil
	c.tallies, c.outcomes = chunk.Tallies, chunk.Outcomes
	_, c.whole = c.snapshot.reach(chunk)
	c.streams.enter(chunk)
}

// Focus lets NextRows pass over the rows events of all tables but one, which is far quicker than stopping at
// them. It may still stop at some. A cursor with a focus is not for NextEvent.
func (c *Cursor) Focus(table TableName) { c.focus = row.MapPrefix(table.Schema, table.Table) }

// Watch makes the cursor stop, with the context's error, soon after that ends.
func (c *Cursor) Watch(ctx context.Context) { c.walker.source.ctx = ctx }

// Err tells why a Next method gave false, unless the chunk just ended.
func (c *Cursor) Err() error { return c.err }

// Close closes the file that the cursor has open.
func (c *Cursor) Close() {
	if c.opened != nil {
		_ = c.walker.source.file.Close() // It was only read.
	}
	c.opened = nil
}

func (c *Cursor) begin() bool {
	chunk := c.Chunk
	if c.opened != chunk.File {
		c.Close()
		watched, err := chunk.File.open(c.walker.source.ctx)
		if c.err = err; err != nil {
			return false
		}
		watched.unchanged = chunk.File.unchangedCheck(watched.file)
		c.opened, c.walker.source = chunk.File, *watched
	}
	c.reading, c.rowBase = true, 0
	c.walker.onlyTable, c.walker.numbersRows = c.focus, c.needs.RowIndex
	// A transaction's counts are of all its tables, and it is another table's map that marks NDB's rows.
	if c.needs.Counts || chunk.Flags.Has(row.FromNDB) {
		c.walker.onlyTable = nil
	}
	c.walker.reset(chunk.Start, chunk.End, chunk.Format, chunk.Resume)
	if chunk.Resume != nil {
		c.enterTransaction()
	}
	return true
}

// step moves to the next event, in the window or not.
func (c *Cursor) step() bool {
	w := &c.walker
	if c.err != nil || !c.reading && !c.begin() {
		return false
	}
	if w.inPayload && w.role == roleRows && c.needs.RowIndex {
		if c.rowBase += c.RowCount(); c.err != nil {
			return false
		}
	}
	if !w.next() {
		return c.stop()
	}
	if w.began {
		c.beginTransaction()
	}
	if w.role == roleRows {
		c.enterRows()
	}
	return true
}

// stop notes why the walk has ended.
func (c *Cursor) stop() bool {
	w := &c.walker
	if ended := w.source.ctx.Err(); ended != nil && errors.Is(w.err, ended) {
		c.err = ended
	} else if w.err != nil {
		c.err = c.Chunk.File.fault(w.err)
	}
	return false
}

func (c *Cursor) beginTransaction() {
	w := &c.walker
	if c.pending, c.rowBase = nil, 0; c.inside && w.abandons {
		c.pending = w.abandoned
	}
	if len(c.outcomes) > 0 && c.outcomes[0].Position == w.Transaction.Position {
		w.Transaction.settle(&c.outcomes[0])
		c.outcomes = c.outcomes[1:]
	}
	c.enterTransaction()
}

func (c *Cursor) enterRows() {
	w := &c.walker
	c.rows, c.uncountable = -1, nil
	key := keyOf(w.table.serial, &w.rows)
	if c.Stream = c.streams.recent.get(uint64(key)); c.Stream == nil {
		c.Stream = c.streams.find(w.table.logged, key)
	}
	if c.needs.Counts && w.Transaction.undoneAt() == nil {
		rows, size := c.count()
		c.tally = Tally{}
		w.tally(&c.tally, rows, size)
	}
}

func (c *Cursor) enterTransaction() {
	t := &c.walker.Transaction
	file := c.Chunk.File.earlier(t.Earlier)
	if t.Status >= Prepared {
		if later := file.later[t.Position]; later != nil {
			t.settle(later)
		}
	}
	c.inside = c.whole || c.snapshot.holds(file, t.Position, t.CommitTime) && c.snapshot.gtids.admits(&t.GTID)
}

// NextEvent moves to the next event in the window.
func (c *Cursor) NextEvent() bool {
	for w := &c.walker; c.step(); {
		if w.role != roleRows {
			c.Stream = nil
		}
		if w.member && c.inside || !w.member && c.snapshot.holdsLoose(c.Chunk.File, w.Event.Offset, Micros(w.Event.Timestamp)) {
			return true
		}
	}
	return false
}

// NextRows moves to the next rows event in the window, whatever its Status.
func (c *Cursor) NextRows() bool {
	for len(c.Chunk.Tallies) > 0 && c.step() {
		if c.walker.role == roleRows && c.inside {
			return true
		}
	}
	return false
}

// NextRowsInBlock is NextRows that gives up, with no error, rather than overwrite Block.
func (c *Cursor) NextRowsInBlock() bool {
	for w := &c.walker; c.reading && (w.file.Buffered() || w.inPayload && w.open) && c.step(); {
		if w.role == roleRows && c.inside {
			return true
		}
	}
	return false
}

// Block is the bytes last read from the file, for row.Batch.Add.
func (c *Cursor) Block() []byte { return c.walker.file.Block() }

// Memory is about the number of bytes in the cursor's buffers.
func (c *Cursor) Memory() int { return c.walker.memory() }

// NextStatement moves to the next DDL, statement-format write or the like, in a
// transaction that is whole.
func (c *Cursor) NextStatement() bool {
	for c.Chunk.HasStatements && c.step() {
		if c.walker.role == roleStatement && c.inside && c.walker.Transaction.Status != Incomplete {
			return true
		}
	}
	return false
}

// NextTransaction moves to the next transaction whose last event is in the chunk.
func (c *Cursor) NextTransaction() bool {
	w := &c.walker
	for c.step() {
		if w.role == roleRows && c.inside {
			c.err = c.uncountable
		}
		if c.pending != nil {
			c.transaction, c.pending = c.pending, nil
			return true
		}
		if w.ended && c.inside {
			c.transaction = &w.Transaction
			return true
		}
	}
	file := c.Chunk.File
	continued := c.Chunk.End < file.summary.End || file.next != nil && file.next.summary.carried != nil && len(file.next.chunks) > 0
	if c.err != nil || !w.open || !c.inside || continued {
		return false
	}
	c.transaction, w.open = &w.Transaction, false
	return true
}

// NextTally moves to the next part of the chunk's committed changes in the
// window. A stream can have many parts. Where the summary has the answer, the
// file is not read. It takes Needs.Counts.
func (c *Cursor) NextTally() bool {
	if c.whole && !c.Chunk.Uncommitted && !c.Chunk.Uncounted {
		if len(c.tallies) == 0 {
			return false
		}
		var key streamKey
		c.uncountable = nil
		key, c.tally, c.tallies = nextTally(c.tallies, c.Chunk.Times.Min)
		c.Stream = c.streams.stored(key)
		return true
	}
	for c.NextRows() {
		if c.Status() == Committed {
			return true
		}
	}
	return false
}

// AnyStream tells whether any stream with rows in the chunk matches, without
// reading the file. For each call of matches it sets Stream, and Tally to all of that stream's rows in the chunk.
func (c *Cursor) AnyStream(matches func() bool) bool { return c.AnyStreamOf(TableName{}, matches) }

// AnyStreamOf is AnyStream for the streams of one table, or of all if the name is empty. It is far quicker where there are many.
func (c *Cursor) AnyStreamOf(table TableName, matches func() bool) bool {
	isOwn := c.tablesNamed(table)
	for rest := c.Chunk.Tallies; len(rest) > 0; {
		var key streamKey
		key, c.tally, rest = nextTally(rest, c.Chunk.Times.Min)
		if isOwn != nil && !isOwn[key.table()] {
			continue
		}
		if c.Stream = c.streams.stored(key); matches() {
			return true
		}
	}
	return false
}

// namedTables tells, for each of the tables in a file's summary, whether it has a name.
type namedTables struct {
	file *File
	name TableName
	have []bool
}

// tablesNamed is nil for the empty name.
func (c *Cursor) tablesNamed(name TableName) []bool {
	if name == (TableName{}) {
		return nil
	}
	if named := &c.named; named.file != c.Chunk.File || named.name != name {
		*named = namedTables{c.Chunk.File, name, named.have[:0]}
		for _, logged := range named.file.summary.tables {
			named.have = append(named.have, logged.table.Name == name.Table && logged.table.Schema == name.Schema)
		}
	}
	return c.named.have
}

// count walks the current rows event once.
func (c *Cursor) count() (rows, size int) {
	if c.rows < 0 {
		w := &c.walker
		var err error
		if c.rows, c.size, err = w.rows.Count(w.table.table); errors.Is(err, row.ErrNeedsDefinition) {
			c.rows, c.size, err = w.rows.Count(c.Stream.Definition().Table)
		}
		if err != nil {
			c.rows, c.size, c.uncountable = 0, 0, c.Fault(err)
		}
	}
	return c.rows, c.size
}

// RowCount is the number of changes in the current rows event.
func (c *Cursor) RowCount() int {
	rows, _ := c.count()
	c.err = cmp.Or(c.err, c.uncountable)
	return rows
}

// Tally is the one that NextTally moved to.
func (c *Cursor) Tally() Tally {
	c.err = cmp.Or(c.err, c.uncountable)
	return c.tally
}

// RowBase is the number of changes that share the current rows event's position
// and come before it. It is 0 outside compressed transactions.
func (c *Cursor) RowBase() int { return c.rowBase }

// Changes starts change on the current rows event, with the columns as well
// known as they can be.
func (c *Cursor) Changes(change *row.Change) {
	change.Reset(&c.walker.rows, c.Stream.Definition().Table)
}

// Rows starts rows on the current rows event. Unless named, their table is only as the log gives it,
// which spares replaying DDL.
func (c *Cursor) Rows(rows *row.Rows, named bool) error {
	w := &c.walker
	if !named {
		if err := rows.Open(&w.rows, w.table.table); !errors.Is(err, row.ErrNeedsDefinition) {
			return err
		}
	}
	return rows.Open(&w.rows, c.Stream.Definition().Table)
}

// TableMap is what row.ParseTableMap took for the current rows event. It never changes.
func (c *Cursor) TableMap() []byte { return c.walker.table.Definition }

// Fault adds the file and the current event's offset to an error.
func (c *Cursor) Fault(cause error) error { return c.Chunk.File.FaultAt(c.walker.Event.Offset, cause) }

// Event is the current event.
func (c *Cursor) Event() *event.Event { return c.walker.Event }

// Transaction is the current event's transaction, or nil if it has none.
func (c *Cursor) Transaction() *Transaction {
	if c.transaction != nil {
		return c.transaction
	}
	if !c.walker.member {
		return nil
	}
	return &c.walker.Transaction
}

// TransactionID is the place of the current transaction's first event.
func (c *Cursor) TransactionID() Place {
	t := c.Transaction()
	return Place{c.Chunk.File.earlier(t.Earlier).Name, t.Position}
}

// Status is what became of the current event's changes.
func (c *Cursor) Status() Status {
	t := &c.walker.Transaction
	if t.undoneAt() != nil {
		return RolledBack
	}
	return t.Status
}
