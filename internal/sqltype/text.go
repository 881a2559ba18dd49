package sqltype

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"strconv"
	"time"

	"github.com/cockroachdb/apd/v3"

	"github.com/binlogsql/binlogsql/decoder/value"
	"github.com/binlogsql/binlogsql/internal/digits"
)

// Printer appends a value that is not NULL, as MySQL sends it to a utf8mb4 client.
type Printer func(dst []byte, v Value) []byte

// Printer returns a function that prints the type's values. A TIMESTAMP is shown in the zone.
func (t Type) Printer(zone *time.Location) Printer {
	switch class := t.Class(); {
	case t.Textual():
		return func(dst []byte, v Value) []byte { return append(dst, v.Shown()...) }
	case t.Kind == KindBit:
		return func(dst []byte, v Value) []byte {
			var word [8]byte
			binary.BigEndian.PutUint64(word[:], uint64(v.Word))
			return append(dst, word[8-(t.Precision+7)/8:]...)
		}
	case t.Kind == KindYear:
		return func(dst []byte, v Value) []byte { return digits.AppendPadded(dst, uint64(v.Word), 4) }
	case class == Unsigned:
		return func(dst []byte, v Value) []byte { return digits.AppendUint(dst, uint64(v.Word)) }
	case class == Decimal:
		return t.decimalPrinter()
	case class == Double:
		return t.appendDouble
	case class.Labelled():
		return t.appendLabels
	case class == Datetime:
		return func(dst []byte, v Value) []byte { return t.AppendDate(dst, t.Date(v, zone)) }
	case class == Time:
		return t.appendTime
	}
	return func(dst []byte, v Value) []byte { return digits.AppendInt(dst, v.Word) }
}

// Format returns a value as it is printed, or "" for NULL. The result may share the value's memory.
func (t Type) Format(v Value, zone *time.Location) string {
	switch {
	case v.IsNull():
		return ""
	case t.Textual():
		return v.Shown()
	}
	return string(t.Printer(zone)(nil, v))
}

func (t Type) decimalPrinter() Printer {
	scale, hasSpare := int(t.Scale), t.Spare > 0
	return func(dst []byte, v Value) []byte {
		if v.Tag == Special || hasSpare {
			return Round(t.Decimal(v), scale, apd.RoundHalfUp).Append(dst, 'f')
		}
		if v.Word < 0 {
			dst = append(dst, '-')
		}
		return digits.AppendFixed(dst, SignedInteger(v.Word).Magnitude, scale)
	}
}

func (t Type) appendDouble(dst []byte, v Value) []byte {
	switch f := v.Double(); {
	case t.FixedScale:
		return appendFixed(dst, f, int(t.Scale))
	case t.Kind == KindFloat:
		return value.AppendFloat(dst, float32(f))
	default:
		return value.AppendDouble(dst, f)
	}
}

// appendFixed prints f with exactly scale decimals. As in MySQL, it takes the fewest digits that read back as f, and
// pads them with zeros. Only if those digits have too many decimals is f rounded.
func appendFixed(dst []byte, f float64, scale int) []byte {
	start := len(dst)
	dst = strconv.AppendFloat(dst, f, 'f', -1, 64)
	_, decimals, hasPoint := bytes.Cut(dst[start:], []byte("."))
	if len(decimals) > scale {
		return strconv.AppendFloat(dst[:start], f, 'f', scale, 64)
	}
	if !hasPoint && scale > 0 {
		dst = append(dst, '.')
	}
	return digits.AppendPadded(dst, 0, scale-len(decimals))
}

func (t Type) appendLabels(dst []byte, v Value) []byte {
	labels := t.Labels()
	if t.Kind == KindEnum {
		if v.Word == 0 {
			return dst
		}
		return append(dst, labels[v.Word-1]...)
	}
	start := len(dst)
	for members := uint64(v.Word); members != 0; members &= members - 1 {
		if len(dst) > start { // As on the servers, an empty first member leaves no comma.
			dst = append(dst, ',')
		}
		dst = append(dst, labels[bits.TrailingZeros64(members)]...)
	}
	return dst
}

// AppendDate appends a date as a DATE, DATETIME or TIMESTAMP type shows it.
func (t Type) AppendDate(dst []byte, d Date) []byte {
	if t.Kind == KindDate {
		return d.parts().Append(dst, value.Date, 0)
	}
	return d.parts().Append(dst, value.DateTime, int(t.Scale))
}

func (t Type) appendTime(dst []byte, v Value) []byte {
	clock, negative := Clock(v.Word)
	parts := clock.parts()
	parts.Negative = negative
	return parts.Append(dst, value.Time, int(t.Scale))
}
