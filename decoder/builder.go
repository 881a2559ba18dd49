package decoder

import (
	"errors"
	"strings"

	"github.com/binlogsql/binlogsql/decoder/event"
	"github.com/binlogsql/binlogsql/decoder/row"
	"github.com/binlogsql/binlogsql/internal/budget"
	"github.com/binlogsql/binlogsql/internal/schema"
)

const (
	// ChunkSize is a chunk's usual size. It counts events as they are after inflating.
	ChunkSize = 1 << 20
	// A chunk with many streams grows, up to largestChunk, until it has
	// bytesPerTally for each. That keeps summaries under 1% of their logs.
	bytesPerTally = 2 << 10
	largestChunk  = 32 << 20
	// longestOverrun is how far a full chunk goes on, so as to end between two transactions.
	longestOverrun = ChunkSize / 8
)

// segment is the summary of a range of a file that starts between transactions.
type segment struct {
	chunks        []*chunk
	end, whole    int64
	format        event.Format
	closed        bool
	previousGTIDs event.GTIDSet
	tail          *tail
	err           error
}

// builder makes segments.
type builder struct {
	walker
	segment
	// number gives a table its number in the file's summary.
	number      func(*loggedTable) uint32
	advanced    func(bytes int64)
	reservation budget.Reservation

	chunk *chunk
	// inflated is its size so far, and fullAt what that was when it became full, or 0.
	inflated, fullAt int64
	tallies          []streamTally
	encoded          []byte
	// tallyAt has each stream's place in tallies. recentTallies may have those of other chunks.
	tallyAt       map[streamKey]int
	recentTallies recent[int]
	omitted       map[omissionKey]int

	// Of the open transaction: its first chunk, and what only its end can settle.
	firstChunk int
	savepoints []savepoint
	undone     []undone
	uncounted  bool
}

type streamTally struct {
	key   streamKey
	table *loggedTable
	Tally
}

type omissionKey struct {
	kind    NoticeKind
	typ     string
	table   schema.Name
	doubt   schema.Doubt
	spreads bool
}

// build summarises the events from start to limit, or up to the first fault.
func (b *builder) build(file watchedFile, start, limit int64, format event.Format, carried *tail) segment {
	b.source, b.segment = file, segment{end: start, whole: start}
	b.firstChunk, b.savepoints, b.undone, b.uncounted = 0, nil, nil, false
	var resume *progress
	if carried != nil {
		taken := carried.Progress.clone()
		taken.Transaction.Earlier++
		taken.QueryEarlier++
		resume = &taken
		b.savepoints, b.undone = append(b.savepoints, carried.Savepoints...), append(b.undone, carried.Undone...)
	}
	b.reset(start, limit, format, resume)
	b.openChunk()
	for b.next() {
		if b.began || b.role != roleOther {
			if err := b.noteRole(); err != nil {
				b.fail(err)
				break
			}
		}
		e, c := b.Event, b.chunk
		b.inflated += int64(e.Size)
		c.Census.Events++
		if b.member || e.Timestamp != 0 {
			c.Times.widen(Micros(e.Timestamp))
		}
		if !b.open || !b.member {
			b.noteBoundary(e)
		} else if !b.inPayload {
			b.segment.end, b.closed = e.End, false
		}
		if b.inflated < ChunkSize && c.Definition == nil && (b.open || c.Resume == nil) {
			continue
		}
		if b.inPayload && b.open {
			b.countBuffers() // No chunk ends inside a compressed transaction, however long it is.
		} else if b.chunkEndsHere() {
			b.closeChunk()
			b.openChunk()
		}
	}
	if fault := (*event.Error)(nil); errors.As(b.walker.err, &fault) && !errors.Is(fault, event.ErrTorn) {
		b.stopAt(fault.Offset)
	} else if b.open {
		b.tail = &tail{b.save(), b.savepoints, b.undone}
		b.finish(&b.Transaction, Incomplete, b.Transaction.CommitTime)
	}
	b.closeChunk()
	for _, c := range b.chunks {
		c.GTIDs = c.GTIDs.Compact()
		for i := range c.Omissions {
			c.Omissions[i].GTIDs = c.Omissions[i].GTIDs.Compact()
		}
	}
	if last := len(b.chunks) - 1; b.chunk.Start == b.chunk.End {
		b.chunks = b.chunks[:last]
	}
	b.format, b.segment.err = b.file.Format, b.walker.err
	return b.segment
}

