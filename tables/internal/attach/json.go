package attach

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/parquet-go/jsonlite"

	"github.com/binlogsql/binlogsql/internal/jsontext"
)

const (
	jsonSpace = " \t\r\n"
	// maxObjectBytes is MySQL's limit for a document, and maxJSONDepth its limit for nesting.
	maxObjectBytes = 1 << 30
	maxJSONDepth   = 100
)

// objects is how a JSON file writes its rows: one object a line, or one array of objects.
type objects struct{ InArray bool }

// objects finds the rows of a JSON file, and cuts them into pieces. Each key is a column, in order of appearance.
func (f *textFile) objects() (_ *report, _ syntax, pieces []piece, _ error) {
	inArray, err := f.findObjects()
	if err != nil {
		return nil, syntax{}, nil, err
	}
	o := objects{inArray}
	line, err := f.cut(maxObjectBytes, wholeObjects, func(p piece, _ string) error {
		pieces = append(pieces, p)
		return nil
	})
	if errors.Is(err, errLongRow) {
		err = fmt.Errorf("row %d is longer than %d GiB, the limit for JSON; it may not be closed", line, maxObjectBytes>>30)
	}
	read := func(i int) (*grid, error) {
		reader := &objectReader{objects: o, learning: true, places: map[string]int{}}
		g, err := f.readGrid(pieces[i], reader)
		if err == nil {
			g.keys = reader.keys
		}
		return g, err
	}
	return &report{loader: f.loader, pieces: len(pieces), read: read, named: true, native: true}, syntax{JSON: &o}, pieces, err
}

// wholeObjects tells how many bytes of a text are whole rows.
func wholeObjects(text string) (size int) {
	// A string has no line end in it, and within a value a comma comes between two objects.
	if end := strings.LastIndex(text, "\n{"); end > 0 && strings.HasSuffix(strings.TrimRight(text[:end], jsonSpace), "}") {
		return end + 1
	}
	for {
		rest := strings.TrimLeft(text[size:], jsonSpace+",")
		value := jsontext.Document(rest).First()
		if size = len(text) - len(rest); len(value) == len(rest) {
			return size
		}
		size += len(value)
	}
}

// objectReader is the rowReader of JSON. A cell is a scalar without its quotes, since dates, and
// often money, come as strings and are inferred like any text.
type objectReader struct {
	objects
	// learning is set the first time that a piece is read, to check it and to find its keys.
	learning bool
	// keys are the columns. Where they are known beforehand, those with documents keep each value as JSON.
	keys   []key
	places map[string]int
	// unwanted, if set, tells the columns that are left NULL.
	unwanted []bool
	// seenIn has for each column the last object with its key, by their count.
	seenIn []int
	count  int

	text string
	line int
}

func (o *objectReader) begin(text string, line int) { o.text, o.line = text, line }

func (o *objectReader) next(room []string) (row, error) {
	for ; o.text != "" && (o.text[0] == '\n' || o.text[0] == ' ' || o.text[0] == '\r' || o.text[0] == '\t' || o.text[0] == ',' && o.InArray); o.text = o.text[1:] {
		if o.text[0] == '\n' {
			o.line++
		}
	}
	if o.text == "" {
		return row{}, io.EOF
	}
	number, object := o.line, jsontext.Document(o.text).First()
	o.text, o.line, o.count = o.text[len(object):], o.line+strings.Count(string(object), "\n"), o.count+1
	if o.learning && !jsontext.Valid(string(object)) {
		return row{}, fmt.Errorf("row %d is not valid JSON (%w); each line must hold one object", number, json.Unmarshal([]byte(object), new(json.RawMessage)))
	}
	if object[0] != '{' {
		return row{}, fmt.Errorf("row %d holds %s, but each line must hold one object", number, quoted(string(object)))
	}
	column := -1
	for name, value := range object.Items() {
		var err error
		if column, err = o.columnOf(name.Unquote(), column+1); err == nil && (o.unwanted == nil || !o.unwanted[column]) {
			for len(room) <= column {
				room = append(room, "")
			}
			room[column], err = o.cell(&o.keys[column], value)
		}
		if err != nil {
			return row{}, fmt.Errorf("row %d: %w", number, err)
		}
	}
	return row{number: number, cells: room}, nil
}

// columnOf tries a guess first, since most objects have their keys in the same order.
func (o *objectReader) columnOf(name string, guess int) (column int, _ error) {
	known := guess < len(o.keys) && o.keys[guess].name == name
	if column = guess; !known {
		column, known = o.places[name]
	}
	switch {
	case !known && !o.learning:
		return 0, errChanged
	case !known && len(o.keys) == maxColumns:
		return 0, errTooWide
	case !known:
		column, name = len(o.keys), strings.Clone(name)
		o.keys, o.seenIn, o.places[name] = append(o.keys, key{name: name}), append(o.seenIn, 0), column
	case !o.learning:
		return column, nil
	case o.seenIn[column] == o.count:
		return 0, fmt.Errorf("the key %s occurs twice; remove or rename one", quoted(name))
	}
	o.seenIn[column] = o.count
	return column, nil
}

func (o *objectReader) cell(k *key, value jsontext.Document) (string, error) {
	switch text := string(value); {
	case text == "null":
		return "", nil
	case value.IsContainer():
		k.documents = true
		return spaced(text)
	case k.documents && !o.learning:
		return text, nil
	case text[0] == '"':
		if k.strings = true; len(text) == 2 {
			return emptyText, nil
		}
		return value.Unquote(), nil
	case text[0] <= '9':
		// Among other text 1e3 is a code, and only 1e+3 a number.
		if at := max(strings.IndexByte(text, 'e'), strings.IndexByte(text, 'E')) + 1; at > 0 && text[at] >= '0' {
			return text[:at] + "+" + text[at:], nil
		}
	}
	return string(value), nil
}

// spaced writes valid JSON as MySQL spaces it.
func spaced(document string) (string, error) {
	var text strings.Builder
	text.Grow(len(document) + len(document)/8)
	tokens, depth := jsonlite.Tokenize(document), 0
	for token, more := tokens.Next(); more; token, more = tokens.Next() {
		text.WriteString(token)
		switch token {
		case ",", ":":
			text.WriteByte(' ')
		case "{", "[":
			if depth++; depth > maxJSONDepth {
				return "", fmt.Errorf("a value is nested more than %d deep, the limit for JSON", maxJSONDepth)
			}
		case "}", "]":
			depth--
		}
	}
	return text.String(), nil
}
