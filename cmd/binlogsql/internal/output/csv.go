package output

import (
	"bytes"
	"slices"
	"unicode"
	"unicode/utf8"

	"github.com/binlogsql/binlogsql/engine"
)

// csvLines is CSV for spreadsheets. NULL is nothing and the empty string is "",
// a difference that encoding/csv cannot write.
func csvLines(columns []engine.Column) lines {
	var header []byte
	for _, column := range columns {
		header = append(appendCSV(header, []byte(column.Name)), ',')
	}
	header[len(header)-1] = '\n'
	return lines{header: header, headsNothing: true, encode: func(dst []byte, row engine.Row) []byte {
		for i := range columns {
			start := len(dst)
			var null bool
			dst, null = row.AppendText(dst, i)
			switch kind := columns[i].Kind; {
			case null && len(columns) == 1: // Readers skip an empty line.
				dst = append(dst, `""`...)
			case null, kind == engine.Number, kind == engine.Time:
			case kind == engine.Binary:
				dst = rewrite(dst, start, appendHex)
			default:
				dst = rewrite(dst, start, appendCSV)
			}
			dst = append(dst, ',')
		}
		dst[len(dst)-1] = '\n'
		return dst
	}}
}

// In some locales a spreadsheet also starts a new cell at a semicolon or a tab.
var needsQuotes = [256]bool{'"': true, ',': true, '\r': true, '\n': true, ';': true, '\t': true}

func appendCSV(dst, text []byte) []byte {
	formula := isFormula(text)
	if !formula && len(text) > 0 && !slices.ContainsFunc(text, func(b byte) bool { return needsQuotes[b] }) {
		return append(dst, text...)
	}
	dst = append(dst, '"')
	if formula {
		dst = append(dst, '\'')
	}
	// Each byte is written twice, and the second stays only for a quote: in JSON, a
	// branch on that would be guessed wrong several times for each member.
	at := len(dst)
	dst = slices.Grow(dst, 2*len(text))[:at+2*len(text)]
	for _, b := range text {
		dst[at], dst[at+1] = b, b
		width := 1
		if b == '"' {
			width = 2
		}
		at += width
	}
	return append(dst[:at], '"')
}

// isFormula tells whether a spreadsheet would run text. It does not run a plain
// negative number.
func isFormula(text []byte) bool {
	if len(text) > 0 && text[0] > '@' && text[0] < unicode.MaxASCII {
		return false
	}
	text = bytes.TrimLeftFunc(text, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) })
	switch first, _ := utf8.DecodeRune(text); first {
	case '=', '+', '@', '＝', '＋', '－', '＠':
		return true
	case '-':
		return len(bytes.TrimLeft(text[1:], "0123456789.")) > 0
	}
	return false
}
