package output

import (
	"encoding/binary"
	"slices"
	"strings"

	"github.com/mattn/go-runewidth"

	"github.com/binlogsql/binlogsql/engine"
)

const (
	// narrowest is the least width that a column is wrapped to.
	narrowest = 20
	// widest bounds a column off a terminal, where one huge value would otherwise
	// pad every row to its size.
	widest = 1000
)

// grid is the frame of a table. The zero value, for one that does not fit, draws nothing.
type grid struct {
	columns []engine.Column
	widths  []int
}

// fit wraps the widest columns of text until the grid fits a screen; 0 is none.
// Numbers and times are never wrapped.
func fit(columns []engine.Column, needs []int, screen int) grid {
	widths := slices.Clone(needs)
	for limit := widest; limit >= narrowest; limit-- {
		total := len("|")
		for i, column := range columns {
			if column.Kind != engine.Number && column.Kind != engine.Time {
				widths[i] = min(widths[i], limit)
			}
			total += widths[i] + len("  |")
		}
		if screen == 0 || total <= screen {
			return grid{columns: columns, widths: widths}
		}
	}
	return grid{}
}

func (g grid) appendRule(dst []byte) []byte {
	if g.widths == nil {
		return dst
	}
	for _, width := range g.widths {
		dst = appendRepeat(append(dst, '+'), '-', width+2)
	}
	return append(dst, "+\n"...)
}

func (g grid) appendHeader(dst []byte, names []cell) []byte {
	if g.widths == nil || names == nil {
		return g.appendRule(dst)
	}
	return g.appendRule(g.appendRow(g.appendRule(dst), names, false))
}

// appendRow takes as many lines as the row's tallest cell.
func (g grid) appendRow(dst []byte, cells []cell, alignNumbers bool) []byte {
	// wrapped has the lines of each cell that cannot be drawn as it is.
	var wrapped [][]string
	height := 1
	for i, c := range cells {
		if c.plain && c.width <= g.widths[i] {
			continue
		}
		if wrapped == nil {
			wrapped = make([][]string, len(cells))
		}
		wrapped[i] = wrap(string(c.text), g.widths[i])
		height = max(height, len(wrapped[i]))
	}
	for n := range height {
		for i, line := range cells {
			if wrapped != nil && n < len(wrapped[i]) {
				line = cell{text: []byte(wrapped[i][n]), width: runewidth.StringWidth(wrapped[i][n])}
			} else if n > 0 {
				line = cell{}
			}
			left, right := 0, g.widths[i]-line.width
			if alignNumbers && g.columns[i].Kind == engine.Number {
				left, right = right, left
			}
			dst = appendRepeat(append(dst, '|'), ' ', left+1)
			dst = appendRepeat(append(dst, line.text...), ' ', right+1)
		}
		dst = append(dst, "|\n"...)
	}
	return dst
}

// cellLines spells out tabs, whose width depends on where they land.
func cellLines(cell string) []string {
	return strings.Split(strings.ReplaceAll(cell, "\t", `\t`), "\n")
}

func cellWidth(cell string) (width int) {
	for _, line := range cellLines(cell) {
		width = max(width, runewidth.StringWidth(line))
	}
	return width
}

func wrap(cell string, width int) []string {
	return strings.Split(runewidth.Wrap(strings.Join(cellLines(cell), "\n"), width), "\n")
}

func appendRepeat(dst []byte, b byte, count int) []byte {
	eight, end := lowBits*uint64(b), len(dst)+max(count, 0)
	for len(dst) < end {
		dst = binary.LittleEndian.AppendUint64(dst, eight)
	}
	return dst[:end]
}
