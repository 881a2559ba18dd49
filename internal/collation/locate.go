package collation

import (
	"unicode/utf8"

	"github.com/binlogsql/binlogsql/internal/charset"
	"github.com/binlogsql/binlogsql/internal/interrupt"
	"github.com/binlogsql/binlogsql/internal/substring"
)

// Locator finds a needle as LOCATE does. It is for one goroutine.
//
// In a character set of single bytes, MySQL compares one character at a time, as LIKE does. In the
// others it compares the needle with as many bytes of the text, counted in that character set.
// Where those end inside a character, the UCA ignores that part, and the others never match.
type Locator struct {
	collation *Collation
	needle    []byte
	// size is that of the needle in the character set.
	size int
	// byCharacter is set if folded texts can be compared. plain is set if the needle is ASCII that
	// equals only the same letters, unless the text has a character that expands.
	byCharacter, plain bool
	probe              probe
	finder             substring.Finder
	folded, text       []byte
}

// NewLocator returns a Locator that has no needle yet.
func (c *Collation) NewLocator() (*Locator, error) {
	if err := c.Err(); err != nil {
		return nil, err
	}
	if c.Name == "latin2_czech_cs" {
		return nil, c.refusal("search")
	}
	return &Locator{collation: c, byCharacter: c.levels == nil || c.Charset.MaxBytes == 1}, nil
}

// SetPattern takes a copy of the needle. If the check stops it, the Locator must not be used.
func (l *Locator) SetPattern(check *interrupt.Check, needle string) {
	c, f := l.collation, l.collation.folding()
	l.needle, l.folded = append(l.needle[:0], needle...), f.appendFolded(check, l.folded[:0], needle)
	l.probe, l.finder = f.probeFor(view(l.folded)), substring.For(view(l.folded))
	if l.byCharacter {
		return
	}
	l.size, l.plain = c.encodedSize(needle), c.plainASCII
	for i := 0; i < len(needle) && l.plain; i++ {
		l.plain = needle[i] < utf8.RuneSelf && c.levels[0].ASCII[needle[i]] != 0
	}
	l.probe.folding, l.probe.wary, l.probe.letters, l.probe.flags = f, true, [2]uint64{}, expands
}

// Search counts the characters before the first match. It is -1 if there is none, or the check has stopped it.
func (l *Locator) Search(check *interrupt.Check, text string) int {
	if len(l.needle) == 0 {
		return 0
	}
	at, sure := -1, false
	if l.byCharacter || l.plain {
		at, sure = l.probe.index(text)
	}
	switch f := l.collation.folding; {
	case sure:
	case l.collation.levels == nil:
		at = l.finder.Index(check, text)
	case l.byCharacter:
		l.text = f().appendFolded(check, l.text[:0], text)
		text = view(l.text)
		at = l.finder.Index(check, text)
	case l.plain && l.foldASCII(check, text):
		at = l.finder.Index(check, view(l.text))
	default:
		at = l.compareAtEachPlace(check, text)
	}
	if at <= 0 || l.collation.ID == charset.Binary {
		return at
	}
	return utf8.RuneCountInString(text[:at])
}

// foldASCII is false if the text has a character that expands.
func (l *Locator) foldASCII(check *interrupt.Check, text string) bool {
	if l.probe.doubtsAny(text) {
		return false
	}
	l.text = append(l.text[:0], text...)
	for i := 0; i < len(text) && !check.Stopped(1); i++ {
		l.text[i] = l.probe.folding.bytes[text[i]]
	}
	return true
}

func (l *Locator) compareAtEachPlace(check *interrupt.Check, text string) int {
	c, needle, isUCA := l.collation, view(l.needle), l.collation.isUCA()
	// The window text[start:end] has as many whole characters as fit the needle's size.
	for start, end, size := 0, 0, 0; start < len(text) && !check.Stopped(len(needle)); {
		for end < len(text) {
			next := end + c.character(text[end:])
			more := c.encodedSize(text[end:next])
			if size+more > l.size {
				break
			}
			end, size = next, size+more
		}
		if (size == l.size || end < len(text) && isUCA) && c.mayMatch(text[start], needle[0]) && c.compare(text[start:end], needle, false) == 0 {
			return start
		}
		next := start + c.character(text[start:])
		if end > start {
			size -= c.encodedSize(text[start:next])
		}
		start, end = next, max(end, next)
	}
	return -1
}

// mayMatch is a quick test that is false only for two bytes that begin unequal text.
func (c *Collation) mayMatch(a, b byte) bool {
	if a|b >= utf8.RuneSelf {
		return true
	}
	x, y := c.levels[0].ASCII[a], c.levels[0].ASCII[b]
	return x == y || x == 0 || y == 0
}

func (c *Collation) encodedSize(text string) int {
	if c.Charset.IsUTF8() {
		return len(text)
	}
	var room [8]byte
	encoded, _ := c.Charset.Encode(room[:0], text)
	return len(encoded)
}

// hasPlainASCII tells whether the collation is one of UTF-8 in which each ASCII character has
// one weight at every level, or none at the first, and starts no contraction.
func (c *Collation) hasPlainASCII() bool {
	for r := range rune(utf8.RuneSelf) {
		for _, l := range c.levels {
			if l.Contracts(r) || l.ASCII[r] == 0 && len(c.levels[0].Of(r)) > 0 {
				return false
			}
		}
	}
	return c.Charset.IsUTF8() && c.likeLevels == len(c.levels)
}
