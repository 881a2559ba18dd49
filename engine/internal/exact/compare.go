package exact

import (
	"fmt"
	"math"
	"strings"

	"github.com/cockroachdb/apd/v3"
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/plan"
	"github.com/dolthub/go-mysql-server/sql/transform"
	"github.com/dolthub/go-mysql-server/sql/types"
	"github.com/dolthub/vitess/go/sqltypes"
	"github.com/go-mysql-org/go-mysql/mysql"

	"github.com/binlogsql/binlogsql/internal/sqltype"
)

// columnless tells whether an expression has the same value for every row.
func columnless(ctx *sql.Context, e sql.Expression) bool {
	return !transform.InspectExpr(ctx, e, func(_ *sql.Context, e sql.Expression) bool {
		if varying, ok := e.(sql.NonDeterministicExpression); ok && varying.IsNonDeterministic() {
			return true
		}
		switch e.(type) {
		case *call, *expression.Literal, *expression.SystemVar, *expression.UserVar, sql.FunctionExpression:
			return false
		}
		return len(e.Children()) == 0
	})
}

// comparable converts two operands to the type in which MySQL compares them.
// Where it can it converts only a constant, so that a column stays in view of
// the planner.
func (s site) comparable(a, b sql.Expression) (sql.Expression, sql.Expression) {
	if columnless(s.ctx, a) && !columnless(s.ctx, b) {
		b, a = s.comparable(b, a)
		return a, b
	}
	s = s.with(s.name, a, b)
	if s.class(0).Numeric() || s.class(1).Numeric() {
		s = s.numeric()
	}
	t := s.comparisonType()
	if t == nil {
		return a, b
	}
	a, b = s.as(s.args[0], t), s.as(s.args[1], t)
	scale := max(sqltype.DoubleScale(s.typ(0)), sqltype.DoubleScale(s.typ(1)))
	if t == types.Float64 && scale <= types.DecimalTypeMaxScale {
		return s.toDecimals(a, scale), s.toDecimals(b, scale)
	}
	if sqltype.ClassOf(t) == sqltype.Datetime {
		// Text loses its time of day beside a DATE, but not in IN, nor where either is a constant or a subquery.
		dayOnly := s.name != "in" && s.fromRow(0) && s.fromRow(1)
		a, b = s.orZeroDate(a, 0, dayOnly && types.IsDateType(s.typ(1))), s.orZeroDate(b, 1, dayOnly && types.IsDateType(s.typ(0)))
	}
	return Unrounded(a), Unrounded(b)
}

// toDecimals rounds a number as a DOUBLE. A FLOAT(7,2) equals 12.34, although it holds 12.34000015.
func (s site) toDecimals(e sql.Expression, scale int) sql.Expression {
	return s.with(fmt.Sprint("round_", scale), e).pure(types.Float64, func(v values) any { return roundDouble(v.double(0), scale, math.RoundToEven) })
}

// fromRow tells whether argument i is computed from the row alone.
func (s site) fromRow(i int) bool {
	return !columnless(s.ctx, s.args[i]) && !transform.InspectExpr(s.ctx, s.args[i], func(_ *sql.Context, e sql.Expression) bool {
		_, ok := e.(*plan.Subquery)
		return ok
	})
}

// orZeroDate deals with text that is no date: MySQL refuses a constant, and
// takes anything else for the zero date.
func (s site) orZeroDate(converted sql.Expression, i int, dayOnly bool) sql.Expression {
	if class := s.class(i); class == sqltype.Datetime || class == sqltype.Null {
		return converted
	}
	if literal, ok := converted.(*expression.Literal); ok {
		if v, _ := s.constant(i); v != nil && literal.Val == nil {
			return s.refuse("Incorrect DATETIME value: '%s': write it as '2024-12-31' or '2024-12-31 23:59:59'", sqltype.String(s.typ(i), v))
		}
		return converted
	}
	dayOnly = dayOnly && s.class(i) != sqltype.Time
	return s.with("", s.args[i]).inSession().pure(converted.Type(s.ctx), func(v values) any {
		date, _ := v.date(0)
		if dayOnly {
			date = midnight(date)
		}
		return date.Value()
	})
}

func stringy(class sqltype.Class) bool { return class >= sqltype.Chars && class <= sqltype.Set }

