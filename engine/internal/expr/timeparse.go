package expr

import (
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/cockroachdb/apd/v3"
	"github.com/go-mysql-org/go-mysql/mysql"
	"vitess.io/vitess/go/mysql/datetime"

	"github.com/binlogsql/binlogsql/internal/jsontext"
	"github.com/binlogsql/binlogsql/internal/sqltype"
)

// parsedDate is a date that was read from text, with what is known about how it was written.
type parsedDate struct {
	sqltype.Date
	hasTime bool
	// digits is how many decimals the seconds had.
	digits int
	// trailing tells that other text followed the date.
	trailing bool
}

// date reads argument i as MySQL does where it wants a date. It warns and returns false if the argument is no date.
// Zero dates are allowed unless sql_mode forbids them, since logs hold them.
func (v *rowArgs) date(i int) (sqltype.Date, bool) {
	if v.types[i].class == sqltype.Datetime {
		return sqltype.DateOfWord(v.dateWord(i, v.args[i].Word)), true
	}
	date, ok := v.anyDate(i)
	if !ok || v.env.NoZeroDate && date == (sqltype.Date{}) {
		v.warn(mysql.ER_TRUNCATED_WRONG_VALUE, "Incorrect datetime value: %.60q", v.text(i))
		return sqltype.Date{}, false
	}
	return date, true
}

// anyDate is like date, but raises no warning, and allows the zero date in any SQL mode.
func (v *rowArgs) anyDate(i int) (sqltype.Date, bool) {
	switch v.types[i].class {
	case sqltype.Datetime:
		return v.date(i)
	case sqltype.Time:
		return shiftDate(midnight(sqltype.DateOfTime(v.env.Now.In(v.env.Zone))), interval{micros: v.args[i].Word})
	}
	w, ok := v.env.parseDate(v.temporalText(i))
	return w.Date, ok
}

// isNumber tells whether argument i is read as a number where a date or a time is wanted.
func (v *rowArgs) isNumber(i int) bool {
	return v.types[i].class.Numeric() && v.types[i].Kind != sqltype.KindBit
}

// temporalText returns the text from which argument i is parsed as a date. Text is unchanged, a JSON string is
// unquoted, and a number gets the leading zeros that a date needs. The result is empty if the argument cannot be a
// date.
func (v *rowArgs) temporalText(i int) string {
	if v.types[i].class == sqltype.Document {
		document := jsontext.Document(v.text(i))
		if document.Kind() != jsontext.String {
			return ""
		}
		return document.Unquote()
	}
	if !v.isNumber(i) {
		return v.text(i)
	}
	text := sqltype.Round(v.decimal(i), 9, apd.RoundDown).Text('f')
	whole, _, _ := strings.Cut(text, ".")
	switch n := len(whole); {
	case whole == "0":
		return "0000000000000" + text
	case n < 3 || n > 14 || whole == "100" || text[0] == '-':
		return ""
	case n <= 8:
		return strings.Repeat("0", max(6-n, n%2)) + whole
	default:
		return strings.Repeat("0", max(12-n, n%2)) + text
	}
}

// parseDate accepts MySQL's loose forms: any punctuation between the fields or none, two-digit years, an incomplete
// time, a zone offset, and other text at the end.
func (env *Env) parseDate(text string) (w parsedDate, ok bool) {
	text = trimLeadingSpace(text)
	run := len(text) - len(skipWhile(text, func(b byte) bool { return isDigit(b) || b == 'T' }))
	packed := run == len(text) || text[run] == '.'
	width := 4
	twoDigitYear := packed && run != 4 && run != 8 && run < 14
	if twoDigitYear {
		width = 2
	}
	fields := []*int{&w.Year, &w.Month, &w.Day, &w.Hour, &w.Minute, &w.Second}
	count, yearDigits := 0, 0
	for ; count < len(fields); count++ {
		digits := leadingDigits(text)
		if packed {
			digits, width = digits[:min(width, len(digits))], 2
		}
		if digits == "" || len(digits) > 6 {
			break
		}
		*fields[count], _ = strconv.Atoi(digits)
		text = text[len(digits):]
		if count == 0 {
			yearDigits = len(digits)
		}
		if count == 2 {
			text = skipWhile(strings.TrimPrefix(text, "T"), func(b byte) bool { return b == ' ' || b == '\t' || b == '\n' })
		}
		if count < 5 {
			text = skipWhile(text, isPunctuation)
		}
	}
	w.hasTime = count > 3
	if (yearDigits == 2 || twoDigitYear) && w.Date != (sqltype.Date{}) {
		w.Year = fullYear(w.Year)
	}
	if count < 3 || !isPlausibleDate(w.Date) {
		return parsedDate{}, false
	}
	if count < len(fields) {
		// A space may follow the day and the seconds, but no other field: '2024-01-02 10:30 PM' is no date.
		if count > 3 && strings.HasPrefix(text, " ") {
			return parsedDate{}, false
		}
		w.trailing = strings.TrimSpace(text) != ""
		return w, true
	}
	return w.withTail(env.Zone, text)
}

// isPlausibleDate tells whether a date is in the calendar, or would be but for a zero month or day.
func isPlausibleDate(d sqltype.Date) bool {
	return d.Year <= 9999 && d.Month <= 12 && d.Day <= 31 && d.Hour <= 23 && d.Minute <= 59 && d.Second <= 59 && (d.Month == 0 || d.Day == 0 || d.Real())
}

