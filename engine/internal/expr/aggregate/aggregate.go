// Package aggregate has MySQL's aggregate functions.
//
// Bind makes a Call, from which each worker makes its own States. A States holds the running values of many groups side
// by side, and Add takes a batch of rows at a time, each with the number of its group.
//
// Workers see different rows of the same group. So each exports its states as ordinary columns, called partials, which
// can be spilled like any rows, and one worker merges them. For AVG the partials are a sum and a count:
//
//	worker 1 adds 1, 2   exports (3, 2)
//	worker 2 adds 6      exports (6, 1)
//	merged               (9, 3), whose result is 3
//
// Rows can thus arrive in any order. A function that depends on their order, such as GROUP_CONCAT, gets a rank with
// each row, and restores the order from the ranks.
package aggregate

import (
	"slices"
	"strings"

	"github.com/binlogsql/binlogsql/engine/internal/expr"
	"github.com/binlogsql/binlogsql/internal/sqltype"
	"github.com/binlogsql/binlogsql/internal/vector"
)

// Call is an aggregate function, bound to its arguments. It is never changed once it is made.
type Call struct {
	// Name is the function's name, in lower case.
	Name     string
	Type     sqltype.Type
	Nullable bool
	// Inputs are the expressions to evaluate for each row: the arguments, converted as the function needs, and then the
	// keys of any ORDER BY. COUNT(*) has none. A planner may replace an input by any expression with the same type and
	// values.
	Inputs []*expr.Expr
	// Distinct is the number of leading Inputs that DISTINCT applies to, or 0. The caller must drop the duplicates: of
	// the rows that are equal in these inputs, it adds only the first.
	Distinct int
	// Ordered tells that the result depends on the order of the rows, so that Rows.Ranks is needed.
	Ordered bool
	// Rounds tells that the states are floating-point numbers, so that the order of the rows can change the result's
	// last digits.
	Rounds bool
	// Weighs tells that the states honour Rows.Weights. Under DISTINCT, the caller must not pass weights.
	Weighs bool
	// Partials are the types of the columns that States.Export gives.
	Partials []sqltype.Type
	// NewStates returns States without any groups. Each goroutine needs its own.
	NewStates func() States

	// empty is the result over no rows, unless that is NULL.
	empty sqltype.Value
	// arguments is the number of values between the parentheses.
	arguments int
	// descending has an entry for each key of ORDER BY.
	descending []bool
	separator  string
}

// Empty is the result over no rows.
func (c *Call) Empty() sqltype.Value {
	if c.Nullable {
		return sqltype.NullValue
	}
	return c.empty
}

// Equal tells whether two calls of one statement have the same result over any rows.
func Equal(a, b *Call) bool {
	return a.Name == b.Name && a.Distinct == b.Distinct && a.Type.Equal(b.Type) && a.separator == b.separator &&
		slices.Equal(a.descending, b.descending) && slices.EqualFunc(a.Inputs, b.Inputs, expr.Equal)
}

// String prints the call for EXPLAIN and for messages.
func (c *Call) String() string {
	var arguments, keys []string
	for _, input := range c.Inputs[:c.arguments] {
		arguments = append(arguments, input.String())
	}
	for i, key := range c.Inputs[len(c.Inputs)-len(c.descending):] {
		if keys = append(keys, key.String()); c.descending[i] {
			keys[i] += " DESC"
		}
	}
	text := strings.Join(arguments, ", ")
	switch {
	case c.arguments == 0:
		text = "*"
	case c.Distinct > 0:
		text = "DISTINCT " + text
	}
	if len(keys) > 0 {
		text += " ORDER BY " + strings.Join(keys, ", ")
	}
	if c.Name == "group_concat" && c.separator != "," {
		text += " SEPARATOR " + expr.Constant(sqltype.LongText, sqltype.TextValue(c.separator)).String()
	}
	return strings.ToUpper(c.Name) + "(" + text + ")"
}

// Rows is a batch of rows for States to add or merge.
type Rows struct {
	// Rows selects rows of the vectors. They may be in any order, and a row may be listed more than once.
	Rows []int32
	// Groups has the group of each of Rows, in the same order.
	Groups []int32
	// Inputs has the values of Call.Inputs. Like Ranks and Weights, the vectors are indexed by row.
	Inputs []*vector.Vector
	// Ranks has each row's position in the order that the result must follow. Rows may arrive out of that order, but
	// rows of equal rank arrive in order. If Ranks is nil, all rows do.
	Ranks []int64
	// Weights, if it is not nil, tells how many identical rows each row stands for.
	Weights []int64
}

func (r *Rows) rank(row int32) int64 {
	if r.Ranks == nil {
		return 0
	}
	return r.Ranks[row]
}

func (r *Rows) weight(row int32) int64 {
	if r.Weights == nil {
		return 1
	}
	return r.Weights[row]
}

// States are one aggregate's running values, for groups that are numbered from 0.
type States interface {
	// Resize sets the number of groups. New groups have no rows. Resize(0) keeps the memory for reuse.
	Resize(groups int)
	// Add adds each row to its group.
	Add(rows Rows) error
	// Export returns the states as one vector for each of Call.Partials, indexed by group. The vectors are valid until
	// the next call of any method.
	Export() []*vector.Vector
	// Merge adds exported states to their groups. The partials are passed as rows.Inputs.
	Merge(rows Rows) error
	// Results returns the aggregate's value for each of the listed groups, without changing the states. The vector is
	// valid until the next call of any method.
	Results(groups []int32) (*vector.Vector, error)
	// Size returns the number of bytes that the states take. It is cheap enough to call after every batch.
	Size() int64
}

// Combiner is a States whose size does not depend on the number of rows, and in which two groups can be combined into a
// third. A window function builds a frame's state in that way from the states of the frame's parts.
type Combiner interface {
	States
	// Clear empties the groups from start up to, but not including, end.
	Clear(start, end int)
	// Combine carries out the steps in order.
	Combine(steps []Step) error
}

// Step sets the group Into to the state of the rows of the group Earlier, followed by the rows of the group Later.
type Step struct{ Into, Earlier, Later int32 }

// Lister is a States that keeps its rows, as JSON_ARRAYAGG must. Every States is either a Lister or a Combiner.
type Lister interface {
	States
	// Forget drops those of a group's rows whose rank is less than before. It is not exact for GROUP_CONCAT, which
	// discards the rows past its length limit, but MySQL does not allow that function in a window.
	Forget(group int32, before int64)
}
