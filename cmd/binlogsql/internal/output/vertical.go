package output

import (
	"bytes"
	"io"
	"strconv"
	"strings"

	"github.com/binlogsql/binlogsql/engine"
)

func (p Printer) printVertical(out io.Writer, rows *engine.Rows) (count int64, _ error) {
	labels := p.newLabels(rows.Columns())
	var record []byte
	err := eachShownRow(rows, false, func(cells []cell) error {
		count++
		record = labels.appendRecord(record[:0], p.Printed+count, cells)
		_, err := out.Write(record)
		return err
	})
	return count, err
}

// labels are the columns' names, aligned on their colons.
type labels struct {
	names []string
	// margin starts a value's later lines, so that none can pass for a column.
	margin []byte
}

func (p Printer) newLabels(columns []engine.Column) labels {
	if p.Style.SkipColumnNames {
		return labels{names: make([]string, len(columns)), margin: []byte("\n")}
	}
	names, width := shownNames(columns), 0
	for _, name := range names {
		width = max(width, name.width)
	}
	l := labels{margin: appendRepeat([]byte("\n"), ' ', width+len(": "))}
	for _, name := range names {
		l.names = append(l.names, strings.Repeat(" ", width-name.width)+string(name.text)+": ")
	}
	return l
}

func (l labels) appendRecord(dst []byte, number int64, cells []cell) []byte {
	const stars = "***************************"
	dst = strconv.AppendInt(append(dst, stars+" "...), number, 10)
	dst = append(dst, ". row "+stars+"\n"...)
	for i, c := range cells {
		if !c.plain {
			c.text = bytes.ReplaceAll(c.text, []byte("\n"), l.margin)
		}
		dst = append(append(append(dst, l.names[i]...), c.text...), '\n')
	}
	return dst
}
