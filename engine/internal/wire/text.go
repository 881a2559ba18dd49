package wire

import (
	"slices"
	"time"

	"github.com/go-mysql-org/go-mysql/mysql"

	"github.com/binlogsql/binlogsql/engine/internal/expr"
	"github.com/binlogsql/binlogsql/engine/internal/rowformat"
	"github.com/binlogsql/binlogsql/internal/sqltype"
	"github.com/binlogsql/binlogsql/internal/vector"
)

// longestShort is the greatest length that is written as one byte.
const longestShort = 250

// textRows is the format of COM_QUERY: each value is NULL or counted text.
func textRows(columns []*expr.Column, zone *time.Location) rowformat.Layout {
	layout := rowformat.Layout{
		Head:   headerSize,
		Finish: func(dst []byte, start int, _ []*vector.Vector, _ int32) []byte { return frame(dst, start) },
	}
	for _, column := range columns {
		layout.Fields = append(layout.Fields, rowformat.Field{Null: "\xfb", Print: countedPrinter(column.Type, zone)})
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
	appendText := t.Printer(zone)
	// It leaves one byte for the length, and moves the text along if that proves too little.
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
