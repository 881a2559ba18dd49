package collation

import (
	"encoding/binary"
	"math/bits"
	"unicode/utf8"
	"unsafe"

	"github.com/binlogsql/binlogsql/internal/substring"
)

const ones, highs = 0x0101010101010101, 0x8080808080808080

// probe looks for a short folded literal in text that has not been folded. It tests the literal's
// first, middle and last bytes at eight places at a time, and then compares where all three agree.
//
// That finds only matches in ASCII. So it gives up at any other character that could be part of a
// match: looking for "ABC", it passes over "ü" and gives up at "ä".
type probe struct {
	folding *folding
	// literal is empty if the probe cannot be used.
	literal             string
	first, middle, last uint64
	// telling has the bits that matter in those bytes.
	telling uint64
	// wary is set if characters outside ASCII must be looked at.
	wary bool
	// A character is doubtful if it folds to one of letters, or has one of flags.
	letters [2]uint64
	flags   rune
}

// probedText is the longest text that a probe searches, since nothing can interrupt it.
const probedText = 1 << 18

func (f *folding) probeFor(literal string) probe {
	if literal == "" || len(literal) > substring.Short {
		return probe{}
	}
	first, middle, last := literal[0], literal[len(literal)/2], literal[len(literal)-1]
	p := probe{
		folding: f, literal: literal, first: uint64(first) * ones, middle: uint64(middle) * ones, last: uint64(last) * ones,
		telling: ^(uint64(f.spread[first]|f.spread[middle]|f.spread[last]) * ones),
	}
	if f.collation.levels == nil {
		return p
	}
	p.wary = true
	for _, b := range []byte(literal) {
		if b >= utf8.RuneSelf {
			return probe{}
		}
		p.letters[b/64] |= 1 << (b % 64)
	}
	return p
}

// wordAt reads eight bytes, without a check of bounds.
func wordAt(text string, at int) uint64 {
	return binary.LittleEndian.Uint64((*[8]byte)(unsafe.Add(unsafe.Pointer(unsafe.StringData(text)), at))[:])
}

// index is where the literal first is, or -1. If it is not sure, the caller must search another way.
func (p *probe) index(text string) (at int, sure bool) {
	if p.literal == "" || len(text) > probedText {
		return -1, false
	}
	if at = p.indexInASCII(text); at >= 0 {
		text = text[:at]
	}
	return at, !p.wary || !p.doubtsAny(text)
}

func (p *probe) indexInASCII(text string) int {
	size := len(p.literal)
	lastWord := len(text) - size - 7
	if lastWord < 0 {
		for at := 0; at+size <= len(text); at++ {
			if p.startsText(text[at:]) {
				return at
			}
		}
		return -1
	}
	middle, last := text[size/2:], text[size-1:]
	for at := 0; ; at = min(at+8, lastWord) {
		differs := (wordAt(text, at) ^ p.first | (wordAt(middle, at) ^ p.middle) | (wordAt(last, at) ^ p.last)) & p.telling
		for places := (differs - ones) &^ differs & highs; places != 0; places &= places - 1 {
			if start := at + bits.TrailingZeros64(places)/8; p.startsText(text[start:]) {
				return start
			}
		}
		if at == lastWord {
			return -1
		}
	}
}

func (p *probe) startsText(text string) bool {
	for i := range len(p.literal) {
		if p.folding.bytes[text[i]] != p.literal[i] {
			return false
		}
	}
	return true
}

// doubtsAny tells whether text has a character outside ASCII that could be part of a match.
func (p *probe) doubtsAny(text string) bool {
	for at := 0; at < len(text); {
		if at+8 <= len(text) {
			outside := wordAt(text, at) & highs
			if outside == 0 {
				at += 8
				continue
			}
			at += bits.TrailingZeros64(outside) / 8
		} else if len(text) >= 8 && wordAt(text, len(text)-8)&highs>>(8*(at+8-len(text))&63) == 0 {
			return false
		}
		var size int
		r := rune(text[at])
		switch {
		case r < utf8.RuneSelf:
			at++
			continue
		case r&0xE0 == 0xC0 && at+1 < len(text) && text[at+1]&0xC0 == 0x80:
			r, size = r&0x1F<<6|rune(text[at+1]&0x3F), 2
		default:
			r, size = utf8.DecodeRuneInString(text[at:])
		}
		entry := p.folding.entry(r)
		if folded := uint32(entry &^ expands); entry&p.flags != 0 || folded < utf8.RuneSelf && p.letters[folded/64]>>(folded%64)&1 != 0 {
			return true
		}
		at += size
	}
	return false
}
