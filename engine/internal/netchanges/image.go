package netchanges

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"strings"
	"time"

	"github.com/binlogsql/binlogsql/decoder/row"
	"github.com/binlogsql/binlogsql/decoder/value"
	"github.com/binlogsql/binlogsql/internal/sqltype"
	"github.com/binlogsql/binlogsql/tables"
)

// image is a whole row, in about as many bytes as in the log. The zero image is no row.
type image struct {
	table *row.Table
	// cells has for each column a varint, 0 for NULL or else 1 plus a length, and that many bytes.
	cells string
	// secrets tells apart rows that differ only under a mask.
	secrets uint64
}

func appendCells(dst []byte, table *row.Table, cell func(int) ([]byte, row.State)) ([]byte, error) {
	for i := range table.Columns {
		switch content, state := cell(i); {
		case state == row.Present:
			dst = append(binary.AppendUvarint(dst, uint64(len(content))+1), content...)
		case state == row.Null || table.Columns[i].Generated:
			dst = append(dst, 0)
		default:
			return dst, fmt.Errorf("the log lacks the column %s, so a row's net change cannot be told: it takes binlog_row_image=FULL", table.Columns[i].Name)
		}
	}
	return dst, nil
}

// layout is where one definition has each of the result's columns, and how to read them.
type layout []source

// source is the zero value for a column that the definition lacks.
type source struct {
	index  int
	column *value.Column
	read   func(cell []byte, zone *time.Location) (any, error)
}

func newLayout(table *row.Table, pairs []*tables.Column) layout {
	l := make(layout, len(pairs)/2)
	for n := range l {
		old := pairs[2*n]
		if i := table.Index(strings.TrimPrefix(old.Name, "old_")); i >= 0 {
			l[n] = source{i, &table.Columns[i], sqltype.Reader(&table.Columns[i], old.Type)}
		}
	}
	return l
}

// opened is an image whose cells can be reached. It is reused from row to row.
type opened struct {
	layout layout
	data   []byte
	// cells are nil for NULL.
	cells   [][]byte
	printed []byte
	secrets uint64
}

func (o *opened) open(m image, l layout) {
	o.layout, o.data, o.cells = l, append(o.data[:0], m.cells...), o.cells[:0]
	o.secrets = m.secrets
	for rest := o.data; len(rest) > 0; {
		var cell []byte
		n, width := binary.Uvarint(rest)
		if rest = rest[width:]; n > 0 {
			cell, rest = rest[:n-1], rest[n-1:]
		}
		o.cells = append(o.cells, cell)
	}
}

// cell is the result's column n: nil for NULL, and where the row or the column is not there.
func (o *opened) cell(n int) []byte {
	if len(o.cells) == 0 || o.layout[n].column == nil {
		return nil
	}
	return o.cells[o.layout[n].index]
}

// equal compares values rather than bytes: a JSON document has many encodings, and DDL changes others.
func (o *opened) equal(other *opened) bool {
	for n := range o.layout {
		switch a, b := o.cell(n), other.cell(n); {
		case a == nil && b == nil:
		case a == nil || b == nil:
			return false
		case o.layout[n].column == other.layout[n].column && bytes.Equal(a, b):
		case !o.print(n) || !other.print(n) || !bytes.Equal(o.printed, other.printed):
			return false
		}
	}
	return o.secrets == other.secrets
}

func (o *opened) print(n int) (ok bool) {
	c := o.layout[n].column
	if c.Type == value.Float || c.Type == value.Double {
		o.printed = value.AppendDouble(o.printed[:0], c.Float(o.cell(n))) // A FLOAT that became a DOUBLE keeps its value, and not its text.
		return true
	}
	var err error
	o.printed, err = c.AppendText(o.printed[:0], o.cell(n), nil)
	return err == nil
}
