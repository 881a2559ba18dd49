// Package jsontext works on JSON as the text that MySQL prints. Reading a
// member is a scan, printing is a copy, and numbers and key order stay as
// they were logged, which a tree of Go maps and float64s would not allow.
package jsontext

import (
	"iter"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
	"unsafe"
)

// Document is one well-formed JSON value with no white space around it. "" stands for no value.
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

// IsContainer tells whether the document is an object or an array.
func (d Document) IsContainer() bool { return d != "" && opens(d[0]) }

// View is a Document without a copy: it lasts as long as the bytes stay as they are.
func View(text []byte) Document { return Document(unsafe.String(unsafe.SliceData(text), len(text))) }

// Unquote is JSON_UNQUOTE: a string's contents, or any other value's text. It allocates only for escapes.
func (d Document) Unquote() string {
	var room []byte
	return d.UnquoteIn(&room)
}

// UnquoteIn is Unquote that overwrites *room if the string has escapes.
func (d Document) UnquoteIn(room *[]byte) string {
	if len(d) < 2 || d[0] != '"' {
		return string(d)
	}
	text := string(d[1 : len(d)-1])
	if strings.IndexByte(text, '\\') < 0 {
		return text
	}
	*room = appendUnescaped((*room)[:0], text)
	return string(View(*room))
}

func appendUnescaped(dst []byte, text string) []byte {
	for {
		at := strings.IndexByte(text, '\\')
		if at < 0 || at == len(text)-1 {
			return append(dst, text...)
		}
		dst, text = append(dst, text[:at]...), text[at:]
		r, size := readEscape(text)
		dst, text = utf8.AppendRune(dst, r), text[size:]
	}
}

// readEscape takes half of a surrogate pair for U+FFFD.
func readEscape(text string) (r rune, size int) {
	if text[1] != 'u' || len(text) < 6 {
		if control := strings.IndexByte("bfnrt", text[1]); control >= 0 {
			return rune("\b\f\n\r\t"[control]), 2
		}
		return rune(text[1]), 2
	}
	first, _ := strconv.ParseUint(text[2:6], 16, 16)
	if utf16.IsSurrogate(rune(first)) && len(text) >= 12 && text[6:8] == `\u` {
		second, _ := strconv.ParseUint(text[8:12], 16, 16)
		if r := utf16.DecodeRune(rune(first), rune(second)); r != utf8.RuneError {
			return r, 12
		}
	}
	return rune(first), 6
}

// Items yields an object's keys (as JSON strings) and values, or an array's
// elements with empty keys.
func (d Document) Items() iter.Seq2[Document, Document] {
	return func(yield func(key, value Document) bool) {
		if !d.IsContainer() {
			return
		}
		for at := d.skipSeparators(1); !d.closesAt(at); {
			var key Document
			if d[0] == '{' {
				end := d.stringEnd(at)
				key, at = d[at:end], d.skipSeparators(end)
			}
			end := d.valueEnd(at)
			if !yield(key, d[at:end]) {
				return
			}
			at = d.skipSeparators(end)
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
func (d Document) Member(name string) Document { return d.fromMember(name).First() }

// Element is an array's element, or "" if it has none. As in MySQL's paths and
// searches, any other value is its own one element.
func (d Document) Element(index int) Document { return d.fromElement(index).First() }

// First is the value that a text starts with, or all the text if that value is not closed. A path is followed by fromMember and fromElement, which
// take and return such texts, so that only the end of the last value has to be found.
func (d Document) First() Document { return d[:d.valueEnd(0)] }

func (d Document) fromMember(name string) Document {
	if d.Kind() != Object {
		return ""
	}
	for at := d.skipSeparators(1); !d.closesAt(at); at = d.skipSeparators(d.valueEnd(at)) {
		key := d[at:d.stringEnd(at)]
		at = d.skipSeparators(at + len(key))
		// Escapes only make a key longer.
		if len(key) >= len(name)+2 && (name == "" || key[1] == name[0] || key[1] == '\\') && key.Unquote() == name {
			return d[at:]
		}
	}
	return ""
}

func (d Document) fromElement(index int) Document {
	if d.Kind() != Array {
		if index == 0 {
			return d
		}
		return ""
	}
	for at := d.skipSeparators(1); !d.closesAt(at); at, index = d.skipSeparators(d.valueEnd(at)), index-1 {
		if index == 0 {
			return d[at:]
		}
	}
	return ""
}

// Elements lists what Element can return.
func (d Document) Elements() []Document { return d.appendElements(nil) }

func (d Document) appendElements(elements []Document) []Document {
	for element := range d.eachElement {
		elements = append(elements, element)
	}
	return elements
}

func (d Document) eachElement(yield func(Document) bool) {
	if d.Kind() != Array {
		yield(d)
		return
	}
	for _, element := range d.Items() {
		if !yield(element) {
			return
		}
	}
}

// At is the value at a plain path, or "" if there is none.
func (d Document) At(path []Step) Document {
	for _, step := range path {
		if step.Index < 0 {
			d = d.fromMember(step.Member)
		} else {
			d = d.fromElement(step.Index)
		}
	}
	return d.First()
}

// Depth is JSON_DEPTH.
func (d Document) Depth() int {
	deepest, open := 0, 0
	for at := 0; at < len(d); at = d.skipSeparators(d.tokenEnd(at)) {
		if d.closesAt(at) {
			open--
			continue
		}
		if deepest = max(deepest, open+1); opens(d[at]) {
			open++
		}
	}
	return deepest
}

func (d Document) String() string { return string(d) }
