// Package attach turns reports (CSV, TSV, JSON Lines, xlsx and Parquet files)
// into immutable tables that can be joined with the logs.
//
// Text files and sheets declare nothing, so each is inspected once: a pass over its rows of text cells
// finds the data, refuses what could be misread, and infers each column's type from all of its values.
// A sheet is then kept as values. A text file keeps only a summary, with which each query reads its pieces again.
// Parquet declares its columns, so only its footers are read before a query asks for pages.
package attach

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"unicode"

	"github.com/binlogsql/binlogsql/internal/budget"
	"github.com/binlogsql/binlogsql/internal/cache"
	"github.com/binlogsql/binlogsql/internal/scan"
	"github.com/binlogsql/binlogsql/internal/source"
	"github.com/binlogsql/binlogsql/internal/spill"
)

// maxColumns is MySQL's own limit.
const maxColumns = 4096

var (
	delimitedFormats = []string{"csv", "tsv", "tab", "txt"}
	jsonFormats      = []string{"jsonl", "ndjson", "json"}
	workbookFormats  = []string{"xlsx", "xlsm"}

	errTooWide = fmt.Errorf("it has more than %d columns, the limit for a table", maxColumns)
	errEmpty   = errors.New("it is empty: there is not even a header")
)

// Config is what Load works with.
type Config struct {
	// Store takes sheets and copies of files. Its owner closes it once the tables are no longer read.
	Store *spill.Store
	// Cache, if set, spares a later run the inspection of a file that has not changed.
	Cache *cache.Cache
	// Threads is the most workers, or 0 for one on each core.
	Threads int
}

// loader is the reading of one argument.
type loader struct {
	Config
	*meter
	threads int
	// query is the options as they were written.
	query string
	opts  options
}

// Load opens the files of one `[NAME=]FILE[?OPTION&...]` argument, on the budget
// of ctx. It returns one table, or one for each sheet of a workbook.
func Load(ctx context.Context, argument string, config Config) ([]scan.Table, error) {
	// A worker of an inspection has up to three pieces in memory, with their cells.
	const workerBytes = 32 << 20
	name, path, query := splitArgument(argument)
	l := &loader{Config: config, meter: &meter{ctx: ctx}, query: query}
	defer l.reservation.Release()
	l.threads = int(max(min(int64(cmp.Or(config.Threads, runtime.GOMAXPROCS(0))), budget.Limit(ctx)/workerBytes), 1))
	tables, err := l.load(name, path)
	if err := cmp.Or(l.err, ctx.Err(), err); err != nil {
		return nil, inFile(path, err)
	}
	return tables, nil
}

func (l *loader) load(name, path string) (_ []scan.Table, err error) {
	if l.opts, err = parseOptions(l.query); err != nil {
		return nil, err
	}
	stem, extension, several := splitName(path)
	l.opts.format = cmp.Or(l.opts.format, extension)
	if several && l.opts.format != "parquet" {
		return nil, errors.New("there is no such file, and a folder or a pattern must be of Parquet files; attach other files one by one")
	}
	if _, err := os.Stat(path); err != nil && !several {
		return nil, err
	}
	if err := l.opts.checkFormat(); err != nil {
		return nil, err
	}
	if name = cmp.Or(name, identifier(stem)); name == "" {
		return nil, errors.New("no table name can be made of this file name; write NAME= before it")
	}
	var table scan.Table
	switch {
	case slices.Contains(workbookFormats, l.opts.format):
		return l.loadWorkbook(name, path)
	case l.opts.isText():
		table, err = l.loadText(name, path)
	default:
		table, err = l.loadParquet(name, path, several)
	}
	return []scan.Table{table}, err
}

// splitName gives what a table is named after, and the format that the name shows. several is set for a folder or a pattern.
func splitName(path string) (stem, format string, several bool) {
	stem = filepath.Base(path)
	if extension := filepath.Ext(stem); source.IsArchiveSuffix(strings.ToLower(extension)) {
		stem = strings.TrimSuffix(stem, extension)
	}
	extension := filepath.Ext(stem)
	stem, format = strings.TrimSuffix(stem, extension), strings.ToLower(strings.TrimPrefix(extension, "."))
	switch info, err := os.Stat(path); {
	case err == nil && info.IsDir():
		return folderName(path), "parquet", true
	case err != nil && isPattern(path):
		root, _ := splitPattern(path)
		if isPattern(format) || format == "" {
			format = "parquet"
		}
		return cmp.Or(identifier(stem), folderName(root)), format, true
	}
	return stem, format, false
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
