package expr

import (
	"math"
	"strings"

	"github.com/cockroachdb/apd/v3"

	"github.com/binlogsql/binlogsql/internal/sqltype"
)

// comparable converts two operands so that their keys compare as MySQL compares the operands. Where it can, it converts
// only a constant. The column then stays as it is stored, and a scan can use the condition to skip data.
func (s callSite) comparable(a, b *Expr) (*Expr, *Expr) {
	if a.invariant() && !b.invariant() {
		b, a = s.comparable(b, a)
		return a, b
	}
	s = s.subcall(s.name, a, b)
	if s.class(0).Numeric() || s.class(1).Numeric() {
		s = s.hexAsNumbers()
	}
	t, ok := s.comparisonType()
	switch scale := max(s.typ(0).DoubleScale(), s.typ(1).DoubleScale()); {
	case !ok:
		return null(), null()
	case t == sqltype.Float64 && scale <= sqltype.MaxScale:
		return s.toDecimals(s.convert(s.args[0], t), scale), s.toDecimals(s.convert(s.args[1], t), scale)
	case t.Class() == sqltype.Datetime && s.class(0) != sqltype.Null && s.class(1) != sqltype.Null:
		return s.comparableDates()
	}
	return s.convertForKeys(s.args[0], t), s.convertForKeys(s.args[1], t)
}

// convertForKeys is like convert, but does not convert an expression whose keys are already those of the type.
func (s callSite) convertForKeys(e *Expr, t sqltype.Type) *Expr {
	from := e.Type
	if from.Kind != sqltype.KindNull && sqltype.SameKeys(from, t) && from.Collation().Is(t.Collation()) && !e.isHexLiteral() {
		return e
	}
	return s.convert(e, t)
}

func (s callSite) comparableDates() (a, b *Expr) {
	left, right := s.typ(0), s.typ(1)
	if left.Class() == sqltype.Datetime && sqltype.SameKeys(left, right) {
		return s.args[0], s.args[1]
	}
	// Text that is compared with a DATE loses its time of day. It keeps it in IN, and where either operand is a
	// constant or a subquery.
	dayOnly := s.name != "in" && s.fromRow(0) && s.fromRow(1)
	a = s.comparedAsDate(s.args[0], dayOnly && right.Kind == sqltype.KindDate)
	b = s.comparedAsDate(s.args[1], dayOnly && left.Kind == sqltype.KindDate)
	if left.Class() == sqltype.Datetime && b.Op == OpConstant {
		if v, ok := s.env.exactDate(left, b.Value); ok {
			return s.args[0], Constant(left, v)
		}
	}
	return a, b
}

// exactDate converts a DATETIME value to another date type. It returns false unless every value of that type compares
// with the result as it does with the original.
func (env *Env) exactDate(t sqltype.Type, v sqltype.Value) (sqltype.Value, bool) {
	if v.IsNull() || v.Word == 0 {
		return v, true
	}
	date := sqltype.DateOfWord(v.Word)
	v = sqltype.WordValue(env.dateWordAs(t, date))
	if t.Kind == sqltype.KindTimestamp && (v.Word <= 0 || env.nearClockChange(v.Word)) {
		return v, false
	}
	return v, t.Date(v, env.Zone) == date
}

// fromRow tells whether argument i varies from row to row, and has no subquery.
func (s callSite) fromRow(i int) bool { return !s.args[i].invariant() && !s.args[i].HasSubquery() }

// comparedAsDate converts an operand of a comparison to DATETIME(6), and drops its time of day if dayOnly is set. As in
// MySQL, text that is no date is an error if it is a constant, and is otherwise the zero date.
func (s callSite) comparedAsDate(e *Expr, dayOnly bool) *Expr {
	t, class := sqltype.DatetimeType(6), e.Type.Class()
	if class == sqltype.Datetime || class == sqltype.Null {
		return s.convert(e, t)
	}
	if e.Op == OpConstant {
		converted := s.convert(e, t)
		if !e.Value.IsNull() && converted.Value.IsNull() {
			return s.refuse("Incorrect DATETIME value: '%s': write it as '2024-12-31' or '2024-12-31 23:59:59'", e.Type.Format(e.Value, s.env.Zone))
		}
		return converted
	}
	dayOnly, variant := dayOnly && class != sqltype.Time, "or zero"
	if dayOnly {
		variant = "day or zero"
	}
	return s.conversion(variant, e).perRow(t, func(v *rowArgs) sqltype.Value {
		date, _ := v.date(0)
		if dayOnly {
			date = midnight(date)
		}
		return date.Value()
	})
}

