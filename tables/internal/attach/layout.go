package attach

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// sampleRows is how far into a file the separator and the header are sought.
const sampleRows = 100

// findHeader gives the row that names the columns, or the zero row if there is none.
func (r *report) findHeader(memory *scratch) (row, error) {
	if r.named || r.opts.header == noHeader {
		return row{}, nil
	}
	head, err := r.rowsFrom(r.opts.header, 2*sampleRows, memory)
	switch {
	case err != nil:
		return row{}, err
	case r.opts.header != 0 && (len(head) == 0 || head[0].number != r.opts.header):
		return row{}, fmt.Errorf("?header=%d: that row is empty", r.opts.header)
	case r.opts.header != 0:
		return head[0], nil
	case len(head) == 0:
		return row{}, errEmpty
	}
	header, err := headerRow(head)
	if err != nil {
		return row{}, err
	}
	return head[header], checkHeaderIsNoValue(head, header, r.opts.format)
}

// headerRow finds the row of column names among the first rows, below any title.
func headerRow(rows []row) (int, error) {
	// Start from the first of the fullest rows. It is a data row if the header
	// leaves a column unnamed, or if it has too many fields.
	header, most := 0, 0
	for i := range min(len(rows), sampleRows) {
		if n := len(rows[i].filled()); n > most {
			header, most = i, n
		}
	}
	// In a single column, only the blank row after it tells a title.
	if most == 1 && len(rows) > 1 && rows[1].number > rows[0].number+1 && !isValue(rows[1].label()) {
		return 0, eitherHeader(rows[0], rows[1])
	}
	if overlong(rows, header) {
		usual := rows[header-1].width
		header = slices.IndexFunc(rows, func(r row) bool { return r.width == usual })
	}
	for header > 0 && len(rows[header-1].filled()) > 1 && slices.ContainsFunc(rows[header].cells, isValue) {
		header--
	}
	names := rows[header].cells
	// A share, such as 25%, often names a column.
	if at := slices.IndexFunc(names, func(name string) bool { return isValue(name) && !strings.HasSuffix(name, "%") }); at >= 0 {
		return 0, valueInHeader(rows[header], names[at])
	}
	// What stands above it must be a title, a comment, or labelled details that
	// a blank row sets apart.
	apart := false
	for i := header - 1; i >= 0; i-- {
		apart = apart || rows[i+1].number > rows[i].number+1
		if above := rows[i].filled(); len(above) > 1 && !strings.HasPrefix(above[0], "#") && (!apart || len(above) > 2 || isValue(above[0])) {
			for i > 0 && slices.ContainsFunc(rows[i].cells, isValue) && len(rows[i-1].filled()) > 1 {
				i--
			}
			return 0, eitherHeader(rows[i], rows[header])
		}
	}
	return header, nil
}

func eitherHeader(a, b row) error {
	return fmt.Errorf("either row %d or row %d may name the columns; add ?header=%[1]d or ?header=%[2]d", a.number, b.number)
}

// overlong tells a row with a stray separator: it has more fields than the
// rows on either side, which agree.
func overlong(rows []row, i int) bool {
	if i == 0 || rows[i-1].width <= 1 {
		return false
	}
	other := i + 1
	if other == len(rows) {
		other = i - 1
	}
	return rows[i].width > rows[i-1].width && rows[i-1].width == rows[other].width
}

// isValue tells a number or a date from what could be a column's name.
func isValue(text string) bool { return !isWord(text) && (isNumber(text) || isMoment(text)) }

func isNumber(text string) bool {
	var n number
	return n.parse(text, '.') || n.parse(text, ',')
}

func isMoment(text string) bool {
	var m moment
	return m.parse(text, dayFirst) || m.parse(text, monthFirst)
}

// widths refuses rows of a separated file whose values may have slid into other columns.
type widths struct {
	// want is the header's width or, without a header, the first row's.
	want int
	// used is how many columns there are up to the last with a name or a value.
	used int
	// firsts has the first row of each width, in order.
	firsts []firstOfWidth
}

type firstOfWidth struct {
	width int
	label cell
}

// check takes the next rows.
func (w *widths) check(rows []row) error {
	narrowest, last := allFields, 0
	for i := range rows {
		width := int(rows[i].width)
		if width != last && !slices.ContainsFunc(w.firsts, func(f firstOfWidth) bool { return f.width == width }) {
			w.firsts = append(w.firsts, firstOfWidth{width, cell{rows[i].number, strings.Clone(rows[i].label())}})
		}
		w.want, w.used, last = cmp.Or(w.want, width), max(w.used, len(rows[i].cells)), width
	}
	for _, f := range w.firsts {
		narrowest = min(narrowest, f.width)
	}
	// Separators at the end of the header, or of every row, add no column.
	least, most := min(w.want, w.used), w.want
	if w.used <= w.want {
		most = max(w.want, narrowest)
	}
	for _, f := range w.firsts {
		switch number := f.label.row; {
		case f.width > most:
			return fmt.Errorf("row %d has %d fields where %d are expected; put quotes around values that hold the separator", number, f.width, w.want)
		case f.width < least:
			return fmt.Errorf("row %d has %d of %d fields, and begins %s; complete it or, if the data ends above it, add ?rows=-%d", number, f.width, w.want, quoted(f.label.text), number-1)
		}
	}
	return nil
}

// columnNames gives each column a distinct name. It counts each name's repeats, so that the next suffix needs no search.
type columnNames map[string]int

// add takes the name that a file gives to the column at some place.
func (uses columnNames) add(given string, place int) (name string) {
	base := strings.Clone(strings.Join(strings.Fields(composed(given)), " "))
	if base == "" {
		base = fmt.Sprintf("col_%d", place+1)
	}
	key := strings.ToLower(base)
	for name = base; uses[strings.ToLower(name)] > 0; {
		uses[key]++
		name = fmt.Sprintf("%s_%d", base, uses[key])
	}
	uses[strings.ToLower(name)] = 1
	return name
}
