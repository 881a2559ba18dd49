package exact

import (
	"strconv"
	"strings"
	"time"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/binlogsql/binlogsql/internal/sqltype"
)

func dateFormat(s site) sql.Expression {
	return s.ofDate(s.connectionText(), func(d sqltype.Date, v values) any { return formatDate("", d, v.text(1)) })
}

// named makes DAYNAME and MONTHNAME.
func named(layout string) func(site) sql.Expression {
	return func(s site) sql.Expression {
		return s.ofDate(s.connectionText(), func(d sqltype.Date, _ values) any { return formatDate("", d, layout) })
	}
}

func timeFormat(s site) sql.Expression {
	return s.pure(s.connectionText(), func(v values) any {
		span, ok := v.span(0)
		switch clock, negative := sqltype.Clock(span); {
		case !ok:
			return nil
		case negative:
			return formatDate("-", clock, v.text(1))
		default:
			return formatDate("", clock, v.text(1))
		}
	})
}

// formatDate is NULL where the layout asks for what a partly zero date lacks.
func formatDate(prefix string, d sqltype.Date, layout string) any {
	var room [64]byte
	if text, ok := appendDate(append(room[:0], prefix...), d, layout); ok && layout != "" {
		return string(text)
	}
	return nil
}

func appendDate(dst []byte, d sqltype.Date, layout string) (_ []byte, ok bool) {
	for i := 0; i < len(layout); i++ {
		if layout[i] != '%' || i+1 == len(layout) {
			dst = append(dst, layout[i])
			continue
		}
		i++
		code := layout[i]
		if d.Month == 0 && (code == 'M' || code == 'b') || (d.Month == 0 || d.Day == 0) && strings.IndexByte("aWwjUuVvXx", code) >= 0 {
			return nil, false
		}
		if n, width := dateNumber(d, code); width > 0 {
			for limit := 10; width > 1; width, limit = width-1, limit*10 {
				if n < limit {
					dst = append(dst, '0')
				}
			}
			dst = strconv.AppendInt(dst, int64(n), 10)
		} else {
			dst = append(dst, dateWord(d, code)...)
		}
	}
	return dst, true
}

// dateNumber has a width of 0 for a code that is not a number.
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

func dateWord(d sqltype.Date, code byte) string {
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
	case 'r':
		return formatDate("", d, "%I:%i:%S %p").(string)
	case 'T':
		return formatDate("", d, "%H:%i:%S").(string)
	case 'D':
		suffix := "th"
		if last := d.Day % 10; last >= 1 && last <= 3 && d.Day/10 != 1 {
			suffix = [3]string{"st", "nd", "rd"}[last-1]
		}
		return strconv.Itoa(d.Day) + suffix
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

// standardLayout is GET_FORMAT. The parser gives its keyword as text.
func standardLayout(s site) sql.Expression {
	return s.str(s.collation(), func(v values) any {
		layouts, known := standardLayouts[strings.ToLower(v.text(1))]
		kind, valid := map[string]int{"date": 0, "time": 1, "datetime": 2, "timestamp": 2}[strings.ToLower(v.text(0))]
		if !known || !valid {
			return nil
		}
		return layouts[kind]
	})
}
