package wire

import (
	"slices"
	"time"

	"github.com/go-mysql-org/go-mysql/mysql"

	"github.com/binlogsql/binlogsql/engine/internal/rowformat"
	"github.com/binlogsql/binlogsql/engine/internal/session"
	"github.com/binlogsql/binlogsql/internal/sqltype"
	"github.com/binlogsql/binlogsql/internal/vector"
)

// textRows is the format of COM_QUERY: each value is NULL or counted text.
func textRows(rows *session.Rows, to results) rowformat.Layout {
	layout := rowformat.Layout{
		Head:   headerSize,
		Finish: func(dst []byte, start int, _ []*vector.Vector, _ int32) []byte { return frame(dst, start) },
	}
	for _, column := range rows.Columns() {
		layout.Fields = append(layout.Fields, rowformat.Field{Null: "\xfb", Print: to.printer(column, rows)})
	}
	return layout
}

// countedPrinter writes a value's text after its length.
func countedPrinter(t sqltype.Type, zone *time.Location) sqltype.Printer {
	if t.Textual() {
		return func(dst []byte, v sqltype.Value) []byte {
			text := v.Shown()
			return append(mysql.AppendLengthEncodedInteger(dst, uint64(len(text))), text...)
		}
	}
	return counted(t.Printer(zone))
}

// counted leaves one byte for the length of what appendText writes, and moves the text along if that proves too little.
func counted(appendText sqltype.Printer) sqltype.Printer {
	const longestShort = 250 // the greatest length that is written as one byte
	return func(dst []byte, v sqltype.Value) []byte {
		start := len(dst)
		dst = appendText(append(dst, 0), v)
		length := len(dst) - start - 1
		if length > longestShort {
			return slices.Replace(dst, start, start+1, mysql.AppendLengthEncodedInteger(nil, uint64(length))...)
		}
		dst[start] = byte(length)
		return dst
	}
}
