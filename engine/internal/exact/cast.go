package exact

import (
	"math"
	"strconv"
	"strings"

	"github.com/cockroachdb/apd/v3"
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/types"
	"github.com/dolthub/vitess/go/sqltypes"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/binlogsql/binlogsql/internal/jsontext"
	"github.com/binlogsql/binlogsql/internal/sqltype"
)

func null() sql.Expression { return expression.NewLiteral(nil, types.Null) }

// operand undoes what the engine does to literals and function arguments: it
// types 200 as TINYINT UNSIGNED, gives a long integer 30 decimals, and names arguments.
func operand(e sql.Expression) sql.Expression {
	switch e := e.(type) {
	case *expression.Alias:
		if e.Id() == 0 {
			return operand(e.Child)
		}
	case *expression.Literal:
		switch v := e.Val.(type) {
		case uint8, uint16, uint32:
			if sqltype.ClassOf(e.Typ) == sqltype.Unsigned {
				return expression.NewLiteral(int64(toInteger(nil, e.Typ, v).Magnitude), types.Int64)
			}
		case *apd.Decimal:
			if e.Typ == types.InternalDecimalType {
				return expression.NewLiteral(v, sqltype.DecimalType(max(int(v.NumDigits())+int(v.Exponent), 1), max(int(-v.Exponent), 0)))
			}
		}
	}
	return e
}

// as converts an expression implicitly. It loses nothing that type to can hold, and does not round.
func (s site) as(e sql.Expression, to sql.Type) sql.Expression {
	from := e.Type(s.ctx)
	if sameType(from, to) || sqltype.ClassOf(from) == sqltype.Other {
		return e
	}
	s = s.with("", e)
	class := sqltype.ClassOf(to)
	if class.Numeric() {
		s = s.numeric()
	}
	s.session = class == sqltype.Datetime && sqltype.ClassOf(from) == sqltype.Time
	return s.checked(to, func(v values) (any, error) { return v.convert(0, to, class) })
}

// stored converts e as MySQL does for a column of a UNION or a window. There a YEAR beside text is plain digits,
// and a DOUBLE with a fixed number of decimals is rounded to them.
func (s site) stored(e sql.Expression, to sql.Type) sql.Expression {
	switch from, class := e.Type(s.ctx), sqltype.ClassOf(to); {
	case types.IsBit(from) && stringy(class):
		s.refuse("a column that holds both BIT values and text is not supported: write bit_column + 0")
	case types.IsYear(from) && !types.IsYear(to):
		e = s.as(e, types.Uint64)
	case sqltype.IsFixedDouble(to):
		e = s.toDecimals(e, sqltype.DoubleScale(to))
	}
	return s.as(e, to)
}

// sameType is stricter than Equals, which overlooks collations, BOOLEAN and the decimals of a FLOAT.
func sameType(a, b sql.Type) bool {
	return a.Equals(b) && a.String() == b.String() && sqltype.DoubleScale(a) == sqltype.DoubleScale(b)
}

func (v *values) convert(i int, to sql.Type, class sqltype.Class) (any, error) {
	switch class {
	case sqltype.Signed, sqltype.Unsigned:
		return integerValue(to, v.integer(i)), nil
	case sqltype.Decimal:
		return v.decimal(i), nil
	case sqltype.Double:
		if to.Type() == sqltypes.Float32 {
			return float32(v.double(i)), nil
		}
		return v.double(i), nil
	case sqltype.Bytes:
		if bytes, ok := v.at(i).([]byte); ok {
			return bytes, nil
		}
		return append([]byte{}, v.bytes(i, sqltype.CollationOf(v.types[i]))...), nil
	case sqltype.Chars:
		if _, ok := v.at(i).(string); ok {
			return v.at(i), nil
		}
		if irregular, ok := v.at(i).(sqltype.Irregular); ok && irregular.In(sqltype.CollationOf(to)) {
			return irregular, nil
		}
		if bytes, ok := v.at(i).([]byte); ok {
			// Bytes beside a latin1 column are read as latin1.
			if c := (collated{Collation: sqltype.CollationOf(to)}); !c.Charset.IsUTF8() {
				text, _ := decode(c, bytes)
				return c.FromExact(text), nil
			}
		}
		return strings.Clone(v.text(i)), nil
	case sqltype.Datetime:
		if _, ok := sqltype.DateOf(v.at(i)); ok {
			return v.at(i), nil
		}
		return dateValue(v.date(i)), nil
	case sqltype.Time:
		return spanValue(v.span(i)), nil
	case sqltype.Document:
		return toJSON(v.types[i], v.at(i))
	}
	return v.at(i), nil
}

