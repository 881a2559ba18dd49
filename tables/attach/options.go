package attach

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// options are the user's answers to what a file leaves open. They follow the
// file name: sales.csv?dates=dmy&text=zip,phone
type options struct {
	format, sheet string
	// header is the row of column names: 0 to find it, noHeader if there is none.
	header int
	// firstRow and lastRow bound the data; 0 leaves that end open.
	firstRow, lastRow int
	dates             dateOrder
	mark              byte
	text, nulls       []string
}

const noHeader = -1

func parseOptions(query string) (options, error) {
	var o options
	for pair := range strings.FieldsFuncSeq(query, func(r rune) bool { return r == '&' }) {
		key, value, _ := strings.Cut(pair, "=")
		if want := o.set(key, value); want != "" {
			return o, fmt.Errorf("?%s: expected %s", pair, want)
		}
	}
	return o, nil
}

// set returns what was expected instead, if the option is not valid.
func (o *options) set(key, value string) (want string) {
	var ok bool
	switch key {
	case "format":
		o.format = strings.ToLower(value)
	case "sheet":
		o.sheet = value
	case "text":
		o.text = append(o.text, strings.Split(value, ",")...)
	case "null":
		o.nulls = append(o.nulls, value)
	case "header":
		if value == "none" {
			o.header = noHeader
		} else if o.header, ok = rowNumber(value); !ok || o.header == 0 {
			return "a row number, or none"
		}
	case "rows":
		first, last, found := strings.Cut(value, "-")
		var lastOK bool
		o.firstRow, ok = rowNumber(first)
		o.lastRow, lastOK = rowNumber(last)
		if !found || !ok || !lastOK || o.lastRow != 0 && o.lastRow < o.firstRow {
			return "a range of row numbers, such as 3-250, 3- or -250"
		}
	case "dates":
		o.dates = dateOrder(value)
		if !slices.Contains([]dateOrder{dayFirst, monthFirst, yearFirst, serialDays, notSerial}, o.dates) {
			return "dmy, mdy, ymd, serial or number"
		}
	case "decimal":
		if o.mark, ok = map[string]byte{"point": '.', "comma": ','}[value]; !ok {
			return "point or comma"
		}
	default:
		return "one of header, rows, dates, decimal, text, null, sheet and format"
	}
	return ""
}

// rowNumber reads a positive number, or gives 0 for no text.
func rowNumber(text string) (int, bool) {
	n, err := strconv.Atoi(text)
	return n, text == "" || err == nil && n > 0
}

func (o options) keepsText(column string) bool {
	return slices.ContainsFunc(o.text, func(name string) bool { return name == "*" || strings.EqualFold(name, column) })
}
