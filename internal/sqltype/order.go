package sqltype

import (
	"cmp"

	"github.com/binlogsql/binlogsql/internal/jsontext"
)

// Comparer compares two values that are not NULL. Only a comparison of text can fail: if its collation is not supported
// or, under --strict, if the answer depends on a guessed collation.
type Comparer func(a, b Value) (int, error)

// Order returns a function that compares two values of the type as ORDER BY does.
func (t Type) Order() Comparer { return t.comparer(false) }

// Equality is like Order, for a caller that only tests whether the result is 0. A guessed collation then warns less
// often.
func (t Type) Equality() Comparer { return t.comparer(true) }

func (t Type) comparer(onlyEquality bool) Comparer {
	switch t.Class() {
	case Chars, Bytes:
		return t.Collation().comparer(onlyEquality)
	case Document:
		return func(a, b Value) (int, error) {
			return jsontext.Compare(jsontext.Document(a.Text), jsontext.Document(b.Text)), nil
		}
	case Decimal:
		return t.decimalComparer()
	case Double:
		return func(a, b Value) (int, error) { return cmp.Compare(a.Double(), b.Double()), nil }
	}
	if t.UnsignedWords() {
		return func(a, b Value) (int, error) { return cmp.Compare(uint64(a.Word), uint64(b.Word)), nil }
	}
	return func(a, b Value) (int, error) { return cmp.Compare(a.Word, b.Word), nil }
}
