package logtable

import (
	"github.com/binlogsql/binlogsql/decoder"
	"github.com/binlogsql/binlogsql/decoder/event"
	"github.com/binlogsql/binlogsql/decoder/row"
	"github.com/binlogsql/binlogsql/internal/sqltype"
)

// Half tells which of its rows in partition_changes a change is read as.
type Half uint8

// A change that stays in its partition is Whole, and so is any change in the other tables.
const (
	Whole Half = iota
	MoveOut
	MoveIn
)

// stream is what a reader keeps for rows that agree in all PerStream columns. In a table of changes, those are
// the rows of a decoder.Stream, read as one Half. In the other tables, they are the events of one file, type and table.
type stream struct {
	streamKey
	file *decoder.File
	half Half
	// next is the MoveIn that follows each row of a MoveOut.
	next *stream

	// wanted: the rows belong in the table, and meet the conditions that read only PerStream columns.
	wanted bool
	// explained: any warning about its partition id has been raised.
	explained bool
	// shape is nil until a column needs the definition.
	shape *shape
	// values caches the value of each PerStream field.
	values []streamValue
}

type streamKey struct {
	// Stream is nil outside rows events.
	*decoder.Stream
	// These two are set only in the table events.
	table     *row.Table
	eventType event.Type
}

// streams follows a cursor from stream to stream, and tests a scan's conditions once for each.
type streams struct {
	reading
	scan *Scan
	// A table of changes finds its streams in bySlot, by decoder.Stream.Slot. The other tables use byKey, and
	// byType caches the latest stream of each event type.
	bySlot []*stream
	byKey  map[streamKey]*stream
	byType [256]*stream
	file   *decoder.File
	tested []sqltype.Value
}

// enter puts the cursor before the first event of a chunk.
func (r *streams) enter(chunk *decoder.Chunk) {
	const mostKept = 4096
	if !r.scan.table.kind.ofChanges() && (r.file != chunk.File || len(r.byKey) > mostKept) {
		r.byKey, r.byType = map[streamKey]*stream{}, [256]*stream{}
	}
	r.file = chunk.File
	r.cursor.Reset(chunk)
}

// ofChanges is the stream at the cursor's rows event or tally. It lasts until the next chunk.
func (r *streams) ofChanges() *stream {
	if logged := r.cursor.Stream; logged.Slot < len(r.bySlot) && r.bySlot[logged.Slot].Stream == logged {
		return r.bySlot[logged.Slot]
	}
	return r.newOfChanges()
}

func (r *streams) newOfChanges() *stream {
	logged := r.cursor.Stream
	for len(r.bySlot) <= logged.Slot {
		r.bySlot = append(r.bySlot, new(stream))
	}
	s := r.bySlot[logged.Slot]
	*s = stream{streamKey: streamKey{Stream: logged}, file: logged.File, values: s.values[:0]}
	if !r.scan.table.shows(logged) {
		return s
	}
	if r.scan.table.kind == partitionRows && logged.Moves() {
		s.half, s.next = MoveOut, &stream{streamKey: s.streamKey, file: s.file, half: MoveIn}
	}
	for half := s; half != nil; half = half.next {
		half.wanted = r.test(half)
	}
	return s
}

// anyWanted tells whether the stream is wanted, or the MoveIn that follows it.
func (s *stream) anyWanted() bool { return s.wanted || s.next != nil && s.next.wanted }

// ofEvent is the stream at the cursor's event, transaction or statement.
func (r *streams) ofEvent() *stream {
	var key streamKey
	if r.scan.table.kind == eventRows {
		if key.eventType = r.cursor.Event().Type; r.scan.readsEventTable {
			key.Stream, key.table = r.cursor.Stream, r.cursor.EventTable()
		}
	}
	s := r.byType[key.eventType]
	if s != nil && s.streamKey == key {
		return s
	}
	if s = r.byKey[key]; s == nil {
		s = &stream{streamKey: key, file: r.file}
		s.wanted, r.byKey[key] = r.test(s), s
	}
	r.byType[key.eventType] = s
	return s
}

func (r *streams) test(s *stream) bool {
	for _, i := range r.scan.applied {
		condition := &r.scan.request.Conditions[i]
		r.tested = r.tested[:0]
		for _, field := range condition.Fields {
			r.tested = append(r.tested, r.scan.columns[field].ofStream(&r.reading, s))
		}
		holds, err := condition.Holds(r.tested)
		if r.fail(err); !holds || r.err != nil {
			return false
		}
	}
	return true
}
