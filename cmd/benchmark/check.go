//go:build unix

package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/parquet-go/parquet-go"
)

type check = func(output io.Reader) error

func eachLine(output io.Reader, do func(line []byte)) error {
	lines := bufio.NewScanner(output)
	for lines.Buffer(nil, 1<<30); lines.Scan(); {
		do(lines.Bytes())
	}
	return lines.Err()
}

// linesStarting checks how many lines start with one of the prefixes.
func linesStarting(want int64, prefixes ...string) check {
	return func(output io.Reader) error {
		var got int64
		err := eachLine(output, func(line []byte) {
			if slices.ContainsFunc(prefixes, func(p string) bool { return len(line) >= len(p) && string(line[:len(p)]) == p }) {
				got++
			}
		})
		if err == nil && got != want {
			err = fmt.Errorf("wrong answer: %d lines start with %q, not %d", got, prefixes, want)
		}
		return err
	}
}

// totals checks sums over tab-separated output. A key names columns, joined by +.
func totals(want map[string]float64) check {
	return func(output io.Reader) error {
		var header []string
		sums := map[string]float64{}
		err := eachLine(output, func(line []byte) {
			cells := strings.Split(string(line), "\t")
			if header == nil {
				header = cells
			}
			for i, cell := range cells {
				number, _ := strconv.ParseFloat(cell, 64) // Text counts as 0.
				sums[header[i]] += number
			}
		})
		for names, total := range want {
			got := 0.0
			for name := range strings.SplitSeq(names, "+") {
				got += sums[name]
			}
			if err == nil && (header == nil || math.Abs(got-total) > total*1e-10) {
				err = fmt.Errorf("wrong answer: %s sums to %f, not %f", names, got, total)
			}
		}
		return err
	}
}

// groups checks each row of the count by table, partition and type.
func groups(want map[string]int64) check {
	return func(output io.Reader) error {
		got := map[string]int64{}
		err := eachLine(output, func(line []byte) {
			text := strings.ToLower(strings.Replace(string(line), "\tNULL\t", "\t0\t", 1))
			last := strings.LastIndexByte(text, '\t')
			if n, err := strconv.ParseInt(text[last+1:], 10, 64); err == nil {
				got[text[:last]] = n
			}
		})
		if err == nil && !maps.Equal(got, want) {
			err = fmt.Errorf("wrong answer: %.500s, not %.500s", fmt.Sprint(got), fmt.Sprint(want))
		}
		return err
	}
}

// exported checks the rows in an export folder, where a move is two.
func exported(dir string, f facts) check {
	return func(output io.Reader) error {
		_, err := io.Copy(io.Discard, output)
		var rows int64
		for _, path := range filesUnder(dir) {
			if filepath.Ext(path) == ".parquet" {
				n, problem := parquetRows(path)
				rows, err = rows+n, errors.Join(err, problem)
			}
		}
		if err == nil && rows != f.Changes+f.Moves {
			err = fmt.Errorf("wrong answer: %d rows exported, not %d", rows, f.Changes+f.Moves)
		}
		return err
	}
}

func parquetRows(path string) (int64, error) {
	in, err := os.Open(path)
	if err != nil {
		return 0, err
	}
	defer in.Close()
	file, err := parquet.OpenFile(in, sizeOf([]string{path}))
	if err != nil {
		return 0, err
	}
	return file.NumRows(), nil
}

// mentions checks that a file which the program wrote has a number, with or without commas.
func mentions(path string, number int64) check {
	return func(output io.Reader) error {
		_, err := io.Copy(io.Discard, output)
		page, _ := os.ReadFile(path) // A missing file mentions nothing.
		if err == nil && !strings.Contains(strings.ReplaceAll(string(page), ",", ""), fmt.Sprint(number)) {
			err = fmt.Errorf("wrong answer: %s does not mention %d", path, number)
		}
		return err
	}
}
