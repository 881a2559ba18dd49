package exact

import (
	"cmp"
	"encoding/hex"
	"math"
	"strconv"
	"strings"

	"github.com/cockroachdb/apd/v3"
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/binlogsql/binlogsql/internal/sqltype"
)

// rounding makes ROUND and TRUNCATE.
func rounding(mode apd.Rounder, double func(float64) float64) func(site) sql.Expression {
	return func(s site) sql.Expression {
		s = s.numeric()
		t := signlessType(s.typ(0))
		switch sqltype.ClassOf(t) {
		case sqltype.Double:
			return s.pure(types.Float64, func(v values) any { return roundDouble(v.double(0), v.smallOr(1, 0), double) })
		case sqltype.Decimal:
			scale := 0
			if len(s.args) > 1 {
				scale = sqltype.Fraction(t)
				if places, ok := s.constant(1); ok && places != nil {
					n := toInteger(nil, s.typ(1), places)
					if scale = int(min(n.Magnitude, uint64(scale))); n.Negative {
						scale = 0
					}
				}
			}
			return s.pure(sqltype.DecimalType(sqltype.Digits(t)+1, scale), func(v values) any {
				return sqltype.Round(v.decimal(0), min(max(v.smallOr(1, 0), -80), scale), mode)
			})
		}
		return s.checked(t, func(v values) (any, error) {
			d := sqltype.Round(v.decimal(0), min(max(v.smallOr(1, 0), -80), 0), mode)
			return s.inRange(t, signedAs(d.Coeff.Uint64(), d.Negative), d.Coeff.IsUint64())
		})
	}
}

func roundDouble(f float64, places int, round func(float64) float64) float64 {
	unit := math.Pow10(max(places, -places))
	switch {
	case places < 0 && math.IsInf(unit, 0):
		return 0
	case places < 0:
		return round(f/unit) * unit
	case math.IsInf(unit, 0) || math.IsInf(f*unit, 0):
		return f
	}
	return round(f*unit) / unit
}

// whole makes FLOOR and CEILING.
func whole(mode apd.Rounder, double func(float64) float64) func(site) sql.Expression {
	return func(s site) sql.Expression {
		s = s.numeric()
		t := signlessType(s.typ(0))
		round := func(d *apd.Decimal) *apd.Decimal { return sqltype.Round(d, 0, mode) }
		switch sqltype.ClassOf(t) {
		case sqltype.Double:
			t = types.Float64
		case sqltype.Decimal:
			digits := sqltype.Digits(t) + min(sqltype.Fraction(t), 1)
			if t = sqltype.DecimalType(digits, 0); digits < 18 {
				return s.pure(types.Int64, func(v values) any { return int64(toInteger(nil, t, round(v.decimal(0))).Bits()) })
			}
		}
		return s.byClass(t, func(n sqltype.Integer) sqltype.Integer { return n }, round, double)
	}
}

func sign(s site) sql.Expression {
	return s.numeric().pure(types.Int64, func(v values) any { return int64(cmp.Compare(v.double(0), 0)) })
}

// ofDouble makes a function that is NULL outside its domain.
func ofDouble(compute func(float64) float64) func(site) sql.Expression {
	return func(s site) sql.Expression {
		return s.numeric().checked(types.Float64, func(v values) (any, error) {
			if f := compute(v.double(0)); !math.IsNaN(f) && !math.IsInf(f, -1) {
				return s.finite(f)
			}
			return nil, nil
		})
	}
}

func logarithm(s site) sql.Expression {
	if len(s.args) == 1 {
		return ofDouble(math.Log)(s)
	}
	return s.numeric().pure(types.Float64, func(v values) any {
		base, f := v.double(0), v.double(1)
		if base <= 0 || base == 1 || f <= 0 {
			return nil
		}
		return math.Log(f) / math.Log(base)
	})
}

// log10 is exact for powers of ten, as math.Log10 is not: FLOOR(LOG10(size)) is a common bucket.
func log10(f float64) float64 {
	log := math.Log10(f)
	if nearest := math.Round(log); math.Abs(nearest) < 309 && math.Pow10(int(nearest)) == f {
		return nearest
	}
	return log
}

func power(s site) sql.Expression {
	return s.numeric().checked(types.Float64, func(v values) (any, error) { return s.finite(math.Pow(v.double(0), v.double(1))) })
}

// format is FORMAT for the default locale.
func format(s site) sql.Expression {
	exact := s.class(0).Integral() || s.class(0) == sqltype.Decimal
	return s.pure(s.connectionText(), func(v values) any {
		places := min(max(v.small(1), 0), types.DecimalTypeMaxScale)
		text := sqltype.Round(v.decimal(0), places, apd.RoundHalfUp).Text('f')
		if !exact {
			text = sqltype.String(sqltype.DoubleType(places), roundDouble(v.double(0), places, math.RoundToEven))
		}
		digits, _, _ := strings.Cut(text, ".")
		for at := len(digits) - 3; at > 0 && text[at-1] != '-'; at -= 3 {
			text = text[:at] + "," + text[at:]
		}
		return text
	})
}

// hexadecimal is HEX: of a number's value, or of a string's bytes.
func hexadecimal(s site) sql.Expression {
	if s.class(0).Numeric() {
		return s.withinBigint().pure(s.connectionText(), func(v values) any { return strings.ToUpper(strconv.FormatUint(v.signed(0).Bits(), 16)) })
	}
	encoding := s.encoding()
	return s.str(s.collation(), func(v values) any { return strings.ToUpper(hex.EncodeToString(v.bytes(0, encoding))) })
}
