package attach

import (
	"fmt"
	"io"
	"strings"
)

// allFields is one more than a row may have, so that a row with too many is noticed.
const allFields = maxColumns + 1

// oddities is a set of the ways in which a row differs from standard CSV.
type oddities uint8

const (
	// bareQuote is in a field that does not start with one: 5" disk.
	bareQuote oddities = 1 << iota
	// strayQuote is inside quotes, but neither doubled nor the last.
	strayQuote
	// openEnded is a row that the text ends within.
	openEnded
	// These are noted only with sparkEscapes: a \" inside quotes, and there a "" or a backslash that escapes nothing.
	escapedQuote
	unlikeSpark
)

// fieldReader is the rowReader of separated files. encoding/csv would allocate for each row, can
// skip no field, and knows no backslashes.
type fieldReader struct {
	dialect
	// wanted is how many of a row's first fields are needed.
	wanted int
	// inQuotes and outside undo the escapes of a field.
	inQuotes, outside *strings.Replacer

	text     string
	at, line int
	// plainEnd is the offset of the next quote or escape, unless that has been passed.
	plainEnd int
	// odd describes the last row.
	odd oddities
}

func (d dialect) newReader(wanted int) *fieldReader {
	escapes := d.escapes()
	return &fieldReader{
		dialect: d, wanted: wanted, outside: strings.NewReplacer(escapes...),
		inQuotes: strings.NewReplacer(append(escapes, `""`, `"`, "\r\n", "\n")...),
	}
}

// hasQuotes is false between MySQL's tabs, where a quote is text.
func (d dialect) hasQuotes() bool { return d.Escape != mysqlEscapes || d.Separator != '\t' }

func (f *fieldReader) begin(text string, line int) {
	f.text, f.at, f.line, f.plainEnd = text, 0, line, -1
}

func (f *fieldReader) next(room []string) (row, error) {
	for f.at < len(f.text) {
		number := f.line
		fields := f.fields(room)
		// Lenient quoting lets in 5" disk, but would also let a stray quote swallow
		// the lines after it: only a strictly quoted field may span lines.
		if f.odd&openEnded != 0 || f.odd&(bareQuote|strayQuote) != 0 && f.line > number+1 {
			return row{}, fmt.Errorf(`row %d opens a quote that it does not close; put the whole value in quotes, and write each " inside it as ""`, number)
		}
		if len(fields) > maxColumns {
			return row{}, errTooWide
		}
		if cells := typedCells(fields); len(cells) > 0 {
			return row{number: number, width: int32(len(fields)), cells: cells}, nil
		}
	}
	return row{}, io.EOF
}

// wholeRows tells how many bytes of a text are whole rows.
func (f *fieldReader) wholeRows(text string) (size int) {
	f.begin(text[:wholeLines(text)], 1)
	if f.findPlainEnd(); f.plainEnd == len(f.text) {
		return len(f.text)
	}
	for f.at < len(f.text) {
		if f.fields(nil); f.odd&openEnded == 0 {
			size = f.at
		}
	}
	return size
}

func wholeLines(text string) int { return strings.LastIndexByte(text, '\n') + 1 }

func (f *fieldReader) findPlainEnd() {
	rest := f.text[f.at:]
	if at := strings.IndexByte(rest, '"'); at >= 0 && f.hasQuotes() {
		rest = rest[:at]
	}
	if f.Escape == mysqlEscapes {
		rest, _, _ = strings.Cut(rest, `\`)
	}
	f.plainEnd = f.at + len(rest)
}

// needs tells whether a row's next field is needed. Past those that are wanted, it is until one shows that the row is not blank.
func (f *fieldReader) needs(fields []string) bool {
	return len(fields) < f.wanted || f.wanted > 0 && len(fields) < allFields && strings.TrimSpace(fields[0]) == "" && strings.TrimSpace(fields[len(fields)-1]) == ""
}

// fields reads one row, and appends to room the fields that are needed.
func (f *fieldReader) fields(room []string) []string {
	line := f.text[f.at:]
	if end := strings.IndexByte(line, '\n'); end >= 0 {
		line = line[:end]
	}
	if f.odd = 0; f.plainEnd < f.at {
		f.findPlainEnd()
	}
	if f.plainEnd < f.at+len(line) {
		return f.quotedFields(room)
	}
	f.at, f.line = f.at+len(line)+1, f.line+1
	for f.needs(room) {
		end := strings.IndexByte(line, f.Separator)
		if end < 0 {
			return append(room, line)
		}
		room, line = append(room, line[:end]), line[end+1:]
	}
	return room
}

// quotedFields is fields for a row with quotes or escapes.
func (f *fieldReader) quotedFields(room []string) []string {
	first := f.at
	for needed, more := true, true; more; f.at++ {
		var field string
		var undo *strings.Replacer
		if start := f.afterSpaces(f.at); start < len(f.text) && f.text[start] == '"' && f.hasQuotes() {
			field, undo = f.quotedField(start + 1)
		} else {
			field, undo = f.bareField()
		}
		if needed = needed && f.needs(room); needed {
			if undo != nil {
				field = undo.Replace(field)
			}
			room = append(room, field)
		}
		more = f.at < len(f.text) && f.text[f.at] == f.Separator
	}
	f.line += 1 + strings.Count(f.text[first:f.at-1], "\n")
	return room
}

func (f *fieldReader) afterSpaces(at int) int {
	for at < len(f.text) && f.text[at] != f.Separator && (f.text[at] == ' ' || f.text[at] == '\t' || f.text[at] == '\r') {
		at++
	}
	return at
}

func (f *fieldReader) endsField(at int) bool {
	return at >= len(f.text) || f.text[at] == f.Separator || f.text[at] == '\n'
}

// bareField and quotedField stop at the byte that ends the field. undo is nil if it has no escapes.
func (f *fieldReader) bareField() (field string, undo *strings.Replacer) {
	text, start, at := f.text, f.at, f.at
	for ; !f.endsField(at); at++ {
		if text[at] == '"' && f.hasQuotes() {
			f.odd |= bareQuote
		} else if text[at] == '\\' && f.Escape == mysqlEscapes && at+1 < len(text) {
			if at, undo = at+1, f.outside; at+1 == len(text) && text[at] == '\n' {
				f.odd |= openEnded
			}
		}
	}
	f.at = at
	return text[start:at], undo
}

func (f *fieldReader) quotedField(start int) (field string, undo *strings.Replacer) {
	text := f.text
	for at := start; at < len(text); at++ {
		switch text[at] {
		case '\r':
			undo = f.inQuotes
		case '\\':
			if f.Escape == noEscapes || at+1 == len(text) {
				continue
			}
			if at, undo = at+1, f.inQuotes; text[at] == '"' {
				f.odd |= escapedQuote
			} else if text[at] != '\\' {
				f.odd |= unlikeSpark
			}
		case '"':
			if at+1 < len(text) && text[at+1] == '"' {
				at, undo, f.odd = at+1, f.inQuotes, f.odd|unlikeSpark
			} else if f.at = f.afterSpaces(at + 1); f.endsField(f.at) {
				return text[start:at], undo
			} else {
				f.odd |= strayQuote
			}
		}
	}
	f.at, f.odd = len(text), f.odd|openEnded
	return text[start:], undo
}
