package attach

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

// A row of totals would double every sum. It is told by how it looks and by its arithmetic:
//
//	look                                   what else it takes
//	a formula over its own column          nothing
//	a label that is just "Total"           to be last, or to follow another row of totals
//	a label with such a word, or no label  one column that adds up
//	any other label, first or last row     sums that chance would hardly give

var (
	// totalWords mark a label wherever they stand in it.
	totalWords = wordSet(`total totals subtotal subtotals summe zwischensumme gesamt gesamtsumme gesamtergebnis insgesamt
		totaal totale totali totaux totalt razem celkem toplam yhteensä összesen итого итог всего 合計 合计 総計 總計 总计 小計 小计 합계`)
	// totalLabels are too common for that, and count only as a whole label.
	totalLabels = wordSet("sum all overall average avg mean ergebnis somme suma soma summa")
)

func wordSet(words string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		set[word] = true
	}
	return set
}

func hasWord(text string, set map[string]bool) bool {
	for word := range strings.FieldsFuncSeq(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) }) {
		if set[word] {
			return true
		}
	}
	return false
}

// labelStarts marks the first three bytes of each of those words, by startOf.
var labelStarts = sync.OnceValue(func() *[1 << 15]bool {
	var starts [1 << 15]bool
	for _, set := range []map[string]bool{totalWords, totalLabels} {
		for word := range set {
			starts[startOf(word)] = true
		}
	}
	return &starts
})

// startOf packs the low five bits of three bytes, which are the same for both cases of a letter.
func startOf(text string) int { return int(text[0]&31)<<10 | int(text[1]&31)<<5 | int(text[2]&31) }

// mayLabel is a quick test that is false for most cells with none of those words.
func mayLabel(text string) bool {
	starts := labelStarts()
	for i := 0; i+3 <= len(text); i++ {
		if text[i] >= utf8.RuneSelf || text[i] >= 'A' && starts[startOf(text[i:])] {
			return true
		}
	}
	return false
}

type look int

const (
	ordinary look = iota
	// unlabelled has only numbers where the other rows have a key or a name too.
	unlabelled
	// worded has a word for totals in its label.
	worded
	// titled has a cell that is nothing but such a word.
	titled
)

// sum adds up a column, under each decimal mark.
type sum struct {
	values [2]float64
	// terms counts the numbers, and nonzero those that are not 0.
	terms, nonzero int
}

// termOf is the sum of one cell.
func termOf(text string) (s sum) {
	point, isPoint := parseFloat(text, '.')
	comma, isComma := point, isPoint
	if strings.ContainsAny(text, ".,") {
		comma, isComma = parseFloat(text, ',')
	}
	if !isPoint && !isComma {
		return s
	}
	s.values, s.terms = [2]float64{point, comma}, 1
	if point != 0 || comma != 0 {
		s.nonzero = 1
	}
	return s
}

// gives tells whether a cell is the sum. With rounded, each term may have lost half of the cell's last place.
func (s *sum) gives(text string, rounded bool) bool {
	for i, mark := range []byte(".,") {
		var cell number
		value, ok := parseFloat(text, mark)
		if !ok || value == 0 || !cell.parse(text, mark) {
			continue
		}
		slack := 1e-11 * math.Abs(value)
		if _, scale := cell.digits(); rounded {
			slack += min(0.005*math.Abs(value), float64(s.terms+1)/2*math.Pow10(-scale))
		}
		if math.Abs(s.values[i]-value) <= slack {
			return true
		}
	}
	return false
}

// totals finds a grid's rows of totals, from the top down.
type totals struct {
	*grid
	found []int
	// all has each column's sum over the data before the row next, and group that since the last total.
	all, group []sum
	next       int
}

func (g *grid) newTotals() *totals {
	return &totals{grid: g, all: make([]sum, len(g.columns)), group: make([]sum, len(g.columns))}
}

// sumUpTo is put off until a row needs it, which in most files none does.
func (t *totals) sumUpTo(row int) {
	for i, c := range t.columns {
		for r := t.next; r < row; r++ {
			if text, ok := c.at(r); ok {
				term := termOf(text)
				t.all[i].include(term)
				t.group[i].include(term)
			}
		}
	}
	t.next = row
}

func (s *sum) include(term sum) {
	s.values[0], s.values[1] = s.values[0]+term.values[0], s.values[1]+term.values[1]
	s.terms, s.nonzero = s.terms+term.terms, s.nonzero+term.nonzero
}