// comparisonType is for two arguments, with any constant on the right. It is
// nil where there is nothing to convert.
func (s site) comparisonType() sql.Type {
	left, right := s.class(0), s.class(1)
	either := func(class sqltype.Class) bool { return left == class || right == class }
	constant, known := s.constant(1)
	_, column := s.args[0].(*expression.GetField)
	year := types.IsYear(s.typ(0)) || types.IsYear(s.typ(1))
	switch {
	case either(sqltype.Other):
		return nil
	case right == sqltype.Null:
		return s.typ(0)
	case left == sqltype.Null:
		return s.typ(1)
	case year && (either(sqltype.Datetime) || either(sqltype.Time)):
		s.refuse("comparing a YEAR with a date or a time is not supported: take YEAR() of the date")
		return nil
	case either(sqltype.Document) && (either(sqltype.Datetime) || either(sqltype.Time) || either(sqltype.Bytes) || year || types.IsBit(s.typ(0)) || types.IsBit(s.typ(1))):
		s.refuse("comparing JSON with a date, a time or a binary string is not supported: use ->> in place of ->")
		return nil
	case either(sqltype.Document):
		return types.JSON
	case stringy(left) && stringy(right):
		c := s.collation(s.args...)
		if t, ok := s.typ(0).(sql.StringType); ok && sqltype.CollationOf(t).Is(c.Collation) && (known || sameType(t, s.typ(1))) {
			return t
		}
		return c.textType()
	case left == sqltype.Datetime && !right.Numeric():
		if s.typ(0).Type() != sqltypes.Date && columnless(s.ctx, s.args[1]) || sameType(s.typ(0), s.typ(1)) {
			return s.typ(0)
		}
		return sqltype.DatetimeType(6)
	case left == sqltype.Time && column && right == sqltype.Datetime && columnless(s.ctx, s.args[1]):
		return sqltype.TimeType(6)
	case right == sqltype.Datetime && !left.Numeric():
		return sqltype.DatetimeType(6)
	case left == sqltype.Time && right == sqltype.Time:
		return sqltype.TimeType(6)
	case known && constant != nil && s.readsAsLeft(constant):
		if types.IsDateType(s.typ(0)) && !isWholeDate(s.ctx, s.typ(1), constant) {
			// MySQL drops the time of day in some plans, and rounds a fraction into the day.
			s.refuse("comparing a DATE with a number that has a time of day or a fraction is not supported: write it as '2024-12-31 23:59:59'")
			return nil
		}
		if left == sqltype.Datetime {
			return sqltype.DatetimeType(6)
		}
		return s.typ(0)
	case either(sqltype.Time) && (stringy(left) || stringy(right)):
		return s.collation(s.args...).textType()
	}
	return s.numberComparisonType()
}

func isWholeDate(ctx *sql.Context, t sql.Type, number any) bool {
	date, _ := toDate(ctx, t, number)
	_, fraction := math.Modf(toDouble(ctx, t, number))
	return date == midnight(date) && fraction == 0
}

// readsAsLeft tells whether MySQL takes a constant for a value of the other side's type.
func (s site) readsAsLeft(constant any) bool {
	t := s.typ(1)
	_, column := s.args[0].(*expression.GetField)
	switch left := s.class(0); {
	case left == sqltype.Datetime:
		_, ok := toDate(s.ctx, t, constant)
		return ok && column
	case left == sqltype.Time:
		span, ok := toSpan(s.ctx, t, constant)
		if s.class(1) == sqltype.Chars {
			_, isDate := toDate(s.ctx, t, constant)
			return ok && column && (!isDate || strings.Contains(sqltype.String(t, constant), ":"))
		}
		return ok && column && s.class(1) != sqltype.Double && max(span, -span) < maxSpan
	case s.class(1) == sqltype.Double || s.class(1) >= sqltype.Bytes || types.IsYear(s.typ(0)):
		return false
	case left.Integral():
		if !column && s.class(1) == sqltype.Chars {
			return false
		}
		held, _ := sqltype.IntegerOf(integerValue(s.typ(0), toInteger(nil, t, constant)))
		return held.Decimal().Cmp(toDecimal(nil, t, constant)) == 0
	case left == sqltype.Decimal:
		d := toDecimal(nil, t, constant)
		return sqltype.Round(d, sqltype.Fraction(s.typ(0)), apd.RoundDown).Cmp(d) == 0
	}
	return false
}

func (s site) numberComparisonType() sql.Type {
	a, b := numberType(s.typ(0)), numberType(s.typ(1))
	if constant, known := s.constant(1); known && constant != nil {
		if s.class(0) == sqltype.Decimal && s.class(1) == sqltype.Chars {
			b = sqltype.DecimalType(35, 30)
		}
		if year, ok := shortYear(s.typ(1), constant); ok && types.IsYear(a) {
			s.args[1], b = integerLiteral(year), types.Int64
		}
	}
	switch left, right := sqltype.ClassOf(a), sqltype.ClassOf(b); {
	case left == sqltype.Double || right == sqltype.Double:
		return types.Float64
	case sameType(s.typ(0), s.typ(1)):
		return a
	case left == right && left.Integral():
		return bigint(left == sqltype.Unsigned)
	case left.Integral() && right.Integral() && max(sqltype.Digits(a), sqltype.Digits(b)) < 20:
		return types.Int64
	}
	return sqltype.DecimalType(max(sqltype.Digits(a), sqltype.Digits(b)), max(sqltype.Fraction(a), sqltype.Fraction(b)))
}

