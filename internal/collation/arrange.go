package collation

import (
	"slices"
	"strings"
)

// appendThaiKey is for tis620_thai_ci, whose weights are the codes of TIS-620. A vowel that
// is written before its consonant sorts after it. A tone mark leaves its place and becomes
// the last weight, which is less the more letters came before it. As on the server, a
// second mark overwrites the first, and the text keeps its length.
func appendThaiKey(c *Collation, dst []byte, text string) []byte {
	isConsonant := func(code uint16) bool { return code >= 0xA1 && code <= 0xCE }
	isLeadingVowel := func(code uint16) bool { return code >= 0xE0 && code <= 0xE4 }
	marks := []uint16{0xEC, 0xE7, 0xE8, 0xE9, 0xEA, 0xEB}

	codes := c.levels[0].appendWeights(nil, text)
	arranged, place := make([]uint16, 0, len(codes)), uint8(248)
	var lastMark uint8
	for i := 0; i < len(codes); i++ {
		code := codes[i]
		if code < 0x80 || isConsonant(code) {
			place -= 8
		}
		if rank := slices.Index(marks, code); rank >= 0 {
			lastMark = place + uint8(rank) + 1
		} else if isLeadingVowel(code) && i+1 < len(codes) && isConsonant(codes[i+1]) {
			arranged, i = append(arranged, codes[i+1], code), i+1
		} else {
			arranged = append(arranged, code)
		}
	}
	if len(arranged) < len(codes) {
		for len(arranged) < len(codes)-1 {
			arranged = append(arranged, codes[len(codes)-1])
		}
		arranged = append(arranged, uint16(lastMark))
	}
	return c.levels[0].appendKey(dst, scanner{pending: arranged})
}

// appendCzechKey is for latin2_czech_cs. Its first two levels alternate word by word, so an
// accent in one word counts for more than the letters of the next. Of the other two, only
// the last sees how many spaces lie between words. A space is whatever has no weights.
func appendCzechKey(c *Collation, dst []byte, text string) []byte {
	const afterLevel, afterWord = 1, 2
	isSpace := func(r rune) bool { return len(c.levels[3].Of(r)) == 0 }
	var first, third, fourth []uint16
	for text = strings.TrimRightFunc(text, isSpace); text != ""; {
		word, rest, separator := text, "", uint16(afterLevel)
		if at := strings.IndexFunc(text, isSpace); at >= 0 {
			word, rest, separator = text[:at], strings.TrimLeftFunc(text[at:], isSpace), afterWord
		}
		first = append(c.levels[0].appendWeights(first, word), separator)
		first = append(c.levels[1].appendWeights(first, word), separator)
		third = append(c.levels[2].appendWeights(third, word), separator)
		fourth = c.levels[3].appendWeights(fourth, word)
		for range text[len(word) : len(text)-len(rest)] {
			fourth = append(fourth, afterWord)
		}
		text = rest
	}
	return c.levels[0].appendKey(dst, scanner{pending: slices.Concat(first, third, fourth)})
}
