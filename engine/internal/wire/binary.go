package wire

import (
	"encoding/binary"
	"math"

	"github.com/binlogsql/binlogsql/engine/internal/expr"
	"github.com/binlogsql/binlogsql/engine/internal/rowformat"
	"github.com/binlogsql/binlogsql/engine/internal/session"
	"github.com/binlogsql/binlogsql/internal/sqltype"
	"github.com/binlogsql/binlogsql/internal/vector"
)

// binaryRows is the format of prepared statements:
//
//	0x00  NULL bitmap, whose first two bits are unused  the other values
func binaryRows(rows *session.Rows, to results) rowformat.Layout {
	const unusedBits = 2
	columns := rows.Columns()
	layout := rowformat.Layout{Head: headerSize + 1 + (len(columns)+unusedBits+7)/8}
	for _, column := range columns {
		layout.Fields = append(layout.Fields, rowformat.Field{Print: binaryPrinter(column, rows, to)})
	}
	layout.Finish = func(dst []byte, start int, values []*vector.Vector, row int32) []byte {
		bitmap := dst[start+headerSize+1:]
		for i, v := range values[:len(columns)] {
			if bit := uint(i + unusedBits); v.IsNull(row) {
				bitmap[bit/8] |= 1 << (bit % 8)
			}
		}
		return frame(dst, start)
	}
	return layout
}

func binaryPrinter(column *expr.Column, rows *session.Rows, to results) sqltype.Printer {
	t, zone := column.Type, rows.Zone()
	switch t.Kind {
	case sqltype.KindTinyInt:
		return littleEndian(1)
	case sqltype.KindSmallInt, sqltype.KindYear:
		return littleEndian(2)
	case sqltype.KindMediumInt, sqltype.KindInt:
		return littleEndian(4)
	case sqltype.KindBigInt, sqltype.KindDouble:
		return littleEndian(8)
	case sqltype.KindFloat:
		return func(dst []byte, v sqltype.Value) []byte {
			return binary.LittleEndian.AppendUint32(dst, math.Float32bits(float32(v.Double())))
		}
	case sqltype.KindDate, sqltype.KindDatetime, sqltype.KindTimestamp:
		return func(dst []byte, v sqltype.Value) []byte { return appendDatetime(dst, t.Date(v, zone)) }
	case sqltype.KindTime:
		return appendTime
	}
	return to.printer(column, rows)
}

// littleEndian writes the low bytes of a value's word.
func littleEndian(size int) sqltype.Printer {
	return func(dst []byte, v sqltype.Value) []byte {
		return binary.LittleEndian.AppendUint64(dst, uint64(v.Word))[:len(dst)+size]
	}
}

// appendDatetime leaves out trailing parts that are zero:
//
//	length  year (2)  month  day  [hour  minute  second  [microseconds (4)]]
func appendDatetime(dst []byte, d sqltype.Date) []byte {
	if d == (sqltype.Date{}) {
		return append(dst, 0)
	}
	start := len(dst)
	dst = append(dst, 0, byte(d.Year), byte(d.Year>>8), byte(d.Month), byte(d.Day))
	if d.Span() != 0 {
		dst = append(dst, byte(d.Hour), byte(d.Minute), byte(d.Second))
	}
	return endTemporal(dst, start, d.Micro)
}

// appendTime leaves out trailing parts that are zero:
//
//	length  negative  days (4)  hour  minute  second  [microseconds (4)]
func appendTime(dst []byte, v sqltype.Value) []byte {
	if v.Word == 0 {
		return append(dst, 0)
	}
	clock, negative := sqltype.Clock(v.Word)
	start := len(dst)
	dst = binary.LittleEndian.AppendUint32(append(dst, 0, byte(sqltype.BoolValue(negative).Word)), uint32(clock.Hour/24))
	return endTemporal(append(dst, byte(clock.Hour%24), byte(clock.Minute), byte(clock.Second)), start, clock.Micro)
}

func endTemporal(dst []byte, start, microseconds int) []byte {
	if microseconds != 0 {
		dst = binary.LittleEndian.AppendUint32(dst, uint32(microseconds))
	}
	dst[start] = byte(len(dst) - start - 1)
	return dst
}
