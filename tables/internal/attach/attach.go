// Package attach turns reports (CSV, TSV, JSON Lines, xlsx and Parquet files)
// into immutable tables that can be joined with the logs.
//
// Every format is read into the same shape, a grid of text cells held column
// by column. A column's type is then declared by the format or inferred from
// all of its cells, and the cells become values in blocks that the budget can spill.
// The file and its grid are working memory until then.
package attach

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/binlogsql/binlogsql/internal/scan"
	"github.com/binlogsql/binlogsql/internal/spill"
)

const (
	// maxBytes bounds a file, what it unpacks to, and the table made of it.
	maxBytes = 256 << 20
	// maxColumns is MySQL's own limit.
	maxColumns = 4096
)

var (
	delimitedFormats = []string{"csv", "tsv", "tab", "txt"}
	jsonFormats      = []string{"jsonl", "ndjson", "json"}
	workbookFormats  = []string{"xlsx", "xlsm"}

	errTooLarge = fmt.Errorf("it holds more than %d MiB, the limit for an attached file; export fewer rows or columns, or load it into MySQL and attach NAME=mysql://user@host/db", maxBytes>>20)
	errTooWide  = fmt.Errorf("it has more than %d columns, the limit for a table", maxColumns)
	errEmpty    = errors.New("it is empty: there is not even a header")
)

// Load reads the file of one `[NAME=]FILE[?OPTION&...]` argument into the store, on the
// budget of ctx. It returns one table, or one for each sheet of a workbook.
func Load(ctx context.Context, argument string, store *spill.Store) ([]*scan.Stored, error) {
	m := &meter{ctx: ctx}
	defer m.reservation.Release()
	name, path, query := splitArgument(argument)
	tables, err := load(m, store, name, path, query)
	if err := cmp.Or(m.err, err); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return tables, nil
}

func load(m *meter, store *spill.Store, name, path, query string) ([]*scan.Stored, error) {
	opts, err := parseOptions(query)
	if err != nil {
		return nil, err
	}
	extension := filepath.Ext(path)
	if name == "" {
		name = identifier(strings.TrimSuffix(filepath.Base(path), extension))
	}
	if opts.format == "" {
		opts.format = strings.ToLower(strings.TrimPrefix(extension, "."))
	}
	data, err := readFile(m, path, slices.Contains(delimitedFormats, opts.format) || slices.Contains(jsonFormats, opts.format))
	if err != nil {
		return nil, err
	}
	if name == "" {
		return nil, errors.New("no table name can be made of this file name; write NAME= before it")
	}
	grids, err := readGrids(m, data, opts)
	if err != nil {
		return nil, err
	}
	// The file, and all that reading it took, are garbage from here on.
	kept := 0
	for _, g := range grids {
		kept += withSlack(g.size)
	}
	m.giveBack(max(int(m.size)-kept, 0))
	if grids[0].sheet != "" && opts.sheet == "" {
		return sheetTables(name, grids, opts, store)
	}
	if err := grids[0].prepare(opts); err != nil {
		return nil, err
	}
	table, err := grids[0].table(name, store)
	return []*scan.Stored{table}, err
}

// sheetTables names a table after each sheet. The workbook's own name goes to
// its one sheet of data, if there is no doubt which that is: beside it, a sheet
// with a single column is notes, and is left out if it makes no table.
func sheetTables(name string, grids []*grid, opts options, store *spill.Store) ([]*scan.Stored, error) {
	data := slices.DeleteFunc(slices.Clone(grids), (*grid).singleColumn)
	if len(data) == 0 {
		data = grids
	}
	var tables []*scan.Stored
	for _, g := range grids {
		isData := slices.Contains(data, g)
		own := opts
		if !isData {
			own = options{}
		}
		var table *scan.Stored
		err := g.prepare(own)
		if err == nil {
			table, err = g.table(name+"_"+identifier(g.sheet), store)
		}
		switch {
		case err == nil && isData && len(data) == 1:
			whole := *table
			whole.TableName = name
			tables = append(slices.Insert(tables, 0, &whole), table)
		case err == nil:
			tables = append(tables, table)
		case isData && len(data) > 1:
			return nil, fmt.Errorf("sheet %q: %w (with sheet=NAME, options apply to that sheet alone)", g.sheet, err)
		case isData:
			return nil, fmt.Errorf("sheet %q: %w", g.sheet, err)
		}
	}
	return tables, nil
}

func readGrids(m *meter, data []byte, opts options) ([]*grid, error) {
	var g *grid
	err := opts.checkFormat()
	switch {
	case err != nil:
	case slices.Contains(workbookFormats, opts.format):
		return readWorkbook(m, data, opts.sheet)
	case slices.Contains(delimitedFormats, opts.format):
		g, err = readDelimited(m, data, opts)
	case slices.Contains(jsonFormats, opts.format):
		g, err = readJSON(m, data, opts)
	case opts.format == "parquet":
		g, err = readParquet(m, data)
	default:
		err = errors.New("only csv, tsv, jsonl, xlsx and parquet files can be attached; save it as one of those or, if it is one, add ?format=csv or the like to its name")
	}
	return []*grid{g}, err
}

// splitArgument lets an existing file keep any `=` or `?` in its path.
func splitArgument(argument string) (name, path, query string) {
	exists := func(path string) bool {
		_, err := os.Stat(path)
		return err == nil
	}
	path = argument
	if before, after, found := strings.Cut(path, "="); found && !strings.ContainsAny(before, `?/\`) && !exists(path) {
		name, path = before, after
	}
	if !exists(path) {
		path, query, _ = strings.Cut(path, "?")
	}
	return name, path, query
}

// identifier makes a name that needs no quoting: "Sales Q1" gives sales_q1.
func identifier(text string) string {
	words := strings.FieldsFunc(composed(text), func(r rune) bool {
		return r != '_' && !unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark)
	})
	return strings.ToLower(strings.Join(words, "_"))
}

// readFile also serves pipes, whose size is not known beforehand.
func readFile(m *meter, path string, isText bool) (data []byte, err error) {
	defer func() {
		if withPath := (*fs.PathError)(nil); errors.As(err, &withPath) {
			err = withPath.Err
		}
	}()
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	if info.Size() > maxBytes {
		return nil, errTooLarge
	}
	var content io.Reader = file
	if isText {
		content = decoded(file)
	}
	return readAll(m, content, int(info.Size()))
}

func readAll(m *meter, content io.Reader, expected int) (data []byte, _ error) {
	for room := max(expected+1, 4096); ; room += room / 2 {
		room = min(room, maxBytes+1)
		if err := m.take(room); err != nil {
			return nil, err
		}
		m.giveBack(cap(data))
		data = append(make([]byte, 0, room), data...)
		n, err := io.ReadFull(content, data[len(data):room])
		switch data = data[:len(data)+n]; {
		case len(data) > maxBytes:
			return nil, errTooLarge
		case errors.Is(err, io.EOF) && len(data) == 0:
			return nil, errEmpty
		case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
			return data, nil
		case err != nil:
			return nil, err
		}
	}
}
