package value

import (
	"encoding/binary"
	"math/bits"
	"slices"

	"github.com/binlogsql/binlogsql/internal/charset"
)

// AppendQuoted appends text as a JSON string, escaped as MySQL escapes it. A byte
// that is not UTF-8 becomes the four characters \xNN.
func AppendQuoted(dst, text []byte) []byte {
	dst = append(dst, '"')
	if isPlain(text) {
		return append(append(dst, text...), '"')
	}
	return append(escapeTail(charset.AppendUTF8(dst, 0, text), len(dst)), '"')
}

// isPlain tells, in one pass, that text is valid UTF-8 with nothing to escape. It gives
// up on characters of over two bytes, for which utf8.Valid is faster.
func isPlain(text []byte) bool {
	for {
		if text = text[plainPrefix(text, highBits):]; len(text) < 2 || text[0] < 0xC2 || text[0] > 0xDF || text[1]&0xC0 != 0x80 {
			return len(text) == 0
		}
		text = text[2:]
	}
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

// plainPrefix counts the leading bytes that a JSON string holds as they are. With
// stop set to highBits it also ends at the first that is not ASCII.
func plainPrefix(text []byte, stop uint64) int {
	i := 0
	for ; i+8 <= len(text); i += 8 {
		// Subtracting borrows into the top bit of each byte that is too small.
		w := binary.LittleEndian.Uint64(text[i:])
		control, quote, backslash := w-lowBits*' ', (w^lowBits*'"')-lowBits, (w^lowBits*'\\')-lowBits
		if found := (control|quote|backslash)&^w&highBits | w&stop; found != 0 {
			return i + bits.TrailingZeros64(found)/8
		}
	}
	for ; i < len(text); i++ {
		if b := text[i]; b < ' ' || b == '"' || b == '\\' || b&byte(stop) != 0 {
			break
		}
	}
	return i
}

// escapeTail escapes the UTF-8 in dst[start:] for a JSON string.
func escapeTail(dst []byte, start int) []byte {
	start += plainPrefix(dst[start:], 0)
	if start == len(dst) {
		return dst
	}
	// The text moves up by as much as escapes can add, and is written back down.
	growth := 0
	for rest := dst[start:]; len(rest) > 0; rest = rest[1+plainPrefix(rest[1:], 0):] {
		growth += 5
	}
	end := len(dst)
	dst = slices.Grow(dst, growth)[:end+growth]
	rest := dst[start+growth:]
	copy(rest, dst[start:end])
	for dst = dst[:start]; len(rest) > 0; {
		b, plain := rest[0], rest[1:1+plainPrefix(rest[1:], 0)]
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
