package sqltext

import (
	"bytes"
	"testing"
)

func TestTextWithABackslashOrAControlCharacterIsNeverPlain(t *testing.T) {
	for _, filler := range []string{" ", "~", "]"} {
		for at := range 17 {
			for b := range 256 {
				text := bytes.Repeat([]byte(filler), 17)
				text[at] = byte(b)
				if got, want := isPlain(text), b >= ' ' && b <= '~' && b != '\\'; got != want {
					t.Fatalf("isPlain(%q) is %t", text, got)
				}
			}
		}
	}
}
