// Package aggregate has MySQL's aggregate functions. Each keeps the states of many groups side by side,
// and takes a batch of rows at a time.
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
	// Name is the function's, in lower case.
	Name     string
	Type     sqltype.Type
	Nullable bool
	// Inputs are evaluated for each row: the arguments, converted as the function needs, and then the keys of
	// any ORDER BY. COUNT(*) has none. A planner may replace one by any expression of the same type and values.
	Inputs []*expr.Expr
	// Distinct is how many of the first Inputs DISTINCT applies to, or 0. The caller drops the
	// repeated rows: of those that are equal in these inputs, it adds only the first.
	Distinct int
	// Ordered tells that the result depends on the order of the rows, so that Rows.Ranks is needed.
	Ordered bool
	// Rounds tells that the states round as they go, so that the order of the rows can change the last digits.
	Rounds bool
	// Weighs tells that the states allow for Rows.Weights. The rows that DISTINCT leaves must have none.
	Weighs bool
	// Partials are the types of the columns that States.Export gives.
	Partials []sqltype.Type
	// NewStates returns the states of no groups, for one goroutine.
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

// String is for plans and messages.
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

// Rows are some rows for States to add.
type Rows struct {
	// Rows is a selection. It is in any order, and a row may be in it more than once.
	Rows []int32
	// Groups has the group of each of Rows, in the same order.
	Groups []int32
	// Inputs are the values of Call.Inputs. These and the next two are indexed by row.
	Inputs []*vector.Vector
	// Ranks give the order of rows, which need not come in it. Rows of equal rank do come in order, as do all if it is nil.
	Ranks []int64
	// Weights, unless nil, tell how many equal rows each stands for.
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
	// Resize sets the number of groups. New ones have no rows. Resize(0) keeps the memory for reuse.
	Resize(groups int)
	// Add takes in rows.
	Add(rows Rows) error
	// Export returns a vector for each of Call.Partials, indexed by group, from which Merge can take up
	// the states. They last until the next call of any method.
	Export() []*vector.Vector
	// Merge takes in exported states, which are the Inputs of rows.
	Merge(rows Rows) error
	// Results returns the aggregate's value for each of the groups, in the same order. The vector
	// lasts until the next call of any method. The states do not change.
	Results(groups []int32) (*vector.Vector, error)
	// Size is the number of bytes that the states take. It is quick.
	Size() int64
}

// Combiner is States that do not grow with their rows. A window puts a frame's state together from those of its parts.
type Combiner interface {
	States
	// Clear takes all rows out of the groups from start up to end.
	Clear(start, end int)
	// Combine takes the steps in order.
	Combine(steps []Step) error
}

// Step sets the state of the group Into to that of the rows of Earlier followed by those of Later.
type Step struct{ Into, Earlier, Later int32 }

// Lister is States that keep their rows. All States are either this or a Combiner.
type Lister interface {
	States
	// Forget drops a group's rows whose rank is less than the one given. GROUP_CONCAT, which is no
	// window function, cannot bring back the rows that it has cut off.
	Forget(group int32, before int64)
}
