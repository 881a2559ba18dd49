package expr

import (
	"strconv"
	"time"

	"vitess.io/vitess/go/mysql/datetime"

	"github.com/binlogsql/binlogsql/internal/sqltype"
)

// Lengths of time, in microseconds.
const (
	second = int64(time.Second / time.Microsecond)
	day    = 86400 * second
	// maxSpan is the longest TIME.
	maxSpan = (839*3600 - 1) * second
	// maxMicros is longer than the time between any two dates.
	maxMicros = 3_660_000 * day
)

const (
	// epochDay is TO_DAYS('1970-01-01').
	epochDay = 719528
	// firstDay and lastDayNumber are TO_DAYS of 0001-01-01 and 9999-12-31.
	firstDay, lastDayNumber = 366, 3652424
)

// interval is a length of time in months or in microseconds. At most one of the two is not 0.
type interval struct{ months, micros int64 }

func midnight(d sqltype.Date) sqltype.Date {
	return sqltype.Date{Year: d.Year, Month: d.Month, Day: d.Day}
}

// hasDay tells whether neither the month nor the day is zero.
func hasDay(d sqltype.Date) bool { return d.Month != 0 && d.Day != 0 }

// dayNumber returns TO_DAYS of a date: the days since the start of year 0. The calculation lets years start in March. A
// leap day is then the last day of its year, and the lengths of the months repeat every five months, which have 153
// days.
func dayNumber(d sqltype.Date) int64 {
	const daysIn400Years, daysBeforeMarch = 146097, 60
	year, month := uint32(d.Year+400), uint32(d.Month+9)
	if month < 12 {
		year--
	} else {
		month -= 12
	}
	return int64(365*year+year/4-year/100+year/400+(153*month+2)/5) + int64(d.Day-1) + daysBeforeMarch - daysIn400Years
}

func microsBetween(from, to sqltype.Date) int64 {
	return (dayNumber(to)-dayNumber(from))*day + to.Span() - from.Span()
}

func weekday(d sqltype.Date) time.Weekday { return time.Weekday((dayNumber(d) + 6) % 7) }

func week(d sqltype.Date, mode int) int {
	return datetime.NewDateFromStd(d.In(time.UTC)).Week(mode & 7)
}

func yearWeek(d sqltype.Date, mode int) int {
	return datetime.NewDateFromStd(d.In(time.UTC)).YearWeek(mode & 7)
}

// shiftDate adds an interval to a date. It returns false if the date has a zero month or day, or if the result is
// outside MySQL's range.
func shiftDate(d sqltype.Date, by interval) (sqltype.Date, bool) {
	if !hasDay(d) {
		return sqltype.Date{}, false
	}
	if by.months != 0 {
		months := int64(d.Year*12+d.Month-1) + by.months
		if months < 0 || months >= 10000*12 {
			return sqltype.Date{}, false
		}
		d.Year, d.Month = int(months/12), int(months%12)+1
		if d.Day > 28 {
			d.Day = min(d.Day, d.DaysInMonth())
		}
		return d, true
	}
	micros := dayNumber(d)*day + d.Span() + by.micros
	if micros < firstDay*day || micros >= (lastDayNumber+1)*day {
		return sqltype.Date{}, false
	}
	moved, _ := sqltype.Clock(micros % day)
	year, month, dayOfMonth := time.Unix((micros/day-epochDay)*86400, 0).UTC().Date()
	moved.Year, moved.Month, moved.Day = year, int(month), dayOfMonth
	return moved, true
}

// roundDate rounds the seconds to some decimals. It returns false if the result is outside MySQL's range.
func roundDate(d sqltype.Date, digits int) (sqltype.Date, bool) {
	d.Micro = int(roundSpan(int64(d.Micro), digits))
	if d.Micro == int(second) {
		return shiftDate(d, interval{})
	}
	return d, true
}

// roundSpan rounds the seconds of a TIME to some decimals.
func roundSpan(span int64, digits int) int64 {
	units, _ := fixedPoint{span, 6}.rescaled(digits)
	return units * powersOfTen[6-digits]
}