// stopAt ends the segment before a damaged event. The walk may have taken in part
// of that, so the last chunks' tallies are not to be trusted. No window that
// reaches the open transaction can be read, so it needs no outcome.
func (b *builder) stopAt(offset int64) {
	if b.whole > offset {
		b.whole = b.Transaction.Position
	}
	b.segment.end = max(min(b.segment.end, offset), b.chunk.Start)
	for _, c := range b.chunks[b.firstChunk:] {
		c.Uncommitted = true
	}
	b.chunk.Uncommitted = true
}

func (b *builder) openChunk() {
	b.chunk = &chunk{Start: b.segment.end, Format: b.file.Format, Resume: b.save(), Times: NoSpan, Commits: NoSpan, Loose: NoSpan}
	b.chunks = append(b.chunks, b.chunk)
	b.inflated, b.fullAt, b.tallies = 0, 0, b.tallies[:0]
	clear(b.tallyAt)
	clear(b.omitted)
}

// chunkEndsHere also ends a chunk with the long transaction that it began in. So there is a chunk's start, at which
// a reader can stop and later go on, between two transactions in about every megabyte that has such a place.
func (b *builder) chunkEndsHere() bool {
	if b.chunk.Definition != nil || b.chunk.Resume != nil && !b.open {
		return true
	}
	if b.fullAt == 0 && (b.inflated >= largestChunk || b.segment.end-b.chunk.Start >= int64(len(b.tallies))*bytesPerTally) {
		b.fullAt = b.inflated
	}
	// A later chunk could not take up totals that are not known.
	return b.fullAt != 0 && (!b.open || !b.uncounted && b.inflated >= b.fullAt+longestOverrun)
}

func (b *builder) closeChunk() {
	c := b.chunk
	c.End = b.segment.end
	b.encoded = b.encoded[:0]
	for _, t := range b.tallies {
		c.Flags |= t.key.flags()
		b.encoded = appendTally(b.encoded, t.key.withTable(b.number(t.table)), t.Tally, c.Times.Min)
	}
	c.Tallies = append([]byte(nil), b.encoded...)
	b.countBuffers()
	b.advanced(c.End - c.Start)
}

// noteBoundary is for an event that ends a transaction, or lies outside any.
func (b *builder) noteBoundary(e *event.Event) {
	if b.ended {
		if b.ending == Prepared {
			b.noteXA(b.xa, Prepared)
		}
		b.chunk.Census.Transactions++
		b.finish(&b.Transaction, b.ending, b.commitTime())
	} else {
		b.chunk.Loose.widen(Micros(e.Timestamp))
		if e.Type == event.PreviousGTIDs || e.Type == event.GTIDList {
			b.previousGTIDs, _ = event.ParseGTIDSet(e) // The walker has checked it.
		}
	}
	if !b.open {
		b.whole = e.End
	}
	if !b.open || !b.inPayload {
		b.segment.end, b.closed = e.End, e.Type == event.Rotate || e.Type == event.Stop
	}
}

// commitTime is for the current event, which ends a transaction. Where the log
// states none, the event's timestamp is the nearest that it has.
func (b *builder) commitTime() int64 {
	if b.Transaction.Timed || !b.ended {
		return b.Transaction.CommitTime
	}
	return Micros(b.Event.Timestamp)
}

// noteRole is for an event that has one, or that begins a transaction.
func (b *builder) noteRole() error {
	if b.began {
		if b.abandons {
			b.finish(b.abandoned, Incomplete, b.abandoned.CommitTime)
		}
		b.firstChunk, b.savepoints, b.undone, b.uncounted = len(b.chunks)-1, b.savepoints[:0], nil, false
		if b.Headless {
			b.omit(omissionKey{kind: Headless})
		}
	}
	switch t := &b.Transaction; b.role {
	case roleRows:
		return b.noteRows()
	case roleStatement:
		return b.noteStatement()
	case roleSavepoint:
		b.savepoints = append(b.savepoints, savepoint{savepointName(b.argument), t.mark()})
	case roleRollbackTo:
		b.rollBackTo(savepointName(b.argument))
	case roleXACommit:
		b.noteXA(string(b.argument), Committed)
	case roleXARollback:
		b.noteXA(string(b.argument), RolledBack)
	case roleIncident:
		b.omit(omissionKey{kind: Incident})
	}
	return nil
}

