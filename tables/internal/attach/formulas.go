package attach

import (
	"archive/zip"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/xuri/excelize/v2"
)

// formulas is what a sheet's formulas tell. excelize streams only their results.
type formulas struct {
	// uncalculated are the cells whose result may be missing, in order of row.
	uncalculated []formula
	// summing has the numbers of the rows with a formula that sums up its own column.
	summing map[int32]bool
}

type formula struct {
	column, row int
	// zero: the result is 0 or empty text, rather than missing.
	zero bool
}

// formulaCost is the most that is kept for a cell with a formula.
const formulaCost = 48

// sheetCell is a <c> element.
type sheetCell struct {
	name, kind, formula, value string
	hasFormula, hasValue       bool
}

// readCell does what DecodeElement would, several times as fast.
func readCell(decoder *rowDecoder, start xml.StartElement) (cell sheetCell, err error) {
	for _, attribute := range start.Attr {
		switch attribute.Name.Local {
		case "r":
			cell.name = attribute.Value
		case "t":
			cell.kind = attribute.Value
		}
	}
	for element := ""; ; {
		token, err := decoder.token()
		if err != nil {
			return cell, err
		}
		switch token := token.(type) {
		case xml.StartElement:
			element = token.Name.Local
			cell.hasFormula, cell.hasValue = cell.hasFormula || element == "f", cell.hasValue || element == "v" || element == "t"
		case xml.CharData:
			switch element {
			case "f":
				cell.formula = string(token)
			case "v", "t":
				cell.value = string(token)
			}
		case xml.EndElement:
			if element = ""; token.Name.Local == "c" {
				return cell, nil
			}
		}
	}
}

// aggregate matches a whole formula such as SUM(B2:B9) or SUBTOTAL(109,[amount]), and gives the columns and rows of a range.
var aggregate = regexp.MustCompile(`^(?:SUM\(|AVERAGE\(|COUNTA?\(|MIN\(|MAX\(|SUBTOTAL\(\d+, ?)(?:\$?([A-Z]+)\$?(\d+):\$?([A-Z]+)\$?(\d+)|\w*\[[^\[\]@]+])\)$`)

// scanFormulas reads a worksheet to its end. With doubtZeros, a column's formulas that all give 0 count as uncalculated.
func scanFormulas(decoder *rowDecoder, held *scratch, doubtZeros bool) (f formulas, err error) {
	f.summing = map[int32]bool{}
	calculated := map[int]bool{}
	for {
		token, err := decoder.token()
		if errors.Is(err, io.EOF) {
			f.uncalculated = slices.DeleteFunc(f.uncalculated, func(c formula) bool { return c.zero && calculated[c.column] })
			return f, nil
		} else if err != nil {
			return f, err
		}
		start, ok := token.(xml.StartElement)
		if !ok || start.Name.Local != "c" {
			continue
		}
		cell, err := readCell(decoder, start)
		if err != nil {
			return f, err
		}
		if !cell.hasFormula {
			continue
		}
		// A cell need not give its place. It then counts as the first.
		column, row, _ := excelize.CellNameToCoordinates(cell.name)
		column, row = max(column, 1), max(row, 1)
		if err := held.grow(formulaCost); err != nil {
			return f, err
		}
		if sumsOwnColumn(cell) {
			f.summing[int32(row)] = true
		}
		switch {
		case !cell.hasValue || cell.value == "" && cell.kind != "str": // A formula's text may well be empty.
			f.uncalculated = append(f.uncalculated, formula{column, row, false})
		case doubtZeros && (cell.value == "0" || cell.value == "0.0" || cell.value == ""):
			f.uncalculated = append(f.uncalculated, formula{column, row, true})
		default:
			calculated[column] = true
		}
	}
}

