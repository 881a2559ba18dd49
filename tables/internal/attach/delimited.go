package attach

import (
	"errors"
	"fmt"
	"strings"
)

// maxRowBytes bounds how far a quote that is not closed can lead a reader.
const maxRowBytes = 4 << 20

// dialect is how a separated file is written.
type dialect struct {
	Separator byte
	Escape    escaping
}

// separated finds the dialect of CSV or TSV, whatever the separator, and cuts it into pieces.
func (f *textFile) separated() (_ *report, _ syntax, pieces []piece, _ error) {
	head, err := f.head(1 << 20)
	if err != nil {
		return nil, syntax{}, nil, err
	}
	d := dialect{Escape: f.opts.escape}
	first, _, _ := strings.Cut(head, "\n")
	// Excel understands a first line such as `sep=;`.
	if rest, found := strings.CutPrefix(strings.TrimSuffix(first, "\r"), "sep="); found && len(rest) == 1 {
		d.Separator = rest[0]
		f.skip(first)
	} else {
		d.Separator = likeliestSeparator(head)
	}
	if d.Escape == "" {
		if d.Escape, err = f.findEscaping(d.Separator); err != nil {
			return nil, syntax{}, nil, err
		}
	}
	line, err := f.cut(maxRowBytes, d.newReader(0).wholeRows, func(p piece, _ string) error {
		pieces = append(pieces, p)
		return nil
	})
	if errors.Is(err, errLongRow) {
		err = fmt.Errorf("row %d is longer than %d MiB, the limit for a row; it may open a quote that it does not close", line, maxRowBytes>>20)
	}
	read := func(i int) (*grid, error) { return f.readGrid(pieces[i], d.newReader(allFields)) }
	return &report{loader: f.loader, pieces: len(pieces), read: read, separator: d.Separator}, syntax{Separated: &d}, pieces, err
}

// likeliestSeparator picks the one that splits most of the first rows into the
// same number of fields. Commas lose ties: they also occur in numbers and names.
func likeliestSeparator(text string) byte {
	best, bestScore := byte(','), 0
	for _, separator := range []byte("\t;,|") {
		reader := dialect{separator, noEscapes}.newReader(allFields)
		reader.begin(text, 1)
		rowsOfWidth := map[int]int{}
		for rows := 0; rows < sampleRows && reader.at < len(text); {
			if text[reader.at] != '\n' && text[reader.at] != '\r' {
				rows++
			}
			if width := len(reader.fields(nil)); width > 1 {
				if rowsOfWidth[width]++; rowsOfWidth[width] > bestScore {
					best, bestScore = separator, rowsOfWidth[width]
				}
			}
		}
	}
	return best
}
