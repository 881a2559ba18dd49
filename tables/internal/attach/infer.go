package attach

import (
	"cmp"
	"fmt"
	"math/bits"
	"slices"
	"strings"
)

// inference decides the types of a report's columns. A file is written in one
// locale, so a column that shows the decimal mark or the order of dates
// settles it for those that do not.
type inference struct {
	*inspection
	marks  []byte
	orders []dateOrder
}

// inferColumns names the columns and gives each a reading. It drops those that have neither a name nor a value.
func (n *inspection) inferColumns() (columns []column, _ error) {
	in, distinct := inference{inspection: n}, columnNames{}
	var names []string
	for place := range n.surveys {
		name, _ := n.header.at(place)
		if n.named {
			name = n.keys[place].name
		} else if name == "" && !n.surveys[place].used {
			continue
		}
		c := column{Name: distinct.add(name, place), Place: place, Nulls: n.opts.nulls}
		switch {
		case n.opts.keepsText(c.Name):
			c.Reading = reading{Form: asText, Length: n.surveys[place].longest}
		case n.named && n.keys[place].documents:
			c.Reading.Form = asJSON
		default:
			if in.learn(&n.surveys[place]); !n.named {
				c.Nulls = slices.Concat(nullSpellings, c.Nulls)
			}
		}
		columns, names = append(columns, c), append(names, c.Name)
	}
	if columns == nil {
		return nil, errEmpty
	}
	err := n.opts.checkColumns(names)
	for i := 0; i < len(columns) && err == nil; i++ {
		if c := &columns[i]; c.Reading.Form == undecided {
			c.Reading, err = in.decide(c, &n.surveys[c.Place])
		}
	}
	return columns, err
}

func (in *inference) learn(s *survey) {
	if fits := s.bestNumbers(); len(fits) == 1 && fits[0].suitsAll() && !fits[0].code && !slices.Contains(in.marks, fits[0].mark) {
		in.marks = append(in.marks, fits[0].mark)
	}
	if fits := s.bestMoments(); len(fits) == 1 && fits[0].suitsAll() && !slices.Contains(in.orders, fits[0].order) {
		in.orders = append(in.orders, fits[0].order)
	}
}

// decide leaves a column as text unless all of it reads as numbers or as
// dates. If nearly all of it does, text would sum and sort wrongly without a
// word, so the user is asked.
func (in *inference) decide(c *column, s *survey) (r reading, err error) {
	numbers, moments := s.bestNumbers(), s.bestMoments()
	n, m := numbers[0], moments[0]
	switch {
	case s.values == 0 || n.code || m.tooFine:
	case s.booleans.suitsAll():
		r.Form = asBoolean
	case s.booleans.count*10 >= s.values*9 || in.sheet != "" && s.booleans.count*2 > s.values:
		err = c.misfit(s.booleans.misfit, "truth values", "")
	case n.suitsAll():
		r, err = in.numbers(c, s, numbers)
	case m.suitsAll():
		r, err = in.moments(c, moments)
	case n.measure && n.count*2 >= s.values || n.count*10 >= s.values*9:
		err = c.misfit(n.misfit, "numbers", n.unit)
	case m.count*2 > s.values:
		err = c.misfit(m.misfit, "dates", "")
	}
	if r.Form != undecided || err != nil {
		return r, err
	}
	if lists(in.opts.numbers, c.Name) && s.values > 0 {
		return r, c.problem(cmp.Or(n.misfit, s.first), "cannot be read as a number without loss; leave the column out of ?number")
	}
	return reading{Form: asText, Length: s.longest}, nil
}

func (in *inference) numbers(c *column, s *survey, fits []numberFit) (reading, error) {
	f := fits[0]
	if len(fits) == 2 && f.marked.found() {
		marks := in.marks
		if in.opts.mark != 0 {
			marks = []byte{in.opts.mark}
		} else if in.separator == ',' && !strings.Contains(f.marked.text, ",") && !slices.Contains(marks, '.') {
			// Commas between the fields speak for decimal points.
			marks = append([]byte{'.'}, marks...)
		}
		if len(marks) != 1 {
			return reading{}, c.problem(f.marked, "may have a decimal mark or a thousands separator; add ?decimal=point or ?decimal=comma")
		}
		f = fits[strings.IndexByte(".,", marks[0])]
	}
	if f.unit == percent && f.bare.found() && !lists(in.opts.numbers, c.Name) {
		return reading{}, c.problem(f.bare, fmt.Sprintf("has no %% as other rows do; correct it, or add ?number=%s if 1 is 100%%, or ?text=%[1]s", c.Name))
	}
	if isText, err := in.holdsVersions(c, f); isText || err != nil {
		return reading{}, err
	}
	if f.whole != 5 || f.notSerial || in.opts.dates == notSerial || !namedLikeDate(c.Name) {
		return numberReading(f), nil
	}
	if in.opts.dates != serialDays {
		return reading{}, c.problem(s.first, "may be a spreadsheet's serial number for a date; add ?dates=serial if so, or ?dates=number if not")
	}
	dates := newSurvey(yearFirst, true)
	err := in.eachValue(c.Place, func(row int, text string) error {
		dates.add(row, serialDate(text, f.mark))
		return nil
	})
	r := momentReading(dates.moments[0])
	r.Order, r.Mark = serialDays, f.mark
	return r, err
}

