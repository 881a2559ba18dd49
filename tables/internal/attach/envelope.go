package attach

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// wholeDocument is the ?path of a file whose one object is one row.
const wholeDocument = "$"

// unwrap blanks out all of a file's one object but the array at a dotted path, which keeps its
// line numbers. With no path, it takes an array of objects that is all that the object holds.
func unwrap(text []byte, path string) ([]byte, error) {
	var top map[string]json.RawMessage
	if path == wholeDocument {
		return text, nil
	}
	if json.Unmarshal(text, &top) != nil || top == nil {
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
	start, end, ok := locate(text, strings.TrimPrefix(path, "$."))
	if !ok || text[start] != '[' {
		return nil, fmt.Errorf("?path=%s: there is no array there", path)
	}
	return append(bytes.Repeat([]byte("\n"), bytes.Count(text[:start], []byte("\n"))), text[start:end]...), nil
}

// findRecords gives "" for an object that is plainly one row.
func findRecords(top map[string]json.RawMessage) (string, error) {
	paths, alone := arraysOfObjects(top, 0)
	const orWhole = "or ?path=$ to read the object as one row"
	switch {
	case alone:
		return paths[0], nil
	case len(paths) > 0:
		return "", fmt.Errorf("it is one object, and its rows may be those inside it; add ?path=%s, %s", strings.Join(paths[:min(len(paths), 5)], " or ?path="), orWhole)
	}
	for _, member := range top {
		if member[0] != '{' && member[0] != '[' {
			return "", nil
		}
	}
	if len(top) == 0 {
		return "", nil
	}
	return "", errors.New(`it is one object of lists or objects, which may be columns or rows; write an array of objects (in pandas, orient="records"), ` + orWhole)
}

// arraysOfObjects lists their paths, and tells whether there is one and nothing else.
func arraysOfObjects(object map[string]json.RawMessage, depth int) (paths []string, alone bool) {
	const deepest = 4
	for _, key := range slices.Sorted(maps.Keys(object)) {
		var inner map[string]json.RawMessage
		switch member := object[key]; {
		case member[0] == '[':
			first := bytes.TrimSpace(member[1:])[0]
			if alone = first == '{'; alone || first == ']' && depth == 0 && key == "data" {
				paths = append(paths, key)
			}
		case depth < deepest && member[0] == '{' && json.Unmarshal(member, &inner) == nil:
			var below []string
			below, alone = arraysOfObjects(inner, depth+1)
			for _, path := range below {
				paths = append(paths, key+"."+path)
			}
		}
	}
	return paths, alone && len(object) == 1
}

// locate finds a member in valid JSON. A key may hold dots itself.
func locate(text []byte, path string) (start, end int, ok bool) {
	decoder := json.NewDecoder(bytes.NewReader(text))
	if open, _ := decoder.Token(); open != json.Delim('{') {
		return 0, 0, false
	}
	for decoder.More() {
		var member json.RawMessage
		key, err := decoder.Token()
		if err != nil || decoder.Decode(&member) != nil {
			break
		}
		at := int(decoder.InputOffset()) - len(member)
		if key == path {
			return at, at + len(member), true
		}
		if rest, inside := strings.CutPrefix(path, fmt.Sprint(key, ".")); inside {
			if start, end, ok := locate(member, rest); ok {
				return at + start, at + end, true
			}
		}
	}
	return 0, 0, false
}
