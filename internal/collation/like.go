package collation

import (
	"strings"
	"unicode/utf8"
	"unsafe"

	"github.com/binlogsql/binlogsql/internal/charset"
	"github.com/binlogsql/binlogsql/internal/interrupt"
	"github.com/binlogsql/binlogsql/internal/substring"
)

// Like matches texts against a LIKE pattern, one character at a time. It is for one goroutine.
//
// The signs % split a pattern into segments. The first must start the text and the last must end
// it. Each other one is taken where it first matches, so nothing is ever tried again.
type Like struct {
	folding  *folding
	escape   string
	segments []segment
	// only is the probe of a pattern such as %abc%.
	only *probe
	// These hold the segments' parts, and the folded text.
	pieces         []piece
	literals, text []byte
}

type segment struct {
	pieces []piece
	// length is in characters.
	length int
	// probe and finder look for the first piece's literal.
	probe  probe
	finder substring.Finder
}

// piece is some signs _ and then folded text.
type piece struct {
	wildcards int
	literal   string
}

// NewLike returns a Like that has no pattern yet.
func (c *Collation) NewLike(escape rune) (*Like, error) {
	if err := c.Err(); err != nil {
		return nil, err
	}
	if len(c.levels) > 1 && (strings.Contains(c.Name, "_uca1400_") || strings.HasSuffix(c.Name, "_w2")) {
		return nil, c.refusal("match") // MariaDB's LIKE tells apart some characters whose weights are the same.
	}
	return &Like{folding: c.folding(), escape: string(escape)}, nil
}

func view(bytes []byte) string { return unsafe.String(unsafe.SliceData(bytes), len(bytes)) }

// character is the size of text's first character: a byte, in a binary string.
func (c *Collation) character(text string) int {
	if text[0] < utf8.RuneSelf || c.ID == charset.Binary {
		return 1
	}
	_, size := utf8.DecodeRuneInString(text)
	return size
}

// SetPattern compiles a pattern, which it does not keep. If the check stops it, the Like must not be used.
func (l *Like) SetPattern(check *interrupt.Check, pattern string) {
	l.segments, l.pieces, l.literals = l.segments[:0], l.pieces[:0], l.literals[:0]
	firstPiece, literalStart, wildcards, length := 0, 0, 0, 0
	endPiece := func() {
		l.pieces = append(l.pieces, piece{wildcards, view(l.literals[literalStart:])})
		literalStart, wildcards = len(l.literals), 0
	}
	endSegment := func() {
		endPiece()
		s := segment{pieces: l.pieces[firstPiece:], length: length, finder: substring.For(l.pieces[firstPiece].literal)}
		if len(s.pieces) == 1 && s.pieces[0].wildcards == 0 {
			s.probe = l.folding.probeFor(s.pieces[0].literal)
		}
		l.segments, firstPiece, length = append(l.segments, s), len(l.pieces), 0
	}
	for escaped := false; pattern != "" && !check.Stopped(1); {
		character := pattern[:l.folding.collation.character(pattern)]
		switch pattern = pattern[len(character):]; {
		case !escaped && character[0] == l.escape[0] && character == l.escape && pattern != "":
			escaped = true
		case !escaped && character == "%":
			if length > 0 || len(l.segments) == 0 {
				endSegment()
			}
		case !escaped && character == "_":
			if len(l.literals) > literalStart {
				endPiece()
			}
			wildcards, length = wildcards+1, length+1
		default:
			l.literals, _ = l.folding.appendFirst(l.literals, character)
			escaped, length = false, length+1
		}
	}
	endSegment()
	if l.only = nil; len(l.segments) == 3 && l.segments[0].length+l.segments[2].length == 0 {
		l.only = &l.segments[1].probe
	}
}

// Search tells whether a text matches. It is false once the check has stopped it.
func (l *Like) Search(check *interrupt.Check, text string) bool {
	if l.only != nil {
		if at, sure := l.only.index(text); sure {
			return at >= 0
		}
	}
	return l.searchSegments(check, text)
}

func (l *Like) searchSegments(check *interrupt.Check, text string) bool {
	first, last, found := &l.segments[0], &l.segments[len(l.segments)-1], true
	if first.length > 0 {
		if text, found = l.cutPrefix(check, text, first.pieces); !found {
			return false
		}
	}
	if first == last {
		return text == ""
	}
	if last.length > 0 {
		if text, found = l.cutSuffix(check, text, last); !found {
			return false
		}
	}
	folded := l.folding.collation.levels == nil
	for i := 1; i < len(l.segments)-1 && found; i++ {
		s := &l.segments[i]
		if at, sure := s.probe.index(text); sure {
			if at < 0 || check.Stopped(1+at) {
				return false
			}
			text = text[at+len(s.probe.literal):]
			continue
		}
		if !folded {
			l.text = l.folding.appendFolded(check, l.text[:0], text)
			text, folded = view(l.text), true
		}
		text, found = l.cutFirstMatch(check, text, s)
	}
	return found
}

func (l *Like) cutPrefix(check *interrupt.Check, text string, pieces []piece) (rest string, found bool) {
	for _, p := range pieces {
		if text, found = l.skip(text, p.wildcards); found {
			text, found = l.folding.cutPrefix(text, p.literal)
		}
		if check.Stopped(1+p.wildcards+len(p.literal)) || !found {
			return "", false
		}
	}
	return text, true
}

func (l *Like) skip(text string, characters int) (rest string, found bool) {
	for ; characters > 0 && text != ""; characters-- {
		text = text[l.folding.collation.character(text):]
	}
	return text, characters == 0
}

func (l *Like) cutSuffix(check *interrupt.Check, text string, s *segment) (rest string, found bool) {
	rest = text
	for range s.length {
		size := 1
		if rest == "" {
			return "", false
		}
		if rest[len(rest)-1] >= utf8.RuneSelf && l.folding.collation.ID != charset.Binary {
			_, size = utf8.DecodeLastRuneInString(rest)
		}
		rest = rest[:len(rest)-size]
	}
	_, found = l.cutPrefix(check, text[len(rest):], s.pieces)
	return rest, found
}

// cutFirstMatch returns what follows a segment in folded text. Only a segment with _ between
// its literals can take more than linear time.
func (l *Like) cutFirstMatch(check *interrupt.Check, text string, s *segment) (rest string, found bool) {
	first := s.pieces[0]
	if text, found = l.skip(text, first.wildcards); !found {
		return "", false
	}
	for {
		at := s.finder.Index(check, text)
		if at < 0 || check.Stopped(1+at+len(first.literal)) {
			return "", false
		}
		if rest, found = l.cutPrefix(check, text[at+len(first.literal):], s.pieces[1:]); found {
			return rest, true
		}
		text = text[at+1:]
	}
}
