package exact

import (
	"strings"
	"time"

	"github.com/cockroachdb/apd/v3"
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"
	"vitess.io/vitess/go/mysql/datetime"

	"github.com/binlogsql/binlogsql/internal/sqltype"
)

// epochDay is TO_DAYS('1970-01-01').
const epochDay = 719528

func dayNumber(d sqltype.Date) int64 { return midnight(d).In(time.UTC).Unix()/86400 + epochDay }

func weekday(d sqltype.Date) time.Weekday { return d.In(time.UTC).Weekday() }

func week(d sqltype.Date, mode int) int {
	return datetime.NewDateFromStd(d.In(time.UTC)).Week(mode & 7)
}

func yearWeek(d sqltype.Date, mode int) int {
	return datetime.NewDateFromStd(d.In(time.UTC)).YearWeek(mode & 7)
}

// ofDate makes a function of a date's fields, which may be zero.
func (s site) ofDate(t sql.Type, compute func(sqltype.Date, values) any) sql.Expression {
	s.session = s.class(0) == sqltype.Time
	return s.pure(t, func(v values) any {
		if date, ok := v.date(0); ok {
			return compute(date, v)
		}
		return nil
	})
}

func dateField(field func(sqltype.Date) int) func(site) sql.Expression {
	return func(s site) sql.Expression {
		return s.ofDate(types.Int64, func(d sqltype.Date, _ values) any { return int64(field(d)) })
	}
}

// dayField is dateField for what needs a day of the calendar. The field gets the optional mode.
func dayField(field func(d sqltype.Date, mode int) int) func(site) sql.Expression {
	return func(s site) sql.Expression {
		return s.ofDate(types.Int64, func(d sqltype.Date, v values) any {
			if d.Month == 0 || d.Day == 0 {
				return nil
			}
			return int64(field(d, v.smallOr(1, 0)))
		})
	}
}

func clockField(field func(sqltype.Date) int) func(site) sql.Expression {
	return func(s site) sql.Expression {
		return s.pure(types.Int64, func(v values) any {
			span, ok := v.span(0)
			if clock, _ := sqltype.Clock(span); ok {
				return int64(field(clock))
			}
			return nil
		})
	}
}

func quarter(d sqltype.Date) int { return (d.Month + 2) / 3 }

// extractUnit is EXTRACT: a unit's fields, written one after another as a number.
func extractUnit(unit string) func(site) sql.Expression {
	return func(s site) sql.Expression {
		fields := unitFields(unit)
		switch {
		case strings.EqualFold(unit, "week"):
			return dayField(week)(s)
		case strings.EqualFold(unit, "quarter"):
			return dateField(quarter)(s)
		case fields == nil:
			return s.refuse("Unknown unit for extract: %s", unit)
		}
		join := func(d sqltype.Date) (n int64) {
			for _, size := range fields {
				n = n*100 + int64(fieldOfSize(d, size))
				if size.micros == 1 {
					n = (n-int64(d.Micro))*10000 + int64(d.Micro)
				}
			}
			return n
		}
		if fields[len(fields)-1].micros%day == 0 {
			return s.ofDate(types.Int64, func(d sqltype.Date, _ values) any { return join(d) })
		}
		return s.pure(types.Int64, func(v values) any {
			value := v.clockOrDate(0)
			if span, ok := value.(types.Timespan); ok {
				clock, negative := sqltype.Clock(span)
				return int64(signedAs(uint64(join(clock)), negative).Bits())
			}
			if date, ok := sqltype.DateOf(value); ok {
				return join(date)
			}
			return nil
		})
	}
}

func fieldOfSize(d sqltype.Date, size interval) int {
	switch size {
	case interval{months: 12}:
		return d.Year
	case interval{months: 1}:
		return d.Month
	case interval{micros: day}:
		return d.Day
	case interval{micros: 3600 * second}:
		return d.Hour
	case interval{micros: 60 * second}:
		return d.Minute
	case interval{micros: second}:
		return d.Second
	}
	return d.Micro
}

func lastDay(s site) sql.Expression {
	return s.ofDate(types.Date, func(d sqltype.Date, _ values) any {
		return dateValue(sqltype.Date{Year: d.Year, Month: d.Month, Day: d.DaysInMonth()}, d.Month > 0)
	})
}

func fromDays(s site) sql.Expression {
	return s.pure(types.Date, func(v values) any {
		days := v.small(0)
		if days < 366 || days >= 3652500 {
			return types.ZeroTime
		}
		return dateValue(shift(sqltype.Date{Year: 1970, Month: 1, Day: 1}, interval{micros: int64(days-epochDay) * day}))
	})
}

func makeDate(s site) sql.Expression {
	return s.pure(types.Date, func(v values) any {
		year, days := v.small(0), v.small(1)
		if year < 0 || year > 9999 || days < 1 || int64(days) > maxMicros/day {
			return nil
		}
		if year < 100 {
			year = fullYear(year)
		}
		return dateValue(shift(sqltype.Date{Year: year, Month: 1, Day: 1}, interval{micros: int64(days-1) * day}))
	})
}

