package expr

import (
	"slices"

	"github.com/binlogsql/binlogsql/internal/sqltype"
)

// resultType returns the type that can hold any of the expressions, as for the result of a CASE or a column of a UNION.
func (s callSite) resultType(exprs []*Expr) sqltype.Type {
	var known []sqltype.Type
	var whole, fraction, held, scale int
	for _, e := range exprs {
		if t := e.Type; t.Kind != sqltype.KindNull {
			known = append(known, t)
			whole, fraction = max(whole, t.Digits()), max(fraction, t.Fraction())
			held, scale = max(held, t.HeldScale()), max(scale, t.DoubleScale())
		}
	}
	some := func(test func(sqltype.Type) bool) bool { return slices.ContainsFunc(known, test) }
	all := func(test func(sqltype.Type) bool) bool { return !some(func(t sqltype.Type) bool { return !test(t) }) }
	of := func(classes ...sqltype.Class) func(sqltype.Type) bool {
		return func(t sqltype.Type) bool { return slices.Contains(classes, t.Class()) }
	}
	kind := func(kind sqltype.Kind) func(sqltype.Type) bool {
		return func(t sqltype.Type) bool { return t.Kind == kind }
	}
	switch {
	case len(known) == 0:
		return sqltype.Type{}
	case some(of(sqltype.Chars, sqltype.Enum, sqltype.Set)), some(sqltype.LongBlob.Equal):
	case all(known[0].Equal):
		return known[0]
	case all(of(sqltype.Unsigned)):
		return sqltype.Uint64
	case all(of(sqltype.Signed, sqltype.Unsigned)) && whole < 20 && !some(kind(sqltype.KindBit)):
		return sqltype.Int64
	case all(of(sqltype.Signed, sqltype.Unsigned, sqltype.Decimal)):
		return withHeldScale(sqltype.DecimalType(whole, fraction), held)
	case scale > sqltype.MaxScale && !slices.ContainsFunc(exprs, exceedsFloat):
		return sqltype.Float32
	case all(of(sqltype.Signed, sqltype.Unsigned, sqltype.Decimal, sqltype.Double)):
		return sqltype.DoubleType(scale)
	case all(of(sqltype.Time)):
		return sqltype.TimeType(fraction)
	case all(kind(sqltype.KindTimestamp)):
		return sqltype.TimestampType(fraction)
	case all(of(sqltype.Datetime, sqltype.Time)):
		return sqltype.DatetimeType(fraction)
	}
	return s.collation(exprs...).textType()
}

// exceedsFloat tells whether an expression can have a value that a FLOAT does not hold.
func exceedsFloat(e *Expr) bool {
	switch t := e.Type; {
	case !t.Class().Integral():
		return t.Kind != sqltype.KindFloat && t.Kind != sqltype.KindNull
	case e.Op == OpConstant:
		return t.Integer(e.Value).Magnitude > 1<<24
	default:
		return t.Digits() > 8 || t.Kind == sqltype.KindBit
	}
}

// allAs converts every argument.
func (s callSite) allAs(t sqltype.Type) callSite {
	s.args = mapExprs(s.args, func(arg *Expr) *Expr { return s.convert(arg, t) })
	return s
}

// inResultType converts all arguments to their common type, for a function that returns one of them. BIT and YEAR
// become plain numbers.
func (s callSite) inResultType() callSite {
	t := s.resultType(s.args)
	if t.Kind == sqltype.KindBit || t.Kind == sqltype.KindYear {
		t = sqltype.Uint64
	}
	return s.allAs(t)
}

// asOwnText converts an expression to a string in the expression's own collation.
func (s callSite) asOwnText(e *Expr) *Expr { return s.convert(e, s.collationOf(e).textType()) }

func coalesce(s callSite) *Expr {
	s = s.inResultType()
	return s.branching(s.typ(0), (*branches).firstPresent)
}

// searchedCase binds CASE WHEN. Its arguments are pairs of a condition and a result, and then the ELSE. IF has the same
// form, with one pair.
func searchedCase(s callSite) *Expr {
	last := len(s.args) - 1
	results := []*Expr{s.args[last]}
	for i := 1; i < last; i += 2 {
		results = append(results, s.args[i])
	}
	t := s.resultType(results)
	args := make([]*Expr, len(s.args))
	for i, arg := range s.args {
		switch {
		case i%2 == 1 || i == last:
			args[i] = s.convert(arg, t)
		case s.name == "if" && s.class(i) == sqltype.Document:
			args[i] = s.truth(s.convert(arg, sqltype.Float64))
		default:
			args[i] = s.truth(arg)
		}
	}
	return s.subcall("case", args...).branching(t, (*branches).searched)
}

