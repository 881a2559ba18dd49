package expr

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/cockroachdb/apd/v3"

	"github.com/binlogsql/binlogsql/internal/sqltype"
)

// unitFields returns the length of one unit of each field in an interval's unit: for DAY_MINUTE, a day, an hour and a
// minute. It returns nil for an unknown unit.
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

// interval reads argument i as the amount of an interval whose unit has these fields. ok is false if the amount is
// invalid or too large, which makes the result NULL.
func (v *rowArgs) interval(i int, fields []interval) (sum interval, ok bool) {
	amounts := make([]int64, 0, 1)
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
		amounts, negative = append(amounts, int64(min(n.Magnitude, 1<<62))), n.Negative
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

// micros reads argument i as a number of seconds, and returns microseconds. The result is clamped to maxMicros.
func (v *rowArgs) micros(i int) int64 {
	if n, ok := v.fixedPoint(i); ok {
		if micros, fits := n.rescaled(6); fits {
			return max(min(micros, maxMicros), -maxMicros)
		}
	}
	scaled := sqltype.Round(v.decimal(i), 6, apd.RoundHalfUp)
	n := signedAs(uint64(maxMicros), scaled.Negative)
	if scaled.Coeff.IsUint64() {
		n.Magnitude = min(n.Magnitude, scaled.Coeff.Uint64())
	}
	return int64(n.Bits())
}

// Interval reads INTERVAL amount unit, for a constant amount. At most one of its results is not 0.
func (env *Env) Interval(amount *Expr, unit string) (months, micros int64, err error) {
	s, fields := env.site("interval", amount), unitFields(unit)
	if fields == nil {
		return 0, 0, fmt.Errorf("Unknown interval unit: %s", unit)
	}
	if s.isNonNullConstant(0) {
		if by, ok := s.constants().interval(0, fields); ok {
			return by.months, by.micros, nil
		}
	}
	return 0, 0, fmt.Errorf("INTERVAL %s %s is not a constant length of time", amount, strings.ToUpper(unit))
}

// AddInterval adds months or microseconds to a date. It returns false if the date has a zero month or day, or if the
// result is outside MySQL's range.
func AddInterval(d sqltype.Date, months, micros int64) (sqltype.Date, bool) {
	return shiftDate(d, interval{months, micros})
}

func (by interval) times(sign int64) interval { return interval{by.months * sign, by.micros * sign} }

// dateAdd returns the builder of date + INTERVAL amount unit, if sign is 1, or of the difference, if it is -1.
func dateAdd(unit string, sign int64) builder {
	return func(s callSite) *Expr {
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
		digits = max(digits, min(s.typ(0).Fraction(), 6))
		move := func(v *rowArgs, date sqltype.Date, ok bool) (sqltype.Date, bool) {
			by, valid := v.interval(1, fields)
			date, moved := shiftDate(date, by.times(sign))
			return date, ok && valid && moved
		}
		t := sqltype.DatetimeType(digits)
		switch class := s.class(0); {
		case class == sqltype.Time && (!wholeDays && (fields[0].micros < day || smallest.micros == 1)):
			return s.perRow(sqltype.TimeType(digits), func(v *rowArgs) sqltype.Value {
				by, ok := v.interval(1, fields)
				span := v.at(0).Word + by.micros*sign
				return spanValue(span, ok && max(span, -span) <= maxSpan)
			})
		case !isTemporal(class):
			return s.perRow(s.connectionText(), func(v *rowArgs) sqltype.Value {
				w, ok := v.env.parseDate(v.temporalText(0))
				date, ok := move(v, w.Date, ok)
				return v.dateText(date, ok, w.hasTime || !wholeDays)
			})
		case wholeDays && s.typ(0).Kind == sqltype.KindDate:
			t = sqltype.DateOnly
		}
		if s.class(0) == sqltype.Datetime && s.isNonNullConstant(1) && s.class(1).Integral() {
			if by, ok := s.constants().interval(1, fields); ok {
				s = s.withLoop(shiftLoop(by.times(sign)))
			}
		}
		return s.perRow(t, func(v *rowArgs) sqltype.Value {
			date, ok := v.date(0)
			date, ok = move(v, date, ok)
			return wordOrNull(v.env.dateWordAs(t, date), ok)
		})
	}
}

// shiftLoop adds a constant interval to dates. It adds to each row's time of day, but does the slower calendar
// arithmetic only when the day differs from the previous row's.
func shiftLoop(by interval) fastLoop {
	const dayBits = -1 << sqltype.DayShift
	clock := (by.micros%day + day) % day
	return func(c *callEvaluator, rows []int32) {
		words, result := c.vectors[0].Words, c.result.Words
		lastDay, moved, ok := int64(-1), int64(0), false
		for _, row := range rows {
			word := c.dateWord(0, words[row])
			span := sqltype.DateOfWord(word).Span() + clock
			carry := bit(span >= day)
			if thisDay := word&dayBits | carry; thisDay != lastDay {
				var date sqltype.Date
				date, ok = shiftDate(sqltype.DateOfWord(word&dayBits), interval{by.months, by.micros - clock + carry*day})
				lastDay, moved = thisDay, date.Word()
			}
			result[row] = moved | clockWord(span-carry*day)
			if !ok {
				c.fallBack(row)
			}
		}
	}
}

// dateText formats the result of date arithmetic on a text argument, which is text too.
func (v *rowArgs) dateText(date sqltype.Date, ok, withTime bool) sqltype.Value {
	if !ok {
		return sqltype.NullValue
	}
	t := sqltype.DateOnly
	if withTime {
		t = sqltype.DatetimeType(min(date.Micro, 1) * 6)
	}
	return v.built(t.AppendDate(v.buffer(), date))
}

// ofTwoDays binds a function of two dates that is NULL if either has a zero month or day.
func (s callSite) ofTwoDays(compute func(a, b sqltype.Date) int64) *Expr {
	if s.class(0) == sqltype.Datetime && s.class(1) == sqltype.Datetime {
		s = s.withLoop(func(c *callEvaluator, rows []int32) {
			first, other, result := c.vectors[0].Words, c.vectors[1].Words, c.result.Words
			for _, row := range rows {
				a, b := sqltype.DateOfWord(c.dateWord(0, first[row])), sqltype.DateOfWord(c.dateWord(1, other[row]))
				result[row] = compute(a, b)
				if !hasDay(a) || !hasDay(b) {
					c.fallBack(row)
				}
			}
		})
	}
	return s.perRow(sqltype.Int64, func(v *rowArgs) sqltype.Value {
		a, okA := v.date(0)
		b, okB := v.date(1)
		return wordOrNull(compute(a, b), okA && okB && hasDay(a) && hasDay(b))
	})
}

func dateDiff(s callSite) *Expr {
	return s.ofTwoDays(func(a, b sqltype.Date) int64 { return dayNumber(a) - dayNumber(b) })
}

func timestampDiff(unit string) builder {
	return func(s callSite) *Expr {
		fields := unitFields(unit)
		if len(fields) != 1 {
			return s.refuse("Unknown unit for timestampdiff: %s", unit)
		}
		return s.ofTwoDays(func(from, to sqltype.Date) int64 {
			if fields[0].months == 0 {
				return microsBetween(from, to) / fields[0].micros
			}
			// With every month taken to be 32 days long, the time within a month is less than one month, so the
			// division drops an incomplete month.
			const month = 32 * day
			place := func(d sqltype.Date) int64 { return int64(d.Year*12+d.Month)*month + int64(d.Day)*day + d.Span() }
			return (place(to) - place(from)) / month / fields[0].months
		})
	}
}

// dateOrTime is an argument that may be a date or a TIME. If it is invalid, neither isDate nor isSpan is set.
type dateOrTime struct {
	date           sqltype.Date
	span           int64
	isDate, isSpan bool
}

// dateOrTime reads argument i as a date if it has a date part, and otherwise as a TIME.
func (v *rowArgs) dateOrTime(i int) (m dateOrTime) {
	switch class := v.types[i].class; {
	case class == sqltype.Datetime:
		m.date, m.isDate = v.date(i)
		return m
	case class != sqltype.Time:
		text := v.temporalText(i)
		// The number 0 is the zero date only where a date is wanted.
		isZero := class.Numeric() && int64(v.double(i)) == 0
		if w, ok := v.env.parseDate(text); hasDatePart(w, ok, text) && !isZero {
			return dateOrTime{date: w.Date, isDate: true}
		}
	}
	m.span, m.isSpan = v.span(i)
	return m
}

// addend reads the time that ADDTIME and TIMESTAMP add. A value of a date type gives its time of day, but text or a
// number that has a date part is invalid.
func (v *rowArgs) addend(i int) (span int64, ok bool) {
	if v.types[i].class == sqltype.Datetime {
		return v.span(i)
	}
	m := v.dateOrTime(i)
	return m.span, m.isSpan
}

func timeDiff(s callSite) *Expr {
	dated := s.class(0) == sqltype.Datetime || s.class(1) == sqltype.Datetime
	// The result is NULL unless both arguments are dates, both are dates with times, or both are times.
	read := func(v *rowArgs, i int) (_ dateOrTime, dayOnly bool) {
		if dated && !isTemporal(v.types[i].class) {
			w, ok := v.env.parseDate(v.temporalText(i))
			return dateOrTime{date: w.Date, isDate: ok}, !w.hasTime
		}
		return v.dateOrTime(i), v.types[i].Kind == sqltype.KindDate
	}
	return s.perRow(sqltype.TimeType(max(s.clockDigits(0), s.clockDigits(1))), func(v *rowArgs) sqltype.Value {
		a, dayA := read(v, 0)
		b, dayB := read(v, 1)
		if a.isSpan {
			return spanValue(a.span-b.span, b.isSpan)
		}
		return spanValue(microsBetween(b.date, a.date), a.isDate && b.isDate && dayA == dayB)
	})
}

// addTime returns the builder of ADDTIME, if sign is 1, or of SUBTIME, if it is -1.
func addTime(sign int64) builder {
	return func(s callSite) *Expr {
		class, digits := s.class(0), max(s.clockDigits(0), s.clockDigits(1))
		t := s.connectionText()
		switch class {
		case sqltype.Datetime:
			t = sqltype.DatetimeType(digits)
		case sqltype.Time:
			t = sqltype.TimeType(digits)
		}
		return s.perRow(t, func(v *rowArgs) sqltype.Value {
			added, ok := v.addend(1)
			base := v.dateOrTime(0)
			if base.isSpan {
				sum := spanValue(base.span+added*sign, ok)
				if class == sqltype.Time || !ok {
					return sum
				}
				return sqltype.TextValue(sqltype.TimeType(6*int(bit(sum.Word%second != 0))).Format(sum, nil))
			}
			sum, moved := shiftDate(base.date, interval{micros: added * sign})
			if class == sqltype.Datetime {
				return dateValue(sum, ok && moved)
			}
			return v.dateText(sum, ok && moved, true)
		})
	}
}

func makeTime(s callSite) *Expr {
	return s.perRow(sqltype.TimeType(s.secondsDigits(2)), func(v *rowArgs) sqltype.Value {
		hours, minutes, micros := int64(v.clampedInt(0)), int64(v.clampedInt(1)), v.micros(2)
		span := signedAs(uint64((max(hours, -hours)*60+minutes)*60*second+micros), hours < 0)
		return spanValue(int64(span.Bits()), minutes >= 0 && minutes < 60 && micros >= 0 && micros < 60*second)
	})
}
