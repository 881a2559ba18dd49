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
	// outside is highs if characters outside ASCII must be looked at.
	outside uint64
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
	p.outside = highs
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
	size := len(p.literal)
	lastWord := len(text) - size - 7
	switch {
	case size == 0 || len(text) > probedText:
		return -1, false
	case lastWord < 0:
		return p.indexInShort(text)
	}
	for at := 0; at < lastWord+8; at += 8 {
		var places, outside uint64
		at, places, outside = p.skip(text, min(at, lastWord), lastWord)
		// Of the bytes outside ASCII, those that start a character have the next bit too.
		for outside &= wordAt(text, at) << 1; outside != 0; outside &= outside - 1 {
			if p.doubts(text[at+bits.TrailingZeros64(outside)/8:]) {
				return -1, false
			}
		}
		for ; places != 0; places &= places - 1 {
			if start := at + bits.TrailingZeros64(places)/8; p.startsText(text[start:]) {
				return start, true
			}
		}
	}
	return -1, size <= 8 && wordAt(text, len(text)-8)&p.outside == 0 || !p.doubtsAny(text[lastWord+8:])
}

// skip returns the next word that has places to compare at or bytes outside ASCII, or else the last.
func (p *probe) skip(text string, at, lastWord int) (_ int, places, outside uint64) {
	middle, last := text[len(p.literal)/2:], text[len(p.literal)-1:]
	for {
		word := wordAt(text, at)
		differs := (word ^ p.first | (wordAt(middle, at) ^ p.middle) | (wordAt(last, at) ^ p.last)) & p.telling
		places, outside = (differs-ones)&^differs&highs, word&p.outside
		if places|outside != 0 || at == lastWord {
			return at, places, outside
		}
		at = min(at+8, lastWord)
	}
}

func (p *probe) indexInShort(text string) (at int, sure bool) {
	if p.doubtsAny(text) {
		return -1, false
	}
	for at := 0; at+len(p.literal) <= len(text); at++ {
		if p.startsText(text[at:]) {
			return at, true
		}
	}
	return -1, true
}

func (p *probe) startsText(text string) bool {
	for i := range len(p.literal) {
		if p.folding.bytes[text[i]] != p.literal[i] {
			return false
		}
	}
	return true
}

// doubts looks at the first character.
func (p *probe) doubts(text string) bool {
	var r rune
	if len(text) > 1 && text[0] < 0xE0 {
		r = rune(text[0]&0x1F)<<6 | rune(text[1]&0x3F)
	} else {
		r, _ = utf8.DecodeRuneInString(text)
	}
	entry := p.folding.entry(r)
	folded := uint32(entry &^ expands)
	return entry&p.flags != 0 || folded < utf8.RuneSelf && p.letters[folded/64]>>(folded%64)&1 != 0
}

func (p *probe) doubtsAny(text string) bool {
	for i := 0; i < len(text) && p.outside != 0; i++ {
		if text[i] >= 0xC0 && p.doubts(text[i:]) {
			return true
		}
	}
	return false
}
