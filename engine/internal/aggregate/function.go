package aggregate

import (
	"errors"
	"fmt"
	"slices"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/binlogsql/binlogsql/engine/internal/exact"
	"github.com/binlogsql/binlogsql/engine/internal/operator/tuple"
	"github.com/binlogsql/binlogsql/internal/budget"
	"github.com/binlogsql/binlogsql/internal/sqltype"
)

// Function is a compiled aggregate call. It does not change, so goroutines can share it.
type Function struct {
	// Args are the expressions whose values a State takes. COUNT(*) has a constant.
	Args []sql.Expression
	// Ordered tells that the result depends on the order of the rows.
	Ordered bool
	// Fixed tells that the states are FixedStates, whose integers stand for
	// the argument times ten to the power of Scale. With AnyScale, as in COUNT, their value does not matter.
	Fixed, AnyScale bool
	Scale           int

	call *Call
	// required is how many of the leading Args make a row count for nothing when NULL.
	required int
	newState func() State
}

// State is the running value of one aggregate over some rows.
type State interface {
	// add takes the arguments of n equal rows. It must not keep the slice.
	add(ctx *sql.Context, w *Workspace, args []any, n int64) error
	// Merge takes in a state of the same Function over later rows, and leaves that one as it is.
	Merge(ctx *sql.Context, w *Workspace, later State) error
	// Result can be asked for at any time.
	Result(ctx *sql.Context) (any, error)
}

// FixedState takes numbers without boxing them.
type FixedState interface {
	// AddFixed takes n rows, at least one, whose argument is v. See Function.Scale.
	AddFixed(v, n int64)
}

// Workspace is what one goroutine needs to update states. The zero value is ready.
type Workspace struct {
	budget.Account
	args  []any
	bytes []byte
}

// Compile prepares a call for execution.
func Compile(ctx *sql.Context, c *Call) (*Function, error) {
	if c.signature.start == nil {
		return nil, fmt.Errorf("%s is not an aggregate function", c.signature.Name)
	}
	f := &Function{Args: slices.Clone(c.Args), call: c, required: len(c.Args)}
	if c.distinct && (c.signature.Name == "sum" || c.signature.Name == "avg") {
		// MySQL reads only the year of some distinct dates, and rounds others, so there is no one answer to match.
		if class := sqltype.ClassOf(c.Args[0].Type(ctx)); class == sqltype.Datetime || class == sqltype.Time {
			return nil, errors.New("SUM and AVG of DISTINCT dates or times are not supported: use UNIX_TIMESTAMP or TIME_TO_SEC")
		}
	}
	if t := f.Args[0].Type(ctx); c.distinct && sqltype.ClassOf(t) == sqltype.Double {
		// MySQL stores the distinct values in a temporary column, which rounds them to their type's decimals.
		f.Args[0] = exact.Cast(ctx, f.Args[0], t)
	}
	if convert := c.signature.operand; convert != nil {
		for i, arg := range f.Args {
			f.Args[i] = convert(ctx, arg)
		}
	}
	if err := c.signature.start(ctx, f); err != nil {
		return nil, err
	}
	if c.distinct && c.signature.Name != "min" && c.signature.Name != "max" {
		makeDistinct(ctx, f)
	}
	for i, arg := range f.Args {
		f.Args[i] = exact.Compile(ctx, arg)
	}
	return f, nil
}

// NewState returns the state of no rows.
func (f *Function) NewState() State { return f.newState() }

// Fold adds n copies of a row to a state.
func (f *Function) Fold(ctx *sql.Context, w *Workspace, s State, row sql.Row, n int64) (err error) {
	if w.args, err = tuple.Evaluate(ctx, w.args[:0], f.Args, row); err != nil {
		return err
	}
	return f.Add(ctx, w, s, w.args, n)
}

// Add is Fold for a caller that has the values of Args.
func (f *Function) Add(ctx *sql.Context, w *Workspace, s State, args []any, n int64) error {
	for _, v := range args[:f.required] {
		if v == nil {
			return nil
		}
	}
	return s.add(ctx, w, args, n)
}
