package expr

import (
	"strconv"
	"strings"
	"time"

	"github.com/binlogsql/binlogsql/internal/digits"
	"github.com/binlogsql/binlogsql/internal/sqltype"
)

func dateFormat(s callSite) *Expr {
	if s.isNonNullConstant(1) {
		s = s.ignoringBelow(finestField(s.constants().text(1)))
	}
	return s.ofDate(s.connectionText(), func(d sqltype.Date, v *rowArgs) sqltype.Value { return v.formatDate("", d, v.text(1)) })
}

// finestField returns the bit position, in a date's word, of the smallest field that a layout shows.
func finestField(layout string) int {
	finest := sqltype.DayShift
	for i := 0; i+1 < len(layout); i++ {
		if layout[i] != '%' {
			continue
		}
		i++
		switch layout[i] {
		case 'H', 'k', 'h', 'I', 'l', 'p':
			finest = min(finest, sqltype.HourShift)
		case 'i':
			finest = min(finest, sqltype.MinuteShift)
		case 'S', 's', 'T', 'r':
			finest = min(finest, sqltype.SecondShift)
		case 'f':
			return 0
		}
	}
	return finest
}

// nameOfDate returns the builder of DAYNAME or MONTHNAME.
func nameOfDate(layout string) builder {
	return func(s callSite) *Expr {
		return s.ignoringBelow(sqltype.DayShift).ofDate(s.connectionText(), func(d sqltype.Date, v *rowArgs) sqltype.Value {
			return v.formatDate("", d, layout)
		})
	}
}

func timeFormat(s callSite) *Expr {
	return s.perRow(s.connectionText(), func(v *rowArgs) sqltype.Value {
		span, ok := v.span(0)
		switch clock, negative := sqltype.Clock(span); {
		case !ok:
			return sqltype.NullValue
		case negative:
			return v.formatDate("-", clock, v.text(1))
		default:
			return v.formatDate("", clock, v.text(1))
		}
	})
}

// formatDate formats a date by a layout of DATE_FORMAT. The result is NULL if the layout needs a month or a day that is
// zero.
func (v *rowArgs) formatDate(prefix string, d sqltype.Date, layout string) sqltype.Value {
	if text, ok := appendDate(append(v.buffer(), prefix...), d, layout); ok && layout != "" {
		return v.built(text)
	}
	return sqltype.NullValue
}

func appendDate(dst []byte, d sqltype.Date, layout string) (_ []byte, ok bool) {
	for i := 0; i < len(layout); i++ {
		if layout[i] != '%' || i+1 == len(layout) {
			dst = append(dst, layout[i])
			continue
		}
		i++
		code := layout[i]
		if d.Month == 0 && (code == 'M' || code == 'b') || !hasDay(d) && strings.IndexByte("aWwjUuVvXx", code) >= 0 {
			return nil, false
		}
		if n, width := dateNumber(d, code); width > 0 {
			dst = digits.AppendPadded(dst, uint64(n), width)
		} else {
			dst = appendDateWords(dst, d, code)
		}
	}
	return dst, true
}

// dateNumber returns the number that a code such as the m of %m stands for, and the width to pad it to. The width is 0
// if the code is not numeric.
func dateNumber(d sqltype.Date, code byte) (n, width int) {
	switch code {
	case 'Y':
		return d.Year, 4
	case 'y':
		return d.Year % 100, 2
	case 'm':
		return d.Month, 2
	case 'c':
		return d.Month, 1
	case 'd':
		return d.Day, 2
	case 'e':
		return d.Day, 1
	case 'H':
		return d.Hour, 2
	case 'k':
		return d.Hour, 1
	case 'h', 'I':
		return (d.Hour+11)%12 + 1, 2
	case 'l':
		return (d.Hour+11)%12 + 1, 1
	case 'i':
		return d.Minute, 2
	case 'S', 's':
		return d.Second, 2
	case 'f':
		return d.Micro, 6
	case 'j':
		return d.In(time.UTC).YearDay(), 3
	case 'w':
		return int(weekday(d)), 1
	case 'U', 'u', 'V', 'v':
		return week(d, strings.IndexByte("UuVv", code)), 2
	case 'X', 'x':
		return yearWeek(d, strings.IndexByte("Xx", code)+2) / 100, 4
	}
	return 0, 0
}

func appendDateWords(dst []byte, d sqltype.Date, code byte) []byte {
	switch code {
	case 'r':
		dst, _ = appendDate(dst, d, "%I:%i:%S %p")
	case 'T':
		dst, _ = appendDate(dst, d, "%H:%i:%S")
	case 'D':
		suffix := "th"
		if last := d.Day % 10; last >= 1 && last <= 3 && d.Day/10 != 1 {
			suffix = [3]string{"st", "nd", "rd"}[last-1]
		}
		dst = append(strconv.AppendInt(dst, int64(d.Day), 10), suffix...)
	default:
		dst = append(dst, dateName(d, code)...)
	}
	return dst
}

// dateName returns the name that a code such as the M of %M stands for. An unknown code stands for itself.
func dateName(d sqltype.Date, code byte) string {
	switch code {
	case 'M':
		return time.Month(d.Month).String()
	case 'b':
		return time.Month(d.Month).String()[:3]
	case 'W':
		return weekday(d).String()
	case 'a':
		return weekday(d).String()[:3]
	case 'p':
		return [2]string{"AM", "PM"}[d.Hour%24/12]
	}
	return string([]byte{code})
}

// standardLayouts has, for each standard, the layouts of a date, a time and both.
var standardLayouts = map[string][3]string{
	"usa":      {"%m.%d.%Y", "%h:%i:%s %p", "%Y-%m-%d %H.%i.%s"},
	"jis":      {"%Y-%m-%d", "%H:%i:%s", "%Y-%m-%d %H:%i:%s"},
	"iso":      {"%Y-%m-%d", "%H:%i:%s", "%Y-%m-%d %H:%i:%s"},
	"eur":      {"%d.%m.%Y", "%H.%i.%s", "%Y-%m-%d %H.%i.%s"},
	"internal": {"%Y%m%d", "%H%i%s", "%Y%m%d%H%i%s"},
}

// standardLayout binds GET_FORMAT. The parser passes its first argument, a keyword, as a string.
func standardLayout(s callSite) *Expr {
	return s.perRow(s.connectionText(), func(v *rowArgs) sqltype.Value {
		layouts, known := standardLayouts[strings.ToLower(v.text(1))]
		kind, valid := map[string]int{"date": 0, "time": 1, "datetime": 2, "timestamp": 2}[strings.ToLower(v.text(0))]
		if !known || !valid {
			return sqltype.NullValue
		}
		return sqltype.TextValue(layouts[kind])
	})
}
