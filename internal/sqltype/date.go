package sqltype

import (
	"time"

	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/binlogsql/binlogsql/decoder/value"
)

// Date is a DATE or DATETIME by its fields. It is the engine value only of
// what time.Time cannot hold, such as 2020-00-15 or 2021-02-30, so that a
// function which does not know those fails instead of moving the day.
type Date struct {
	Year, Month, Day, Hour, Minute, Second, Micro int
}

// DateOf reads an engine value of a DATE, DATETIME or TIMESTAMP type.
func DateOf(v any) (Date, bool) {
	t, ok := v.(time.Time)
	if !ok {
		date, ok := v.(Date)
		return date, ok
	}
	if t.Equal(types.ZeroTime) {
		return Date{}, true
	}
	year, month, day := t.Date()
	hour, minute, second := t.Clock()
	return Date{year, int(month), day, hour, minute, second, t.Nanosecond() / 1000}, true
}

// Real tells whether the day is in the calendar.
func (d Date) Real() bool {
	if d.Month < 1 || d.Month > 12 || d.Day < 1 {
		return false
	}
	return d.Day <= 28 || d.Day <= d.DaysInMonth()
}

// DaysInMonth follows MySQL, for which year 0 is no leap year.
func (d Date) DaysInMonth() int {
	return time.Date(max(d.Year, 1), time.Month(d.Month+1), 0, 0, 0, 0, 0, time.UTC).Day()
}

// In is the instant at which a zone's clocks show d.
func (d Date) In(zone *time.Location) time.Time {
	return time.Date(d.Year, time.Month(d.Month), d.Day, d.Hour, d.Minute, d.Second, d.Micro*1000, zone)
}

// Value is the engine value of d.
func (d Date) Value() any {
	switch {
	case d.Real():
		return d.In(time.UTC)
	case d == Date{}:
		return types.ZeroTime
	}
	return d
}

// rank is a number that orders dates.
func (d Date) rank() int64 {
	days := (int64(d.Year)*13+int64(d.Month))*32 + int64(d.Day)
	return days*86400e6 + int64(d.Span())
}

func (d Date) String() string { return string(d.parts().Append(nil, value.DateTime, 6)) }

func (d Date) parts() value.Parts {
	return value.Parts{
		Year: int32(d.Year), Month: int32(d.Month), Day: int32(d.Day),
		Hour: int32(d.Hour), Minute: int32(d.Minute), Second: int32(d.Second), Micro: int32(d.Micro),
	}
}

// DateOfParts reads the parts of a cell.
func DateOfParts(p value.Parts) Date {
	return Date{int(p.Year), int(p.Month), int(p.Day), int(p.Hour), int(p.Minute), int(p.Second), int(p.Micro)}
}

// Span is the time of day, or the length of a TIME.
func (d Date) Span() types.Timespan {
	return types.Timespan(int64(d.Hour*3600+d.Minute*60+d.Second)*1e6 + int64(d.Micro))
}

// Clock splits a TIME into its sign and its fields. Hour can reach 838.
func Clock(span types.Timespan) (clock Date, negative bool) {
	micros := max(int64(span), -int64(span))
	seconds := int(micros / 1e6)
	return Date{Hour: seconds / 3600, Minute: seconds / 60 % 60, Second: seconds % 60, Micro: int(micros % 1e6)}, span < 0
}
