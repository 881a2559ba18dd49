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
	format := delimited(columns, ",", appendCSV)
	format.headerWithoutRows = true
	for i, column := range columns {
		if column.Kind == engine.Binary {
			format.fields[i].Escape = appendHex
		}
	}
	if len(columns) == 1 { // Readers skip an empty line.
		format.fields[0].Null = `""`
	}
	return format
}

// needsQuotes also looks for a semicolon or a tab, at which a spreadsheet starts a new cell in some locales.
func needsQuotes(text []byte) bool {
	for i := 0; i < len(text); i += 8 {
		word := wordAt(text, i)
		if bytesEqual(word, '"')|bytesEqual(word, ',')|bytesEqual(word, ';') != 0 {
			return true
		}
		if bytesBelow(word, '\r'+1) != 0 && bytes.ContainsAny(text[i:min(i+8, len(text))], "\t\n\r") {
			return true
		}
	}
	return false
}

func appendCSV(dst, text []byte) []byte {
	formula := isFormula(text)
	if !formula && len(text) > 0 && !needsQuotes(text) {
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
