package jsontext

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"github.com/cockroachdb/apd/v3"
)

// Compare orders two documents as MySQL's < does: by kind, then numbers
// exactly, strings by their bytes, arrays by element and objects by member.
func Compare(a, b Document) int {
	if a == b {
		return 0
	}
	kind := a.Kind()
	if kind != b.Kind() {
		return cmp.Compare(kind, b.Kind())
	}
	switch kind {
	case Number:
		var x, y [32]byte
		return bytes.Compare(appendNumberKey(x[:0], string(a)), appendNumberKey(y[:0], string(b)))
	case String:
		return strings.Compare(a.Unquote(), b.Unquote())
	case Array:
		return compareArrays(a, b)
	case Object:
		return compareObjects(a, b)
	}
	return cmp.Compare(a, b)
}

// compareArrays steps into nested arrays together, so that it reads them once.
func compareArrays(a, b Document) int {
	for i, j := 0, 0; i < len(a) && j < len(b); i, j = a.skipSeparators(i), b.skipSeparators(j) {
		switch x, y := a[i], b[j]; {
		case x == y && (x == '[' || x == ']'):
			i, j = i+1, j+1
		case x == ']':
			return -1
		case y == ']':
			return 1
		default:
			endA, endB := a.valueEnd(i), b.valueEnd(j)
			if order := Compare(a[i:endA], b[j:endB]); order != 0 {
				return order
			}
			i, j = endA, endB
		}
	}
	return 0
}

// longObject is the length past which objects are compared by their keys. Those take one
// pass, where listing the members takes one for each level of nesting.
const longObject = 1 << 16

func compareObjects(a, b Document) int {
	if min(len(a), len(b)) > longObject {
		return bytes.Compare(a.AppendKey(nil), b.AppendKey(nil))
	}
	left, right := a.sortedMembers(make([]Member, 0, fewMembers)), b.sortedMembers(make([]Member, 0, fewMembers))
	if len(left) != len(right) {
		return cmp.Compare(len(left), len(right))
	}
	return slices.CompareFunc(left, right, func(x, y Member) int {
		if order := strings.Compare(x.Key, y.Key); order != 0 {
			return order
		}
		return Compare(x.Value, y.Value)
	})
}

// Decimal is a number's exact value, and zero for any other kind.
func (d Document) Decimal() *apd.Decimal {
	number, _, err := apd.NewFromString(string(d))
	if err != nil {
		return new(apd.Decimal)
	}
	return number
}
