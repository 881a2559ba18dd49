package output

import (
	"encoding/binary"
	"math/bits"
)

// Text is searched eight bytes at a time, as one word.
const (
	lowBits  = 0x0101010101010101
	highBits = 0x8080808080808080
)

// bytesBelow marks the first byte of a word that is less than limit with its top bit, and maybe later
// bytes too: subtracting borrows into the top bit of a byte that is too small.
func bytesBelow(word uint64, limit byte) uint64 {
	return (word - lowBits*uint64(limit)) &^ word & highBits
}

// bytesEqual is bytesBelow for one byte.
func bytesEqual(word uint64, b byte) uint64 { return bytesBelow(word^lowBits*uint64(b), 1) }

// firstMarked is the place in a word of the first byte that is marked, or 8.
func firstMarked(marks uint64) int { return bits.TrailingZeros64(marks) / 8 }

// wordAt reads up to eight bytes from a place in text. It pads them with a letter.
func wordAt(text []byte, place int) uint64 {
	if len(text)-place >= 8 {
		return binary.LittleEndian.Uint64(text[place:])
	}
	return lastWord(text, uint(len(text)-place))
}

func lastWord(text []byte, length uint) uint64 {
	word := uint64(lowBits * 'a')
	if len(text) >= 8 {
		return binary.LittleEndian.Uint64(text[len(text)-8:])>>(64-8*length) | word<<(8*length)
	}
	for i := range int(length) {
		word = word<<8 | uint64(text[len(text)-1-i])
	}
	return word
}
