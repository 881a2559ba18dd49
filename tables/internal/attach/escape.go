package attach

import (
	"cmp"
	"errors"
	"fmt"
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

// escapes lists each escape, and then what it stands for.
func (d dialect) escapes() []string {
	switch separator := string([]byte{d.Separator}); d.Escape {
	case sparkEscapes:
		return []string{`\\`, `\`, `\"`, `"`}
	case mysqlEscapes:
		return []string{`\\`, `\`, `\"`, `"`, `\` + separator, separator, "\\\n", "\n", `\n`, "\n", `\t`, "\t", `\r`, "\r", `\0`, "\x00"}
	}
	return nil
}

// findEscaping tells a file's escaping where only one reads it well.
func (f *textFile) findEscaping(separator byte) (escaping, error) {
	found := backslashes{separator: separator}
	// A row that is too long is reported later, when the file is cut into rows.
	if _, err := f.cut(maxRowBytes, wholeLines, found.note); err != nil && !errors.Is(err, errLongRow) {
		return "", err
	}
	if found.beforeQuote {
		asSpark, first, sparkErr := f.odditiesIn(dialect{separator, sparkEscapes})
		asStandard, _, err := f.odditiesIn(dialect{separator, noEscapes})
		spark, standard := asSpark&(strayQuote|openEnded|unlikeSpark) == 0, asStandard&(bareQuote|strayQuote|openEnded) == 0
		switch err = cmp.Or(sparkErr, err); {
		case err != nil:
			return "", err
		case first == 0:
		case standard == spark:
			return "", fmt.Errorf(`row %d has \", which may be a quote inside a value or a backslash at its end; `+
				"add ?escape=spark or ?escape=mysql if the backslash is an escape, or ?escape=none if not", first)
		case spark:
			return sparkEscapes, nil
		default:
			return noEscapes, nil
		}
	}
	if found.first.row != 0 && !found.unlikeMySQL {
		return "", fmt.Errorf("row %d has %#q, which may be an escape of the mysql client or INTO OUTFILE; add ?escape=mysql if so, or ?escape=none if not",
			found.first.row, found.first.text)
	}
	return noEscapes, nil
}

// odditiesIn reads the file in a dialect. first is the number of the first row with an escapedQuote, or 0.
func (f *textFile) odditiesIn(d dialect) (all oddities, first int, _ error) {
	reader := d.newReader(0)
	_, err := f.cut(maxRowBytes, reader.wholeRows, func(p piece, text string) error {
		for reader.begin(text, p.Line); reader.at < len(text); all |= reader.odd {
			number := reader.line
			if reader.fields(nil); first == 0 && reader.odd&escapedQuote != 0 {
				first = number
			}
		}
		return nil
	})
	if errors.Is(err, errLongRow) {
		return all | openEnded, first, nil
	}
	return all, first, err
}

// backslashes is what follows those of a file.
type backslashes struct {
	separator   byte
	beforeQuote bool
	// first is the first that speaks for MySQL's escapes. Beside other separators than tabs, \n and the
	// like are more often part of the text, so only an escaped separator or line end counts.
	first cell
	// unlikeMySQL tells that one starts no such escape.
	unlikeMySQL bool
}

func (b *backslashes) note(p piece, text string) error {
	for at := 0; ; at += 2 {
		ahead := strings.IndexByte(text[at:], '\\')
		if at += ahead; ahead < 0 || at+1 == len(text) {
			return nil
		}
		next := text[at+1]
		breaks := next == b.separator || next == '\n'
		b.beforeQuote = b.beforeQuote || next == '"'
		b.unlikeMySQL = b.unlikeMySQL || !breaks && strings.IndexByte(`\ntr0N`, next) < 0
		if b.first.row == 0 && (breaks || b.separator == '\t' && next != 'N') {
			b.first.note(p.Line+strings.Count(text[:at], "\n"), text[at:at+2])
		}
	}
}
