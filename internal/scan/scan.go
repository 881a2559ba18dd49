// Package scan is what the executor asks of a table, whether that is logs, an attached file, a live
// table or a temporary one.
package scan

import (
	"context"
	"time"

	"github.com/binlogsql/binlogsql/decoder/event"
	"github.com/binlogsql/binlogsql/internal/jsontext"
	"github.com/binlogsql/binlogsql/internal/sqltype"
	"github.com/binlogsql/binlogsql/internal/vector"
)

// Table is a source of rows. It is safe for concurrent use.
type Table interface {
	Name() string
	Columns() []Column
	// Outline tells the planner what a scan would be like. It is quick, and raises no warning.
	Outline(ctx context.Context, request Request) (Outline, error)
	// Open prepares a scan. The context is the statement's, with its budget.
	Open(ctx context.Context, request Request) (Scan, error)
}

// Sized is a Table that knows exactly how many rows it has.
type Sized interface{ RowCount() int64 }

// Column describes a column of a table.
type Column struct {
	Name       string
	Type       sqltype.Type
	Comment    string
	Nullable   bool
	PrimaryKey bool
	// HasMembers tells that the column is JSON, and that a Field of it can have a Path.
	HasMembers bool
}

// Field is a column of a scan.
type Field struct {
	// Column is a place in Table.Columns.
	Column int
	// Path, if set, asks only for what column->path gives or, with Unquoted, column->>path.
	Path     []jsontext.Step
	Unquoted bool
}

// Request is what a query wants of a table.
type Request struct {
	// Fields are the columns of each batch.
	Fields []Field
	// Conditions hold for each row that the query keeps. A table may use them to leave rows out.
	Conditions []Condition
	// Counted is set only where Outline.Countable is. A row then stands for many that agree in all
	// the fields, and a column after the last field has their number.
	Counted bool
	// Stop, if set, tells that the query may well need only a few of the rows.
	Stop *Stop
	// Zone is the session's, in which JSON shows TIMESTAMPs.
	Zone *time.Location
	// Warn, if set, adds a warning to the statement, with one of MySQL's numbers.
	Warn func(code int, message string)
}

// Stop says which rows a query with a LIMIT needs first. The table must still give all that are asked for,
// but should do no work for parts that are never read. Its Outline need have only Orders and Repeatable.
type Stop struct {
	// Sorted tells that they are those with the least values of Field. Otherwise they are the table's first.
	Sorted bool
	Field  int
	// Backwards means the greatest values, or the last rows.
	Backwards bool
}

// Condition is a test of some fields, which gives the same answer whenever it is made.
type Condition struct {
	// Fields are places in Request.Fields.
	Fields []int
	// Holds tests a value for each of Fields. It is safe for concurrent use, but too slow for each row.
	Holds func(values []sqltype.Value) (bool, error)
	// Implies, unless it is nil, lists restrictions of which at least one is met wherever the condition holds.
	Implies []Restriction
	// GTIDs is set where the condition is GTID_SUBSET of its one field and this set.
	GTIDs event.GTIDSet
}

// Restriction confines a field to some values.
type Restriction struct {
	// Field is a place in Request.Fields.
	Field int
	// Null tells that NULL meets the restriction.
	Null bool
	// Ranges hold the other values that meet it, in no special order.
	Ranges []Range
}

// Range is values of a field's own type, in its own order and collation. An end that is NULL is unbounded.
type Range struct {
	Low, High                 sqltype.Value
	ExcludesLow, ExcludesHigh bool
}

// Outline is what a table knows of a scan before it reads.
type Outline struct {
	// Rows estimates how many rows meet the conditions that are Judged.
	Rows int64
	// Judged tells for each condition whether Rows allows for it. It may be nil.
	Judged []bool
	// Countable tells that a Counted scan would have far fewer rows.
	Countable bool
	// Orders are lists of places in Table.Columns. For each, the rows come as ORDER BY those columns would give them.
	Orders [][]int
	// Repeatable tells that another scan in the same statement gives the same rows, and is cheaper than keeping them.
	Repeatable bool
	// Remote tells that rows are far dearer to fetch than to filter, so that even a long list of keys is worth sending.
	Remote bool
}

// Scan is one reading of a table, in parts that can be read at the same time. Their rows, one part
// after another, are in the table's order. It is safe for concurrent use.
type Scan interface {
	Parts() int
	// NewReader returns a reader for one goroutine.
	NewReader() Reader
	// Applies tells whether every row meets one of the request's conditions, so that it need not be tested.
	Applies(condition int) bool
	// Span bounds the words of a field's values in a part. It is false if they are not known, or may be NULL.
	// The bounds may narrow as other parts are read.
	Span(part, field int) (least, most int64, known bool)
	// Describe says, for EXPLAIN, how much will be read and how. It may be empty.
	Describe() string
	// Close is called once all readers are closed.
	Close()
}

// Reader reads parts, in any order. No part is read twice.
type Reader interface {
	// Read gives yield each batch of a part, none empty and none of over vector.BatchRows rows. It
	// returns the first error, its own or yield's, and stops soon after ctx ends.
	Read(ctx context.Context, part int, yield func(*vector.Batch) error) error
	Close()
}

// Plain is embedded by a Scan that applies no condition and knows no spans.
type Plain struct{}

func (Plain) Applies(int) bool                              { return false }
func (Plain) Span(int, int) (least, most int64, known bool) { return 0, 0, false }
func (Plain) Describe() string                              { return "" }
func (Plain) Close()                                        {}