func toSeconds(s site) sql.Expression {
	return s.ofDate(types.Int64, func(d sqltype.Date, _ values) any {
		if d.Month == 0 || d.Day == 0 {
			return nil
		}
		return dayNumber(d)*86400 + int64(d.Span())/second
	})
}

func timeToSeconds(s site) sql.Expression {
	return s.pure(types.Int64, func(v values) any {
		if span, ok := v.span(0); ok {
			return int64(span) / second
		}
		return nil
	})
}

func secondsToTime(s site) sql.Expression {
	s = s.numeric()
	return s.pure(sqltype.TimeType(s.secondsDigits(0)), func(v values) any { return spanValue(types.Timespan(v.micros(0)), true) })
}

// inZone makes a function that needs the session's time zone.
func (s site) inZone(t sql.Type, compute func(values, *time.Location) any) sql.Expression {
	return s.inSession().checked(t, func(v values) (any, error) {
		zone, err := sqltype.Zone(v.ctx)
		if err != nil {
			return nil, err
		}
		return compute(v, zone), nil
	})
}

// now makes a function of the statement's start, in UTC or the session's zone.
// typeOf is given the precision that was asked for.
func now(utc bool, typeOf func(digits int) sql.Type) func(site) sql.Expression {
	return func(s site) sql.Expression {
		digits := 0
		if len(s.args) > 0 {
			v, _ := s.constant(0)
			n, ok := sqltype.IntegerOf(v)
			if digits = int(n.Magnitude); !ok || n.Negative || n.Magnitude > 6 {
				return s.refuse("The precision of %s is a constant from 0 to 6", s.name)
			}
		}
		t, unit := typeOf(digits), sqltype.PowerOfTen(6-digits).Int64()
		return s.inZone(t, func(v values, zone *time.Location) any {
			if utc {
				zone = time.UTC
			}
			wall := sqltype.Timestamp(v.ctx.QueryTime().UnixMicro()/unit*unit, zone)
			switch date, _ := sqltype.DateOf(wall); {
			case sqltype.ClassOf(t) == sqltype.Time:
				return date.Span()
			case types.IsDateType(t):
				return midnight(date).Value()
			default:
				return date.Value()
			}
		})
	}
}

// maxUnixMicros is the end of the range of MySQL's Unix times, in January 3001.
const maxUnixMicros = 32536771200*second - 1

func unixTimestamp(s site) sql.Expression {
	if len(s.args) == 0 {
		return s.inSession().pure(types.Int64, func(v values) any { return v.ctx.QueryTime().Unix() })
	}
	t, digits := sql.Type(types.Int64), s.clockDigits(0)
	if digits > 0 {
		t = sqltype.DecimalType(11, digits)
	}
	return s.inZone(t, func(v values, zone *time.Location) any {
		var micros int64
		if date, ok := v.date(0); ok && date.Month > 0 && date.Day > 0 {
			wall, ok := v.at(0).(time.Time)
			if !ok || !types.IsTimestampType(v.types[0]) {
				wall = date.In(time.UTC)
			}
			if micros = sqltype.Instant(wall, zone); micros < second || micros > maxUnixMicros {
				micros = 0
			}
		}
		if digits > 0 {
			return apd.New(micros, -6)
		}
		return micros / second
	})
}

func fromUnixTime(s site) sql.Expression {
	seconds := s.with(s.name, s.args[0]).numeric()
	moment := seconds.inZone(sqltype.DatetimeType(seconds.secondsDigits(0)), func(v values, zone *time.Location) any {
		micros := v.micros(0)
		if micros < 0 || micros > maxUnixMicros {
			return nil
		}
		return dateValue(sqltype.DateOf(sqltype.Timestamp(micros, zone)))
	})
	if len(s.args) > 1 {
		return dateFormat(s.with("date_format", moment, s.args[1]))
	}
	return moment
}

func convertZone(s site) sql.Expression {
	return s.ofDate(sqltype.DatetimeType(s.clockDigits(0)), func(d sqltype.Date, v values) any {
		from, fromErr := sqltype.ParseZone(v.text(1))
		to, toErr := sqltype.ParseZone(v.text(2))
		if fromErr != nil || toErr != nil || d.Month == 0 || d.Day == 0 {
			return nil
		}
		if micros := sqltype.Instant(d.In(time.UTC), from); micros >= second && micros <= maxUnixMicros {
			d, _ = sqltype.DateOf(sqltype.Timestamp(micros, to))
		}
		return d.Value()
	})
}

func timestamp(s site) sql.Expression {
	if len(s.args) == 1 {
		return s.castDatetime(s.clockDigits(0))
	}
	return s.ofDate(sqltype.DatetimeType(max(s.clockDigits(0), s.clockDigits(1))), func(d sqltype.Date, v values) any {
		span, isSpan := v.addend(1)
		moved, ok := shift(d, interval{micros: int64(span)})
		return dateValue(moved, ok && isSpan)
	})
}
