package frontend

import (
	"iter"
	"slices"
	"sort"
	"strings"

	"github.com/binlogsql/binlogsql/internal/token"
)

// draft is a statement's tokens, each with the text that the parser will get in its place. Comments
// are gone. Since each piece keeps its place in both texts, one maps to the other.
type draft struct {
	// source is the user's text, which in a script goes on after the statement.
	source string
	// pieces end with one of the kind token.End.
	pieces    []piece
	statement Statement
	// body is the index at which the query of a CREATE starts, or 0.
	body int
}

type piece struct {
	token.Token
	text string
	// closing is the index of the bracket that closes this one, or 0.
	closing int32
	// offset is where text starts in the rewritten statement.
	offset int32
	// settled is set for a word that is a name and no keyword, and for a variable that is given a value.
	settled bool
}

// newDraft splits a text into tokens: all of it, or with script up to the first semicolon.
func newDraft(text string, dialect token.Dialect, script bool) *draft {
	d := &draft{source: text}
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

// pairBrackets also refuses a statement that is much too deep, before the parser spends hundreds of
// megabytes of stack on it. For that it counts the tokens since the last comma, at each level that is open.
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
	return &draft{d.source, slices.Clone(d.pieces), d.statement, d.body}
}

// end is the index just past the statement's last token.
func (d *draft) end() int { return len(d.pieces) - 1 }

// at returns a piece, or the last one for an index that is out of range.
func (d *draft) at(i int) *piece {
	if i < 0 || i > d.end() {
		i = d.end()
	}
	return &d.pieces[i]
}

// is tells whether the user wrote one of these keywords or symbols at i.
func (d *draft) is(i int, words ...string) bool { return !d.at(i).settled && d.at(i).IsAny(words...) }

// sees tells whether the user wrote these keywords or symbols, in turn, from i on.
func (d *draft) sees(i int, words ...string) bool {
	for n, word := range words {
		if !d.is(i+n, word) {
			return false
		}
	}
	return true
}

// group returns the index of the parenthesis that closes one at i.
func (d *draft) group(i int) (closing int, ok bool) {
	return int(d.at(i).closing), d.is(i, "(") && d.at(i).closing > 0
}

// level yields the indexes from i to the end of the brackets around it, and skips what is in deeper ones.
func (d *draft) level(i int) iter.Seq[int] {
	return func(yield func(int) bool) {
		for i < d.end() && !d.is(i, ")", "}") && yield(i) {
			i = d.next(i)
		}
	}
}

// next is the index after a token or, if that opens brackets, after those.
func (d *draft) next(i int) int { return max(i, int(d.at(i).closing)) + 1 }

// find returns the first index, at the level of i, that has one of the words. Failing that, it is where the level ends.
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

// written is the user's text from the piece first to the piece last.
func (d *draft) written(first, last int) string {
	if first > last {
		return ""
	}
	return d.source[d.pieces[first].Start:d.pieces[last].End()]
}

// join returns the rewritten statement. The spaces keep the parser from taking 5--1 or 6//2 for a number and a comment.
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

// pieceBefore is the last piece that starts before an offset in the rewritten statement.
func (d *draft) pieceBefore(offset int) int {
	i := sort.Search(len(d.pieces), func(i int) bool { return int(d.pieces[i].offset) >= offset }) - 1
	for i > 0 && i < d.end() && d.pieces[i].text == "" {
		i--
	}
	return max(i, 0)
}
