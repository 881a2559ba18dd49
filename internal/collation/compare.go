package collation

import (
	"bytes"
	"cmp"
	"strings"
	"unicode/utf8"
)

// Compare returns -1, 0 or 1.
func (c *Collation) Compare(a, b string) int { return c.ready().compare(a, b, true) }

// EqualUnpadded tells whether two texts are equal when trailing spaces count, as in FIND_IN_SET.
func (c *Collation) EqualUnpadded(a, b string) bool { return c.ready().compare(a, b, false) == 0 }

func (c *Collation) compare(a, b string, pad bool) int {
	switch {
	case a == b:
		return 0
	case c.levels == nil && c.padded && pad:
		return comparePaddedBytes(a, b)
	case c.levels == nil:
		return strings.Compare(a, b)
	case c.arrange != nil:
		if !pad && c.padded && utf8.RuneCountInString(a) != utf8.RuneCountInString(b) {
			return 1
		}
		return bytes.Compare(c.arrange(c, nil, a), c.arrange(c, nil, b))
	case c.trimmed && pad:
		a, b = strings.TrimRight(a, " "), strings.TrimRight(b, " ")
	}
	for i := range c.levels {
		if order := c.levels[i].compare(a, b, pad); order != 0 {
			return order
		}
	}
	return 0
}

func comparePaddedBytes(a, b string) int {
	shared := min(len(a), len(b))
	if order := strings.Compare(a[:shared], b[:shared]); order != 0 {
		return order
	}
	if rest := strings.TrimLeft(a[shared:], " "); rest != "" {
		return cmp.Compare(rest[0], ' ')
	}
	if rest := strings.TrimLeft(b[shared:], " "); rest != "" {
		return cmp.Compare(' ', rest[0])
	}
	return 0
}

func (l *level) compare(a, b string, pad bool) int {
	i := 0
	for ; i < len(a) && i < len(b) && a[i]|b[i] < utf8.RuneSelf; i++ {
		x, y := l.ASCII[a[i]], l.ASCII[b[i]]
		if x == 0 || y == 0 {
			break
		}
		if x != y {
			return cmp.Compare(x, y)
		}
	}
	left, right := scanner{text: a[i:]}, scanner{text: b[i:]}
	for {
		x, y := left.next(l), right.next(l)
		switch {
		case x == end && y == end:
			return 0
		case x == end && l.padded && pad:
			x = int(l.space)
		case y == end && l.padded && pad:
			y = int(l.space)
		}
		if x != y {
			return cmp.Compare(x, y)
		}
	}
}

// scanner reads a text's weights at one level.
type scanner struct {
	text    string
	pending []uint16
}

// end follows the last weight, and is less than any.
const end = -1

func (s *scanner) next(l *level) int {
	for len(s.pending) == 0 {
		if s.text == "" {
			return end
		}
		if b := s.text[0]; b < utf8.RuneSelf && l.ASCII[b] != 0 {
			s.text = s.text[1:]
			return int(l.ASCII[b])
		}
		var size int
		s.pending, size = l.Next(s.text)
		s.text = s.text[size:]
	}
	w := s.pending[0]
	s.pending = s.pending[1:]
	return int(w)
}
