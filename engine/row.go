package engine

import (
	"encoding/json"
	"strings"
	"time"

	"github.com/binlogsql/binlogsql/internal/sqltype"
	"github.com/binlogsql/binlogsql/internal/vector"
)

// Row is one row of a result. It is valid until the next row is read; what its methods return is the
// caller's to keep.
type Row struct {
	cells []cell
	place int32
}

// cell reads the values of one column, for one goroutine.
type cell struct {
	name  string
	typ   sqltype.Type
	class sqltype.Class
	zone  *time.Location
	print sqltype.Printer
	// vector is the column in the current batch.
	vector *vector.Vector

	// Logs repeat themselves, so what was made of the last value is kept for the next row. Printed and
	// kept are empty, and boxed is nil, until they are asked for.
	word    int64
	tag     sqltype.Tag
	printed []byte
	kept    string
	boxed   any
}

func (r *Rows) newCells() []cell {
	cells, zone := make([]cell, len(r.columns)), r.rows.Zone()
	for i, c := range r.rows.Columns() {
		cells[i] = cell{name: c.Name, typ: c.Type, class: c.Type.Class(), zone: zone, print: c.Type.Printer(zone)}
	}
	return cells
}

// show points the cells at the vectors of another batch. With nil they let go of the last one.
func (r Row) show(columns []*vector.Vector) {
	for i := range r.cells {
		c := &r.cells[i]
		if c.vector = nil; columns != nil {
			c.vector = columns[i]
		}
		c.forget()
	}
}

func (c *cell) forget() { c.printed, c.kept, c.boxed = c.printed[:0], "", nil }

// moveTo forgets the last value, unless the one at place is the same.
func (c *cell) moveTo(place int32) {
	if word, tag := c.vector.Words[place], c.vector.Tags[place]; word != c.word || tag != c.tag {
		c.word, c.tag = word, tag
		c.forget()
	}
}

// IsNull tells whether column i is NULL.
func (r Row) IsNull(i int) bool { return r.cells[i].vector.IsNull(r.place) }

// AppendText appends column i as MySQL prints it, or nothing if it is NULL.
func (r Row) AppendText(dst []byte, i int) (_ []byte, isNull bool) {
	switch c := &r.cells[i]; {
	case c.vector.IsNull(r.place):
		return dst, true
	case c.vector.Textual:
		return append(dst, c.vector.Value(r.place).Shown()...), false
	default:
		return append(dst, c.bytes(r.place)...), false
	}
}

// bytes is the text of a value that is not NULL. It lasts until the cell moves.
func (c *cell) bytes(place int32) []byte {
	if c.moveTo(place); len(c.printed) == 0 {
		c.printed = c.print(c.printed, c.vector.Value(place))
	}
	return c.printed
}

// text is bytes as a string to keep.
func (c *cell) text(place int32) string {
	switch c.moveTo(place); {
	case c.kept != "":
	case c.vector.Textual:
		c.kept = strings.Clone(c.vector.Value(place).Shown())
	default:
		c.kept = string(c.bytes(place))
	}
	return c.kept
}

// integer is false unless the value is an integer that an int64 holds.
func (c *cell) integer(place int32) (int64, bool) {
	word := c.vector.Words[place]
	return word, c.typ.IsInteger() && (word >= 0 || !c.typ.Unsigned)
}

// time is false unless the value is a day in the calendar.
func (c *cell) time(place int32) (time.Time, bool) {
	word := c.vector.Words[place]
	switch {
	case c.typ.Kind == sqltype.KindTimestamp:
		return time.UnixMicro(word).In(c.zone), word != 0
	case c.class != sqltype.Datetime:
		return time.Time{}, false
	}
	date := sqltype.DateOfWord(word)
	return time.UnixMicro(date.Instant(c.zone)).In(c.zone), date.Real()
}

// Values returns the Value of each column.
func (r Row) Values() []any {
	values := make([]any, len(r.cells))
	for i := range values {
		values[i] = r.Value(i)
	}
	return values
}

// Value returns column i as a plain Go value:
//
//	NULL                       nil
//	integers                   int64, or uint64 if the type is unsigned
//	FLOAT, DOUBLE              float64
//	DECIMAL                    json.Number, with every digit
//	text, ENUM, SET, TIME      string
//	binary, BIT, geometry      []byte
//	JSON                       json.RawMessage
//	DATE, DATETIME, TIMESTAMP  time.Time in the session's zone; a string for dates such as 0000-00-00
func (r Row) Value(i int) any {
	switch c := &r.cells[i]; {
	case c.vector.IsNull(r.place):
		return nil
	case c.class == sqltype.Document:
		return json.RawMessage(r.bytes(i))
	case c.class == sqltype.Bytes || c.typ.Kind == sqltype.KindBit:
		return r.bytes(i)
	default:
		if c.moveTo(r.place); c.boxed == nil {
			c.boxed = c.immutable(r.place)
		}
		return c.boxed
	}
}

// immutable is Value for the Go types that a caller cannot change, so that rows can share one value.
func (c *cell) immutable(place int32) any {
	switch c.class {
	case sqltype.Signed:
		return c.vector.Words[place]
	case sqltype.Unsigned:
		return uint64(c.vector.Words[place])
	case sqltype.Double:
		return c.vector.Value(place).Double()
	case sqltype.Decimal:
		return json.Number(c.text(place))
	case sqltype.Datetime:
		if moment, ok := c.time(place); ok {
			return moment
		}
	}
	return c.text(place)
}
