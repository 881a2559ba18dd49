package attach

import (
	"fmt"
	"net/netip"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// valueForms are forms of text that no column is named in.
var valueForms = []*regexp.Regexp{
	regexp.MustCompile(`^\S+@\S+\.\S+$`),
	regexp.MustCompile(`^(\w+://|/\w+/)`),
	regexp.MustCompile(`^[a-z0-9-]+(\.[a-z0-9-]+)*\.(com|net|org|io)$`),
	regexp.MustCompile(`^[[:xdigit:]-]{16,}$`),
	regexp.MustCompile(`^\d+:\d\d`),
	regexp.MustCompile(`^-?[\d.,]+ ?%$`),
}

// formOf is equal for values of one kind: two addresses, or ORD-7 and ORD-1001. It is "" for text that could be a name.
func formOf(text string) string {
	if i := slices.IndexFunc(valueForms, func(form *regexp.Regexp) bool { return form.MatchString(text) }); i >= 0 {
		return valueForms[i].String()
	}
	if _, err := netip.ParseAddr(text); err == nil {
		return "address"
	}
	if !strings.ContainsFunc(text, unicode.IsDigit) {
		return ""
	}
	// Codes differ in their digits and capitals.
	return string(slices.Compact([]rune(strings.Map(func(r rune) rune {
		switch {
		case unicode.IsDigit(r):
			return '9'
		case unicode.IsUpper(r):
			return 'A'
		}
		return r
	}, text))))
}

// nameWords are common in the names of columns.
var nameWords = wordSet(`id ids key code codes no number name names title label type kind status state category tag value text note notes comment description
	email emails mail address url host user users username login account customer customers client vendor supplier company order orders invoice
	product item sku city country region table column`)

// checkHeaderIsNoValue stops at a list whose first entry would be lost as its header. One column
// whose values are plainly of another kind than its name settles that there is a header.
func (g *grid) checkHeaderIsNoValue(header int, opts options) error {
	var doubted string
	for _, c := range g.columns {
		name, named := c.at(header)
		var values []string
		for row := header + 1; row < min(g.rows(), header+sampleRows); row++ {
			if text, ok := c.at(row); ok {
				values = append(values, text)
			}
		}
		if !named || len(values) == 0 {
			continue
		}
		most := func(holds func(string) bool) bool {
			return 2*len(slices.DeleteFunc(slices.Clone(values), holds)) < len(values)
		}
		form := formOf(name)
		switch {
		case form != "" && most(func(text string) bool { return formOf(text) == form }):
			doubted = name
		case form != "" && !most(isValue):
		case most(func(text string) bool { return isValue(text) || formOf(text) != "" }):
			return nil
		case !g.singleColumn() || hasWord(name, nameWords):
		case !most(func(text string) bool { return styleOf(text) == styleOf(name) }):
		case opts.format == "txt" || strings.Contains(name, " ") || slices.Contains(values, name):
			doubted = name
		}
	}
	if doubted == "" {
		return nil
	}
	return g.valueInHeader(header, doubted)
}

func (g *grid) valueInHeader(header int, value string) error {
	return fmt.Errorf("row %d should name the columns, but holds %s; add ?header=%[1]d if that is a name, or ?header=none if the file has no header", g.numbers[header], quoted(value))
}

// styleOf tells Ann from ann and ANN.
func styleOf(text string) [2]bool {
	return [2]bool{strings.ContainsFunc(text, unicode.IsUpper), strings.ContainsFunc(text, unicode.IsLower)}
}

// checkLaterHeaders stops at a row among the data that names columns: the header again, its
// second line, or the start of another table. With ?headers=drop, it takes out the first kind.
func (g *grid) checkLaterHeaders(opts options) error {
	if opts.headers == keepRows {
		return nil
	}
	var repeats []int
	for row := range g.rows() {
		number := g.numbers[row]
		const orKeep = ", or ?headers=keep if it is data"
		switch {
		case g.repeatsHeader(row):
			if repeats = append(repeats, row); opts.headers != dropRows {
				return fmt.Errorf("row %d repeats the header; add ?headers=drop to leave out such rows, ?rows=-%d if the table ends above it"+orKeep, number, number-1)
			}
		case g.hasValue(row):
		case row == 0 && g.rows() > 1 && int(number) != opts.firstRow && g.continuesHeader():
			return fmt.Errorf("row %d begins %s and looks like a second line of the header; add ?rows=%d- to leave it out"+orKeep, number, quoted(g.filled(row)[0]), number+1)
		case row > 0 && g.startsTable(row):
			return fmt.Errorf("row %d begins %s and looks like a note or the start of another table; add ?rows=-%d for the table above it, ?header=N for one below"+orKeep,
				number, quoted(g.filled(row)[0]), number-1)
		}
	}
	return g.drop(repeats)
}

func (g *grid) repeatsHeader(row int) bool {
	return !slices.ContainsFunc(g.columns, func(c *column) bool {
		text, _ := c.at(row)
		// Files that were joined end to end each bring their byte order mark.
		return !strings.EqualFold(strings.TrimPrefix(text, "\ufeff"), c.name)
	})
}

// hasValue starts at the column where it last found one, which in most rows is all that it takes.
func (g *grid) hasValue(row int) bool {
	for range g.columns {
		if text, _ := g.columns[g.valueColumn].at(row); isValue(text) {
			return true
		}
		g.valueColumn = (g.valueColumn + 1) % len(g.columns)
	}
	return false
}

// wordsAmongValues counts the columns that have only numbers or dates in some rows, and of those the ones with a word in another row.
func (g *grid) wordsAmongValues(row, from, to int) (words, columns int) {
	for _, c := range g.columns {
		values := from < to
		for r := from; r < to && values; r++ {
			text, _ := c.at(r)
			values = isValue(text)
		}
		if !values {
			continue
		}
		if text, ok := c.at(row); ok && !isPlaceholder(text) && !isNullSpelling(text) {
			words++
		}
		columns++
	}
	return words, columns
}

// continuesHeader tells a first row of units, or of the lower names of a header in two lines.
func (g *grid) continuesHeader() bool {
	words, _ := g.wordsAmongValues(0, 1, min(g.rows(), sampleRows))
	_, labelled := g.columns[0].at(0)
	return words >= 2 || words == 1 && !labelled
}

// startsTable judges a row that has no number or date.
func (g *grid) startsTable(row int) bool {
	words, columns := g.wordsAmongValues(row, max(0, row-sampleRows), row)
	if words >= 2 {
		return true
	}
	names := 0
	for _, c := range g.columns {
		if text, ok := c.at(row); ok && strings.EqualFold(text, c.name) {
			names++
		}
	}
	if !g.afterBlank(row) {
		return words > 0 && names > 0
	}
	return names > 0 || words > 0 && len(g.columns) > 1 || columns > 0 && len(g.columns) > 1 && len(g.filled(row)) == 1
}

// afterBlank tells whether a blank row comes before this one.
func (g *grid) afterBlank(row int) bool {
	lines := int(g.numbers[row] - g.numbers[row-1])
	if lines > 1 && g.widths != nil {
		lines -= strings.Count(strings.Join(g.filled(row-1), ""), "\n")
	}
	return lines > 1
}
