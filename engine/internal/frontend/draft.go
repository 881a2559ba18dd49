package frontend

import (
	"iter"
	"slices"
	"sort"
	"strings"

	"github.com/binlogsql/binlogsql/internal/token"
)

// draft is a statement that is being rewritten for the parser. It is a list of the user's tokens, without comments, in
// which each token has the text that the parser will get instead. Tokens are never added or removed, so a position in
// the parser's text can be mapped back to the user's text for an error message.
type draft struct {
	// source is the user's text. In a script, it continues after this statement.
	source string
	// linesBefore is that of the Compiler.
	linesBefore int
	// pieces has the tokens, and ends with a token of the kind token.End.
	pieces    []piece
	statement Statement
	// body is the index of the first token of the query in a CREATE statement, or 0 if there is no such query.
	body int
	// isCondition tells that the text is a bare condition, such as the argument of --where, and not a statement.
	isCondition bool
}

// piece is one token of a draft.
type piece struct {
	token.Token
	// text is what the parser gets for the token. It may be empty, or many tokens.
	text string
	// closing is, for an opening bracket, the index of its closing bracket. It is 0 for other tokens.
	closing int32
	// offset is where text starts in the rewritten statement.
	offset int32
	// settled tells that the token is known to be a name, or a variable that the session handles, so that no later rule
	// takes it for a keyword or rewrites it.
	settled bool
}

// newDraft splits a text into tokens. If script is set, it stops at the first semicolon.
func newDraft(text string, linesBefore int, dialect token.Dialect, script bool) *draft {
	d := &draft{source: text, linesBefore: linesBefore}
	s := token.Scan(text, dialect)
	for ; !s.Done() && (!script || !s.Is(";")); s.Next() {
		d.pieces = append(d.pieces, piece{Token: s.Token, text: s.Raw})
	}
	if offset, found := s.Unclosed(); found {
		check(d.syntaxError("a quote or a comment has no end", offset, ""))
	}
	end := s.Start
	for last := len(d.pieces) - 1; last >= 0 && d.pieces[last].Is(";"); last-- {
		end, d.pieces = d.pieces[last].Start, d.pieces[:last]
	}
	d.statement.Text, d.statement.Rest = strings.TrimSpace(text[:end]), strings.TrimSpace(text[s.End():])
	d.pieces = append(d.pieces, piece{Token: token.Token{Start: len(d.statement.Text)}})
	d.statement.Keyword = strings.ToLower(d.pieces[0].Raw)
	d.pairBrackets()
	return d
}

// pairBrackets sets closing for each opening bracket. It also refuses a statement that is much too deep, before the
// parser spends hundreds of megabytes of stack on it. As a measure of depth, it adds up the tokens since the last comma
// in each bracket that is open.
func (d *draft) pairBrackets() {
	type bracket struct{ index, chain int }
	opened := []bracket{{index: d.end()}}
	chain := 0
	for i, p := range d.pieces {
		switch innermost := opened[len(opened)-1]; {
		case p.IsAny("(", "{"):
			opened = append(opened, bracket{i, chain})
		case p.Is(")") && d.is(innermost.index, "("), p.Is("}") && d.is(innermost.index, "{"):
			d.pieces[innermost.index].closing = int32(i)
			chain, opened = innermost.chain, opened[:len(opened)-1]
		case p.Is(","):
			chain = innermost.chain
		}
		if chain++; chain > MaxChain || len(opened) > MaxDepth {
			failTooDeep()
		}
	}
}

func (d *draft) clone() *draft {
	cloned := *d
	cloned.pieces = slices.Clone(d.pieces)
	return &cloned
}

// end is the index just past the statement's last token.
func (d *draft) end() int { return len(d.pieces) - 1 }

// at returns the piece at an index. An index that is out of range gives the final token.End, so rules can look around a
// token without checking bounds.
func (d *draft) at(i int) *piece {
	if i < 0 || i > d.end() {
		i = d.end()
	}
	return &d.pieces[i]
}

// is tells whether the user wrote one of these keywords or symbols at i.
func (d *draft) is(i int, words ...string) bool { return !d.at(i).settled && d.at(i).IsAny(words...) }

// hasSequence tells whether the user wrote these keywords or symbols one after another, starting at i.
func (d *draft) hasSequence(i int, words ...string) bool {
	for n, word := range words {
		if !d.is(i+n, word) {
			return false
		}
	}
	return true
}

// closingParen returns the index of the parenthesis that closes the one at i. ok is false if i has no opening
// parenthesis, or if that is never closed.
func (d *draft) closingParen(i int) (closing int, ok bool) {
	return int(d.at(i).closing), d.is(i, "(") && d.at(i).closing > 0
}

// level yields the indexes from i up to the end of the enclosing brackets. For nested brackets, it yields only the
// opening bracket.
func (d *draft) level(i int) iter.Seq[int] {
	return func(yield func(int) bool) {
		for i < d.end() && !d.is(i, ")", "}") && yield(i) {
			i = d.next(i)
		}
	}
}

// next returns the index after the token at i or, if that token opens brackets, the index after the closing bracket.
func (d *draft) next(i int) int { return max(i, int(d.at(i).closing)) + 1 }

// find returns the first index from i on that has one of the words, skipping nested brackets. If there is none, it
// returns the index at which the enclosing brackets or the statement end.
func (d *draft) find(i int, words ...string) int {
	for i < d.end() && !d.is(i, ")", "}") && !d.is(i, words...) {
		i = d.next(i)
	}
	return min(i, d.end())
}

// replace gives the parser a text in place of the pieces from first to last.
func (d *draft) replace(first, last int, text string) {
	for i := first; i <= last; i++ {
		d.pieces[i].text, text = text, ""
	}
}

// wrap adds text before and after the pieces from first to last.
func (d *draft) wrap(first, last int, before, after string) {
	d.pieces[first].text = before + d.pieces[first].text
	d.pieces[last].text += after
}

// written returns the user's text from the piece first to the piece last, with its spaces and comments.
func (d *draft) written(first, last int) string {
	if first > last {
		return ""
	}
	return d.source[d.pieces[first].Start:d.pieces[last].End()]
}

// join returns the rewritten statement, and sets each piece's offset. It puts a space between tokens, which keeps the
// parser from reading 5--1 or 6//2 as a number and a comment. Only the @host of user@host stays attached.
func (d *draft) join() string {
	var text strings.Builder
	for i := range d.end() {
		p := &d.pieces[i]
		if isHost := p.Kind == token.Variable && p.text == p.Raw && d.at(i-1).End() == p.Start; i > 0 && !isHost {
			text.WriteByte(' ')
		}
		p.offset = int32(text.Len())
		text.WriteString(p.text)
	}
	d.pieces[d.end()].offset = int32(text.Len() + 1)
	return text.String()
}

// pieceBefore returns the index of the last piece with any text that starts before an offset in the rewritten
// statement.
func (d *draft) pieceBefore(offset int) int {
	i := sort.Search(len(d.pieces), func(i int) bool { return int(d.pieces[i].offset) >= offset }) - 1
	for i > 0 && i < d.end() && d.pieces[i].text == "" {
		i--
	}
	return max(i, 0)
}
