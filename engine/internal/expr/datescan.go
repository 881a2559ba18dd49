package expr

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/go-mysql-org/go-mysql/mysql"

	"github.com/binlogsql/binlogsql/internal/sqltype"
)

// scanDate binds STR_TO_DATE. If the layout is a constant, its codes decide whether the result is a DATE, a TIME or a
// DATETIME.
func scanDate(s callSite) *Expr {
	t := sqltype.DatetimeType(6)
	if layout, known := s.constant(1); known {
		has := func(codes string) bool {
			return strings.ContainsFunc(codes, func(code rune) bool { return strings.Contains(s.typ(1).Format(layout, s.env.Zone), "%"+string(code)) })
		}
		digits := 0
		if has("f") {
			digits = 6
		}
		switch t = sqltype.DatetimeType(digits); {
		case !has("HhIiklrSsTf"):
			t = sqltype.DateOnly
		case !has("abcDdejMmUuVvWwXxYy"):
			t = sqltype.TimeType(digits)
		}
	}
	return s.perRowOrError(t, func(v *rowArgs) (sqltype.Value, error) {
		scanner := dateScanner{text: v.text(0)}
		ok := scanner.scan(v.text(1))
		date, valid := scanner.finish()
		switch {
		case scanner.unsupported != 0:
			return sqltype.NullValue, fmt.Errorf("%%%c is not supported in str_to_date", scanner.unsupported)
		case !ok || !valid:
			v.warn(mysql.ER_WRONG_VALUE_FOR_TYPE, "Incorrect datetime value: %.60q for function str_to_date", v.text(0))
			return sqltype.NullValue, nil
		case t.Class() == sqltype.Time:
			return sqltype.WordValue(date.Span()), nil
		}
		return sqltype.WordValue(v.env.dateWordAs(t, date)), nil
	})
}

type dateScanner struct {
	sqltype.Date
	text                  string
	twelveHour, afternoon bool
	dayOfYear             int
	unsupported           byte
	// weekCode is the code that read week: U, u, V or v. yearCode is the code that read weekYear: X or x.
	weekCode, yearCode byte
	week, weekYear     int
	weekday            time.Weekday
	hasWeekday         bool
}

// scan reads the text by a layout, and tells whether it matched. The text may end early, which leaves the remaining
// fields zero.
func (d *dateScanner) scan(layout string) bool {
	for i := 0; i < len(layout); i++ {
		if d.text = strings.TrimLeft(d.text, " \t\r\n"); d.text == "" {
			break
		}
		ok := true
		if layout[i] == '%' && i+1 < len(layout) {
			i++
			ok = d.field(layout[i])
		} else if layout[i] > ' ' {
			d.text, ok = strings.CutPrefix(d.text, layout[i:i+1])
		}
		if !ok {
			return false
		}
	}
	return true
}

func (d *dateScanner) field(code byte) bool {
	switch code {
	case 'Y', 'y':
		width := d.number(&d.Year, 2+2*strings.IndexByte("yY", code))
		if width <= 2 {
			d.Year = fullYear(d.Year)
		}
		return width > 0
	case 'm', 'c':
		return d.number(&d.Month, 2) > 0
	case 'd', 'e':
		return d.number(&d.Day, 2) > 0
	case 'D':
		width := d.number(&d.Day, 2)
		d.text = d.text[min(2, len(d.text)):]
		return width > 0
	case 'j':
		return d.number(&d.dayOfYear, 3) > 0
	case 'H', 'k', 'h', 'I', 'l':
		d.twelveHour = code != 'H' && code != 'k'
		return d.number(&d.Hour, 2) > 0
	case 'i':
		return d.number(&d.Minute, 2) > 0
	case 's', 'S':
		return d.number(&d.Second, 2) > 0
	case 'f':
		width := d.number(&d.Micro, 6)
		d.Micro *= int(powersOfTen[6-width])
		return width > 0
	case 'p':
		word := d.word()
		d.afternoon = strings.EqualFold(word, "PM")
		return d.twelveHour && (d.afternoon || strings.EqualFold(word, "AM"))
	case 'M', 'b':
		word := d.word()
		for d.Month = 12; d.Month > 0 && !strings.EqualFold(word, dateName(d.Date, code)); {
			d.Month--
		}
		return d.Month > 0
	case 'W', 'a':
		word := d.word()
		for day := range time.Saturday + 1 {
			if name := day.String(); strings.EqualFold(word, name) && code == 'W' || strings.EqualFold(word, name[:3]) {
				d.weekday, d.hasWeekday = day, true
				return true
			}
		}
		return false
	case 'w':
		var day int
		width := d.number(&day, 1)
		d.weekday, d.hasWeekday = time.Weekday(day), true
		return width > 0 && d.weekday <= time.Saturday
	case 'U', 'u', 'V', 'v':
		d.weekCode = code
		return d.number(&d.week, 2) > 0 && d.week <= 53 && (d.week > 0 || code == 'U' || code == 'u')
	case 'X', 'x':
		d.yearCode = code
		return d.number(&d.weekYear, 4) > 0
	case 'T':
		return d.scan("%H:%i:%S")
	case 'r':
		return d.scan("%I:%i:%S %p")
	}
	d.unsupported = code
	return false
}

// number reads at most most digits, and returns how many it read.
func (d *dateScanner) number(into *int, most int) int {
	digits := leadingDigits(d.text[:min(most, len(d.text))])
	*into, _ = strconv.Atoi(digits)
	d.text = d.text[len(digits):]
	return len(digits)
}

func (d *dateScanner) word() string {
	end := 0
	for end < len(d.text) && (d.text[end]|0x20)-'a' < 26 {
		end++
	}
	word := d.text[:end]
	d.text = d.text[end:]
	return word
}

func (d *dateScanner) finish() (date sqltype.Date, ok bool) {
	date, ok = d.Date, true
	if d.twelveHour {
		ok, date.Hour = date.Hour >= 1 && date.Hour <= 12, date.Hour%12
		if d.afternoon {
			date.Hour += 12
		}
	}
	if ok = ok && isPlausibleDate(date); ok && d.weekCode != 0 && d.hasWeekday {
		return d.inWeek(date)
	}
	if ok && d.dayOfYear > 0 {
		date.Month, date.Day = 1, 1
		return shiftDate(date, interval{micros: int64(d.dayOfYear-1) * day})
	}
	return date, ok
}

// inWeek returns the date of the week and weekday that were read. As in MySQL, %V needs %X, %v needs %x, and %U and %u
// allow neither.
func (d *dateScanner) inWeek(date sqltype.Date) (sqltype.Date, bool) {
	if d.yearCode != map[byte]byte{'V': 'X', 'v': 'x'}[d.weekCode] {
		return date, false
	}
	date.Month, date.Day = 1, 1
	if d.yearCode != 0 {
		date.Year = d.weekYear
	}
	// For %U and %V, week 1 starts on the first Sunday. For %u and %v, it starts on the Monday of the week that has 4
	// January.
	newYear := int(weekday(date))
	start, intoWeek := (7-newYear)%7, int(d.weekday)
	if d.weekCode == 'u' || d.weekCode == 'v' {
		start, intoWeek = 3-(newYear+2)%7, (intoWeek+6)%7
	}
	return shiftDate(date, interval{micros: int64(start+(d.week-1)*7+intoWeek) * day})
}
