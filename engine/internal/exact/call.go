// Package exact makes scalar SQL give MySQL's values and types where the
// engine's own expressions do not.
//
// Parser marks operators and functions in a parsed statement. As the engine
// builds its plan it hands each mark its operands, with their types, and gets
// back an expression that is typed by MySQL's rules. Doing this while the plan
// is built, not in an analyzer rule, means that aliases, derived tables and
// views carry the right types too.
//
// The expressions hold no changing state, so goroutines can share them.
package exact

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode"

	"github.com/cockroachdb/apd/v3"
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	vitess "github.com/dolthub/vitess/go/mysql"

	"github.com/binlogsql/binlogsql/internal/budget"
	"github.com/binlogsql/binlogsql/internal/jsontext"
	"github.com/binlogsql/binlogsql/internal/sqltype"
)

// An evaluator is given the arguments anew, since the analyzer replaces them.
type evaluator func(ctx *sql.Context, args []sql.Expression, row sql.Row) (any, error)

// call is every operator and function of this package.
type call struct {
	// name is empty for an implicit conversion, which prints as its argument.
	name string
	args []sql.Expression
	typ  sql.Type
	eval evaluator
	// scale is a DECIMAL result's, or -1 to leave the result alone. MySQL
	// carries more digits of a quotient into the next operator than it shows.
	scale int
	// path is set for a JSON_EXTRACT of one constant path, list for an IN of constants.
	path jsontext.Path
	list []any
}

func (c *call) Eval(ctx *sql.Context, row sql.Row) (any, error) {
	v, err := c.eval(ctx, c.args, row)
	size := 0
	switch v := v.(type) {
	case *apd.Decimal:
		if c.scale >= 0 {
			return sqltype.Round(v, c.scale, apd.RoundHalfUp), err
		}
	case string:
		size = len(v)
	case []byte:
		size = len(v)
	case jsontext.Document:
		size = len(v)
	case tooLong:
		size = maxText + 1
	}
	switch {
	case size < minTracked || c.name == "" || err != nil:
		return v, err
	case size > maxText:
		return nil, fmt.Errorf("The result of %s is larger than max_allowed_packet (%d bytes)", c.name, maxText)
	}
	return v, budget.Track(ctx, sqltype.String(c.typ, v))
}

// minTracked is the length from which a result counts against the memory budget.
const minTracked = 16 << 10

func (c *call) Resolved() bool               { return expression.ExpressionsResolved(c.args...) }
func (c *call) Type(*sql.Context) sql.Type   { return c.typ }
func (c *call) IsNullable(*sql.Context) bool { return true }
func (c *call) Children() []sql.Expression   { return c.args }

func (c *call) WithChildren(_ *sql.Context, children ...sql.Expression) (sql.Expression, error) {
	if len(children) != len(c.args) {
		return nil, sql.ErrInvalidChildrenNumber.New(c, len(children), len(c.args))
	}
	changed := *c
	changed.args = slices.Clone(children)
	return &changed, nil
}

func (c *call) CollationCoercibility(ctx *sql.Context) (sql.CollationID, byte) {
	return c.typ.CollationCoercibility(ctx)
}

// String must tell different computations on the same operands apart: GROUP BY expressions and aggregates are matched by it.
func (c *call) String() string {
	args := make([]string, len(c.args))
	for i, arg := range c.args {
		args[i] = arg.String()
	}
	switch {
	case c.name == "" || c.name == stockName:
		return args[0]
	case c.name == "in":
		return fmt.Sprintf("(%s IN (%s))", args[0], strings.Join(args[1:], ", "))
	case len(args) == 2 && !unicode.IsLetter(rune(c.name[0])):
		return fmt.Sprintf("(%s %s %s)", args[0], c.name, args[1])
	}
	return c.name + "(" + strings.Join(args, ", ") + ")"
}

// site is one place in a statement where an operator or function is used.
type site struct {
	ctx  *sql.Context
	name string
	args []sql.Expression
	// err is the first refusal at this site or any made from it.
	err *error
	// session marks a result that depends on the clock or the time zone, which
	// may differ when a view is next read.
	session bool
}

// bind runs build on operands that come from the engine.
func bind(ctx *sql.Context, name string, args []sql.Expression, build func(site) sql.Expression) (sql.Expression, error) {
	var err error
	s := site{ctx: ctx, name: name, args: make([]sql.Expression, len(args)), err: &err}
	for i, arg := range args {
		s.args[i] = operand(arg)
	}
	e := build(s)
	return e, err
}

// with is another use, from which this site's expression is made.
func (s site) with(name string, args ...sql.Expression) site {
	s.name, s.args = name, args
	return s
}

func (s site) inSession() site {
	s.session = true
	return s
}

// refuse fails the statement. It returns a stand-in, so that callers need not check.
func (s site) refuse(format string, args ...any) sql.Expression {
	*s.err = cmp.Or(*s.err, fmt.Errorf(format, args...))
	return null()
}

// fail is refuse with MySQL's number for the error.
func (s site) fail(code int, format string, args ...any) sql.Expression {
	return s.refuse("%w", vitess.NewSQLError(code, vitess.SSUnknownSQLState, format, args...))
}

