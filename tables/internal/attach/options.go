package attach

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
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
	// encoding is nil for UTF-8.
	encoding encoding.Encoding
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
	case "encoding":
		var err error
		if o.encoding, err = htmlindex.Get(value); err != nil {
			return "the name of an encoding, such as windows-1252, iso-8859-2, shift_jis, gbk or utf-16le"
		} else if o.encoding == unicode.UTF8 {
			o.encoding = nil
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
		return "one of header, headers, rows, totals, dates, decimal, text, number, null, encoding, escape, formulas, path, sheet and format"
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
	case !workbook && !o.isText() && o.format != "parquet":
		return errors.New("only csv, tsv, jsonl, xlsx and parquet files can be attached; save it as one of those or, if it is one, add ?format=csv or the like to its name")
	case o.sheet != "" && !workbook:
		return errors.New("?sheet is only for xlsx files")
	case o.savedFormulas && !workbook:
		return errors.New("?formulas is only for xlsx files")
	case o.escape != "" && !slices.Contains(delimitedFormats, o.format):
		return errors.New("?escape is only for csv and tsv files")
	case o.encoding != nil && !o.isText():
		return errors.New("?encoding is only for csv, tsv and JSON files")
	case o.header != 0 && !workbook && !slices.Contains(delimitedFormats, o.format):
		return fmt.Errorf("?header is not for %s files, which name their columns", o.format)
	case o.path != "" && !slices.Contains(jsonFormats, o.format):
		return errors.New("?path is only for JSON files")
	}
	return nil
}

func (o options) isText() bool {
	return slices.Contains(delimitedFormats, o.format) || slices.Contains(jsonFormats, o.format)
}

// checkColumns refuses an option that names a column which is not there.
func (o options) checkColumns(columns []string) error {
	for option, names := range map[string][]string{"text": o.text, "number": o.numbers} {
		for _, name := range names {
			if name != "*" && !slices.ContainsFunc(columns, func(column string) bool { return strings.EqualFold(column, name) }) {
				return fmt.Errorf("?%s=%s: there is no such column", option, name)
			}
		}
	}
	return nil
}

func (o options) keepsText(column string) bool { return lists(o.text, column) }

func lists(names []string, column string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return name == "*" || strings.EqualFold(name, column) })
}

// within leaves those of the rows that ?rows allows.
func (o options) within(rows []row) []row {
	if rows = rows[find(rows, o.firstRow):]; o.lastRow != 0 {
		return rows[:find(rows, o.lastRow+1)]
	}
	return rows
}
