package attach

import (
	"fmt"
	"slices"
	"strings"
)

// sampleRows is how far into a file the separator and the header are sought.
const sampleRows = 100

// layOut names the columns and cuts the grid down to its data rows.
func (g *grid) layOut(opts options) error {
	if len(g.columns) == 0 {
		return errEmpty
	}
	if err := g.checkFormulas(opts); err != nil {
		return err
	}
	from, to, width := 0, g.rows(), 0
	if g.named && opts.header != 0 {
		return fmt.Errorf("?header is not for %s files, which name their columns", opts.format)
	}
	if !g.named && opts.header != noHeader {
		header, err := g.headerRow(opts.header)
		if err == nil && opts.header == 0 {
			err = g.checkHeaderIsNoValue(header, opts)
		}
		if err != nil {
			return err
		}
		for _, c := range g.columns {
			c.name, _ = c.at(header)
		}
		if from = header + 1; g.widths != nil {
			width = int(g.widths[header])
		}
	}
	first, _ := g.find(opts.firstRow)
	from = max(from, first)
	if opts.lastRow != 0 {
		last, exact := g.find(opts.lastRow)
		if exact {
			last++
		}
		to = max(from, last)
	}
	// A bound at the very last row can only be meant to keep that row.
	lastIsData := g.rows() > 0 && opts.lastRow == int(g.numbers[g.rows()-1]) && opts.totals == ""
	g.keep(from, to)
	if err := g.checkWidths(width); err != nil {
		return err
	}
	if !g.named {
		if err := g.checkLaterHeaders(opts); err != nil {
			return err
		}
	}
	// Programs write Parquet for programs, without totals.
	if opts.format != "parquet" || opts.totals != "" {
		if err := g.checkTotals(opts, lastIsData); err != nil {
			return err
		}
	}
	return g.nameColumns()
}

// headerRow finds the row of column names, below any title.
func (g *grid) headerRow(given int) (int, error) {
	if given != 0 {
		row, exact := g.find(given)
		if !exact {
			return 0, fmt.Errorf("?header=%d: that row is empty", given)
		}
		return row, nil
	}
	// Start from the first of the fullest rows. It is a data row if the header
	// leaves a column unnamed, or if it has too many fields.
	header, most := 0, 0
	for row := range min(g.rows(), sampleRows) {
		if n := len(g.filled(row)); n > most {
			header, most = row, n
		}
	}
	// In a single column, only the blank row after it tells a title.
	if most == 1 && g.rows() > 1 && g.numbers[1] > g.numbers[0]+1 && !isValue(g.filled(1)[0]) {
		return 0, g.eitherHeader(0, 1)
	}
	if g.overlong(header) {
		header = slices.Index(g.widths, g.widths[header-1])
	}
	for header > 0 && len(g.filled(header-1)) > 1 && slices.ContainsFunc(g.filled(header), isValue) {
		header--
	}
	names := g.filled(header)
	// A share, such as 25%, often names a column.
	if at := slices.IndexFunc(names, func(name string) bool { return isValue(name) && !strings.HasSuffix(name, "%") }); at >= 0 {
		return 0, g.valueInHeader(header, names[at])
	}
	// What stands above it must be a title, a comment, or labelled details that
	// a blank row sets apart.
	apart := false
	for row := header - 1; row >= 0; row-- {
		apart = apart || g.numbers[row+1] > g.numbers[row]+1
		if above := g.filled(row); len(above) > 1 && !strings.HasPrefix(above[0], "#") && (!apart || len(above) > 2 || isValue(above[0])) {
			for row > 0 && g.hasValue(row) && len(g.filled(row-1)) > 1 {
				row--
			}
			return 0, g.eitherHeader(row, header)
		}
	}
	return header, nil
}

func (g *grid) eitherHeader(a, b int) error {
	return fmt.Errorf("either row %d or row %d may name the columns; add ?header=%[1]d or ?header=%[2]d", g.numbers[a], g.numbers[b])
}

// overlong tells a row with a stray separator: it has more fields than the
// rows on either side, which agree.
func (g *grid) overlong(row int) bool {
	if g.widths == nil || row == 0 || g.widths[row-1] == 1 {
		return false
	}
	other := row + 1
	if other == g.rows() {
		other = row - 1
	}
	return g.widths[row] > g.widths[row-1] && g.widths[row-1] == g.widths[other]
}

// isValue tells a number or a date from what could be a column's name.
func isValue(text string) bool { return isNumber(text) || isMoment(text) }

func isNumber(text string) bool {
	var n number
	return n.parse(text, '.') || n.parse(text, ',')
}

func isMoment(text string) bool {
	var m moment
	return m.parse(text, dayFirst) || m.parse(text, monthFirst)
}

// checkWidths refuses rows whose values may have slid into other columns.
// Without a header, the first row sets the width.
func (g *grid) checkWidths(want int) error {
	if len(g.widths) == 0 {
		return nil
	}
	if want == 0 {
		want = int(g.widths[0])
	}
	// Separators at the end of the header, or of every row, add no column.
	least, most := want, want
	for least > 1 && (least > len(g.columns) || g.columns[least-1].unused()) {
		least--
	}
	if want >= len(g.columns) || !slices.ContainsFunc(g.columns[want:], func(c *column) bool { return !c.unused() }) {
		most = max(want, int(slices.Min(g.widths)))
	}
	for row, width := range g.widths {
		switch number := g.numbers[row]; {
		case int(width) > most:
			return fmt.Errorf("row %d has %d fields where %d are expected; put quotes around values that hold the separator", number, width, want)
		case int(width) < least:
			return fmt.Errorf("row %d has %d of %d fields, and begins %s; complete it or, if the data ends above it, add ?rows=-%d", number, width, want, quoted(g.filled(row)[0]), number-1)
		}
	}
	return nil
}

func (g *grid) singleColumn() bool {
	return len(slices.DeleteFunc(slices.Clone(g.columns), (*column).unused)) == 1
}

func (c *column) unused() bool {
	for range c.all {
		return false
	}
	return c.name == ""
}

// nameColumns gives each column a distinct name, and drops those that have
// neither a name nor a value.
func (g *grid) nameColumns() error {
	var kept []*column
	// uses counts each name's repeats, so that the next suffix needs no search.
	uses := map[string]int{}
	for i, c := range g.columns {
		if c.unused() {
			continue
		}
		base := strings.Join(strings.Fields(composed(c.name)), " ")
		if base == "" {
			base = fmt.Sprintf("col_%d", i+1)
		}
		key := strings.ToLower(base)
		for c.name = base; uses[strings.ToLower(c.name)] > 0; {
			uses[key]++
			c.name = fmt.Sprintf("%s_%d", base, uses[key])
		}
		uses[strings.ToLower(c.name)] = 1
		kept = append(kept, c)
	}
	if g.columns = kept; len(kept) == 0 {
		return errEmpty
	}
	return nil
}