// simpleCase binds CASE subject WHEN, whose first argument is the subject. Here MySQL compares JSON as a number or as
// text, and not as JSON.
func simpleCase(s callSite) *Expr {
	return sharingFirst(func(s callSite) *Expr {
		plain := func(e, other *Expr) *Expr {
			switch {
			case e.Type.Class() != sqltype.Document:
				return e
			case other.Type.Class().Numeric():
				return s.convert(e, sqltype.Float64)
			}
			return s.asOwnText(e)
		}
		subject, args := s.args[0], slices.Clone(s.args[1:])
		for i := 0; i < len(args)-1; i += 2 {
			args[i] = s.compare("=", plain(subject, args[i]), plain(args[i], subject))
		}
		return searchedCase(s.subcall("case", args...))
	})(s)
}

func nullIf(s callSite) *Expr {
	result := s.args[0]
	if isTemporal(s.class(0)) || s.typ(0).Kind == sqltype.KindYear {
		result = s.convert(result, s.connectionText())
	}
	return searchedCase(s.subcall("if", s.compare("=", s.args[0], s.args[1]), null(), result))
}

// extreme returns the builder of LEAST, if wanted is -1, or of GREATEST, if it is 1.
func extreme(wanted int) builder {
	return func(s callSite) *Expr {
		var dates, others bool
		for i, arg := range s.args {
			if s.class(i) == sqltype.Document {
				s.args[i] = s.asOwnText(arg)
			}
			dates = dates || s.class(i) == sqltype.Datetime
			others = others || s.class(i) > sqltype.Null && s.class(i) < sqltype.Datetime
		}
		if dates && others {
			return s.extremeDate(wanted)
		}
		s = s.inResultType()
		order := s.typ(0).Order()
		if t := s.typ(0); !t.Textual() && t.Class() != sqltype.Double && !t.UnsignedWords() {
			s = s.withLoop(extremeLoop(wanted))
		}
		return s.perRowOrError(s.typ(0), func(v *rowArgs) (sqltype.Value, error) {
			best := v.at(0)
			for _, other := range v.args[1:] {
				sign, err := order(other, best)
				if err != nil {
					return sqltype.NullValue, err
				}
				if sign*wanted > 0 || sign == 0 && wanted > 0 {
					best = other
				}
			}
			return best, nil
		})
	}
}

func extremeLoop(wanted int) fastLoop {
	invert := -bit(wanted < 0) // Inverting all bits reverses the order of words, so that max can find the least.
	return func(c *callEvaluator, rows []int32) {
		copyWords(c, rows)
		result := c.result.Words
		for _, v := range c.vectors[1:] {
			for _, row := range rows {
				result[row] = max(result[row]^invert, v.Words[row]^invert) ^ invert
			}
		}
	}
}

// extremeDate binds LEAST or GREATEST of dates and text. They are compared as dates, and the result is text. Text that
// is no date counts as the zero date, and if the zero date wins, MySQL compares all the arguments as text instead.
func (s callSite) extremeDate(wanted int) *Expr {
	digits, withTime := 0, false
	text := s.collation(s.args...).textType()
	dates := make([]*Expr, len(s.args))
	for i, arg := range s.args {
		if s.class(i).Numeric() {
			return s.refuse("%s of a date and a number is not supported: CAST the number AS DATETIME", s.name)
		}
		withTime = withTime || s.class(i) == sqltype.Datetime && s.typ(i).Kind != sqltype.KindDate
		digits = max(digits, s.clockDigits(i))
		dates[i] = s.comparedAsDate(arg, false)
	}
	t := sqltype.DateOnly
	if withTime {
		t = sqltype.DatetimeType(digits)
	}
	winner := extreme(wanted)(s.subcall(s.name, dates...))
	isZero := Compare("=", winner, Constant(winner.Type, sqltype.Date{}.Value()))
	return searchedCase(s.subcall("if", isZero, extreme(wanted)(s.allAs(text)), s.convert(s.convert(winner, t), text)))
}
