package attach

import (
	"archive/zip"
	"bytes"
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

// damagedAs words the error for a library's panic over a malformed file.
func damagedAs(kind string) func(error) error {
	return func(cause error) error { return damaged(kind, cause) }
}

// checkWorkbook bounds what a workbook unpacks to, and verifies its checksums and XML: excelize
// takes an error in either for the end of the sheet. On the way it gathers each sheet's formulas.
func checkWorkbook(data []byte) (map[string]formulas, error) {
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return nil, damaged("xlsx", err)
	}
	size := uint64(0)
	for _, part := range archive.File {
		if size += min(part.UncompressedSize64, maxBytes+1); size > maxBytes {
			return nil, errTooLarge
		}
	}
	sheets, uncalculated, err := workbookIndex(archive)
	if err != nil {
		return nil, damaged("xlsx", err)
	}
	found := map[string]formulas{}
	for _, part := range archive.File {
		name := partName(part.Name)
		if path.Ext(name) != ".xml" {
			continue
		}
		sheet, isSheet := sheets[name]
		content, err := part.Open()
		switch {
		case err != nil:
		case isSheet || strings.HasSuffix(name, "sharedstrings.xml"):
			found[sheet], err = scanFormulas(content, uncalculated)
		default:
			_, err = io.Copy(io.Discard, content)
		}
		if err != nil {
			return nil, damaged("xlsx", fmt.Errorf("%s: %w", part.Name, err))
		}
		_ = content.Close() // It was only read.
	}
	return found, nil
}
