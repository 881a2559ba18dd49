package token

import (
	"iter"
	"strconv"
	"strings"
)

// Scanner stands on one token of a text. Copy it to look ahead.
//
// Comments are skipped, but the content of version comments (/*!50100 ... */) counts:
// a server defaces the ones that it did not run before it logs a statement.
type Scanner struct {
	Token

	text      string
	dialect   Dialect
	versioned bool // Inside a version comment.
	unclosed  int  // One more than the offset of a quote or a comment that has no end.
}

// Scan returns a scanner on the first token of text.
func Scan(text string, dialect Dialect) Scanner {
	s := Scanner{text: text, dialect: dialect}
	s.Next()
	return s
}

// Done tells whether the text is used up.
func (s *Scanner) Done() bool { return s.Kind == End }

// Unclosed returns the offset of a quote or a comment, among those passed so far, that runs off the end of the text.
func (s *Scanner) Unclosed() (offset int, found bool) { return s.unclosed - 1, s.unclosed > 0 }

// Next moves on, and returns the token that it leaves.
func (s *Scanner) Next() Token {
	left := s.Token
	start := s.skipBlanks(left.End())
	if start >= len(s.text) {
		if s.versioned {
			s.unclosed = 1 + strings.LastIndex(s.text, "/*!")
		}
		s.Token = Token{Start: len(s.text)}
		return left
	}
	t, end := Token{Kind: Symbol, Start: start}, start+1
	switch c := s.text[start]; {
	case IsWordByte(c):
		t.Kind = Word
		for end < len(s.text) && IsWordByte(s.text[end]) && !s.atNoBreakSpace(end) {
			end++
		}
	case c == '`' || c == '"' && s.dialect.ANSIQuotes:
		t.Kind, end = Quoted, s.closingQuote(start, false)
	case c == '\'' || c == '"':
		t.backslashes = !s.dialect.NoBackslashEscapes
		t.Kind, end = String, s.closingQuote(start, t.backslashes)
	}
	if s.dialect.Expressions {
		t.Kind, end = s.compound(left, t.Kind, start, end)
	}
	t.Raw = s.text[start:end]
	s.Token = t
	return left
}

func (s *Scanner) closingQuote(start int, backslashes bool) int {
	quote := s.text[start]
	for i := start + 1; i < len(s.text); i++ {
		switch c := s.text[i]; {
		case c == '\\' && backslashes, c == quote && i+1 < len(s.text) && s.text[i+1] == quote:
			i++
		case c == quote:
			return i + 1
		}
	}
	s.unclosed = start + 1
	return len(s.text)
}

func (s *Scanner) skipBlanks(i int) int {
	for i < len(s.text) {
		rest := s.text[i:]
		switch c := rest[0]; {
		case c <= ' ':
			i++
		case s.atNoBreakSpace(i):
			i += len(noBreakSpace)
		case c > '/':
			return i
		case c == '#', strings.HasPrefix(rest, "--") && (len(rest) == 2 || rest[2] <= ' ' || rest[2] == 0x7F || s.atNoBreakSpace(i+2)):
			i += past(rest, "\n")
		case s.versioned && strings.HasPrefix(rest, "*/"):
			s.versioned = false
			i += 2
		case strings.HasPrefix(rest, "/*"):
			skipped := s.comment(rest[2:])
			if 2+skipped == len(rest) && !strings.HasSuffix(rest[2:], "*/") {
				s.unclosed = i + 1
			}
			i += 2 + skipped
		default:
			return i
		}
	}
	return i
}

const noBreakSpace = "\u00a0"

func (s *Scanner) atNoBreakSpace(i int) bool {
	return s.dialect.NoBreakSpace && strings.HasPrefix(s.text[i:], noBreakSpace)
}

// comment returns how much of a comment's body to skip.
func (s *Scanner) comment(body string) int {
	marker := strings.IndexByte(body[:min(2, len(body))], '!') + 1
	// mariadb-dump opens with a client command under the version 999999.
	if marker == 0 || marker == 2 && (body[0] != 'M' || !s.dialect.MariaDB) || strings.HasPrefix(body[marker:], "999999") {
		return past(body, "*/")
	}
	end := marker
	for end < len(body) && end < marker+6 && isDigit(body[end]) {
		end++
	}
	if end-marker < 5 {
		end = marker
	}
	if version, _ := strconv.Atoi(body[marker:end]); s.dialect.Version > 0 && version > s.dialect.Version {
		return past(body, "*/")
	}
	s.versioned = true
	return end
}

func past(text, mark string) int {
	if at := strings.Index(text, mark); at >= 0 {
		return at + len(mark)
	}
	return len(text)
}

// Sees tells whether these words come next.
func (s *Scanner) Sees(words ...string) bool {
	if !s.Is(words[0]) {
		return false
	}
	ahead := *s
	return ahead.Take(words...)
}

// Take moves past these words if they all come next.
func (s *Scanner) Take(words ...string) bool {
	if !s.Is(words[0]) {
		return false
	}
	ahead := *s
	for _, word := range words {
		if !ahead.Next().Is(word) {
			return false
		}
	}
	*s = ahead
	return true
}

// TakeAny moves past the next token if it is one of these words.
func (s *Scanner) TakeAny(words ...string) bool {
	if !s.IsAny(words...) {
		return false
	}
	s.Next()
	return true
}

// Skip moves past one token, or past a whole group in parentheses.
func (s *Scanner) Skip() { s.skip() }

// skip returns the last token that it passed, which is End for an unclosed group.
func (s *Scanner) skip() Token {
	for depth := 0; ; {
		t := s.Next()
		switch t.Raw {
		case "(":
			depth++
		case ")":
			depth--
		}
		if depth <= 0 || t.Kind == End {
			return t
		}
	}
}

// Group moves past a group in parentheses and returns a scanner of its inside.
func (s *Scanner) Group() (inside Scanner, ok bool) {
	if !s.Is("(") {
		return Scanner{}, false
	}
	inside = *s
	closing := s.skip()
	inside.text = s.text[:closing.Start]
	inside.Next()
	return inside, closing.Kind != End
}

// Until moves to the first place outside parentheses where stop holds, and returns
// a scanner of what it passed.
func (s *Scanner) Until(stop func(*Scanner) bool) Scanner {
	passed := *s
	for !s.Done() && !stop(s) {
		s.skip()
	}
	if passed.text = s.text[:s.Start]; passed.Start == s.Start {
		passed.Token = Token{Start: s.Start}
	}
	return passed
}

// Item moves past the next item of a list and its comma, and returns a scanner of it.
func (s *Scanner) Item() Scanner {
	item := s.Until(func(s *Scanner) bool { return s.Raw == "," })
	s.Next()
	return item
}

// Items yields a scanner for each item of the list that remains.
func (s *Scanner) Items() iter.Seq[*Scanner] {
	return func(yield func(*Scanner) bool) {
		for !s.Done() {
			if item := s.Item(); !yield(&item) {
				return
			}
		}
	}
}

// Rest uses up the text and returns it without comments, spelt for the default SQL mode.
func (s *Scanner) Rest() string {
	var out strings.Builder
	for end := s.Start; !s.Done(); {
		t := s.Next()
		if t.Start > end {
			out.WriteByte(' ')
		}
		out.WriteString(t.Standard())
		end = t.End()
	}
	return out.String()
}
