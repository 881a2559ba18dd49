package weights

import (
	"slices"
	"sort"
	"strings"
	"sync"
	"sync/atomic"
	"unicode/utf8"
)

// File reads tables as they are asked for. It and its tables are safe for concurrent use.
type File struct {
	Bytes []byte

	mu     sync.Mutex
	tables map[int]*Table
}

// Table weighs text.
type Table struct {
	// ASCII has the weight of each character that has just one and starts no contraction, or else 0.
	ASCII [utf8.RuneSelf]uint16

	base *Table
	head []Run
	tail func() []Run
	// contractions are listed by their first character, longest first.
	contractions map[rune][]Contraction
	pages        [(utf8.MaxRune + 1) / PageSize]atomic.Pointer[page]
}

type page struct {
	// A character's weights lie between its start and the next.
	starts    [PageSize + 1]uint16
	weights   []uint16
	contracts [PageSize]bool
}

// Table returns a table by its number.
func (f *File) Table(number int) *Table {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.tables == nil {
		f.tables = map[int]*Table{}
	}
	return f.load(number)
}

func (f *File) load(number int) *Table {
	if t := f.tables[number]; t != nil {
		return t
	}
	t := &Table{contractions: map[rune][]Contraction{}, tail: sync.OnceValue(func() []Run { return openPart(f.Bytes, 2*number+1).runs() })}
	head := openPart(f.Bytes, 2*number)
	if base := head.number() - 1; base >= 0 {
		t.base = f.load(base)
	}
	for range head.number() {
		c := head.contraction()
		first, _ := utf8.DecodeRuneInString(c.Text)
		t.contractions[first] = append(t.contractions[first], c)
	}
	if t.base != nil {
		for first, inherited := range t.base.contractions {
			t.contractions[first] = append(t.contractions[first], inherited...)
		}
	}
	for _, list := range t.contractions {
		slices.SortStableFunc(list, func(a, b Contraction) int { return len(b.Text) - len(a.Text) })
	}
	t.head = head.runs()
	for r := range rune(utf8.RuneSelf) {
		if weights := t.Of(r); len(weights) == 1 && t.contractions[r] == nil {
			t.ASCII[r] = weights[0]
		}
	}
	f.tables[number] = t
	return t
}

// Of returns one character's weights, which the caller must not change.
func (t *Table) Of(r rune) []uint16 { return t.page(r).of(uint8(r)) }

// Contracts tells whether a character starts any contraction.
func (t *Table) Contracts(r rune) bool { return t.page(r).contracts[uint8(r)] }

func (p *page) of(i uint8) []uint16 { return p.weights[p.starts[i]:p.starts[int(i)+1]] }

// Next returns the weights of the contraction or character that text starts with, and its size.
func (t *Table) Next(text string) (weights []uint16, size int) {
	r, size := utf8.DecodeRuneInString(text)
	if r == utf8.RuneError && size == 1 {
		return foreign(-rune(text[0])), 1
	}
	p := t.page(r)
	if p.contracts[uint8(r)] {
		for _, c := range t.contractions[r] {
			if strings.HasPrefix(text, c.Text) {
				return c.Weights, len(c.Text)
			}
		}
	}
	return p.of(uint8(r)), size
}

// foreign weighs what a table lacks, so that it is last and equal only to itself.
func foreign(r rune) []uint16 { return []uint16{0xFFFF, uint16(r >> 16), uint16(r)} }

func (t *Table) page(r rune) *page {
	if p := t.pages[r/PageSize].Load(); p != nil {
		return p
	}
	return t.unpack(r - r%PageSize)
}

func (t *Table) unpack(first rune) *page {
	p := &page{}
	for i := range rune(PageSize) {
		p.weights = t.appendWeights(p.weights, first+i)
		p.starts[i+1], p.contracts[i] = uint16(len(p.weights)), t.contractions[first+i] != nil
	}
	t.pages[first/PageSize].Store(p)
	return p
}

func (t *Table) appendWeights(dst []uint16, r rune) []uint16 {
	if t == nil {
		return append(dst, foreign(r)...)
	}
	runs := t.head
	if r >= PageSize {
		runs = t.tail()
	}
	at := sort.Search(len(runs), func(i int) bool { return runs[i].First+runs[i].Length > r })
	if at == len(runs) || runs[at].First > r {
		return t.base.appendWeights(dst, r)
	}
	if dst = append(dst, runs[at].Weights...); runs[at].Step != 0 {
		dst[len(dst)-1] += uint16(r - runs[at].First)
	}
	return dst
}