// comparisonType returns the type in which two arguments are compared. If only one is a constant, it must be on the
// right, and may be replaced by a converted constant. ok is false if the comparison was refused.
func (s callSite) comparisonType() (t sqltype.Type, ok bool) {
	left, right := s.class(0), s.class(1)
	either := func(class sqltype.Class) bool { return left == class || right == class }
	eitherKind := func(kind sqltype.Kind) bool { return s.typ(0).Kind == kind || s.typ(1).Kind == kind }
	year, times := eitherKind(sqltype.KindYear), isTemporal(left) || isTemporal(right)
	switch {
	case right == sqltype.Null:
		return s.typ(0), true
	case left == sqltype.Null:
		return s.typ(1), true
	case year && times:
		s.refuse("comparing a YEAR with a date or a time is not supported: take YEAR() of the date")
		return t, false
	case either(sqltype.Document) && (times || either(sqltype.Bytes) || year || eitherKind(sqltype.KindBit)):
		s.refuse("comparing JSON with a date, a time or a binary string is not supported: use ->> in place of ->")
		return t, false
	case either(sqltype.Document):
		return sqltype.JSON, true
	case isStringLike(left) && isStringLike(right):
		return s.collation(s.args...).textType(), true
	case left == sqltype.Time && s.isColumn(0) && right == sqltype.Datetime && s.args[1].invariant():
		return sqltype.TimeType(6), true
	case left == sqltype.Datetime && !right.Numeric(), right == sqltype.Datetime && !left.Numeric():
		return sqltype.DatetimeType(6), true
	case left == sqltype.Time && right == sqltype.Time:
		return sqltype.TimeType(6), true
	case s.isNonNullConstant(1) && s.readsAsLeft():
		if s.typ(0).Kind == sqltype.KindDate && !s.constants().isWholeDate(1) {
			// MySQL drops the time of day in some plans, and rounds a fraction into the day.
			s.refuse("comparing a DATE with a number that has a time of day or a fraction is not supported: write it as '2024-12-31 23:59:59'")
			return t, false
		}
		if left.Integral() {
			return bigint(left == sqltype.Unsigned), true
		}
		return s.typ(0), true
	case either(sqltype.Time) && (isStringLike(left) || isStringLike(right)):
		return s.collation(s.args...).textType(), true
	}
	return s.numberComparisonType(), true
}

func (v *rowArgs) isWholeDate(i int) bool {
	date, _ := v.anyDate(i)
	_, fraction := math.Modf(v.double(i))
	return date == midnight(date) && fraction == 0
}

// readsAsLeft tells whether MySQL converts the constant on the right to the type of the left operand, instead of
// converting both to a common type.
func (s callSite) readsAsLeft() bool {
	v, right, column := s.constants(), s.class(1), s.isColumn(0)
	switch left := s.class(0); {
	case left == sqltype.Datetime:
		_, ok := v.anyDate(1)
		return ok && column
	case left == sqltype.Time:
		span, ok := v.span(1)
		if right == sqltype.Chars {
			_, isDate := v.anyDate(1)
			return ok && column && (!isDate || strings.Contains(v.text(1), ":"))
		}
		return ok && column && right != sqltype.Double && max(span, -span) < maxSpan
	case right == sqltype.Double || right >= sqltype.Bytes || s.typ(0).Kind == sqltype.KindYear:
		return false
	case left.Integral():
		held := bigint(left == sqltype.Unsigned).Integer(v.integer(1).Value())
		return (column || right != sqltype.Chars) && held.Decimal().Cmp(v.decimal(1)) == 0
	case left == sqltype.Decimal:
		d := v.decimal(1)
		return sqltype.Round(d, s.typ(0).Fraction(), apd.RoundDown).Cmp(d) == 0
	}
	return false
}

func (s callSite) numberComparisonType() sqltype.Type {
	if s.isNonNullConstant(1) {
		v := s.constants()
		if s.class(0) == sqltype.Decimal && s.class(1) == sqltype.Chars {
			v.quiet = false
			s.args[1] = decimalConstant(v.decimal(1))
		} else if s.typ(0).Kind == sqltype.KindYear {
			if year, ok := v.shortYear(1); ok {
				s.args[1] = Integer(int64(year))
			}
		}
	}
	a, b := numberType(s.typ(0)), numberType(s.typ(1))
	switch left, right := a.Class(), b.Class(); {
	case left == sqltype.Double || right == sqltype.Double:
		return sqltype.Float64
	case left.Integral() && right.Integral():
		return sqltype.Int64 // Integers of any sign have the same keys, so only a date or a time is converted.
	}
	return withHeldScale(sqltype.DecimalType(max(a.Digits(), b.Digits()), max(a.Fraction(), b.Fraction())), max(a.HeldScale(), b.HeldScale()))
}

// shortYear reads a constant below 100 as a YEAR column would store it: 24 is 2024. The text '0' is 2000, but the
// number 0 stays 0.
func (v *rowArgs) shortYear(i int) (year int, ok bool) {
	n, text := v.integer(i), ""
	if v.types[i].class == sqltype.Chars {
		text = v.text(i)
	}
	if n.Magnitude == 0 && (len(text) == 4 || !strings.HasPrefix(text, "0")) {
		return 0, true
	}
	return fullYear(int(n.Magnitude)), !n.Negative && n.Magnitude < 100
}
