package collation

import (
	"strings"
	"unicode/utf8"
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

func (l *level) appendKey(dst []byte, s scanner) []byte {
	for spaces := 0; ; {
		if spaces == 0 && len(s.pending) == 0 {
			dst, s.text = l.appendASCII(dst, s.text)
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
			dst = append(dst, byte(l.space>>8), byte(l.space), mark)
		}
		if w == end {
			return append(dst, byte(l.space>>8), byte(l.space), atEnd)
		}
		dst = append(dst, byte(w>>8), byte(w))
	}
}

// appendASCII is the quick way through the leading characters that need no care.
func (l *level) appendASCII(dst []byte, text string) (_ []byte, rest string) {
	i := 0
	for ; i < len(text) && text[i] < utf8.RuneSelf; i++ {
		w := l.ASCII[text[i]]
		if w == 0 || w == l.space {
			break
		}
		dst = append(dst, byte(w>>8), byte(w))
	}
	return dst, text[i:]
}

func (l *level) appendWeights(dst []uint16, text string) []uint16 {
	s := scanner{text: text}
	for w := s.next(l); w != end; w = s.next(l) {
		dst = append(dst, uint16(w))
	}
	return dst
}
