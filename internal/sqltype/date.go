package sqltype

import (
	"time"

	"github.com/binlogsql/binlogsql/decoder/value"
)

// Date is a DATE or DATETIME by its fields. MySQL allows ones that are not in the calendar,
// such as 2020-00-15 and 2021-02-30.
type Date struct {
	Year, Month, Day, Hour, Minute, Second, Micro int
}

// The shifts are the positions of a date's fields in a word. The year is highest, so words compare as their dates do.
//
//	year(15 bits) month(4) day(5) hour(5) minute(6) second(6) microsecond(20)
const (
	SecondShift = 20
	MinuteShift = 26
	HourShift   = 32
	DayShift    = 37
	MonthShift  = 42
	YearShift   = 46
)

// Word packs the date into the word of a DATE or DATETIME value.
func (d Date) Word() int64 {
	return int64(d.Year)<<YearShift | int64(d.Month)<<MonthShift | int64(d.Day)<<DayShift |
		int64(d.Hour)<<HourShift | int64(d.Minute)<<MinuteShift | int64(d.Second)<<SecondShift | int64(d.Micro)
}

// Value is the date as a value of a DATE or DATETIME type.
func (d Date) Value() Value { return Value{Word: d.Word()} }

// DateOfWord is the reverse of Date.Word.
func DateOfWord(word int64) Date {
	return Date{
		Year: int(word >> YearShift), Month: int(word >> MonthShift & 15), Day: int(word >> DayShift & 31),
		Hour: int(word >> HourShift & 31), Minute: int(word >> MinuteShift & 63), Second: int(word >> SecondShift & 63),
		Micro: int(word & (1<<SecondShift - 1)),
	}
}

// DateOfTime returns the date and time of day that t has in its own location.
func DateOfTime(t time.Time) Date {
	year, month, day := t.Date()
	hour, minute, second := t.Clock()
	return Date{year, int(month), day, hour, minute, second, t.Nanosecond() / 1000}
}

// Date reads a value of a DATE, DATETIME or TIMESTAMP type. Only a TIMESTAMP needs the zone.
func (t Type) Date(v Value, zone *time.Location) Date {
	if t.Kind == KindTimestamp {
		return DateOfParts(value.InstantParts(v.Word, zone))
	}
	return DateOfWord(v.Word)
}

// Real tells whether the date is in the calendar, unlike 2020-00-15 and 2021-02-30.
func (d Date) Real() bool {
	if d.Month < 1 || d.Month > 12 || d.Day < 1 {
		return false
	}
	return d.Day <= 28 || d.Day <= d.DaysInMonth()
}

// DaysInMonth returns the length of the date's month. As in MySQL, year 0 is not a leap year.
func (d Date) DaysInMonth() int {
	return time.Date(max(d.Year, 1), time.Month(d.Month+1), 0, 0, 0, 0, 0, time.UTC).Day()
}

// In returns the instant at which a zone's clocks show the date. Near a change of the clocks, use Instant, which
// follows MySQL.
func (d Date) In(zone *time.Location) time.Time {
	return time.Date(d.Year, time.Month(d.Month), d.Day, d.Hour, d.Minute, d.Second, d.Micro*1000, zone)
}

func (d Date) String() string { return string(d.parts().Append(nil, value.DateTime, 6)) }

func (d Date) parts() value.Parts {
	return value.Parts{
		Year: int32(d.Year), Month: int32(d.Month), Day: int32(d.Day),
		Hour: int32(d.Hour), Minute: int32(d.Minute), Second: int32(d.Second), Micro: int32(d.Micro),
	}
}

// DateOfParts converts the decoder's form of a date or a time.
func DateOfParts(p value.Parts) Date {
	return Date{int(p.Year), int(p.Month), int(p.Day), int(p.Hour), int(p.Minute), int(p.Second), int(p.Micro)}
}

// Span returns the hours, minutes, seconds and microseconds as one number of microseconds. That is the word of a TIME
// value.
func (d Date) Span() int64 {
	return int64(d.Hour*3600+d.Minute*60+d.Second)*1e6 + int64(d.Micro)
}

// Clock splits a TIME into its sign and its fields. Hour can reach 838.
func Clock(span int64) (clock Date, negative bool) {
	micros := max(span, -span)
	seconds := int(micros / 1e6)
	return Date{Hour: seconds / 3600, Minute: seconds / 60 % 60, Second: seconds % 60, Micro: int(micros % 1e6)}, span < 0
}
