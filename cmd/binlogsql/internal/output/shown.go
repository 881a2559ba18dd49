package output

import (
	"bytes"
	"encoding/binary"
	"strings"

	"github.com/binlogsql/binlogsql/cmd/binlogsql/internal/console"
	"github.com/binlogsql/binlogsql/engine"
)

// A table's widths and a record's number depend on the rows before, so only one goroutine can lay
// them out. The query's workers do the rest: they print and measure each cell, and pack it as
//
//	length of the text (4 bytes)  width (4)  plain (1)  text
const cellHeader = 9

// cell is a value as people see it: nothing in it can control a terminal.
type cell struct {
	text []byte
	// width is the number of screen columns that its longest line takes.
	width int
	// plain tells that it has no line break and no tab.
	plain bool
}

func newCell(visible []byte, measured bool) cell {
	c := cell{text: visible, plain: bytes.IndexByte(visible, '\n') < 0 && bytes.IndexByte(visible, '\t') < 0}
	if measured {
		c.width = cellWidth(string(visible))
	}
	return c
}

// eachShownRow visits the rows in order. A row's cells last until visit returns. Measuring text that is
// not ASCII is slow, so unless measured is set, their widths mean nothing.
func eachShownRow(rows *engine.Rows, measured bool, visit func(cells []cell) error) error {
	columns := rows.Columns()
	cells := make([]cell, len(columns))
	pack := func(dst []byte, row engine.Row) ([]byte, error) {
		for i := range columns {
			dst = packCell(dst, row, i, columns[i].Kind == engine.Binary, measured)
		}
		return dst, nil
	}
	_, err := rows.Encode(pack, func(block []byte) (err error) {
		for len(block) > 0 && err == nil {
			for i := range cells {
				end := cellHeader + int(binary.LittleEndian.Uint32(block))
				cells[i] = cell{text: block[cellHeader:end], width: int(binary.LittleEndian.Uint32(block[4:])), plain: block[8] == 1}
				block = block[end:]
			}
			err = visit(cells)
		}
		return err
	})
	return err
}

func packCell(dst []byte, row engine.Row, column int, inHex, measured bool) []byte {
	start := len(dst) + cellHeader
	dst, null := row.AppendText(append(dst, make([]byte, cellHeader)...), column)
	switch {
	case null:
		dst = append(dst, "NULL"...)
	case inHex:
		dst = appendHex(dst[:start], bytes.Clone(dst[start:]))
	}
	c := cell{width: len(dst) - start, plain: true}
	if !printableASCII(dst[start:]) {
		dst = console.AppendVisible(dst[:start], bytes.Clone(dst[start:]))
		c = newCell(dst[start:], measured)
	}
	header := dst[start-cellHeader:]
	binary.LittleEndian.PutUint32(header, uint32(len(dst)-start))
	binary.LittleEndian.PutUint32(header[4:], uint32(c.width))
	if c.plain {
		header[8] = 1
	}
	return dst
}

func printableASCII(text []byte) bool {
	const del = 0x7F
	for i := 0; i < len(text); i += 8 {
		if word := wordAt(text, i); word&highBits|bytesBelow(word, ' ')|bytesEqual(word, del) != 0 {
			return false
		}
	}
	return true
}

// shownNames is the columns' names, each on one line.
func shownNames(columns []engine.Column) []cell {
	names := make([]cell, len(columns))
	for i, column := range columns {
		names[i] = newCell(console.AppendVisible(nil, []byte(strings.Join(strings.Fields(column.Name), " "))), true)
	}
	return names
}
