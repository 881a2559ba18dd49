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

	// Exactly one of these computes the values. The first three report an error with reading.fail.
	ofStream func(r *reading, s *stream) sqltype.Value
	ofEvent  func(r *reading) sqltype.Value
	ofRecord func(r *reading, record *record) sqltype.Value
	ofRows   func(r *ChangeReader, field scan.Field) loader
	ofCells  func(r *columnReader, v *vector.Vector, rows []int32) error

	// serial, if set, is a cheap number that changes whenever the value of ofEvent does, within a chunk.
	// While it stays the same, the last value is used again. A long text is borrowed, so ofEvent must not reuse its bytes.
	serial func(c *decoder.Cursor) int64
	needs  decoder.Needs
	// wants is what the value takes from the table's definition. A column that wants any can raise a warning about that.
	wants decoder.Want
	// These tell that the value depends on all the logs before its own, or on all there are.
	needsEarlierLogs, needsAllLogs bool
	// onlyFileOrType tells that ofStream reads only the stream's file or event type, and not its table.
	onlyFileOrType bool
	// hasMembers is scan.Column.HasMembers. isImage tells that the value is a row image, whose members are named after columns.
	hasMembers, isImage bool

	// span bounds the words of the values in a chunk, and mayBeNull tells whether a Nullable column can be NULL there.
	span      func(c *decoder.Chunk) decoder.Span
	mayBeNull func(c *decoder.Chunk) bool
	// spanOfLog bounds those of the transactions that commit in a log, by its first events.
	spanOfLog func(log *decoder.Log) decoder.Span
	// filterFor makes the filter for a condition that the value is one of some texts.
	filterFor func(texts []string) filter

	// ofNotice gives the column's value in the changes that a notice is about, and spanOfNotice bounds that value.
	// With them, a query whose conditions exclude those changes gets no warning.
	ofNotice     func(n *decoder.Notice) (text string, known bool)
	spanOfNotice func(n *decoder.Notice) decoder.Span
	// isPartition: the value is the name of the partition that holds the row.
	isPartition bool
	// isTransactionID: the value is where a transaction starts. isFile: it is the name of the row's log.
	isTransactionID, isFile bool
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

// like returns a copy of the column with another name and comment.
func (c Column) like(name, comment string) *Column {
	c.Name, c.Comment = name, comment
	return &c
}

func (c Column) needingEarlierLogs() *Column {
	c.needsEarlierLogs = true
	return &c
}

func (c Column) needingAllLogs() *Column {
	c.needsAllLogs = true
	return &c
}

// nullable returns a copy of the column, for a table where it can be NULL.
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
