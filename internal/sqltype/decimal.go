package sqltype

import "github.com/cockroachdb/apd/v3"

// DecimalValue is d as a value of a DECIMAL type, with no rounding. It is Special, and keeps its
// own number of decimals, if it has more than the type holds or does not fit a word.
func (t Type) DecimalValue(d *apd.Decimal) Value {
	if int(d.Exponent) >= -t.HeldScale() {
		if d = Round(d, t.HeldScale(), apd.RoundDown); d.Coeff.IsInt64() {
			return Integer{d.Coeff.Uint64(), d.Negative}.Value()
		}
	}
	return Value{Tag: Special, Text: d.Text('f')}
}

// Decimal reads a value of a DECIMAL type.
func (t Type) Decimal(v Value) *apd.Decimal {
	if v.Tag == Special {
		d, _, _ := apd.NewFromString(v.Text) // DecimalValue wrote it.
		return d
	}
	return apd.New(v.Word, int32(-t.HeldScale()))
}

// Decimal is the same number as a DECIMAL.
func (n Integer) Decimal() *apd.Decimal {
	d := &apd.Decimal{Negative: n.Negative}
	d.Coeff.SetUint64(n.Magnitude)
	return d
}

// Round gives d exactly scale decimals; a negative scale rounds to tens,
// hundreds and so on. It returns d itself where that changes nothing, and
// never a negative zero.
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

// PowerOfTen is 10 to the n, for n from 0. The caller must not change it.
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
