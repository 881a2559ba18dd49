// Package window has MySQL's window functions.
//
// The executor sorts the rows by PARTITION BY and ORDER BY, and stores them in a table of blocks, which may be on disk.
// A Computer then walks that table a batch at a time. For each batch it first finds where each row's partition and
// peers start and end (boundaries.go), and from those each row's frame (frame.go, range.go). All of these are row
// numbers in the table. Each function then computes its results in one of four ways:
//
//	ranker  RANK and the like, from the row numbers alone
//	picker  LAG, FIRST_VALUE and the like, by copying another row's value
//	slider  an aggregate such as SUM, by combining the states of parts of the frame
//	lister  an aggregate that keeps its rows, such as JSON_ARRAYAGG
//
// Other rows are read through cursors that hold one block each, so a partition or a frame can be larger than memory.
package window

import (
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/binlogsql/binlogsql/engine/internal/expr"
	"github.com/binlogsql/binlogsql/engine/internal/expr/aggregate"
	"github.com/binlogsql/binlogsql/internal/sqltype"
)

// Call is a window function, bound to its arguments and its frame. It is never changed once it is made.
type Call struct {
	// Name is the function's name, in lower case.
	Name     string
	Type     sqltype.Type
	Nullable bool
	// Inputs are the expressions to evaluate for each row: the arguments, and then the ORDER BY expression if a RANGE
	// frame needs it. A planner may replace an input by any expression with the same type and values.
	Inputs []*expr.Expr

	// arguments is the number of leading Inputs that are the function's arguments.
	arguments int
	// aggregate is nil unless the function is an aggregate. The Inputs of this Call are used, and not the aggregate's
	// own.
	aggregate *aggregate.Call
	// frame is nil for a function that ignores the frame, such as RANK or LAG.
	frame *frame
	// looksAhead tells, for a function without a frame, that a result can depend on later rows.
	looksAhead bool
	// start makes the call's function for one Computer. inputs has the columns that hold Inputs.
	start func(c *Computer, inputs []int) function
}

// Arguments has everything that a call specifies apart from the function's name and PARTITION BY.
type Arguments struct {
	// Values is empty for COUNT(*).
	Values []*expr.Expr
	Order  []expr.SortKey
	// Frame is nil if the window has no ROWS or RANGE clause.
	Frame *Frame
}

type signature struct {
	least, most int // arguments
	bind        func(env *expr.Env, name string, a Arguments) (*Call, error)
}

var signatures = map[string]signature{
	"row_number":   {0, 0, bindRanking},
	"rank":         {0, 0, bindRanking},
	"dense_rank":   {0, 0, bindRanking},
	"percent_rank": {0, 0, bindRanking},
	"cume_dist":    {0, 0, bindRanking},
	"ntile":        {1, 1, bindRanking},
	"lag":          {1, 3, bindShift},
	"lead":         {1, 3, bindShift},
	"first_value":  {1, 1, bindFrameValue},
	"last_value":   {1, 1, bindFrameValue},
	"nth_value":    {2, 2, bindFrameValue},
}

// Names lists the functions that only windows have, in lower case and in order.
func Names() []string { return slices.Sorted(maps.Keys(signatures)) }

// Bind makes a call of one of Names, or of an aggregate function.
func Bind(env *expr.Env, name string, a Arguments) (*Call, error) {
	if err := CheckFrame(a.Frame); err != nil {
		return nil, err
	}
	s, found := signatures[name]
	if !found {
		s = signature{0, math.MaxInt, bindAggregate}
	}
	if err := expr.CheckArguments(name, a.Values, s.least, s.most); err != nil {
		return nil, err
	}
	return s.bind(env, name, a)
}

func bindAggregate(env *expr.Env, name string, a Arguments) (*Call, error) {
	inner, err := aggregate.Bind(env, name, aggregate.Arguments{Values: a.Values, Use: aggregate.InWindow})
	if err != nil {
		return nil, err
	}
	call := Running(inner)
	return call, call.bindFrame(env, a)
}

// RowNumber returns ROW_NUMBER().
func RowNumber() *Call { return ranking("row_number", 0) }

// Running returns the window call of an aggregate over ROWS UNBOUNDED PRECEDING. The aggregate must not have DISTINCT.
func Running(inner *aggregate.Call) *Call {
	call := &Call{
		Name: inner.Name, Type: inner.Type, Nullable: inner.Nullable, Inputs: slices.Clone(inner.Inputs), arguments: len(inner.Inputs),
		aggregate: inner, frame: &frame{start: edge{kind: partitionEdge}, end: edge{kind: rowEdge}},
	}
	call.start = func(c *Computer, inputs []int) function { return newAggregator(c, call, inputs) }
	return call
}

// Whole returns a plain aggregate that gives the same result as the call, if the call's frame is always the whole
// partition and the order of the rows does not matter. Otherwise it returns nil. ordered tells whether the window has
// ORDER BY.
func (c *Call) Whole(ordered bool) *aggregate.Call {
	if c.aggregate == nil || ordered && (c.aggregate.Ordered || c.aggregate.Rounds) {
		return nil
	}
	for _, e := range []edge{c.frame.start, c.frame.end} {
		if e.kind != partitionEdge && (e.kind != peerEdge || ordered) {
			return nil
		}
	}
	whole := *c.aggregate
	whole.Inputs = c.Inputs[:c.arguments:c.arguments]
	return &whole
}

// LooksOnlyBack tells whether no row's result depends on any later row, peers included.
func (c *Call) LooksOnlyBack() bool {
	if c.frame == nil {
		return !c.looksAhead
	}
	return c.frame.end.kind == rowEdge && c.frame.end.offset <= 0
}

// String prints the call for EXPLAIN, without its window.
func (c *Call) String() string {
	arguments := make([]string, c.arguments)
	for i, input := range c.Inputs[:c.arguments] {
		arguments[i] = input.String()
	}
	if c.Name == "count" && c.arguments == 0 {
		arguments = []string{"*"}
	}
	return strings.ToUpper(c.Name) + "(" + strings.Join(arguments, ", ") + ")"
}
