package value

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"
)

// maxShifts bounds the elements that one update's insertions and removals may move,
// which is the only work that grows faster than the input.
const maxShifts = 1 << 30

// draft is a value being edited. Only containers on a diff's path are opened.
type draft struct {
	key      []byte
	node     Node
	open     bool
	children []*draft
}

// ApplyDiffs appends the binary JSON that results from a partial update of document.
func ApplyDiffs(dst, document, diffs []byte) ([]byte, error) {
	node, err := ParseJSON(document)
	if err != nil {
		return dst, err
	}
	root := &draft{node: node}
	for shifts := 0; len(diffs) > 0; {
		var d diff
		if d, diffs, err = cutDiff(diffs); err != nil {
			return dst, err
		}
		shifted, err := root.apply(d)
		if err != nil {
			return dst, fmt.Errorf("partial JSON update at %.100q: %w", d.path, err)
		}
		if shifts += shifted; shifts > maxShifts {
			return dst, errors.New("a partial JSON update moves more than 2^30 elements")
		}
	}
	return root.encode(append(dst, root.code())), nil
}

var errNoTarget = errors.New("the document before the update has no such place")

// apply returns how many elements it had to move.
func (t *draft) apply(d diff) (shifted int, err error) {
	path, ok := bytes.CutPrefix(d.path, []byte("$"))
	if !ok {
		return 0, errDiff
	}
	for depth := 1; len(path) > 0; depth++ {
		var step leg
		if step, path, ok = cutLeg(path); !ok || len(step.name) > math.MaxUint16 {
			return 0, errDiff
		}
		if depth > maxJSONDepth {
			return 0, errJSONDepth
		}
		if kind := t.node.Kind(); !step.member && step.index == 0 && kind != KindArray {
			continue // A path takes any other value for an array of one.
		} else if step.member && kind != KindObject || !step.member && kind != KindArray {
			return 0, errNoTarget
		}
		if err := t.expand(); err != nil {
			return 0, err
		}
		i, found := t.find(step)
		switch last := len(path) == 0; {
		case last && d.operation == diffInsert && (!found || !step.member):
			t.children = slices.Insert(t.children, i, &draft{key: step.name, node: d.value})
			return len(t.children) - i, nil
		case !found:
			return 0, errNoTarget
		case last && d.operation == diffRemove:
			t.children = slices.Delete(t.children, i, i+1)
			return len(t.children) - i, nil
		}
		t = t.children[i]
	}
	if d.operation == diffRemove {
		return 0, errNoTarget
	}
	*t = draft{key: t.key, node: d.value}
	return 0, nil
}

func (t *draft) expand() error {
	if t.open {
		return nil
	}
	drafts, room := make([]draft, t.node.Len()), t.node.room()
	t.open, t.children = true, make([]*draft, len(drafts))
	for i := range drafts {
		key, node, err := t.node.child(i, &room)
		if err != nil {
			return err
		}
		drafts[i] = draft{key: key, node: node}
		t.children[i] = &drafts[i]
	}
	return nil
}

// find returns where a child is, or else where it would go.
func (t *draft) find(step leg) (i int, found bool) {
	if step.member {
		return slices.BinarySearchFunc(t.children, step.name, func(child *draft, name []byte) int {
			return cmp.Or(cmp.Compare(len(child.key), len(name)), bytes.Compare(child.key, name))
		})
	}
	if i = step.index; step.fromLast {
		i = len(t.children) - 1 - i
	}
	return min(max(i, 0), len(t.children)), i >= 0 && i < len(t.children)
}

// code is the type code of what encode writes: an opened container is always large.
func (t *draft) code() byte {
	if t.open {
		return t.node.code | 1
	}
	return t.node.code
}

func (t *draft) encode(dst []byte) []byte {
	if !t.open {
		return append(dst, t.node.data...)
	}
	start, count := len(dst), len(t.children)
	entries := start + 8
	if t.node.isObject() {
		entries += 6 * count
	}
	dst = append(dst, make([]byte, entries+5*count-start)...)
	putOffset := func(at int) { binary.LittleEndian.PutUint32(dst[at:], uint32(len(dst)-start)) }
	for i, child := range t.children {
		if t.node.isObject() {
			putOffset(start + 8 + 6*i)
			binary.LittleEndian.PutUint16(dst[start+12+6*i:], uint16(len(child.key)))
			dst = append(dst, child.key...)
		}
		entry := entries + 5*i
		if dst[entry] = child.code(); inlined(child.code(), 4) {
			copy(dst[entry+1:], child.node.data)
		} else {
			putOffset(entry + 1)
			dst = child.encode(dst)
		}
	}
	binary.LittleEndian.PutUint32(dst[start:], uint32(count))
	putOffset(start + 4)
	return dst
}
