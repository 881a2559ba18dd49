package exact

import (
	"cmp"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/cockroachdb/apd/v3"
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/types"
	"github.com/dolthub/vitess/go/sqltypes"
	"github.com/go-mysql-org/go-mysql/mysql"

	"github.com/binlogsql/binlogsql/internal/jsontext"
	"github.com/binlogsql/binlogsql/internal/sqltype"
)

// numberType is the integer, DECIMAL or DOUBLE type as which arithmetic reads t.
func numberType(t sql.Type) sql.Type {
	switch class := sqltype.ClassOf(t); {
	case class == sqltype.Datetime || class == sqltype.Time:
		if fraction := sqltype.Fraction(t); fraction > 0 {
			return sqltype.DecimalType(14, fraction)
		}
		return types.Int64
	case class.Integral() || class == sqltype.Decimal:
		return t
	}
	return types.Float64
}

// hexLiteralType is the type, among a call's values, of a literal such as 0x41: bytes, but a number where one is wanted.
var hexLiteralType sql.Type = struct{ sql.StringType }{types.LongBlob}

func (s site) isHexLiteral(i int) bool {
	v, _ := s.constant(i)
	_, isBytes := v.([]byte)
	return isBytes && s.typ(i) == types.LongBlob
}

// numeric makes literals such as 0x41 numbers, as they are in arithmetic.
func (s site) numeric() site {
	args := make([]sql.Expression, len(s.args))
	for i, arg := range s.args {
		if v, _ := s.constant(i); s.isHexLiteral(i) {
			arg = expression.NewLiteral(uint64(bigEndian(v.([]byte))), types.Uint64)
		}
		args[i] = arg
	}
	return s.with(s.name, args...)
}

// numberText is the start of a string or JSON value that reads as a number.
// Here and below, ctx takes the warning about the rest; nil drops it.
func numberText(ctx *sql.Context, t sql.Type, v any, integer bool) string {
	if bytes, ok := v.([]byte); ok && t == hexLiteralType {
		return strconv.FormatUint(uint64(bigEndian(bytes)), 10)
	}
	if document, ok := v.(jsontext.Document); ok && document == "true" {
		return "1"
	} else if document == "false" {
		return "0"
	} else if ok {
		v = document.Unquote()
	}
	text := strings.TrimLeft(sqltype.String(t, v), " \t\n\r\f\v")
	digits := func(from int) int { return len(text) - len(strings.TrimLeft(text[from:], "0123456789")) }
	signed := func(from int) int {
		if from < len(text) && (text[from] == '-' || text[from] == '+') {
			return from + 1
		}
		return from
	}
	end := digits(signed(0))
	if !integer && strings.HasPrefix(text[end:], ".") {
		end = digits(end + 1)
	}
	if !strings.ContainsAny(text[:end], "0123456789") {
		end = 0
	}
	if !integer && end > 0 && end < len(text) && text[end]|0x20 == 'e' {
		if start := signed(end + 1); digits(start) > start {
			end = digits(start)
		}
	}
	if strings.TrimSpace(text[end:]) != "" {
		ctx.Warn(mysql.ER_TRUNCATED_WRONG_VALUE, "Truncated incorrect number: %.60q", text)
	}
	return cmp.Or(text[:end], "0")
}

func toDouble(ctx *sql.Context, t sql.Type, v any) float64 {
	switch v := v.(type) {
	case float64:
		return v
	case float32:
		return float64(v)
	case *apd.Decimal:
		if v.Coeff.BitLen() <= 53 && v.Exponent <= 0 && v.Exponent >= -22 {
			// Both are exact as doubles, so their quotient is rounded once.
			return withSign(float64(v.Coeff.Uint64())/math.Pow10(int(-v.Exponent)), v.Negative)
		}
		f, _ := v.Float64()
		return f
	case time.Time, sqltype.Date, types.Timespan:
		return toDouble(ctx, t, toDecimal(ctx, t, v))
	}
	if n, ok := sqltype.IntegerOf(v); ok {
		return withSign(float64(n.Magnitude), n.Negative)
	}
	f, _ := strconv.ParseFloat(numberText(ctx, t, v, false), 64)
	return max(min(f, math.MaxFloat64), -math.MaxFloat64)
}

func withSign(f float64, negative bool) float64 {
	if negative {
		return -f
	}
	return f
}

