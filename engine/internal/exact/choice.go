package exact

import (
	"slices"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/types"
	"github.com/dolthub/vitess/go/sqltypes"

	"github.com/binlogsql/binlogsql/internal/sqltype"
)

// resultType is the type of a CASE or UNION column that may hold any of the expressions.
func (s site) resultType(exprs []sql.Expression) sql.Type {
	var known []sql.Type
	for _, e := range exprs {
		if t := e.Type(s.ctx); sqltype.ClassOf(t) > sqltype.Null {
			known = append(known, t)
		}
	}
	all := func(test func(sql.Type) bool) bool {
		return !slices.ContainsFunc(known, func(t sql.Type) bool { return !test(t) })
	}
	of := func(classes ...sqltype.Class) func(sql.Type) bool {
		return func(t sql.Type) bool { return slices.Contains(classes, sqltype.ClassOf(t)) }
	}
	var whole, fraction, scale int
	for _, t := range known {
		whole, fraction = max(whole, sqltype.Digits(t)), max(fraction, sqltype.Fraction(t))
		scale = max(scale, sqltype.DoubleScale(t))
	}
	switch {
	case len(known) == 0:
		return types.Null
	case slices.ContainsFunc(known, of(sqltype.Chars, sqltype.Enum, sqltype.Set)), slices.Contains(known, sql.Type(types.LongBlob)):
	case all(func(t sql.Type) bool { return sameType(t, known[0]) }):
		return known[0]
	case all(of(sqltype.Unsigned)):
		return types.Uint64
	case all(of(sqltype.Signed, sqltype.Unsigned)) && whole < 20 && !slices.ContainsFunc(known, types.IsBit):
		return types.Int64
	case all(of(sqltype.Signed, sqltype.Unsigned, sqltype.Decimal)):
		return sqltype.DecimalType(whole, fraction)
	case scale > types.DecimalTypeMaxScale && !slices.ContainsFunc(exprs, s.exceedsFloat):
		return types.Float32
	case all(of(sqltype.Signed, sqltype.Unsigned, sqltype.Decimal, sqltype.Double)):
		return sqltype.DoubleType(scale)
	case all(of(sqltype.Time)):
		return sqltype.TimeType(fraction)
	case all(types.IsTimestampType):
		return sqltype.TimestampType(fraction)
	case all(of(sqltype.Datetime, sqltype.Time)):
		return sqltype.DatetimeType(fraction)
	}
	return s.collation(exprs...).textType()
}

// exceedsFloat tells whether an expression can have a value that a FLOAT does not hold.
func (s site) exceedsFloat(e sql.Expression) bool {
	t := e.Type(s.ctx)
	if !sqltype.ClassOf(t).Integral() {
		return t.Type() != sqltypes.Float32 && t.Type() != sqltypes.Null
	}
	if literal, ok := e.(*expression.Literal); ok {
		n, _ := sqltype.IntegerOf(literal.Val)
		return n.Magnitude > 1<<24
	}
	return sqltype.Digits(t) > 8 || types.IsBit(t)
}

// plainIntegers makes BIT and YEAR arguments plain numbers, if all are of one of those types.
func (s site) plainIntegers() site {
	if t := s.resultType(s.args); types.IsBit(t) || types.IsYear(t) {
		for i, arg := range s.args {
			s.args[i] = s.as(arg, types.Uint64)
		}
	}
	return s
}

// choose makes a function that returns one of the arguments at the given places.
func (s site) choose(places []int, eval evaluator) sql.Expression {
	results := make([]sql.Expression, len(places))
	for i, place := range places {
		results[i] = s.args[place]
	}
	t := s.resultType(results)
	s = s.with(s.name, slices.Clone(s.args)...)
	for i, place := range places {
		s.args[place] = s.as(results[i], t)
	}
	return s.fold(s.node(t, eval))
}

func (s site) everyPlace() []int {
	places := make([]int, len(s.args))
	for i := range places {
		places[i] = i
	}
	return places
}

func coalesce(s site) sql.Expression {
	return s.plainIntegers().choose(s.everyPlace(), func(ctx *sql.Context, args []sql.Expression, row sql.Row) (any, error) {
		for _, arg := range args {
			if v, err := arg.Eval(ctx, row); v != nil || err != nil {
				return v, err
			}
		}
		return nil, nil
	})
}

