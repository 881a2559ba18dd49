package attach

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unsafe"

	"github.com/binlogsql/binlogsql/internal/jsontext"
)

// wholeDocument is the ?path of a file whose one object is one row.
const wholeDocument = "$"

// unwrap blanks out, in place, all of a file's one object but the array at a dotted path, which keeps
// its line numbers. With no path, it takes an array of objects that is all that the object holds.
func unwrap(text []byte, path string) ([]byte, error) {
	if path == wholeDocument {
		return text, nil
	}
	top := jsontext.View(bytes.TrimSpace(text))
	if top.Kind() != jsontext.Object || !json.Valid(text) {
		if path != "" {
			return nil, errors.New("?path is for a file that is one valid JSON object")
		}
		return text, nil
	}
	if path == "" {
		var err error
		if path, err = findRecords(top); path == "" || err != nil {
			return text, err
		}
	}
	rows := locate(top, strings.TrimPrefix(path, "$."))
	if rows.Kind() != jsontext.Array {
		return nil, fmt.Errorf("?path=%s: there is no array there", path)
	}
	// rows is a view of text.
	start := int(uintptr(unsafe.Pointer(unsafe.StringData(string(rows)))) - uintptr(unsafe.Pointer(unsafe.SliceData(text))))
	for i, b := range text[:start] {
		if b != '\n' {
			text[i] = ' '
		}
	}
	return text[:start+len(rows)], nil
}

// findRecords gives "" for an object that is plainly one row.
func findRecords(top jsontext.Document) (string, error) {
	paths, alone := arraysOfObjects(top, 0)
	const orWhole = "or ?path=$ to read the object as one row"
	switch {
	case alone:
		return paths[0], nil
	case len(paths) > 0:
		return "", fmt.Errorf("it is one object, and its rows may be those inside it; add ?path=%s, %s", strings.Join(paths, " or ?path="), orWhole)
	}
	for _, member := range top.Items() {
		if member.Kind() != jsontext.Object && member.Kind() != jsontext.Array {
			return "", nil
		}
	}
	if top.Len() == 0 {
		return "", nil
	}
	return "", errors.New(`it is one object of lists or objects, which may be columns or rows; write an array of objects (in pandas, orient="records"), ` + orWhole)
}

// arraysOfObjects lists the first few of their paths, and tells whether there is one and nothing else.
func arraysOfObjects(object jsontext.Document, depth int) (paths []string, alone bool) {
	const deepest, listed = 4, 5
	members := 0
	for name, member := range object.Items() {
		members++
		switch key := strings.Clone(name.Unquote()); {
		case member.Kind() == jsontext.Array:
			first := strings.TrimSpace(string(member[1:]))[0]
			if alone = first == '{'; alone || first == ']' && depth == 0 && key == "data" {
				paths = append(paths, key)
			}
		case depth < deepest && member.Kind() == jsontext.Object:
			var below []string
			below, alone = arraysOfObjects(member, depth+1)
			for _, path := range below {
				paths = append(paths, key+"."+path)
			}
		}
		slices.Sort(paths)
		paths = paths[:min(len(paths), listed)]
	}
	return paths, alone && members == 1
}

// locate finds a member, or gives "". A key may hold dots itself.
func locate(object jsontext.Document, path string) jsontext.Document {
	if object.Kind() != jsontext.Object {
		return ""
	}
	for name, member := range object.Items() {
		if name.Unquote() == path {
			return member
		}
		if rest, inside := strings.CutPrefix(path, name.Unquote()+"."); inside {
			if found := locate(member, rest); found != "" {
				return found
			}
		}
	}
	return ""
}
