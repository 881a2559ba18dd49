package value

import (
	"bytes"
	"encoding/json"
	"errors"
	"strconv"
)

// With binlog_row_value_options=PARTIAL_JSON, an after image may hold a list of
//
//	operation(1) length(packed) path [length(packed) binary JSON]
//
// in place of a document. A removal has no value.
const (
	diffReplace = iota
	diffInsert
	diffRemove
)

var errDiff = errors.New("a partial JSON update is damaged")

type diff struct {
	operation byte
	path      []byte
	value     Node
}

func cutDiff(b []byte) (d diff, rest []byte, err error) {
	var ok bool
	d.operation = b[0]
	if d.path, rest, ok = CutCounted(b[1:]); !ok || d.operation > diffRemove {
		return d, nil, errDiff
	}
	if d.operation == diffRemove {
		return d, rest, nil
	}
	cell, rest, ok := CutCounted(rest)
	if !ok {
		return d, nil, errDiff
	}
	d.value, err = ParseJSON(cell)
	return d, rest, err
}

// AppendDiffs appends a partial update that has no document to apply to, as
//
//	{"$diffs": [{"op": "replace", "path": "$.a", "value": 1}, {"op": "remove", "path": "$.b"}]}
func AppendDiffs(dst, diffs []byte) ([]byte, error) {
	dst = append(dst, `{"$diffs": [`...)
	for len(diffs) > 0 {
		d, rest, err := cutDiff(diffs)
		if err != nil {
			return dst, err
		}
		dst = append(append(dst, `{"op": "`...), [...]string{"replace", "insert", "remove"}[d.operation]...)
		dst = AppendQuoted(append(dst, `", "path": `...), d.path)
		if d.operation != diffRemove {
			if dst, err = d.value.AppendJSON(append(dst, `, "value": `...)); err != nil {
				return dst, err
			}
		}
		if dst, diffs = append(dst, '}'), rest; len(diffs) > 0 {
			dst = append(dst, ", "...)
		}
	}
	return append(dst, "]}"...), nil
}

// leg is one step of a path: a member's name, or an index from the first or last element.
type leg struct {
	name             []byte
	index            int
	member, fromLast bool
}

// cutLeg splits .name, ."name", [n], [last] or [last-n] off a path as the server spells it.
func cutLeg(path []byte) (l leg, rest []byte, ok bool) {
	switch {
	case bytes.HasPrefix(path, []byte(`."`)):
		end := 2
		for ; end < len(path) && path[end] != '"'; end++ {
			if path[end] == '\\' {
				end++
			}
		}
		var name string
		if end >= len(path) || json.Unmarshal(path[1:end+1], &name) != nil {
			return l, nil, false
		}
		return leg{member: true, name: []byte(name)}, path[end+1:], true
	case path[0] == '.':
		end := 1
		for end < len(path) && path[end] != '.' && path[end] != '[' {
			end++
		}
		return leg{member: true, name: path[1:end]}, path[end:], end > 1
	case path[0] != '[':
		return l, nil, false
	}
	number, rest, ok := bytes.Cut(path[1:], []byte("]"))
	if string(number) == "last" {
		return leg{fromLast: true}, rest, ok
	}
	number, l.fromLast = bytes.CutPrefix(number, []byte("last-"))
	index, err := strconv.ParseUint(string(number), 10, 32)
	l.index = int(index)
	return l, rest, ok && err == nil
}
