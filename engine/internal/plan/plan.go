// Package plan is the typed form of a query. Package frontend makes one from SQL, package planner
// rearranges it, and package exec runs it.
//
// Nodes are never changed once they are made, so one can stand in several places. They refer to
// columns by identity, never by name or place. The two sides of a join have no column in common.
//
// Every node gives its rows in a definite order, whatever the number of threads: the table's,
// the streamed side's in a join, and that of each group's first row.
package plan

import (
	"math"

	"github.com/binlogsql/binlogsql/engine/internal/expr"
	"github.com/binlogsql/binlogsql/engine/internal/expr/aggregate"
	"github.com/binlogsql/binlogsql/engine/internal/expr/window"
	"github.com/binlogsql/binlogsql/internal/scan"
	"github.com/binlogsql/binlogsql/internal/sqltype"
)

// Node is one step of a query.
type Node interface {
	// Columns lists what the node gives. The caller must not change the slice.
	Columns() []*expr.Column
}

// Item is a column and what computes it. To pass a column on, the expression reads the same column.
type Item struct {
	Column *expr.Column
	Expr   *expr.Expr
}

// Scan reads a table.
type Scan struct {
	Table scan.Table
	// Alias is the table's name in the query.
	Alias string
	// Output has a column for each of Fields.
	Output []*expr.Column
	Fields []scan.Field

	// The planner sets the rest.

	// Conditions read only Output.
	Conditions []*expr.Expr
	// Count, if set, is a last column, with the number of rows that each row stands for.
	Count *expr.Column
	// Backwards gives the last row first.
	Backwards bool
	// MayStop tells that a LIMIT may need only its first rows or, if SortedBy is set, the first in that order.
	MayStop  bool
	SortedBy *expr.SortKey
	// Remote is the table's scan.Outline.Remote.
	Remote bool
}

// Values gives rows that are written out. They read no columns but those of enclosing queries.
type Values struct {
	Output []*expr.Column
	Rows   [][]*expr.Expr
}

// Filter keeps the rows for which every condition is true. A condition is an integer, which is true unless it is 0 or NULL.
type Filter struct {
	Input      Node
	Conditions []*expr.Expr
}

// Project computes columns. It gives only its Items.
type Project struct {
	Input Node
	Items []Item
}

// JoinKind says what a join gives.
type JoinKind uint8

const (
	// Inner gives the pairs that match.
	Inner JoinKind = iota
	// Left also gives, with NULLs, the left rows that match none.
	Left
	// Full also gives such rows of both sides.
	Full
	// Semi gives only the columns of the left, for each row that has a match.
	Semi
	// Anti is Semi for the rows that have none.
	Anti
	// Mark gives every left row, and a column that tells whether it has a match.
	Mark
)

// Join pairs the rows of two nodes. If Right reads columns of Left, the join is lateral; the planner removes those.
type Join struct {
	Kind        JoinKind
	Left, Right Node
	Conditions  []*expr.Expr
	Mark        *expr.Column
	// HoldsLeft, which the planner sets, makes Left the side that is held in a hash table. The other is streamed past it.
	HoldsLeft bool
}

// Aggregate is a column and the aggregate that computes it.
type Aggregate struct {
	Column *expr.Column
	Call   *aggregate.Call
}

// Group gives a row for each set of rows that are equal in Keys. Without Keys it gives one row, even for no input.
type Group struct {
	Input Node
	Keys  []*expr.Expr
	// Firsts are taken from each group's first row. A key is given only if it is among them.
	Firsts     []Item
	Aggregates []Aggregate
	// Order, if set, says which row of a group is its first.
	Order []expr.SortKey
	// Weight, if set, is the number of rows that each input row stands for.
	Weight *expr.Expr
	// Wanted, if not 0, tells that only so many of the first groups will be read.
	Wanted int64
}

// Rollup is GROUP BY … WITH ROLLUP. Its rows are sorted by the keys, with each subtotal after its groups.
type Rollup struct {
	Input Node
	// Keys are NULL in the subtotals over them.
	Keys []Item
	// Kept has, in each row, the number of leading keys that it is no subtotal over.
	Kept       *expr.Column
	Firsts     []Item
	Aggregates []Aggregate
}

// Sort orders rows. Those that tie stay in the order in which they came.
type Sort struct {
	Input Node
	Keys  []expr.SortKey
	// Wanted, if not 0, tells that only so many of the first rows will be read.
	Wanted int64
	// Dropped, which the planner sets, are the input's columns that it does not give.
	Dropped Set
}

// Limit skips Offset rows and gives the next Count.
type Limit struct {
	Input         Node
	Offset, Count int64
	// Found, if set, is told the number of all the input's rows, for SQL_CALC_FOUND_ROWS.
	Found func(rows int64)
}

// End is the number of rows that the limit skips or gives.
func (n *Limit) End() int64 { return n.Offset + min(n.Count, math.MaxInt64-n.Offset) }

// WindowCall is a column and the window function that computes it.
type WindowCall struct {
	Column *expr.Column
	Call   *window.Call
}

// Window adds columns to its input's, and gives the rows sorted by Partition and Order.
type Window struct {
	Input     Node
	Partition []*expr.Expr
	Order     []expr.SortKey
	Calls     []WindowCall
	// Dropped, which the planner sets, are the input's columns that it does not give.
	Dropped Set
}

// Union is UNION ALL. Each input has a column for each of Output, of the same type.
type Union struct {
	Inputs []Node
	Output []*expr.Column
}

// Intersect is INTERSECT or EXCEPT. Each side has a column for each of Output, of the same type.
type Intersect struct {
	Left, Right Node
	Output      []*expr.Column
	Except, All bool
}

// Recursion names a recursive common table expression.
type Recursion struct {
	Name     string
	Distinct bool
	// MaxRounds is cte_max_recursion_depth.
	MaxRounds int64
}

// Recursive gives the rows of Seed, and then those of Step, run again and again until it gives none.
// Each has a column for each of Output, of the same type.
type Recursive struct {
	Of         *Recursion
	Seed, Step Node
	Output     []*expr.Column
}

// PreviousRound stands in a Recursive's Step for the rows that the last round gave.
type PreviousRound struct {
	Of     *Recursion
	Output []*expr.Column
}

// Expand gives, after the columns of each input row, each of the rows that are made from its Argument.
// JSON_TABLE is an Expand of OneRow, in a lateral join.
type Expand struct {
	Input    Node
	Name     string
	Argument *expr.Expr
	Output   []*expr.Column
	// Rows is safe for concurrent use. It may reuse the row that it yields.
	Rows func(argument sqltype.Value, yield func(row []sqltype.Value) error) error
	// Outer also gives, with NULLs, an input row from which none is made.
	Outer bool
}

// Spool is rows that are computed once and read in several places. It reads no column of an enclosing query.
type Spool struct{ Input Node }

// Shared reads some columns of a Spool.
type Shared struct {
	Spool  *Spool
	Output []*expr.Column
}
