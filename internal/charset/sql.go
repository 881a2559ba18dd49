package charset

import (
	"unicode/utf8"

	"github.com/binlogsql/binlogsql/internal/charset/standard"
)

// FitsSQL tells whether statements can be written in the character set, which takes ASCII for their syntax.
func (c *Charset) FitsSQL() bool {
	return c.IsUTF8() || c.form == formTable && c.table().keepsASCII
}

// DecodeSQL is DecodeExact for a statement, in a character set that FitsSQL. The result has an ASCII character
// exactly where a server's parser sees one: in sjis the code 0x5C is a backslash, while 0x835C (ソ) has none in it, and
// 0x815F, which is a backslash too, becomes a stand-in.
//
// It reports false for bytes that are no character of a multi-byte set, since those might hide a quote.
// It does not check UTF-8.
func (c *Charset) DecodeSQL(text string) (string, bool) {
	if c.IsUTF8() {
		return text, true
	}
	var decoder *standard.Decoder
	dst := make([]byte, 0, len(text))
	for rest := []byte(text); len(rest) > 0; {
		if n := ASCIIPrefix(rest); n > 0 {
			dst, rest = append(dst, rest[:n]...), rest[n:]
			continue
		}
		r, size := c.table().next(rest, &decoder)
		if r == noRune && c.MaxBytes > 1 {
			return "", false
		}
		if r < utf8.RuneSelf {
			r = noRune
		}
		exact, ok := c.exactRune(r, rest[:size])
		if !ok {
			return "", false
		}
		dst, rest = utf8.AppendRune(dst, exact), rest[size:]
	}
	return string(dst), true
}

// EncodeSQL undoes DecodeSQL.
func (c *Charset) EncodeSQL(text string) string {
	if c.IsUTF8() {
		return text
	}
	dst := make([]byte, 0, len(text))
	for _, r := range text {
		if r < utf8.RuneSelf {
			dst = append(dst, byte(r))
		} else {
			dst, _ = c.Encode(dst, string(r))
		}
	}
	return string(dst)
}
