package jsontext

import (
	"bytes"
	"cmp"
	"context"
	"slices"
	"sort"
	"strings"
	"unsafe"

	"github.com/binlogsql/binlogsql/decoder/value"
	"github.com/binlogsql/binlogsql/internal/interrupt"
)

// Quote is the JSON string of text.
func Quote(text string) Document { return View(AppendQuoted(nil, text)) }

// AppendQuoted appends the JSON string of text.
func AppendQuoted(dst []byte, text string) []byte {
	return value.AppendQuoted(dst, unsafe.Slice(unsafe.StringData(text), len(text)))
}

// OfDouble is the JSON number of f.
func OfDouble(f float64) Document { return View(AppendDouble(nil, f)) }

// AppendDouble appends the JSON number of f, which never looks like an integer.
func AppendDouble(dst []byte, f float64) []byte {
	start := len(dst)
	if dst = value.AppendDouble(dst, f); !bytes.ContainsAny(dst[start:], ".e") {
		dst = append(dst, ".0"...)
	}
	return dst
}

// AppendArray appends the array of those elements that are not "".
func AppendArray(dst []byte, elements []Document) []byte {
	dst = append(dst, '[')
	start := len(dst)
	for _, element := range elements {
		if element != "" {
			dst = append(separate(dst, start), element...)
		}
	}
	return append(dst, ']')
}

// separate appends a comma unless the list that begins at start is empty.
func separate(dst []byte, start int) []byte {
	if len(dst) == start {
		return dst
	}
	return append(dst, ',', ' ')
}

// Member is a key of an object, and its value.
type Member struct {
	Key   string
	Value Document
	// quoted is the key's JSON string, where that is at hand.
	quoted Document
	// place keeps the order of a repeated key in a sort.
	place int
}

// fewMembers fit a list on the stack.
const fewMembers = 24

// AppendObject appends an object with its keys in MySQL's order. Of a repeated key it keeps
// the last. It reorders members.
func AppendObject(dst []byte, members []Member) []byte {
	return appendSorted(dst, sortMembers(members))
}

// appendSorted leaves out the members whose value is "".
func appendSorted(dst []byte, members []Member) []byte {
	dst = append(dst, '{')
	start := len(dst)
	for i := range members {
		m := &members[i]
		if m.Value == "" {
			continue
		}
		if dst = separate(dst, start); m.quoted != "" {
			dst = append(dst, m.quoted...)
		} else {
			dst = AppendQuoted(dst, m.Key)
		}
		dst = append(append(dst, ':', ' '), m.Value...)
	}
	return append(dst, '}')
}

// compareKeys is the order in which MySQL stores an object's keys.
func compareKeys(a, b string) int {
	if len(a) != len(b) {
		return cmp.Compare(len(a), len(b))
	}
	return strings.Compare(a, b)
}

// sortMembers also drops all but the last of a repeated key.
func sortMembers(members []Member) []Member {
	endless := interrupt.On(context.Background())
	return sortMembersUntil(&endless, members)
}

// sortMembersUntil leaves the members out of order once the check has stopped it.
func sortMembersUntil(check *interrupt.Check, members []Member) []Member {
	if len(members) > fewMembers {
		for i := range members {
			members[i].place = i
		}
		slices.SortFunc(members, func(a, b Member) int {
			if check.Stopped(1) {
				return 0
			}
			return cmp.Or(compareKeys(a.Key, b.Key), a.place-b.place)
		})
	} else {
		insertionSort(members)
	}
	kept := members[:0]
	for i := range members {
		if i == len(members)-1 || members[i].Key != members[i+1].Key {
			kept = append(kept, members[i])
		}
	}
	return kept
}

// insertionSort is quicker than package slices, since it calls no function to compare.
func insertionSort(members []Member) {
	for i := 1; i < len(members); i++ {
		m, at := members[i], i
		for ; at > 0 && keyBefore(m.Key, members[at-1].Key); at-- {
			members[at] = members[at-1]
		}
		members[at] = m
	}
}

func keyBefore(a, b string) bool { return len(a) < len(b) || len(a) == len(b) && a < b }

// sortedMembers lists an object's members in MySQL's order, which a row image does not have.
func (d Document) sortedMembers(room []Member) []Member {
	if d.Kind() == Object {
		for key, value := range d.Items() {
			room = append(room, Member{Key: key.Unquote(), Value: value, quoted: key})
		}
	}
	return sortMembers(room)
}

func findMember(sorted []Member, key string) (at int, found bool) {
	at = sort.Search(len(sorted), func(i int) bool { return !keyBefore(sorted[i].Key, key) })
	return at, at < len(sorted) && sorted[at].Key == key
}

// moveDown drops dst[start:end]. A container is built by appending its new parts, then the
// whole, which reads the parts through views, and then moving the whole down over the parts.
func moveDown(dst []byte, start, end int) []byte { return append(dst[:start], dst[end:]...) }
