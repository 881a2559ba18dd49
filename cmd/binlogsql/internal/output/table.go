package output

import (
	"io"
	"slices"

	"github.com/binlogsql/binlogsql/engine"
)

// Widths are known only once the rows are, so rows are held back, a page at a time.
const (
	pageRows  = 10_000
	pageBytes = 4 << 20
)

// table draws one grid for as long as the pages fit its columns, and starts
// another, with the header, when they need wider ones.
type table struct {
	out     io.Writer
	columns []engine.Column
	screen  int
	// needs only ever grows, so the grid soon settles.
	needs []int
	grid  grid
	count int64
}

func printTable(out io.Writer, rows *engine.Rows, screen int) (int64, error) {
	t := table{out: out, columns: rows.Columns(), screen: screen}
	for i, name := range shownNames(t.columns) {
		t.needs = append(t.needs, cellWidth(name))
		if t.columns[i].Nullable { // As the mysql client does.
			t.needs[i] = max(t.needs[i], len("NULL"))
		}
	}
	var page [][]string
	size := 0
	for rows.Next() {
		cells := shown(rows, t.columns)
		for i, cell := range cells {
			t.needs[i] = max(t.needs[i], cellWidth(cell))
			size += len(cell) + 16 // With the string's own header.
		}
		if page = append(page, cells); len(page) == pageRows || size >= pageBytes {
			if err := t.draw(page); err != nil {
				return t.count, err
			}
			page, size = page[:0], 0
		}
	}
	if err := rows.Err(); err != nil {
		return t.count, err // The grid stays open at the bottom.
	}
	if err := t.draw(page); err != nil {
		return t.count, err
	}
	_, err := out.Write(t.grid.appendRule(nil))
	return t.count, err
}

// draw falls back on the vertical format when no grid fits the screen.
func (t *table) draw(page [][]string) error {
	var text []byte
	if next := fit(t.columns, t.needs, t.screen); len(page) > 0 && !slices.Equal(next.widths, t.grid.widths) {
		text = next.appendHeader(t.grid.appendRule(nil), shownNames(t.columns))
		t.grid = next
	}
	labels := newLabels(t.columns)
	for _, cells := range page {
		t.count++
		if t.grid.widths == nil {
			text = labels.appendRecord(text, t.count, cells)
		} else {
			text = t.grid.appendRow(text, cells, true)
		}
		if _, err := t.out.Write(text); err != nil {
			return err
		}
		text = text[:0]
	}
	return nil
}
