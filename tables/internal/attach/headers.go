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
func checkHeaderIsNoValue(rows []row, header int, format string) error {
	var doubted string
	single := singleColumn(rows)
	for column := range rows[header].cells {
		name, named := rows[header].at(column)
		var values []string
		for _, r := range rows[header+1 : min(len(rows), header+sampleRows)] {
			if text, ok := r.at(column); ok {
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
		case !single || hasWord(name, nameWords):
		case !most(func(text string) bool { return styleOf(text) == styleOf(name) }):
		case format == "txt" || strings.Contains(name, " ") || slices.Contains(values, name):
			doubted = name
		}
	}
	if doubted == "" {
		return nil
	}
	return valueInHeader(rows[header], doubted)
}

func valueInHeader(header row, value string) error {
	return fmt.Errorf("row %d should name the columns, but holds %s; add ?header=%[1]d if that is a name, or ?header=none if the file has no header", header.number, quoted(value))
}

// styleOf tells Ann from ann and ANN.
func styleOf(text string) [2]bool {
	return [2]bool{strings.ContainsFunc(text, unicode.IsUpper), strings.ContainsFunc(text, unicode.IsLower)}
}

// laterHeaders stops at a row among the data that names columns: the header again, its
// second line, or the start of another table. With ?headers=drop, it finds the first kind.
type laterHeaders struct {
	*report
	header row
	// columns is the number of columns so far.
	columns int
	// above has the rows just before those at hand, and kept their memory.
	above []row
	kept  scratch
	// valueColumn belongs to hasValue.
	valueColumn int
}

// check takes the next rows, and gives the places of those that are to be dropped.
func (h *laterHeaders) check(rows []row) (repeats []int32, _ error) {
	h.columns = max(h.columns, len(h.header.cells), columnCount(rows))
	for i := range rows {
		r := &rows[i]
		const orKeep = ", or ?headers=keep if it is data"
		switch {
		case h.repeatsHeader(r):
			if repeats = append(repeats, r.place); h.opts.headers != dropRows {
				return nil, fmt.Errorf("row %d repeats the header; add ?headers=drop to leave out such rows, ?rows=-%d if the table ends above it"+orKeep, r.number, r.number-1)
			}
		case h.hasValue(r):
		case i == 0 && len(h.above) == 0:
			if continues, err := h.continuesHeader(r); err != nil {
				return nil, err
			} else if continues {
				return nil, fmt.Errorf("row %d begins %s and looks like a second line of the header; add ?rows=%d- to leave it out"+orKeep, r.number, quoted(r.label()), r.number+1)
			}
		case h.startsTable(r, h.before(rows, i)):
			return nil, fmt.Errorf("row %d begins %s and looks like a note or the start of another table; add ?rows=-%d for the table above it, ?header=N for one below"+orKeep,
				r.number, quoted(r.label()), r.number-1)
		}
	}
	h.above = slices.Clone(h.before(rows, len(rows)))
	size := 0
	for i := range h.above {
		size += h.above[i].size()
	}
	return repeats, h.kept.resize(size)
}

// before gives a sample of the rows just before rows[i].
func (h *laterHeaders) before(rows []row, i int) []row {
	if i >= sampleRows {
		return rows[i-sampleRows : i]
	}
	return slices.Concat(h.above[max(len(h.above)+i-sampleRows, 0):], rows[:i])
}

func (h *laterHeaders) repeatsHeader(r *row) bool {
	for column := range h.columns {
		text, _ := r.at(column)
		// Files that were joined end to end each bring their byte order mark.
		if name, _ := h.header.at(column); !strings.EqualFold(strings.TrimPrefix(text, byteOrderMark), name) {
			return false
		}
	}
	return true
}

// hasValue starts at the column where it last found one, which in most rows is all that it takes.
func (h *laterHeaders) hasValue(r *row) bool {
	for range h.columns {
		if text, _ := r.at(h.valueColumn); isValue(text) {
			return true
		}
		h.valueColumn = (h.valueColumn + 1) % h.columns
	}
	return false
}

// wordsAmongValues counts the columns that have only numbers or dates in some rows, and of those the ones with a word in another row.
func wordsAmongValues(r *row, others []row) (words, columns int) {
	if len(others) == 0 {
		return 0, 0
	}
	for column := range others[0].cells {
		values := true
		for i := 0; i < len(others) && values; i++ {
			text, _ := others[i].at(column)
			values = isValue(text)
		}
		if !values {
			continue
		}
		if text, ok := r.at(column); ok && !isPlaceholder(text) && !isNullSpelling(text) {
			words++
		}
		columns++
	}
	return words, columns
}

// continuesHeader tells a first row of units, or of the lower names of a header in two lines.
func (h *laterHeaders) continuesHeader(first *row) (bool, error) {
	if first.number == h.opts.firstRow {
		return false, nil
	}
	memory := scratch{meter: h.meter}
	defer memory.release()
	below, err := h.rowsFrom(first.number+1, sampleRows-1, &memory)
	words, _ := wordsAmongValues(first, h.opts.within(below))
	_, labelled := first.at(0)
	return words >= 2 || words == 1 && !labelled, err
}

// startsTable judges a row that has no number or date.
func (h *laterHeaders) startsTable(r *row, above []row) bool {
	words, columns := wordsAmongValues(r, above)
	if words >= 2 {
		return true
	}
	names := 0
	for column, name := range h.header.cells {
		if text, ok := r.at(column); ok && strings.EqualFold(text, name) {
			names++
		}
	}
	if !h.afterBlank(r, &above[len(above)-1]) {
		return words > 0 && names > 0
	}
	return names > 0 || h.columns > 1 && (words > 0 || columns > 0 && len(r.filled()) == 1)
}

// afterBlank tells whether a blank row comes between a row and the one above it.
func (h *laterHeaders) afterBlank(r, above *row) bool {
	lines := r.number - above.number
	if lines > 1 && h.separator != 0 {
		lines -= strings.Count(strings.Join(above.cells, ""), "\n")
	}
	return lines > 1
}