// searchedCase takes pairs of a condition and a result, then the ELSE. IF is the case of one pair.
func searchedCase(s site) sql.Expression {
	last := len(s.args) - 1
	places := []int{last}
	for i := 0; i < last; i += 2 {
		if s.name == "if" && s.class(i) == sqltype.Document {
			s.args[i] = s.as(s.args[i], types.Float64)
		}
		s.args[i], places = s.truth(s.args[i]), append(places, i+1)
	}
	return s.choose(places, func(ctx *sql.Context, args []sql.Expression, row sql.Row) (any, error) {
		for i := 0; i < last; i += 2 {
			holds, err := args[i].Eval(ctx, row)
			if err != nil {
				return nil, err
			}
			if holds != nil && toTruth(nil, types.Int64, holds) {
				return args[i+1].Eval(ctx, row)
			}
		}
		return args[last].Eval(ctx, row)
	})
}

// simpleCase takes its subject first. MySQL does not compare JSON as JSON here.
func simpleCase(s site) sql.Expression {
	plain := func(e, other sql.Expression) sql.Expression {
		switch {
		case sqltype.ClassOf(e.Type(s.ctx)) != sqltype.Document:
			return e
		case sqltype.ClassOf(other.Type(s.ctx)).Numeric():
			return s.as(e, types.Float64)
		}
		return s.as(e, s.collationOf(e).textType())
	}
	subject, args := s.args[0], s.args[1:]
	for i := 0; i < len(args)-1; i += 2 {
		args[i] = s.compileAll(s.compare("=", plain(subject, args[i]), plain(args[i], subject)))
	}
	return searchedCase(s.with(s.name, args...))
}

func nullIf(s site) sql.Expression {
	result := s.args[0]
	if class := s.class(0); class == sqltype.Datetime || class == sqltype.Time || types.IsYear(s.typ(0)) {
		result = s.as(result, s.connectionText())
	}
	return searchedCase(s.with("if", s.compileAll(s.compare("=", s.args[0], s.args[1])), null(), result))
}

// extreme makes LEAST (-1) and GREATEST (1).
func extreme(wanted int) func(site) sql.Expression {
	return func(s site) sql.Expression {
		var dates, others bool
		for i, arg := range s.args {
			if s.class(i) == sqltype.Document {
				s.args[i] = s.as(arg, s.collationOf(arg).textType())
			}
			dates = dates || s.class(i) == sqltype.Datetime
			others = others || s.class(i) > sqltype.Null && s.class(i) < sqltype.Datetime
		}
		if dates && others {
			return s.extremeDate(wanted)
		}
		s = s.plainIntegers()
		order := sqltype.Order(s.resultType(s.args))
		return s.choose(s.everyPlace(), s.strict(func(v values) (any, error) {
			best := v.at(0)
			for i := 1; i < v.count(); i++ {
				sign, err := order(v.at(i), best)
				if err != nil {
					return nil, err
				}
				if sign*wanted > 0 || sign == 0 && wanted > 0 {
					best = v.at(i)
				}
			}
			return best, nil
		}))
	}
}

// extremeDate compares dates and text as dates, and gives text. If the winner is the zero date,
// for which text that is no date stands, MySQL compares them all as text.
func (s site) extremeDate(wanted int) sql.Expression {
	digits, withTime := 0, false
	text := s.collation(s.args...).textType()
	dates, texts := make([]sql.Expression, len(s.args)), make([]sql.Expression, len(s.args))
	for i, arg := range s.args {
		if s.class(i).Numeric() {
			return s.refuse("%s of a date and a number is not supported: CAST the number AS DATETIME", s.name)
		}
		withTime = withTime || s.class(i) == sqltype.Datetime && s.typ(i).Type() != sqltypes.Date
		digits = max(digits, s.clockDigits(i))
		dates[i], texts[i] = s.orZeroDate(s.as(arg, sqltype.DatetimeType(6)), i, false), s.as(arg, text)
	}
	t := sql.Type(types.Date)
	if withTime {
		t = sqltype.DatetimeType(digits)
	}
	winner := extreme(wanted)(s.with(s.name, dates...))
	isZero := s.with("is_zero", winner).pure(types.Boolean, func(v values) any {
		date, _ := v.date(0)
		return date == sqltype.Date{}
	})
	return searchedCase(s.with("if", isZero, extreme(wanted)(s.with(s.name, texts...)), s.as(s.as(winner, t), text)))
}