// withTail reads what follows the seconds: a fraction, a zone offset, or other text.
func (w parsedDate) withTail(zone *time.Location, text string) (_ parsedDate, ok bool) {
	if rest, ok := strings.CutPrefix(text, "."); ok {
		digits := leadingDigits(rest)
		tenths, _ := strconv.Atoi((digits + "0000000")[:7])
		w.Micro, w.digits, text = (tenths+5)/10, min(len(digits), 6), rest[len(digits):]
	}
	if w.Micro == int(second) {
		if w.Date, ok = shiftDate(w.Date, interval{}); !ok {
			return parsedDate{}, false
		}
	}
	if strings.HasPrefix(text, "+") || strings.HasPrefix(text, "-") {
		offset, err := sqltype.ParseZone(strings.TrimSpace(text))
		if err != nil || !w.Real() {
			return parsedDate{}, false
		}
		w.Date = sqltype.DateOfTime(w.In(offset).In(zone))
		return w, true
	}
	w.trailing = strings.TrimSpace(text) != ""
	return w, true
}

func skipWhile(text string, skips func(byte) bool) string {
	for text != "" && skips(text[0]) {
		text = text[1:]
	}
	return text
}

func isDigit(b byte) bool { return b-'0' < 10 }

func isPunctuation(b byte) bool { return b > ' ' && b <= '~' && !isDigit(b) && (b|0x20)-'a' >= 26 }

func leadingDigits(text string) string { return text[:len(text)-len(skipWhile(text, isDigit))] }

func fullYear(twoDigits int) int {
	if twoDigits < 70 {
		return 2000 + twoDigits
	}
	return 1900 + twoDigits
}

// span reads argument i as MySQL does where it wants a TIME, and returns microseconds. It warns and returns false if
// the argument is no time.
func (v *rowArgs) span(i int) (micros int64, ok bool) {
	switch v.types[i].class {
	case sqltype.Time:
		return v.args[i].Word, true
	case sqltype.Datetime:
		date, _ := v.date(i)
		return date.Span(), true
	}
	if micros, ok = v.parseSpan(i); !ok {
		v.warn(mysql.ER_TRUNCATED_WRONG_VALUE, "Incorrect time value: %.60q", v.text(i))
	}
	return micros, ok
}

func (v *rowArgs) parseSpan(i int) (micros int64, ok bool) {
	text := v.temporalText(i)
	if w, ok := v.env.parseDate(text); hasDatePart(w, ok, text) {
		return w.Span(), true
	}
	number := v.isNumber(i)
	if number {
		text = v.decimal(i).Text('f')
	}
	if strings.ContainsAny(text, "eE") && exponent.MatchString(text) {
		return 0, false
	}
	sign, unsigned := "", strings.TrimSpace(text)
	if rest, negative := strings.CutPrefix(unsigned, "-"); negative {
		sign, unsigned = "-", rest
	}
	if leadingDigits(unsigned) == "" {
		// Only :30 and .5 may leave out their first number.
		if len(unsigned) < 2 || unsigned[0] != ':' && unsigned[0] != '.' || leadingDigits(unsigned[1:]) == "" {
			return 0, false
		}
		text = sign + "0" + unsigned
	}
	clock, _, state := datetime.ParseTime(text, 6)
	if v.types[i].class == sqltype.Document && state != datetime.TimeOK {
		return 0, false
	}
	span := min(sqltype.Date{Hour: clock.Hour(), Minute: clock.Minute(), Second: clock.Second(), Micro: clock.Nanosecond() / 1000}.Span(), maxSpan)
	if clock.Neg() {
		span = -span
	}
	// Text that is out of range gives the nearest TIME, but a number that is out of range is invalid.
	return span, state != datetime.TimeInvalid && (!number || math.Abs(v.double(i)) < 8385960)
}

// exponent matches a number such as 3e2, which is no TIME.
var exponent = regexp.MustCompile(`^[-\d:. ]+[eE][-+]?\d`)

// hasDatePart tells whether a text that is wanted as a TIME is really a date with a time. w and isDate are what
// parseDate returned for the text.
func hasDatePart(w parsedDate, isDate bool, text string) bool {
	return isDate && w.hasTime && len(text) >= 12 && !strings.Contains(text[:4], ":")
}

// secondsDigits returns how many decimals of a second argument i has when it is read as a number of seconds.
func (s callSite) secondsDigits(i int) int { return min(s.typ(i).DoubleScale(), 6) }

// clockDigits returns how many decimals of a second argument i has when it is read as a date or a time. For constant
// text, that is as many as are written.
func (s callSite) clockDigits(i int) int {
	if s.class(i) != sqltype.Chars || !s.isNonNullConstant(i) {
		return s.secondsDigits(i)
	}
	v := s.constants()
	text := v.text(i)
	if w, ok := s.env.parseDate(text); ok && !strings.Contains(text[:min(len(text), 4)], ":") {
		return w.digits
	}
	if _, ok := v.span(i); ok {
		_, fraction, _ := strings.Cut(text, ".")
		return min(len(leadingDigits(fraction)), 6)
	}
	return s.secondsDigits(i)
}
