// Package output writes a query's result in one of the formats.
package output

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/binlogsql/binlogsql/engine"
)

// Format is a value of --format.
type Format string

// The formats for people are Table and Vertical; the others are for programs.
const (
	Table    Format = "table"
	Vertical Format = "vertical"
	TSV      Format = "tsv"
	CSV      Format = "csv"
	JSONL    Format = "jsonl"
)

// These are only for files.
const (
	Parquet Format = "parquet"
	XLSX    Format = "xlsx"
)

// Formats lists the values of --format.
func Formats() []string {
	return []string{string(Table), string(Vertical), string(TSV), string(CSV), string(JSONL)}
}

// Set makes a Format a flag's value, together with String and Type.
func (f *Format) Set(name string) error {
	if !slices.Contains(Formats(), strings.ToLower(name)) {
		return fmt.Errorf("choose one of %s", strings.Join(Formats(), ", "))
	}
	*f = Format(strings.ToLower(name))
	return nil
}

func (f *Format) String() string { return string(*f) }
func (f *Format) Type() string   { return "format" }

// Style is the mysql client's options of the same names.
type Style struct {
	// SkipColumnNames leaves out a header, and the labels of Vertical. JSONL keeps its keys.
	SkipColumnNames bool
	// Raw has TSV escape nothing.
	Raw bool
}

// Printer writes results.
type Printer struct {
	To io.Writer
	// Format may be "": Table on a terminal, TSV elsewhere.
	Format Format
	Style  Style
	// Width is the terminal's, or 0 if To is not one.
	Width int
	// Continues says that the rows are part of a result with no end, of which
	// Printed have been written. Its header comes with its first row.
	Continues bool
	Printed   int64
}

// Print writes all of rows and returns their number. When it fails, what it has
// not yet written is dropped; if some rows were out by then, the error says so.
func (p Printer) Print(rows *engine.Rows) (int64, error) {
	out := newBuffer(p.To)
	count, err := p.print(out, rows)
	if err == nil {
		return count, out.Flush()
	}
	if out.Abandon() {
		err = fmt.Errorf("%w\nthe rows already written are not the whole result", err)
	}
	return count, err
}

// Save is Print for a file that is dropped after an error.
func (p Printer) Save(rows *engine.Rows) error {
	_, err := p.print(p.To, rows)
	return err
}

func (p Printer) print(out io.Writer, rows *engine.Rows) (count int64, err error) {
	columns := rows.Columns()
	if len(columns) == 0 {
		return 0, rows.Close()
	}
	switch {
	case p.Format == Table, p.Format == "" && p.Width > 0:
		return p.printTable(out, rows)
	case p.Format == Vertical:
		return p.printVertical(out, rows)
	case p.Format == Parquet:
		return rows.WriteParquet(out)
	case p.Format == XLSX:
		return rows.WriteXLSX(out, engine.XLSXOptions{SkipColumnNames: p.Style.SkipColumnNames})
	case p.Format == CSV:
		return p.printLines(out, rows, csvLines(columns))
	case p.Format == JSONL:
		return p.printLines(out, rows, jsonLines(columns))
	case p.Style.Raw:
		return p.printLines(out, rows, rawLines(columns))
	}
	return p.printLines(out, rows, tsvLines(columns))
}
