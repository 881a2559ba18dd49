package sqltype

import (
	"encoding/binary"
	"math"
	"math/bits"
	"slices"

	"github.com/binlogsql/binlogsql/internal/jsontext"
	"github.com/cockroachdb/apd/v3"
)

// A key is a string of bytes that compares as its value does, with NULL first. No key is a prefix of another, so the
// keys of several columns can be concatenated. Grouping, joining and sorting all compare keys.
//
// The key of NULL is the byte 0. The key of text or JSON is the byte 1, followed by the key that package collation or
// jsontext makes. Any other value is first mapped to an integer. An integer's key is one byte for its sign and length,
// followed by as few bytes as the number needs:
//
//	-257  7D FE FF      -1  7F      1  81 01
//	  -2  7E FE          0  80    256  82 01 00

// KeyUse is what a key is made for.
type KeyUse uint8

const (
	// ForEquality keys are for groups and joins.
	ForEquality KeyUse = iota
	// ForOrder keys are for sorts. They have the same bytes as ForEquality keys, but a guessed collation also warns
	// when it may change the order.
	ForOrder
	// ForIdentity keys tell apart even values that are equal, such as 'a' and 'A'.
	ForIdentity
)

// KeyAppender appends the key of a value.
type KeyAppender func(dst []byte, v Value) ([]byte, error)

// SameKeys tells whether the keys of two types can be compared with each other.
func SameKeys(a, b Type) bool {
	switch class := a.Class(); {
	case class == Null || b.Class() == Null, class.Integral() && b.Class().Integral():
		return true
	case class != b.Class():
		return false
	case class == Decimal:
		return a.HeldScale() == b.HeldScale()
	case class == Datetime:
		return a.Kind == b.Kind && a.keyShift() == b.keyShift()
	}
	return a.Collation().ID == b.Collation().ID && slices.Equal(a.Labels(), b.Labels())
}

// keyShift is the number of low bits that a date's key leaves out, because they are 0 in every value of the type.
func (t Type) keyShift() int {
	switch {
	case t.Kind == KindDate:
		return DayShift
	case t.Kind == KindDatetime && t.Scale == 0:
		return SecondShift
	}
	return 0
}

// WordKeys lets a loop make the keys of a type's words without calling a KeyAppender for each. If a Plain word lies
// from Least to Most, its key is the IntegerKey of word>>Right<<Left.
type WordKeys struct {
	Least, Most int64
	Right, Left uint8
}

// WordKeys describes the type's keys. It returns false if every value needs a KeyAppender.
func (t Type) WordKeys() (WordKeys, bool) {
	switch {
	case t.Textual() || t.Class() == Double:
		return WordKeys{}, false
	case t.Kind == KindDecimal:
		return WordKeys{Least: math.MinInt64 / 2, Most: math.MaxInt64 / 2, Left: 1}, true
	case t.UnsignedWords():
		return WordKeys{Most: math.MaxInt64}, true
	}
	return WordKeys{Least: math.MinInt64, Most: math.MaxInt64, Right: uint8(t.keyShift())}, true
}

// KeyAppender returns a function that makes the keys of the type's values.
func (t Type) KeyAppender(use KeyUse) KeyAppender {
	appendPresent := t.presentKeyAppender(use)
	return func(dst []byte, v Value) ([]byte, error) {
		if v.IsNull() {
			return append(dst, 0), nil
		}
		return appendPresent(dst, v)
	}
}

func (t Type) presentKeyAppender(use KeyUse) KeyAppender {
	switch class := t.Class(); {
	case t.Textual() && use == ForIdentity:
		return func(dst []byte, v Value) ([]byte, error) {
			return append(binary.AppendUvarint(append(dst, 1+byte(v.Tag)), uint64(len(v.Text))), v.Text...), nil
		}
	case class == Document:
		return func(dst []byte, v Value) ([]byte, error) {
			return jsontext.Document(v.Text).AppendKey(append(dst, 1)), nil
		}
	case t.Textual():
		return t.Collation().keyAppender(use)
	case class == Double && use != ForIdentity:
		return func(dst []byte, v Value) ([]byte, error) {
			if v.Word < 0 { // A float is a sign and a magnitude, so negative words are in reverse order. This also maps -0 to 0.
				v.Word = math.MinInt64 - v.Word
			}
			return appendIntegerKey(dst, v.Word), nil
		}
	case class == Decimal:
		return func(dst []byte, v Value) ([]byte, error) { return t.appendDecimalKey(dst, v), nil }
	}
	unsigned, shift := t.UnsignedWords(), t.keyShift()
	return func(dst []byte, v Value) ([]byte, error) {
		if unsigned && v.Word < 0 {
			return binary.BigEndian.AppendUint64(append(dst, 0x88), uint64(v.Word)), nil
		}
		return appendIntegerKey(dst, v.Word>>shift), nil
	}
}

// IntegerKey gives the first eight bytes of an integer's key, padded with zeros, and the key's length.
func IntegerKey(n int64) (head uint64, length int) {
	sign := n >> 63
	size := uint(bits.Len64(uint64(n^sign))+7) / 8
	return (uint64(0x80+size)^uint64(sign))<<56 | uint64(n)<<(64-8*size)>>8, int(size) + 1
}

func appendIntegerKey(dst []byte, n int64) []byte {
	head, length := IntegerKey(n)
	if length > 8 {
		return append(binary.BigEndian.AppendUint64(dst, head), byte(n))
	}
	return binary.BigEndian.AppendUint64(dst, head)[:len(dst)+length]
}

// appendDecimalKey appends the key of twice the number without its point. Doubling leaves the odd integers for values
// that have more decimals than the type holds: such a value takes the odd integer between its two neighbours, followed
// by its further digits. With two decimals held, 1.25 is 250, 1.26 is 252, and 1.255 is 251 followed by "0.005".
func (t Type) appendDecimalKey(dst []byte, v Value) []byte {
	if v.Tag == Plain && v.Word<<1>>1 == v.Word {
		return appendIntegerKey(dst, v.Word<<1)
	}
	d, rest := t.Decimal(v), new(apd.Decimal)
	floor := Round(d, t.HeldScale(), apd.RoundFloor)
	_, _ = apd.BaseContext.Sub(rest, d, floor) // The base context does not round.
	var n apd.BigInt
	if n.Lsh(&floor.Coeff, 1); floor.Negative {
		n.Neg(&n)
	}
	if rest.IsZero() {
		return appendLongIntegerKey(dst, &n)
	}
	rest.Reduce(rest)
	return append(rest.Append(appendLongIntegerKey(dst, n.Add(&n, PowerOfTen(0))), 'f'), 0)
}

func appendLongIntegerKey(dst []byte, n *apd.BigInt) []byte {
	var invert byte
	if n.Sign() < 0 {
		invert, n = 0xFF, new(apd.BigInt).Not(n)
	}
	// The first byte can express a length of at most 126 bytes. Only text that is read as a DECIMAL can be longer, and
	// even when cut short it equals no real DECIMAL.
	bytes := n.Bytes()
	bytes = bytes[:min(len(bytes), 0x7E)]
	dst = append(dst, (0x80+byte(len(bytes)))^invert)
	for _, b := range bytes {
		dst = append(dst, b^invert)
	}
	return dst
}
