package attach

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unsafe"

	"github.com/binlogsql/binlogsql/internal/jsontext"
)

// wholeDocument is the ?path of a file whose one object is one row.
const wholeDocument = "$"

// findObjects narrows the file to the inside of the array that holds its rows, if there is one.
func (f *textFile) findObjects() (inArray bool, _ error) {
	const edge = 64 << 10 // How far from either end the outer brackets are sought.
	if f.opts.path != wholeDocument && (f.opts.format == "json" || f.opts.path != "") {
		if err := f.unwrap(); err != nil {
			return false, err
		}
	}
	head, err := f.head(edge)
	rest := strings.TrimLeft(head, jsonSpace)
	if err != nil || !strings.HasPrefix(rest, "[") {
		return false, err
	}
	f.skip(head[:len(head)-len(rest)+1])
	last := textFile{content: f.content, start: max(f.start, f.end-edge), end: f.end}
	tail, err := last.head(edge)
	inside, closed := strings.CutSuffix(strings.TrimRight(tail, jsonSpace), "]")
	if err == nil && !closed {
		err = fmt.Errorf("row %d opens an array that is not closed at the end; the file may be cut short", f.line)
	}
	f.end = last.start + int64(len(inside))
	return true, err
}

// unwrap narrows a file that is one object to the array at ?path. With no path, it takes an array of
// objects that is all that the object holds.
func (f *textFile) unwrap() error {
	memory := scratch{meter: f.meter}
	defer memory.release()
	path := f.opts.path
	text, err := f.onlyObject(&memory)
	if err == nil && text == "" && path != "" {
		err = errors.New("?path is for a file that is one valid JSON object")
	}
	if err != nil || text == "" {
		return err
	}
	top := jsontext.Document(strings.TrimSpace(text))
	if path == "" {
		if path, err = findRecords(top); path == "" || err != nil {
			return err
		}
	}
	rows := locate(top, strings.TrimPrefix(path, "$."))
	if rows.Kind() != jsontext.Array {
		return fmt.Errorf("?path=%s: there is no array there", path)
	}
	// rows is a view of text.
	f.skip(text[:uintptr(unsafe.Pointer(unsafe.StringData(string(rows))))-uintptr(unsafe.Pointer(unsafe.StringData(text)))])
	f.end = f.start + int64(len(rows))
	return nil
}

// onlyObject gives the whole text if it is one valid object, or else "". It reads little past the first value.
func (f *textFile) onlyObject(memory *scratch) (string, error) {
	for size := int64(pieceBytes); ; size *= 4 {
		size = min(size, f.end-f.start)
		if err := memory.resize(int(size + size/4)); err != nil {
			return "", err
		}
		text, err := f.head(int(size))
		trimmed := jsontext.Document(strings.TrimSpace(text))
		switch {
		case err != nil, trimmed != "" && (trimmed[0] != '{' || len(trimmed.First()) < len(trimmed)):
			return "", err
		case size < f.end-f.start:
		case jsontext.Valid(text):
			return text, nil
		default:
			return "", nil
		}
	}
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
