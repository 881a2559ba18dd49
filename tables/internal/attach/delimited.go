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
func readDelimited(data []byte, opts options) (*grid, error) {
	text, err := checkText(data)
	if err != nil {
		return nil, err
	}
	separator, declared := declaredSeparator(text)
	if !declared {
		separator = likeliestSeparator(text)
	}
	if opts.escape == "" {
		if opts.escape, err = findEscaping(text, separator); err != nil {
			return nil, err
		}
	}
	var restore *strings.Replacer
	switch opts.escape {
	case sparkEscapes:
		text, _, _ = fromSpark(text, separator)
	case mysqlEscapes:
		var hide *strings.Replacer
		hide, restore = mysqlReplacers(separator)
		text = []byte(hide.Replace(string(text)))
	}
	g := &grid{widths: []uint16{}, commas: separator == ','}
	input := &io.LimitedReader{R: bytes.NewReader(text)}
	reader := newCSVReader(input, separator, true)
	// Values are trimmed anyway: this slow option matters only before a quote.
	reader.TrimLeadingSpace = reader.TrimLeadingSpace && bytes.Contains(text, []byte(` "`))
	recheck := bufio.NewReader(nil)
	for {
		start := reader.InputOffset()
		input.N = maxRowBytes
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
func likeliestSeparator(text []byte) byte {
	best, bestScore := byte(','), 0
	for _, separator := range []byte("\t;,|") {
		reader := newCSVReader(bytes.NewReader(text[:min(len(text), 1<<20)]), separator, true)
		rowsOfWidth := map[int]int{}
		for range sampleRows {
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
