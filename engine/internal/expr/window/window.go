// Package window has MySQL's window functions. They read rows that are already sorted through
// cursors, so a partition or a frame can be larger than memory.
package window

import (
	"github.com/binlogsql/binlogsql/engine/internal/expr"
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
}
