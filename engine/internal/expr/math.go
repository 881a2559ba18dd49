package expr

import (
	"cmp"
	"math"
	"strings"

	"github.com/cockroachdb/apd/v3"

	"github.com/binlogsql/binlogsql/internal/sqltype"
)

func addNumberFunctions(add adder) {
	add("+", 2, 2, addition.build)
	add("-", 1, 2, minus)
	add("*", 2, 2, multiplication.build)
	add("/", 2, 2, division.build)
	add("% mod", 2, 2, remainder.build)
	add("div", 2, 2, integerDivision)
	add("&", 2, 2, bitwise(func(a, b uint64) uint64 { return a & b }))
	add("|", 2, 2, bitwise(func(a, b uint64) uint64 { return a | b }))
	add("^", 2, 2, bitwise(func(a, b uint64) uint64 { return a ^ b }))
	add("<<", 2, 2, bitwise(func(a, b uint64) uint64 { return a << b }))
	add(">>", 2, 2, bitwise(func(a, b uint64) uint64 { return a >> b }))
	add("~", 1, 1, bitwise(func(a, _ uint64) uint64 { return ^a }))
	add("abs", 1, 1, absolute)
	add("sign", 1, 1, sign)
	add("round", 1, 2, halfUp.toPlaces)
	add("truncate", 2, 2, rounding{apd.RoundDown, math.Trunc}.toPlaces)
	add("floor", 1, 1, rounding{apd.RoundFloor, math.Floor}.toWhole)
	add("ceiling ceil", 1, 1, rounding{apd.RoundCeiling, math.Ceil}.toWhole)
	add("sqrt", 1, 1, ofDouble(math.Sqrt))
	add("exp", 1, 1, ofDouble(math.Exp))
	add("ln", 1, 1, ofDouble(math.Log))
	add("log2", 1, 1, ofDouble(math.Log2))
	add("log10", 1, 1, ofDouble(log10))
	add("log", 1, 2, logarithm)
	add("pow power", 2, 2, power)
	add("pi", 0, 0, func(callSite) *Expr { return Constant(sqltype.Float64, sqltype.DoubleValue(math.Pi)) })
	add("sin", 1, 1, ofDouble(math.Sin))
	add("cos", 1, 1, ofDouble(math.Cos))
	add("tan", 1, 1, ofDouble(math.Tan))
	add("cot", 1, 1, ofAngle(func(f float64) float64 { return 1 / math.Tan(f) }))
	add("asin", 1, 1, ofDouble(math.Asin))
	add("acos", 1, 1, ofDouble(math.Acos))
	add("atan atan2", 1, 2, arcTangent)
	add("degrees", 1, 1, ofAngle(func(f float64) float64 { return f * (180 / math.Pi) }))
	add("radians", 1, 1, ofAngle(func(f float64) float64 { return f * (math.Pi / 180) }))
	add("format", 2, 2, format)
}

// rounding is a rounding mode, in its forms for exact numbers and for DOUBLEs.
type rounding struct {
	mode   apd.Rounder
	double func(float64) float64
}

var halfUp = rounding{apd.RoundHalfUp, math.RoundToEven}

// maxPlaces is more digits than any DECIMAL has before its point.
const maxPlaces = 80

// toPlaces binds ROUND or TRUNCATE.
func (r rounding) toPlaces(s callSite) *Expr {
	s = s.hexAsNumbers()
	t := unaryNumberType(s.typ(0))
	if t.Class() == sqltype.Double {
		return r.ofDoubles(s)
	}
	places, known := 0, len(s.args) == 1 || s.isNonNullConstant(1)
	if known {
		places = s.constants().clampedIntOr(1, 0)
	}
	if t.Kind == sqltype.KindDecimal {
		scale := t.Fraction()
		if known {
			scale = min(max(places, 0), scale)
		}
		t = sqltype.DecimalType(t.Digits()+1, scale)
	}
	return s.readingDecimals(t.Fraction(), func(s callSite) *Expr {
		if known && (len(s.args) == 1 || s.class(1).Integral()) {
			s = s.withLoop(r.loop(s.typ(0), min(places, t.Fraction())))
		}
		return r.ofExact(s, t)
	})
}

// toWhole binds FLOOR or CEILING.
func (r rounding) toWhole(s callSite) *Expr {
	s = s.hexAsNumbers()
	t := unaryNumberType(s.typ(0))
	switch t.Class() {
	case sqltype.Double:
		return r.ofDoubles(s)
	case sqltype.Decimal:
		digits := t.Digits() + min(t.Fraction(), 1)
		t = sqltype.DecimalType(digits, 0)
		if digits < 18 {
			t = sqltype.Int64
		}
	}
	return r.ofExact(s.withLoop(r.loop(s.typ(0), 0)), t)
}

func (r rounding) ofDoubles(s callSite) *Expr {
	if s.class(0) == sqltype.Double && (len(s.args) == 1 || s.isNonNullConstant(1) && s.class(1).Integral()) {
		places := s.constants().clampedIntOr(1, 0)
		s = s.withLoop(mapWords(func(word int64) (int64, bool) {
			return sqltype.DoubleValue(roundDouble(double(word), places, r.double)).Word, true
		}))
	}
	return s.perRow(sqltype.Float64, func(v *rowArgs) sqltype.Value {
		return sqltype.DoubleValue(roundDouble(v.double(0), v.clampedIntOr(1, 0), r.double))
	})
}

