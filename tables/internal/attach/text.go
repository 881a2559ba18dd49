package attach

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"
	"unsafe"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"golang.org/x/text/unicode/norm"
)

const byteOrderMark = "\ufeff"

// recode reads a file in the encoding that its byte order mark or ?encoding names, and ends its lines in LF or CRLF.
// It is false if the file needs neither.
func (o options) recode(file io.Reader) (_ io.Reader, recoded bool) {
	const longestFirstLine = 256 << 10
	text := bufio.NewReaderSize(file, longestFirstLine)
	head, err := text.Peek(longestFirstLine)
	if !bytes.HasPrefix(head, []byte(byteOrderMark)) && (o.encoding != nil || len(head) > 0 && head[0] >= 0xfe) {
		decoder := transform.Transformer(transform.Nop)
		if o.encoding != nil {
			decoder = o.encoding.NewDecoder()
		}
		text = bufio.NewReaderSize(transform.NewReader(resumed(text, err), unicode.BOMOverride(decoder)), longestFirstLine)
		head, err = text.Peek(longestFirstLine)
		recoded = true
	}
	if end := bytes.IndexAny(head, "\r\n"); end >= 0 && head[end] == '\r' && !bytes.HasPrefix(head[end:], []byte("\r\n")) {
		return lineFeeds{resumed(text, err)}, true
	}
	return resumed(text, err), recoded
}

// resumed reads on after a Peek, which has taken any error for itself.
func resumed(text *bufio.Reader, peekErr error) io.Reader {
	if peekErr == nil {
		return text
	}
	end, writer := io.Pipe()
	writer.CloseWithError(peekErr)
	return io.MultiReader(io.LimitReader(text, int64(text.Buffered())), end)
}

// lineFeeds reads a text whose lines end in CR.
type lineFeeds struct{ io.Reader }

func (l lineFeeds) Read(into []byte) (int, error) {
	n, err := l.Reader.Read(into)
	for i, b := range into[:n] {
		if b == '\r' {
			into[i] = '\n'
		}
	}
	return n, err
}

// checkText refuses lines that are not UTF-8, or that had bytes which ?encoding has no character for.
func (o options) checkText(text string, number int) error {
	valid := func(text string) bool {
		return utf8.ValidString(text) && (o.encoding == nil || !strings.Contains(text, string(utf8.RuneError)))
	}
	first, _, _ := strings.Cut(text, "\n")
	// UTF-16 without a byte order mark is valid UTF-8, with NULs.
	if number > 1 || !strings.Contains(first, "\x00") {
		if valid(text) {
			return nil
		}
		for line := range strings.Lines(text) {
			if !valid(line) {
				break
			}
			number++
		}
	}
	if o.encoding != nil {
		return fmt.Errorf("line %d is not text in the encoding that ?encoding names", number)
	}
	return fmt.Errorf(`line %d is not UTF-8 text; name the file's encoding, as with ?encoding=windows-1252, or save it as UTF-8 (in Excel, "CSV UTF-8")`, number)
}

// view is a string that lasts as long as the bytes stay as they are.
func view(text []byte) string { return unsafe.String(unsafe.SliceData(text), len(text)) }

// composed joins letters and their accents, as a keyboard types them. Names
// need that; values do not, since the collation takes both spellings as equal.
func composed(text string) string { return norm.NFC.String(text) }

// quoted shows a cell in a message, safely and at a readable length.
func quoted(text string) string { return fmt.Sprintf("%.60q", text) }