func serialDate(text string, mark byte) string {
	days, _ := parseFloat(text, mark)
	return spreadsheetTime(serialTime(days, false))
}

var (
	versionWords = wordSet("version versions ver release revision rev build firmware section chapter clause paragraph wbs")
	amountWords  = wordSet("amount price cost fee total sum balance paid net gross tax rate revenue salary weight")
)

// holdsVersions tells whether 1.10 and 1.1 are different things in a column, as its name may show.
// If the name shows nothing and two values differ only so, the user is asked.
func (in *inference) holdsVersions(c *column, f numberFit) (bool, error) {
	declaredNumbers := in.named && !in.keys[c.Place].strings
	if declaredNumbers || !f.padded || bits.OnesCount64(f.scales) < 2 || f.unit != "" || f.negative || lists(in.opts.numbers, c.Name) {
		return false, nil
	}
	if hasWord(c.Name, versionWords) || strings.HasSuffix(c.Name, "Version") {
		return true, nil
	}
	if hasWord(c.Name, amountWords) {
		return false, nil
	}
	const entryCost = 96
	// lengths has the length of the first spelling of each value.
	lengths, memory := map[string]int{}, scratch{meter: &meter{ctx: in.ctx}}
	defer memory.release()
	return false, in.eachValue(c.Place, func(row int, text string) error {
		if strings.IndexByte(text, f.mark) < 0 {
			return nil
		}
		value := strings.TrimRight(text, "0")
		if length := lengths[value]; length == 0 {
			lengths[strings.Clone(value)] = len(text)
		} else if length != len(text) {
			return c.problem(cell{row, text}, fmt.Sprintf("is the same number as %s, but may be another version or code; add ?text=%s if so, or ?number=%[2]s if not",
				quoted(value+strings.Repeat("0", length-len(value))), c.Name))
		}
		if err := memory.resize(len(lengths) * entryCost); err != nil {
			return fmt.Errorf("column %s may hold versions such as 1.10: %w, or add ?number=%s or ?text=%[3]s", quoted(c.Name), err, c.Name)
		}
		return nil
	})
}

func namedLikeDate(name string) bool {
	words := strings.Split(identifier(name), "_")
	last := words[len(words)-1]
	return slices.Contains(words, "date") || slices.Contains([]string{"at", "on", "day", "datetime", "timestamp"}, last) || strings.HasSuffix(name, "Date")
}

func (in *inference) moments(c *column, fits []momentFit) (reading, error) {
	f := fits[0]
	if f.shortYear.found() && in.opts.dates != f.order {
		return reading{}, c.problem(f.shortYear, "does not show which part is the year; add ?dates=dmy, ?dates=mdy or ?dates=ymd, or ?text="+c.Name+" if it is no date")
	}
	if len(fits) == 2 && f.ordered.found() {
		if len(in.orders) != 1 {
			return reading{}, c.problem(f.ordered, "may have the day or the month first; add ?dates=dmy or ?dates=mdy")
		}
		f.order = in.orders[0]
	}
	if f.zoned.found() && f.zoneless.found() {
		return reading{}, c.problem(f.zoneless, fmt.Sprintf("has no time zone, but row %d has one; give it one, or add ?text=%s", f.zoned.row, c.Name))
	}
	if f.epoch.found() {
		return reading{}, c.startOf1970(f.epoch)
	}
	return momentReading(f), nil
}

func (c *column) startOf1970(at cell) error {
	return c.problem(at, fmt.Sprintf("is the start of 1970, which a TIMESTAMP cannot hold; add ?null=%s to read it as NULL, or ?text=%s", at.text, c.Name))
}

func (c *column) misfit(at cell, kind, unit string) error {
	if unit != "" {
		kind = "amounts in " + unit
	}
	return c.problem(at, fmt.Sprintf("is not like the column's other %s; correct it, or add ?null=VALUE to read it as NULL, ?rows=FIRST-LAST to leave out rows that are not data, or ?text=%s to read the column as text", kind, c.Name))
}

func (c *column) problem(at cell, what string) error {
	return fmt.Errorf("row %d, column %s: %s %s", at.row, quoted(c.Name), quoted(at.text), what)
}
