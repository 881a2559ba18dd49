package console

import (
	"fmt"
	"unicode"
	"unicode/utf8"
)

// AppendVisible appends text with everything that a terminal would obey, rather
// than show, spelled out: control characters other than newline and tab, and the
// marks that reorder text, as \u001B; bytes that are not UTF-8 as \xFF. The first
// spelling is also JSON's, so JSON keeps its meaning.
func AppendVisible(dst, text []byte) []byte {
	start := 0
	for i := 0; i < len(text); {
		if b := text[i]; b >= ' ' && b < 0x7F || b == '\n' || b == '\t' {
			i++
			continue
		}
		r, size := utf8.DecodeRune(text[i:])
		switch {
		case r == utf8.RuneError && size == 1:
			dst = fmt.Appendf(append(dst, text[start:i]...), `\x%02X`, text[i])
			start = i + size
		case unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp):
			dst = fmt.Appendf(append(dst, text[start:i]...), `\u%04X`, r)
			start = i + size
		}
		i += size
	}
	return append(dst, text[start:]...)
}
