package jsontext

import (
	"cmp"
	"encoding/binary"
	"slices"
	"strconv"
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
		return compareNumbers(a, b)
	case String:
		return strings.Compare(a.Unquote(), b.Unquote())
	case Array:
		return slices.CompareFunc(a.Elements(), b.Elements(), Compare)
	case Object:
		left, right := a.sortedMembers(), b.sortedMembers()
		if len(left) != len(right) {
			return cmp.Compare(len(left), len(right))
		}
		return slices.CompareFunc(left, right, func(x, y member) int {
			if order := compareKeys(x.key, y.key); order != 0 {
				return order
			}
			return Compare(x.value, y.value)
		})
	}
	return cmp.Compare(a, b)
}

func compareNumbers(a, b Document) int {
	// Rounding keeps order, so only numbers that round alike need all their digits.
	x, _ := strconv.ParseFloat(string(a), 64)
	y, _ := strconv.ParseFloat(string(b), 64)
	if x != y {
		return cmp.Compare(x, y)
	}
	return a.Decimal().Cmp(b.Decimal())
}

// Decimal is a number's exact value, and zero for any other kind.
func (d Document) Decimal() *apd.Decimal {
	number, _, err := apd.NewFromString(string(d))
	if err != nil {
		return new(apd.Decimal)
	}
	return number
}

// Elements lists an array's elements. Any other value is its own one element,
// as it is in MySQL's paths and searches.
func (d Document) Elements() (elements []Document) {
	if d.Kind() != Array {
		return []Document{d}
	}
	for _, element := range d.Items() {
		elements = append(elements, element)
	}
	return elements
}

type member struct {
	key   string
	value Document
}

func (d Document) sortedMembers() (members []member) {
	for key, value := range d.Items() {
		members = append(members, member{key.Unquote(), value})
	}
	slices.SortFunc(members, func(a, b member) int { return compareKeys(a.key, b.key) })
	return members
}

// compareKeys is the order in which MySQL stores an object's keys.
func compareKeys(a, b string) int {
	return cmp.Or(cmp.Compare(len(a), len(b)), strings.Compare(a, b))
}

// AppendKey appends bytes that are the same for two documents exactly when
// Compare finds them equal. No key is a prefix of another.
func (d Document) AppendKey(dst []byte) []byte {
	dst = append(dst, byte(d.Kind()))
	switch d.Kind() {
	case Number:
		if len(d) < 19 && d[len(d)-1] != '0' && !strings.ContainsAny(string(d), "eE") {
			return append(append(dst, d...), 0)
		}
		number := d.Decimal()
		number.Reduce(number)
		number.Negative = number.Negative && !number.IsZero()
		return append(number.Append(dst, 'f'), 0)
	case Array:
		for _, element := range d.Items() {
			dst = element.AppendKey(dst)
		}
		return append(dst, 0xff)
	case Object:
		members := d.sortedMembers()
		dst = binary.AppendUvarint(dst, uint64(len(members)))
		for _, m := range members {
			dst = m.value.AppendKey(appendCounted(dst, m.key))
		}
		return dst
	}
	return appendCounted(dst, d.Unquote())
}

func appendCounted(dst []byte, text string) []byte {
	return append(binary.AppendUvarint(dst, uint64(len(text))), text...)
}

// Contains is JSON_CONTAINS.
func (d Document) Contains(candidate Document) bool {
	switch d.Kind() {
	case Object:
		if candidate.Kind() != Object {
			return false
		}
		for key, wanted := range candidate.Items() {
			if held := d.Member(key.Unquote()); held == "" || !held.Contains(wanted) {
				return false
			}
		}
		return true
	case Array:
		elements := d.Elements()
		for _, wanted := range candidate.Elements() {
			if !slices.ContainsFunc(elements, func(held Document) bool {
				return (wanted.Kind() != Array || held.Kind() == Array) && held.Contains(wanted)
			}) {
				return false
			}
		}
		return true
	}
	return Compare(d, candidate) == 0
}

// Overlaps is JSON_OVERLAPS.
func (d Document) Overlaps(other Document) bool {
	if d.Kind() == Object && other.Kind() == Object {
		for key, value := range d.Items() {
			if held := other.Member(key.Unquote()); held != "" && Compare(held, value) == 0 {
				return true
			}
		}
		return false
	}
	held := map[string]bool{}
	for _, element := range d.Elements() {
		held[string(element.AppendKey(nil))] = true
	}
	return slices.ContainsFunc(other.Elements(), func(element Document) bool { return held[string(element.AppendKey(nil))] })
}
