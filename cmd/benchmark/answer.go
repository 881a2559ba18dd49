//go:build unix

package main

import (
	"bytes"
	"fmt"
	"hash/crc32"
	"io"
	"math/big"
	"slices"
	"strings"
)

// answer is a digest of a result, which may have millions of rows.
type answer struct {
	Rows int64
	Hash uint64
	// Sample has the first rows, for a message.
	Sample []string
}

func (a answer) differs(other answer) error {
	if a.Rows == other.Rows && a.Hash == other.Hash {
		return nil
	}
	return fmt.Errorf("wrong answer: %d rows that start with %.300q, not %d that start with %.300q", a.Rows, a.Sample, other.Rows, other.Sample)
}

// quotientScale is the fewest decimals that MySQL gives a quotient or an average. DuckDB gives a DOUBLE.
const quotientScale = 4

// digester reads tab-separated output.
type digester struct {
	answer
	ordered bool
	// places are the columns that count, or nil for all.
	places []int
	// scales has the most decimals seen in each of those. With round set it is given, and longer quotients are rounded to it.
	scales []int
	round  bool

	cells [][]byte
	row   []byte
}

// readOurs takes a header first, in which it finds the columns.
func (d *digester) readOurs(output io.Reader, columns []string) error {
	var header []string
	err := eachLine(output, func(line []byte) {
		if header != nil {
			d.add(line)
			return
		}
		header = strings.Split(string(line), "\t")
		for _, name := range columns {
			if at := slices.Index(header, name); at >= 0 {
				d.places = append(d.places, at)
			}
		}
	})
	if err == nil && len(d.places) < len(columns) {
		err = fmt.Errorf("wrong answer: the columns %q are not all among %q", columns, header)
	}
	return err
}

func (d *digester) add(line []byte) {
	d.cells, d.row = slices.AppendSeq(d.cells[:0], bytes.SplitSeq(line, []byte("\t"))), d.row[:0]
	if d.places == nil {
		for column, cell := range d.cells {
			d.addCell(column, cell)
		}
	}
	for column, place := range d.places {
		d.addCell(column, d.cells[place])
	}
	if d.Rows++; len(d.Sample) < 3 {
		d.Sample = append(d.Sample, string(d.row))
	}
	// A CRC is linear, so it is mixed before it is added to the others.
	const odd = 0x9e3779b97f4a7c15
	hash := uint64(crc32.ChecksumIEEE(d.row)) * odd
	if d.ordered {
		d.Hash *= odd
	}
	d.Hash += (hash ^ hash>>29) * odd
}

// addCell spells a number or a time in one way: 1.50 is 1.5, and 10:00:00.000+00 is 10:00:00.
func (d *digester) addCell(column int, cell []byte) {
	if column == len(d.scales) {
		d.scales = append(d.scales, 0)
	}
	isTime := len(cell) >= len("2006-01-02 15:04:05") && cell[4] == '-' && cell[13] == ':'
	if isTime {
		cell = bytes.TrimSuffix(cell, []byte("+00"))
	}
	if whole, fraction, _ := bytes.Cut(cell, []byte(".")); len(fraction) > 0 && allDigits(fraction) && (isTime || allDigits(bytes.TrimPrefix(whole, []byte("-")))) {
		if scale := d.scales[column]; !d.round {
			d.scales[column] = max(scale, len(fraction))
		} else if !isTime && scale >= quotientScale && len(fraction) > scale {
			number, _ := new(big.Rat).SetString(string(cell)) // It is digits around a point.
			cell = []byte(number.FloatString(scale))
		}
		cell = bytes.TrimSuffix(bytes.TrimRight(cell, "0"), []byte("."))
	}
	d.row = append(append(d.row, cell...), '|')
}

func allDigits(text []byte) bool {
	return !slices.ContainsFunc(text, func(b byte) bool { return b < '0' || b > '9' })
}
