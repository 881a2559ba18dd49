package attach

import (
	"cmp"
	"math"
	"slices"
	"strings"
)

// survey is what one pass over a column shows: how well it reads as numbers
// under each decimal mark, and as dates in each order. Those of consecutive pieces can be joined.
type survey struct {
	native bool // as in report
	// used tells that any cell is filled, and longest is the length of the longest.
	used    bool
	longest int
	// values counts the cells that are neither NULL nor a placeholder, and first is the first of them.
	values   int
	first    cell
	booleans fit
	numbers  []numberFit
	moments  []momentFit
	sum      sum
	// afterMoment belongs to add.
	afterMoment bool
}

// cell is the first cell of some kind, kept for a message. Its row is 0 while there is none.
type cell struct {
	row  int
	text string
}

func (c *cell) note(row int, text string) {
	if c.row == 0 {
		*c = cell{row, strings.Clone(text)}
	}
}

func (c *cell) noteIf(holds bool, row int, text string) {
	if holds {
		c.note(row, text)
	}
}

func (c *cell) join(other cell) {
	if c.row == 0 || other.row != 0 && other.row < c.row {
		*c = other
	}
}

func (c cell) found() bool { return c.row != 0 }

// fit tells how many cells a way of reading suits, and the first that it does not.
type fit struct {
	count  int
	misfit cell
}

func (f *fit) note(row int, text string, suits bool) {
	if suits {
		f.count++
	} else {
		f.misfit.note(row, text)
	}
}

func (f *fit) join(later fit) {
	f.count += later.count
	f.misfit.join(later.misfit)
}

func (f *fit) suitsAll() bool { return !f.misfit.found() }

type numberFit struct {
	fit
	mark         byte
	whole, scale int
	// significant is the most digits that a value has, without its exponent.
	significant int
	unit        string
	// An earlier piece may have settled on another unit. For that case, withUnit has the count
	// and the first of the cells with this one, and otherUnits counts those that were refused.
	withUnit   fit
	otherUnits map[string]int
	// bare is the first number other than 0 with no unit, and marked the first whose value depends on the mark.
	bare, marked cell

	// scales has a bit for each length of fraction, and padded tells that a longer one ends in 0.
	scales uint64
	padded bool
	// notSerial is set by a number that a spreadsheet gives to no day of 1970 to 2099.
	notSerial bool

	measure, code, negative, fractional, overInt64, overUint64 bool
}

