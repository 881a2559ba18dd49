package row

import (
	"slices"
	"time"

	"github.com/binlogsql/binlogsql/decoder/value"
)

// State tells what an image holds for a column.
type State uint8

const (
	// Absent is a column that was not logged, as in MINIMAL and NOBLOB images.
	Absent State = iota
	// Null is SQL NULL.
	Null
	// Present is a value, to be read with its value.Column.
	Present
	// Diffs is a partial JSON update with no before image to apply it to; value.AppendDiffs
	// reads it. An empty one means that the document is unchanged.
	Diffs
	// patched is Present, in Image.patched.
	patched
)

// Image is a row before or after a change, with any credentials masked; see IsSecret.
type Image struct {
	table *Table
	data  []byte
	// spans is empty if the image does not exist.
	spans []span
	// patched holds the documents that result from partial JSON updates, and masks.
	patched []byte
	// hidden has a hash of each cell of table.secrets, as it was logged.
	hidden []uint64
}

func (m *Image) reset(t *Table, data []byte, exists bool) {
	m.table, m.data, m.spans, m.hidden = t, data, m.spans[:0], m.hidden[:0]
	if exists {
		// A small array could share a cache line with another goroutine's, which triples the cost of a row.
		const ownLines = 32
		m.spans = slices.Grow(m.spans, max(len(t.Columns), ownLines))[:len(t.Columns)]
		clear(m.spans)
	}
}

// Exists is false before an insert and after a delete.
func (m *Image) Exists() bool { return len(m.spans) > 0 }

// Table describes the image's columns.
func (m *Image) Table() *Table { return m.table }

// Cell returns column i, in bytes that last as long as the image. Every column of an
// image that does not exist is Absent.
func (m *Image) Cell(i int) ([]byte, State) {
	if i >= len(m.spans) {
		return nil, Absent
	}
	s := &m.spans[i]
	if s.state == patched {
		return m.patched[s.start:s.end], Present
	}
	return m.data[s.start:s.end], s.state
}

// Clone returns a copy that owns its bytes.
func (m *Image) Clone() *Image {
	size := 0
	for _, s := range m.spans {
		size += int(s.end - s.start)
	}
	clone := &Image{table: m.table, data: make([]byte, 0, size), spans: make([]span, len(m.spans))}
	for i := range m.spans {
		cell, state := m.Cell(i)
		start := len(clone.data)
		clone.data = append(clone.data, cell...)
		clone.spans[i] = span{uint32(start), uint32(len(clone.data)), state}
	}
	return clone
}

// AppendJSON appends the logged columns as an object, in the table's order, with
// TIMESTAMPs in zone (nil for UTC).
func (m *Image) AppendJSON(dst []byte, zone *time.Location) (_ []byte, err error) {
	dst = append(dst, '{')
	comma := len(", ")
	for i := range m.spans {
		s := &m.spans[i]
		if s.state == Absent {
			continue
		}
		dst, comma = append(dst, m.table.keys[i][comma:]...), 0
		if s.state != Present {
			if dst, err = m.AppendCellJSON(dst, i, zone); err != nil {
				return dst, err
			}
		} else if dst, err = m.table.Columns[i].AppendJSON(dst, m.data[s.start:s.end], zone); err != nil {
			return dst, m.table.ColumnError(i, err)
		}
	}
	return append(dst, '}'), nil
}

// AppendCellJSON appends column i as AppendJSON shows it, and nothing if it is Absent.
func (m *Image) AppendCellJSON(dst []byte, i int, zone *time.Location) (_ []byte, err error) {
	switch cell, state := m.Cell(i); state {
	case Present:
		dst, err = m.table.Columns[i].AppendJSON(dst, cell, zone)
	case Null:
		dst = append(dst, "null"...)
	case Diffs:
		dst, err = value.AppendDiffs(dst, cell)
	}
	if err != nil {
		return dst, m.table.ColumnError(i, err)
	}
	return dst, nil
}
