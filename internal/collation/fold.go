package collation

import (
	"encoding/binary"
	"strings"
	"sync"
	"sync/atomic"
	"unicode/utf8"

	"github.com/binlogsql/binlogsql/internal/collation/weights"
	"github.com/binlogsql/binlogsql/internal/interrupt"
)

// folding maps all the characters that LIKE takes for each other to one of them, which is
// ASCII if any is. In utf8mb4_0900_ai_ci, "Für" folds to "FUR". Folded texts match byte by byte.
type folding struct {
	collation *Collation
	// bytes and ascii fold ASCII. The first leaves other bytes alone, and the second has utf8.RuneSelf for them.
	bytes, ascii [256]byte
	// spread has the bits in which the bytes that fold to a byte differ from it.
	spread [256]byte
	pages  [(utf8.MaxRune + 1) / weights.PageSize]atomic.Pointer[foldPage]

	mu sync.Mutex
	// byWeights has the first character that was seen with some weights.
	byWeights map[string]rune
}

// foldPage has what each character folds to, and perhaps the flag expands.
type foldPage [weights.PageSize]rune

// expands marks a character outside ASCII that may weigh as much as ASCII text of its size in UTF-8, as ß does.
const expands = 1 << 30

func newFolding(c *Collation) *folding {
	f := &folding{collation: c, byWeights: map[string]rune{}}
	for b := range f.bytes {
		if f.bytes[b] = byte(b); b < utf8.RuneSelf && c.levels != nil {
			f.bytes[b] = byte(f.entry(rune(b)))
		}
		f.ascii[b] = min(f.bytes[b], utf8.RuneSelf)
		f.spread[f.bytes[b]] |= f.bytes[b] ^ byte(b)
	}
	return f
}

func (f *folding) entry(r rune) rune {
	page := f.pages[r/weights.PageSize].Load()
	if page == nil {
		page = f.unpack(r - r%weights.PageSize)
	}
	return page[uint8(r)]
}

func (f *folding) unpack(first rune) *foldPage {
	f.mu.Lock()
	defer f.mu.Unlock()
	c, page := f.collation, new(foldPage)
	computed := c.hasComputedWeights(first)
	var key []byte
	for i := range page {
		r := first + rune(i)
		if page[i] = r; c.likeAlso[r] != 0 {
			page[i] = c.likeAlso[r]
		}
		if !computed && page[i] < c.likeOnlyItself && utf8.ValidRune(r) {
			key = c.appendLikeWeights(key[:0], page[i])
			if earlier, seen := f.byWeights[string(key)]; seen {
				page[i] = earlier
			} else {
				f.byWeights[string(key)] = page[i]
			}
		}
		if r >= utf8.RuneSelf && (len(c.levels[0].Of(r)) >= utf8.RuneLen(r) || c.levels[0].Contracts(r)) {
			page[i] |= expands
		}
	}
	f.pages[first/weights.PageSize].Store(page)
	return page
}

func (c *Collation) appendLikeWeights(dst []byte, r rune) []byte {
	for _, l := range c.levels[:c.likeLevels] {
		dst = binary.AppendUvarint(dst, uint64(len(l.Of(r))))
		for _, w := range l.Of(r) {
			dst = binary.BigEndian.AppendUint16(dst, w)
		}
	}
	return dst
}

// hasComputedWeights tells whether the UCA works out the weights of a whole page of characters
// from their code points. LIKE matches these only to themselves, so 一 = ㊀ but is not like it.
func (c *Collation) hasComputedWeights(first rune) bool {
	if first >= 0xAC00 && first < 0xD700 { // Hangul syllables.
		return c.isUCA()
	}
	for r := first; r < first+weights.PageSize; r++ {
		if w := c.levels[0].Of(r); len(w) < 2 || w[len(w)-1] != uint16(r)|0x8000 {
			return false
		}
	}
	return true
}

// isUCA tells the collations of the Unicode Collation Algorithm by their ignoring NUL.
func (c *Collation) isUCA() bool { return c.levels != nil && len(c.levels[0].Of(0)) == 0 }

// appendFirst appends the first character of text, folded, and returns its size in text.
func (f *folding) appendFirst(dst []byte, text string) (_ []byte, size int) {
	if size = f.collation.character(text); size == 1 {
		return append(dst, f.bytes[text[0]]), 1
	}
	if f.collation.levels == nil {
		return append(dst, text[:size]...), size
	}
	r, _ := utf8.DecodeRuneInString(text)
	return utf8.AppendRune(dst, f.entry(r)&^expands), size
}

// appendFolded gives up when the check stops it.
func (f *folding) appendFolded(check *interrupt.Check, dst []byte, text string) []byte {
	const stretch = 1 << 12
	for text != "" {
		before := len(dst)
		dst, _ = appendMapped(dst, text[:min(len(text), stretch)], &f.ascii, utf8.RuneSelf)
		if text = text[len(dst)-before:]; text == "" || check.Stopped(1+len(dst)-before) {
			break
		}
		var size int
		dst, size = f.appendFirst(dst, text)
		text = text[size:]
	}
	return dst
}

// cutPrefix removes from text the start that folds to a literal.
func (f *folding) cutPrefix(text, literal string) (rest string, found bool) {
	for literal != "" {
		switch {
		case text == "":
			return "", false
		case text[0] < utf8.RuneSelf:
			if f.bytes[text[0]] != literal[0] {
				return "", false
			}
			text, literal = text[1:], literal[1:]
		default:
			var room [utf8.UTFMax]byte
			first, size := f.appendFirst(room[:0], text)
			if literal, found = strings.CutPrefix(literal, string(first)); !found {
				return "", false
			}
			text = text[size:]
		}
	}
	return text, true
}
