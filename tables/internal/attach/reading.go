package attach

import (
	"strconv"
	"strings"
	"time"

	"github.com/cockroachdb/apd/v3"
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"
	"github.com/dolthub/vitess/go/sqltypes"

	"github.com/binlogsql/binlogsql/internal/sqltype"
)

// reading is a column's SQL type and the way from a cell to the engine's
// value. It is made only for cells that are known to suit it.
type reading struct {
	typ   sql.Type
	value func(text string, zone *time.Location) (any, error)
}

// MySQL's bounds on DECIMAL, and on VARCHAR in utf8mb4.
const (
	maxPrecision = 65
	maxScale     = 30
	maxVarchar   = 16383
)

func (r reading) binary() bool { return r.typ == types.LongBlob }

func textReading(c *cells) reading {
	longest := 255
	for _, text := range c.all {
		longest = max(longest, len(text))
	}
	typ := sqltype.LongText
	if longest <= maxVarchar {
		typ = types.MustCreateString(sqltypes.VarChar, int64(longest), sqltype.DefaultCollation)
	}
	return reading{typ, func(text string, _ *time.Location) (any, error) { return text, nil }}
}

func binaryReading() reading {
	return reading{types.LongBlob, func(text string, _ *time.Location) (any, error) { return []byte(text), nil }}
}

func jsonReading() reading {
	return reading{types.JSON, func(text string, _ *time.Location) (any, error) { return sqltype.JSON([]byte(text)), nil }}
}

func booleanReading() reading {
	return reading{types.Boolean, func(text string, _ *time.Location) (any, error) {
		if strings.EqualFold(text, "true") {
			return int8(1), nil
		}
		return int8(0), nil
	}}
}

// numberReading picks the narrowest exact type. It has none for digits that
// no numeric type would keep.
func numberReading(f numberFit) reading {
	switch {
	case !f.fractional && !f.overInt64:
		return integerReading[int64](types.Int64, f.mark)
	case !f.fractional && !f.overUint64 && !f.negative:
		return integerReading[uint64](types.Uint64, f.mark)
	case f.whole+f.scale <= maxPrecision && f.scale <= maxScale:
		return decimalReading(f.whole+f.scale, f.scale, f.mark)
	case f.significant <= 17 && f.whole < 309 && f.scale < 324:
		return doubleReading(f.mark)
	}
	return reading{}
}

func doubleReading(mark byte) reading {
	return reading{types.Float64, func(text string, _ *time.Location) (any, error) {
		value, _ := parseFloat(text, mark)
		return value, nil
	}}
}

func integerReading[T int64 | uint64](typ sql.Type, mark byte) reading {
	return reading{typ, func(text string, _ *time.Location) (any, error) {
		if value, err := strconv.Atoi(text); err == nil {
			return T(value), nil
		}
		var n number
		n.parse(text, mark)
		magnitude, _ := n.magnitude()
		if n.negative {
			magnitude = -magnitude
		}
		return T(magnitude), nil
	}}
}

func decimalReading(precision, scale int, mark byte) reading {
	typ := sqltype.DecimalType(precision-scale, scale)
	exact := apd.BaseContext.WithPrecision(maxPrecision + 1)
	return reading{typ, func(text string, _ *time.Location) (any, error) {
		var n number
		n.parse(text, mark)
		value := new(apd.Decimal)
		if n.exponent == 0 && len(n.whole)+scale <= 18 {
			unscaled := int64(0)
			for _, digits := range [...]string{n.whole, n.fraction} {
				for i := range len(digits) {
					unscaled = unscaled*10 + int64(digits[i]-'0')
				}
			}
			for range scale - len(n.fraction) {
				unscaled *= 10
			}
			value.SetFinite(unscaled, int32(-scale))
		} else if _, _, err := value.SetString(n.String()); err != nil {
			return nil, err
		} else if _, err := exact.Quantize(value, value, int32(-scale)); err != nil {
			return nil, err
		}
		value.Negative = n.negative && !value.IsZero()
		return value, nil
	}}
}

// momentReading gives TIMESTAMP for instants, which follow the session's zone.
func momentReading(f momentFit) reading {
	if f.zoned >= 0 {
		return reading{sqltype.TimestampType(f.precision), func(text string, zone *time.Location) (any, error) {
			var m moment
			m.parse(text, f.order)
			return sqltype.Timestamp(m.time().UnixMicro(), zone), nil
		}}
	}
	var typ sql.Type = types.Date
	if f.timed {
		typ = sqltype.DatetimeType(f.precision)
	}
	return reading{typ, func(text string, _ *time.Location) (any, error) {
		var m moment
		m.parse(text, f.order)
		return m.time(), nil
	}}
}
