package exact

import (
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/cockroachdb/apd/v3"
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"
	"github.com/dolthub/vitess/go/sqltypes"
	"github.com/go-mysql-org/go-mysql/mysql"
	"vitess.io/vitess/go/mysql/datetime"

	"github.com/binlogsql/binlogsql/internal/jsontext"
	"github.com/binlogsql/binlogsql/internal/sqltype"
)

const (
	second  = int64(time.Second / time.Microsecond)
	day     = 86400 * second
	maxSpan = types.Timespan((839*3600 - 1) * second)
)

// written is a date that was read from text.
type written struct {
	sqltype.Date
	hasTime bool
	// digits is how many decimals the seconds had.
	digits int
	// trailing is set where something else followed.
	trailing bool
}

// toDate reads a value as MySQL does where it wants a date; false is NULL.
// Zero dates are allowed, since logs hold them.
func toDate(ctx *sql.Context, t sql.Type, v any) (sqltype.Date, bool) {
	if date, ok := sqltype.DateOf(v); ok {
		return date, true
	}
	if span, ok := v.(types.Timespan); ok {
		zone, err := sqltype.Zone(ctx)
		today, _ := sqltype.DateOf(sqltype.Timestamp(ctx.QueryTime().UnixMicro(), zone))
		date, ok := shift(midnight(today), interval{micros: int64(span)})
		return date, ok && err == nil
	}
	w, ok := parseDate(ctx, temporalText(t, v))
	return w.Date, ok
}

// temporalText is text as it is, a JSON string unquoted, and a number with the
// leading zeros that a date needs. It is empty for what can be no date.
func temporalText(t sql.Type, v any) string {
	if document, ok := v.(jsontext.Document); ok {
		if document.Kind() != jsontext.String {
			return ""
		}
		return document.Unquote()
	}
	if !sqltype.ClassOf(t).Numeric() || types.IsBit(t) {
		return sqltype.String(t, v)
	}
	text := sqltype.Round(toDecimal(nil, t, v), 9, apd.RoundDown).Text('f')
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

// parseDate takes MySQL's loose forms: any punctuation between the fields or
// none, two-digit years, a time cut short, an offset, and rubbish at the end.
func parseDate(ctx *sql.Context, text string) (w written, ok bool) {
	text = strings.TrimLeft(text, " \t\n\r\f\v")
	run := len(text) - len(strings.TrimLeft(text, "0123456789T"))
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
		if text = text[len(digits):]; count == 0 {
			yearDigits = len(digits)
		}
		if count == 2 {
			text = strings.TrimLeft(strings.TrimPrefix(text, "T"), " \t\n")
		}
		if count < 5 {
			text = strings.TrimLeft(text, "!\"#$%&'()*+,-./:;<=>?@[\\]^_`{|}~")
		}
	}
	w.hasTime = count > 3
	if (yearDigits == 2 || twoDigitYear) && w.Date != (sqltype.Date{}) {
		w.Year = fullYear(w.Year)
	}
	if count < 3 || !possible(w.Date) {
		return written{}, false
	}
	if count < len(fields) {
		// A space may follow the day and the seconds, but no other field: '2024-01-02 10:30 PM' is no date.
		if count > 3 && strings.HasPrefix(text, " ") {
			return written{}, false
		}
		w.trailing = strings.TrimSpace(text) != ""
		return w, true
	}
	return w.withTail(ctx, text)
}

// possible tells whether a date is real, or would be but for a zero month or day.
func possible(d sqltype.Date) bool {
	return d.Year <= 9999 && d.Month <= 12 && d.Day <= 31 && d.Hour <= 23 && d.Minute <= 59 && d.Second <= 59 && (d.Month == 0 || d.Day == 0 || d.Real())
}

// withTail reads what follows the seconds.
func (w written) withTail(ctx *sql.Context, text string) (_ written, ok bool) {
	if rest, ok := strings.CutPrefix(text, "."); ok {
		digits := leadingDigits(rest)
		tenths, _ := strconv.Atoi((digits + "0000000")[:7])
		w.Micro, w.digits, text = (tenths+5)/10, min(len(digits), 6), rest[len(digits):]
	}
	if w.Micro == int(second) {
		if w.Date, ok = shift(w.Date, interval{}); !ok {
			return written{}, false
		}
	}
	if strings.HasPrefix(text, "+") || strings.HasPrefix(text, "-") {
		offset, offsetErr := sqltype.ParseZone(strings.TrimSpace(text))
		zone, zoneErr := sqltype.Zone(ctx)
		if offsetErr != nil || zoneErr != nil || !w.Real() {
			return written{}, false
		}
		w.Date, _ = sqltype.DateOf(sqltype.Timestamp(w.In(offset).UnixMicro(), zone))
		return w, true
	}
	w.trailing = strings.TrimSpace(text) != ""
	return w, true
}

func leadingDigits(text string) string {
	end := 0
	for end < len(text) && text[end]-'0' < 10 {
		end++
	}
	return text[:end]
}

func fullYear(twoDigits int) int {
	if twoDigits < 70 {
		return 2000 + twoDigits
	}
	return 1900 + twoDigits
}