func (s site) typ(i int) sql.Type        { return s.args[i].Type(s.ctx) }
func (s site) class(i int) sqltype.Class { return sqltype.ClassOf(s.typ(i)) }

// constant is argument i's value, if it is known now.
func (s site) constant(i int) (v any, ok bool) {
	literal, ok := s.args[i].(*expression.Literal)
	if !ok {
		return nil, false
	}
	return literal.Val, true
}

// invariant is argument i's value if it is the same for every row, and otherwise nil. It may
// depend on the clock or the time zone, so only a type may go by it. An error comes again when the rows are read.
func (s site) invariant(i int) any {
	if !columnless(s.ctx, s.args[i]) {
		return nil
	}
	v, _ := s.args[i].Eval(s.ctx, nil)
	return v
}

// node makes the site's expression from a function that evaluates the arguments itself.
func (s site) node(typ sql.Type, eval evaluator) *call {
	c := &call{name: s.name, args: slices.Clone(s.args), typ: typ, eval: eval, scale: -1}
	if sqltype.ClassOf(typ) == sqltype.Decimal {
		c.scale = sqltype.Fraction(typ)
	}
	for i, arg := range c.args {
		c.args[i] = Unrounded(arg)
	}
	return c
}

// HasSpareDigits tells whether Unrounded can change an expression's value.
func HasSpareDigits(e sql.Expression) bool {
	c, ok := e.(*call)
	return ok && c.scale >= 0
}

// Unrounded is e with all the decimals that were worked out, as MySQL hands it to the next operator.
func Unrounded(e sql.Expression) sql.Expression {
	c, ok := e.(*call)
	if !ok || c.scale < 0 {
		return e
	}
	whole := *c
	whole.scale = -1
	return &whole
}

// maxFolded keeps a plan from holding many long strings.
const maxFolded = 1 << 20

// fold evaluates a call on constants now, where a literal can stand for it.
func (s site) fold(c *call) sql.Expression {
	if s.session || *s.err != nil {
		return c
	}
	for _, arg := range c.args {
		if _, ok := arg.(*expression.Literal); !ok {
			return c
		}
	}
	v, err := Unrounded(c).Eval(s.ctx, nil)
	if d, ok := v.(*apd.Decimal); err != nil || ok && int(d.Exponent) != -c.scale || len(sqltype.String(c.typ, v)) > maxFolded {
		return c
	}
	if f, ok := v.(float64); ok && math.Abs(f) >= 1<<63 {
		return c // withinBigint must see that it was computed.
	}
	return expression.NewLiteral(v, c.typ)
}

// strict is the evaluator of a function that is NULL when any argument is.
func (s site) strict(compute func(values) (any, error)) evaluator {
	types := make([]sql.Type, len(s.args))
	for i := range types {
		if types[i] = s.operandType(i); s.isHexLiteral(i) {
			types[i] = hexLiteralType
		}
	}
	return func(ctx *sql.Context, args []sql.Expression, row sql.Row) (any, error) {
		v, size := values{ctx: ctx, types: types}, 0
		for i, arg := range args {
			value, err := arg.Eval(ctx, row)
			if value == nil || err != nil {
				return nil, err
			}
			if i < len(v.first) {
				v.first[i] = value
			} else if size += len(sqltype.String(types[i], value)); size > maxText {
				return tooLong{}, nil
			} else {
				v.rest = append(v.rest, value)
			}
		}
		return compute(v)
	}
}

// checked makes a strict function that can fail.
func (s site) checked(typ sql.Type, compute func(values) (any, error)) sql.Expression {
	return s.fold(s.node(typ, s.strict(compute)))
}

// pure makes a strict function that cannot.
func (s site) pure(typ sql.Type, compute func(values) any) sql.Expression {
	return s.checked(typ, func(v values) (any, error) { return compute(v), nil })
}

// values are a call's arguments for one row, none of them NULL. Passed by
// value, the usual few cost no allocation.
type values struct {
	ctx   *sql.Context
	types []sql.Type
	first [3]any
	rest  []any
}

func (v *values) count() int { return len(v.types) }

func (v *values) at(i int) any {
	if i < len(v.first) {
		return v.first[i]
	}
	return v.rest[i-len(v.first)]
}

func (v *values) text(i int) string             { return toText(v.types[i], v.at(i)) }
func (v *values) double(i int) float64          { return toDouble(v.ctx, v.types[i], v.at(i)) }
func (v *values) decimal(i int) *apd.Decimal    { return toDecimal(v.ctx, v.types[i], v.at(i)) }
func (v *values) integer(i int) sqltype.Integer { return toInteger(v.ctx, v.types[i], v.at(i)) }

// small reads a count or a position, held within a range where arithmetic on it is safe.
func (v *values) small(i int) int {
	n := v.integer(i)
	n.Magnitude = min(n.Magnitude, 1<<30)
	return int(int64(n.Bits()))
}

// smallOr is small for an optional argument.
func (v *values) smallOr(i, absent int) int {
	if i >= v.count() {
		return absent
	}
	return v.small(i)
}
