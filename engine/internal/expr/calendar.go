package expr

import (
	"slices"
	"strings"
	"time"

	"github.com/binlogsql/binlogsql/internal/sqltype"
)

func addTimeFunctions(add adder) {
	date := func(int) sqltype.Type { return sqltype.DateOnly }
	add("now current_timestamp localtime localtimestamp sysdate", 0, 1, now(false, sqltype.DatetimeType))
	add("curdate current_date", 0, 0, now(false, date))
	add("curtime current_time", 0, 1, now(false, sqltype.TimeType))
	add("utc_timestamp", 0, 1, now(true, sqltype.DatetimeType))
	add("utc_date", 0, 0, now(true, date))
	add("utc_time", 0, 1, now(true, sqltype.TimeType))
	add("unix_timestamp", 0, 1, unixTimestamp)
	add("from_unixtime", 1, 2, fromUnixTime)
	add("convert_tz", 3, 3, convertZone)
	add("date", 1, 1, dateOnly)
	add("time", 1, 1, func(s callSite) *Expr { return s.castTime(s.clockDigits(0)) })
	add("timestamp", 1, 2, timestamp)
	add("year", 1, 1, yearField.ofDate)
	add("quarter", 1, 1, quarter)
	add("month", 1, 1, monthField.ofDate)
	add("dayofmonth day", 1, 1, dayOfMonthField.ofDate)
	add("hour", 1, 1, hourField.ofClock)
	add("minute", 1, 1, minuteField.ofClock)
	add("second", 1, 1, secondField.ofClock)
	add("microsecond", 1, 1, microField.ofClock)
	add("dayofweek", 1, 1, ofDay(func(d sqltype.Date, _ int) int { return int(weekday(d)) + 1 }))
	add("weekday", 1, 1, ofDay(func(d sqltype.Date, _ int) int { return int(weekday(d)+6) % 7 }))
	add("dayofyear", 1, 1, ofDay(func(d sqltype.Date, _ int) int { return d.In(time.UTC).YearDay() }))
	add("to_days", 1, 1, ofDay(func(d sqltype.Date, _ int) int { return int(dayNumber(d)) }))
	add("weekofyear", 1, 1, ofDay(func(d sqltype.Date, _ int) int { return week(d, 3) }))
	add("week", 1, 2, ofDay(week))
	add("yearweek", 1, 2, ofDay(yearWeek))
	add("dayname", 1, 1, nameOfDate("%W"))
	add("monthname", 1, 1, nameOfDate("%M"))
	add("last_day", 1, 1, lastDay)
	add("from_days", 1, 1, fromDays)
	add("makedate", 2, 2, makeDate)
	add("to_seconds", 1, 1, toSeconds)
	add("time_to_sec", 1, 1, timeToSeconds)
	add("sec_to_time", 1, 1, secondsToTime)
	add("datediff", 2, 2, dateDiff)
	add("timediff", 2, 2, timeDiff)
	add("addtime", 2, 2, addTime(1))
	add("subtime", 2, 2, addTime(-1))
	add("maketime", 3, 3, makeTime)
	add("str_to_date", 2, 2, scanDate)
	add("adddate", 2, 2, dateAdd("day", 1))
	add("subdate", 2, 2, dateAdd("day", -1))
	add("date_add date_sub", 2, 2, func(s callSite) *Expr {
		return s.refuse("DATE_ADD and DATE_SUB take an interval, as in DATE_ADD(d, INTERVAL 1 DAY)")
	})
	add("period_add", 2, 2, periodAdd)
	add("period_diff", 2, 2, periodDiff)
	add("get_format", 2, 2, standardLayout)
	add("date_format", 2, 2, dateFormat)
	add("time_format", 2, 2, timeFormat)
}

