package dump

import (
	"bytes"
	"encoding/hex"
	"errors"
	"fmt"
	"math/big"

	"github.com/binlogsql/binlogsql/internal/token"
)

// LiteralKind is how a value is written.
type LiteralKind uint8

// The kinds of literal.
const (
	Null LiteralKind = iota
	Number
	// Text is a quoted string, in the character set of the dump.
	Text
	// Binary is _binary '…', 0x… or b'…'.
	Binary
)

// Literal is one value of a row.
type Literal struct {
	Kind LiteralKind
	// Bytes are without quotes and escapes.
	Bytes []byte
}

// Rows steps through the rows of one INSERT.
type Rows struct {
	// Line is where the statement starts.
	Line int
	// Row is the current row, which lasts until the next.
	Row []Literal

	text, unescaped []byte
	at              int
}

// RowsOf is the rows of a VALUES clause, such as (1,'a'),(2,NULL).
func RowsOf(values string) *Rows { return &Rows{text: []byte(values)} }

// Memory is the number of bytes that it has allocated.
func (r *Rows) Memory() int { return cap(r.text) + cap(r.unescaped) }

var errNotARow = errors.New("a row is not as mysqldump writes one")

func (r *Rows) fault(cause error) error { return fmt.Errorf("line %d: %w", r.Line, cause) }

// Next moves to the next row.
func (r *Rows) Next() (more bool, _ error) {
	r.Row, r.unescaped = r.Row[:0], r.unescaped[:0]
	if r.skipBlanks(); r.at == len(r.text) {
		return false, nil
	}
	for more = r.take('('); more; more = r.take(',') {
		literal, ok := r.literal()
		if !ok {
			return false, r.fault(errNotARow)
		}
		r.Row = append(r.Row, literal)
	}
	if len(r.Row) == 0 || !r.take(')') || !r.take(',') && r.at < len(r.text) {
		return false, r.fault(errNotARow)
	}
	return true, nil
}

func (r *Rows) skipBlanks() {
	for r.at < len(r.text) && r.text[r.at] <= ' ' {
		r.at++
	}
}

func (r *Rows) take(c byte) bool {
	if r.skipBlanks(); r.at == len(r.text) || r.text[r.at] != c {
		return false
	}
	r.at++
	return true
}

func (r *Rows) literal() (_ Literal, ok bool) {
	if r.take('\'') {
		return r.quoted(Text)
	}
	text, end := r.text, r.at
	for end < len(text) && text[end] > ')' && text[end] != ',' {
		end++
	}
	word := text[r.at:end]
	switch r.at = end; {
	case len(word) == 0:
		return Literal{}, false
	case len(word) > 1 && word[0] == '0' && word[1] == 'x':
		return r.decoded(word[2:])
	case word[0] <= '9':
		return Literal{Number, word}, true
	case bytes.EqualFold(word, []byte("NULL")):
		return Literal{}, true
	case !r.take('\''):
		return Literal{}, false
	}
	return r.introduced(word)
}

// introduced reads the string that follows a word such as _binary.
func (r *Rows) introduced(word []byte) (_ Literal, ok bool) {
	literal, closed := r.quoted(Binary)
	switch {
	case !closed || string(word) == "_binary":
		return literal, closed
	case bytes.EqualFold(word, []byte("x")):
		return r.decoded(literal.Bytes)
	case bytes.EqualFold(word, []byte("b")):
		if n, isBits := new(big.Int).SetString(string(literal.Bytes), 2); isBits {
			return Literal{Binary, n.FillBytes(make([]byte, (len(literal.Bytes)+7)/8))}, true
		}
	}
	return Literal{}, false
}

func (r *Rows) decoded(digits []byte) (_ Literal, ok bool) {
	start := len(r.unescaped)
	longer, err := hex.AppendDecode(r.unescaped, digits)
	r.unescaped = longer
	return Literal{Binary, longer[start:]}, err == nil
}

// quoted reads a string whose opening quote has been passed. One without escapes is not copied.
func (r *Rows) quoted(kind LiteralKind) (_ Literal, closed bool) {
	text, at := r.text, r.at
	length := bytes.IndexByte(text[at:], '\'')
	if length < 0 {
		return Literal{}, false
	}
	if end := at + length; bytes.IndexByte(text[at:end], '\\') < 0 && (end+1 == len(text) || text[end+1] != '\'') {
		r.at = end + 1
		return Literal{kind, text[at:end]}, true
	}
	out, start := r.unescaped, len(r.unescaped)
	for ; at < len(text); at++ {
		switch c := text[at]; {
		case c != '\\' && c != '\'':
			out = append(out, c)
		case c == '\'' && (at+1 == len(text) || text[at+1] != '\''):
			r.at, r.unescaped = at+1, out
			return Literal{kind, out[start:]}, true
		case at+1 < len(text):
			at++
			out = token.AppendEscaped(out, text[at])
		}
	}
	return Literal{}, false
}
