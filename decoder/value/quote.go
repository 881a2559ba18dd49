package value

import (
	"encoding/binary"
	"math/bits"
	"slices"
	"unicode/utf8"

	"github.com/binlogsql/binlogsql/internal/charset"
)

// AppendQuoted appends text as a JSON string, escaped as MySQL escapes it. A byte
// that is not UTF-8 becomes the four characters \xNN.
func AppendQuoted(dst, text []byte) []byte {
	if longer, plain := appendPlain(dst, text); plain {
		return longer
	}
	dst = append(dst, '"')
	return append(escapeTail(charset.AppendUTF8(dst, 0, text), len(dst)), '"')
}

// appendPlain is AppendQuoted for valid UTF-8 with nothing to escape, which it checks as it copies. It is
// false for other text.
func appendPlain(dst, text []byte) (_ []byte, plain bool) {
	if cap(text)-len(text) < 8 {
		return append(append(append(dst, '"'), text...), '"'), plainPrefix(text) == len(text) && utf8.Valid(text)
	}
	start := len(dst)
	if cap(dst)-start < len(text)+10 {
		dst = slices.Grow(dst, len(text)+10)
	}
	out := dst[start : start+len(text)+10]
	var check charset.UTF8Check
	for at := 0; at < len(text); at += 8 {
		word := charset.WordOf(text, at)
		if toEscape(word) != 0 {
			return nil, false
		}
		check = check.Add(word)
		binary.LittleEndian.PutUint64(out[at+1:at+9:at+9], word)
	}
	out[0], out[len(text)+1] = '"', '"'
	return dst[:start+len(text)+2], check.Valid(text)
}

func appendQuoteIf(dst []byte, quoted bool) []byte {
	if quoted {
		return append(dst, '"')
	}
	return dst
}

const (
	lowBits  = 0x0101010101010101
	highBits = 0x8080808080808080
)

// toEscape is 0 unless a byte of the word needs an escape. Its lowest set bit is in the first that does.
func toEscape(word uint64) uint64 {
	// Subtracting borrows into the top bit of each byte that is too small.
	control, quote, backslash := word-lowBits*' ', (word^lowBits*'"')-lowBits, (word^lowBits*'\\')-lowBits
	return (control | quote | backslash) &^ word & highBits
}

// plainPrefix counts the leading bytes that a JSON string holds as they are.
func plainPrefix(text []byte) int {
	i := 0
	for ; i+8 <= len(text); i += 8 {
		if found := toEscape(binary.LittleEndian.Uint64(text[i:])); found != 0 {
			return i + bits.TrailingZeros64(found)/8
		}
	}
	for ; i < len(text); i++ {
		if b := text[i]; b < ' ' || b == '"' || b == '\\' {
			break
		}
	}
	return i
}

// escapeTail escapes the UTF-8 in dst[start:] for a JSON string.
func escapeTail(dst []byte, start int) []byte {
	start += plainPrefix(dst[start:])
	if start == len(dst) {
		return dst
	}
	// The text moves up by as much as escapes can add, and is written back down.
	growth := 0
	for rest := dst[start:]; len(rest) > 0; rest = rest[1+plainPrefix(rest[1:]):] {
		growth += 5
	}
	end := len(dst)
	dst = slices.Grow(dst, growth)[:end+growth]
	rest := dst[start+growth:]
	copy(rest, dst[start:end])
	for dst = dst[:start]; len(rest) > 0; {
		b, plain := rest[0], rest[1:1+plainPrefix(rest[1:])]
		dst, rest = append(appendEscape(dst, b), plain...), rest[1+len(plain):]
	}
	return dst
}

func appendEscape(dst []byte, b byte) []byte {
	switch b {
	case '"', '\\':
		return append(dst, '\\', b)
	case '\b', '\t', '\n', '\f', '\r':
		return append(dst, '\\', "btn fr"[b-'\b'])
	}
	return append(dst, '\\', 'u', '0', '0', '0'+b>>4, "0123456789abcdef"[b&15])
}
