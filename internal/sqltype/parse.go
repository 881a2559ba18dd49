package sqltype

import (
	"bytes"
	"slices"
	"strconv"
	"time"

	"github.com/cockroachdb/apd/v3"

	"github.com/binlogsql/binlogsql/internal/bigendian"
)

// Parser is the reverse of a Printer in UTC. It is false for other text, and for a value that the type would have to
// round. A textual value shares the memory of the text.
type Parser func(text []byte) (Value, bool)

// Parser returns a function that reads the type's values. It is safe for concurrent use.
func (t Type) Parser() Parser {
	switch class := t.Class(); {
	case t.Textual():
		return func(text []byte) (Value, bool) { return BytesValue(text), true }
	case t.Kind == KindBit:
		return func(text []byte) (Value, bool) { return WordValue(int64(bigendian.Uint(text))), len(text) <= 8 }
	case class == Unsigned:
		return func(text []byte) (Value, bool) {
			n, err := strconv.ParseUint(BytesValue(text).Text, 10, 64)
			return WordValue(int64(n)), err == nil
		}
	case class == Decimal:
		return t.parseDecimal
	case class == Double:
		bits := map[Kind]int{KindFloat: 32, KindDouble: 64}[t.Kind]
		return func(text []byte) (Value, bool) {
			f, err := strconv.ParseFloat(BytesValue(text).Text, bits)
			return DoubleValue(f), err == nil
		}
	case class.Labelled():
		return t.labelParser()
	case class == Datetime:
		return t.parseDate
	case class == Time:
		return t.parseTime
	}
	return func(text []byte) (Value, bool) {
		n, err := strconv.ParseInt(BytesValue(text).Text, 10, 64)
		return WordValue(n), err == nil
	}
}

func (t Type) parseDecimal(text []byte) (Value, bool) {
	const wordDigits = 18
	magnitude, negative := bytes.CutPrefix(text, []byte("-"))
	whole, fraction, _ := bytes.Cut(magnitude, []byte("."))
	if len(fraction) == t.HeldScale() && len(magnitude) <= wordDigits {
		n, ok := withDigits(0, whole)
		n, fractionOK := withDigits(n, fraction)
		return Integer{uint64(n), negative && n != 0}.Value(), ok && fractionOK && len(whole) > 0
	}
	number, _, err := apd.NewFromString(string(text))
	if err != nil || number.Form != apd.Finite || max(number.Exponent, -number.Exponent) > 2*MaxPrecision {
		return NullValue, false
	}
	rounded := Round(number, t.HeldScale(), apd.RoundDown)
	return t.DecimalValue(rounded), rounded.Cmp(number) == 0
}

// withDigits writes some more decimal digits after those of n.
func withDigits(n int, digits []byte) (_ int, ok bool) {
	for _, c := range digits {
		if c-'0' > 9 {
			return 0, false
		}
		n = 10*n + int(c-'0')
	}
	return n, true
}

// parseDate reads 2026-01-31, perhaps followed by a time of day.
func (t Type) parseDate(text []byte) (Value, bool) {
	const length = len(time.DateOnly)
	if len(text) < length || text[4] != '-' || text[7] != '-' {
		return NullValue, false
	}
	var date Date
	ok := true
	if len(text) > length {
		date, ok = t.parseClock(text[length+1:])
		ok = ok && text[length] == ' ' && date.Hour < 24 && (t.Kind != KindDate || date == Date{})
	}
	year, yearOK := withDigits(0, text[:4])
	month, monthOK := withDigits(0, text[5:7])
	day, dayOK := withDigits(0, text[8:length])
	date.Year, date.Month, date.Day = year, month, day
	if ok = ok && yearOK && monthOK && dayOK && month <= 12 && day <= 31; t.Kind == KindTimestamp && date.Real() {
		return WordValue(date.Instant(time.UTC)), ok
	}
	return date.Value(), ok
}

func (t Type) parseTime(text []byte) (Value, bool) {
	text, negative := bytes.CutPrefix(text, []byte("-"))
	clock, ok := t.parseClock(text)
	return Integer{uint64(clock.Span()), negative}.Value(), ok
}

// parseClock reads 12:00:00, with up to three digits for the hour, and perhaps a fraction.
func (t Type) parseClock(text []byte) (clock Date, ok bool) {
	text, fraction, _ := bytes.Cut(text, []byte("."))
	colon := len(text) - len(":00:00")
	if fraction = bytes.TrimRight(fraction, "0"); colon < 1 || colon > 3 || text[colon] != ':' || text[colon+3] != ':' || len(fraction) > int(t.Scale) {
		return clock, false
	}
	hour, hourOK := withDigits(0, text[:colon])
	minute, minuteOK := withDigits(0, text[colon+1:colon+3])
	second, secondOK := withDigits(0, text[colon+4:])
	micro, microOK := withDigits(0, fraction)
	for range 6 - len(fraction) {
		micro *= 10
	}
	return Date{Hour: hour, Minute: minute, Second: second, Micro: micro}, hourOK && minuteOK && secondOK && microOK && minute < 60 && second < 60
}

func (t Type) labelParser() Parser {
	numbers := labelNumbers(t.Labels())
	if t.Kind == KindEnum {
		return func(text []byte) (Value, bool) {
			n := numbers[string(text)]
			return WordValue(int64(n)), n > 0 || len(text) == 0
		}
	}
	return func(text []byte) (members Value, ok bool) {
		for label := range bytes.SplitSeq(text, []byte(",")) {
			if n := numbers[string(label)]; n > 0 && len(text) > 0 {
				members.Word |= 1 << (n - 1)
			} else if len(text) > 0 {
				return NullValue, false
			}
		}
		return members, true
	}
}

// Recast returns a function that turns a value of one type, which is not NULL, into the same value of another. It is
// nil where the two are held alike. The function is false for a value that the other type does not have.
func Recast(from, to Type) func(Value) (Value, bool) {
	a, b := from.Class(), to.Class()
	shorter := min(len(from.Labels()), len(to.Labels()))
	switch {
	case from.Textual() && to.Textual(), a.Integral() && b.Integral(), a == b && (a == Double || a == Time),
		a == b && a == Decimal && from.HeldScale() == to.HeldScale(),
		a == b && a == Datetime && (from.Kind == KindTimestamp) == (to.Kind == KindTimestamp),
		a == b && a.Labelled() && slices.Equal(from.Labels(), to.Labels()[:shorter]):
		return nil
	}
	show, parse := from.Printer(time.UTC), to.Parser()
	return func(v Value) (Value, bool) { return parse(show(nil, v)) }
}
