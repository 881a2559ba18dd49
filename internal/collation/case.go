package collation

import (
	"slices"
	"unicode/utf8"

	"github.com/binlogsql/binlogsql/internal/collation/weights"
)

// caseTable changes the case of text.
type caseTable struct {
	// The weights of a character are the two halves of the other one, or none.
	*weights.Table
	// bytes changes ASCII. It has utf8.RuneSelf for all that does not begin and end as ASCII.
	bytes [256]byte
}

func newCaseTable(number int) *caseTable {
	t := &caseTable{Table: tables.Table(number)}
	for b := range t.bytes {
		if t.bytes[b] = utf8.RuneSelf; b < utf8.RuneSelf {
			t.bytes[b] = byte(min(t.change(rune(b)), utf8.RuneSelf))
		}
	}
	return t
}

func (t *caseTable) change(r rune) rune {
	if halves := t.Of(r); len(halves) == 2 {
		return rune(halves[0])<<16 | rune(halves[1])
	}
	return r
}

func (t *caseTable) append(dst []byte, text string) []byte {
	for {
		if dst, text = appendMapped(dst, text, &t.bytes, utf8.RuneSelf); text == "" {
			return dst
		}
		r, size := utf8.DecodeRuneInString(text)
		dst, text = utf8.AppendRune(dst, t.change(r)), text[size:]
	}
}

// appendMapped appends what a table has for each byte of text, up to one for which it has stop.
func appendMapped(dst []byte, text string, table *[256]byte, stop byte) (_ []byte, rest string) {
	dst = slices.Grow(dst, len(text))
	room, i := dst[len(dst):][:len(text)], 0
	for ; i < len(room); i++ {
		mapped := table[text[i]]
		if mapped == stop {
			break
		}
		room[i] = mapped
	}
	return dst[:len(dst)+i], text[i:]
}

// AppendUpper is UPPER.
func (c *Collation) AppendUpper(dst []byte, text string) []byte {
	return c.ready().upper().append(dst, text)
}

// AppendLower is LOWER.
func (c *Collation) AppendLower(dst []byte, text string) []byte {
	return c.ready().lower().append(dst, text)
}
