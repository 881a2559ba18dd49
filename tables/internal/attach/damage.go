package attach

import (
	"archive/zip"
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"
)

// The checks here come before the libraries read a file, which would take its
// lengths on trust or pass over its damage.

func damaged(kind string, cause error) error {
	if cause == nil || errors.Is(cause, errChanged) {
		return cause
	}
	return fmt.Errorf("it is damaged, encrypted or no %s file (%w); export it again, without a password", kind, cause)
}

// damagedAs words the error for a library's panic over a malformed file.
func damagedAs(kind string) func(error) error {
	return func(cause error) error { return damaged(kind, cause) }
}

// checkWorkbook reserves the memory that excelize will take, which holds all that a workbook unpacks to, and
// verifies the checksums and the XML: excelize takes an error in either for the end of the sheet.
// On the way it gathers each sheet's formulas.
func checkWorkbook(m *meter, data []byte) (map[string]formulas, error) {
	const entrySignature, entryCost = "PK\x01\x02", 1 << 10
	if err := m.take(bytes.Count(data, []byte(entrySignature)) * entryCost); err != nil {
		return nil, err
	}
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return nil, damaged("xlsx", err)
	}
	for _, part := range archive.File {
		if err := m.take(int(min(part.UncompressedSize64, 1<<50))); err != nil {
			return nil, err
		}
	}
	parts := &workbookParts{Reader: archive, held: scratch{meter: m}, row: scratch{meter: m}}
	sheets, uncalculated, err := parts.index()
	if err != nil {
		return nil, damaged("xlsx", err)
	}
	found := map[string]formulas{}
	for _, part := range archive.File {
		sheet, isSheet := sheets[partName(part.Name)]
		if found[sheet], err = parts.check(part, isSheet, uncalculated); err != nil {
			return nil, damaged("xlsx", fmt.Errorf("%s: %w", part.Name, err))
		}
	}
	return found, nil
}

// workbookParts is a workbook's archive, with the memory for what is decoded whole and for one row of a sheet.
type workbookParts struct {
	*zip.Reader
	held, row scratch
}

// decodedWhole are the parts that excelize decodes, beside the workbook's own and the sheets.
var decodedWhole = []string{"[content_types].xml", "xl/styles.xml", "xl/theme/theme1.xml", "xl/calcchain.xml"}

func (p *workbookParts) check(part *zip.File, isSheet, uncalculated bool) (formulas, error) {
	name := partName(part.Name)
	if !isSheet && path.Ext(name) != ".xml" {
		return formulas{}, nil
	}
	content, err := part.Open()
	if err != nil {
		return formulas{}, err
	}
	defer content.Close()
	switch {
	case isSheet:
		return scanFormulas(&rowDecoder{decoder: xml.NewDecoder(p.row.reader(content, weighXML)), row: &p.row}, &p.held, uncalculated)
	case strings.HasSuffix(name, "sharedstrings.xml"):
		return scanFormulas(&rowDecoder{decoder: xml.NewDecoder(p.held.reader(content, weighXML))}, &p.held, false)
	case slices.Contains(decodedWhole, name):
		_, err = io.Copy(io.Discard, p.held.reader(content, weighXML))
	default:
		_, err = io.Copy(io.Discard, content)
	}
	return formulas{}, err
}
