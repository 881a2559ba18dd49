package logtable

import (
	"cmp"
	"context"
	"slices"
	"unsafe"

	"github.com/binlogsql/binlogsql/internal/budget"
	"github.com/binlogsql/binlogsql/internal/fault"
	"github.com/binlogsql/binlogsql/internal/sqltype"
	"github.com/binlogsql/binlogsql/internal/vector"
)

// entries is what all readers of the log share: a batch in the making. An entry is rows that agree in
// all columns but the PerRow ones, such as those of one event. PerEvent columns are computed as an entry is
// added, since the cursor moves on. PerStream ones wait until they are loaded, since they can raise warnings.
type entries struct {
	streams
	batch vector.Batch
	// fields has an item for each field of the scan. eventFields points to those that are PerEvent.
	fields      []field
	eventFields []*field
	// streamOfEntry has the stream of each entry, so its length is the number of entries.
	streamOfEntry []*stream
	// textSize is the number of bytes of text that eventFields hold.
	textSize int
	// names holds each text of a PerStream column, and of column_name, once, so that equal values are equal words.
	names     []byte
	nameWords map[string]int64

	// ctx is the context of the current Read. memory is the size of the reservation, and ownMemory is the
	// share of it that the embedding reader holds.
	ctx         context.Context
	reservation budget.Reservation
	memory      int64
	ownMemory   int
}

// field is what a reader keeps for one column of its batches.
type field struct {
	*Column
	textual bool
	loaded  vector.Vector
	// ofEntries has a PerEvent field's value for each entry, and lastSerial the serial of the last.
	ofEntries  vector.Vector
	lastSerial int64
	// place is the index of a PerStream field's value in stream.values.
	place int
	load  loader
}

type streamValue struct {
	word  int64
	tag   sqltype.Tag
	known bool
}

func (e *entries) init(s *Scan) {
	e.streams, e.fields, e.nameWords = s.newStreams(s.statement), make([]field, len(s.columns)), map[string]int64{}
	places := 0
	for i, c := range s.columns {
		f := &e.fields[i]
		f.Column, f.textual = c, c.Type.Textual()
		switch c.Scope {
		case PerStream:
			f.place = places
			places++
		case PerEvent:
			e.eventFields = append(e.eventFields, f)
		}
	}
}

// begin starts on a part.
func (e *entries) begin(ctx context.Context, part int) {
	e.ctx = ctx
	e.cursor.Watch(ctx)
	e.enter(e.scan.chunks[part])
	e.clear()
}

// end finishes a part. The rows before a fault are sound, so they are flushed before it is returned.
func (e *entries) end(err error, flush func() error) error {
	if err == nil {
		cause := cmp.Or(e.takeErr(), e.cursor.Err())
		err = cmp.Or(flush(), fault.OfRead(cause))
	}
	if err == nil {
		e.scan.reportPart()
	}
	return err
}

func (e *entries) clear() {
	e.streamOfEntry, e.textSize = e.streamOfEntry[:0], 0
	for _, f := range e.eventFields {
		f.ofEntries.Reset(vector.BatchRows, f.textual)
	}
}

// add makes an entry for the cursor's event. If a column fails, it sets e.err and gives false.
func (e *entries) add(s *stream) bool {
	entry := int32(len(e.streamOfEntry))
	for _, f := range e.eventFields {
		v := &f.ofEntries
		if f.serial != nil {
			serial := f.serial(e.cursor)
			if entry > 0 && serial == f.lastSerial {
				v.Words[entry], v.Tags[entry] = v.Words[entry-1], v.Tags[entry-1]
				continue
			}
			f.lastSerial = serial
		}
		switch value := f.ofEvent(&e.reading); {
		case value.Tag == sqltype.Plain && !f.textual:
			v.Words[entry] = value.Word
		case f.serial != nil && entry == 0 && len(value.Text) >= vector.BatchBytes:
			// A long statement causes many events. Borrow its text: a copy would fill the batch, so each event would get a batch and a copy of its own.
			v.Borrow(unsafe.Slice(unsafe.StringData(value.Text), len(value.Text)))
			v.Words[entry] = vector.Reference(0, len(value.Text))
		default:
			v.Set(entry, value)
			e.textSize += len(value.Text)
		}
	}
	if e.err != nil {
		return false
	}
	e.streamOfEntry = append(e.streamOfEntry, s)
	return true
}

func (e *entries) full() bool {
	return len(e.streamOfEntry) >= vector.BatchRows || e.textSize >= vector.BatchBytes
}

// yieldBatch hands the entries on as a batch of size rows, and drops them.
func (e *entries) yieldBatch(size int, yield func(*vector.Batch) error) error {
	if size == 0 {
		return nil
	}
	e.memory = int64(e.ownMemory + e.cursor.Memory() + cap(e.names))
	for i := range e.fields {
		e.memory += e.fields[i].loaded.Capacity() + e.fields[i].ofEntries.Capacity()
	}
	if err := cmp.Or(e.ctx.Err(), e.reserve(0)); err != nil {
		return err
	}
	e.batch.Reset(size)
	e.batch.Ranks = nil
	err := yield(&e.batch)
	e.dropLongText()
	e.clear()
	return err
}

func (e *entries) reserve(more int64) error {
	e.memory += more
	return e.reservation.Resize(e.ctx, e.memory)
}

// dropLongText gives back the memory that a long value has left in a vector.
func (e *entries) dropLongText() {
	const longest = 8 << 20
	for i := 0; i < len(e.fields) && e.memory > longest; i++ {
		for _, v := range [...]*vector.Vector{&e.fields[i].loaded, &e.fields[i].ofEntries} {
			if v.Capacity() > longest {
				*v = vector.Vector{}
			}
		}
	}
}

// loadEntries loads a field that is not PerRow. entryOf has each row's entry.
func (e *entries) loadEntries(f *field, entryOf, rows []int32) (*vector.Vector, error) {
	v := &f.loaded
	if f.Scope == PerEvent {
		v.Gather(&f.ofEntries, entryOf, rows)
		return v, nil
	}
	v.Reset(len(entryOf), f.textual)
	var last *stream
	var value streamValue
	for _, row := range rows {
		if s := e.streamOfEntry[entryOf[row]]; s != last {
			if last = s; f.place < len(s.values) && s.values[f.place].known {
				value = s.values[f.place]
			} else {
				value = e.compute(f, s)
			}
			v.Tagged |= value.tag
		}
		v.Words[row], v.Tags[row] = value.word, value.tag
	}
	if f.textual {
		v.Borrow(e.names)
	}
	return v, e.takeErr()
}

func (e *entries) compute(f *field, s *stream) streamValue {
	value := f.ofStream(&e.reading, s)
	if f.textual && !value.IsNull() {
		value.Word = e.nameWord(value.Text)
	}
	if missing := f.place + 1 - len(s.values); missing > 0 {
		s.values = append(slices.Grow(s.values, missing), make([]streamValue, missing)...)
	}
	s.values[f.place] = streamValue{value.Word, value.Tag, true}
	return s.values[f.place]
}

// nameWord returns the word that refers to a name in e.names, and adds the name if it is new.
func (e *entries) nameWord(name string) int64 {
	word, found := e.nameWords[name]
	if !found {
		word = vector.Reference(len(e.names), len(e.names)+len(name))
		e.names, e.nameWords[name] = append(e.names, name...), word
	}
	return word
}

// Close releases the reader's file and memory.
func (e *entries) Close() {
	e.cursor.Close()
	e.reservation.Release()
}
