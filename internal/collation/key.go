package collation

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/binlogsql/binlogsql/internal/collation/weights"
)

// A key has each level's weights in turn. Under PAD SPACE a text sorts as if endless spaces
// followed, so "a\t" < "a" < "a b". The key therefore drops trailing spaces, ends in a
// space and atEnd, and marks each other space by the first weight after it that is none:
//
//	"a\t"   a  \t  space atEnd
//	"a \t"  a  space beforeLess  \t  space atEnd
//	"a"     a  space atEnd
//	"a b"   a  space beforeMore  b  space atEnd
//
// Under NO PAD the weight 0 takes the part of the space, and none is dropped.
const (
	beforeLess = iota
	atEnd
	beforeMore
)

// AppendKey appends bytes that compare as the text does. No key is the start of another,
// so the keys of several values can be joined.
func (c *Collation) AppendKey(dst []byte, text string) []byte {
	switch c.ready(); {
	case c.levels == nil:
		return appendByteKey(dst, text, c.padded)
	case c.arrange != nil:
		return c.arrange(c, dst, text)
	case c.trimmed:
		text = strings.TrimRight(text, " ")
	}
	for i := range c.levels {
		dst = c.levels[i].appendKey(dst, scanner{text: text})
	}
	return dst
}

func appendByteKey(dst []byte, text string, padded bool) []byte {
	space := "\x00"
	if padded {
		space, text = " ", strings.TrimRight(text, " ")
	}
	for at := strings.IndexByte(text, space[0]); at >= 0; at = strings.IndexByte(text, space[0]) {
		rest, mark := strings.TrimLeft(text[at:], space), byte(beforeMore)
		if rest != "" && rest[0] < space[0] {
			mark = beforeLess
		}
		dst = append(dst, text[:at]...)
		for range len(text) - at - len(rest) {
			dst = append(dst, space[0], mark)
		}
		text = rest
	}
	return append(append(dst, text...), space[0], atEnd)
}

// keyCodes shortens a level's keys. The weights of printable ASCII have one byte each, in their
// order. So has the space together with each of its marks. Any other weight has the byte of
// the gap that it lies in, and then its own two bytes.
type keyCodes struct {
	// ascii has the code of each character that has one of its own, other than the space, and otherwise 0.
	ascii [256]byte
	// codes and own go by weight, up to the last one with a code of its own.
	codes []byte
	own   []bool
	// space is the code for the mark beforeLess, and lastGap that of the weights past codes.
	space, lastGap byte
}

func newKeyCodes(table *weights.Table, space uint16) *keyCodes {
	printable := table.ASCII[' ':0x7F]
	count := int(max(slices.Max(printable), space)) + 1
	k := &keyCodes{codes: make([]byte, count), own: make([]bool, count)}
	for _, w := range printable {
		k.own[w] = w != 0
	}
	k.own[space] = true
	code := byte(0)
	for w, own := range k.own {
		if own || w == 0 || k.own[w-1] {
			code++
		}
		if k.codes[w] = code; w == int(space) {
			k.space, code = code, code+beforeMore
		}
	}
	k.lastGap = code + 1
	for b, w := range printable {
		if w != 0 && w != space {
			k.ascii[' '+b] = k.codes[w]
		}
	}
	return k
}

func (k *keyCodes) appendWeight(dst []byte, w int) []byte {
	switch {
	case w >= len(k.codes):
		return append(dst, k.lastGap, byte(w>>8), byte(w))
	case k.own[w]:
		return append(dst, k.codes[w])
	}
	return append(dst, k.codes[w], byte(w>>8), byte(w))
}

func (l *level) appendKey(dst []byte, s scanner) []byte {
	k := l.codes
	for spaces := 0; ; {
		if spaces == 0 && len(s.pending) == 0 && s.text != "" && s.text[0] < utf8.RuneSelf {
			if dst, s.text = appendMapped(dst, s.text, &k.ascii, 0); s.text == "" {
				return append(dst, k.space+atEnd)
			}
		}
		w := s.next(l)
		if w == int(l.space) {
			spaces++
			continue
		}
		mark := byte(beforeMore)
		if w != end && w < int(l.space) {
			mark = beforeLess
		}
		for ; spaces > 0 && (w != end || !l.padded); spaces-- {
			dst = append(dst, k.space+mark)
		}
		if w == end {
			return append(dst, k.space+atEnd)
		}
		dst = k.appendWeight(dst, w)
	}
}

func (l *level) appendWeights(dst []uint16, text string) []uint16 {
	for ascii := &l.ASCII; ; {
		dst = slices.Grow(dst, len(text))
		room, n := dst[len(dst):][:len(text)], 0
		for ; n < len(text) && text[n] < utf8.RuneSelf && ascii[text[n]] != 0; n++ {
			room[n] = ascii[text[n]]
		}
		if dst = dst[:len(dst)+n]; n == len(text) {
			return dst
		}
		weights, size := l.Next(text[n:])
		dst, text = append(dst, weights...), text[n+size:]
	}
}
