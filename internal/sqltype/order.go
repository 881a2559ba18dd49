package sqltype

import (
	"cmp"
	"context"
	"encoding/binary"
	"math"
	"time"
	"unsafe"

	"github.com/cockroachdb/apd/v3"
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"
	"github.com/dolthub/vitess/go/sqltypes"

	"github.com/binlogsql/binlogsql/internal/jsontext"
)

// Order compares two values of one type as ORDER BY does, NULL first.
func Order(t sql.Type) func(a, b any) (int, error) { return nullsFirst(valueOrder(t, false)) }

// Equality is Order for a caller that asks only whether the result is 0.
func Equality(t sql.Type) func(a, b any) (int, error) { return nullsFirst(valueOrder(t, true)) }

func nullsFirst(compare func(a, b any) (int, error)) func(a, b any) (int, error) {
	return func(a, b any) (int, error) {
		switch {
		case a != nil && b != nil:
			return compare(a, b)
		case a != nil:
			return 1, nil
		case b != nil:
			return -1, nil
		}
		return 0, nil
	}
}

func valueOrder(t sql.Type, onlyEquality bool) func(a, b any) (int, error) {
	switch ClassOf(t) {
	case Signed, Unsigned, Enum, Set, Time:
		return func(a, b any) (int, error) {
			x, okX := IntegerOf(a)
			y, okY := IntegerOf(b)
			if !okX || !okY {
				return t.Compare(context.Background(), a, b)
			}
			return x.Compare(y), nil
		}
	case Decimal:
		return orderBy(t, func(a, b *apd.Decimal) int { return a.Cmp(b) })
	case Double:
		return orderBy(t, cmp.Compare[float64])
	case Chars, Bytes:
		return CollationOf(t).order(t, onlyEquality)
	case Datetime:
		instants := t.Type() == sqltypes.Timestamp
		return func(a, b any) (int, error) { return compareDates(t, a, b, instants) }
	case Document:
		return func(a, b any) (int, error) {
			x, errX := jsontext.Of(a)
			y, errY := jsontext.Of(b)
			return jsontext.Compare(x, y), cmp.Or(errX, errY)
		}
	}
	return func(a, b any) (int, error) { return t.Compare(context.Background(), a, b) }
}

// orderBy compares values of the Go type that t usually has, and leaves others to t.
func orderBy[V any](t sql.Type, compare func(a, b V) int) func(a, b any) (int, error) {
	return func(a, b any) (int, error) {
		x, okX := a.(V)
		y, okY := b.(V)
		if !okX || !okY {
			return t.Compare(context.Background(), a, b)
		}
		return compare(x, y), nil
	}
}

func compareDates(t sql.Type, a, b any, instants bool) (int, error) {
	x, okX := a.(time.Time)
	y, okY := b.(time.Time)
	if okX && okY {
		if instants && x.Location() != y.Location() && x.Location() != time.UTC && y.Location() != time.UTC {
			return cmp.Compare(Instant(x, time.UTC), Instant(y, time.UTC)), nil
		}
		return x.Compare(y), nil
	}
	left, okX := DateOf(a)
	right, okY := DateOf(b)
	if !okX || !okY {
		return t.Compare(context.Background(), a, b)
	}
	return cmp.Compare(left.rank(), right.rank()), nil
}

// String is AppendText as a string, which may share the value's memory.
func String(t sql.Type, v any) string {
	switch v := v.(type) {
	case string:
		return v
	case jsontext.Document:
		return string(v)
	case []byte:
		return unsafe.String(unsafe.SliceData(v), len(v))
	}
	var room [48]byte
	return string(AppendText(room[:0], t, v))
}

// Key appends bytes that are the same for two values of one type exactly when
// GROUP BY puts them together. No key is a prefix of another, so the keys of
// several columns can be joined.
func Key(t sql.Type) func(dst []byte, v any) ([]byte, error) {
	class, textKey := ClassOf(t), CollationOf(t).key(t)
	return func(dst []byte, v any) ([]byte, error) {
		if v == nil {
			return append(dst, 0), nil
		}
		switch dst = append(dst, 1); class {
		case Chars, Bytes:
			return textKey(dst, v)
		case Document:
			document, err := jsontext.Of(v)
			return document.AppendKey(dst), err
		}
		if key, ok := appendScalarKey(dst, class, v); ok {
			return key, nil
		}
		// Some of the engine's functions return another Go type than they declare.
		converted, _, err := t.Convert(context.Background(), v)
		if key, ok := appendScalarKey(dst, class, converted); ok || err != nil {
			return key, err
		}
		return textKey(dst, v)
	}
}

func appendScalarKey(dst []byte, class Class, v any) ([]byte, bool) {
	switch class {
	case Signed, Unsigned, Enum, Set, Time:
		n, ok := IntegerOf(v)
		if n.Negative {
			dst[len(dst)-1] = 2
		}
		return binary.LittleEndian.AppendUint64(dst, n.Magnitude), ok
	case Double:
		f, ok := v.(float64)
		if narrow, is := v.(float32); is {
			f, ok = float64(narrow), true
		}
		if f == 0 {
			f = 0 // Not -0.
		}
		return binary.LittleEndian.AppendUint64(dst, math.Float64bits(f)), ok
	case Decimal:
		if d, ok := v.(*apd.Decimal); ok {
			var reduced apd.Decimal
			reduced.Reduce(d)
			reduced.Negative = reduced.Negative && !reduced.IsZero()
			return append(reduced.Append(dst, 'f'), 0), true
		}
	case Datetime:
		date, ok := DateOf(v)
		return binary.LittleEndian.AppendUint64(dst, uint64(date.rank())), ok
	}
	return dst, false
}

// Integer holds any signed or unsigned 64-bit number. Zero is not negative.
type Integer struct {
	Magnitude uint64
	Negative  bool
}

// SignedInteger is the Integer of n.
func SignedInteger(n int64) Integer {
	if n < 0 {
		return Integer{-uint64(n), true}
	}
	return Integer{Magnitude: uint64(n)}
}

// IntegerOf reads an engine value that is a Go integer of any width, or a bool.
func IntegerOf(v any) (Integer, bool) {
	switch n := v.(type) {
	case int64:
		return SignedInteger(n), true
	case int32:
		return SignedInteger(int64(n)), true
	case uint64:
		return Integer{Magnitude: n}, true
	case uint32:
		return Integer{Magnitude: uint64(n)}, true
	case int8:
		return SignedInteger(int64(n)), true
	case int16:
		return SignedInteger(int64(n)), true
	case int:
		return SignedInteger(int64(n)), true
	case types.Timespan:
		return SignedInteger(int64(n)), true
	case uint8:
		return Integer{Magnitude: uint64(n)}, true
	case uint16:
		return Integer{Magnitude: uint64(n)}, true
	case uint:
		return Integer{Magnitude: uint64(n)}, true
	case bool:
		if n {
			return Integer{Magnitude: 1}, true
		}
		return Integer{}, true
	}
	return Integer{}, false
}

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

// Decimal is the same number as a DECIMAL.
func (n Integer) Decimal() *apd.Decimal {
	d := &apd.Decimal{Negative: n.Negative}
	d.Coeff.SetUint64(n.Magnitude)
	return d
}
