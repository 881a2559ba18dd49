package sqltype

import (
	"cmp"
	"encoding/binary"
	"math"

	"github.com/cockroachdb/apd/v3"
)

// A DECIMAL that does not fit a word is a Special value. Its Text has a byte for the sign, a byte for the number of
// decimals, and then the number without its point, big-endian, in at least 16 bytes:
//
//	negative(1) decimals(1) magnitude(16 or more)
const (
	decimalHeader = 2
	wideBytes     = 16
)

// DecimalValue converts d to a value of a DECIMAL type, without rounding. If d does not fit a word, or has more
// decimals than the type holds, the value is Special and keeps its own number of decimals.
func (t Type) DecimalValue(d *apd.Decimal) Value {
	if int(d.Exponent) >= -t.HeldScale() {
		d = Round(d, t.HeldScale(), apd.RoundDown)
		if d.Coeff.IsInt64() {
			return Integer{d.Coeff.Uint64(), d.Negative}.Value()
		}
	} else if d.Exponent < -math.MaxUint8 {
		d = Round(d, math.MaxUint8, apd.RoundDown)
	}
	encoded := make([]byte, decimalHeader+max(wideBytes, (d.Coeff.BitLen()+7)/8))
	encoded[0], encoded[1] = byte(BoolValue(d.Negative).Word), byte(-d.Exponent)
	d.Coeff.FillBytes(encoded[decimalHeader:])
	return Value{Tag: Special, Text: BytesValue(encoded).Text}
}

// Decimal reads a value of a DECIMAL type.
func (t Type) Decimal(v Value) *apd.Decimal {
	if v.Tag != Special {
		return apd.New(v.Word, int32(-t.HeldScale()))
	}
	d := &apd.Decimal{Negative: v.Text[0] != 0, Exponent: -int32(v.Text[1])}
	d.Coeff.SetBytes([]byte(v.Text[decimalHeader:]))
	return d
}

// Wide is a DECIMAL without its point, as a sign and a 128-bit magnitude. It is much faster to compute with than a
// number of arbitrary length.
type Wide struct {
	High, Low uint64
	Negative  bool
}

// Wide reads a value of a DECIMAL type whose HeldScale is decimals. fits is false if the value has more decimals than
// that, or more than 128 bits.
func (v Value) Wide(decimals int) (_ Wide, fits bool) {
	switch {
	case v.Tag != Special:
		return Wide{Low: SignedInteger(v.Word).Magnitude, Negative: v.Word < 0}, true
	case len(v.Text) > decimalHeader+wideBytes || int(v.Text[1]) != decimals:
		return Wide{}, false
	}
	magnitude := []byte(v.Text[decimalHeader:])
	return Wide{binary.BigEndian.Uint64(magnitude), binary.BigEndian.Uint64(magnitude[8:]), v.Text[0] != 0}, true
}

// Value converts w to a value of a DECIMAL type whose HeldScale is decimals. If w does not fit a word, its bytes are
// appended to dst, and the value refers to them.
func (w Wide) Value(dst []byte, decimals int) (Value, []byte) {
	if w.High == 0 && w.Low <= math.MaxInt64 {
		return Integer{w.Low, w.Negative}.Value(), dst
	}
	longer := append(dst, byte(BoolValue(w.Negative).Word), byte(decimals))
	longer = binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(longer, w.High), w.Low)
	return Value{Tag: Special, Text: BytesValue(longer[len(dst):]).Text}, longer
}

// decimalComparer returns a function that compares two values of a DECIMAL type.
func (t Type) decimalComparer() Comparer {
	held := t.HeldScale()
	return func(a, b Value) (int, error) {
		if a.Tag|b.Tag != Special {
			return cmp.Compare(a.Word, b.Word), nil
		}
		x, xFits := a.Wide(held)
		y, yFits := b.Wide(held)
		if !xFits || !yFits {
			return t.Decimal(a).Cmp(t.Decimal(b)), nil
		}
		sign := 1
		if x.Negative == y.Negative {
			sign = cmp.Or(cmp.Compare(x.High, y.High), cmp.Compare(x.Low, y.Low))
		}
		if x.Negative {
			return -sign, nil
		}
		return sign, nil
	}
}

// Decimal converts the integer to a decimal.
func (n Integer) Decimal() *apd.Decimal {
	d := &apd.Decimal{Negative: n.Negative}
	d.Coeff.SetUint64(n.Magnitude)
	return d
}

// Round returns d with exactly scale decimals. A negative scale rounds to tens, hundreds and so on. The result is d
// itself where nothing changes, and is never a negative zero.
func Round(d *apd.Decimal, scale int, mode apd.Rounder) *apd.Decimal {
	if int(d.Exponent) == -scale && scale >= 0 && (!d.Negative || !d.IsZero()) {
		return d
	}
	rounded := &apd.Decimal{Exponent: int32(-scale), Negative: d.Negative}
	if shift := int(d.Exponent) + scale; shift >= 0 {
		rounded.Coeff.Mul(&d.Coeff, PowerOfTen(shift))
	} else {
		var rest apd.BigInt
		unit := PowerOfTen(-shift)
		rounded.Coeff.QuoRem(&d.Coeff, unit, &rest)
		if rest.Sign() != 0 && mode.ShouldAddOne(&rounded.Coeff, d.Negative, rest.Lsh(&rest, 1).Cmp(unit)) {
			rounded.Coeff.Add(&rounded.Coeff, PowerOfTen(0))
		}
	}
	if scale < 0 {
		rounded.Coeff.Mul(&rounded.Coeff, PowerOfTen(-scale))
		rounded.Exponent = 0
	}
	rounded.Negative = rounded.Negative && !rounded.IsZero()
	return rounded
}

// PowerOfTen returns 10 to the power n, where n is not negative. The caller must not change the result.
func PowerOfTen(n int) *apd.BigInt {
	if n < len(powersOfTen) {
		return &powersOfTen[n]
	}
	return new(apd.BigInt).Exp(apd.NewBigInt(10), apd.NewBigInt(int64(n)), nil)
}

var powersOfTen = func() []apd.BigInt {
	powers := make([]apd.BigInt, 2*MaxPrecision)
	powers[0].SetInt64(1)
	for n := 1; n < len(powers); n++ {
		powers[n].Mul(&powers[n-1], apd.NewBigInt(10))
	}
	return powers
}()