// ofDate binds a function of the fields of its first argument, which is read as a date. The date may have zero fields.
func (s callSite) ofDate(t sqltype.Type, compute func(sqltype.Date, *rowArgs) sqltype.Value) *Expr {
	return s.perRow(t, func(v *rowArgs) sqltype.Value {
		if date, ok := v.date(0); ok {
			return compute(date, v)
		}
		return sqltype.NullValue
	})
}

// dateField is one field of a date or a time, such as the month.
type dateField struct {
	// size is the length of one unit of the field.
	size interval
	// The field takes the bits of a date's word from from up to, but not including, to.
	from, to int
	get      func(sqltype.Date) int
}

var (
	yearField       = dateField{interval{months: 12}, sqltype.YearShift, 63, func(d sqltype.Date) int { return d.Year }}
	monthField      = dateField{interval{months: 1}, sqltype.MonthShift, sqltype.YearShift, func(d sqltype.Date) int { return d.Month }}
	dayOfMonthField = dateField{interval{micros: day}, sqltype.DayShift, sqltype.MonthShift, func(d sqltype.Date) int { return d.Day }}
	hourField       = dateField{interval{micros: 3600 * second}, sqltype.HourShift, sqltype.DayShift, func(d sqltype.Date) int { return d.Hour }}
	minuteField     = dateField{interval{micros: 60 * second}, sqltype.MinuteShift, sqltype.HourShift, func(d sqltype.Date) int { return d.Minute }}
	secondField     = dateField{interval{micros: second}, sqltype.SecondShift, sqltype.MinuteShift, func(d sqltype.Date) int { return d.Second }}
	microField      = dateField{interval{micros: 1}, 0, sqltype.SecondShift, func(d sqltype.Date) int { return d.Micro }}

	dateFields = []dateField{yearField, monthField, dayOfMonthField, hourField, minuteField, secondField, microField}
)

func (f dateField) withLoop(s callSite) callSite {
	if s.class(0) != sqltype.Datetime {
		return s
	}
	return s.withLoop(dateBitsLoop(1<<(f.to-f.from)-1, f.from))
}

func (f dateField) ofDate(s callSite) *Expr {
	return f.withLoop(s).ofDate(sqltype.Int64, func(d sqltype.Date, _ *rowArgs) sqltype.Value { return sqltype.WordValue(int64(f.get(d))) })
}

func (f dateField) ofClock(s callSite) *Expr {
	return f.withLoop(s).perRow(sqltype.Int64, func(v *rowArgs) sqltype.Value {
		span, ok := v.span(0)
		clock, _ := sqltype.Clock(span)
		return wordOrNull(int64(f.get(clock)), ok)
	})
}

func quarter(s callSite) *Expr {
	return s.ignoringBelow(sqltype.MonthShift).ofDate(sqltype.Int64, func(d sqltype.Date, _ *rowArgs) sqltype.Value {
		return sqltype.WordValue(int64(d.Month+2) / 3)
	})
}

// ofDay returns the builder of a function that is NULL for a date with a zero month or day. compute also gets the
// optional second argument, a week mode, in which NULL counts as 0.
func ofDay(compute func(d sqltype.Date, mode int) int) builder {
	return func(s callSite) *Expr {
		if len(s.args) > 1 {
			s.args[1] = coalesce(s.subcall("ifnull", s.convert(s.args[1], sqltype.Int64), Integer(0)))
		}
		return s.ignoringBelow(sqltype.DayShift).ofDate(sqltype.Int64, func(d sqltype.Date, v *rowArgs) sqltype.Value {
			if !hasDay(d) {
				return sqltype.NullValue
			}
			return sqltype.WordValue(int64(compute(d, v.clampedIntOr(1, 0))))
		})
	}
}

