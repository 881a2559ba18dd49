package logtable

import (
	"github.com/binlogsql/binlogsql/decoder"
	"github.com/binlogsql/binlogsql/internal/scan"
	"github.com/binlogsql/binlogsql/internal/sqltype"
	"github.com/binlogsql/binlogsql/internal/vector"
)

// Scope tells how often a column's value can change. Work on a column need only
// be done that often.
type Scope uint8

const (
	// PerStream values are the same for all of a decoder.Stream.
	PerStream Scope = iota
	// PerEvent values are the same for all rows of an event.
	PerEvent
	// PerRow values can differ in each row.
	PerRow
)

// Column is the one declaration of a column. Its schema, its comment, its line
// in the manual and its values all come from it.
type Column struct {
	Name     string
	Type     sqltype.Type
	Nullable bool
	Comment  string
	Scope    Scope

	// One of these four gives the values. The first three leave a fault in the reading.
	ofStream func(r *reading, s *stream) sqltype.Value
	ofEvent  func(r *reading) sqltype.Value
	ofRecord func(r *reading, record *record) sqltype.Value
	ofRows   func(r *ChangeReader, field scan.Field) loader

	// serial, if set, stays the same within a chunk for as long as the value of ofEvent does.
	serial func(c *decoder.Cursor) int64
	needs  decoder.Needs
	// named tells that the value takes the table's definition, and can raise a warning about it.
	named bool
	// ofFileOrType tells that ofStream reads no more of a stream than that.
	ofFileOrType bool
	// hasMembers is scan.Column.HasMembers, and isImage tells that the members are columns.
	hasMembers, isImage bool

	// span bounds the words of the values in a chunk, and mayBeNull tells whether a Nullable column can be NULL there.
	span      func(c *decoder.Chunk) decoder.Span
	mayBeNull func(c *decoder.Chunk) bool
	// among makes the filter for a list of text values.
	among func(texts []string) filter

	// missing is the value of the changes that a notice says are missing, and missingSpan bounds its word.
	missing     func(n *decoder.Notice) (text string, known bool)
	missingSpan func(n *decoder.Notice) decoder.Span
	// isPartition: the value is the name of the partition that holds the row.
	isPartition bool
	// isPlace: the value is where a transaction starts.
	isPlace bool
}

// loader computes a PerRow column for some rows of the current batch, into a vector that has just been reset.
type loader func(v *vector.Vector, rows []int32) error

func (c Column) perStream(value func(*reading, *stream) sqltype.Value) *Column {
	c.Scope, c.ofStream = PerStream, value
	return &c
}

func (c Column) perEvent(value func(*reading) sqltype.Value) *Column {
	c.Scope, c.ofEvent = PerEvent, value
	return &c
}

func (c Column) perRow(newLoader func(*ChangeReader, scan.Field) loader) *Column {
	c.Scope, c.ofRows = PerRow, newLoader
	return &c
}

func (c Column) perRecord(value func(*reading, *record) sqltype.Value) *Column {
	c.Scope, c.ofRecord = PerRow, value
	return &c
}

// like is the column under another name and comment.
func (c Column) like(name, comment string) *Column {
	c.Name, c.Comment = name, comment
	return &c
}

// nullable is the column for a table where it can be NULL.
func (c Column) nullable() *Column {
	c.Nullable = true
	return &c
}

// The types of times that the log gives in seconds, and in microseconds.
var inSeconds, inMicros = sqltype.TimestampType(0), sqltype.TimestampType(6)

type integer interface {
	int | int32 | int64 | uint16 | uint32 | uint64
}

func number[N integer](n N) sqltype.Value { return sqltype.WordValue(int64(n)) }

func numberIf[N integer](known bool, n N) sqltype.Value {
	if !known {
		return sqltype.NullValue
	}
	return number(n)
}

func nullIfEmpty(text string) sqltype.Value {
	if text == "" {
		return sqltype.NullValue
	}
	return sqltype.TextValue(text)
}
