package attach

import (
	"bufio"
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
)

// maxRowBytes bounds what the CSV reader holds before a row's fields can be counted.
const maxRowBytes = 4 << 20

// readDelimited reads CSV and TSV, whatever the separator.
func readDelimited(m *meter, data []byte, opts options) (*grid, error) {
	text, err := checkText(data)
	if err != nil {
		return nil, err
	}
	row := scratch{meter: m}
	separator, declared := declaredSeparator(text)
	if !declared {
		separator = likeliestSeparator(text, &row)
	}
	// Escapes are undone in copies of the text.
	copies := 0
	if opts.escape == mysqlEscapes {
		copies = 3
	} else if opts.escape != noEscapes && bytes.IndexByte(text, '\\') >= 0 {
		copies = 1
	}
	if err := m.take(copies * len(text)); err != nil {
		return nil, err
	}
	if opts.escape == "" {
		if opts.escape, err = findEscaping(text, separator, &row); err != nil {
			return nil, err
		}
	}
	var restore *strings.Replacer
	switch opts.escape {
	case noEscapes:
		m.giveBack(copies * len(text))
	case sparkEscapes:
		text, _, _ = fromSpark(text, separator)
	case mysqlEscapes:
		var hide *strings.Replacer
		hide, restore = mysqlReplacers(separator)
		text = []byte(hide.Replace(string(text)))
	}
	g := &grid{meter: m, widths: []uint16{}, commas: separator == ','}
	input := &io.LimitedReader{R: csvInput(text, separator, &row)}
	reader := newCSVReader(input, separator, true)
	// Values are trimmed anyway: this slow option matters only before a quote.
	reader.TrimLeadingSpace = reader.TrimLeadingSpace && bytes.Contains(text, []byte(` "`))
	recheck := bufio.NewReader(nil)
	for {
		start := reader.InputOffset()
		input.N = maxRowBytes
		row.reset()
		fields, err := reader.Read()
		if input.N == 0 {
			line := 1 + bytes.Count(text[:start], []byte("\n"))
			return nil, fmt.Errorf("row %d is longer than %d MiB, the limit for a row; it may open a quote that it does not close", line, maxRowBytes>>20)
		}
		if errors.Is(err, io.EOF) {
			return g, nil
		} else if err != nil {
			return nil, err
		}
		line, _ := reader.FieldPos(0)
		if declared && line == 1 {
			continue
		}
		// Lenient quoting lets in 5" disk, but also lets a stray quote swallow
		// the lines after it: only a strictly quoted field may span lines.
		if raw := text[start:reader.InputOffset()]; bytes.IndexByte(raw, '"') >= 0 && slices.ContainsFunc(fields, spansLines) {
			recheck.Reset(bytes.NewReader(raw))
			if _, err := newCSVReader(recheck, separator, false).Read(); err != nil {
				return nil, fmt.Errorf(`row %d opens a quote that it does not close; put the whole value in quotes, and write each " inside it as ""`, line)
			}
		}
		for i := 0; restore != nil && i < len(fields); i++ {
			fields[i] = restore.Replace(fields[i])
		}
		if added, err := g.addFields(line, fields); err != nil {
			return nil, err
		} else if added {
			g.widths = append(g.widths, uint16(len(fields)))
			if g.rows() == 10*sampleRows {
				g.reserve(len(text) / int(reader.InputOffset()))
			}
		}
	}
}

// csvInput reserves memory for each row. The caller resets the scratch between rows.
func csvInput(text []byte, separator byte, row *scratch) io.Reader {
	const byteCost, fieldCost = 4, 80
	return row.reader(bytes.NewReader(text), func(part []byte) int {
		return len(part)*byteCost + bytes.Count(part, []byte{separator})*fieldCost
	})
}

func spansLines(field string) bool { return strings.Contains(field, "\n") }

func newCSVReader(text io.Reader, separator byte, lenient bool) *csv.Reader {
	reader := csv.NewReader(text)
	reader.Comma = rune(separator)
	reader.FieldsPerRecord = -1
	reader.LazyQuotes = lenient
	reader.TrimLeadingSpace = separator != '\t' // it would take empty fields with it
	reader.ReuseRecord = true
	return reader
}

// declaredSeparator reads the first line that Excel understands, `sep=;`.
func declaredSeparator(text []byte) (byte, bool) {
	line, _, _ := bytes.Cut(text, []byte("\n"))
	rest, found := bytes.CutPrefix(bytes.TrimSuffix(line, []byte("\r")), []byte("sep="))
	if !found || len(rest) != 1 {
		return 0, false
	}
	return rest[0], true
}

// likeliestSeparator picks the one that splits most of the first rows into the
// same number of fields. Commas lose ties: they also occur in numbers and names.
func likeliestSeparator(text []byte, row *scratch) byte {
	best, bestScore := byte(','), 0
	for _, separator := range []byte("\t;,|") {
		reader := newCSVReader(csvInput(text[:min(len(text), 1<<20)], separator, row), separator, true)
		rowsOfWidth := map[int]int{}
		for range sampleRows {
			row.reset()
			fields, err := reader.Read()
			if err != nil {
				break
			}
			if len(fields) > 1 {
				if rowsOfWidth[len(fields)]++; rowsOfWidth[len(fields)] > bestScore {
					best, bestScore = separator, rowsOfWidth[len(fields)]
				}
			}
		}
	}
	return best
}
