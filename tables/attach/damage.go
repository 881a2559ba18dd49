package attach

import (
	"archive/zip"
	"bufio"
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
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

// checkPages bounds what a Parquet file unpacks to by its page headers, since
// those are what the reader allocates by.
func checkPages(data []byte, metadata *format.FileMetaData) error {
	var bytesSeen, valuesSeen, pages int64
	buffered := bufio.NewReader(nil)
	for _, group := range metadata.RowGroups {
		for _, chunk := range group.Columns {
			start, length := chunk.MetaData.DataPageOffset, chunk.MetaData.TotalCompressedSize
			if dictionary := chunk.MetaData.DictionaryPageOffset; dictionary != 0 {
				start = dictionary
			}
			if start < 0 || length < 0 || length > int64(len(data))-start {
				return damaged("Parquet", errors.New("a column lies outside the file"))
			}
			rest := bytes.NewReader(data[start : start+length])
			buffered.Reset(rest)
			decoder := thrift.NewDecoder(new(thrift.CompactProtocol).NewReader(buffered))
			for rest.Len()+buffered.Buffered() > 0 {
				var page format.PageHeader
				if err := decoder.Decode(&page); err != nil {
					return damaged("Parquet", err)
				}
				if _, err := buffered.Discard(int(page.CompressedPageSize)); err != nil {
					return damaged("Parquet", errors.New("a page lies outside its column"))
				}
				// Columns that overlap could otherwise make this walk quadratic.
				if pages += int64(page.CompressedPageSize) + 1; pages > int64(len(data)) {
					return damaged("Parquet", errors.New("columns overlap"))
				}
				bytesSeen += int64(max(page.UncompressedPageSize, 0))
				valuesSeen += int64(max(page.DataPageHeader.V.NumValues, page.DataPageHeaderV2.V.NumValues, 0))
				if bytesSeen > maxBytes || max(valuesSeen, int64(page.DictionaryPageHeader.V.NumValues))*cellCost > maxBytes {
					return errTooLarge
				}
			}
		}
	}
	return nil
}
