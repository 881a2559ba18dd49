package sqltype

import (
	"cmp"
	"math"
	"strings"
	"unsafe"
)

// Value is one value. Its type, which is kept elsewhere, says how to read it:
//
//	integers, YEAR, BIT   Word; an unsigned number by its bits
//	FLOAT, DOUBLE         Word has the bits of a float64
//	DECIMAL               Word is the number without its point, at Type.HeldScale
//	ENUM, SET             Word is the label's number from 1, or a bit for each label
//	DATE, DATETIME        Word has the fields; see Date.Word
//	TIMESTAMP             Word is microseconds since 1970, and 0 for the zero date
//	TIME                  Word is microseconds
//	text                  Text, always in UTF-8
//	JSON                  Text, spaced as MySQL prints it
//	bytes, geometry       Text
//
// Text may be a view of a buffer that is used again, so whoever keeps a Value must Clone it.
type Value struct {
	Word int64
	Text string
	Tag  Tag
}

// Tag tells which form a value has. Each tag other than Plain is one bit, so a Tag can also hold a set of tags.
type Tag uint8

const (
	// Plain is the form that Value describes.
	Plain Tag = 0
	// Missing is SQL NULL.
	Missing Tag = 1
	// Special is a rare value that does not fit the plain form, and is encoded in Text: a DECIMAL
	// that is too long for a word (see DecimalValue), or irregular text (see Irregular).
	Special Tag = 2
)

// NullValue is SQL NULL.
var NullValue = Value{Tag: Missing}

// IsNull tells whether the value is SQL NULL.
func (v Value) IsNull() bool { return v.Tag == Missing }

// Clone returns a value that shares no memory with v.
func (v Value) Clone() Value {
	v.Text = strings.Clone(v.Text)
	return v
}

// WordValue is a value that is held in a word.
func WordValue(word int64) Value { return Value{Word: word} }

// BoolValue is 1 or 0.
func BoolValue(holds bool) Value {
	if holds {
		return Value{Word: 1}
	}
	return Value{}
}

// DoubleValue is a FLOAT or a DOUBLE.
func DoubleValue(f float64) Value { return Value{Word: int64(math.Float64bits(f))} }

// Double reads a FLOAT or a DOUBLE.
func (v Value) Double() float64 { return math.Float64frombits(uint64(v.Word)) }

// TextValue is text, bytes or JSON.
func TextValue(text string) Value { return Value{Text: text} }

// BytesValue is TextValue without a copy: the value lasts as long as the bytes stay as they are.
func BytesValue(bytes []byte) Value {
	return Value{Text: unsafe.String(unsafe.SliceData(bytes), len(bytes))}
}

// Integer holds any signed or unsigned 64-bit number. Zero is not negative.
type Integer struct {
	Magnitude uint64
	Negative  bool
}

// SignedInteger converts an int64 to an Integer.
func SignedInteger(n int64) Integer {
	if n < 0 {
		return Integer{-uint64(n), true}
	}
	return Integer{Magnitude: uint64(n)}
}

// Integer reads a value of an integer type, an ENUM or a SET.
func (t Type) Integer(v Value) Integer {
	if t.UnsignedWords() {
		return Integer{Magnitude: uint64(v.Word)}
	}
	return SignedInteger(v.Word)
}

// UnsignedWords tells whether the words of the type are read as uint64.
func (t Type) UnsignedWords() bool { return t.Unsigned || t.Kind == KindBit || t.Kind == KindSet }

// Compare returns -1, 0 or 1.
func (n Integer) Compare(other Integer) int {
	switch {
	case n.Negative && other.Negative:
		return cmp.Compare(other.Magnitude, n.Magnitude)
	case n.Negative:
		return -1
	case other.Negative:
		return 1
	}
	return cmp.Compare(n.Magnitude, other.Magnitude)
}

// Bits is the number in two's complement.
func (n Integer) Bits() uint64 {
	if n.Negative {
		return -n.Magnitude
	}
	return n.Magnitude
}

// Value converts the number to a value of an integer type, which the caller knows to be wide enough.
func (n Integer) Value() Value { return Value{Word: int64(n.Bits())} }