type momentFit struct {
	fit
	order     dateOrder
	precision int
	// epoch is the start of 1970, with a zone.
	ordered, shortYear, zoned, zoneless, epoch cell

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

func isNullSpelling(text string) bool { return text == nullSpellings[0] || text == nullSpellings[1] }

func newSurvey(dates dateOrder, native bool) survey {
	s := survey{native: native, numbers: []numberFit{{mark: '.'}, {mark: ','}}, moments: []momentFit{{order: dayFirst}, {order: monthFirst}}}
	if dates == dayFirst || dates == monthFirst || dates == yearFirst {
		s.moments = []momentFit{{order: dates}}
	}
	return s
}

// survey gives one for each column of the rows.
func (r *report) survey(rows []row) []survey {
	surveys := make([]survey, columnCount(rows))
	for column := range surveys {
		surveys[column] = newSurvey(r.opts.dates, r.native)
	}
	for i := range rows {
		for column := range rows[i].cells {
			text, ok := rows[i].at(column)
			if !ok {
				continue
			}
			s := &surveys[column]
			if s.used, s.longest = true, max(s.longest, len(text)); !r.isNull(text) {
				s.add(rows[i].number, text)
			}
		}
	}
	return surveys
}

// isNull tells the cells that a column of numbers or dates has as NULL.
func (r *report) isNull(text string) bool {
	return isPlaceholder(text) || !r.named && isNullSpelling(text) || slices.Contains(r.opts.nulls, text)
}

// add takes a cell that is not NULL. No text is both a number and a date, so that which the last cell was is tried first.
func (s *survey) add(row int, text string) {
	s.values++
	s.first.note(row, text)
	s.booleans.note(row, text, len(text) == 4 && strings.EqualFold(text, "true") || len(text) == 5 && strings.EqualFold(text, "false"))
	isNumber, isMoment := false, false
	switch {
	case isWord(text):
	case s.afterMoment:
		isMoment = s.addMoment(row, text)
		isNumber = !isMoment && s.addNumber(row, text)
	default:
		isNumber = s.addNumber(row, text)
		isMoment = !isNumber && s.addMoment(row, text)
	}
	for i := 0; i < len(s.numbers) && !isNumber; i++ {
		s.numbers[i].misfit.note(row, text)
	}
	for i := 0; i < len(s.moments) && !isMoment; i++ {
		s.moments[i].misfit.note(row, text)
	}
	s.afterMoment = isMoment
}

// isWord is a quick test that is true for most text, and for no number or date. Before its digits, a
// value can have only a month's name, or a currency, whose second letter is not a small one.
func isWord(text string) bool {
	if len(text) < 2 || (text[0]|0x20)-'a' >= 26 || text[1]-'a' >= 26 {
		return false
	}
	letters, _ := leadingLetters(text)
	return monthNamed(letters) == 0
}

// addNumber tells whether a cell is a number under either mark.
func (s *survey) addNumber(row int, text string) bool {
	var n number
	values := [2]float64{math.NaN(), math.NaN()}
	isPoint := n.parse(text, '.')
	marked := (!isPoint || n.measure) && (strings.IndexByte(text, '.') >= 0 || strings.IndexByte(text, ',') >= 0)
	if isPoint {
		values[0] = n.approximate()
	}
	s.numbers[0].take(row, text, &n, isPoint, marked, values[0])
	isComma := isPoint
	if values[1] = values[0]; marked {
		// Only three digits after a point could be thousands, and not where the format has numbers of its own.
		mayBeComma := !isPoint || n.fraction == "" || len(n.fraction) == 3 && (!s.native || n.unit != "")
		if isComma, values[1] = mayBeComma && n.parse(text, ','), math.NaN(); isComma {
			values[1] = n.approximate()
		}
	}
	s.numbers[1].take(row, text, &n, isComma, marked, values[1])
	if isPoint || isComma {
		s.sum.add(values[0], values[1])
	}
	return isPoint || isComma
}

func (f *numberFit) take(row int, text string, n *number, isNumber, marked bool, value float64) {
	if f.note(row, text, isNumber && f.add(row, text, n)); isNumber {
		f.marked.noteIf(marked, row, text)
		f.notSerial = f.notSerial || value < 25569 || value > 73050
	}
}

// addMoment tells whether a cell is a date in any order.
func (s *survey) addMoment(row int, text string) (inAnyOrder bool) {
	var m moment
	var isMoment bool
	for i := range s.moments {
		f := &s.moments[i]
		if i == 0 || m.ordered {
			isMoment = m.parse(text, f.order)
		}
		if f.note(row, text, isMoment); isMoment {
			f.add(row, text, &m)
			inAnyOrder = true
		}
	}
	return inAnyOrder
}

// join adds the survey of the cells that follow.
func (s *survey) join(later *survey) {
	s.used, s.longest, s.values = s.used || later.used, max(s.longest, later.longest), s.values+later.values
	s.first.join(later.first)
	s.booleans.join(later.booleans)
	s.sum.include(later.sum)
	for i := range later.numbers {
		s.numbers[i].join(later.numbers[i])
	}
	for i := range later.moments {
		s.moments[i].join(later.moments[i])
	}
}

// add refuses an amount in a second unit.
func (f *numberFit) add(row int, text string, n *number) bool {
	if n.unit != "" {
		if f.unit != "" && f.unit != n.unit {
			if f.otherUnits == nil {
				f.otherUnits = map[string]int{}
			}
			f.otherUnits[n.unit]++
			return false
		}
		f.unit, f.withUnit.count = n.unit, f.withUnit.count+1
		f.withUnit.misfit.note(row, text)
	} else if !f.bare.found() && strings.Trim(n.whole+n.fraction, "0") != "" {
		f.bare.note(row, text)
	}
	if n.fraction != "" {
		f.padded = f.padded || len(n.fraction) > 1 && strings.HasSuffix(n.fraction, "0")
		f.scales |= 1 << min(len(n.fraction), 63)
	}
	whole, scale := n.digits()
	f.whole, f.scale = max(f.whole, whole), max(f.scale, scale)
	f.significant = max(f.significant, len(n.whole)+len(n.fraction))
	f.measure = f.measure || n.measure
	f.code = f.code || n.code
	f.negative = f.negative || n.negative
	f.fractional = f.fractional || n.exponent != 0 || n.fraction != "" && n.fraction != "0"
	if whole > 18 {
		magnitude, ok := n.magnitude()
		f.overUint64 = f.overUint64 || !ok
		f.overInt64 = f.overInt64 || !ok || magnitude > math.MaxInt64 && (!n.negative || magnitude > -math.MinInt64)
	}
	return true
}

func (f *numberFit) join(later numberFit) {
	f.fit.join(later.fit)
	if f.unit = cmp.Or(f.unit, later.unit); f.unit != later.unit {
		f.fit.join(fit{later.otherUnits[f.unit] - later.withUnit.count, later.withUnit.misfit})
	}
	f.bare.join(later.bare)
	f.marked.join(later.marked)
	f.whole, f.scale, f.significant = max(f.whole, later.whole), max(f.scale, later.scale), max(f.significant, later.significant)
	f.scales, f.padded, f.notSerial = f.scales|later.scales, f.padded || later.padded, f.notSerial || later.notSerial
	f.measure, f.code, f.negative = f.measure || later.measure, f.code || later.code, f.negative || later.negative
	f.fractional, f.overInt64, f.overUint64 = f.fractional || later.fractional, f.overInt64 || later.overInt64, f.overUint64 || later.overUint64
}

func (f *momentFit) add(row int, text string, m *moment) {
	f.precision = max(f.precision, m.precision)
	f.timed = f.timed || m.timed
	f.tooFine = f.tooFine || m.tooFine
	f.ordered.noteIf(m.ordered, row, text)
	f.shortYear.noteIf(m.shortYear, row, text)
	f.zoned.noteIf(m.zoned, row, text)
	f.zoneless.noteIf(!m.zoned, row, text)
	f.epoch.noteIf(m.zoned && m.date.Year <= 1970 && m.time().UnixMicro() == 0, row, text)
}

func (f *momentFit) join(later momentFit) {
	f.fit.join(later.fit)
	f.precision, f.timed, f.tooFine = max(f.precision, later.precision), f.timed || later.timed, f.tooFine || later.tooFine
	f.ordered.join(later.ordered)
	f.shortYear.join(later.shortYear)
	f.zoned.join(later.zoned)
	f.zoneless.join(later.zoneless)
	f.epoch.join(later.epoch)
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
