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
	// cellOverhead is what a cell counts for in pageBytes, beside its text.
	cellOverhead = 16
)

// table draws one grid for as long as the pages fit its columns, and starts
// another, with the header, when they need wider ones.
type table struct {
	out     io.Writer
	columns []engine.Column
	screen  int
	// header is nil if the names are left out. labels are for the rows that no grid fits.
	header []cell
	labels labels
	// needs has the width of each column's widest cell. It only ever grows, so the grid soon settles.
	needs []int
	grid  grid
	count int64

	// page has the cells that are held back, row after row, and pageText their text.
	page     []cell
	pageText []byte
}

func (p Printer) printTable(out io.Writer, rows *engine.Rows) (int64, error) {
	columns := rows.Columns()
	t := table{out: out, columns: columns, screen: p.Width, labels: p.newLabels(columns), needs: make([]int, len(columns))}
	if !p.Style.SkipColumnNames {
		t.header = shownNames(columns)
	}
	for i, column := range columns {
		if t.header != nil {
			t.needs[i] = t.header[i].width
		}
		if column.Nullable { // As the mysql client does.
			t.needs[i] = max(t.needs[i], len("NULL"))
		}
	}
	if err := eachShownRow(rows, true, t.add); err != nil {
		return t.count, err // The grid stays open at the bottom.
	}
	if err := t.drawPage(); err != nil {
		return t.count, err
	}
	_, err := out.Write(t.grid.appendRule(nil))
	return t.count, err
}

func (t *table) add(cells []cell) error {
	for i, c := range cells {
		t.needs[i] = max(t.needs[i], c.width)
		t.pageText = append(t.pageText, c.text...)
		c.text = t.pageText[len(t.pageText)-len(c.text):]
		t.page = append(t.page, c)
	}
	if len(t.page) < pageRows*len(cells) && len(t.pageText)+cellOverhead*len(t.page) < pageBytes {
		return nil
	}
	return t.drawPage()
}

// drawPage falls back on the vertical format when no grid fits the screen.
func (t *table) drawPage() error {
	var text []byte
	if next := fit(t.columns, t.needs, t.screen); len(t.page) > 0 && !slices.Equal(next.widths, t.grid.widths) {
		text = next.appendHeader(t.grid.appendRule(nil), t.header)
		t.grid = next
	}
	for cells := range slices.Chunk(t.page, len(t.columns)) {
		t.count++
		if t.grid.widths == nil {
			text = t.labels.appendRecord(text, t.count, cells)
		} else {
			text = t.grid.appendRow(text, cells, true)
		}
		if _, err := t.out.Write(text); err != nil {
			return err
		}
		text = text[:0]
	}
	t.page, t.pageText = t.page[:0], t.pageText[:0]
	return nil
}
