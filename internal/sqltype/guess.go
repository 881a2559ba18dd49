package sqltype

import (
	"fmt"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/binlogsql/binlogsql/internal/collation"
)

// guess is a collation that is assumed. A statement is warned when its answer would be
// another if the text were compared byte by byte.
type guess struct {
	why, remedy string
	// warn is nil outside a statement.
	warn func() error
	// brokenStyles has a bit for each style that some key has not been in.
	brokenStyles atomic.Uint32
}

func guessed(id uint16, why, remedy string) Collation {
	return Collation{collation.Of(id), &guess{why: why, remedy: remedy}}
}

// Guessed tells whether the collation is only assumed.
func (c Collation) Guessed() bool { return c.guess != nil }

// Rely is for an answer that depends on the collation. It warns if that is a guess.
func (c Collation) Rely() error {
	if c.guess == nil || c.guess.warn == nil {
		return nil
	}
	return c.guess.warn()
}

// Watched is a column's type for one statement. If its collation is a guess, warn is called
// once an answer depends on that, and its error ends the statement.
func (t Type) Watched(column string, warn func(message string) error) Type {
	c := t.Collation()
	if !c.Guessed() {
		return t
	}
	message := fmt.Sprintf("the collation of %s %s, and the result depends on taking it for %s: %s", column, c.guess.why, c.Name, c.guess.remedy)
	t.collation.guess = &guess{why: c.guess.why, remedy: c.guess.remedy, warn: sync.OnceValue(func() error { return warn(message) })}
	return t
}

// mayReorder tells whether text has a character whose place among letters depends on their case,
// or one that sorts before the spaces that pad a shorter text.
func mayReorder(text string) bool {
	return strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > 'Z' && r < 'a' })
}

// The styles of ASCII text: "on hold", "ON HOLD", "On hold" and "On Hold".
const (
	lowerCase = 1 << iota
	upperCase
	sentenceCase
	titleCase
	allStyles = 1<<iota - 1
)

// mayMerge tells whether a key may equal an earlier one that is spelled otherwise. None can
// while all are ASCII in one style, without trailing spaces, so they need not be kept.
func (g *guess) mayMerge(text string) bool {
	var broken uint32
	inWord := false
	for i := range len(text) {
		b := text[i]
		capitalIn := uint32(upperCase)
		if i == 0 {
			capitalIn |= sentenceCase
		}
		if !inWord {
			capitalIn |= titleCase
		}
		switch inWord = true; {
		case b >= 'A' && b <= 'Z':
			broken |= allStyles &^ capitalIn
		case b >= 'a' && b <= 'z':
			broken |= capitalIn
		case b >= 0x80 || b == ' ' && i == len(text)-1:
			broken = allStyles
		default:
			inWord = false
		}
	}
	if earlier := g.brokenStyles.Load(); broken&^earlier == 0 {
		return earlier == allStyles
	}
	return g.brokenStyles.Or(broken)|broken == allStyles
}
