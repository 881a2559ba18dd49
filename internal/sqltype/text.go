package sqltype

import (
	"encoding/binary"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/cockroachdb/apd/v3"
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"
	"github.com/dolthub/vitess/go/sqltypes"

	"github.com/binlogsql/binlogsql/decoder/value"
	"github.com/binlogsql/binlogsql/internal/jsontext"
)

// AppendText appends a value of type t as MySQL sends it to a utf8mb4 client.
// It appends nothing for NULL.
func AppendText(dst []byte, t sql.Type, v any) []byte {
	switch v := v.(type) {
	case nil:
		return dst
	case string:
		return append(dst, v...)
	case Irregular:
		return append(dst, v.shown...)
	case jsontext.Document:
		return append(dst, v...)
	case []byte:
		return append(dst, v...)
	case float64:
		if scaled, ok := t.(scaledFloat); ok {
			return appendFixed(dst, v, scaled.scale)
		}
		return value.AppendDouble(dst, v)
	case float32:
		if t != sql.Type(types.Float32) {
			return AppendText(dst, t, float64(v))
		}
		return value.AppendFloat(dst, v)
	case *apd.Decimal:
		if decimal, ok := t.(sql.DecimalType); ok && t != sql.Type(types.InternalDecimalType) {
			v = Round(v, int(decimal.Scale()), apd.RoundHalfUp)
		}
		return v.Append(dst, 'f')
	case time.Time, Date:
		date, _ := DateOf(v)
		if t.Type() == sqltypes.Date {
			return date.parts().Append(dst, value.Date, 0)
		}
		return date.parts().Append(dst, value.DateTime, fractionToPrint(t, date))
	case types.Timespan:
		clock, negative := Clock(v)
		parts := clock.parts()
		parts.Negative = negative
		return parts.Append(dst, value.Time, fractionToPrint(t, clock))
	case types.GeometryValue:
		return append(dst, v.Serialize()...)
	}
	if n, ok := IntegerOf(v); ok {
		return appendInteger(dst, t, n)
	}
	if _, ok := v.(sql.JSONWrapper); ok {
		if document, err := jsontext.Of(v); err == nil {
			return append(dst, document...)
		}
	}
	return fmt.Append(dst, v)
}

// appendFixed pads the fewest digits that read back as f with zeros, as MySQL does, or else rounds it.
func appendFixed(dst []byte, f float64, scale int) []byte {
	shortest, err := new(apd.Decimal).SetFloat64(f)
	if err != nil || int(-shortest.Exponent) > scale || f == 0 {
		return strconv.AppendFloat(dst, f, 'f', scale, 64)
	}
	return Round(shortest, scale, apd.RoundHalfUp).Append(dst, 'f')
}

// fractionToPrint falls back on the value for a type that has no precision.
func fractionToPrint(t sql.Type, date Date) int {
	if precise, ok := t.(interface{ Precision() int }); ok {
		return precise.Precision()
	}
	return min(date.Micro, 1) * 6
}

func appendInteger(dst []byte, t sql.Type, n Integer) []byte {
	switch t := t.(type) {
	case types.NumberTypeImpl_:
	case sql.EnumType:
		label, _ := t.At(int(n.Magnitude))
		return append(dst, label...)
	case sql.SetType:
		labels, _ := t.BitsToString(n.Magnitude)
		labels = strings.TrimPrefix(labels, ",") // As on the servers, an empty first member leaves no comma.
		return append(dst, labels...)
	case types.BitType:
		var bits [8]byte
		binary.BigEndian.PutUint64(bits[:], n.Magnitude)
		return append(dst, bits[8-(t.NumberOfBits()+7)/8:]...)
	case types.YearType_:
		return fmt.Appendf(dst, "%04d", n.Magnitude)
	case sql.DecimalType:
		return AppendText(dst, t, n.Decimal())
	}
	if n.Negative {
		dst = append(dst, '-')
	}
	return strconv.AppendUint(dst, n.Magnitude, 10)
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

// PowerOfTen is 10 to the n, for n from 0.
func PowerOfTen(n int) *apd.BigInt {
	if n <= 18 {
		return apd.NewBigInt(int64(math.Pow10(n)))
	}
	return new(apd.BigInt).Exp(apd.NewBigInt(10), apd.NewBigInt(int64(n)), nil)
}