// sumsOwnColumn leaves out a running sum, whose range is in another column, and a share of a sum, which is a longer formula.
func sumsOwnColumn(cell sheetCell) bool {
	parts := aggregate.FindStringSubmatch(strings.ToUpper(cell.formula))
	if parts == nil {
		return false
	}
	if parts[1] == "" {
		return strings.HasPrefix(parts[0], "SUBTOTAL")
	}
	column, _, _ := excelize.SplitCellName(cell.name)
	return parts[1] == column && parts[3] == column
}

// checkFormulas stops at a formula among the data that no program has calculated, which would pass for NULL or 0.
func (all formulas) checkFormulas(opts options) error {
	for _, f := range all.uncalculated {
		if opts.savedFormulas || f.row < opts.firstRow || opts.lastRow != 0 && f.row > opts.lastRow || opts.totals == dropRows && all.summing[int32(f.row)] {
			continue
		}
		name, _ := excelize.ColumnNumberToName(f.column)
		problem := "no result"
		if f.zero {
			problem = "perhaps no result: all in its column are 0 or empty, and the workbook is yet to be calculated"
		}
		return fmt.Errorf("cell %s has a formula but %s; recalculate the workbook in a spreadsheet program and save it, or add ?formulas=saved to take it as it is",
			quoted(name+strconv.Itoa(f.row)), problem)
	}
	return nil
}

// index gives the name of the sheet in each part, and tells whether the workbook asks to be calculated,
// or says nothing of it. Libraries that write formulas do so, and spreadsheet programs do not.
func (p *workbookParts) index() (sheets map[string]string, uncalculated bool, err error) {
	var book struct {
		Sheets []struct {
			Name string `xml:"name,attr"`
			ID   string `xml:"id,attr"`
		} `xml:"sheets>sheet"`
		Calculation *struct {
			OnLoad bool  `xml:"fullCalcOnLoad,attr"`
			OnSave *bool `xml:"calcOnSave,attr"`
		} `xml:"calcPr"`
	}
	bookPath := "xl/workbook.xml"
	root, err := p.relationships("")
	for _, r := range root {
		if path.Base(r.Type) == "officeDocument" {
			bookPath = r.Target
		}
	}
	parts, partsErr := p.relationships(bookPath)
	if err := errors.Join(err, partsErr, decodePart(p, bookPath, &book)); err != nil {
		return nil, false, err
	}
	sheets = map[string]string{}
	for _, sheet := range book.Sheets {
		if i := slices.IndexFunc(parts, func(r relationship) bool { return r.ID == sheet.ID }); i >= 0 {
			sheets[partName(parts[i].Target)] = sheet.Name
		}
	}
	c := book.Calculation
	return sheets, c == nil || c.OnLoad || c.OnSave != nil && !*c.OnSave, nil
}

type relationship struct {
	ID     string `xml:"Id,attr"`
	Type   string `xml:"Type,attr"`
	Target string `xml:"Target,attr"`
}

// relationships lists what a part, or for "" the archive, refers to, by paths from the archive's root.
func (p *workbookParts) relationships(part string) ([]relationship, error) {
	var list struct {
		All []relationship `xml:"Relationship"`
	}
	dir, name := path.Split(part)
	err := decodePart(p, dir+"_rels/"+name+".rels", &list)
	for i, r := range list.All {
		if !path.IsAbs(r.Target) {
			list.All[i].Target = path.Join(dir, r.Target)
		}
	}
	return list.All, err
}

// partName is one spelling for the several that writers use.
func partName(name string) string {
	return strings.ToLower(strings.TrimPrefix(strings.ReplaceAll(name, `\`, "/"), "/"))
}

func decodePart[T any](p *workbookParts, name string, into *T) error {
	i := slices.IndexFunc(p.File, func(part *zip.File) bool { return partName(part.Name) == partName(name) })
	if i < 0 {
		return fmt.Errorf("it has no %s", name)
	}
	content, err := p.File[i].Open()
	if err != nil {
		return err
	}
	defer content.Close()
	return xml.NewDecoder(p.held.reader(content, weighXML)).Decode(into)
}
