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

func (t CastTarget) cast(s callSite) *Expr {
	if t.Name == "real" && s.env.RealAsFloat {
		t.Name = "float"
	}
	switch t.Name {
	case "signed":
		return s.hexAsNumbers().withinBigint().perRow(sqltype.Int64, func(v *rowArgs) sqltype.Value { return v.signed(0).Value() })
	case "unsigned":
		return s.hexAsNumbers().withinBigint().perRow(sqltype.Uint64, func(v *rowArgs) sqltype.Value { return v.integer(0).Value() })
	case "double", "real":
		s = s.hexAsNumbers()
		return s.withLoop(conversionLoop(s.typ(0), sqltype.Float64)).perRow(sqltype.Float64, func(v *rowArgs) sqltype.Value { return sqltype.DoubleValue(v.double(0)) })
	case "float":
		return s.hexAsNumbers().perRowOrError(sqltype.Float32, func(v *rowArgs) (sqltype.Value, error) {
			f := v.double(0)
			if math.Abs(f) > math.MaxFloat32 {
				return sqltype.NullValue, s.outOfRange("FLOAT")
			}
			return sqltype.DoubleValue(float64(float32(f))), nil
		})
	case "decimal":
		return s.hexAsNumbers().castDecimal(max(t.Length, 0), max(t.Scale, 0))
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

func (s callSite) castJSON() *Expr {
	if s.class(0) != sqltype.Chars {
		return s.perRow(sqltype.JSON, func(v *rowArgs) sqltype.Value { return sqltype.TextValue(string(v.json(0))) })
	}
	return s.perRowOrError(sqltype.JSON, parseJSON)
}

// castDecimal binds a CAST to DECIMAL. As in MySQL, a value that is too large becomes the largest value of the type.
func (s callSite) castDecimal(precision, scale int) *Expr {
	if precision == 0 && scale == 0 {
		precision = 10
	}
	if precision > sqltype.MaxPrecision || scale > min(precision, sqltype.MaxScale) {
		return s.refuse("DECIMAL(%d,%d) is not a type: it has at most 65 digits, of which at most 30 follow the point", precision, scale)
	}
	t, limit := sqltype.DecimalType(precision-scale, scale), sqltype.PowerOfTen(precision)
	return s.readingDecimals(scale, func(s callSite) *Expr {
		return s.perRow(t, func(v *rowArgs) sqltype.Value {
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

func (s callSite) castBytes(length int) *Expr {
	encoding := s.encoding()
	if length > longConstant {
		s = s.amplifying()
	}
	return s.perRow(collated{sqltype.BinaryCollation, implicit}.textType(), func(v *rowArgs) sqltype.Value {
		switch bytes := v.bytes(0, encoding); {
		case length > MaxResult:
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

func (s callSite) castDatetime(digits int) *Expr {
	t := sqltype.DatetimeType(digits)
	if s.class(0) == sqltype.Datetime && s.typ(0).Fraction() <= digits {
		s = s.withLoop(wallClockLoop(0))
	}
	return s.perRow(t, func(v *rowArgs) sqltype.Value {
		if date, ok := v.date(0); ok {
			return dateValue(roundDate(date, digits))
		}
		return sqltype.NullValue
	})
}

func (s callSite) castTime(digits int) *Expr {
	return s.perRow(sqltype.TimeType(digits), func(v *rowArgs) sqltype.Value {
		span, ok := v.span(0)
		return spanValue(roundSpan(span, digits), ok)
	})
}

func dateOnly(s callSite) *Expr {
	return s.withLoop(conversionLoop(s.typ(0), sqltype.DateOnly)).perRow(sqltype.DateOnly, func(v *rowArgs) sqltype.Value {
		date, ok := v.date(0)
		return dateValue(midnight(date), ok)
	})
}
