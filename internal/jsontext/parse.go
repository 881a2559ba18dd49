package jsontext

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"
	"unsafe"

	"github.com/binlogsql/binlogsql/internal/interrupt"
)

// maxDepth is MySQL's limit on nesting.
const maxDepth = 100

// Valid tells whether text is JSON.
func Valid(text string) bool { return json.Valid(unsafe.Slice(unsafe.StringData(text), len(text))) }

// Parse is AppendParsed for a short text, such as a literal.
func Parse(text string) (Document, error) {
	normal, err := AppendParsed(context.Background(), nil, text)
	return View(normal), err
}

// AppendParsed checks JSON from a user and writes it as MySQL would: keys in its
// order and, of a repeated key, the last. Unlike MySQL it keeps every digit of
// a number that a DOUBLE would round.
func AppendParsed(ctx context.Context, dst []byte, text string) ([]byte, error) {
	if strings.TrimSpace(text) == "" {
		return dst, errors.New("Invalid JSON text: the document is empty")
	}
	if !Valid(text) {
		return dst, fmt.Errorf("Invalid JSON text %.40q: %w", text, json.Unmarshal([]byte(text), new(json.RawMessage)))
	}
	p := parser{text: Document(text), check: interrupt.On(ctx)}
	return p.appendValue(dst, 0)
}

// parser reads valid JSON.
type parser struct {
	text  Document
	at    int
	check interrupt.Check
}

func (p *parser) next() Document {
	start := p.text.skipSeparators(p.at)
	p.at = p.text.tokenEnd(start)
	return p.text[start:p.at]
}

// more tells whether the open container has another item, and otherwise closes it.
func (p *parser) more() bool {
	if p.at = p.text.skipSeparators(p.at); !p.text.closesAt(p.at) {
		return true
	}
	p.at++
	return false
}

func (p *parser) appendValue(dst []byte, depth int) (_ []byte, err error) {
	if depth > maxDepth {
		return dst, fmt.Errorf("The JSON document exceeds the maximum depth of %d", maxDepth)
	}
	token := p.next()
	if p.check.Stopped(len(token)) {
		return dst, p.check.Err()
	}
	switch token.Kind() {
	case Object:
		return p.appendObject(dst, depth)
	case Array:
		dst = append(dst, '[')
		for start := len(dst); err == nil && p.more(); {
			dst, err = p.appendValue(separate(dst, start), depth+1)
		}
		return append(dst, ']'), err
	case String:
		return AppendQuoted(dst, validText(token)), nil
	case Number:
		return appendNumber(dst, token)
	}
	return append(dst, token...), nil
}

func (p *parser) appendObject(dst []byte, depth int) (_ []byte, err error) {
	members, start := make([]Member, 0, fewMembers), len(dst)
	for p.more() {
		key, from := validText(p.next()), len(dst)
		if dst, err = p.appendValue(dst, depth+1); err != nil {
			return dst, err
		}
		members = append(members, Member{Key: key, Value: View(dst[from:])})
	}
	return moveDown(appendSorted(dst, sortMembersUntil(&p.check, members)), start, len(dst)), p.check.Err()
}

func validText(quoted Document) string {
	text := quoted.Unquote()
	if utf8.ValidString(text) {
		return text
	}
	return string([]rune(text))
}

func appendNumber(dst []byte, number Document) ([]byte, error) {
	if len(number) < 20 && !strings.ContainsAny(string(number), ".eE") {
		return append(dst, number...), nil
	}
	f, err := strconv.ParseFloat(string(number), 64)
	if err != nil {
		return dst, fmt.Errorf("Invalid JSON text: the number %.40s is too big", number)
	}
	rounded := AppendDouble(dst, f)
	if strings.ContainsAny(string(number), "eE") || strings.Contains(string(number), ".") && Compare(View(rounded[len(dst):]), number) == 0 {
		return rounded, nil
	}
	return append(dst, number...), nil
}

// IsDouble tells whether a number is written as MySQL writes a DOUBLE.
func (d Document) IsDouble() bool {
	f, err := strconv.ParseFloat(string(d), 64)
	return err == nil && OfDouble(f) == d
}
