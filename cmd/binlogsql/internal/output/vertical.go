package output

import (
	"fmt"
	"io"
	"strings"

	"github.com/mattn/go-runewidth"

	"github.com/binlogsql/binlogsql/cmd/binlogsql/internal/console"
	"github.com/binlogsql/binlogsql/engine"
)

// shown is the current row as people see it: nothing in it can control a terminal.
func shown(rows *engine.Rows, columns []engine.Column) []string {
	cells := make([]string, len(columns))
	var text []byte
	for i, column := range columns {
		var null bool
		switch text, null = rows.AppendText(text[:0], i); {
		case null:
			cells[i] = "NULL"
		case column.Kind == engine.Binary:
			cells[i] = string(appendHex(nil, text))
		default:
			cells[i] = string(console.AppendVisible(nil, text))
		}
	}
	return cells
}

// shownNames is the columns' names, each on one line.
func shownNames(columns []engine.Column) []string {
	names := make([]string, len(columns))
	for i, column := range columns {
		names[i] = string(console.AppendVisible(nil, []byte(strings.Join(strings.Fields(column.Name), " "))))
	}
	return names
}

func printVertical(out io.Writer, rows *engine.Rows, printed int64) (count int64, err error) {
	columns := rows.Columns()
	labels := newLabels(columns)
	var record []byte
	for rows.Next() {
		count++
		record = labels.appendRecord(record[:0], printed+count, shown(rows, columns))
		if _, err := out.Write(record); err != nil {
			return count, err
		}
	}
	return count, rows.Err()
}

// labels are the columns' names, aligned on their colons.
type labels struct {
	names []string
	// margin starts a value's later lines, so that none can pass for a column.
	margin string
}

func newLabels(columns []engine.Column) labels {
	names, width := shownNames(columns), 0
	for _, name := range names {
		width = max(width, runewidth.StringWidth(name))
	}
	for i, name := range names {
		names[i] = runewidth.FillLeft(name, width) + ": "
	}
	return labels{names: names, margin: "\n" + strings.Repeat(" ", width+len(": "))}
}

func (l labels) appendRecord(dst []byte, number int64, cells []string) []byte {
	const stars = "***************************"
	dst = fmt.Appendf(dst, "%s %d. row %s\n", stars, number, stars)
	for i, cell := range cells {
		dst = append(dst, l.names[i]...)
		dst = append(dst, strings.ReplaceAll(cell, "\n", l.margin)...)
		dst = append(dst, '\n')
	}
	return dst
}
