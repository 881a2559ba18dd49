package charset

import (
	"math/rand/v2"
	"testing"
	"unicode/utf8"
)

func TestValidUTF8AgreesWithTheStandardLibrary(t *testing.T) {
	pieces := []string{"a", "bcd", "ü", "ß", "я", "\u07ff", "€", "😀", "\x80", "\xbf", "\xc0\x80", "\xc1\xbf", "\xc2", "\xdf", "\xe0\x80", "\xed\xa0\x80"}
	random := rand.New(rand.NewPCG(1, 2))
	for range 100_000 {
		var text []byte
		for range random.IntN(12) {
			text = append(text, pieces[random.IntN(6+random.IntN(2)*random.IntN(len(pieces)-5))]...)
		}
		// What follows the text must not count.
		text = append(text, "\x80\xc3\xff\x80\x80\x80\x80\x80"...)[:len(text)]
		if got := ValidUTF8(text); got != utf8.Valid(text) {
			t.Fatalf("%q: got %v", text, got)
		}
	}
}