// cast is CAST and CONVERT.
func cast(target *ast.ConvertType) func(site) sql.Expression {
	number := func(v *ast.SQLVal, absent int) int {
		if v == nil {
			return absent
		}
		n, _ := strconv.ParseInt(string(v.Val), 10, 32)
		return int(n)
	}
	length := number(target.Length, -1)
	return func(s site) sql.Expression {
		name := strings.ToLower(target.Type)
		if mode := sql.LoadSqlMode(s.ctx); name == "real" && (mode.ModeEnabled(sql.RealAsFloat) || mode.ModeEnabled(sql.ANSI)) {
			name = "float"
		}
		switch name {
		case "signed":
			return s.numeric().withinBigint().pure(types.Int64, func(v values) any { return int64(v.signed(0).Bits()) })
		case "unsigned":
			return s.numeric().withinBigint().pure(types.Uint64, func(v values) any { return v.integer(0).Bits() })
		case "double", "real":
			return s.numeric().pure(types.Float64, func(v values) any { return v.double(0) })
		case "float":
			return s.numeric().checked(types.Float32, func(v values) (any, error) {
				if math.Abs(v.double(0)) > math.MaxFloat32 {
					return nil, s.outOfRange("FLOAT")
				}
				return float32(v.double(0)), nil
			})
		case "decimal":
			return s.numeric().castDecimal(number(target.Length, 10), number(target.Scale, 0))
		case "char", "nchar":
			return s.castChars(target.Charset, length)
		case "binary":
			return s.castBytes(length)
		case "date":
			return dateOnly(s)
		case "datetime", "time":
			if length > 6 {
				return s.refuse("Too-big precision %d specified for CAST: the maximum is 6", length)
			}
			if name == "time" {
				return s.castTime(max(length, 0))
			}
			return s.castDatetime(max(length, 0))
		case "json":
			if s.class(0) == sqltype.Chars {
				return s.checked(types.JSON, func(v values) (any, error) { return jsontext.Parse(v.text(0)) })
			}
			return s.checked(types.JSON, func(v values) (any, error) { return toJSON(v.types[0], v.at(0)) })
		}
		return s.refuse("CAST to %s is not supported", target.Type)
	}
}

func (s site) castDecimal(precision, scale int) sql.Expression {
	if precision == 0 && scale == 0 {
		precision = 10
	}
	if precision > types.DecimalTypeMaxPrecision || scale > min(precision, types.DecimalTypeMaxScale) {
		return s.refuse("DECIMAL(%d,%d) is not a type: it has at most 65 digits, of which at most 30 follow the point", precision, scale)
	}
	limit := sqltype.PowerOfTen(precision)
	return s.pure(sqltype.DecimalType(precision-scale, scale), func(v values) any {
		d := sqltype.Round(v.decimal(0), scale, apd.RoundHalfUp)
		if d.Coeff.Cmp(limit) >= 0 {
			d = &apd.Decimal{Negative: d.Negative, Exponent: d.Exponent}
			d.Coeff.Sub(limit, apd.NewBigInt(1))
		}
		return d
	})
}

func (s site) castBytes(length int) sql.Expression {
	encoding := s.encoding()
	return s.str(collatedAs(sql.Collation_binary, implicit), func(v values) any {
		bytes := string(v.bytes(0, encoding))
		switch {
		case length > maxText:
			return tooLong{}
		case length > len(bytes):
			return bytes + strings.Repeat("\x00", length-len(bytes))
		case length >= 0:
			return bytes[:length]
		}
		return bytes
	})
}

// truth makes an expression fit to be the engine's condition, which reads only integers as MySQL does.
func (s site) truth(e sql.Expression) sql.Expression {
	switch class := sqltype.ClassOf(e.Type(s.ctx)); {
	case class.Integral() || class == sqltype.Null || class == sqltype.Other:
		return e
	case class == sqltype.Document:
		// To MySQL all JSON but the number 0 is true, false included.
		return s.with("", e).pure(types.Boolean, func(v values) any { return jsontext.Compare(jsontext.Document(v.text(0)), "0") != 0 })
	}
	return s.with("", e).numeric().pure(types.Boolean, func(v values) any { return toTruth(v.ctx, v.types[0], v.at(0)) })
}

func not(s site) sql.Expression { return expression.NewNot(s.truth(s.args[0])) }
