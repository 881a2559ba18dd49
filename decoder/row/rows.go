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
	r.data, r.at, r.blank = e.rows, 0, false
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
		inflated, err := value.Inflate(e.inflated[:0], e.rows)
		if err != nil {
			return err
		}
		r.data, e.rows, e.inflated, e.compressed = inflated, inflated, inflated, false
	}
	if r.first = e.layouts.of(t, e.first); e.Kind == Update {
		r.second = e.layouts.of(t, e.second)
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
	var r Rows
	if err := r.Open(e, t); err != nil {
		return 0, 0, err
	}
	if r.blank {
		return 1, 0, nil
	}
	data, at := r.data, 0
	for ; at < len(data); rows++ {
		if at = r.first.skip(data, at); r.kind == Update {
			at = r.second.skip(data, r.afterStart(data, at))
		}
	}
	if at > len(data) {
		return 0, 0, errRow
	}
	return rows, at, nil
}

// afterStart takes the end of an update's before image to the start of its after image.
func (f *form) afterStart(data []byte, at int) int {
	if f.partial {
		_, at = f.table.partialBits(data, at)
	}
	return at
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
