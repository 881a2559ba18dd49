package attach

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/parquet-go/jsonlite"
)

// readJSON reads one object a line, or one array of objects. Each key is a
// column, in order of appearance.
func readJSON(m *meter, data []byte, opts options) (*grid, error) {
	text, err := checkText(data)
	if err == nil && (opts.format == "json" || opts.path != "") {
		text, err = unwrap(text, opts.path)
	}
	if err != nil {
		return nil, err
	}
	g := &grid{meter: m, named: true, native: true}
	byKey, object := map[string]*column{}, scratch{meter: m}
	decoder := json.NewDecoder(object.reader(bytes.NewReader(text), weighJSON))
	inArray := bytes.HasPrefix(bytes.TrimSpace(text), []byte("["))
	if inArray {
		if _, err := decoder.Token(); err != nil {
			return nil, err
		}
	}
	line, counted := 1, 0
	var record json.RawMessage
	for {
		object.reset()
		more := decoder.More()
		start := len(text) - len(bytes.TrimLeft(text[decoder.InputOffset():], ", \t\r\n"))
		line, counted = line+bytes.Count(text[counted:start], []byte("\n")), start
		if inArray && !more {
			inArray = false
			if _, err := decoder.Token(); err != nil {
				return nil, fmt.Errorf("row %d: the array is not closed; the file may be cut short", line)
			}
			continue
		}
		switch err := decoder.Decode(&record); {
		case errors.Is(err, io.EOF) && !inArray:
			return g, g.rewriting(g.typeJSON)
		case err != nil:
			return nil, fmt.Errorf("row %d is not valid JSON (%w); each line must hold one object", line, err)
		case record[0] != '{':
			return nil, fmt.Errorf("row %d holds %s, but each line must hold one object", line, quoted(string(record)))
		}
		if err := g.addObject(string(record), byKey); err != nil {
			return nil, fmt.Errorf("row %d: %w", line, err)
		}
		if err := g.endRow(line); err != nil {
			return nil, err
		}
	}
}

// weighJSON allows for the decoder's buffer, and for the copies that are made of an object.
func weighJSON(text []byte) int { return 6 * len(text) }

// addObject keeps each member of a valid object as JSON text.
func (g *grid) addObject(object string, byKey map[string]*column) error {
	tokens := jsonlite.Tokenize(object)
	tokens.Next()
	for token, _ := tokens.Next(); token != "}"; token, _ = tokens.Next() {
		if token == "," {
			continue
		}
		key, err := unquote(token)
		if err != nil {
			return err
		}
		c := byKey[key]
		if c == nil {
			key = strings.Clone(key)
			if c, err = g.addColumn(key); err != nil {
				return err
			}
			byKey[key] = c
		}
		if c.count() > g.rows() {
			return fmt.Errorf("the key %s occurs twice; remove or rename one", quoted(key))
		}
		tokens.Next()
		value, err := nextValue(tokens)
		if err != nil {
			return err
		}
		if value == "null" {
			c.addNull()
		} else if err := g.put(c, value); err != nil {
			return err
		}
	}
	return nil
}

// maxJSONDepth is MySQL's.
const maxJSONDepth = 100

// nextValue takes one value of valid JSON, and spaces it as MySQL does.
func nextValue(tokens *jsonlite.Tokenizer) (string, error) {
	token, _ := tokens.Next()
	if token != "{" && token != "[" {
		return token, nil
	}
	var text strings.Builder
	for depth := 0; ; token, _ = tokens.Next() {
		text.WriteString(token)
		switch token {
		case ",", ":":
			text.WriteByte(' ')
		case "{", "[":
			if depth++; depth > maxJSONDepth {
				return "", fmt.Errorf("a value is nested more than %d deep, the limit for JSON", maxJSONDepth)
			}
		case "}", "]":
			if depth--; depth == 0 {
				return text.String(), nil
			}
		}
	}
}

func unquote(token string) (text string, err error) {
	if !strings.Contains(token, `\`) {
		return token[1 : len(token)-1], nil
	}
	err = json.Unmarshal([]byte(token), &text)
	return text, err
}

// typeJSON settles the columns of documents. The others lose
// their quotes and are inferred like any text, since dates, and often money,
// come as strings.
func (g *grid) typeJSON() error {
	for _, c := range g.columns {
		nested := false
		for _, text := range c.all {
			nested = nested || text[0] == '{' || text[0] == '['
		}
		if nested {
			c.reading = jsonReading()
		} else if err := c.unquoteAll(); err != nil {
			return err
		}
	}
	return nil
}

func (c *column) unquoteAll() (err error) {
	plain := newCells()
	c.numeric = true
	for row := range c.count() {
		text, ok := c.at(row)
		if !ok {
			plain.addNull()
			continue
		}
		if text[0] == '"' {
			c.numeric = false
			if text, err = unquote(text); err != nil {
				return err
			}
		} else if at := strings.IndexAny(text, "eE") + 1; at > 0 && at < len(text) && text[at] >= '0' {
			text = text[:at] + "+" + text[at:]
		}
		plain.add(text)
	}
	c.cells = plain
	return nil
}
