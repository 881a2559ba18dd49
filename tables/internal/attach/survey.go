package attach

import (
	"math"
	"slices"
	"strings"
)

// survey is what one pass over a column shows: how well it reads as numbers
// under each decimal mark, and as dates in each order.
type survey struct {
	native bool // as in grid
	// values counts the cells that are neither NULL nor a placeholder.
	values       int
	placeholders bool
	booleans     fit
	numbers      []numberFit
	moments      []momentFit
}

// fit tells how many cells a way of reading suits.
type fit struct {
	count int
	// misfit is the first row that it does not suit, or -1.
	misfit int
}

func (f *fit) note(row int, suits bool) {
	if suits {
		f.count++
	} else if f.misfit < 0 {
		f.misfit = row
	}
}

type numberFit struct {
	fit
	mark         byte
	whole, scale int
	// significant is the most digits that a value has, without its exponent.
	significant int
	unit        string
	// bare is the first row with a number other than 0 and no unit, or -1.
	bare int
	// marked is the first row whose value depends on the mark, or -1.
	marked int

	// scales has a bit for each length of fraction, and padded tells that a longer one ends in 0.
	scales uint64
	padded bool

	measure, code, negative, fractional, overInt64, overUint64 bool
}

type momentFit struct {
	fit
	order     dateOrder
	precision int
	// The first row of each kind, or -1.
	ordered, shortYear, zoned, zoneless int

	timed, tooFine bool
}

// isPlaceholder knows what stands for "no value" among numbers and dates.
func isPlaceholder(text string) bool {
	switch text {
	case "", "-", "–", "—", "n/a", "N/A", "NA", "#N/A", "NaN", "nan", "NaT", "null", "None", "0000-00-00", "0000-00-00 00:00:00":
		return true
	}
	return false
}

// nullSpellings are what the mysql client and INTO OUTFILE write.
var nullSpellings = []string{"NULL", `\N`}

func isNullSpelling(text string) bool { return slices.Contains(nullSpellings, text) }

func surveyColumn(c *cells, dates dateOrder, native bool) *survey {
	s := &survey{native: native, booleans: fit{misfit: -1}}
	for _, mark := range []byte(".,") {
		s.numbers = append(s.numbers, numberFit{fit: fit{misfit: -1}, mark: mark, marked: -1, bare: -1})
	}
	orders := []dateOrder{dayFirst, monthFirst}
	if slices.Contains(orders, dates) || dates == yearFirst {
		orders = []dateOrder{dates}
	}
	for _, order := range orders {
		s.moments = append(s.moments, momentFit{fit: fit{misfit: -1}, order: order, ordered: -1, shortYear: -1, zoned: -1, zoneless: -1})
	}
	others := 0
	for row, text := range c.all {
		if isPlaceholder(text) {
			s.placeholders = true
			continue
		}
		s.values++
		boolean := strings.EqualFold(text, "true") || strings.EqualFold(text, "false")
		if s.booleans.note(row, boolean); !s.add(row, text) && !boolean {
			// Once most of the column is text, the rest cannot change that.
			if others++; others > c.count()/2 {
				break
			}
		}
	}
	return s
}

// add tells whether the cell reads as a number or a date in any way.
func (s *survey) add(row int, text string) bool {
	var n number
	var isNumber, anyNumber bool
	marked := false
	for i := range len(text) {
		marked = marked || text[i] == '.' || text[i] == ','
	}
	for i := range s.numbers {
		f := &s.numbers[i]
		if i == 0 || marked {
			isNumber = n.parse(text, f.mark)
		}
		if s.native && f.mark == ',' && n.unit == "" && strings.Count(text, ".") == 1 && !strings.Contains(text, ",") {
			isNumber = false
		}
		f.note(row, isNumber && f.add(row, &n, marked))
		anyNumber = anyNumber || isNumber
	}
	var m moment
	var isMoment, anyMoment bool
	for i := range s.moments {
		f := &s.moments[i]
		if !anyNumber && (i == 0 || m.ordered) {
			isMoment = m.parse(text, f.order)
		}
		if f.note(row, isMoment); isMoment {
			f.add(row, &m)
			anyMoment = true
		}
	}
	return anyNumber || anyMoment
}

// add refuses an amount in a second unit.
func (f *numberFit) add(row int, n *number, marked bool) bool {
	if n.unit != "" {
		if f.unit != "" && f.unit != n.unit {
			return false
		}
		f.unit = n.unit
	} else if f.bare < 0 && strings.Trim(n.whole+n.fraction, "0") != "" {
		f.bare = row
	}
	f.padded = f.padded || len(n.fraction) > 1 && strings.HasSuffix(n.fraction, "0")
	if n.fraction != "" {
		f.scales |= 1 << min(len(n.fraction), 63)
	}
	whole, scale := n.digits()
	f.whole, f.scale = max(f.whole, whole), max(f.scale, scale)
	f.significant = max(f.significant, len(n.whole)+len(n.fraction))
	f.measure = f.measure || n.measure
	f.code = f.code || n.code
	f.negative = f.negative || n.negative
	f.fractional = f.fractional || n.exponent != 0 || n.fraction != "" && n.fraction != "0"
	noteFirst(&f.marked, row, marked)
	if whole > 18 {
		magnitude, ok := n.magnitude()
		f.overUint64 = f.overUint64 || !ok
		f.overInt64 = f.overInt64 || !ok || magnitude > math.MaxInt64 && (!n.negative || magnitude > -math.MinInt64)
	}
	return true
}

func (f *momentFit) add(row int, m *moment) {
	f.precision = max(f.precision, m.precision)
	f.timed = f.timed || m.timed
	f.tooFine = f.tooFine || m.tooFine
	noteFirst(&f.ordered, row, m.ordered)
	noteFirst(&f.shortYear, row, m.shortYear)
	noteFirst(&f.zoned, row, m.zoned)
	noteFirst(&f.zoneless, row, !m.zoned)
}

func noteFirst(first *int, row int, holds bool) {
	if holds && *first < 0 {
		*first = row
	}
}

// best gives the readings that suit most cells: two if they tie.
func best[F any](fits []F, count func(*F) int) []F {
	if len(fits) == 1 || count(&fits[0]) == count(&fits[1]) {
		return fits
	}
	if count(&fits[0]) > count(&fits[1]) {
		return fits[:1]
	}
	return fits[1:]
}

func (s *survey) bestNumbers() []numberFit {
	return best(s.numbers, func(f *numberFit) int { return f.count })
}

func (s *survey) bestMoments() []momentFit {
	return best(s.moments, func(f *momentFit) int { return f.count })
}
