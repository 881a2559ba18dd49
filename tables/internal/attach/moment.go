package attach

import (
	"math"
	"strings"
	"time"

	"github.com/binlogsql/binlogsql/internal/sqltype"
)

// dateOrder says how to read a date that does not begin with a four-digit year.
type dateOrder string

const (
	dayFirst   dateOrder = "dmy"
	monthFirst dateOrder = "mdy"
	yearFirst  dateOrder = "ymd"
	// serialDays and notSerial say what 45366 is in a column named like a date.
	serialDays dateOrder = "serial"
	notSerial  dateOrder = "number"
)

// moment is a date, perhaps with a time of day and a zone.
type moment struct {
	date sqltype.Date
	// clock is the microseconds from the date's midnight, in UTC if a zone is given.
	clock        int64
	timed, zoned bool
	// precision is the number of fractional digits that are written.
	precision int
	// ordered is set if the order decided the date: 01/02/2024, not 2024-02-01.
	ordered bool
	// shortYear is set for 01/02/24, in which any part could be the year.
	shortYear bool
	// tooFine is set if the time has nanoseconds, which MySQL cannot hold.
	tooFine bool
}

func (m *moment) time() time.Time {
	return m.date.In(time.UTC).Add(time.Duration(m.clock) * time.Microsecond)
}

// parse reads 2024-01-31, 2024/1/31, 31.01.2024, 31/01/2024, 1/31/24,
// 31 Jan 2024, 31-Jan-24 and January 31, 2024, each with an optional time.
func (m *moment) parse(text string, order dateOrder) bool {
	*m = moment{}
	if len(text) < 6 || len(text) > 64 {
		return false
	}
	var parts [3]string
	var separator byte
	for i := range parts {
		if i > 0 {
			rest := text
			for rest != "" && (rest[0] == ' ' || ',' <= rest[0] && rest[0] <= '/') { // space , - . /
				rest = rest[1:]
			}
			if len(rest) == len(text) || rest == "" {
				return false
			}
			if i == 2 && text[0] != separator && parts[0][0] <= '9' && parts[1][0] <= '9' {
				return false
			}
			separator, text = text[0], rest
		}
		if parts[i], text = leadingDigits(text); parts[i] == "" {
			if parts[i], text = leadingLetters(text); i == 2 || monthNamed(parts[i]) == 0 {
				return false
			}
		}
	}
	year, month, day, ok := m.arrange(parts, separator, order)
	if m.date = (sqltype.Date{Year: year, Month: month, Day: day}); !ok || year < 1 || !m.date.Real() {
		return false
	}
	return text == "" || m.scanTime(text)
}

// arrange decides which part of a date is which.
func (m *moment) arrange(parts [3]string, separator byte, order dateOrder) (year, month, day int, ok bool) {
	y, mo, d := parts[2], parts[1], parts[0]
	named := parts[0][0] > '9' || parts[1][0] > '9'
	switch {
	case parts[0][0] > '9':
		mo, d = d, mo
	case len(parts[0]) == 4 || order == yearFirst:
		y, d = d, y
	case named:
	default:
		// Nobody writes the month first with points.
		m.ordered = separator != '.'
		if m.ordered && order == monthFirst {
			mo, d = d, mo
		}
	}
	if !named && (separator == ' ' || separator == ',') || len(d) > 2 || d[0] > '9' {
		return 0, 0, 0, false
	}
	if month = monthNamed(mo); month == 0 && len(mo) <= 2 {
		month = digitsValue(mo)
	}
	year, day = digitsValue(y), digitsValue(d)
	if len(y) == 2 {
		// 1.2.24 is a version.
		if !named && separator != '/' && len(mo)+len(d) < 4 {
			return 0, 0, 0, false
		}
		m.shortYear = !named
		if year += 1900; year < 1970 {
			year += 100
		}
	}
	return year, month, day, len(y) == 2 || len(y) == 4
}