// shortYear reads a constant below 100 as a YEAR column would store it. The text '0' is 2000, and the number 0 stays.
func shortYear(t sql.Type, constant any) (year int, ok bool) {
	n := toInteger(nil, t, constant)
	text, _ := constant.(string)
	if n.Magnitude == 0 && (len(text) == 4 || !strings.HasPrefix(text, "0")) {
		return 0, true
	}
	return fullYear(int(n.Magnitude)), !n.Negative && n.Magnitude < 100
}

// comparison is =, <, <=, >, >= and <=>, as the engine's own nodes, which its planner knows.
func comparison(s site) sql.Expression {
	left, leftIsRow := s.args[0].(expression.Tuple)
	right, rightIsRow := s.args[1].(expression.Tuple)
	if leftIsRow && rightIsRow && len(left) == len(right) {
		return s.compareRows(left, right)
	}
	if leftIsRow || rightIsRow {
		return s.fail(mysql.ER_OPERAND_COLUMNS, "Operand should contain %d column(s)", max(len(left), 1))
	}
	a, b := s.comparable(s.args[0], s.args[1])
	var e sql.Expression
	switch s.name {
	case "=":
		e = expression.NewEquals(a, b)
	case "<":
		e = expression.NewLessThan(a, b)
	case "<=":
		e = expression.NewLessThanOrEqual(a, b)
	case ">":
		e = expression.NewGreaterThan(a, b)
	case ">=":
		e = expression.NewGreaterThanOrEqual(a, b)
	default:
		e = expression.NewNullSafeEquals(a, b)
	}
	if columnless(s.ctx, e) {
		return s.compile(e) // It becomes a literal if it can.
	}
	return e
}

func (s site) compare(operator string, a, b sql.Expression) sql.Expression {
	return comparison(s.with(operator, operand(a), operand(b)))
}

func (s site) compareRows(left, right []sql.Expression) sql.Expression {
	if len(left) == 1 {
		return s.compare(s.name, left[0], right[0])
	}
	rest := s.compareRows(left[1:], right[1:])
	if s.name == "=" || s.name == "<=>" {
		return expression.NewAnd(s.compare(s.name, left[0], right[0]), rest)
	}
	return expression.NewOr(s.compare(s.name[:1], left[0], right[0]), expression.NewAnd(s.compare("=", left[0], right[0]), rest))
}

// compile replaces one of the engine's comparisons, which ignore PAD SPACE,
// cannot read partly zero dates and take a stack trace for each NULL.
func (s site) compile(e sql.Expression) sql.Expression {
	var name string
	switch e.(type) {
	case *expression.Equals:
		name = "="
	case *expression.LessThan:
		name = "<"
	case *expression.LessThanOrEqual:
		name = "<="
	case *expression.GreaterThan:
		name = ">"
	case *expression.GreaterThanOrEqual:
		name = ">="
	case *expression.NullSafeEquals:
		name = "<=>"
	default:
		return e
	}
	s = s.with(name, e.Children()...)
	if s.class(0) == sqltype.Other || s.class(1) == sqltype.Other {
		return e
	}
	if !sameType(s.typ(0), s.typ(1)) {
		a, b := s.comparable(s.args[0], s.args[1])
		s = s.with(name, a, b)
	}
	order, nullSafe := sqltype.Order(s.typ(0)), name == "<=>"
	if name == "=" || nullSafe {
		order = sqltype.Equality(s.typ(0))
	}
	holds := [3]bool{strings.Contains(name, "<") && !nullSafe, strings.Contains(name, "="), strings.Contains(name, ">") && !nullSafe}
	return s.fold(s.node(types.Boolean, func(ctx *sql.Context, args []sql.Expression, row sql.Row) (any, error) {
		a, err := args[0].Eval(ctx, row)
		if err != nil || a == nil && !nullSafe {
			return nil, err
		}
		b, err := args[1].Eval(ctx, row)
		if err != nil || b == nil && !nullSafe {
			return nil, err
		}
		sign, err := order(a, b)
		return holds[min(max(sign, -1), 1)+1], err
	}))
}

// compileAll compiles the comparisons under a condition's logical operators.
// Those deeper down were compiled as they were bound.
func (s site) compileAll(e sql.Expression) sql.Expression {
	switch e := e.(type) {
	case *expression.And:
		return expression.NewAnd(s.compileAll(e.LeftChild), s.compileAll(e.RightChild))
	case *expression.Or:
		return expression.NewOr(s.compileAll(e.LeftChild), s.compileAll(e.RightChild))
	case *expression.Not:
		return expression.NewNot(s.compileAll(e.Child))
	}
	return s.compile(e)
}
