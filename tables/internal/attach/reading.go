package attach

import (
	"strconv"
	"strings"

	"github.com/cockroachdb/apd/v3"

	"github.com/binlogsql/binlogsql/internal/sqltype"
)

// reading is a column's SQL type and the way from a cell to its value. It is made only for
// cells that are known to suit it.
type reading struct {
	typ   sqltype.Type
	value func(text string) (sqltype.Value, error)
}

// maxVarchar is MySQL's bound on VARCHAR in utf8mb4.
const maxVarchar = 16383

func (r reading) binary() bool { return r.typ.Class() == sqltype.Bytes }

func asItIs(text string) (sqltype.Value, error) { return sqltype.TextValue(text), nil }

func textReading(c *cells) reading {
	longest := 255
	for _, text := range c.all {
		longest = max(longest, len(text))
	}
	if longest > maxVarchar {
		return reading{sqltype.LongText, asItIs}
	}
	return reading{sqltype.DefaultCollation.StringType(sqltype.KindVarChar, int64(longest)), asItIs}
}

func binaryReading() reading { return reading{sqltype.LongBlob, asItIs} }

func jsonReading() reading { return reading{sqltype.JSON, asItIs} }

func booleanReading() reading {
	return reading{sqltype.Boolean, func(text string) (sqltype.Value, error) {
		return sqltype.BoolValue(strings.EqualFold(text, "true")), nil
	}}
}

// numberReading picks the narrowest exact type. It has none for digits that
// no numeric type would keep.
func numberReading(f numberFit) reading {
	switch {
	case !f.fractional && !f.overInt64:
		return integerReading(sqltype.Int64, f.mark)
	case !f.fractional && !f.overUint64 && !f.negative:
		return integerReading(sqltype.Uint64, f.mark)
	case f.whole+f.scale <= sqltype.MaxPrecision && f.scale <= sqltype.MaxScale:
		return decimalReading(f.whole+f.scale, f.scale, f.mark)
	case f.significant <= 17 && f.whole < 309 && f.scale < 324:
		return doubleReading(f.mark)
	}
	return reading{}
}

func doubleReading(mark byte) reading {
	return reading{sqltype.Float64, func(text string) (sqltype.Value, error) {
		value, _ := parseFloat(text, mark)
		return sqltype.DoubleValue(value), nil
	}}
}

func integerReading(typ sqltype.Type, mark byte) reading {
	return reading{typ, func(text string) (sqltype.Value, error) {
		if value, err := strconv.Atoi(text); err == nil {
			return sqltype.WordValue(int64(value)), nil
		}
		var n number
		n.parse(text, mark)
		magnitude, _ := n.magnitude()
		return sqltype.Integer{Magnitude: magnitude, Negative: n.negative}.Value(), nil
	}}
}

func decimalReading(precision, scale int, mark byte) reading {
	typ := sqltype.DecimalType(precision-scale, scale)
	return reading{typ, func(text string) (sqltype.Value, error) {
		var n number
		if n.parse(text, mark); n.exponent != 0 || len(n.whole)+scale > 18 {
			value, _, err := apd.NewFromString(n.String())
			if err != nil {
				return sqltype.NullValue, err
			}
			return typ.DecimalValue(sqltype.Round(value, scale, apd.RoundHalfUp)), nil
		}
		unscaled := sqltype.Integer{Negative: n.negative}
		for _, digits := range [...]string{n.whole, n.fraction} {
			for i := range len(digits) {
				unscaled.Magnitude = unscaled.Magnitude*10 + uint64(digits[i]-'0')
			}
		}
		for range scale - len(n.fraction) {
			unscaled.Magnitude *= 10
		}
		return unscaled.Value(), nil
	}}
}

// momentReading gives TIMESTAMP for instants, which follow the session's zone.
func momentReading(f momentFit) reading {
	typ := sqltype.DateOnly
	if f.zoned >= 0 {
		typ = sqltype.TimestampType(f.precision)
	} else if f.timed {
		typ = sqltype.DatetimeType(f.precision)
	}
	return reading{typ, func(text string) (sqltype.Value, error) {
		var m moment
		if m.parse(text, f.order); f.zoned >= 0 {
			return sqltype.WordValue(m.time().UnixMicro()), nil
		}
		return sqltype.DateOfTime(m.time()).Value(), nil
	}}
}
