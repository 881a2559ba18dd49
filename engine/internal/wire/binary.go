package wire

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"strconv"

	"github.com/go-mysql-org/go-mysql/mysql"

	"github.com/binlogsql/binlogsql/engine/internal/session"
)

// appendBinaryRow is the format of prepared statements:
//
//	0x00  NULL bitmap, whose first two bits are unused  the other values
//
// Integers and times are read back from their text, whatever Go type the engine gave them.
func appendBinaryRow(dst []byte, row session.Row, fields []*mysql.Field) ([]byte, error) {
	bitmap := len(dst) + 1
	dst = append(dst, make([]byte, 1+(len(fields)+2+7)/8)...)
	for i, field := range fields {
		if row.IsNull(i) {
			dst[bitmap+(i+2)/8] |= 1 << ((i + 2) % 8)
			continue
		}
		start := len(dst)
		var err error
		switch field.Type {
		case mysql.MYSQL_TYPE_TINY, mysql.MYSQL_TYPE_SHORT, mysql.MYSQL_TYPE_YEAR, mysql.MYSQL_TYPE_INT24,
			mysql.MYSQL_TYPE_LONG, mysql.MYSQL_TYPE_LONGLONG:
			dst, _ = row.AppendText(dst, i)
			dst, err = appendInteger(dst[:start], string(dst[start:]), field)
		case mysql.MYSQL_TYPE_FLOAT, mysql.MYSQL_TYPE_DOUBLE:
			dst, err = appendFloat(dst, row.Value(i), field)
		case mysql.MYSQL_TYPE_DATE, mysql.MYSQL_TYPE_DATETIME, mysql.MYSQL_TYPE_TIMESTAMP:
			dst, _ = row.AppendText(dst, i)
			dst = appendDatetime(dst[:start], dst[start:])
		case mysql.MYSQL_TYPE_TIME:
			dst, _ = row.AppendText(dst, i)
			dst = appendTime(dst[:start], dst[start:])
		default:
			dst = appendCounted(dst, row, i)
		}
		if err != nil {
			return nil, fmt.Errorf("column %s: %w", field.Name, err)
		}
	}
	return dst, nil
}

func appendFloat(dst []byte, value any, field *mysql.Field) ([]byte, error) {
	number, ok := value.(float64)
	switch {
	case !ok:
		return nil, fmt.Errorf("%v is not a floating-point number", value)
	case field.Type == mysql.MYSQL_TYPE_FLOAT:
		return binary.LittleEndian.AppendUint32(dst, math.Float32bits(float32(number))), nil
	}
	return binary.LittleEndian.AppendUint64(dst, math.Float64bits(number)), nil
}

func appendInteger(dst []byte, text string, field *mysql.Field) ([]byte, error) {
	size := 8
	switch field.Type {
	case mysql.MYSQL_TYPE_TINY:
		size = 1
	case mysql.MYSQL_TYPE_SHORT, mysql.MYSQL_TYPE_YEAR:
		size = 2
	case mysql.MYSQL_TYPE_INT24, mysql.MYSQL_TYPE_LONG:
		size = 4
	}
	var bits uint64
	var err error
	if field.Flag&mysql.UNSIGNED_FLAG != 0 {
		bits, err = strconv.ParseUint(text, 10, 8*size)
	} else {
		var value int64
		value, err = strconv.ParseInt(text, 10, 8*size)
		bits = uint64(value)
	}
	return binary.LittleEndian.AppendUint64(dst, bits)[:len(dst)+size], err
}

// timeParts returns the numbers in the text of a date or time, and its fraction
// in microseconds. The time package would refuse zero dates and hours past 23.
func timeParts(text []byte) (parts [6]uint32, microseconds uint32) {
	whole, fraction, _ := bytes.Cut(bytes.TrimPrefix(text, []byte("-")), []byte("."))
	i := 0
	for _, c := range whole {
		if '0' <= c && c <= '9' {
			parts[i] = parts[i]*10 + uint32(c-'0')
		} else {
			i = min(i+1, len(parts)-1)
		}
	}
	for i := range 6 {
		if microseconds *= 10; i < len(fraction) {
			microseconds += uint32(fraction[i] - '0')
		}
	}
	return parts, microseconds
}

// appendDatetime may overwrite text. Trailing zero parts are left out:
//
//	length  year (2)  month  day  [hour  minute  second  [microseconds (4)]]
func appendDatetime(dst, text []byte) []byte {
	p, microseconds := timeParts(text)
	if microseconds == 0 && p == [6]uint32{} {
		return append(dst, 0)
	}
	start := len(dst)
	dst = append(dst, 0, byte(p[0]), byte(p[0]>>8), byte(p[1]), byte(p[2]))
	if microseconds != 0 || p[3]|p[4]|p[5] != 0 {
		dst = append(dst, byte(p[3]), byte(p[4]), byte(p[5]))
	}
	return endTemporal(dst, start, microseconds)
}

// appendTime may overwrite text.
//
//	length  negative  days (4)  hour  minute  second  [microseconds (4)]
func appendTime(dst, text []byte) []byte {
	p, microseconds := timeParts(text)
	if microseconds == 0 && p == [6]uint32{} {
		return append(dst, 0)
	}
	var negative byte
	if bytes.HasPrefix(text, []byte("-")) {
		negative = 1
	}
	start := len(dst)
	dst = binary.LittleEndian.AppendUint32(append(dst, 0, negative), p[0]/24)
	return endTemporal(append(dst, byte(p[0]%24), byte(p[1]), byte(p[2])), start, microseconds)
}

func endTemporal(dst []byte, start int, microseconds uint32) []byte {
	if microseconds != 0 {
		dst = binary.LittleEndian.AppendUint32(dst, microseconds)
	}
	dst[start] = byte(len(dst) - start - 1)
	return dst
}
