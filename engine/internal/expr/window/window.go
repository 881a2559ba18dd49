// Package window has MySQL's window functions. They read rows that are already sorted through
// cursors, so a partition or a frame can be larger than memory.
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
	// Name is the function's, in lower case.
	Name     string
	Type     sqltype.Type
	Nullable bool
	// Inputs are evaluated for each row: the arguments, and whatever the frame measures by.
	// A planner may replace one by any expression of the same type and values.
	Inputs []*expr.Expr

	// arguments is how many of the first Inputs are the function's own.
	arguments int
	// aggregate is nil for the functions that only windows have. Its own Inputs are not read.
	aggregate *aggregate.Call
	// frame is nil for a function that ignores it.
	frame *frame
	// looksAhead tells, without a frame, that a result can depend on later rows.
	looksAhead bool
	// start returns the function for one Computer.
	start func(c *Computer, inputs []int) function
}

// Arguments are all that a call has beside the function's name and PARTITION BY.
type Arguments struct {
	// Values is empty for COUNT(*).
	Values []*expr.Expr
	Order  []expr.SortKey
	// Frame is nil where the window has none.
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

// Running returns an aggregate, which has no DISTINCT, over ROWS UNBOUNDED PRECEDING.
func Running(inner *aggregate.Call) *Call {
	call := &Call{
		Name: inner.Name, Type: inner.Type, Nullable: inner.Nullable, Inputs: slices.Clone(inner.Inputs), arguments: len(inner.Inputs),
		aggregate: inner, frame: &frame{start: edge{kind: partitionEdge}, end: edge{kind: rowEdge}},
	}
	call.start = func(c *Computer, inputs []int) function { return newAggregator(c, call, inputs) }
	return call
}

// Whole returns the aggregate that gives the call's result for each partition, or nil if there is
// none. Ordered tells whether the window has ORDER BY.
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

// String is for plans. It leaves out the window.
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
