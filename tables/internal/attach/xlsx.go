package attach

import (
	"bytes"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/xuri/excelize/v2"

	"github.com/binlogsql/binlogsql/internal/fault"
)

// excelize streams a cell either raw, without its style, or as displayed,
// which rounds. So the workbook's styles are changed, in memory, to display
// numbers in full and dates and durations as these markers. The raw value is
// then fetched for marked cells only.
const (
	dateMarker     = "\ufdd0"
	durationMarker = "\ufdd1"
)

// worksheet is a sheet that has been read whole, as excelize holds the workbook whole.
type worksheet struct {
	name string
	grid
	formulas
}

// readWorkbook gives each sheet that is not empty, or the named one.
func readWorkbook(m *meter, file *content, only string) (read []*worksheet, err error) {
	defer fault.CatchBadInput(&err, damagedAs("xlsx"))
	if err := m.take(2 * int(file.size)); err != nil { // excelize makes a copy.
		return nil, err
	}
	var reader contentReader
	defer reader.use(file).close()
	data, err := reader.read(nil, 0, int(file.size))
	if err != nil {
		return nil, err
	}
	formulasOf, err := checkWorkbook(m, data)
	if err != nil {
		return nil, err
	}
	// With both limits equal, nothing is unpacked into temporary files.
	book, err := excelize.OpenReader(bytes.NewReader(data), excelize.Options{UnzipSizeLimit: math.MaxInt64, UnzipXMLSizeLimit: math.MaxInt64})
	if err != nil {
		return nil, damaged("xlsx", err)
	}
	defer book.Close()
	properties, err := book.GetWorkbookProps()
	if err != nil {
		return nil, damaged("xlsx", err)
	}
	if err := markStyles(book); err != nil {
		return nil, damaged("xlsx", err)
	}
	sheets := book.GetSheetList()
	if only != "" {
		at := slices.IndexFunc(sheets, func(name string) bool { return strings.EqualFold(name, only) })
		if at < 0 {
			return nil, fmt.Errorf("?sheet=%s: the sheets are %q", only, sheets)
		}
		sheets = sheets[at : at+1]
	}
	for _, name := range sheets {
		s := &worksheet{name: name, grid: grid{memory: scratch{meter: m}}, formulas: formulasOf[name]}
		if err := s.read(book, properties.Date1904 != nil && *properties.Date1904); err != nil {
			return nil, fmt.Errorf("sheet %q: %w", name, err)
		}
		if len(s.rows) > 0 {
			read = append(read, s)
		}
	}
	if read == nil {
		return nil, errEmpty
	}
	return read, nil
}

func (s *worksheet) read(book *excelize.File, from1904 bool) error {
	shown, err := book.Rows(s.name)
	if err != nil {
		return err
	}
	defer shown.Close()
	raw, err := book.Rows(s.name)
	if err != nil {
		return err
	}
	defer raw.Close()
	rawNumber := 0
	for number := 1; shown.Next(); number++ {
		fields, err := shown.Columns()
		if err != nil {
			return err
		}
		if slices.ContainsFunc(fields, needsRaw) {
			var values []string
			for ; rawNumber < number && raw.Next(); rawNumber++ {
				if values, err = raw.Columns(excelize.Options{RawCellValue: true}); err != nil {
					return err
				}
			}
			for i, value := range values[:min(len(values), len(fields))] {
				fields[i] = restore(fields[i], value, from1904)
			}
		}
		if len(fields) > maxColumns {
			return errTooWide
		}
		// What is passed over counts too: a small workbook can unpack to endless blanks.
		r := row{number: number, place: int32(len(s.rows)), cells: fields}
		if err := s.memory.grow(r.size()); err != nil {
			return err
		}
		if r.cells = typedCells(fields); len(r.cells) > 0 {
			s.rows = append(s.rows, r)
		}
	}
	return shown.Error()
}

// needsRaw also picks out integers of over 15 digits, which are displayed
// rounded. Fractions are better so: the sheet means 0.3 by 0.30000000000000004.
func needsRaw(shown string) bool {
	return shown == dateMarker || shown == durationMarker || strings.Contains(shown, "E+")
}

func restore(shown, raw string, from1904 bool) string {
	if !needsRaw(shown) {
		return shown
	}
	days, err := strconv.ParseFloat(raw, 64)
	const lastDay = 2958465 // 9999-12-31
	switch {
	case err != nil || math.Abs(days) >= lastDay+1:
		return raw
	case shown == durationMarker:
		return clockText(int64(math.Round(days*86400e3)) * 1e6)
	case shown == dateMarker:
		return spreadsheetTime(serialTime(days, from1904))
	}
	return raw
}

// clockText writes nanoseconds as MySQL writes a TIME.
func clockText(nanos int64) string {
	sign := ""
	if nanos < 0 {
		sign, nanos = "-", -nanos
	}
	seconds := nanos / 1e9
	fraction := strings.TrimRight(fmt.Sprintf(".%09d", nanos%1e9), ".0")
	return fmt.Sprintf("%s%02d:%02d:%02d%s", sign, seconds/3600, seconds/60%60, seconds%60, fraction)
}

func markStyles(book *excelize.File) error {
	if book.Styles == nil || book.Styles.CellXfs == nil {
		return nil
	}
	codes := map[int]string{}
	if book.Styles.NumFmts != nil {
		for _, format := range book.Styles.NumFmts.NumFmt {
			codes[format.NumFmtID] = format.FormatCode
		}
	}
	count := len(book.Styles.CellXfs.Xf)
	// A format that does not exist displays the value as it is.
	formatOf := map[string]*int{"": new(-1)}
	for _, marker := range []string{dateMarker, durationMarker} {
		style, err := book.NewStyle(&excelize.Style{CustomNumFmt: new(strings.Repeat(`"`+marker+`";`, 3) + "@")})
		if err != nil {
			return err
		}
		formatOf[marker] = book.Styles.CellXfs.Xf[style].NumFmtID
	}
	// Literal text, escapes, colours and locales say nothing about the value.
	decoration := regexp.MustCompile(`"[^"]*"|[\\_*].|\[[^]hms][^]]*]|\[magenta]|general`)
	for i := range count {
		style := &book.Styles.CellXfs.Xf[i]
		if style.NumFmtID == nil {
			continue
		}
		code := codes[*style.NumFmtID]
		// A format such as 00000 is how a sheet keeps a postcode's leading zeros.
		if len(code) < 2 || strings.Trim(code, "0") != "" {
			style.NumFmtID = formatOf[markerFor(*style.NumFmtID, decoration.ReplaceAllString(strings.ToLower(code), ""))]
		}
	}
	return nil
}

// markerFor classes a number format by its code or, if it is built in, its id.
func markerFor(id int, code string) string {
	switch {
	case strings.ContainsAny(code, "yd"):
		return dateMarker
	case strings.ContainsAny(code, "hs"):
		return durationMarker
	case strings.Contains(code, "m"):
		return dateMarker
	case code != "":
		return ""
	case 18 <= id && id <= 21, id == 32, id == 33, 45 <= id && id <= 47:
		return durationMarker
	case 14 <= id && id <= 22, 27 <= id && id <= 36, 50 <= id && id <= 58:
		return dateMarker
	}
	return ""
}
