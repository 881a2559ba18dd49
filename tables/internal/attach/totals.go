package attach

import (
	"errors"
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

// add takes a cell's value under each decimal mark, which is NaN where it is no number, so that no cell is then the sum.
func (s *sum) add(point, comma float64) {
	s.values[0], s.values[1], s.terms = s.values[0]+point, s.values[1]+comma, s.terms+1
	if math.Abs(point) > 0 || math.Abs(comma) > 0 {
		s.nonzero++
	}
}

func (s *sum) include(other sum) {
	s.values[0], s.values[1] = s.values[0]+other.values[0], s.values[1]+other.values[1]
	s.terms, s.nonzero = s.terms+other.terms, s.nonzero+other.nonzero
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

// totals stops at a row of totals or, with ?totals=drop, finds them all. It goes from the top down.
type totals struct {
	*report
	// all has each column's sum over the data so far, and group that since the last total.
	all, group []sum
	// count is the number of rows so far, and found that of the totals among them.
	count, found int
	// previous is the row before the one at hand, and afterTotal tells that it is a total.
	previous   row
	afterTotal bool
	// model is the first total.
	model judged
	// firstIsTotal is known beforehand, or else top is the first row for as long as it may be the sum of all below it.
	firstIsTotal bool
	top          *judged
}

// judged is a row, and what is known of it besides its cells.
type judged struct {
	row
	looks       look
	first, last bool
}

// check takes the next rows, with the survey of each of their columns. next is the row after them, or nil.
// It gives the places of those that are to be dropped.
func (t *totals) check(rows []row, surveys []survey, next *row, lastIsData bool) (dropped []int32, _ error) {
	for len(t.all) < len(surveys) {
		t.all, t.group = append(t.all, sum{}), append(t.group, sum{})
	}
	// Adding up row by row is put off until a row needs it, which in most pieces none does.
	summed := 0
	sumUpTo := func(end int) {
		part := surveys
		if summed > 0 || end < len(rows) {
			part = t.survey(rows[summed:end])
		}
		for column := range part {
			t.all[column].include(part[column].sum)
			t.group[column].include(part[column].sum)
		}
		summed = end
	}
	for i := range rows {
		j := judged{row: rows[i], first: t.count == 0, last: next == nil && i == len(rows)-1}
		neighbour := &t.previous
		switch {
		case j.last && (j.first || lastIsData):
			t.count++
			continue
		case j.first && len(rows) > 1:
			neighbour = &rows[1]
		case j.first:
			neighbour = next
		}
		j.looks = lookOf(&rows[i], neighbour)
		isTotal, settled := t.isTotal(&j, neighbour)
		if !settled && j.first {
			t.top = new(j)
		} else if !settled {
			sumUpTo(i)
			isTotal = t.addsUp(&j, t.all) || t.found > 0 && j.looks != ordinary && t.addsUp(&j, t.group)
		}
		switch {
		case isTotal && t.opts.totals != dropRows:
			return nil, t.refuse(j)
		case isTotal:
			sumUpTo(i)
			if clear(t.group); t.found == 0 {
				t.model = j
			}
			dropped, summed, t.found = append(dropped, j.place), i+1, t.found+1
		case j.looks != ordinary && j.looks == t.model.looks:
			return nil, fmt.Errorf("row %d begins %s and looks like the totals in row %d, but does not add up; remove the totals from the file, or add ?rows=FIRST-LAST",
				j.number, quoted(j.label()), t.model.number)
		}
		t.previous, t.afterTotal, t.count = j.row, isTotal, t.count+1
	}
	sumUpTo(len(rows))
	return dropped, nil
}

// errTotalOnTop asks for the rows to be checked again, with firstIsTotal.
var errTotalOnTop = errors.New("the first row is a total")

// checkTop judges the first row, once all the others have been added up.
func (t *totals) checkTop() error {
	if t.top == nil {
		return nil
	}
	below := slices.Clone(t.all)
	for column, s := range t.survey([]row{t.top.row}) {
		below[column].include(sum{[2]float64{-s.sum.values[0], -s.sum.values[1]}, -s.sum.terms, -s.sum.nonzero})
	}
	switch t.count--; {
	case !t.addsUp(t.top, below):
		return nil
	case t.opts.totals == dropRows:
		return errTotalOnTop
	}
	return t.refuse(*t.top)
}

func (t *totals) refuse(j judged) error {
	advice := "?totals=drop to leave out such rows, or ?totals=keep if they are data"
	if j.last && !t.named {
		advice = fmt.Sprintf("?rows=-%d or %s", j.number-1, advice)
	}
	return fmt.Errorf("row %d begins %s and looks like a row of totals; add %s", j.number, quoted(j.label()), advice)
}

// lookOf judges a row by its label, which is among its first cells, or by the lack of one.
func lookOf(r, neighbour *row) look {
	const labelCells, longestLabel = 3, 60
	seen, lacksLabel := 0, false
	for column := range max(len(r.cells), len(neighbour.cells)) {
		text, ok := r.at(column)
		if !ok || isNullSpelling(text) {
			other, has := neighbour.at(column)
			lacksLabel = lacksLabel || has && !isNullSpelling(other) && (column == 0 || !isNumber(other))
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
	if lacksLabel && !slices.ContainsFunc(r.filled(), func(text string) bool { return !isNumber(text) && !isNullSpelling(text) && !isPlaceholder(text) }) {
		return unlabelled
	}
	return ordinary
}

func isTitle(text string) bool {
	text = strings.TrimPrefix(strings.ToLower(strings.TrimRight(text, ": ")), "grand ")
	return totalWords[text] || totalLabels[text]
}

// isTotal is not settled if it depends on whether the row adds up.
func (t *totals) isTotal(j *judged, neighbour *row) (total, settled bool) {
	switch {
	case t.summing[int32(j.number)], j.first && t.firstIsTotal:
		return true, true
	case j.looks == ordinary && !j.first && !j.last, !slices.ContainsFunc(j.cells, isNumber):
		return false, true
	case isTitle(j.label()) && (j.last || t.afterTotal):
		return true, true
	}
	return false, j.looks != titled && isKeyed(&j.row, neighbour)
}

// isKeyed tells a row of data by what totals lack: a date, or a serial number in the first column.
func isKeyed(r, neighbour *row) bool {
	if slices.ContainsFunc(r.cells, isMoment) {
		return true
	}
	own, _ := r.at(0)
	other, _ := neighbour.at(0)
	a, isOwn := parseFloat(own, '.')
	b, isOther := parseFloat(other, '.')
	return isOwn && isOther && math.Abs(a-b) == 1
}

// addsUp judges a row's numbers against the sums of other rows.
func (t *totals) addsUp(j *judged, sums []sum) bool {
	looks, last, label := j.looks, j.last, j.label()
	first, _ := j.at(0)
	// plain: the look leaves little doubt. A word in the first column, where all else is numbers, can only be a label.
	plain := looks == titled || hasWord(label, totalWords) ||
		!isNumber(first) && (looks == unlabelled || first != "" && (last || j.first) && sums[0].terms == t.count-t.found)
	// One term proves little, as equal neighbours are common. But a group of one has its total too.
	fewestTerms := 2
	if words := strings.Fields(label); !j.first && len(words) > 0 && totalWords[strings.ToLower(words[len(words)-1])] || plain && looks == unlabelled && last {
		fewestTerms = 1
	}
	numbers, summed := 0, 0
	for i, text := range j.cells {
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