func (b *builder) noteRows() error {
	rows, size, err := b.rows.Count(b.table.table)
	if err != nil {
		if !errors.Is(err, row.ErrNeedsDefinition) {
			return err
		}
		b.chunk.Uncounted, b.uncounted = true, true
	}
	if kind := b.rows.Kind; b.referenced && kind != row.Insert || kind == row.Delete && b.file.Format.MariaDB {
		b.chunk.MayCascade = b.chunk.MayCascade || !b.rows.Flags.Has(row.CascadesLogged|row.NoForeignKeyChecks)
	}
	b.chunk.Census.RowsEvents++
	b.chunk.Census.Rows += int64(rows)
	key := keyOf(b.table.serial, &b.rows)
	i := b.recentTallies.get(uint64(key))
	if i >= len(b.tallies) || b.tallies[i].key != key {
		var found bool
		if i, found = b.tallyAt[key]; !found {
			i = len(b.tallies)
			b.tallyAt[key], b.tallies = i, append(b.tallies, streamTally{key: key, table: b.table.logged})
		}
		b.recentTallies.put(uint64(key), i, len(b.tallyAt))
	}
	b.tally(&b.tallies[i].Tally, rows, size)
	return nil
}

func (b *builder) noteStatement() error {
	statement := b.readStatement()
	b.chunk.HasStatements = true
	b.chunk.Census.Statements++
	effect := schema.Describe(statement)
	if effect.Defines {
		if b.inPayload {
			return errors.New("DDL inside a compressed transaction, which no supported server writes")
		}
		b.chunk.Definition, b.chunk.DefinedAt, b.chunk.DefinedBy = &statement, Micros(b.Event.Timestamp), b.Transaction.GTID
	}
	key := omissionKey{kind: RowsRemoved, typ: effect.Type, doubt: effect.Doubt, spreads: effect.CallsFunction}
	switch {
	case effect.Type == "CREATE VIEW":
		b.chunk.Views = append(b.chunk.Views, effect.Tables...)
		return nil
	case effect.Writes:
		key.kind = StatementWrites
	case effect.ReplacesRows:
		key.kind = RowsReplaced
	case effect.Doubt != schema.Certain:
		key.kind = RowsAtRisk
	case !effect.RemovesRows:
		return nil
	}
	for _, key.table = range effect.Tables {
		b.omit(key).Dropped = effect.Dropped
	}
	if len(effect.Tables) == 0 {
		b.omit(key)
	}
	return nil
}

func (b *builder) omit(key omissionKey) *omission {
	c, e := b.chunk, b.Event
	i, found := b.omitted[key]
	if !found {
		i = len(c.Omissions)
		b.omitted[key] = i
		c.Omissions = append(c.Omissions, omission{
			Kind: key.kind, Type: key.typ, Table: key.table, Doubt: key.doubt, Spreads: key.spreads,
			Position: e.Offset, Starts: NoSpan, Times: NoSpan, Commits: NoSpan,
		})
	}
	o := &c.Omissions[i]
	o.Count++
	o.Times.widen(Micros(e.Timestamp))
	if g := &b.Transaction.GTID; !b.member || g.Number == 0 {
		o.Anonymous = true
	} else if n := len(o.GTIDs); n == 0 || o.GTIDs[n-1].Origin != g.Origin || o.GTIDs[n-1].Last != g.Number {
		o.GTIDs.Add(g)
	}
	if b.member {
		o.Starts.widen(b.Transaction.Position)
		o.Commits.widen(b.commitTime())
	} else {
		o.Starts.widen(e.Offset)
		o.Commits.widen(Micros(e.Timestamp))
	}
	return o
}

func (b *builder) noteXA(id string, status Status) {
	t := &b.Transaction
	b.chunk.XA = append(b.chunk.XA, xaStep{strings.ToLower(id), outcome{t.Position, status, b.commitTime(), b.undone}, t.Earlier, t.GTID})
}

// finish tells the chunks that a transaction lies in how it ended.
func (b *builder) finish(t *Transaction, status Status, commitTime int64) {
	result := outcome{t.Position, status, commitTime, b.undone}
	uncommitted := status != Committed || len(b.undone) > 0
	for i, c := range b.chunks[b.firstChunk:] {
		c.Commits.widen(commitTime)
		c.Untimed = c.Untimed || !t.Timed
		c.Anonymous = c.Anonymous || t.GTID.Number == 0
		c.Uncommitted = c.Uncommitted || uncommitted
		if i > 0 || t.Earlier > 0 {
			resumed := &c.Resume.Transaction
			resumed.settle(&result)
			if part := resumed.undoneAt(); part != nil {
				resumed.forget(part.From)
			}
		} else if uncommitted || commitTime != t.CommitTime {
			c.Outcomes = append(c.Outcomes, result)
		}
	}
	if status != Incomplete && t.GTID.Number != 0 {
		b.chunks[b.firstChunk].GTIDs.Add(&t.GTID)
	}
}
