package row

import (
	"bytes"
	"time"

	"github.com/binlogsql/binlogsql/decoder/value"
)

// Change steps through an event's rows. The zero Change is ready for Reset, and reusing
// one avoids allocation. Its images last until the next call of Next or Reset, and no
// longer than the event's bytes.
type Change struct {
	// Before exists for updates and deletes, After for inserts and updates.
	Before, After Image
	// Size is the bytes of both images, as logged.
	Size int

	rows Rows
	err  error
	// was and is hold the texts of two JSON cells while they are compared.
	was, is []byte
	// layouts is for ResetTo.
	layouts layouts
}

// Reset goes to before the first row of an event, which must not change meanwhile.
func (c *Change) Reset(e *Event, t *Table) {
	c.err, c.Size = c.rows.Open(e, t), 0
	c.resetImages()
}

func (c *Change) resetImages() {
	r := &c.rows
	c.Before.reset(r.table, r.data, r.kind != Insert)
	c.After.reset(r.table, r.data, r.kind != Delete)
}

// Next goes to the next row. It returns false at the end, and after an error.
func (c *Change) Next() bool {
	r := &c.rows
	if c.err != nil || !r.More() {
		return false
	}
	t, data, at := r.table, r.data, r.at
	var partial []byte
	if r.kind == Insert {
		at = r.first.locate(data, at, c.After.spans)
	} else if at = r.first.locate(data, at, c.Before.spans); r.kind == Update {
		if r.partial {
			partial, at = t.partialBits(data, at)
		}
		if at <= len(data) {
			at = r.second.locate(data, at, c.After.spans)
		}
	}
	if at > len(data) {
		c.err = errRow
		clear(c.Before.spans)
		clear(c.After.spans)
		return false
	}
	c.Size, r.at, r.blank = at-r.at, at, false
	if partial != nil {
		c.err = c.applyDiffs(partial)
	}
	if t.secrets != nil {
		if c.Before.patched = c.Before.patched[:0]; partial == nil {
			c.After.patched = c.After.patched[:0]
		}
		c.Before.mask()
		c.After.mask()
	}
	return c.err == nil
}

// Image is one of Before and After.
func (c *Change) Image(side Side) *Image {
	if side == Before {
		return &c.Before
	}
	return &c.After
}

// Flags are those of the change's event.
func (c *Change) Flags() Flags { return c.rows.flags }

// Full tells whether the change's images include every column, and no diffs.
func (c *Change) Full() bool { return c.rows.Full() }

// Err is what stopped Next, if not the end of the event.
func (c *Change) Err() error { return c.err }

func (c *Change) applyDiffs(partial []byte) (err error) {
	after := &c.After
	after.patched = after.patched[:0]
	for n, i := range c.rows.table.partial {
		diffs, state := after.Cell(i)
		if state != Present || !bit(partial, n) {
			continue
		}
		switch document, state := c.Before.Cell(i); {
		case state == Absent || state == Null && len(diffs) > 0:
			after.spans[i].state = Diffs
		case len(diffs) == 0:
			after.spans[i] = c.Before.spans[i]
		default:
			start := len(after.patched)
			if after.patched, err = value.ApplyDiffs(after.patched, document, diffs); err != nil {
				return c.rows.table.ColumnError(i, err)
			}
			after.spans[i] = span{uint32(start), uint32(len(after.patched)), patched}
		}
	}
	return nil
}

// AppendPrimaryKey appends the row's key as a JSON array: the new key of an insert or
// update, and the old one of a delete. It appends nothing if the key is unknown, or
// if part of it was not logged, as when a MINIMAL insert leaves it to a default.
func (c *Change) AppendPrimaryKey(dst []byte, zone *time.Location) (_ []byte, err error) {
	start, separator := len(dst), "["
	for _, i := range c.rows.table.PrimaryKey {
		image := &c.After
		if _, state := image.Cell(i); state == Absent {
			image = &c.Before
		}
		if _, state := image.Cell(i); state == Absent {
			return dst[:start], nil
		}
		if dst, err = image.AppendCellJSON(append(dst, separator...), i, zone); err != nil {
			return dst, err
		}
		separator = ", "
	}
	if len(dst) == start {
		return dst, nil
	}
	return append(dst, ']'), nil
}

// AppendChangedColumns appends, as a JSON array, the names of the columns that an
// update Changed. It appends nothing for an insert or a delete.
func (c *Change) AppendChangedColumns(dst []byte) []byte {
	if c.rows.kind != Update {
		return dst
	}
	dst = append(dst, '[')
	comma := len(", ")
	for i, key := range c.rows.table.keys {
		if c.Changed(i) {
			dst, comma = append(dst, key[comma:len(key)-len(": ")]...), 0
		}
	}
	return append(dst, ']')
}

// Left is column i as an insert or update left it. What an update did not log, it left alone.
func (c *Change) Left(i int) ([]byte, State) {
	cell, state := c.After.Cell(i)
	if state == Absent || state == Diffs && len(cell) == 0 {
		return c.Before.Cell(i)
	}
	return cell, state
}

// Changed tells whether an update changed column i. A column that only the after
// image holds was assigned to, and counts as changed.
func (c *Change) Changed(i int) bool {
	before, was := c.Before.Cell(i)
	after, is := c.After.Cell(i)
	switch {
	case is == Absent:
		return false
	case is == Diffs:
		return len(after) > 0
	case was != is:
		return true
	case bytes.Equal(before, after):
		return c.secretChanged(i)
	}
	// One document has many encodings, and one string many compressed forms.
	column := &c.rows.table.Columns[i]
	if column.Type != value.JSON && !column.Compressed {
		return true
	}
	var errBefore, errAfter error
	c.was, errBefore = column.AppendText(c.was[:0], before, nil)
	c.is, errAfter = column.AppendText(c.is[:0], after, nil)
	return errBefore != nil || errAfter != nil || !bytes.Equal(c.was, c.is)
}
