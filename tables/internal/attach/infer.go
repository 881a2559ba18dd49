package attach

import (
	"fmt"
	"math/bits"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sync/errgroup"
)

// inference decides the types of a grid's columns. A file is written in one
// locale, so a column that shows the decimal mark or the order of dates
// settles it for those that do not.
type inference struct {
	grid   *grid
	opts   options
	marks  []byte
	orders []dateOrder
}

// inferTypes gives a reading to each column whose format declares none.
func (g *grid) inferTypes(opts options) error {
	for option, names := range map[string][]string{"text": opts.text, "number": opts.numbers} {
		for _, name := range names {
			if name != "*" && !slices.ContainsFunc(g.columns, func(c *column) bool { return strings.EqualFold(c.name, name) }) {
				return fmt.Errorf("?%s=%s: there is no such column", option, name)
			}
		}
	}
	surveys := make([]*survey, len(g.columns))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, c := range g.columns {
		group.Go(func() error {
			if err := g.meter.ctx.Err(); err != nil {
				return err
			}
			nulls := opts.nulls
			if !g.named && !opts.keepsText(c.name) {
				nulls = slices.Concat(nullSpellings, nulls)
			}
			for _, null := range nulls {
				if strings.Contains(c.text.String(), null) {
					c.nullify(func(text string) bool { return text == null })
				}
			}
			if opts.keepsText(c.name) && !c.binary() {
				c.reading = textReading(&c.cells)
			} else if c.value == nil {
				surveys[i] = surveyColumn(&c.cells, opts.dates, g.native)
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	in := inference{grid: g, opts: opts}
	for _, s := range surveys {
		if s != nil {
			in.learn(s)
		}
	}
	for i, c := range g.columns {
		if surveys[i] == nil {
			continue
		}
		if err := in.decide(c, surveys[i]); err != nil {
			return err
		}
	}
	return nil
}

func (c *cells) nullify(isNull func(string) bool) {
	for row, text := range c.all {
		if isNull(text) {
			c.setNull(row)
		}
	}
}

func (in *inference) learn(s *survey) {
	if fits := s.bestNumbers(); len(fits) == 1 && fits[0].misfit < 0 && !fits[0].code && !slices.Contains(in.marks, fits[0].mark) {
		in.marks = append(in.marks, fits[0].mark)
	}
	if fits := s.bestMoments(); len(fits) == 1 && fits[0].misfit < 0 && !slices.Contains(in.orders, fits[0].order) {
		in.orders = append(in.orders, fits[0].order)
	}
}

// decide leaves a column as text unless all of it reads as numbers or as
// dates. If nearly all of it does, text would sum and sort wrongly without a
// word, so the user is asked.
func (in *inference) decide(c *column, s *survey) (err error) {
	numbers, moments := s.bestNumbers(), s.bestMoments()
	n, m := numbers[0], moments[0]
	switch {
	case s.values == 0 || n.code || m.tooFine:
	case s.booleans.misfit < 0:
		c.reading = booleanReading()
	case s.booleans.count*10 >= s.values*9 || in.grid.sheet != "" && s.booleans.count*2 > s.values:
		err = in.misfit(c, s.booleans.misfit, "truth values", "")
	case n.misfit < 0:
		c.reading, err = in.numbers(c, numbers)
	case m.misfit < 0:
		c.reading, err = in.moments(c, moments)
	case n.measure && n.count*2 > s.values || n.count*10 >= s.values*9:
		err = in.misfit(c, n.misfit, "numbers", n.unit)
	case m.count*2 > s.values:
		err = in.misfit(c, m.misfit, "dates", "")
	}
	if c.value == nil && err == nil && lists(in.opts.numbers, c.name) && s.values > 0 {
		for row := range c.all {
			return in.grid.problem(c, max(row, n.misfit), "cannot be read as a number without loss; leave the column out of ?number")
		}
	}
	if c.value == nil {
		c.reading = textReading(&c.cells)
	} else if s.placeholders {
		c.nullify(isPlaceholder)
	}
	return err
}

func (in *inference) numbers(c *column, fits []numberFit) (reading, error) {
	f := fits[0]
	if len(fits) == 2 && f.marked >= 0 {
		text, _ := c.at(f.marked)
		marks := in.marks
		if in.opts.mark != 0 {
			marks = []byte{in.opts.mark}
		} else if in.grid.commas && !strings.Contains(text, ",") && !slices.Contains(marks, '.') {
			marks = append([]byte{'.'}, marks...)
		}
		if len(marks) != 1 {
			return reading{}, in.grid.problem(c, f.marked, "may have a decimal mark or a thousands separator; add ?decimal=point or ?decimal=comma")
		}
		f = fits[strings.IndexByte(".,", marks[0])]
	}
	if f.unit == percent && f.bare >= 0 && !lists(in.opts.numbers, c.name) {
		return reading{}, in.grid.problem(c, f.bare, fmt.Sprintf("has no %% as other rows do; correct it, or add ?number=%s if 1 is 100%%, or ?text=%[1]s", c.name))
	}
	if isText, err := in.holdsVersions(c, f); isText || err != nil {
		return reading{}, err
	}
	if f.whole != 5 || in.opts.dates == notSerial || !holdsSerialDays(c, f.mark) {
		return numberReading(f), nil
	}
	if in.opts.dates != serialDays {
		for row := range c.all {
			return reading{}, in.grid.problem(c, row, "may be a spreadsheet's serial number for a date; add ?dates=serial if so, or ?dates=number if not")
		}
	}
	if err := in.grid.meter.take(withSlack(c.count() * (len(dateTimeLayout) + cellCost))); err != nil {
		return reading{}, err
	}
	c.cells = serialDates(&c.cells, f.mark)
	return in.moments(c, surveyColumn(&c.cells, yearFirst, true).bestMoments())
}

func serialDates(c *cells, mark byte) cells {
	dates := newCells()
	for row := range c.count() {
		text, _ := c.at(row)
		if days, ok := parseFloat(text, mark); ok {
			dates.add(spreadsheetTime(serialTime(days, false)))
		} else {
			dates.addNull()
		}
	}
	return dates
}

var (
	versionWords = wordSet("version versions ver release revision rev build firmware section chapter clause paragraph wbs")
	amountWords  = wordSet("amount price cost fee total sum balance paid net gross tax rate revenue salary weight")
)

// holdsVersions tells whether 1.10 and 1.1 are different things in a column, as its name may show.
// If the name shows nothing and two values differ only so, the user is asked.
func (in *inference) holdsVersions(c *column, f numberFit) (bool, error) {
	if c.numeric || !f.padded || bits.OnesCount64(f.scales) < 2 || f.unit != "" || f.negative || lists(in.opts.numbers, c.name) {
		return false, nil
	}
	if hasWord(c.name, versionWords) || strings.HasSuffix(c.name, "Version") {
		return true, nil
	}
	if hasWord(c.name, amountWords) {
		return false, nil
	}
	const entryCost = 80
	spellings, memory := map[string]string{}, scratch{meter: in.grid.meter}
	defer memory.release()
	for row, text := range c.all {
		if strings.IndexByte(text, f.mark) < 0 {
			continue
		}
		value := strings.TrimRight(text, "0")
		if other := spellings[value]; other != "" && other != text {
			return false, in.grid.problem(c, row, fmt.Sprintf("is the same number as %s, but may be another version or code; add ?text=%s if so, or ?number=%[2]s if not", quoted(other), c.name))
		}
		spellings[value] = text
		if err := memory.resize(len(spellings) * entryCost); err != nil {
			return false, err
		}
	}
	return false, nil
}

// holdsSerialDays tells whether a column is named like a date and holds only
// numbers that a spreadsheet gives to the days of 1970 to 2099.
func holdsSerialDays(c *column, mark byte) bool {
	words := strings.Split(identifier(c.name), "_")
	last := words[len(words)-1]
	if !slices.Contains(words, "date") && last != "at" && last != "on" && !strings.HasSuffix(c.name, "Date") {
		return false
	}
	for _, text := range c.all {
		if days, ok := parseFloat(text, mark); ok && (days < 25569 || days > 73050) {
			return false
		}
	}
	return true
}

func parseFloat(text string, mark byte) (float64, bool) {
	var n number
	if !n.parse(text, mark) {
		return 0, false
	}
	// Most numbers are written as Go reads them, and need no respelling.
	if mark != '.' || strings.ContainsFunc(text, func(r rune) bool { return r != '.' && (r < '0' || r > '9') }) {
		text = n.String()
	}
	value, err := strconv.ParseFloat(text, 64)
	return value, err == nil
}

func (in *inference) moments(c *column, fits []momentFit) (reading, error) {
	f := fits[0]
	if f.shortYear >= 0 && in.opts.dates != f.order {
		return reading{}, in.grid.problem(c, f.shortYear, "does not show which part is the year; add ?dates=dmy, ?dates=mdy or ?dates=ymd, or ?text="+c.name+" if it is no date")
	}
	if len(fits) == 2 && f.ordered >= 0 {
		if len(in.orders) != 1 {
			return reading{}, in.grid.problem(c, f.ordered, "may have the day or the month first; add ?dates=dmy or ?dates=mdy")
		}
		f.order = in.orders[0]
	}
	if f.zoned >= 0 && f.zoneless >= 0 {
		return reading{}, in.grid.problem(c, f.zoneless, fmt.Sprintf("has no time zone, but row %d has one; give it one, or add ?text=%s", in.grid.numbers[f.zoned], c.name))
	}
	return momentReading(f), nil
}

func (in *inference) misfit(c *column, row int, kind, unit string) error {
	if unit != "" {
		kind = "amounts in " + unit
	}
	return in.grid.problem(c, row, fmt.Sprintf("is not like the column's other %s; correct it, or add ?null=VALUE to read it as NULL, ?rows=FIRST-LAST to leave out rows that are not data, or ?text=%s to read the column as text", kind, c.name))
}
