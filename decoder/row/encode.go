package row

import (
	"encoding/binary"
)

// This file writes rows events, for a server to apply.

// Form is what an event says of all its rows. Rows of one table and one Form can share an event.
type Form struct {
	Kind  Kind
	Flags Flags

	partial bool
	// first and second are the bitmaps of the included columns, as in form, or empty for all.
	first, second string
}

// Full tells whether the images include every column, and no diffs.
func (f Form) Full() bool { return f.first == "" && f.second == "" && !f.partial }

// Form is that of the change's event.
func (c *Change) Form() Form {
	r := &c.rows
	f := Form{Kind: r.kind, Flags: r.flags, partial: r.partial, first: r.first.included}
	if r.kind == Update {
		f.second = r.second.included
	}
	return f
}

// Logged is the bytes of the current row, which last as long as its images. No credential is masked.
func (c *Change) Logged() []byte { return c.rows.data[c.rows.at-c.Size : c.rows.at] }

// LoggedAfter is the end of Logged that is the after image. It is for a change that is Full.
func (c *Change) LoggedAfter() []byte {
	logged := c.Logged()
	if c.rows.kind == Insert {
		return logged
	}
	return logged[c.rows.first.skip(logged, 0):]
}

// Unread is Logged for all the rows that Next has not come to.
func (c *Change) Unread() []byte { return c.rows.data[c.rows.at:] }

// ResetTo goes to before the first of some rows, which Logged, Unread or a Builder gave.
func (c *Change) ResetTo(f Form, t *Table, rows []byte) {
	layoutOf := func(included string) *layout {
		if included == "" {
			return t.all
		}
		return c.layouts.of(t, []byte(included))
	}
	c.rows = Rows{form: form{t, layoutOf(f.first), layoutOf(f.second), f.Kind, f.Flags, f.partial}, data: rows, blank: len(rows) == 0}
	c.err, c.Size = t.unreadable, 0
	c.resetImages()
}

// EventType is that of the events that AppendHead begins.
func (f Form) EventType() byte {
	const firstVersion2, partialUpdate = 30, 39
	if f.partial {
		return partialUpdate
	}
	return firstVersion2 + byte(f.Kind)
}

// AppendHead appends what Event.Parse reads ahead of the rows.
func (f Form) AppendHead(dst []byte, tableID uint64, t *Table, endsStatement bool) []byte {
	const noExtra, twoBytesFollow = 2, 0xFC
	order := binary.LittleEndian
	dst = order.AppendUint16(order.AppendUint64(dst, tableID|uint64(f.Flags.field(endsStatement))<<48), noExtra)
	if columns := len(t.Columns); columns < twoBytesFollow-1 {
		dst = append(dst, byte(columns))
	} else {
		dst = order.AppendUint16(append(dst, twoBytesFollow), uint16(columns))
	}
	if dst = appendIncluded(dst, f.first, t); f.Kind == Update {
		dst = appendIncluded(dst, f.second, t)
	}
	return dst
}

func appendIncluded(dst []byte, included string, t *Table) []byte {
	for n := len(t.Columns); included == "" && n > 0; n -= 8 {
		dst = append(dst, byte(1<<min(n, 8)-1))
	}
	return append(dst, included...)
}

// CellSource gives a column's cell for a new image. Only those that are Present or Null go into it.
type CellSource func(column int) ([]byte, State)

// Builder makes rows out of the cells of others. Reusing one avoids allocation.
type Builder struct {
	row, included, cells []byte
}

// Build makes one row, which lasts until the next call. An insert has no before, and a delete no after.
func (b *Builder) Build(t *Table, flags Flags, before, after CellSource) (Form, []byte) {
	b.row = b.row[:0]
	f := Form{Kind: Update, Flags: flags}
	switch {
	case before == nil:
		f.Kind, f.first = Insert, b.addImage(t, after)
	case after == nil:
		f.Kind, f.first = Delete, b.addImage(t, before)
	default:
		f.first = b.addImage(t, before)
		f.second = b.addImage(t, after)
	}
	return f, b.row
}

func (b *Builder) addImage(t *Table, source CellSource) (included string) {
	b.included, b.cells = append(b.included[:0], make([]byte, bitmapSize(len(t.Columns)))...), b.cells[:0]
	count := 0
	for i := range t.Columns {
		cell, state := source(i)
		if state != Present && state != Null {
			continue
		}
		if b.included[i/8] |= 1 << (i % 8); count%8 == 0 {
			b.row = append(b.row, 0)
		}
		if state == Null {
			b.row[len(b.row)-1] |= 1 << (count % 8)
		} else {
			_, prefix := t.Columns[i].Storage()
			b.cells = append(binary.LittleEndian.AppendUint32(b.cells, uint32(len(cell)))[:len(b.cells)+prefix], cell...)
		}
		count++
	}
	if b.row = append(b.row, b.cells...); count == len(t.Columns) {
		return ""
	}
	return string(b.included)
}

// Trim is an update without the columns that it did not change in its after image. One that changed none, or that
// has diffs with no document, stays as it is.
func (b *Builder) Trim(c *Change) (Form, []byte) {
	changes, hasDiffs := false, false
	form, trimmed := b.Build(c.rows.table, c.rows.flags, c.Before.Cell, func(i int) ([]byte, State) {
		if !c.Changed(i) {
			return nil, Absent
		}
		cell, state := c.After.Cell(i)
		changes, hasDiffs = true, hasDiffs || state == Diffs
		return cell, state
	})
	if !changes || hasDiffs {
		return c.Form(), c.Logged()
	}
	return form, trimmed
}
