package exact

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/cockroachdb/apd/v3"
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"
	"github.com/dolthub/vitess/go/sqltypes"

	"github.com/binlogsql/binlogsql/internal/sqltype"
)

type interval struct{ months, micros int64 }

// maxMicros is more than separates any two dates.
const maxMicros = 3_660_000 * day

// unitFields gives one of each of a unit's fields: DAY_MINUTE has a day, an hour and a minute.
func unitFields(unit string) []interval {
	names := []string{"year", "month", "day", "hour", "minute", "second", "microsecond"}
	sizes := []interval{{months: 12}, {months: 1}, {micros: day}, {micros: 3600 * second}, {micros: 60 * second}, {micros: second}, {micros: 1}}
	unit = strings.TrimPrefix(strings.ToLower(unit), "sql_tsi_")
	first, last, compound := strings.Cut(unit, "_")
	from, to := slices.Index(names, first), slices.Index(names, last)
	switch {
	case unit == "week":
		return []interval{{micros: 7 * day}}
	case unit == "quarter":
		return []interval{{months: 3}}
	case from >= 0 && !compound:
		return sizes[from : from+1]
	case from >= 0 && from < to && from < 2 == (to < 2):
		return sizes[from : to+1]
	}
	return nil
}

// interval reads argument i as an amount of a unit; false is NULL.
func (v *values) interval(i int, fields []interval) (sum interval, ok bool) {
	var amounts []int64
	var negative bool
	switch {
	case len(fields) > 1:
		text := strings.TrimSpace(v.text(i))
		negative = strings.HasPrefix(text, "-")
		groups := strings.FieldsFunc(text, func(r rune) bool { return r < '0' || r > '9' })
		if last := len(groups) - 1; last >= 0 && fields[len(fields)-1].micros == 1 && len(groups[last]) < 6 {
			groups[last] = (groups[last] + "00000")[:6]
		}
		for _, group := range groups {
			n, _ := strconv.ParseInt(group, 10, 64)
			amounts = append(amounts, n)
		}
	case fields[0].micros == second:
		return interval{micros: v.micros(i)}, true
	default:
		n := v.integer(i)
		amounts, negative = []int64{int64(min(n.Magnitude, 1<<62))}, n.Negative
	}
	if len(amounts) > len(fields) {
		return sum, false
	}
	for j, n := range amounts {
		size := fields[len(fields)-len(amounts)+j]
		if n > maxMicros/max(size.micros, size.months*28*day) {
			return sum, false
		}
		sum = interval{sum.months + n*size.months, sum.micros + n*size.micros}
	}
	if negative {
		sum = interval{-sum.months, -sum.micros}
	}
	return sum, true
}

// micros reads argument i as seconds, held to a little more than any date allows.
func (v *values) micros(i int) int64 {
	scaled := sqltype.Round(v.decimal(i), 6, apd.RoundHalfUp)
	n := signedAs(uint64(maxMicros), scaled.Negative)
	if scaled.Coeff.IsUint64() {
		n.Magnitude = min(n.Magnitude, scaled.Coeff.Uint64())
	}
	return int64(n.Bits())
}

// shift moves a date; false if it is no real one, or leaves MySQL's range.
func shift(d sqltype.Date, by interval) (sqltype.Date, bool) {
	if d.Month == 0 || d.Day == 0 {
		return sqltype.Date{}, false
	}
	if by.months != 0 {
		months := int64(d.Year*12+d.Month-1) + by.months
		if months < 0 || months >= 10000*12 {
			return sqltype.Date{}, false
		}
		d.Year, d.Month = int(months/12), int(months%12)+1
		d.Day = min(d.Day, d.DaysInMonth())
		return d, true
	}
	moved := time.UnixMicro(d.In(time.UTC).UnixMicro() + by.micros).UTC()
	if year := moved.Year(); year < 1 || year > 9999 {
		return sqltype.Date{}, false
	}
	return sqltype.DateOf(moved)
}

// dateAdd makes the sum (1) or difference (-1) of a date and an amount of a unit.
func dateAdd(unit string, sign int64) func(site) sql.Expression {
	return func(s site) sql.Expression {
		fields := unitFields(unit)
		if fields == nil {
			return s.refuse("Unknown interval unit: %s", unit)
		}
		smallest, digits := fields[len(fields)-1], 0
		wholeDays := smallest.micros%day == 0
		if smallest.micros == 1 {
			digits = 6
		} else if smallest.micros == second && len(fields) == 1 {
			digits = s.secondsDigits(1)
		}
		digits = max(digits, min(sqltype.Fraction(s.typ(0)), 6))
		move := func(v values, date sqltype.Date, ok bool) any {
			by, valid := v.interval(1, fields)
			date, moved := shift(date, interval{by.months * sign, by.micros * sign})
			return dateValue(date, ok && valid && moved)
		}
		t := sqltype.DatetimeType(digits)
		switch class := s.class(0); {
		case class == sqltype.Time && (!wholeDays && (fields[0].micros < day || smallest.micros == 1)):
			return s.pure(sqltype.TimeType(digits), func(v values) any {
				span, _ := v.span(0)
				by, ok := v.interval(1, fields)
				span += types.Timespan(by.micros * sign)
				return spanValue(span, ok && max(span, -span) <= maxSpan)
			})
		case class == sqltype.Time:
			s.session = true
		case class != sqltype.Datetime:
			return s.pure(s.connectionText(), func(v values) any {
				w, ok := parseDate(v.ctx, temporalText(v.types[0], v.at(0)))
				return dateText(move(v, w.Date, ok), w.hasTime || !wholeDays)
			})
		case wholeDays && s.typ(0).Type() == sqltypes.Date:
			t = types.Date
		}
		return s.pure(t, func(v values) any {
			date, ok := v.date(0)
			return move(v, date, ok)
		})
	}
}

