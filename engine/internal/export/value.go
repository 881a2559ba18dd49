package export

import (
	"encoding/binary"
	"fmt"
	"math"
	"strconv"
	"time"
	"unicode/utf8"
	"unsafe"

	"github.com/cockroachdb/apd/v3"

	"github.com/binlogsql/binlogsql/engine/internal/export/columnar"
	"github.com/binlogsql/binlogsql/internal/sqltype"
)

// valueWriter adds a value that is not NULL to a column. It adds nothing, and returns false, for
// a date that is not in the calendar and for a number with more digits than the column has.
type valueWriter func(to *columnar.Column, v sqltype.Value) (fits bool)

// newValueWriter is for one goroutine. The field is that of the type, or of one that was widened from it.
func newValueWriter(t sqltype.Type, field columnar.Field) valueWriter {
	switch field.Type {
	case columnar.Int, columnar.Uint:
		return func(to *columnar.Column, v sqltype.Value) bool {
			to.Int(v.Word)
			return true
		}
	case columnar.Decimal, columnar.WideDecimal:
		return decimalWriter(t, field)
	case columnar.Float, columnar.Double:
		return func(to *columnar.Column, v sqltype.Value) bool {
			if t.Class() == sqltype.Double {
				to.Float(v.Double())
				return true
			}
			f, err := strconv.ParseFloat(t.Format(v, nil), 64)
			if err == nil {
				to.Float(f)
			}
			return err == nil
		}
	case columnar.Date, columnar.DateTime, columnar.Instant:
		return func(to *columnar.Column, v sqltype.Value) bool {
			return addDate(to, t.Kind, v.Word)
		}
	}
	text := textOf(t, field)
	return func(to *columnar.Column, v sqltype.Value) bool {
		to.Bytes(text(v))
		return true
	}
}

// textOf returns a function for one goroutine, whose result lasts until its next call.
func textOf(t sqltype.Type, field columnar.Field) func(sqltype.Value) []byte {
	var scratch []byte
	printer := t.Printer(time.UTC)
	return func(v sqltype.Value) []byte {
		var text []byte
		switch {
		case t.Textual():
			text = bytesOf(v.Shown())
		case t.Kind == sqltype.KindFloat:
			scratch = strconv.AppendFloat(scratch[:0], v.Double(), 'g', -1, 32)
			text = scratch
		default:
			scratch = printer(scratch[:0], v)
			text = scratch
		}
		if field.Type == columnar.Text && !utf8.Valid(text) {
			return fmt.Appendf(nil, "0x%X", text) // Readers would refuse the file.
		}
		return text
	}
}

func bytesOf(text string) []byte { return unsafe.Slice(unsafe.StringData(text), len(text)) }

// isInCalendar takes the word of a DATE, DATETIME or TIMESTAMP. The year 0 is not: Python has none, so
// pandas would refuse the file.
func isInCalendar(kind sqltype.Kind, word int64) bool {
	if kind == sqltype.KindTimestamp {
		return word != 0
	}
	date := sqltype.DateOfWord(word)
	return date.Real() && date.Year > 0
}

// addDate adds nothing, and returns false, for a date that is not in the calendar.
func addDate(to *columnar.Column, kind sqltype.Kind, word int64) (fits bool) {
	switch {
	case !isInCalendar(kind, word):
		return false
	case kind == sqltype.KindTimestamp:
		to.Micros(word)
	default:
		to.Micros(sqltype.DateOfWord(word).In(time.UTC).UnixMicro())
	}
	return true
}

// decimalWriter takes integers too. It rounds away the digits that a quotient holds and does not show.
func decimalWriter(t sqltype.Type, field columnar.Field) valueWriter {
	limit, wordLimit := sqltype.PowerOfTen(field.Precision), uint64(math.MaxUint64)
	if limit.IsUint64() {
		wordLimit = limit.Uint64()
	}
	isDecimal := t.Class() == sqltype.Decimal
	return func(to *columnar.Column, v sqltype.Value) bool {
		if isDecimal && v.Tag == sqltype.Plain && t.HeldScale() == field.Scale {
			n := sqltype.SignedInteger(v.Word)
			if n.Magnitude < wordLimit {
				to.Decimal(0, n.Magnitude, n.Negative)
			}
			return n.Magnitude < wordLimit
		}
		d := t.Integer(v).Decimal()
		if isDecimal {
			d = t.Decimal(v)
		}
		if d = sqltype.Round(d, field.Scale, apd.RoundHalfUp); d.Coeff.Cmp(limit) >= 0 {
			return false
		}
		addDecimal(to, d)
		return true
	}
}

// addDecimal takes a number that has the column's scale, and fits it.
func addDecimal(to *columnar.Column, d *apd.Decimal) {
	var magnitude [16]byte
	d.Coeff.FillBytes(magnitude[:])
	to.Decimal(binary.BigEndian.Uint64(magnitude[:]), binary.BigEndian.Uint64(magnitude[8:]), d.Negative)
}
