package attach

import (
	"slices"
	"strings"
)

// row is a row of a report, as text. Blank rows are not kept.
type row struct {
	// number is that which its user sees: a line or a sheet's row.
	number int
	// place counts the rows before it in its piece.
	place int32
	// width is its number of fields, in a separated file.
	width int32
	// cells may end before the columns do. A cell that is "" is NULL.
	cells []string
}

const (
	// emptyText is the cell for JSON's "", which is not NULL. UTF-8 never has this byte.
	emptyText = "\xff"
	// rowCost and cellCost are what a row and a cell take besides their text, with room for slices to grow.
	rowCost, cellCost = 64, 20
)

// at gives "" and false for NULL.
func (r *row) at(column int) (string, bool) {
	if column >= len(r.cells) || r.cells[column] == "" {
		return "", false
	}
	if r.cells[column] == emptyText {
		return "", true
	}
	return r.cells[column], true
}

// filled lists the cells that are not NULL.
func (r *row) filled() []string {
	var texts []string
	for column := range r.cells {
		if text, ok := r.at(column); ok {
			texts = append(texts, text)
		}
	}
	return texts
}

// label is the first cell that is not NULL.
func (r *row) label() string { return append(r.filled(), "")[0] }

func (r *row) size() int {
	size := rowCost + max(len(r.cells), int(r.width))*cellCost
	for _, text := range r.cells {
		size += len(text)
	}
	return size
}

// typedCells reads fields as people type them: spaces around a value mean nothing, and an empty
// field is NULL. It changes fields, and gives none for a blank row.
func typedCells(fields []string) []string {
	used := 0
	for i, field := range fields {
		if fields[i] = strings.TrimSpace(field); fields[i] != "" {
			used = i + 1
		}
	}
	return fields[:used]
}

// grid is the rows of one piece of a report.
type grid struct {
	rows []row
	// keys describe the columns, if the format names them apart from the rows.
	keys   []key
	memory scratch
}

// key is a column of JSON, and the kinds of value that it has besides numbers and truth values.
type key struct {
	name               string
	documents, strings bool
}

// find gives the first of the rows whose number is at least the given one.
func find(rows []row, number int) int {
	at, _ := slices.BinarySearchFunc(rows, number, func(have row, want int) int { return have.number - want })
	return at
}

// columnCount is the most cells that any of the rows has.
func columnCount(rows []row) (count int) {
	for i := range rows {
		count = max(count, len(rows[i].cells))
	}
	return count
}

func singleColumn(rows []row) bool {
	count := columnCount(rows)
	return !slices.ContainsFunc(rows, func(r row) bool { return len(r.cells) < count || len(r.filled()) > 1 })
}

// report is a file or a sheet whose columns are yet to be found. It is read in pieces, so that it need not fit in memory.
type report struct {
	*loader
	pieces int
	// read is safe for concurrent use. Its caller releases the grid's memory, and does not change the cells.
	read  func(piece int) (*grid, error)
	sheet string
	// named is set if the format names its columns apart from the rows.
	named bool
	// native is set if the format has numbers of its own. They come as text with
	// a decimal point, which must never be taken for a thousands separator.
	native bool
	// separator is that of a separated file, in which all rows should have as many fields.
	separator byte
	formulas
}

// rowsFrom reads up to count rows, from the first with at least some number.
func (r *report) rowsFrom(number, count int, memory *scratch) (rows []row, _ error) {
	for piece := 0; piece < r.pieces && len(rows) < count; piece++ {
		g, err := r.read(piece)
		if err != nil {
			return nil, err
		}
		g.memory.release()
		wanted := g.rows[find(g.rows, number):]
		for _, one := range wanted[:min(len(wanted), count-len(rows))] {
			if err := memory.grow(one.size()); err != nil {
				return nil, err
			}
			rows = append(rows, one)
		}
	}
	return rows, nil
}
