package row

import (
	"fmt"

	"github.com/binlogsql/binlogsql/decoder/value"
)

// form is all that it takes to read the rows of an event. Events with equal forms are read alike.
type form struct {
	table *Table
	// second is for an update's after images; first is for all others.
	first, second *layout
	kind          Kind
	flags         Flags
	partial       bool
}

// Full tells whether the images include every column, and no diffs.
func (f *form) Full() bool { return f.first == f.table.all && f.second == f.table.all && !f.partial }

// Rows is the rows of an event that have not been read yet. A copy reads them again. It lasts as
// long as the event's bytes.
type Rows struct {
	form
	data []byte
	at   int
	// blank is set until the one row of an event without columns has been read.
	blank bool
}

// More tells whether any row is left.
func (r *Rows) More() bool { return r.at < len(r.data) || r.blank }

// Open starts on an event's rows, as rows of a table.
func (r *Rows) Open(e *Event, t *Table) error {
	r.table, r.first, r.second, r.kind, r.flags, r.partial = t, t.all, t.all, e.Kind, e.Flags, e.partial
	r.data, r.at, r.blank = e.body[e.rowsAt:], 0, false
	if e.usual && e.columns == len(t.Columns) && t.unreadable == nil {
		return nil
	}
	err := r.openUnusual(e, t)
	if err != nil {
		r.data, r.blank = nil, false
	}
	return err
}

func (r *Rows) openUnusual(e *Event, t *Table) error {
	switch {
	case e.columns != len(t.Columns):
		return fmt.Errorf("the event has %d columns, but the table map of %q.%q has %d", e.columns, t.Schema, t.Name, len(t.Columns))
	case t.unreadable != nil:
		return t.unreadable
	case e.compressed:
		inflated, err := value.Inflate(append(e.inflated[:0], e.body[:e.rowsAt]...), r.data)
		if err != nil {
			return err
		}
		r.data, e.body, e.inflated, e.compressed = inflated[e.rowsAt:], inflated, inflated, false
	}
	size := bitmapSize(e.columns)
	if r.first = e.layouts.of(t, e.body[:size]); e.Kind == Update {
		r.second = e.layouts.of(t, e.body[size:e.rowsAt])
	}
	// INSERT … VALUES () with MINIMAL images logs one row, of no bytes.
	r.blank = len(r.first.steps) == 0 && (e.Kind != Update || len(r.second.steps) == 0 && !e.partial)
	if r.blank && len(r.data) > 0 {
		return errRow
	}
	return nil
}

// layouts keeps those of images that include only some columns, so that a row costs only the columns that it has.
type layouts struct {
	known map[layoutKey]*layout
	steps int
}

type layoutKey struct {
	table    *Table
	included string
}

func (l *layouts) of(t *Table, included []byte) *layout {
	if allSet(included, len(t.Columns)) {
		return t.all
	}
	found := l.known[layoutKey{t, string(included)}]
	if found == nil {
		// A wide table has more sets of columns than memory holds.
		const mostSteps = 1 << 15
		if l.known == nil || l.steps > mostSteps {
			*l = layouts{known: map[layoutKey]*layout{}}
		}
		found = newLayout(t.Columns, included)
		l.known[layoutKey{t, string(included)}] = found
		l.steps += len(found.steps) + len(included)
	}
	return found
}

// Count returns how many rows the event changes, and the bytes of their images.
func (e *Event) Count(t *Table) (rows, bytes int, err error) {
	r := &e.counted
	if err := r.Open(e, t); err != nil {
		return 0, 0, err
	}
	for at := 0; r.More(); r.at = at {
		var passed int
		if passed, at = r.pass(r.data, at, len(r.data), e.starts[:]); at > len(r.data) {
			return 0, 0, errRow
		}
		rows += passed
	}
	return rows, len(r.data), nil
}

// pass goes over the rows that start in data[at:limit], and notes where each image starts for as long as there
// is room. An update has two. If a row does not fit, end is past len(data).
func (r *Rows) pass(data []byte, at, limit int, starts []uint32) (rows, end int) {
	switch {
	case r.blank:
		r.blank = false
		for i := range min(len(starts), 2) {
			starts[i] = uint32(at)
		}
		return 1, at
	case r.kind != Update:
		return r.first.skipMany(data, at, limit, starts)
	case r.first == r.second && !r.partial:
		images, end := r.first.skipMany(data, at, limit, starts)
		if images%2 == 1 {
			starts[images], end = uint32(end), r.first.skip(data, end)
		}
		return (images + 1) / 2, end
	}
	for ; 2*rows < len(starts) && at < limit; rows++ {
		starts[2*rows] = uint32(at)
		if at = r.first.skip(data, at); r.partial {
			_, at = r.table.partialBits(data, at)
		}
		starts[2*rows+1] = uint32(at)
		at = r.second.skip(data, at)
	}
	return rows, at
}

// partialBits reads what precedes an after image in a partial update: options(packed)
// and, if they are 1, a bit for each JSON column of the table, set where it holds diffs.
func (t *Table) partialBits(data []byte, at int) (bitmap []byte, end int) {
	if at >= len(data) || data[at] > 1 {
		return nil, len(data) + 1
	}
	if data[at] == 0 {
		return nil, at + 1
	}
	return data[at+1:], at + 1 + bitmapSize(len(t.partial))
}
