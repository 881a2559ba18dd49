package main

import (
	"maps"
	"slices"
	"strings"
	"unicode/utf8"
)

// A server does not list its contractions, so they are found by trying: each pair of Latin
// letters, each pair within a page that the collation weighs in its own way, each one that
// another collation has, and each new one with a character before or after it.

// chineseWords are the pairs of ideographs, of which there are too many to try, that
// Unicode's pinyin order reads as words.
var chineseWords = []string{"重庆", "沈阳", "藏文"}

var (
	asciiLetters = slices.Concat(span('A', 'Z'), span('a', 'z'))
	latinLetters = slices.Concat(asciiLetters, span(0xC0, 0x17F), span(0x1A0, 0x1B0))
	// marks may join a character of another page: accents, middle dots, joiners, and marks on kana.
	marks = slices.Concat(span(0x300, 0x345), span(0x3099, 0x309E), span(0x30FC, 0x30FE), strings.Split("\u00B7\u0387\u200C\u200D\uFF70", ""))
)

func span(first, last rune) (list []string) {
	for r := first; r <= last; r++ {
		list = append(list, string(r))
	}
	return list
}

// hasLetters leaves out the pages of ideographs, Hangul syllables, symbols and unassigned characters.
func hasLetters(page int) bool {
	return page < 0x20 || page == 0x30 || page == 0x31 || page >= 0xA6 && page <= 0xAB || page == 0xFF || page >= 0x110 && page <= 0x11F
}

// partners lists what may come next to a character in a contraction.
func (c *subject) partners(text string) []string {
	r, _ := utf8.DecodeRuneInString(text)
	if r < 0x200 {
		return slices.Concat(latinLetters, marks)
	}
	return slices.Concat(characters(int(r>>8), c.set), marks)
}

func (c *subject) findContractions() error {
	if c.has("_czech_cs") {
		var pairs []string
		for _, first := range asciiLetters {
			pairs = append(pairs, joined(first, asciiLetters, "")...)
		}
		_, err := c.try(pairs)
		return err
	}
	if c.levels() == 0 || c.tables[caseTables].pages[0][0] != "" { // Only the UCA has them, and only it ignores NUL.
		return nil
	}
	stems, err := c.try(append(slices.Sorted(maps.Keys(c.contractions)), chineseWords...))
	stems = append(stems, latinLetters...)
	for _, accent := range "\u0302\u0306\u0308\u031B" { // A second accent may make a contraction where one does not.
		stems = append(stems, joined("", strings.Split("aeouAEOU", ""), string(accent))...)
	}
	for _, page := range c.fresh {
		if page >= 2 && hasLetters(page) {
			stems = append(stems, characters(page, c.set)...)
		}
	}
	for len(stems) > 0 && err == nil {
		stems, err = c.extend(stems)
	}
	return err
}

func joined(before string, middles []string, after string) []string {
	texts := make([]string, len(middles))
	for i, middle := range middles {
		texts[i] = before + middle + after
	}
	return texts
}

// extend tries each stem with each of its partners. It first asks about all of a stem's
// texts at once: a NUL breaks a contraction, so they have none if adding NULs changes nothing.
func (c *subject) extend(stems []string) (fresh []string, _ error) {
	var batches [][]string
	var probes []string
	for _, stem := range stems {
		partners := c.partners(stem)
		batches = append(batches, joined(stem, partners, ""))
		probes = append(probes, strings.Join(joined(stem+"\x01", partners, ""), "\x00"))
		if utf8.RuneCountInString(stem) > 1 {
			batches = append(batches, joined("", partners, stem))
			probes = append(probes, strings.Join(joined("", partners, "\x01"+stem), "\x00"))
		}
	}
	answers, err := c.ask(probes, []string{"WEIGHT_STRING(REPLACE(s, CHAR(1 USING ascii), '')) = WEIGHT_STRING(REPLACE(s, CHAR(1 USING ascii), CHAR(0 USING ascii)))"})
	if err != nil {
		return nil, err
	}
	var suspects []string
	for i, answer := range answers {
		if answer[0] != "1" {
			suspects = append(suspects, batches[i]...)
		}
	}
	return c.try(suspects)
}

// try records the texts whose weights the tables do not yet explain, and returns those
// that no collation had with these weights.
func (c *subject) try(texts []string) (fresh []string, _ error) {
	slices.SortStableFunc(texts, func(a, b string) int { return utf8.RuneCountInString(a) - utf8.RuneCountInString(b) })
	answers, err := c.ask(texts, c.weightExpressions())
	levels := c.tables[caseTables:]
	for i, answer := range answers {
		text, actual := texts[i], c.split(answer)
		if slices.EqualFunc(levels, actual, func(t *table, weights string) bool { return t.weigh(text) == weights }) {
			continue
		}
		for level, t := range levels {
			t.contractions[text] = actual[level]
		}
		if all := strings.Join(actual, "|"); !slices.Contains(c.contractions[text], all) {
			c.contractions[text], fresh = append(c.contractions[text], all), append(fresh, text)
		}
	}
	return fresh, err
}

func (t *table) weigh(text string) string {
	if text == "" {
		return ""
	}
	for end := len(text); end > 0; end-- {
		if weights, found := t.contractions[text[:end]]; found {
			return weights + t.weigh(text[end:])
		}
	}
	r, size := utf8.DecodeRuneInString(text)
	return t.pages[r>>8][uint8(r)] + t.weigh(text[size:])
}
