// Package aggregate has MySQL's aggregate functions. Each keeps the states of many groups side by side,
// and takes a batch of rows at a time.
package aggregate

import (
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
	// Weighs tells that the states allow for Rows.Weights.
	Weighs bool
	// Partials are the types of the columns that States.Export gives.
	Partials []sqltype.Type
	// NewStates returns the states of no groups, for one goroutine.
	NewStates func() States
}

// Rows are some rows for States to add.
type Rows struct {
	// Rows is a selection. It is in any order, and a row may be in it more than once.
	Rows []int32
	// Groups has the group of each of Rows, in the same order.
	Groups []int32
	// Inputs are the values of Call.Inputs. These and the next two are indexed by row.
	Inputs []*vector.Vector
	// Ranks give the order of rows, which need not come in it. Rows of equal rank do come in order.
	Ranks []int64
	// Weights, unless nil, tell how many equal rows each stands for.
	Weights []int64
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
