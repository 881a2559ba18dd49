package jsontext

import (
	"errors"
	"slices"
)

// The paths of these changes must not be Many. One that leads nowhere changes nothing.

// Set is JSON_SET.
func (d Document) Set(p Path, value Document) (Document, error) {
	if len(p.Find(nil, d)) > 0 {
		return d.Replace(p, value)
	}
	return d.Insert(p, value)
}

// Replace is JSON_REPLACE.
func (d Document) Replace(p Path, value Document) (Document, error) {
	return d.changed(p, func(Document) (Document, error) { return value, nil })
}

// Remove is JSON_REMOVE.
func (d Document) Remove(p Path) (Document, error) {
	if len(p) == 0 {
		return "", errors.New("the path '$' cannot be removed")
	}
	rest, err := d.Replace(p, "")
	if rest == "" { // The path was $[0] of a value that is no array.
		return d, err
	}
	return rest, err
}

// Append is JSON_ARRAY_APPEND.
func (d Document) Append(p Path, value Document) (Document, error) {
	return d.changed(p, func(held Document) (Document, error) { return ArrayOf(append(held.Elements(), value)), nil })
}

// Insert is JSON_INSERT.
func (d Document) Insert(p Path, value Document) (Document, error) {
	if len(p.Find(nil, d)) > 0 {
		return d, nil
	}
	last := p[len(p)-1]
	return d.changed(p[:len(p)-1], func(parent Document) (Document, error) {
		if last.kind == oneElement {
			return parent.withElement(last, value), nil
		}
		if parent.Kind() != Object {
			return parent, nil
		}
		members := parent.members()
		members[last.member] = value
		return Of(members)
	})
}

// InsertElement is JSON_ARRAY_INSERT.
func (d Document) InsertElement(p Path, value Document) (Document, error) {
	if len(p) == 0 || p[len(p)-1].kind != oneElement {
		return "", errors.New("the path must end in a cell of an array, as '$.a[0]' does")
	}
	if p.Wraps(d) {
		return d, nil
	}
	return d.changed(p[:len(p)-1], func(parent Document) (Document, error) { return parent.withElement(p[len(p)-1], value), nil })
}

// Wraps tells whether the path indexes a value that is no array. Most functions
// take such a value for its own element 0; JSON_KEYS and JSON_ARRAY_INSERT do not.
func (p Path) Wraps(d Document) bool {
	for i, l := range p {
		if l.kind != oneElement {
			continue
		}
		if parent := p[:i].Find(nil, d); len(parent) > 0 && parent[0].Kind() != Array {
			return true
		}
	}
	return false
}

// withElement inserts a value at an index, or at the nearer end.
func (d Document) withElement(l leg, value Document) Document {
	elements := d.Elements()
	return ArrayOf(slices.Insert(elements, min(max(l.index(len(elements)), 0), len(elements)), value))
}

func (l leg) index(length int) int {
	if l.from < 0 {
		return l.from + length
	}
	return l.from
}

// changed puts what change returns in place of the value at a path. "" removes it.
func (d Document) changed(p Path, change func(Document) (Document, error)) (_ Document, err error) {
	if len(p) == 0 {
		return change(d)
	}
	if p[0].kind == oneMember {
		if d.Kind() != Object {
			return d, nil
		}
		members := d.members()
		if held, ok := members[p[0].member].(Document); ok {
			if held, err = held.changed(p[1:], change); err != nil {
				return "", err
			}
			if members[p[0].member] = held; held == "" {
				delete(members, p[0].member)
			}
		}
		return Of(members)
	}
	elements := d.Elements()
	at := p[0].index(len(elements))
	if at < 0 || at >= len(elements) {
		return d, nil
	}
	if elements[at], err = elements[at].changed(p[1:], change); err != nil || d.Kind() != Array {
		return elements[at], err
	}
	return ArrayOf(slices.DeleteFunc(elements, func(element Document) bool { return element == "" })), nil
}

// Depth is JSON_DEPTH.
func (d Document) Depth() int {
	deepest := 0
	for _, item := range d.Items() {
		deepest = max(deepest, item.Depth())
	}
	return deepest + 1
}

// Sorted is an object with its keys in MySQL's order, which a row image does not have. Any other value stays as it is.
func (d Document) Sorted() (Document, error) {
	if d.Kind() != Object {
		return d, nil
	}
	return Of(d.members())
}
