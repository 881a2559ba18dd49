// Package jsontext works on JSON as the text that MySQL prints. Reading a
// member is a scan, printing is a copy, and numbers and key order stay as
// they were logged, which a tree of Go maps and float64s would not allow.
package jsontext

import (
	"context"
	"database/sql/driver"
	"encoding/json"
	"iter"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
)

// Document is one well-formed JSON value with no white space around it.
type Document string

// Kind is a JSON type. The order is the one in which MySQL compares them.
type Kind uint8

// The kinds of JSON value.
const (
	Null Kind = iota
	Number
	String
	Object
	Array
	Boolean
)

// Kind tells the document's type.
func (d Document) Kind() Kind {
	if d == "" {
		return Null
	}
	switch d[0] {
	case 'n':
		return Null
	case '"':
		return String
	case '{':
		return Object
	case '[':
		return Array
	case 't', 'f':
		return Boolean
	}
	return Number
}

// Unquote is JSON_UNQUOTE: a string's contents, or any other value's text.
func (d Document) Unquote() string {
	if d.Kind() != String || len(d) < 2 {
		return string(d)
	}
	text := string(d[1 : len(d)-1])
	if strings.IndexByte(text, '\\') >= 0 {
		var plain string
		if json.Unmarshal([]byte(d), &plain) == nil {
			return plain
		}
	}
	return text
}

// Items yields an object's keys (as JSON strings) and values, or an array's
// elements with empty keys.
func (d Document) Items() iter.Seq2[Document, Document] {
	return func(yield func(key, value Document) bool) {
		kind := d.Kind()
		if kind != Object && kind != Array {
			return
		}
		for rest := d[1 : len(d)-1]; ; {
			var key, value Document
			if kind == Object {
				key, rest = rest.cut()
			}
			if value, rest = rest.cut(); value == "" || !yield(key, value) {
				return
			}
		}
	}
}

// Len counts members or elements; a scalar has none.
func (d Document) Len() (n int) {
	for range d.Items() {
		n++
	}
	return n
}

// Member is an object's value for a key, or "" if it has none.
func (d Document) Member(name string) Document {
	if d.Kind() == Object {
		for key, value := range d.Items() {
			if key.Unquote() == name {
				return value
			}
		}
	}
	return ""
}

// cut splits off the first value of a list, skipping the separators before it.
func (d Document) cut() (value, rest Document) {
	start := 0
	for start < len(d) && isSeparator(d[start]) {
		start++
	}
	depth := 0
	for i := start; i < len(d); i++ {
		switch c := d[i]; {
		case c == '"':
			for i++; i < len(d) && d[i] != '"'; i++ {
				if d[i] == '\\' {
					i++
				}
			}
		case c == '{' || c == '[':
			depth++
		case c == '}' || c == ']':
			depth--
		case depth == 0 && isSeparator(c):
			return d[start:i], d[i:]
		}
	}
	return d[start:], ""
}

func isSeparator(c byte) bool { return c <= ' ' || c == ',' || c == ':' }

// Clone implements sql.JSONWrapper. A Document cannot change, and ToInterface
// makes a new tree each time.
func (d Document) Clone(context.Context) sql.JSONWrapper { return d }

// GetBytes implements types.JSONBytes.
func (d Document) GetBytes(context.Context) ([]byte, error) { return []byte(d), nil }

// Value implements driver.Valuer.
func (d Document) Value() (driver.Value, error) { return string(d), nil }

func (d Document) String() string { return string(d) }
