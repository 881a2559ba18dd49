package xlsx

import (
	"bytes"
	"fmt"
	"math"
	"strconv"
	"time"
	"unicode/utf8"

	"github.com/binlogsql/binlogsql/internal/sqltype"
)

const (
	// A spreadsheet keeps so many digits of a number, and so many decimals of a second.
	mostDigits       = 15
	mostTimeDecimals = 3
	// Excel takes a smaller number for 0.
	leastDouble = 0x1p-1022
	dayMicros   = 86400e6
)

// A date is a number of days since dayZero. Before firstDay, programs differ by the 29th of February that Excel gives to 1900.
var (
	dayZero  = time.Date(1899, 12, 30, 0, 0, 0, 0, time.UTC).UnixMicro()
	firstDay = sqltype.Date{Year: 1900, Month: 3, Day: 1}.Word()
)

// cellWriter writes the values of one column, on one goroutine.
type cellWriter struct {
	typ   sqltype.Type
	class sqltype.Class
	zone  *time.Location
	print sqltype.Printer
	texts *texts
	text  []byte
}

func newCellWriter(t sqltype.Type, zone *time.Location, texts *texts) *cellWriter {
	if t.Kind == sqltype.KindBit {
		t = sqltype.Uint64
	}
	return &cellWriter{typ: t, class: t.Class(), zone: zone, print: t.Printer(zone), texts: texts}
}

// append writes as text what a spreadsheet cannot hold exactly as a number or a date. It adds nothing, and
// returns false, for text that is too long.
func (w *cellWriter) append(dst []byte, v sqltype.Value) (_ []byte, fits bool) {
	if days, style, ok := w.days(v); ok {
		w.text = strconv.AppendFloat(w.text[:0], days, 'f', -1, 64)
		return appendNumber(dst, w.text, style), true
	}
	if w.typ.Kind == sqltype.KindFloat && !w.typ.FixedScale { // MySQL prints only six of its digits.
		w.text = strconv.AppendFloat(w.text[:0], v.Double(), 'g', -1, 32)
	} else {
		w.text = w.print(w.text[:0], v)
	}
	switch {
	case w.class == sqltype.Double:
		if f := math.Abs(v.Double()); f == 0 || f >= leastDouble {
			return appendNumber(dst, w.text, generalStyle), true
		}
	case w.class.Numeric():
		if significantDigits(w.text) <= mostDigits {
			return appendNumber(dst, w.text, numberStyle+w.typ.Fraction()), true
		}
	case w.class == sqltype.Bytes || !utf8.Valid(w.text):
		if len(w.text) > longestCell {
			return dst, false
		}
		w.text = fmt.Appendf(nil, "0x%X", w.text)
	}
	if !fitsCell(w.text) {
		return dst, false
	}
	return w.texts.append(dst, w.text, textStyle), true
}

// days converts a date or a time. A type with microseconds is text throughout: its few round values
// would otherwise be sorted apart from the rest.
func (w *cellWriter) days(v sqltype.Value) (days float64, style int, ok bool) {
	switch decimals := w.typ.Fraction(); {
	case decimals > mostTimeDecimals:
	case w.class == sqltype.Time:
		return float64(v.Word) / dayMicros, timeStyle + decimals, v.Word >= 0
	case w.class == sqltype.Datetime:
		date, style := w.typ.Date(v, w.zone), datetimeStyle+decimals
		if w.typ.Kind == sqltype.KindDate {
			style = dateStyle
		}
		return float64(date.In(time.UTC).UnixMicro()-dayZero) / dayMicros, style, date.Real() && date.Word() >= firstDay
	}
	return 0, 0, false
}

// significantDigits counts the zeros that end a whole number, since it may be an identifier.
func significantDigits(number []byte) int {
	whole, fraction, _ := bytes.Cut(bytes.TrimLeft(number, "-0"), []byte("."))
	if fraction = bytes.TrimRight(fraction, "0"); len(whole) == 0 {
		fraction = bytes.TrimLeft(fraction, "0")
	}
	return len(whole) + len(fraction)
}

func appendNumber(dst, number []byte, style int) []byte {
	dst = strconv.AppendInt(append(dst, `<c s="`...), int64(style), 10)
	return append(append(append(dst, `"><v>`...), number...), "</v></c>"...)
}

func fitsCell(text []byte) bool {
	if len(text) <= longestCell {
		return true
	}
	units := 0
	for _, b := range text {
		if b >= 0xF0 { // It starts a character that takes two.
			units += 2
		} else if utf8.RuneStart(b) {
			units++
		}
	}
	return units <= longestCell
}
