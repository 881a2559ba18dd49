// Package aggregate groups rows and computes MySQL's aggregate functions. The
// GROUP BY operator, window functions and the parallel scan all use it.
//
// A Call is an aggregate in a query plan. It compiles to a Function, which makes
// one State per group. A Plan is a compiled GROUP BY, and Groups its running result.
package aggregate

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
)

// Call is a call of an aggregate or window function in a query plan.
type Call struct {
	Args []sql.Expression

	signature *Signature
	typ       sql.Type
	distinct  bool
	order     sql.SortConditions // of GROUP_CONCAT
	separator string             // of GROUP_CONCAT
	window    *sql.WindowDefinition
	id        sql.ColumnId
	name      string // as the planner first printed the call
}

// Signature describes an aggregate or window function to the planner.
type Signature struct {
	Name             string
	MinArgs, MaxArgs int
	NotNull          bool
	Type             func(ctx *sql.Context, args []sql.Expression) sql.Type

	// operand converts an argument to what the states take. Nil leaves it as it is.
	operand func(*sql.Context, sql.Expression) sql.Expression
	// start prepares a Function. It is nil for those that only windows have.
	start func(*sql.Context, *Function) error
}

// Arguments are all that a call has beside the function's name.
type Arguments struct {
	Values   []sql.Expression
	Distinct bool
	// Order and Separator are those of GROUP_CONCAT.
	Order     sql.SortConditions
	Separator string
	// Window is nil for the aggregate of a GROUP BY.
	Window *sql.WindowDefinition
}

// Call makes a call of the function.
func (s *Signature) Call(ctx *sql.Context, a Arguments) (*Call, error) {
	countsRows := s.Name == "count" && a.Distinct // COUNT(DISTINCT a, b)
	if len(a.Values) < s.MinArgs || len(a.Values) > s.MaxArgs && !countsRows {
		return nil, sql.ErrInvalidArgumentNumber.New(s.Name, s.MinArgs, len(a.Values))
	}
	return &Call{Args: a.Values, signature: s, typ: s.Type(ctx, a.Values), distinct: a.Distinct, order: a.Order, separator: a.Separator, window: a.Window}, nil
}

// FunctionName is the function's name in lower case.
func (c *Call) FunctionName() string { return c.signature.Name }

// Name is the name of the call's column, which stays when its arguments are rewritten.
func (c *Call) Name() string {
	if c.name == "" {
		return c.String()
	}
	return c.name
}

func (c *Call) Resolved() bool                { return expression.ExpressionsResolved(c.Children()...) }
func (c *Call) Type(*sql.Context) sql.Type    { return c.typ }
func (c *Call) IsNullable(*sql.Context) bool  { return !c.signature.NotNull }
func (c *Call) Window() *sql.WindowDefinition { return c.window }

func (c *Call) Id() sql.ColumnId { return c.id } //nolint:staticcheck // The engine names it.

func (c *Call) WithId(id sql.ColumnId) sql.IdExpression { //nolint:staticcheck // The engine names it.
	changed := *c
	changed.id = id
	return &changed
}

func (c *Call) WithWindow(_ *sql.Context, window *sql.WindowDefinition) sql.WindowAdaptableExpression {
	changed := *c
	changed.window = window
	return &changed
}

func (c *Call) Children() []sql.Expression {
	return slices.Concat(c.Args, c.order.ToExpressions(), c.window.ToExpressions())
}

func (c *Call) WithChildren(ctx *sql.Context, children ...sql.Expression) (_ sql.Expression, err error) {
	args, ordered := len(c.Args), len(c.Args)+len(c.order)
	changed := *c
	changed.name = c.Name()
	changed.Args = children[:args:args]
	changed.typ = c.signature.Type(ctx, changed.Args)
	changed.order = c.order.FromExpressions(ctx, children[args:ordered]...)
	changed.window, err = c.window.FromExpressions(ctx, children[ordered:])
	return &changed, err
}

// String also names the call's column, so calls that differ must print differently.
func (c *Call) String() string {
	var text strings.Builder
	text.WriteString(strings.ToUpper(c.signature.Name) + "(")
	if c.distinct {
		text.WriteString("DISTINCT ")
	}
	for i, arg := range c.Args {
		if i > 0 {
			text.WriteString(", ")
		}
		text.WriteString(arg.String())
	}
	if len(c.order) > 0 {
		fmt.Fprintf(&text, " ORDER BY %v", c.order)
	}
	if c.signature.Name == "group_concat" {
		fmt.Fprintf(&text, " SEPARATOR x'%x'", c.separator)
	}
	text.WriteString(")")
	if c.window != nil {
		text.WriteString(" " + c.window.String())
	}
	return text.String()
}

var errMisplaced = errors.New("invalid use of group function")

func (c *Call) Eval(*sql.Context, sql.Row) (any, error) { return nil, errMisplaced }

// NewBuffer and NewWindowFunction belong to the stock operators, which never run a Call.
func (c *Call) NewBuffer(*sql.Context) (sql.AggregationBuffer, error) { return nil, errMisplaced }

func (c *Call) NewWindowFunction(*sql.Context) (sql.WindowFunction, error) { return nil, errMisplaced }
