package attach

import (
	"archive/zip"
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"
)

// The checks here come before the libraries read a file, which would take its
// lengths on trust or pass over its damage.

func damaged(kind string, cause error) error {
	return fmt.Errorf("it is damaged, encrypted or no %s file (%w); export it again, without a password", kind, cause)
}

// recoverDamage turns a library's panic over a malformed file into an error.
func recoverDamage(kind string, err *error) {
	if cause := recover(); cause != nil {
		*err = damaged(kind, fmt.Errorf("%v", cause))
	}
}

// checkWorkbook bounds what a workbook unpacks to, and verifies its checksums
// and XML: excelize takes an error in either for the end of the sheet.
func checkWorkbook(data []byte) error {
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return damaged("xlsx", err)
	}
	size := uint64(0)
	for _, part := range archive.File {
		if size += min(part.UncompressedSize64, maxBytes+1); size > maxBytes {
			return errTooLarge
		}
	}
	for _, part := range archive.File {
		if path.Ext(part.Name) != ".xml" {
			continue
		}
		cell, err := uncalculatedCell(part)
		if err != nil {
			return damaged("xlsx", fmt.Errorf("%s: %w", part.Name, err))
		}
		if cell != "" {
			return fmt.Errorf("cell %s of %s has a formula but no result; open the workbook in a spreadsheet program and save it", quoted(cell), quoted(strings.TrimSuffix(path.Base(part.Name), ".xml")))
		}
	}
	return nil
}

// uncalculatedCell reads a part to its end, unless it finds a formula that no
// program has calculated, which would pass for NULL.
func uncalculatedCell(part *zip.File) (string, error) {
	content, err := part.Open()
	if err != nil {
		return "", err
	}
	defer content.Close()
	if name := strings.ToLower(part.Name); !strings.Contains(name, "worksheets/") && !strings.HasSuffix(name, "sharedstrings.xml") {
		_, err := io.Copy(io.Discard, content)
		return "", err
	}
	decoder := xml.NewDecoder(content)
	var cell, element string
	var formula, result bool
	for {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return "", nil
		} else if err != nil {
			return "", err
		}
		switch token := token.(type) {
		case xml.StartElement:
			element = token.Name.Local
			formula = formula || element == "f"
			if element != "c" {
				continue
			}
			cell, formula, result = "?", false, false
			for _, attribute := range token.Attr {
				if attribute.Name.Local == "r" {
					cell = attribute.Value
				}
				// A formula's text may well be empty.
				result = result || attribute.Name.Local == "t" && attribute.Value == "str"
			}
		case xml.CharData:
			result = result || element == "v" || element == "t"
		case xml.EndElement:
			if element = ""; token.Name.Local == "c" && formula && !result {
				return cell, nil
			}
		}
	}
}
