package attach

import (
	"slices"
	"strings"
)

// cells is one column's text, packed. Cell i is text[ends[i]:ends[i+1]], and
// is NULL if ends[i+1] has nullBit.
type cells struct {
	text *strings.Builder
	ends []uint32
}

const (
	nullBit = 1 << 31
	// cellCost is what a cell takes besides its text.
	cellCost = 4
)

func newCells() cells { return cells{text: new(strings.Builder), ends: []uint32{0}} }

func (c *cells) count() int { return len(c.ends) - 1 }

func (c *cells) add(text string) {
	c.text.WriteString(text)
	c.ends = append(c.ends, uint32(c.text.Len()))
}

func (c *cells) addNull() { c.ends = append(c.ends, uint32(c.text.Len())|nullBit) }

func (c *cells) setNull(i int) { c.ends[i+1] |= nullBit }

// at gives "" and false for NULL.
func (c *cells) at(i int) (string, bool) {
	end := c.ends[i+1]
	if end&nullBit != 0 {
		return "", false
	}
	return c.text.String()[c.ends[i]&^nullBit : end], true
}

// all yields the cells that are not NULL, with their rows.
func (c *cells) all(yield func(int, string) bool) {
	for i := range c.count() {
		if text, ok := c.at(i); ok && !yield(i, text) {
			return
		}
	}
}

// column is a name, the cells, and how to read them once that is known.
type column struct {
	name string
	cells
	reading
	// numeric is set if the format says that the cells are numbers.
	numeric bool
}

// grid is a table being read. Blank rows are not kept.
type grid struct {
	meter   *meter
	sheet   string
	columns []*column
	// numbers has each row's number as its user sees it: a line or a sheet row.
	numbers []int32
	// widths has the fields of each row, where all rows should have as many.
	widths []uint16
	// named is set if the format names its columns apart from the rows.
	named bool
	// native is set if the format has numbers of its own. They come as text with
	// a decimal point, which must never be taken for a thousands separator.
	native bool
	// commas is set if commas separate the fields, which speaks for decimal points.
	commas bool
	size   int
	// valueColumn belongs to hasValue.
	valueColumn int
	formulas
}

func (g *grid) rows() int { return len(g.numbers) }

// addColumn adds a column that is NULL in the rows so far.
func (g *grid) addColumn(name string) (*column, error) {
	if len(g.columns) == maxColumns {
		return nil, errTooWide
	}
	if err := g.charge(g.rows() * cellCost); err != nil {
		return nil, err
	}
	c := &column{name: name, cells: newCells()}
	for range g.rows() {
		c.addNull()
	}
	g.columns = append(g.columns, c)
	return c, nil
}

func (g *grid) charge(bytes int) error {
	if g.size += bytes; g.size > maxBytes {
		return errTooLarge
	}
	return g.meter.take(withSlack(g.size) - withSlack(g.size-bytes))
}

// withSlack allows for the room that growing slices have left.
func withSlack(bytes int) int { return bytes + bytes/4 }

// rewriting runs a function that replaces columns with copies, one at a time.
func (g *grid) rewriting(rewrite func() error) error {
	largest := 0
	for _, c := range g.columns {
		largest = max(largest, withSlack(c.text.Len()+c.count()*cellCost))
	}
	if err := g.meter.take(largest); err != nil {
		return err
	}
	defer g.meter.giveBack(largest)
	return rewrite()
}

// put adds a cell to the row being read.
func (g *grid) put(c *column, text string) error {
	if err := g.charge(len(text)); err != nil {
		return err
	}
	c.add(text)
	return nil
}

// reserve makes room for the whole file, of which the rows so far are one part in n.
func (g *grid) reserve(n int) {
	n += n / 8
	if g.size > maxBytes/n {
		return
	}
	g.numbers, g.widths = slices.Grow(g.numbers, g.rows()*n), slices.Grow(g.widths, g.rows()*n)
	for _, c := range g.columns {
		c.text.Grow(c.text.Len() * n)
		c.ends = slices.Grow(c.ends, g.rows()*n)
	}
}

// endRow makes NULL the cells that the row did not give.
func (g *grid) endRow(number int) error {
	g.numbers = append(g.numbers, int32(number))
	for _, c := range g.columns {
		if c.count() < g.rows() {
			c.addNull()
		}
	}
	return g.charge((len(g.columns) + 1) * cellCost)
}

// addFields adds a row as people type it: spaces around a value mean nothing,
// and an empty field is NULL. It changes fields, and tells whether any was filled.
func (g *grid) addFields(number int, fields []string) (bool, error) {
	if len(fields) > maxColumns {
		return false, errTooWide
	}
	used, dropped := 0, 0
	for i, field := range fields {
		if fields[i] = strings.TrimSpace(field); fields[i] != "" {
			used = i + 1
		}
		dropped += len(field) - len(fields[i])
	}
	// What is passed over counts too: a small workbook can unpack to endless blanks.
	if err := g.charge(dropped + (len(fields)-used)*cellCost); err != nil || used == 0 {
		return false, err
	}
	for len(g.columns) < used {
		if _, err := g.addColumn(""); err != nil {
			return false, err
		}
	}
	for i, field := range fields[:used] {
		if field == "" {
			continue
		}
		if err := g.put(g.columns[i], field); err != nil {
			return false, err
		}
	}
	return true, g.endRow(number)
}

// filled lists the cells of a row that are not NULL.
func (g *grid) filled(row int) []string {
	var texts []string
	for _, c := range g.columns {
		if text, ok := c.at(row); ok {
			texts = append(texts, text)
		}
	}
	return texts
}

// find gives the first row whose number is at least the given one.
func (g *grid) find(number int) (row int, exact bool) {
	return slices.BinarySearchFunc(g.numbers, number, func(have int32, want int) int { return int(have) - want })
}

// keep drops the rows outside [from, to).
func (g *grid) keep(from, to int) {
	g.numbers = g.numbers[from:to]
	if g.widths != nil {
		g.widths = g.widths[from:to]
	}
	for _, c := range g.columns {
		c.ends = c.ends[from : to+1]
	}
}

// drop takes out rows, which are given in order.
func (g *grid) drop(rows []int) error {
	if len(rows) == 0 {
		return nil
	}
	kept := func(yield func(int) bool) {
		for row := range g.rows() {
			if _, dropped := slices.BinarySearch(rows, row); !dropped && !yield(row) {
				return
			}
		}
	}
	return g.rewriting(func() error {
		for _, c := range g.columns {
			rest := newCells()
			for row := range kept {
				if text, ok := c.at(row); ok {
					rest.add(text)
				} else {
					rest.addNull()
				}
			}
			c.cells = rest
		}
		to := 0
		for from := range kept {
			if g.numbers[to] = g.numbers[from]; g.widths != nil {
				g.widths[to] = g.widths[from]
			}
			to++
		}
		g.keep(0, to)
		return nil
	})
}
