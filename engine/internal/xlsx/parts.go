package xlsx

import (
	"fmt"
	"strings"

	"github.com/binlogsql/binlogsql/internal/sqltype"
)

const (
	declaration   = `<?xml version="1.0" encoding="UTF-8" standalone="yes"?>` + "\n"
	mainNamespace = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"
	relationTypes = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
	contentTypes  = "application/vnd.openxmlformats-officedocument.spreadsheetml"
	sheetPart     = "xl/worksheets/sheet1.xml"
	sharedPart    = "xl/sharedStrings.xml"
)

// A style is an index into the styles' cellXfs. Those of times and of exact numbers are followed by one for each
// further decimal.
const (
	generalStyle = iota
	textStyle
	headerStyle
	dateStyle
	datetimeStyle
	timeStyle   = datetimeStyle + mostTimeDecimals + 1
	numberStyle = timeStyle + mostTimeDecimals + 1
)

type part struct{ name, xml string }

// fixedParts are all but the sheet and the shared strings.
func fixedParts() []part {
	const relationships = `<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships">`
	return []part{
		{"[Content_Types].xml", `<Types xmlns="http://schemas.openxmlformats.org/package/2006/content-types">` +
			`<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>` +
			`<Default Extension="xml" ContentType="application/xml"/>` +
			`<Override PartName="/xl/workbook.xml" ContentType="` + contentTypes + `.sheet.main+xml"/>` +
			`<Override PartName="/xl/styles.xml" ContentType="` + contentTypes + `.styles+xml"/>` +
			`<Override PartName="/` + sharedPart + `" ContentType="` + contentTypes + `.sharedStrings+xml"/>` +
			`<Override PartName="/` + sheetPart + `" ContentType="` + contentTypes + `.worksheet+xml"/></Types>`},
		{"_rels/.rels", relationships +
			`<Relationship Id="rId1" Type="` + relationTypes + `/officeDocument" Target="xl/workbook.xml"/></Relationships>`},
		{"xl/workbook.xml", `<workbook xmlns="` + mainNamespace + `" xmlns:r="` + relationTypes + `">` +
			`<bookViews><workbookView/></bookViews><sheets><sheet name="Result" sheetId="1" r:id="rId1"/></sheets></workbook>`},
		{"xl/_rels/workbook.xml.rels", relationships +
			`<Relationship Id="rId1" Type="` + relationTypes + `/worksheet" Target="worksheets/sheet1.xml"/>` +
			`<Relationship Id="rId2" Type="` + relationTypes + `/sharedStrings" Target="sharedStrings.xml"/>` +
			`<Relationship Id="rId3" Type="` + relationTypes + `/styles" Target="styles.xml"/></Relationships>`},
		{"xl/styles.xml", styles()},
	}
}

func styles() string {
	// codes are the number formats from dateStyle on.
	codes := []string{`yyyy\-mm\-dd`}
	withDecimals := func(code string, most int) {
		codes = append(codes, code)
		for n := 1; n <= most; n++ {
			codes = append(codes, code+"."+strings.Repeat("0", n))
		}
	}
	withDecimals(`yyyy\-mm\-dd\ hh:mm:ss`, mostTimeDecimals)
	withDecimals("[hh]:mm:ss", mostTimeDecimals)
	withDecimals("0", sqltype.MaxScale)

	// quotePrefix keeps text from turning into a formula or a number when its cell is edited.
	const (
		style       = `<xf numFmtId="%d" fontId="%d" fillId="0" borderId="0" xfId="0"%s/>`
		firstCustom = 164
	)
	formats := ""
	cells := fmt.Sprintf(style, 0, 0, "") + fmt.Sprintf(style, 0, 0, ` quotePrefix="1"`) + fmt.Sprintf(style, 0, 1, ` quotePrefix="1" applyFont="1"`)
	for i, code := range codes {
		formats += fmt.Sprintf(`<numFmt numFmtId="%d" formatCode="%s"/>`, firstCustom+i, code)
		cells += fmt.Sprintf(style, firstCustom+i, 0, ` applyNumberFormat="1"`)
	}
	const font = `<sz val="11"/><name val="Calibri"/></font>`
	return `<styleSheet xmlns="` + mainNamespace + `">` +
		fmt.Sprintf(`<numFmts count="%d">%s</numFmts>`, len(codes), formats) +
		`<fonts count="2"><font>` + font + `<font><b/>` + font + `</fonts>` +
		`<fills count="2"><fill><patternFill patternType="none"/></fill><fill><patternFill patternType="gray125"/></fill></fills>` +
		`<borders count="1"><border><left/><right/><top/><bottom/><diagonal/></border></borders>` +
		`<cellStyleXfs count="1"><xf numFmtId="0" fontId="0" fillId="0" borderId="0"/></cellStyleXfs>` +
		fmt.Sprintf(`<cellXfs count="%d">%s</cellXfs>`, dateStyle+len(codes), cells) +
		`<cellStyles count="1"><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles></styleSheet>`
}
