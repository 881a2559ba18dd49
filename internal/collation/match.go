package collation

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/binlogsql/binlogsql/internal/charset"
	"github.com/binlogsql/binlogsql/internal/collation/weights"
)

// SameCharacter tells whether LIKE takes one character for another.
func (c *Collation) SameCharacter(a, b rune) bool {
	return c.ready().sameFirst(c.forLike(string(a)), c.forLike(string(b)))
}

func (c *Collation) forLike(text string) string {
	if c.likeAlso == nil {
		return text
	}
	return c.likeAlso.Replace(text)
}

// alike is for two different characters.
func (c *Collation) alike(a, b rune) bool {
	if c.levels == nil || max(a, b) >= c.likeOnlyItself {
		return false
	}
	for i := range c.likeLevels {
		if l := &c.levels[i]; !slices.Equal(l.Of(a), l.Of(b)) {
			return false
		}
	}
	return !c.hasComputedWeights(a) && !c.hasComputedWeights(b)
}

// hasComputedWeights tells whether the UCA works out the weights of a character and all its
// neighbours from their code points. LIKE matches these only to themselves, so 一 = ㊀ but
// is not like it.
func (c *Collation) hasComputedWeights(r rune) bool {
	first := r - r%weights.PageSize
	if first >= 0xAC00 && first < 0xD700 { // Hangul syllables.
		return c.isUCA()
	}
	for neighbour := first; neighbour < first+weights.PageSize; neighbour++ {
		if w := c.levels[0].Of(neighbour); len(w) < 2 || w[len(w)-1] != uint16(neighbour)|0x8000 {
			return false
		}
	}
	return true
}

// isUCA tells the collations of the Unicode Collation Algorithm by their ignoring NUL.
func (c *Collation) isUCA() bool { return c.levels != nil && len(c.levels[0].Of(0)) == 0 }

// mayMatch is a quick test that is false only for two bytes that begin unequal text.
func (c *Collation) mayMatch(a, b byte) bool {
	if a == b || c.levels == nil || a|b >= utf8.RuneSelf {
		return a == b || c.levels != nil
	}
	x, y := c.levels[0].ASCII[a], c.levels[0].ASCII[b]
	return x == y || x == 0 || y == 0
}

func (c *Collation) sameFirst(a, b string) bool {
	x, sizeX := utf8.DecodeRuneInString(a)
	y, sizeY := utf8.DecodeRuneInString(b)
	return a[:sizeX] == b[:sizeY] || x != y && c.alike(x, y)
}

// MatchesStart makes the test of whether LOCATE finds needle at the start of a text. MySQL
// compares the needle with as many bytes of the text, counted in their own character set.
// Where those end inside a character, the UCA ignores that part, and the others never match.
func (c *Collation) MatchesStart(needle string) (func(text string) bool, error) {
	switch c.ready(); {
	case c.Name == "latin2_czech_cs":
		return nil, c.refusal("search")
	case needle == "":
		return func(string) bool { return true }, nil
	case c.Charset.MaxBytes == 1 && c.ID != charset.Binary:
		needle = c.forLike(needle)
		return func(text string) bool {
			for at := range needle {
				if text == "" {
					return false
				}
				first := c.forLike(text[:c.character(text)])
				if !c.mayMatch(first[0], needle[at]) || !c.sameFirst(first, needle[at:]) {
					return false
				}
				text = text[len(first):]
			}
			return true
		}, nil
	}
	size, isUCA := c.encodedSize(needle), c.isUCA()
	return func(text string) bool {
		if text == "" || !c.mayMatch(text[0], needle[0]) {
			return false
		}
		taken, missing := 0, size
		for missing > 0 && taken < len(text) {
			next := taken + c.character(text[taken:])
			if missing -= c.encodedSize(text[taken:next]); missing >= 0 {
				taken = next
			}
		}
		return (missing == 0 || missing < 0 && isUCA) && c.compare(text[:taken], needle, false) == 0
	}, nil
}

func (c *Collation) encodedSize(text string) int {
	if c.Charset.IsUTF8() {
		return len(text)
	}
	var room [8]byte
	encoded, _ := c.Charset.Encode(room[:0], text)
	return len(encoded)
}

// character is the size of text's first character: a byte, in a binary string.
func (c *Collation) character(text string) int {
	if text[0] < utf8.RuneSelf || c.ID == charset.Binary {
		return 1
	}
	_, size := utf8.DecodeRuneInString(text)
	return size
}

// Like compiles a LIKE pattern, which matches one character at a time.
func (c *Collation) Like(pattern string, escape rune) (func(text string) bool, error) {
	if len(c.ready().levels) > 1 && (strings.Contains(c.Name, "_uca1400_") || strings.HasSuffix(c.Name, "_w2")) {
		return nil, c.refusal("match") // MariaDB's LIKE tells apart some characters whose weights are the same.
	}
	// A piece is a character, or else stands for any one (_) or any number (%).
	type piece struct {
		character string
		many      bool
	}
	var pieces []piece
	for escaped := false; pattern != ""; {
		character := pattern[:c.character(pattern)]
		switch pattern = pattern[len(character):]; {
		case !escaped && character == string(escape) && pattern != "":
			escaped = true
		case !escaped && (character == "%" || character == "_"):
			pieces = append(pieces, piece{many: character == "%"})
		default:
			pieces, escaped = append(pieces, piece{character: c.forLike(character)}), false
		}
	}
	return func(text string) bool {
		// After a mismatch, the last % takes one more character.
		next, retry, retryText := 0, -1, ""
		for text = c.forLike(text); text != ""; {
			if next < len(pieces) && pieces[next].many {
				next++
				retry, retryText = next, text
				continue
			}
			if size := c.character(text); next < len(pieces) {
				if wanted := pieces[next].character; wanted == "" || c.mayMatch(wanted[0], text[0]) && (wanted == text[:size] || c.sameFirst(wanted, text)) {
					next, text = next+1, text[size:]
					continue
				}
			}
			if retry < 0 || retry == len(pieces) {
				return retry >= 0
			}
			retryText = retryText[c.character(retryText):]
			next, text = retry, retryText
		}
		for next < len(pieces) && pieces[next].many {
			next++
		}
		return next == len(pieces)
	}, nil
}
