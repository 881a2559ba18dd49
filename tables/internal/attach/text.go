package attach

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"golang.org/x/text/unicode/norm"
)

// decoded reads a file as UTF-8, or as the UTF-16 that its byte order mark declares.
func decoded(file io.Reader) io.Reader {
	return transform.NewReader(bufio.NewReaderSize(file, 256<<10), unicode.BOMOverride(transform.Nop))
}

// checkText refuses what is not UTF-8, and ends lines in LF or CRLF, in place.
func checkText(text []byte) ([]byte, error) {
	if end := bytes.IndexAny(text, "\r\n"); end >= 0 && text[end] == '\r' && !bytes.HasPrefix(text[end:], []byte("\r\n")) {
		for i, b := range text {
			if b == '\r' {
				text[i] = '\n'
			}
		}
	}
	if first, _, _ := bytes.Cut(text, []byte("\n")); bytes.IndexByte(first, 0) >= 0 {
		return nil, notText(1)
	}
	if !utf8.Valid(text) {
		number := 0
		for line := range bytes.Lines(text) {
			if number++; !utf8.Valid(line) {
				return nil, notText(number)
			}
		}
	}
	return text, nil
}

func notText(line int) error {
	return fmt.Errorf(`line %d is not UTF-8 text; save the file as UTF-8 (in Excel, "CSV UTF-8"), or convert it with iconv`, line)
}

// composed joins letters and their accents, as a keyboard types them. Names
// need that; values do not, since the collation takes both spellings as equal.
func composed(text string) string { return norm.NFC.String(text) }

// quoted shows a cell in a message, safely and at a readable length.
func quoted(text string) string { return fmt.Sprintf("%.60q", text) }
