package charset

import (
	"encoding/binary"
	"unicode/utf8"
)

const lowBits, highBits = 0x0101010101010101, 0x8080808080808080

// UTF8Check checks text eight bytes at a time. It knows only characters of one and two bytes, which are
// those of most alphabets, and leaves other text to utf8.Valid.
type UTF8Check struct {
	// due is the top bit of a byte if the last word ended in the first byte of a character.
	due, unknown uint64
}

// Add takes the next word; see WordOf.
func (c UTF8Check) Add(word uint64) UTF8Check {
	if high := word & highBits; high|c.due != 0 {
		// A first byte is 110xxxxx, but not 1100000x. Each is followed by a 10xxxxxx, and no other byte is.
		first := high & (word << 1)
		c.unknown |= first&(word<<2|^(word&(0x1E*lowBits)+0x7F*lowBits)) | (high ^ first ^ (first<<8 | c.due))
		c.due = first >> 56
	}
	return c
}

// Valid tells whether the text, all of whose words have been added, is UTF-8.
func (c UTF8Check) Valid(text []byte) bool { return c.due|c.unknown == 0 || utf8.Valid(text) }

// WordOf is the bytes from text[at:], the first lowest, with spaces for those past its end. The text
// must have the capacity for eight bytes there.
func WordOf(text []byte, at int) uint64 {
	word := binary.LittleEndian.Uint64(text[at : at+8 : at+8])
	if left := len(text) - at; left < 8 {
		past := ^uint64(0) << (8 * left & 63)
		word = word&^past | ' '*lowBits&past
	}
	return word
}

// ValidUTF8 is utf8.Valid, and faster on short text that has capacity to spare.
func ValidUTF8(text []byte) bool {
	if len(text) > 256 || cap(text)-len(text) < 8 {
		return utf8.Valid(text)
	}
	var check UTF8Check
	for at := 0; at < len(text); at += 8 {
		check = check.Add(WordOf(text, at))
	}
	return check.Valid(text)
}
