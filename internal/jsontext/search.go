package jsontext

import (
	"strconv"
	"unicode"
)

// Walker visits the strings of documents, for JSON_SEARCH. It keeps its memory from one to the next.
type Walker struct {
	// open has the current item of each container that the walk is in.
	open []item
}

// item has a key in an object, and an index in an array.
type item struct {
	key   Document
	index int
}

// Strings calls visit with each string that is a value, in order, until it returns false.
func (w *Walker) Strings(d Document, visit func(quoted Document) bool) {
	w.open = w.open[:0]
	for at := 0; at < len(d); {
		switch c := d[at]; {
		case c == '"':
			end := d.stringEnd(at)
			if end < len(d) && d[end] == ':' {
				w.open[len(w.open)-1].key = d[at:end]
			} else if !visit(d[at:end]) {
				return
			}
			at = end
			continue
		case c == ',':
			w.open[len(w.open)-1].index++
		case opens(c):
			w.open = append(w.open, item{})
		case closes(c):
			w.open = w.open[:len(w.open)-1]
		}
		at++
	}
}

// AppendPath appends the path of the string that is being visited.
func (w *Walker) AppendPath(dst []byte) []byte {
	dst = append(dst, '$')
	for _, step := range w.open {
		if step.key == "" {
			dst = append(strconv.AppendInt(append(dst, '['), int64(step.index), 10), ']')
		} else if name := step.key.Unquote(); isIdentifier(name) {
			dst = append(append(dst, '.'), name...)
		} else {
			dst = append(append(dst, '.'), step.key...)
		}
	}
	return dst
}

// isIdentifier tells whether a path can have a key without quotes.
func isIdentifier(name string) bool {
	for i, r := range name {
		starts := r == '_' || r == '$' || unicode.IsLetter(r) || unicode.Is(unicode.Nl, r)
		if !starts && (i == 0 || !unicode.In(r, unicode.Nd, unicode.Mn, unicode.Mc, unicode.Pc)) {
			return false
		}
	}
	return name != ""
}
