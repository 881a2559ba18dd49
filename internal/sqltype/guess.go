package sqltype

import (
	"fmt"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/binlogsql/binlogsql/internal/collation"
)

// guess marks a collation that is assumed rather than known. A statement gets a warning only if the guess matters,
// which is when its answer would differ were the text compared byte by byte.
type guess struct {
	why, remedy string
	// warn is nil outside a statement.
	warn func() error
	// brokenStyles has a bit for each style of capitals that at least one key so far does not follow. See mayMerge.
	brokenStyles atomic.Uint32
}

func guessed(id uint16, why, remedy string) Collation {
	return Collation{collation.Of(id), &guess{why: why, remedy: remedy}}
}

// Guessed tells whether the collation is only assumed.
func (c Collation) Guessed() bool { return c.guess != nil }

// Rely must be called whenever an answer depends on the collation. If the collation is a guess, the statement gets a
// warning, or under --strict the error that Rely returns.
func (c Collation) Rely() error {
	if c.guess == nil || c.guess.warn == nil {
		return nil
	}
	return c.guess.warn()
}

// Watched returns a column's type for use in one statement. If the collation is a guess, warn is called the first time
// that an answer depends on the guess. An error from warn ends the statement.
func (t Type) Watched(column string, warn func(message string) error) Type {
	c := t.Collation()
	if !c.Guessed() {
		return t
	}
	message := fmt.Sprintf("the collation of %s %s, and the result depends on taking it for %s: %s", column, c.guess.why, c.Name, c.guess.remedy)
	t.collation.guess = &guess{why: c.guess.why, remedy: c.guess.remedy, warn: sync.OnceValue(func() error { return warn(message) })}
	return t
}

// mayReorder tells whether text has a character that may sort differently in a collation than as a byte. Those are the
// characters between Z and a, which come before or after the letters depending on case, and control characters, which
// sort before the spaces that pad a shorter text.
func mayReorder(text string) bool {
	return strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > 'Z' && r < 'a' })
}

// The styles in which ASCII text can use capitals: "on hold", "ON HOLD", "On hold" and "On Hold".
const (
	lowerCase = 1 << iota
	upperCase
	sentenceCase
	titleCase
	allStyles = 1<<iota - 1
)

// mayMerge tells whether a key may equal an earlier key in the collation although their bytes differ, as "paid" and
// "Paid" do. It does so without keeping the earlier keys: while all keys are ASCII, have no trailing spaces and follow
// one style of capitals, no two can differ only in case. So it is enough to note which styles have been broken, and to
// answer true once all have been.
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
