package attach

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
)

// escaping is what a backslash means in a separated file.
type escaping string

const (
	// noEscapes is standard CSV.
	noEscapes escaping = "none"
	// sparkEscapes are \" and \\, inside quotes only.
	sparkEscapes escaping = "spark"
	// mysqlEscapes are those of mysql --batch and INTO OUTFILE, in any field.
	mysqlEscapes escaping = "mysql"
)

// findEscaping tells a file's escaping where only one reads it well.
func findEscaping(text []byte, separator byte, row *scratch) (escaping, error) {
	if bytes.IndexByte(text, '\\') < 0 {
		return noEscapes, nil
	}
	lineAt := func(at int) int { return 1 + bytes.Count(text[:at], []byte("\n")) }
	if _, first, wellFormed := fromSpark(text, separator); first >= 0 {
		switch standard := isStandard(text, separator, row); {
		case standard == wellFormed:
			return "", fmt.Errorf(`row %d has \", which may be a quote inside a value or a backslash at its end; `+
				"add ?escape=spark or ?escape=mysql if the backslash is an escape, or ?escape=none if not", lineAt(first))
		case wellFormed:
			return sparkEscapes, nil
		}
		return noEscapes, nil
	}
	if at := firstMySQLEscape(text, separator); at >= 0 {
		return "", fmt.Errorf("row %d has %#q, which may be an escape of the mysql client or INTO OUTFILE; add ?escape=mysql if so, or ?escape=none if not", lineAt(at), text[at:at+2])
	}
	return noEscapes, nil
}

func isStandard(text []byte, separator byte, row *scratch) bool {
	reader := newCSVReader(csvInput(text, separator, row), separator, false)
	for {
		row.reset()
		if _, err := reader.Read(); err != nil {
			return errors.Is(err, io.EOF)
		}
	}
}

// fromSpark rewrites quoted values as standard CSV has them. first is the offset of the first \" in one, or -1.
func fromSpark(text []byte, separator byte) (standard []byte, first int, wellFormed bool) {
	standard, first, wellFormed = make([]byte, 0, len(text)), -1, true
	inside, atStart := false, true
	for i := 0; i < len(text); i++ {
		b, next := text[i], byte('\n')
		if i+1 < len(text) {
			next = text[i+1]
		}
		switch {
		case !inside:
			inside, atStart = atStart && b == '"', b == separator || b == '\n' || atStart && b == ' '
		case b == '\\' && next == '"':
			if first < 0 {
				first = i
			}
			standard, b, i = append(standard, '"'), '"', i+1
		case b == '\\' && next == '\\':
			i++
		case b == '\\':
			wellFormed = false
		case b == '"' && next == '"':
			standard, i, wellFormed = append(standard, '"'), i+1, false
		case b == '"':
			inside, wellFormed = false, wellFormed && (next == separator || next == '\r' || next == '\n')
		}
		standard = append(standard, b)
	}
	return standard, first, wellFormed && !inside
}

// firstMySQLEscape gives -1 unless every backslash starts such an escape. Beside other separators than
// tabs, \n and the like are more often part of the text, so only an escaped separator or line end counts.
func firstMySQLEscape(text []byte, separator byte) int {
	first := -1
	for i := 0; i+1 < len(text); i++ {
		if text[i] != '\\' {
			continue
		}
		i++
		breaks := text[i] == separator || text[i] == '\n'
		if !breaks && strings.IndexByte(`\ntr0N`, text[i]) < 0 {
			return -1
		}
		if first < 0 && (breaks || separator == '\t' && text[i] != 'N') {
			first = i - 1
		}
	}
	return first
}

// mysqlReplacers hide from the CSV reader what it must not act on, and give each field its value afterwards.
// The stand-ins are bytes that UTF-8 never has. Between tabs, MySQL writes no quotes, so any there is text.
func mysqlReplacers(separator byte) (hide, restore *strings.Replacer) {
	pairs := []string{`\\`, "\xf8", `\` + string(separator), "\xf9", "\\\n", "\xfa", `\"`, "\xfb"}
	if separator == '\t' {
		pairs = append(pairs, `"`, "\xfb")
	}
	return strings.NewReplacer(pairs...),
		strings.NewReplacer("\xf8", `\`, "\xf9", string(separator), "\xfa", "\n", "\xfb", `"`, `\n`, "\n", `\t`, "\t", `\r`, "\r", `\0`, "\x00")
}
