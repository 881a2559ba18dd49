package expr

import (
	"math/bits"

	"github.com/cockroachdb/apd/v3"

	"github.com/binlogsql/binlogsql/internal/sqltype"
)

// A quotient of two DECIMALs holds 18 decimals, so from about 9.3 up it does not fit a word. Arithmetic in 128 bits
// keeps such values away from arbitrary precision, which is some ten times slower.

// wide is an exact number of up to 128 bits, whose value is its digits / 10^scale. An overflow clears ok, and the
// caller then computes again in arbitrary precision.
type wide struct {
	sqltype.Wide
	scale int
	ok    bool
}

// wide reads argument i. The result is not ok unless the argument is an integer or a DECIMAL that fits.
func (v *rowArgs) wide(i int) wide {
	switch t := &v.types[i]; {
	case t.class == sqltype.Decimal:
		scale := t.HeldScale()
		digits, ok := v.args[i].Wide(scale)
		return wide{digits, scale, ok}
	case t.class.Integral():
		n := v.integer(i)
		return wide{sqltype.Wide{Low: n.Magnitude, Negative: n.Negative}, 0, true}
	}
	return wide{}
}

// wideValue converts w to the function's result, whose type must hold exactly w.scale decimals.
func (v *rowArgs) wideValue(w wide) (value sqltype.Value) {
	value, v.output = w.Value(v.buffer(), w.scale)
	return value
}

func (w *wide) multiplyDigits(factor uint64) {
	over, high := bits.Mul64(w.High, factor)
	carried, low := bits.Mul64(w.Low, factor)
	high, carry := bits.Add64(high, carried, 0)
	w.High, w.Low, w.ok = high, low, w.ok && over|carry == 0
}

func (w *wide) divideDigits(divisor uint64) (rest uint64) {
	if rest = w.High; rest >= divisor {
		w.High, rest = rest/divisor, rest%divisor
	} else {
		w.High = 0
	}
	w.Low, rest = bits.Div64(rest, w.Low, divisor)
	return rest
}

// truncateTo changes the scale, and drops any digits beyond it. It tells whether a dropped digit was not 0.
func (w *wide) truncateTo(scale int) (inexact bool) {
	for w.scale != scale {
		step := max(min(scale-w.scale, len(powersOfTen)-1), 1-len(powersOfTen))
		if step > 0 {
			w.multiplyDigits(uint64(powersOfTen[step]))
		} else if w.divideDigits(uint64(powersOfTen[-step])) != 0 {
			inexact = true
		}
		w.scale += step
	}
	return inexact
}

// roundTo changes the scale, in one of the modes that ROUND, TRUNCATE, FLOOR and CEILING have.
func (w *wide) roundTo(scale int, mode apd.Rounder) {
	var away bool
	if mode == apd.RoundHalfUp && scale < w.scale {
		w.truncateTo(scale + 1)
		w.scale, away = scale, w.divideDigits(10) >= 5
	} else if w.truncateTo(scale) {
		away = mode == apd.RoundFloor && w.Negative || mode == apd.RoundCeiling && !w.Negative
	}
	var carry uint64
	w.Low, carry = bits.Add64(w.Low, uint64(bit(away)), 0)
	w.High += carry
}

func (w *wide) add(other *wide, scale int) {
	w.truncateTo(scale)
	other.truncateTo(scale)
	w.ok = w.ok && other.ok
	var carry uint64
	if w.Negative == other.Negative {
		w.Low, carry = bits.Add64(w.Low, other.Low, 0)
		w.High, carry = bits.Add64(w.High, other.High, carry)
		w.ok = w.ok && carry == 0
		return
	}
	if w.High < other.High || w.High == other.High && w.Low < other.Low {
		w.Wide, other.Wide = other.Wide, w.Wide
	}
	w.Low, carry = bits.Sub64(w.Low, other.Low, 0)
	w.High, _ = bits.Sub64(w.High, other.High, carry)
}

func (w *wide) subtract(other *wide, scale int) {
	other.Negative = !other.Negative
	w.add(other, scale)
}

func (w *wide) multiply(other *wide, scale int) {
	if other.High != 0 {
		*w, *other = *other, *w
	}
	w.multiplyDigits(other.Low)
	w.scale, w.Negative, w.ok = w.scale+other.scale, w.Negative != other.Negative, w.ok && other.ok && other.High == 0
	w.truncateTo(scale)
}

func (w *wide) divide(other *wide, scale int) {
	w.truncateTo(scale + other.scale)
	if w.ok = w.ok && other.ok && other.High == 0 && other.Low != 0; w.ok {
		w.divideDigits(other.Low)
		w.scale, w.Negative = scale, w.Negative != other.Negative
	}
}