func (r rounding) ofExact(s callSite, t sqltype.Type) *Expr {
	return s.perRowOrError(t, func(v *rowArgs) (sqltype.Value, error) {
		places := min(max(v.clampedIntOr(1, 0), -maxPlaces), t.Fraction())
		if v.types[0].class == sqltype.Decimal {
			w := v.wide(0)
			w.roundTo(places, r.mode)
			w.truncateTo(t.Fraction())
			if w.ok && (t.Kind == sqltype.KindDecimal || w.High == 0 && w.Low <= math.MaxInt64) {
				return v.wideValue(w), nil
			}
		}
		d := sqltype.Round(v.decimal(0), places, r.mode)
		if t.Kind == sqltype.KindDecimal {
			return t.DecimalValue(d), nil
		}
		return s.inRange(t, signedAs(d.Coeff.Uint64(), d.Negative), d.Coeff.IsUint64())
	})
}

// loop returns the fast loop that rounds words to places decimals. If places is negative, the words are rounded to
// tens, hundreds and so on, and the result has no decimals.
func (r rounding) loop(from sqltype.Type, places int) fastLoop {
	dropped := from.HeldScale() - places
	if dropped >= len(powersOfTen) {
		return nil
	}
	unit, zeros := powersOfTen[dropped], powersOfTen[max(-places, 0)]
	// bias is added to a number's magnitude before that is truncated. bias[0] is for positive numbers, and bias[1] for
	// negative ones.
	var bias [2]int64
	switch r.mode {
	case apd.RoundHalfUp:
		bias = [2]int64{unit / 2, unit / 2}
	case apd.RoundCeiling:
		bias[0] = unit - 1
	case apd.RoundFloor:
		bias[1] = unit - 1
	}
	return func(c *callEvaluator, rows []int32) {
		words, result := c.vectors[0].Words, c.result.Words
		for _, row := range rows {
			word := words[row]
			sign := word >> 63
			magnitude := int64(uint64(word^sign-sign+bias[sign&1])/uint64(unit)) * zeros
			result[row] = magnitude ^ sign - sign
		}
		c.fallBackIfLarge(words, rows, math.MaxInt64/2, from.UnsignedWords())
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

func sign(s callSite) *Expr {
	return s.hexAsNumbers().perRow(sqltype.Int64, func(v *rowArgs) sqltype.Value { return sqltype.WordValue(int64(cmp.Compare(v.double(0), 0))) })
}

// ofDouble returns the builder of a function of one DOUBLE that is NULL outside its domain, as SQRT(-1) is.
func ofDouble(compute func(float64) float64) builder {
	return func(s callSite) *Expr {
		return s.hexAsNumbers().perRowOrError(sqltype.Float64, func(v *rowArgs) (sqltype.Value, error) {
			if f := compute(v.double(0)); !math.IsNaN(f) && !math.IsInf(f, -1) {
				return s.finite(f)
			}
			return sqltype.NullValue, nil
		})
	}
}

// ofAngle returns the builder of a function of one DOUBLE for which any result that is not finite is an error, as for
// COT(0).
func ofAngle(compute func(float64) float64) builder {
	return func(s callSite) *Expr {
		return s.hexAsNumbers().perRowOrError(sqltype.Float64, func(v *rowArgs) (sqltype.Value, error) { return s.finite(compute(v.double(0))) })
	}
}

func arcTangent(s callSite) *Expr {
	if len(s.args) == 1 {
		return ofDouble(math.Atan)(s)
	}
	return s.hexAsNumbers().perRow(sqltype.Float64, func(v *rowArgs) sqltype.Value { return sqltype.DoubleValue(math.Atan2(v.double(0), v.double(1))) })
}

func logarithm(s callSite) *Expr {
	if len(s.args) == 1 {
		return ofDouble(math.Log)(s)
	}
	return s.hexAsNumbers().perRow(sqltype.Float64, func(v *rowArgs) sqltype.Value {
		base, f := v.double(0), v.double(1)
		if base <= 0 || base == 1 || f <= 0 {
			return sqltype.NullValue
		}
		return sqltype.DoubleValue(math.Log(f) / math.Log(base))
	})
}

// log10 is exact for powers of ten, which math.Log10 is not. That matters because FLOOR(LOG10(size)) is a common way to
// make buckets.
func log10(f float64) float64 {
	log := math.Log10(f)
	if nearest := math.Round(log); math.Abs(nearest) < 309 && math.Pow10(int(nearest)) == f {
		return nearest
	}
	return log
}

func power(s callSite) *Expr {
	return s.hexAsNumbers().perRowOrError(sqltype.Float64, func(v *rowArgs) (sqltype.Value, error) { return s.finite(math.Pow(v.double(0), v.double(1))) })
}

// format binds FORMAT, for the default locale only.
func format(s callSite) *Expr {
	isExact := isExactNumber(s.class(0))
	return s.perRow(s.connectionText(), func(v *rowArgs) sqltype.Value {
		places := min(max(v.clampedInt(1), 0), sqltype.MaxScale)
		var text string
		if isExact {
			text = v.scratchText(sqltype.Round(v.decimal(0), places, apd.RoundHalfUp).Append(v.scratch, 'f'))
		} else {
			text = sqltype.DoubleType(places).Format(sqltype.DoubleValue(roundDouble(v.double(0), places, math.RoundToEven)), nil)
		}
		whole, _, _ := strings.Cut(text, ".")
		grouped := v.buffer()
		for i := range len(whole) {
			if i > 0 && whole[i-1] != '-' && (len(whole)-i)%3 == 0 {
				grouped = append(grouped, ',')
			}
			grouped = append(grouped, whole[i])
		}
		return v.built(append(grouped, text[len(whole):]...))
	})
}
