package attach

import (
	"errors"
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
	firstRow, lastRow    int
	dates                dateOrder
	mark                 byte
	text, numbers, nulls []string
	// totals and headers say what to do with such rows among the data. By default they are an error.
	totals, headers verdict
	escape          escaping
	// path leads to the rows in a JSON object.
	path          string
	savedFormulas bool
}

type verdict string

const (
	dropRows verdict = "drop"
	keepRows verdict = "keep"
)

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
	case "number":
		o.numbers = append(o.numbers, strings.Split(value, ",")...)
	case "totals", "headers":
		if value != string(dropRows) && value != string(keepRows) {
			return "drop or keep"
		}
		*map[string]*verdict{"totals": &o.totals, "headers": &o.headers}[key] = verdict(value)
	case "escape":
		if o.escape = escaping(value); !slices.Contains([]escaping{noEscapes, sparkEscapes, mysqlEscapes}, o.escape) {
			return "spark, mysql or none"
		}
	case "path":
		o.path = value
	case "formulas":
		if o.savedFormulas = value == "saved"; !o.savedFormulas {
			return "saved"
		}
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
		return "one of header, headers, rows, totals, dates, decimal, text, number, null, escape, formulas, path, sheet and format"
	}
	return ""
}

// rowNumber reads a positive number, or gives 0 for no text.
func rowNumber(text string) (int, bool) {
	n, err := strconv.Atoi(text)
	return n, text == "" || err == nil && n > 0
}

// checkFormat refuses an option that the format has no use for.
func (o options) checkFormat() error {
	workbook := slices.Contains(workbookFormats, o.format)
	switch {
	case o.sheet != "" && !workbook:
		return errors.New("?sheet is only for xlsx files")
	case o.savedFormulas && !workbook:
		return errors.New("?formulas is only for xlsx files")
	case o.escape != "" && !slices.Contains(delimitedFormats, o.format):
		return errors.New("?escape is only for csv and tsv files")
	case o.path != "" && !slices.Contains(jsonFormats, o.format):
		return errors.New("?path is only for JSON files")
	}
	return nil
}

func (o options) keepsText(column string) bool { return lists(o.text, column) }

func lists(names []string, column string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return name == "*" || strings.EqualFold(name, column) })
}