// extractUnit returns the builder of EXTRACT, which writes the unit's fields one after another as a number: DAY_MINUTE
// of 2024-01-02 03:04:05 is 20304.
func extractUnit(unit string) builder {
	return func(s callSite) *Expr {
		var fields []dateField
		for _, field := range dateFields {
			if slices.Contains(unitFields(unit), field.size) {
				fields = append(fields, field)
			}
		}
		switch {
		case strings.EqualFold(unit, "week"):
			return ofDay(week)(s)
		case strings.EqualFold(unit, "quarter"):
			return quarter(s)
		case fields == nil:
			return s.refuse("Unknown unit for extract: %s", unit)
		}
		join := func(d sqltype.Date) (n int64) {
			for _, field := range fields {
				if field.size.micros == 1 {
					n *= 10000
				}
				n = n*100 + int64(field.get(d))
			}
			return n
		}
		smallest := fields[len(fields)-1]
		s = s.ignoringBelow(smallest.from)
		if smallest.size.micros%day == 0 {
			return s.ofDate(sqltype.Int64, func(d sqltype.Date, _ *rowArgs) sqltype.Value { return sqltype.WordValue(join(d)) })
		}
		return s.perRow(sqltype.Int64, func(v *rowArgs) sqltype.Value {
			m := v.dateOrTime(0)
			if m.isSpan {
				clock, negative := sqltype.Clock(m.span)
				return signedAs(uint64(join(clock)), negative).Value()
			}
			return wordOrNull(join(m.date), m.isDate)
		})
	}
}

func lastDay(s callSite) *Expr {
	return s.ignoringBelow(sqltype.MonthShift).ofDate(sqltype.DateOnly, func(d sqltype.Date, _ *rowArgs) sqltype.Value {
		return dateValue(sqltype.Date{Year: d.Year, Month: d.Month, Day: d.DaysInMonth()}, d.Month > 0)
	})
}

func fromDays(s callSite) *Expr {
	return s.perRow(sqltype.DateOnly, func(v *rowArgs) sqltype.Value {
		days := v.clampedInt(0)
		if days < firstDay || days >= 3652500 {
			return sqltype.Date{}.Value()
		}
		return dateValue(shiftDate(sqltype.Date{Year: 1970, Month: 1, Day: 1}, interval{micros: int64(days-epochDay) * day}))
	})
}

func makeDate(s callSite) *Expr {
	return s.perRow(sqltype.DateOnly, func(v *rowArgs) sqltype.Value {
		year, days := v.clampedInt(0), v.clampedInt(1)
		if year < 0 || year > 9999 || days < 1 || int64(days) > maxMicros/day {
			return sqltype.NullValue
		}
		if year < 100 {
			year = fullYear(year)
		}
		return dateValue(shiftDate(sqltype.Date{Year: year, Month: 1, Day: 1}, interval{micros: int64(days-1) * day}))
	})
}

func toSeconds(s callSite) *Expr {
	return s.ofDate(sqltype.Int64, func(d sqltype.Date, _ *rowArgs) sqltype.Value {
		return wordOrNull(dayNumber(d)*86400+d.Span()/second, hasDay(d))
	})
}

func timeToSeconds(s callSite) *Expr {
	return s.perRow(sqltype.Int64, func(v *rowArgs) sqltype.Value {
		span, ok := v.span(0)
		return wordOrNull(span/second, ok)
	})
}

func secondsToTime(s callSite) *Expr {
	s = s.hexAsNumbers()
	return s.perRow(sqltype.TimeType(s.secondsDigits(0)), func(v *rowArgs) sqltype.Value { return spanValue(v.micros(0), true) })
}

// now returns the builder of a function that gives the time at which the statement started, in UTC or in the session's
// zone. typeOf gives the result's type for the precision that the call asks for.
func now(utc bool, typeOf func(digits int) sqltype.Type) builder {
	return func(s callSite) *Expr {
		digits := 0
		if len(s.args) > 0 {
			v, _ := s.constant(0)
			if v.IsNull() || !s.class(0).Integral() || uint64(v.Word) > 6 {
				return s.refuse("The precision of %s is a constant from 0 to 6", s.name)
			}
			digits = int(v.Word)
		}
		t, zone := typeOf(digits), s.env.Zone
		if utc {
			zone = time.UTC
		}
		date := sqltype.DateOfTime(s.env.Now.In(zone))
		if t.Kind == sqltype.KindTime {
			return Constant(t, sqltype.WordValue(date.Span()-date.Span()%powersOfTen[6-digits]))
		}
		return Constant(t, sqltype.WordValue(s.env.dateWordAs(t, date)))
	}
}