// dateText is how a date that came from text goes back to it.
func dateText(v any, withTime bool) any {
	date, ok := sqltype.DateOf(v)
	switch {
	case !ok:
		return nil
	case withTime:
		return sqltype.String(sqltype.DatetimeType(min(date.Micro, 1)*6), v)
	}
	return sqltype.String(types.Date, v)
}

// ofTwoDays makes a function of two real dates.
func (s site) ofTwoDays(compute func(a, b sqltype.Date) int64) sql.Expression {
	return s.pure(types.Int64, func(v values) any {
		a, okA := v.date(0)
		b, okB := v.date(1)
		if !okA || !okB || min(a.Month, a.Day, b.Month, b.Day) == 0 {
			return nil
		}
		return compute(a, b)
	})
}

func dateDiff(s site) sql.Expression {
	return s.ofTwoDays(func(a, b sqltype.Date) int64 { return dayNumber(a) - dayNumber(b) })
}

func microsBetween(from, to sqltype.Date) int64 {
	return to.In(time.UTC).UnixMicro() - from.In(time.UTC).UnixMicro()
}

func timestampDiff(unit string) func(site) sql.Expression {
	return func(s site) sql.Expression {
		fields := unitFields(unit)
		if len(fields) != 1 {
			return s.refuse("Unknown unit for timestampdiff: %s", unit)
		}
		return s.ofTwoDays(func(from, to sqltype.Date) int64 {
			if fields[0].months == 0 {
				return microsBetween(from, to) / fields[0].micros
			}
			// A place within its month is less than one such month, so division drops a part month.
			const month = 32 * day
			place := func(d sqltype.Date) int64 { return int64(d.Year*12+d.Month)*month + int64(d.Day)*day + int64(d.Span()) }
			return (place(to) - place(from)) / month / fields[0].months
		})
	}
}

// clockOrDate reads argument i as a date if it has one, and otherwise as a TIME.
func (v *values) clockOrDate(i int) any {
	if class := sqltype.ClassOf(v.types[i]); class == sqltype.Datetime || class == sqltype.Time {
		return v.at(i)
	}
	text := temporalText(v.types[i], v.at(i))
	// The number 0 is the zero date only where a date is wanted.
	isZero := sqltype.ClassOf(v.types[i]).Numeric() && int64(v.double(i)) == 0
	if w, ok := parseDate(v.ctx, text); hasDatePart(w, ok, text) && !isZero {
		return w.Value()
	}
	return spanValue(v.span(i))
}

// addend reads the time that ADDTIME and TIMESTAMP add. A value of a date type gives its time of day,
// but text or a number with a date in it is no time.
func (v *values) addend(i int) (span types.Timespan, ok bool) {
	if sqltype.ClassOf(v.types[i]) == sqltype.Datetime {
		return v.span(i)
	}
	span, ok = v.clockOrDate(i).(types.Timespan)
	return span, ok
}

func timeDiff(s site) sql.Expression {
	dated := s.class(0) == sqltype.Datetime || s.class(1) == sqltype.Datetime
	// Both sides must be dates, or dates with times, or times.
	read := func(v values, i int) (value any, dayOnly bool) {
		if class := sqltype.ClassOf(v.types[i]); dated && class != sqltype.Datetime && class != sqltype.Time {
			w, ok := parseDate(v.ctx, temporalText(v.types[i], v.at(i)))
			return dateValue(w.Date, ok), !w.hasTime
		}
		return v.clockOrDate(i), types.IsDateType(v.types[i])
	}
	return s.pure(sqltype.TimeType(max(s.clockDigits(0), s.clockDigits(1))), func(v values) any {
		a, dayA := read(v, 0)
		b, dayB := read(v, 1)
		if first, ok := a.(types.Timespan); ok {
			other, ok := b.(types.Timespan)
			return spanValue(first-other, ok)
		}
		to, okA := sqltype.DateOf(a)
		from, okB := sqltype.DateOf(b)
		return spanValue(types.Timespan(microsBetween(from, to)), okA && okB && dayA == dayB)
	})
}

// addTime makes ADDTIME (1) and SUBTIME (-1).
func addTime(sign int64) func(site) sql.Expression {
	return func(s site) sql.Expression {
		class, digits := s.class(0), max(s.clockDigits(0), s.clockDigits(1))
		t := s.connectionText()
		switch class {
		case sqltype.Datetime:
			t = sqltype.DatetimeType(digits)
		case sqltype.Time:
			t = sqltype.TimeType(digits)
		}
		return s.pure(t, func(v values) (sum any) {
			added, ok := v.addend(1)
			base := v.clockOrDate(0)
			if span, isSpan := base.(types.Timespan); isSpan {
				sum = spanValue(span+added*types.Timespan(sign), ok)
			} else if date, isDate := sqltype.DateOf(base); isDate && ok {
				sum = dateValue(shift(date, interval{micros: int64(added) * sign}))
			}
			if _, isSpan := sum.(types.Timespan); class == sqltype.Datetime || class == sqltype.Time {
				return sum
			} else if isSpan {
				return sqltype.String(types.Time, sum)
			}
			return dateText(sum, true)
		})
	}
}

func makeTime(s site) sql.Expression {
	return s.pure(sqltype.TimeType(s.secondsDigits(2)), func(v values) any {
		hours, minutes, micros := int64(v.small(0)), int64(v.small(1)), v.micros(2)
		span := signedAs(uint64((max(hours, -hours)*60+minutes)*60*second+micros), hours < 0)
		return spanValue(types.Timespan(span.Bits()), minutes >= 0 && minutes < 60 && micros >= 0 && micros < 60*second)
	})
}
