package expr

import (
	"fmt"
	"math"
	"strings"

	"github.com/cockroachdb/apd/v3"

	"github.com/binlogsql/binlogsql/internal/sqltype"
)

// CastTarget is the type that a CAST names.
type CastTarget struct {
	// Name is the type's first word, such as DECIMAL or UNSIGNED. Charset is empty unless one is named.
	Name, Charset string
	// Length and Scale are the numbers in parentheses, or -1 where they are left out.
	Length, Scale int
}

func (t CastTarget) String() string {
	text := t.Name
	switch {
	case t.Length >= 0 && t.Scale >= 0:
		text += fmt.Sprintf("(%d, %d)", t.Length, t.Scale)
	case t.Length >= 0:
		text += fmt.Sprintf("(%d)", t.Length)
	}
	return strings.TrimSpace(text + " " + t.Charset)
}

func (t CastTarget) cast(s site) *Expr {
	if t.Name == "real" && s.env.RealAsFloat {
		t.Name = "float"
	}
	switch t.Name {
	case "signed":
		return s.numeric().withinBigint().pure(sqltype.Int64, func(v *values) sqltype.Value { return v.signed(0).Value() })
	case "unsigned":
		return s.numeric().withinBigint().pure(sqltype.Uint64, func(v *values) sqltype.Value { return v.integer(0).Value() })
	case "double", "real":
		s = s.numeric()
		return s.withLoop(conversionLoop(s.typ(0), sqltype.Float64)).pure(sqltype.Float64, func(v *values) sqltype.Value { return sqltype.DoubleValue(v.double(0)) })
	case "float":
		return s.numeric().checked(sqltype.Float32, func(v *values) (sqltype.Value, error) {
			f := v.double(0)
			if math.Abs(f) > math.MaxFloat32 {
				return sqltype.NullValue, s.outOfRange("FLOAT")
			}
			return sqltype.DoubleValue(float64(float32(f))), nil
		})
	case "decimal":
		return s.numeric().castDecimal(max(t.Length, 0), max(t.Scale, 0))
	case "char", "nchar":
		return s.castChars(t.Charset, t.Length)
	case "binary":
		return s.castBytes(t.Length)
	case "date":
		return dateOnly(s)
	case "datetime", "time":
		if t.Length > 6 {
			return s.refuse("Too-big precision %d specified for CAST: the maximum is 6", t.Length)
		}
		if t.Name == "time" {
			return s.castTime(max(t.Length, 0))
		}
		return s.castDatetime(max(t.Length, 0))
	case "json":
		return s.castJSON()
	}
	return s.refuse("CAST to %s is not supported", t.Name)
}

func (s site) castJSON() *Expr {
	if s.class(0) != sqltype.Chars {
		return s.pure(sqltype.JSON, func(v *values) sqltype.Value { return sqltype.TextValue(string(v.json(0))) })
	}
	return s.checked(sqltype.JSON, parseJSON)
}

// castDecimal gives the largest value of the type for one that is too large.
func (s site) castDecimal(precision, scale int) *Expr {
	if precision == 0 && scale == 0 {
		precision = 10
	}
	if precision > sqltype.MaxPrecision || scale > min(precision, sqltype.MaxScale) {
		return s.refuse("DECIMAL(%d,%d) is not a type: it has at most 65 digits, of which at most 30 follow the point", precision, scale)
	}
	t, limit := sqltype.DecimalType(precision-scale, scale), sqltype.PowerOfTen(precision)
	return s.readingDecimals(scale, func(s site) *Expr {
		return s.pure(t, func(v *values) sqltype.Value {
			value := v.rounded(0, t)
			if value.Tag == sqltype.Plain && (precision >= len(powersOfTen) || sqltype.SignedInteger(value.Word).Magnitude < uint64(powersOfTen[precision])) {
				return value
			}
			d := t.Decimal(value)
			if d.Coeff.Cmp(limit) >= 0 {
				d.Coeff.Sub(limit, apd.NewBigInt(1))
			}
			return t.DecimalValue(d)
		})
	})
}

func (s site) castBytes(length int) *Expr {
	encoding := s.encoding()
	if length > longConstant {
		s = s.amplifying()
	}
	return s.pure(collated{sqltype.BinaryCollation, implicit}.textType(), func(v *values) sqltype.Value {
		switch bytes := v.bytes(0, encoding); {
		case length > maxText:
			return tooLong
		case length > len(bytes):
			return v.built(append(append(v.buffer(), bytes...), make([]byte, length-len(bytes))...))
		case length >= 0:
			return sqltype.BytesValue(bytes[:length])
		default:
			return sqltype.BytesValue(bytes)
		}
	})
}

func (s site) castDatetime(digits int) *Expr {
	t := sqltype.DatetimeType(digits)
	if s.class(0) == sqltype.Datetime && s.typ(0).Fraction() <= digits {
		s = s.withLoop(wallClockLoop(0))
	}
	return s.pure(t, func(v *values) sqltype.Value {
		if date, ok := v.date(0); ok {
			return dateValue(roundDate(date, digits))
		}
		return sqltype.NullValue
	})
}

func (s site) castTime(digits int) *Expr {
	return s.pure(sqltype.TimeType(digits), func(v *values) sqltype.Value {
		span, ok := v.span(0)
		return spanValue(roundSpan(span, digits), ok)
	})
}

func dateOnly(s site) *Expr {
	return s.withLoop(conversionLoop(s.typ(0), sqltype.DateOnly)).pure(sqltype.DateOnly, func(v *values) sqltype.Value {
		date, ok := v.date(0)
		return dateValue(midnight(date), ok)
	})
}
