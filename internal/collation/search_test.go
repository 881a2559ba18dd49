package collation

import (
	"bytes"
	"context"
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/binlogsql/binlogsql/internal/interrupt"
)

// The servers' answers, in collation_test.go, are for short texts. These tests hold the quick ways
// through long texts to the plain definitions.

var usual = strings.Fields(`utf8mb4_0900_ai_ci utf8mb4_0900_as_cs utf8mb4_general_ci utf8mb4_unicode_ci utf8mb4_bin utf8mb4_0900_bin
	utf8mb4_general_nopad_ci utf8mb4_cs_0900_ai_ci utf8mb4_turkish_ci utf16_general_ci latin1_swedish_ci latin1_german2_ci binary`)

// randomText is mostly of a few letters, so that parts of two texts often agree.
func randomText(random *rand.Rand, longest int, others ...string) string {
	var text strings.Builder
	others = append(others, "A", "S", " ", "\t", "\x00", "1", "ch", "ä", "ü", "ß", "Ａ", "一", "😀", "~")
	for range random.IntN(longest + 1) {
		if random.IntN(6) == 0 {
			text.WriteString(others[random.IntN(len(others))])
		} else {
			text.WriteByte("aabs"[random.IntN(4)])
		}
	}
	return text.String()
}

func TestKeysKeepOrder(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for _, name := range usual {
		c := Named(name)
		for range 3000 {
			shared := randomText(random, 6, " ", " ")
			a, b := shared+randomText(random, 3, " ", " "), shared+randomText(random, 3, " ", " ")
			x, y, order := c.AppendKey(nil, a), c.AppendKey(nil, b), c.Compare(a, b)
			if bytes.Compare(x, y) != order || order != 0 && (bytes.HasPrefix(x, y) || bytes.HasPrefix(y, x)) {
				t.Fatalf("%s: %+q and %+q compare as %d, with keys %X and %X", name, a, b, order, x, y)
			}
		}
	}
}

func plainLike(c *Collation, text, pattern string) bool {
	switch {
	case pattern == "":
		return text == ""
	case pattern[0] == '%':
		return plainLike(c, text, pattern[1:]) || text != "" && plainLike(c, text[c.character(text):], pattern)
	case text == "":
		return false
	}
	check := interrupt.On(context.Background())
	a, b := text[:c.character(text)], pattern[:c.character(pattern)]
	return (b == "_" || bytes.Equal(c.folding().appendFolded(&check, nil, a), c.folding().appendFolded(&check, nil, b))) &&
		plainLike(c, text[len(a):], pattern[len(b):])
}

// plainLocate tries the start of the text alone, which the servers' answers cover.
func plainLocate(l *Locator, text string) int {
	check := interrupt.On(context.Background())
	for n := 0; text != "" || len(l.needle) == 0; n++ {
		if _, found := l.collation.folding().cutPrefix(text, view(l.folded)); len(l.needle) == 0 || l.byCharacter && found {
			return n
		}
		if !l.byCharacter && l.compareAtEachPlace(&check, text[:min(len(text), 4*len(l.needle)+utf8.UTFMax)]) == 0 {
			return n
		}
		text = text[l.collation.character(text):]
	}
	return -1
}

func TestSearchesAgreeWithTheirDefinitions(t *testing.T) {
	random, check := rand.New(rand.NewPCG(2, 2)), interrupt.On(t.Context())
	for _, name := range usual {
		c := Named(name)
		like, _ := c.NewLike('\\')
		locator, _ := c.NewLocator()
		for i := range 1500 {
			text, needle := randomText(random, 40), randomText(random, 5)
			pattern := "%"[:min(i%4, 1)] + randomText(random, 6, "%", "%", "_", "_") + "%"[:min(i%5, 1)]
			if i%50 == 0 {
				run := strings.Repeat("ab", 40)
				text, needle, pattern = text+run+text+run+run+needle, run+needle, "%"+run+pattern
			}
			if like.SetPattern(&check, pattern); like.Search(&check, text) != plainLike(c, text, pattern) {
				t.Fatalf("%s: %+q LIKE %+q is not %v", name, text, pattern, plainLike(c, text, pattern))
			}
			if locator.SetPattern(&check, needle); locator.Search(&check, text) != plainLocate(locator, text) {
				t.Fatalf("%s: %+q is in %+q after %d, not %d", name, needle, text, plainLocate(locator, text), locator.Search(&check, text))
			}
		}
	}
}

func BenchmarkText(b *testing.B) {
	const text = "ordre c4ca4238a0b923820dcc509a6f75849b für Kunde"
	check, room := interrupt.On(b.Context()), make([]byte, 0, 200)
	for _, name := range []string{"utf8mb4_0900_ai_ci", "utf8mb4_bin"} {
		c := Named(name)
		like, _ := c.NewLike('\\')
		for _, pattern := range []string{"%abc1%", "ordre ab%", "%kunde", "%fur%"} {
			like.SetPattern(&check, pattern)
			b.Run(name+"/"+pattern, func(b *testing.B) {
				for b.Loop() {
					like.Search(&check, text)
				}
			})
		}
		b.Run(name+"/key", func(b *testing.B) {
			for b.Loop() {
				c.AppendKey(room, text)
			}
		})
	}
}
