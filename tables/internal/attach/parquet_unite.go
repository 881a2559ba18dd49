package attach

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/binlogsql/binlogsql/internal/sqltype"
)

// unite gives the table each column that any file has, and then one for each key of the folders.
func (t *parquetTable) unite(l *loader) error {
	var names []string
	var firsts []*parquetFile // The first file with each column.
	places := map[string]int{}
	// placeOf adds the column if it is new, and gives the file a source for each column so far.
	placeOf := func(name string, file *parquetFile) int {
		place, known := places[strings.ToLower(name)]
		if !known {
			place, places[strings.ToLower(name)] = len(names), len(names)
			t.columns, names, firsts = append(t.columns, column{Name: name, Place: place, Nulls: l.opts.nulls}), append(names, name), append(firsts, file)
		}
		for len(file.sources) < len(names) {
			file.sources = append(file.sources, columnSource{constant: sqltype.NullValue})
		}
		return place
	}
	for _, file := range t.files {
		distinct := columnNames{}
		for i, f := range file.fields {
			place := placeOf(distinct.add(f.name, i), file)
			c, own := &t.columns[place], f.reading()
			if l.opts.keepsText(c.Name) && own.Form != asBytes {
				own = anyText
			}
			united, fits := c.Reading.unite(own)
			if !fits {
				return fmt.Errorf("column %s is %s in %s, but %s in %s; add ?text=%s to read it as text",
					quoted(c.Name), c.Reading.typ(), firsts[place].name, own.typ(), file.name, c.Name)
			}
			c.Reading, file.sources[place].field = united, f
		}
		if len(names) > maxColumns {
			return errTooWide
		}
	}
	for _, file := range t.files {
		for i, key := range file.keys {
			placeOf(columnNames{}.add(key.name, i), file)
		}
	}
	const sourceCost = 48
	if len(names) > maxColumns {
		return errTooWide
	} else if len(names) == 0 {
		return errEmpty
	} else if err := l.take(len(t.files) * len(names) * sourceCost); err != nil {
		return err
	}
	// Now that all columns are known, each file gets a source for each, and those that its folders give get their values.
	keys := map[int][]*columnSource{}
	for _, file := range t.files {
		placeOf(names[0], file)
		for i, key := range file.keys {
			place := placeOf(columnNames{}.add(key.name, i), file)
			if source := &file.sources[place]; source.field == nil && key.value != hiveNull && !slices.Contains(l.opts.nulls, key.value) {
				if source.constant.IsNull() {
					keys[place] = append(keys[place], source)
				}
				source.constant = sqltype.TextValue(key.value)
			}
		}
	}
	for place := range t.columns {
		if err := t.columns[place].addKeys(keys[place], l.opts); err != nil {
			return err
		}
	}
	return l.opts.checkColumns(names)
}

// addKeys types the values that folders give a column, which are text so far. They are numbers or
// dates if all are written as Hive writes those.
func (c *column) addKeys(sources []*columnSource, opts options) error {
	all := func(holds func(string) bool) bool {
		return !opts.keepsText(c.Name) && !slices.ContainsFunc(sources, func(s *columnSource) bool { return !holds(s.constant.Text) })
	}
	own := reading{Form: asText}
	switch {
	case len(sources) == 0:
		own.Form = undecided
	case c.Reading.Form == asText:
	case all(func(text string) bool {
		n, _ := strconv.ParseInt(text, 10, 64)
		return strconv.FormatInt(n, 10) == text
	}):
		own = reading{Form: asInteger, Mark: '.'}
	case all(func(text string) bool {
		day, err := time.Parse(time.DateOnly, text)
		return err == nil && day.Year() > 0
	}):
		own = reading{Form: asDate, Order: yearFirst}
	}
	united, fits := c.Reading.unite(own)
	if !fits {
		return fmt.Errorf("column %s is %s in some files, but %s in the folders of others; add ?text=%s to read it as text", quoted(c.Name), c.Reading.typ(), own.typ(), c.Name)
	}
	if c.Reading = united; united.Form == undecided {
		c.Reading.Form = asText
	}
	for _, s := range sources {
		s.constant = c.Reading.value(s.constant.Text)
	}
	return nil
}

// unite gives a reading for the values of both, if there is one that changes none of them.
func (r reading) unite(other reading) (_ reading, fits bool) {
	a, b := r, other
	if a.Form > b.Form {
		a, b = b, a
	}
	digits := map[form]int{asInteger: 19, asUnsigned: 20, asDecimal: a.Length}
	switch {
	case a.Form == undecided, a.Form == asDate && b.Form == asDatetime, a.Form == asText && b.Form == asBytes:
		return b, true
	case a.Form == asText && b.Form == asJSON:
		return anyText, true
	case a.Form == asInteger && b.Form == asDouble: // As pandas writes integers where one is missing.
		return b, true
	case a.Form == asInteger && b.Form == asUnsigned:
		return reading{Form: asDecimal, Length: digits[asUnsigned], Mark: '.'}, true
	case b.Form == asDecimal && a.Form >= asInteger:
		b.Length, b.Scale = max(digits[a.Form], b.Length), max(a.Scale, b.Scale)
		return b, b.Length+b.Scale <= sqltype.MaxPrecision
	}
	b.Length, b.Scale = max(a.Length, b.Length), max(a.Scale, b.Scale)
	return b, a.Form == b.Form
}
