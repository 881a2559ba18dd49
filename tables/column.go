package tables

import (
	"github.com/dolthub/go-mysql-server/sql"

	"github.com/binlogsql/binlogsql/decoder"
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
	Type     sql.Type
	Nullable bool
	Comment  string
	Scope    Scope
	// Value reads the column where the reader stands. The value is the caller's.
	// A fault is left in the reader.
	Value func(r *Reader) any

	// The rest is optional, and only makes queries faster.

	// Number is Value without the boxing: an integer, a DECIMAL with its point
	// dropped, or a TIMESTAMP's instant in microseconds.
	Number func(r *Reader) (int64, Presence)
	// Double is the DOUBLE that the value reads as in arithmetic, where that is quick to tell.
	Double func(r *Reader) (_ float64, known bool)
	// AppendJSON is Value without the copy, for a JSON column. It appends nothing for NULL.
	AppendJSON func(r *Reader, dst []byte) []byte
	// Identity appends bytes that are cheaper to get than the value, and that differ
	// whenever it does, given the same Reader.Shape. None is a prefix of another.
	Identity func(r *Reader, dst []byte) []byte
	// Named: the value takes the table's definition, and can raise a warning about it.
	Named bool

	// image is set for a column that holds a whole row image; see Member.
	image imageFunc
	// member is the name that a column made by Member looks for.
	member string
	needs  decoder.Needs
	// span bounds Number within a chunk, and mayEqual rules out a text value there.
	span     func(c *decoder.Chunk) decoder.Span
	mayEqual func(c *decoder.Chunk, text string) bool
	// missing is the value that changes would have which a notice says are missing.
	missing func(n *decoder.Notice) (text string, known bool)
	// isPartition: the value is the name of the partition that holds the row.
	isPartition bool
	// isPlace: the value is where a transaction starts.
	isPlace bool
	// missingSpan is the same, for Number.
	missingSpan func(n *decoder.Notice) decoder.Span
}

// Presence qualifies what Column.Number gives.
type Presence uint8

const (
	// Present is a number.
	Present Presence = iota
	// Null is SQL NULL.
	Null
	// Boxed is a value that only Column.Value can give.
	Boxed
)

// Narrows tells whether a Restriction on the column can spare reading chunks.
func (c *Column) Narrows() bool { return c.span != nil || c.mayEqual != nil }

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

func nullIfEmpty(text string) any {
	if text == "" {
		return nil
	}
	return text
}
