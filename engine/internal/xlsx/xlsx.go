// Package xlsx writes a query's result as a workbook with one sheet. The query's workers format the rows as XML,
// which goes straight into the archive. excelize would keep the sheet in a temporary file that is not encrypted.
package xlsx

import (
	"archive/zip"
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"strings"
	"sync/atomic"
	"time"

	"github.com/klauspost/compress/flate"

	"github.com/binlogsql/binlogsql/engine/internal/exec"
	"github.com/binlogsql/binlogsql/engine/internal/expr"
	"github.com/binlogsql/binlogsql/engine/internal/rowformat"
	"github.com/binlogsql/binlogsql/engine/internal/session"
	"github.com/binlogsql/binlogsql/internal/sqltype"
	"github.com/binlogsql/binlogsql/internal/vector"
)

// Excel's limits.
const (
	mostRows    = 1 << 20
	mostColumns = 1 << 14
	// longestCell is in UTF-16 code units.
	longestCell = 1<<15 - 1
	// mostSheetBytes is the size past which a part needs ZIP64, whose mark would have to precede it.
	mostSheetBytes = math.MaxUint32 - 1<<10
)

const otherFormats = "or write Parquet or CSV"

// Write returns the number of rows, not counting the header.
func Write(out io.Writer, rows *session.Rows, withHeader bool) (int64, error) {
	s := &sheet{columns: rows.Columns(), zone: rows.Zone(), texts: texts{numbers: map[string]int{}}}
	if len(s.columns) > mostColumns {
		return 0, fmt.Errorf("a sheet holds at most %d columns: select fewer, %s", mostColumns, otherFormats)
	}
	archive := zip.NewWriter(out)
	archive.RegisterCompressor(zip.Deflate, func(w io.Writer) (io.WriteCloser, error) { return flate.NewWriter(w, flate.BestSpeed) })
	var err error
	if err = addParts(archive, fixedParts()...); err == nil {
		s.out, err = create(archive, sheetPart)
	}
	if err != nil {
		return 0, err
	}
	if err := s.begin(withHeader); err != nil {
		return 0, err
	}
	count, err := rows.Encode(s.newFormat, s.write)
	if err == nil {
		err = s.write([]byte("</sheetData></worksheet>"))
	}
	if err == nil {
		err = addParts(archive, s.texts.part())
	}
	if err != nil {
		return count, err
	}
	return count, archive.Close()
}

func create(archive *zip.Writer, name string) (io.Writer, error) {
	return archive.CreateHeader(&zip.FileHeader{Name: name, Method: zip.Deflate, Modified: time.Now()})
}

func addParts(archive *zip.Writer, parts ...part) error {
	for _, p := range parts {
		w, err := create(archive, p.name)
		if err == nil {
			_, err = io.WriteString(w, declaration+p.xml)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// sheet is the worksheet's part. Its rows and cells have no numbers, so a reader counts them.
type sheet struct {
	out     io.Writer
	columns []*expr.Column
	zone    *time.Location
	texts   texts
	rows    atomic.Int64
	bytes   int64
}

func (s *sheet) write(xml []byte) error {
	if s.bytes += int64(len(xml)); s.bytes > mostSheetBytes {
		return errors.New("a sheet holds at most 4 GiB of text: select less, " + otherFormats)
	}
	_, err := s.out.Write(xml)
	return err
}

func (s *sheet) begin(withHeader bool) error {
	xml := []byte(declaration + `<worksheet xmlns="` + mainNamespace + `">`)
	if withHeader {
		xml = append(xml, `<sheetViews><sheetView workbookViewId="0"><pane ySplit="1" topLeftCell="A2" activePane="bottomLeft" state="frozen"/></sheetView></sheetViews>`...)
	}
	xml = append(xml, "<cols>"...)
	for i, c := range s.columns {
		xml = fmt.Appendf(xml, `<col min="%d" max="%[1]d" width="%d" customWidth="1"/>`, i+1, width(c))
	}
	xml = append(xml, "</cols><sheetData>"...)
	if !withHeader {
		return s.write(xml)
	}
	s.rows.Add(1)
	xml = append(xml, "<row>"...)
	for i, c := range s.columns {
		if !fitsCell([]byte(c.Name)) {
			return fmt.Errorf("the name of column %d is longer than a cell holds: name it with AS", i+1)
		}
		xml = s.texts.append(xml, []byte(strings.ToValidUTF8(c.Name, "\uFFFD")), headerStyle)
	}
	return s.write(append(xml, "</row>"...))
}

// width is in characters. A number or a date that is wider than its column would show as ####.
func width(c *expr.Column) int {
	const margin, widest = 2, 40
	value := len("2006-01-02 15:04:05.000000")
	switch t := c.Type; {
	case t.Kind == sqltype.KindDate, t.Class() == sqltype.Time:
		value = len("-838:59:59") + t.Fraction()
	case t.Class() == sqltype.Datetime:
		value = len(time.DateTime) + t.Fraction()
	case t.Class().Numeric():
		value = min(t.Digits(), mostDigits) + t.Fraction() + len("-")
	}
	return min(max(value, len(c.Name)), widest) + margin
}

// newFormat returns a format for one goroutine.
func (s *sheet) newFormat() exec.Format {
	var tooLong error
	layout := rowformat.Layout{End: "</row>"}
	for _, c := range s.columns {
		cells := newCellWriter(c.Type, s.zone, &s.texts)
		layout.Fields = append(layout.Fields, rowformat.Field{Null: "<c/>", Print: func(dst []byte, v sqltype.Value) []byte {
			longer, fits := cells.append(dst, v)
			if !fits && tooLong == nil {
				tooLong = fmt.Errorf("a value of %s is longer than the %d characters that a cell holds: shorten it with LEFT, %s", c.Name, longestCell, otherFormats)
			}
			return longer
		}})
	}
	layout.Fields[0].Before = "<row>"
	format := layout.Format()
	return func(dst []byte, columns []*vector.Vector, rows []int32) ([]byte, int, error) {
		longer, count, err := format(dst, columns, rows)
		if s.rows.Add(int64(count)) > mostRows {
			err = fmt.Errorf("a sheet holds at most %d rows, with its header: add WHERE or LIMIT, %s", mostRows, otherFormats)
		}
		if err = cmp.Or(tooLong, err); err != nil {
			return dst, 0, err
		}
		return longer, count, nil
	}
}
