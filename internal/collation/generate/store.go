package main

import (
	"encoding/binary"
	"maps"
	"slices"
	"unicode/utf8"

	"github.com/binlogsql/binlogsql/internal/collation/weights"
)

const pageCount = int(utf8.MaxRune+1) / weights.PageSize

// page has each character's weights as big-endian pairs of bytes, or absent.
type page [weights.PageSize]string

const absent = "-"

// table is one level of a collation, or its upper or lower case. Equal pages are one page.
type table struct {
	// repertoire is the same for tables that have the same characters.
	repertoire   string
	pages        [pageCount]*page
	contractions map[string]string
}

// store numbers the distinct tables, and keeps each as its differences from the nearest earlier one.
type store struct {
	tables  []*table
	sources []weights.Source
}

// mostDifferingPages keeps a table from depending on one that is not much like it.
const mostDifferingPages = 64

func (s *store) add(t *table) (number int) {
	source, base, least := weights.Source{Base: -1}, &table{}, mostDifferingPages*weights.PageSize
	for i, earlier := range s.tables {
		if n := t.distance(earlier); n == 0 {
			return i
		} else if n < least {
			source.Base, base, least = i, earlier, n
		}
	}
	for _, text := range slices.Sorted(maps.Keys(t.contractions)) {
		if inherited, found := base.contractions[text]; !found || inherited != t.contractions[text] {
			source.Contractions = append(source.Contractions, weights.Contraction{Text: text, Weights: units(t.contractions[text])})
		}
	}
	for n, p := range t.pages {
		for i := 0; p != base.pages[n] && i < len(p); i++ {
			if p[i] != absent && (source.Base < 0 || p[i] != base.pages[n][i]) {
				source.Add(rune(n*weights.PageSize+i), units(p[i]))
			}
		}
	}
	s.tables, s.sources = append(s.tables, t), append(s.sources, source)
	return len(s.tables) - 1
}

// distance counts what t would have to store beside a base. It is huge where that cannot be its base.
func (t *table) distance(base *table) (n int) {
	const unfit = 1 << 30
	if t.repertoire != base.repertoire {
		return unfit
	}
	for text := range base.contractions {
		if _, kept := t.contractions[text]; !kept {
			return unfit
		}
	}
	for text, own := range t.contractions {
		if inherited, found := base.contractions[text]; !found || inherited != own {
			n++
		}
	}
	for number, p := range t.pages {
		for i := 0; p != base.pages[number] && i < len(p); i++ {
			if p[i] != base.pages[number][i] {
				n++
			}
		}
		if n > mostDifferingPages*weights.PageSize {
			return unfit
		}
	}
	return n
}

func units(pairs string) (list []uint16) {
	for pair := range slices.Chunk([]byte(pairs), 2) {
		list = append(list, binary.BigEndian.Uint16(pair))
	}
	return list
}