// toSpan reads a value as MySQL does where it wants a TIME.
func toSpan(ctx *sql.Context, t sql.Type, v any) (types.Timespan, bool) {
	if span, ok := v.(types.Timespan); ok {
		return span, true
	}
	if date, ok := sqltype.DateOf(v); ok {
		return date.Span(), true
	}
	text := temporalText(t, v)
	if w, ok := parseDate(ctx, text); hasDatePart(w, ok, text) {
		return w.Span(), true
	}
	number := sqltype.ClassOf(t).Numeric() && !types.IsBit(t)
	if number {
		text = toDecimal(nil, t, v).Text('f')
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
	if _, ok := v.(jsontext.Document); ok && state != datetime.TimeOK {
		return 0, false
	}
	span := min(sqltype.Date{Hour: clock.Hour(), Minute: clock.Minute(), Second: clock.Second(), Micro: clock.Nanosecond() / 1000}.Span(), maxSpan)
	if clock.Neg() {
		span = -span
	}
	// Text that is out of range is the nearest TIME, and such a number is none.
	return span, state != datetime.TimeInvalid && (!number || math.Abs(toDouble(nil, t, v)) < 8385960)
}

// exponent matches a number such as 3e2, which is no TIME.
var exponent = regexp.MustCompile(`^[-\d:. ]+[eE][-+]?\d`)

// hasDatePart tells whether text that stands for a TIME is a date with a time, given what parseDate made of it.
func hasDatePart(w written, isDate bool, text string) bool {
	return isDate && w.hasTime && len(text) >= 12 && !strings.Contains(text[:4], ":")
}

func (v *values) date(i int) (sqltype.Date, bool) {
	date, ok := toDate(v.ctx, v.types[i], v.at(i))
	if ok = ok && !forbiddenZeroText(v.ctx, v.types[i], date); !ok {
		v.ctx.Warn(mysql.ER_TRUNCATED_WRONG_VALUE, "Incorrect datetime value: %.60q", v.text(i))
	}
	return date, ok
}

func (v *values) span(i int) (types.Timespan, bool) {
	span, ok := toSpan(v.ctx, v.types[i], v.at(i))
	if !ok {
		v.ctx.Warn(mysql.ER_TRUNCATED_WRONG_VALUE, "Incorrect time value: %.60q", v.text(i))
	}
	return span, ok
}

func dateValue(date sqltype.Date, ok bool) any {
	if !ok {
		return nil
	}
	return date.Value()
}

func spanValue(span types.Timespan, ok bool) any {
	if !ok {
		return nil
	}
	return max(min(span, maxSpan), -maxSpan)
}

func midnight(d sqltype.Date) sqltype.Date {
	return sqltype.Date{Year: d.Year, Month: d.Month, Day: d.Day}
}

// roundTemporal rounds a DATETIME's or a TIME's seconds.
func roundTemporal(v any, digits int) any {
	unit := sqltype.PowerOfTen(6 - digits).Int64()
	if span, ok := v.(types.Timespan); ok {
		return spanValue(types.Timespan(toInteger(nil, nil, sqltype.Round(apd.New(int64(span), 0), digits-6, apd.RoundHalfUp)).Bits()), true)
	}
	date, ok := sqltype.DateOf(v)
	if !ok || int64(date.Micro)%unit == 0 {
		return v
	}
	if date.Micro = int((int64(date.Micro) + unit/2) / unit * unit); date.Micro == int(second) {
		date, ok = shift(date, interval{})
	}
	return dateValue(date, ok)
}

// withFraction is a temporal type with another precision.
func withFraction(t sql.Type, digits int) sql.Type {
	switch t.Type() {
	case sqltypes.Time:
		return sqltype.TimeType(digits)
	case sqltypes.Date:
		return t
	}
	return sqltype.DatetimeType(digits)
}

// secondsDigits is the precision that argument i brings as a number of seconds.
func (s site) secondsDigits(i int) int {
	return min(sqltype.DoubleScale(s.typ(i)), 6)
}

// clockDigits is the precision that argument i brings as a time: constant text is looked at.
func (s site) clockDigits(i int) int {
	if s.class(i) != sqltype.Chars {
		return s.secondsDigits(i)
	}
	if v := s.invariant(i); v != nil {
		text := sqltype.String(s.typ(i), v)
		if w, ok := parseDate(s.ctx, text); ok && !strings.Contains(text[:min(len(text), 4)], ":") {
			return w.digits
		}
		if _, ok := toSpan(s.ctx, s.typ(i), v); ok {
			_, fraction, _ := strings.Cut(text, ".")
			return min(len(leadingDigits(fraction)), 6)
		}
	}
	return s.secondsDigits(i)
}

func (s site) castDatetime(digits int) sql.Expression {
	s.session = s.class(0) == sqltype.Time
	return s.pure(sqltype.DatetimeType(digits), func(v values) any { return roundTemporal(dateValue(v.date(0)), digits) })
}

func (s site) castTime(digits int) sql.Expression {
	return s.pure(sqltype.TimeType(digits), func(v values) any { return roundTemporal(spanValue(v.span(0)), digits) })
}

func dateOnly(s site) sql.Expression {
	s.session = s.class(0) == sqltype.Time
	return s.pure(types.Date, func(v values) any {
		date, ok := v.date(0)
		return dateValue(midnight(date), ok)
	})
}
