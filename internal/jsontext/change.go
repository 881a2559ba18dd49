package jsontext

import (
	"errors"
	"slices"

	"github.com/binlogsql/binlogsql/internal/interrupt"
)

// Change is what a function such as JSON_SET does at a path.
type Change uint8

// The changes.
const (
	Set           Change = iota // JSON_SET
	Replace                     // JSON_REPLACE
	Insert                      // JSON_INSERT
	Remove                      // JSON_REMOVE
	AppendElement               // JSON_ARRAY_APPEND
	InsertElement               // JSON_ARRAY_INSERT
)

// AppendChanged appends the document with a change made at a path, which must not be Many. A path
// that leads nowhere changes nothing. An object's keys come out in MySQL's order. The result is
// of no use once the check has stopped it.
func (d Document) AppendChanged(check *interrupt.Check, dst []byte, change Change, p Path, value Document) ([]byte, error) {
	switch {
	case change == Remove && len(p) == 0:
		return dst, errors.New("the path '$' cannot be removed")
	case change == InsertElement && (len(p) == 0 || p[len(p)-1].kind != oneElement):
		return dst, errors.New("the path must end in a cell of an array, as '$.a[0]' does")
	case d.Kind() == Object && (len(p) == 0 || p[0].kind != oneMember):
		d = View(appendSorted(nil, d.sortedMembers(nil)))
	}
	if changed := change.apply(check, dst, d, p, value); len(changed) > len(dst) {
		return changed, nil
	}
	return append(dst, d...), nil // The path to remove was $[0] of a value that is no array.
}

// apply appends nothing if it removes d itself.
func (c Change) apply(check *interrupt.Check, dst []byte, d Document, p Path, value Document) []byte {
	switch {
	case check.Stopped(len(d)):
		return dst
	case len(p) > 0 && p[0].kind == oneMember:
		return c.applyToMember(check, dst, d, p, value)
	case len(p) > 0:
		return c.applyToElement(check, dst, d, p, value)
	case c == Remove:
		return dst
	case c == Insert:
		return append(dst, d...)
	case c == AppendElement:
		return AppendArray(dst, []Document{d.elementText(), value})
	}
	return append(dst, value...)
}

// elementText is the text of all the elements, with the commas between them.
func (d Document) elementText() Document {
	if d.Kind() == Array {
		return d[1 : len(d)-1]
	}
	return d
}

func (c Change) applyToMember(check *interrupt.Check, dst []byte, d Document, p Path, value Document) []byte {
	if d.Kind() != Object {
		return append(dst, d...)
	}
	members, start := d.sortedMembers(make([]Member, 0, fewMembers)), len(dst)
	if at, found := findMember(members, p[0].member); found {
		dst = c.apply(check, dst, members[at].Value, p[1:], value)
		members[at].Value = View(dst[start:])
	} else if len(p) == 1 && (c == Set || c == Insert) {
		members = slices.Insert(members, at, Member{Key: p[0].member, Value: value})
	}
	return moveDown(appendSorted(dst, members), start, len(dst))
}

func (c Change) applyToElement(check *interrupt.Check, dst []byte, d Document, p Path, value Document) []byte {
	elements, start := d.appendElements(make([]Document, 0, fewMembers)), len(dst)
	at := p[0].from
	if at < 0 {
		at += len(elements)
	}
	switch found := at >= 0 && at < len(elements); {
	case c == InsertElement && d.Kind() != Array:
		return append(dst, d...)
	case len(p) == 1 && (c == InsertElement || !found && (c == Set || c == Insert)):
		elements = slices.Insert(elements, min(max(at, 0), len(elements)), value)
	case !found:
		return append(dst, d...)
	case d.Kind() != Array:
		return c.apply(check, dst, d, p[1:], value)
	default:
		dst = c.apply(check, dst, elements[at], p[1:], value)
		elements[at] = View(dst[start:])
	}
	return moveDown(AppendArray(dst, elements), start, len(dst))
}