// checkTotals stops at a row of totals, or with ?totals=drop takes them all out.
func (g *grid) checkTotals(opts options, lastIsData bool) error {
	if g.rows() < 2 || opts.totals == keepRows {
		return nil
	}
	t, last := g.newTotals(), g.rows()-1
	for row := range g.rows() {
		if row == last && lastIsData {
			break
		}
		looks := t.lookOf(row)
		switch {
		case t.isTotal(row, looks):
			t.sumUpTo(row)
			t.found, t.next = append(t.found, row), row+1
			clear(t.group)
		case looks != ordinary && len(t.found) > 0 && looks == t.lookOf(t.found[0]):
			return fmt.Errorf("row %d begins %s and looks like the totals in row %d, but does not add up; remove the totals from the file, or add ?rows=FIRST-LAST",
				g.numbers[row], quoted(g.filled(row)[0]), g.numbers[t.found[0]])
		}
		if len(t.found) == 0 || opts.totals == dropRows {
			continue
		}
		advice := "?totals=drop to leave out such rows, or ?totals=keep if they are data"
		if row == last && !g.named {
			advice = fmt.Sprintf("?rows=-%d or %s", g.numbers[row]-1, advice)
		}
		return fmt.Errorf("row %d begins %s and looks like a row of totals; add %s", g.numbers[row], quoted(g.filled(row)[0]), advice)
	}
	return g.drop(t.found)
}

// lookOf judges a row by its label, which is among its first cells, or by the lack of one.
func (t *totals) lookOf(row int) look {
	const labelCells, longestLabel = 3, 60
	seen, lacksLabel := 0, false
	neighbour := row - 1
	if row == 0 {
		neighbour = 1
	}
	for i, c := range t.columns {
		text, ok := c.at(row)
		if !ok || isNullSpelling(text) {
			other, has := c.at(neighbour)
			lacksLabel = lacksLabel || has && !isNullSpelling(other) && (i == 0 || !isNumber(other))
			continue
		}
		if seen++; len(text) <= longestLabel && mayLabel(text) {
			if isTitle(text) {
				return titled
			}
			if hasWord(text, totalWords) {
				return worded
			}
		}
		if seen == labelCells {
			break
		}
	}
	if lacksLabel && !slices.ContainsFunc(t.filled(row), func(text string) bool { return !isNumber(text) && !isNullSpelling(text) && !isPlaceholder(text) }) {
		return unlabelled
	}
	return ordinary
}

func isTitle(text string) bool {
	text = strings.TrimPrefix(strings.ToLower(strings.TrimRight(text, ": ")), "grand ")
	return totalWords[text] || totalLabels[text]
}

func (t *totals) isTotal(row int, looks look) bool {
	last := row == t.rows()-1
	switch {
	case t.summing[t.numbers[row]]:
		return true
	case looks == ordinary && row > 0 && !last, !slices.ContainsFunc(t.filled(row), isNumber):
		return false
	case isTitle(t.filled(row)[0]) && (last || slices.Contains(t.found, row-1)):
		return true
	case looks != titled && t.isKeyed(row):
		return false
	case row == 0:
		below := t.newTotals()
		below.next = 1
		below.sumUpTo(t.rows())
		return t.addsUp(row, looks, below.all)
	}
	t.sumUpTo(row)
	return t.addsUp(row, looks, t.all) || len(t.found) > 0 && looks != ordinary && t.addsUp(row, looks, t.group)
}

// isKeyed tells a row of data by what totals lack: a date, or a serial number in the first column.
func (t *totals) isKeyed(row int) bool {
	if slices.ContainsFunc(t.filled(row), isMoment) {
		return true
	}
	own, _ := t.columns[0].at(row)
	other, _ := t.columns[0].at(max(row-1, 1-row))
	a, isOwn := parseFloat(own, '.')
	b, isOther := parseFloat(other, '.')
	return isOwn && isOther && math.Abs(a-b) == 1
}

// addsUp judges a row's numbers against the sums of other rows.
func (t *totals) addsUp(row int, looks look, sums []sum) bool {
	last := row == t.rows()-1
	first, _ := t.columns[0].at(row)
	label := t.filled(row)[0]
	// plain: the look leaves little doubt. A word in the first column, where all else is numbers, can only be a label.
	plain := looks == titled || hasWord(label, totalWords) ||
		!isNumber(first) && (looks == unlabelled || first != "" && sums[0].terms == t.rows()-1-len(t.found))
	// One term proves little, as equal neighbours are common. But a group of one has its total too.
	fewestTerms := 2
	if words := strings.Fields(label); row > 0 && len(words) > 0 && totalWords[strings.ToLower(words[len(words)-1])] || plain && looks == unlabelled && last {
		fewestTerms = 1
	}
	numbers, summed := 0, 0
	for i, c := range t.columns {
		text, _ := c.at(row)
		if !isNumber(text) {
			continue
		}
		numbers++
		s, precise := &sums[i], significantDigits(text) >= 4
		switch {
		case s.nonzero < fewestTerms || !s.gives(text, plain):
		case plain, precise && s.nonzero >= 3 && !isNumber(first):
			return true
		case looks != ordinary, last && (precise || s.nonzero >= 3 && len(text) > 1):
			summed++
		}
	}
	return summed == numbers
}

func significantDigits(text string) int {
	return len(strings.Trim(strings.Map(func(r rune) rune {
		if r < '0' || r > '9' {
			return -1
		}
		return r
	}, text), "0"))
}