// scanTime reads: (T | space) H:MM[:SS[.fraction]] [AM | PM] [Z | UTC | +HH[:MM]]
func (m *moment) scanTime(text string) bool {
	rest := strings.TrimLeft(text, "T, ")
	hours, rest := leadingDigits(rest)
	if hours == "" || len(hours) > 2 {
		return false
	}
	hour, micros := digitsValue(hours), 0
	minute, rest, ok := sixtieths(rest)
	if !ok {
		return false
	}
	second, rest, ok := sixtieths(rest)
	if ok && rest != "" && (rest[0] == '.' || rest[0] == ',') {
		var fraction string
		fraction, rest = leadingDigits(rest[1:])
		m.precision = min(len(fraction), 6)
		m.tooFine = strings.TrimRight(fraction[m.precision:], "0") != ""
		micros = digitsValue(fraction[:m.precision]) * int(math.Pow10(6-m.precision))
	}
	offset := 0
	if rest != "" {
		rest = strings.ToUpper(strings.TrimSpace(rest))
		if half := rest[:min(len(rest), 2)]; half == "AM" || half == "PM" {
			if hour > 12 {
				return false
			}
			if hour %= 12; half == "PM" {
				hour += 12
			}
			rest = strings.TrimSpace(rest[2:])
		}
		if m.zoned = rest != ""; m.zoned {
			if offset, ok = zoneOffset(rest); !ok {
				return false
			}
		}
	}
	m.timed = true
	m.clock = int64(hour*3600+minute*60+second-offset)*1e6 + int64(micros)
	return hour < 24
}

// sixtieths reads ":MM". If that is not there, it takes nothing.
func sixtieths(text string) (value int, rest string, ok bool) {
	if len(text) < 3 || text[0] != ':' || text[1]-'0' > 5 || text[2]-'0' > 9 {
		return 0, text, false
	}
	return digitsValue(text[1:3]), text[3:], true
}

func zoneOffset(text string) (seconds int, ok bool) {
	if text == "Z" || text == "UTC" || text == "GMT" {
		return 0, true
	}
	for _, layout := range []string{"-07:00", "-0700", "-07"} {
		if t, err := time.Parse(layout, text); err == nil {
			_, seconds = t.Zone()
			return seconds, true
		}
	}
	return 0, false
}

// monthNamed gives the month for an English name or its beginning, or 0.
func monthNamed(text string) int {
	if len(text) < 3 || text[0] <= '9' || strings.IndexByte("jfmasond", text[0]|0x20) < 0 {
		return 0
	}
	for month := time.January; month <= time.December; month++ {
		if name := month.String(); len(text) <= len(name) && strings.EqualFold(name[:len(text)], text) {
			return int(month)
		}
	}
	return 0
}

func leadingLetters(text string) (letters, rest string) {
	i := 0
	for i < len(text) && (text[i]|0x20)-'a' < 26 {
		i++
	}
	return text[:i], text[i:]
}

func digitsValue(digits string) int {
	value := 0
	for i := range len(digits) {
		value = value*10 + int(digits[i]-'0')
	}
	return value
}

// serialTime converts a spreadsheet's count of days, to the millisecond: a
// double holds no finer time of day.
func serialTime(days float64, from1904 bool) time.Time {
	epoch := time.Date(1899, 12, 30, 0, 0, 0, 0, time.UTC)
	if from1904 {
		epoch = time.Date(1904, 1, 1, 0, 0, 0, 0, time.UTC)
	} else if days < 60 {
		days++ // spreadsheets count a 29 February 1900
	}
	return time.UnixMilli(epoch.UnixMilli() + int64(math.Round(days*86400e3))).UTC()
}

// dateTimeLayout writes a time in a form that moment.parse reads.
const dateTimeLayout = "2006-01-02 15:04:05.999999999"

// spreadsheetTime writes a date alone at midnight, as a serial number does not tell.
func spreadsheetTime(t time.Time) string {
	return strings.TrimSuffix(t.Format(dateTimeLayout), " 00:00:00")
}