// maxUnixMicros is the end of the range of MySQL's Unix times, in January 3001.
const maxUnixMicros = 32536771200*second - 1

func isUnixTime(micros int64) bool { return micros >= second && micros <= maxUnixMicros }

func unixTimestamp(s callSite) *Expr {
	if len(s.args) == 0 {
		return Integer(s.env.Now.Unix())
	}
	t, digits := sqltype.Int64, s.clockDigits(0)
	if digits > 0 {
		t = sqltype.DecimalType(11, digits)
	}
	seconds := func(micros int64) (int64, bool) {
		switch {
		case !isUnixTime(micros):
			return 0, true
		case digits == 0:
			return micros / second, true
		}
		return fixedPoint{micros, 6}.rescaled(digits)
	}
	if s.typ(0).Kind == sqltype.KindTimestamp {
		return s.withLoop(mapWords(seconds)).perRow(t, func(v *rowArgs) sqltype.Value { return wordOrNull(seconds(v.at(0).Word)) })
	}
	return s.perRow(t, func(v *rowArgs) sqltype.Value {
		if date, ok := v.date(0); ok && hasDay(date) {
			return wordOrNull(seconds(date.Instant(v.env.Zone)))
		}
		return sqltype.WordValue(0)
	})
}

func fromUnixTime(s callSite) *Expr {
	seconds := s.subcall(s.name, s.args[0]).hexAsNumbers()
	t := sqltype.DatetimeType(seconds.secondsDigits(0))
	moment := seconds.perRow(t, func(v *rowArgs) sqltype.Value {
		micros := v.micros(0)
		if micros < 0 || micros > maxUnixMicros {
			return sqltype.NullValue
		}
		return sqltype.WordValue(v.clock.word(micros-micros%powersOfTen[6-t.Scale], v.env.Zone))
	})
	if len(s.args) > 1 {
		return dateFormat(s.subcall("date_format", moment, s.args[1]))
	}
	return moment
}

func convertZone(s callSite) *Expr {
	return s.perRowWithState(sqltype.DatetimeType(s.clockDigits(0)), func() rowFunc {
		var from, to namedZone
		return func(v *rowArgs) (sqltype.Value, error) {
			d, ok := v.date(0)
			if !ok || !from.load(v.text(1)) || !to.load(v.text(2)) || !hasDay(d) {
				return sqltype.NullValue, nil
			}
			if micros := d.Instant(from.zone); isUnixTime(micros) {
				return sqltype.WordValue(to.clock.word(micros, to.zone)), nil
			}
			return d.Value(), nil
		}
	})
}

// namedZone caches the zone that an argument named in the previous row.
type namedZone struct {
	name  string
	zone  *time.Location
	clock wallClock
}

func (z *namedZone) load(name string) (known bool) {
	if name != z.name {
		*z = namedZone{name: strings.Clone(name)}
		z.zone, _ = sqltype.ParseZone(z.name)
	}
	return z.zone != nil
}

func timestamp(s callSite) *Expr {
	if len(s.args) == 1 {
		return s.castDatetime(s.clockDigits(0))
	}
	return s.ofDate(sqltype.DatetimeType(max(s.clockDigits(0), s.clockDigits(1))), func(d sqltype.Date, v *rowArgs) sqltype.Value {
		span, isSpan := v.addend(1)
		moved, ok := shiftDate(d, interval{micros: span})
		return dateValue(moved, ok && isSpan)
	})
}