func dateValue(date sqltype.Date, ok bool) sqltype.Value { return wordOrNull(date.Word(), ok) }

// spanValue returns a number of microseconds as a TIME, clamped to that type's range. It returns NULL unless ok is set.
func spanValue(span int64, ok bool) sqltype.Value {
	return wordOrNull(max(min(span, maxSpan), -maxSpan), ok)
}

// wallClock converts TIMESTAMPs to DATETIMEs. It caches a stretch of time in which neither the date nor the zone's
// offset changes, because the next row's instant is nearly always in the same stretch, and then needs only a
// subtraction.
type wallClock struct {
	from, to int64
	// midnight is the instant of 00:00 at the stretch's offset, and day is the word of the stretch's date.
	midnight, day int64
}

func (w *wallClock) word(instant int64, zone *time.Location) int64 {
	if instant < w.from || instant >= w.to {
		w.moveTo(time.UnixMicro(instant).In(zone))
	}
	return w.day | clockWord(instant-w.midnight)
}

// clockWord returns the bits of a DATETIME's word for a time of day.
func clockWord(micros int64) int64 {
	seconds := uint32(uint64(micros) / 1e6)
	minutes := seconds / 60
	hours := minutes / 60
	return int64(hours)<<sqltype.HourShift | int64(minutes-60*hours)<<sqltype.MinuteShift |
		int64(seconds-60*minutes)<<sqltype.SecondShift | (micros - int64(seconds)*second)
}

func (w *wallClock) moveTo(t time.Time) {
	date := sqltype.DateOfTime(t)
	w.midnight, w.day = t.UnixMicro()-date.Span(), midnight(date).Word()
	w.from, w.to = w.midnight, w.midnight+day
	start, end := t.ZoneBounds()
	if !start.IsZero() {
		w.from = max(w.from, start.UnixMicro())
	}
	if !end.IsZero() {
		w.to = min(w.to, end.UnixMicro())
	}
}

// dateWord converts a word of argument i, which has a date type, to the word of a DATETIME.
func (v *rowArgs) dateWord(i int, word int64) int64 {
	if v.types[i].Kind == sqltype.KindTimestamp && word != 0 {
		return v.clock.word(word, v.env.Zone)
	}
	return word
}

// wallClockLoop converts any date type to DATETIME, and clears the fields below a bit position.
func wallClockLoop(place int) fastLoop { return dateBitsLoop(-1<<place, 0) }

// dateBitsLoop converts any date type to DATETIME, and extracts the bits word>>shift&mask.
func dateBitsLoop(mask int64, shift int) fastLoop {
	return func(c *callEvaluator, rows []int32) {
		words, result := c.vectors[0].Words, c.result.Words
		if c.types[0].Kind == sqltype.KindTimestamp {
			for _, row := range rows {
				result[row] = 0
				if instant := words[row]; instant != 0 {
					result[row] = c.clock.word(instant, c.env.Zone)
				}
			}
			words = result
		}
		for _, row := range rows {
			result[row] = words[row] >> (shift & 63) & mask
		}
	}
}

// ignoringBelow is for a function that does not read the smaller fields of its first argument. If that has a date type,
// the fields below a bit position are cleared first. Many rows then have identical arguments, so DAYNAME(timestamp) is
// computed once for each day in a batch and not once for each row.
func (s callSite) ignoringBelow(place int) callSite {
	if s.class(0) != sqltype.Datetime || place == 0 {
		return s
	}
	variant := "from bit " + strconv.Itoa(place)
	return s.withArgument(0, s.conversion(variant, s.args[0]).withLoop(wallClockLoop(place)).perRow(sqltype.DatetimeType(0), func(v *rowArgs) sqltype.Value {
		return sqltype.WordValue(v.dateWord(0, v.at(0).Word) & (-1 << place))
	}))
}

// nearClockChange tells whether the session's clocks are set forward or back within a day of an instant.
func (env *Env) nearClockChange(instant int64) bool {
	_, end := time.UnixMicro(instant - day).In(env.Zone).ZoneBounds()
	return !end.IsZero() && end.UnixMicro() <= instant+day
}
