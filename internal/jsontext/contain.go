package jsontext

import (
	"context"

	"github.com/binlogsql/binlogsql/internal/interrupt"
)

// shortText is the length of a list up to which looking for each of its items in turn is
// quicker than making an index of the other list.
const shortText = 100

// Contains is JSON_CONTAINS.
func (d Document) Contains(ctx context.Context, candidate Document) (bool, error) {
	check := interrupt.On(ctx)
	found := d.contains(&check, candidate)
	return found, check.Err()
}

func (d Document) contains(check *interrupt.Check, candidate Document) bool {
	switch {
	case check.Stopped(len(d) + len(candidate)):
		return false
	case d.Kind() == Array:
		return d.containsElements(check, candidate)
	case d.Kind() != Object || candidate.Kind() != Object:
		return Compare(d, candidate) == 0
	}
	members := d.indexFor(candidate)
	for key, wanted := range candidate.Items() {
		if held := members.find(key.Unquote()); held == "" || !held.contains(check, wanted) {
			return false
		}
	}
	return true
}

func (d Document) containsElements(check *interrupt.Check, candidate Document) bool {
	var scalars *keySet
	if candidate.Kind() == Array && min(len(d), len(candidate)) > shortText {
		scalars = newKeySet()
		scalars.addScalars(check, d)
	}
	for wanted := range candidate.eachElement {
		if scalars != nil && !wanted.IsContainer() {
			if check.Stopped(len(wanted)) || !scalars.has(wanted) {
				return false
			}
		} else if !d.anyElementContains(check, wanted) {
			return false
		}
	}
	return true
}

func (d Document) anyElementContains(check *interrupt.Check, wanted Document) bool {
	for _, held := range d.Items() {
		if check.Stopped(len(held)) {
			break
		}
		if (wanted.Kind() != Array || held.Kind() == Array) && held.contains(check, wanted) {
			return true
		}
	}
	return false
}

// Overlaps is JSON_OVERLAPS.
func (d Document) Overlaps(ctx context.Context, other Document) (bool, error) {
	check := interrupt.On(ctx)
	if d.Kind() == Object && other.Kind() == Object {
		members := d.indexFor(other)
		for key, value := range other.Items() {
			if held := members.find(key.Unquote()); check.Stopped(len(value)) || held != "" && Compare(held, value) == 0 {
				return true, check.Err()
			}
		}
		return false, nil
	}
	if len(d) < len(other) {
		d, other = other, d
	}
	has := other.HasElement
	if len(other) > shortText && other.Kind() == Array {
		set := newKeySet()
		for _, element := range other.Items() {
			if set.add(element); check.Stopped(len(element)) {
				return false, check.Err()
			}
		}
		has = set.has
	}
	for element := range d.eachElement {
		if check.Stopped(len(element)) || has(element) {
			return true, check.Err()
		}
	}
	return false, nil
}

// HasElement is MEMBER OF.
func (d Document) HasElement(wanted Document) bool {
	for element := range d.eachElement {
		if Compare(element, wanted) == 0 {
			return true
		}
	}
	return false
}

// memberIndex finds an object's members by a scan, or by a binary search if it has sorted them.
type memberIndex struct {
	object Document
	sorted []Member
}

// indexFor prepares to look up each key of another object.
func (d Document) indexFor(other Document) memberIndex {
	if min(len(d), len(other)) > shortText {
		return memberIndex{sorted: d.sortedMembers(nil)}
	}
	return memberIndex{object: d}
}

func (x memberIndex) find(key string) Document {
	if at, found := findMember(x.sorted, key); found {
		return x.sorted[at].Value
	}
	return x.object.Member(key)
}

// keySet is a set of documents.
type keySet struct {
	keys map[string]bool
	key  []byte
}

func newKeySet() *keySet { return &keySet{keys: map[string]bool{}} }

func (s *keySet) has(d Document) bool {
	s.key = d.AppendKey(s.key[:0])
	return s.keys[string(s.key)]
}

func (s *keySet) add(d Document) {
	if !s.has(d) {
		s.keys[string(s.key)] = true
	}
}

// addScalars adds those of an array and of the arrays within it, which is where Contains looks for one.
func (s *keySet) addScalars(check *interrupt.Check, array Document) {
	for _, element := range array.Items() {
		switch {
		case check.Stopped(len(element)):
			return
		case element.Kind() == Array:
			s.addScalars(check, element)
		case element.Kind() != Object:
			s.add(element)
		}
	}
}