// toDecimal's result may be the value itself, and must not be changed.
func toDecimal(ctx *sql.Context, t sql.Type, v any) *apd.Decimal {
	var text string
	switch v := v.(type) {
	case *apd.Decimal:
		return v
	case float64, float32:
		text = strconv.FormatFloat(toDouble(ctx, t, v), 'e', -1, 64)
	case time.Time, sqltype.Date, types.Timespan:
		text = sqltype.String(t, v)
		text = text[:1] + strings.Map(func(r rune) rune {
			if r == '-' || r == ':' || r == ' ' {
				return -1
			}
			return r
		}, text[1:])
		// MySQL holds six decimals or none, which decides how many digits of a quotient it works out.
		whole, fraction, _ := strings.Cut(text, ".")
		if text = whole; strings.Trim(fraction, "0") != "" {
			text += "." + (fraction + "00000")[:6]
		}
	default:
		if n, ok := sqltype.IntegerOf(v); ok {
			return n.Decimal()
		}
		if text = numberText(ctx, t, v, false); len(text) > 200 || strings.ContainsAny(text, "eE") {
			// Nothing is lost that a DECIMAL could hold, and the digits stay few.
			return toDecimal(ctx, t, toDouble(ctx, t, text))
		}
	}
	d, _, err := apd.NewFromString(text)
	if err != nil {
		return new(apd.Decimal)
	}
	return d
}

// toInteger rounds numbers and cuts text at its first non-digit. What is too
// large becomes the nearest of the 64-bit bounds.
func toInteger(ctx *sql.Context, t sql.Type, v any) sqltype.Integer {
	var d *apd.Decimal
	switch v := v.(type) {
	case float64, float32:
		f := math.RoundToEven(toDouble(ctx, t, v))
		if math.Abs(f) > 1<<63 {
			ctx.Warn(mysql.ER_TRUNCATED_WRONG_VALUE, "Truncated incorrect INTEGER value: %g", f)
		}
		if f >= 1<<63 {
			return sqltype.SignedInteger(math.MaxInt64)
		}
		return sqltype.SignedInteger(int64(max(f, math.MinInt64)))
	case *apd.Decimal:
		d = v
	case time.Time, sqltype.Date, types.Timespan:
		if sqltype.Fraction(t) > 0 {
			v, t = roundTemporal(v, 0), withFraction(t, 0)
		}
		if v == nil {
			return sqltype.Integer{}
		}
		d = toDecimal(ctx, t, v)
	case jsontext.Document:
		if v.Kind() == jsontext.Number && v.IsDouble() {
			return toInteger(ctx, t, toDouble(ctx, t, v))
		}
		d = toDecimal(ctx, t, numberText(ctx, t, v, v.Kind() != jsontext.Number))
	default:
		if n, ok := sqltype.IntegerOf(v); ok {
			return n
		}
		d = toDecimal(ctx, t, numberText(ctx, t, v, true))
	}
	d = sqltype.Round(d, 0, apd.RoundHalfUp)
	n := sqltype.Integer{Magnitude: math.MaxUint64, Negative: d.Negative}
	if d.Coeff.IsUint64() {
		n.Magnitude = d.Coeff.Uint64()
	} else {
		ctx.Warn(mysql.ER_TRUNCATED_WRONG_VALUE, "Truncated incorrect INTEGER value: %s", d)
	}
	if n.Negative {
		n.Magnitude = min(n.Magnitude, 1<<63)
	}
	return n
}

// integerValue is n in the Go type that the engine expects for t.
func integerValue(t sql.Type, n sqltype.Integer) any {
	switch bits := n.Bits(); t.Type() {
	case sqltypes.Int8:
		return int8(bits)
	case sqltypes.Uint8:
		return uint8(bits)
	case sqltypes.Int16, sqltypes.Year:
		return int16(bits)
	case sqltypes.Uint16:
		return uint16(bits)
	case sqltypes.Int24, sqltypes.Int32:
		return int32(bits)
	case sqltypes.Uint24, sqltypes.Uint32:
		return uint32(bits)
	case sqltypes.Int64:
		return int64(bits)
	default:
		return bits
	}
}

// computedDouble is the type under which a function reads a DOUBLE that is not a column's.
// As a string, such a one has at most doubleWidth characters.
type computedDouble struct{ types.NumberTypeImpl_ }

const doubleWidth = 22

// operandType is the type under which a function reads argument i.
func (s site) operandType(i int) sql.Type {
	if _, column := s.args[i].(*expression.GetField); !column && s.typ(i) == types.Float64 {
		return computedDouble{types.Float64.(types.NumberTypeImpl_)}
	}
	return s.typ(i)
}

// toText is a value as a string function reads it.
func toText(t sql.Type, v any) string {
	text := sqltype.String(t, v)
	f, ok := v.(float64)
	if _, computed := t.(computedDouble); !ok || !computed {
		return text
	}
	for decimals := -1; len(text) > doubleWidth; {
		mantissa, exponent, _ := strings.Cut(strconv.FormatFloat(f, 'e', decimals, 64), "e")
		_, fraction, _ := strings.Cut(mantissa, ".")
		power, _ := strconv.Atoi(exponent)
		text, decimals = strings.TrimSuffix(strings.TrimRight(mantissa, "0"), ".")+"e"+strconv.Itoa(power), len(fraction)-1
	}
	return text
}

// toTruth is a value as a condition.
func toTruth(ctx *sql.Context, t sql.Type, v any) bool {
	if truth, ok := v.(bool); ok {
		return truth
	}
	return toDouble(ctx, t, v) != 0
}
