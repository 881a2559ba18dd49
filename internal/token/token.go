// Package token splits MySQL statements into tokens without allocating. Unlike a
// parser it accepts any text, follows the session's quoting modes and keeps offsets.
package token

import "strings"

// Kind is a class of token.
type Kind uint8

// The kinds of token.
const (
	End    Kind = iota
	Word        // A keyword, a bare identifier or a run of digits.
	Quoted      // A quoted identifier.
	String
	Symbol // Any other single byte or, with Dialect.Expressions, an operator.

	// Only Dialect.Expressions gives these.

	Number   // Also 0x41, x'41', 0b1 and b'1'.
	Variable // With its @ or @@, and any scope.
)

// Dialect holds the settings that change how text splits.
type Dialect struct {
	ANSIQuotes         bool
	NoBackslashEscapes bool
	// MariaDB makes the content of /*M! comments count.
	MariaDB bool
	// NoBreakSpace makes U+00A0 a blank, as it is from a client with a single-byte character set.
	NoBreakSpace bool
	// Expressions makes one token of each number, variable and operator, such as 1.5e-3, @@session.x and ->>.
	Expressions bool
	// Version, unless it is 0, is the reader's, such as 80400. Version comments for later ones are skipped.
	Version int
}

// Token is a piece of a statement.
type Token struct {
	Kind Kind
	// Raw is the token as written, quotes included, and Start its offset.
	Raw   string
	Start int

	backslashes bool
}

// Is tells whether the token is this symbol, or this keyword in any case.
func (t Token) Is(word string) bool {
	return len(t.Raw) == len(word) && strings.EqualFold(t.Raw, word)
}

// IsAny tells whether the token is one of these symbols or keywords.
func (t Token) IsAny(words ...string) bool {
	for _, word := range words {
		if t.Is(word) {
			return true
		}
	}
	return false
}

// IsName tells whether the token can be an identifier.
func (t Token) IsName() bool { return t.Kind == Word || t.Kind == Quoted }

// End is the offset just past the token.
func (t Token) End() int { return t.Start + len(t.Raw) }

// Value is the token without its quotes and escapes.
func (t Token) Value() string {
	if t.Kind != Quoted && t.Kind != String {
		return t.Raw
	}
	quote := t.Raw[0]
	inner := strings.TrimSuffix(t.Raw[1:], t.Raw[:1])
	if strings.IndexByte(inner, quote) < 0 && strings.IndexByte(inner, '\\') < 0 {
		return inner
	}
	out := make([]byte, 0, len(inner))
	for i := 0; i < len(inner); i++ {
		c := inner[i]
		switch {
		case i+1 == len(inner):
		case c == quote:
			i++
		case c == '\\' && t.backslashes:
			i++
			out = AppendEscaped(out, inner[i])
			continue
		}
		out = append(out, c)
	}
	return string(out)
}

// AppendEscaped appends what a backslash and c stand for in a string.
func AppendEscaped(dst []byte, c byte) []byte {
	switch c {
	case '0', 'b', 'n', 'r', 't', 'Z':
		c = "\x00\b\n\r\t\x1a"[strings.IndexByte("0bnrtZ", c)]
	case '%', '_':
		dst = append(dst, '\\')
	}
	return append(dst, c)
}

// Standard spells the token as the default SQL mode would read it.
func (t Token) Standard() string {
	switch t.Kind {
	case Quoted:
		return QuoteName(t.Value())
	case String:
		return QuoteString(t.Value())
	default:
		return t.Raw
	}
}

// IsWordByte tells whether c can be part of a Word.
func IsWordByte(c byte) bool {
	return c|0x20 >= 'a' && c|0x20 <= 'z' || isDigit(c) || c == '_' || c == '$' || c >= 0x80
}

func isDigit(c byte) bool { return c >= '0' && c <= '9' }

// QuoteName writes a name in backticks, which every SQL mode reads.
func QuoteName(name string) string { return "`" + strings.ReplaceAll(name, "`", "``") + "`" }

// QuoteString writes a string as the default SQL mode reads it.
func QuoteString(text string) string {
	return "'" + strings.ReplaceAll(strings.ReplaceAll(text, `\`, `\\`), "'", "''") + "'"
}
