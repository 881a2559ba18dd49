package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/binlogsql/binlogsql/cmd/binlogsql/internal/console"
	"github.com/binlogsql/binlogsql/cmd/binlogsql/internal/output"
	"github.com/binlogsql/binlogsql/decoder/event"
	"github.com/binlogsql/binlogsql/engine"
	"github.com/binlogsql/binlogsql/internal/source"
	"github.com/binlogsql/binlogsql/internal/split"
)

// fileFormats are the extensions that --out takes. No other is allowed, so a result cannot take the name of a
// server's next log.
var fileFormats = map[string]output.Format{
	".tsv": output.TSV, ".csv": output.CSV, ".jsonl": output.JSONL, ".txt": output.Table, ".parquet": output.Parquet, ".xlsx": output.XLSX,
}

func fileExtensions() string { return strings.Join(slices.Sorted(maps.Keys(fileFormats)), ", ") }

// formatOfFile goes by the extension of --out. Only .txt leaves a choice to --format.
func (q *queryCommand) formatOfFile() (output.Format, error) {
	extension := strings.ToLower(filepath.Ext(q.out))
	switch format := fileFormats[extension]; {
	case format == "":
		return "", usagef("the extension of --out gives the format: choose one of %s", fileExtensions())
	case format == output.Parquet && q.style.SkipColumnNames:
		return "", usagef("Parquet needs the names of columns: leave out -N")
	case extension == ".txt":
		return cmp.Or(q.format, format), nil
	case q.format != "" && q.format != format:
		return "", usagef("--format %s does not go with a %s file: leave it out", q.format, extension)
	default:
		return format, nil
	}
}

// runIntoFile is query --out. The file has the result of the last statement, for which the others can prepare.
func (q *queryCommand) runIntoFile(ctx context.Context, con *console.Console, sources []string) error {
	if err := checkNotRead(q.out, q.inputs(sources)); err != nil {
		return err
	}
	statements, err := q.allStatements(ctx)
	if err != nil {
		return err
	}
	logs, err := q.logs.open(ctx, con, sources)
	if err != nil {
		return err
	}
	defer logs.Close()
	session := logs.Session()
	defer session.Close()
	defer con.Working()()
	return writeWhole(q.out, func(out io.Writer) error {
		for i, statement := range statements {
			rows, err := session.Query(ctx, statement.Text)
			if err == nil {
				err = q.writeResult(out, rows, statement, i == len(statements)-1)
				_ = rows.Close() // Its error has been reported; closing gathers the warnings.
				con.Warn(rows.Warnings()...)
			}
			if err != nil && statement.Line > 1 {
				return fmt.Errorf("line %d: %w", statement.Line, err)
			} else if err != nil {
				return err
			}
		}
		return nil
	})
}

func (q *queryCommand) writeResult(out io.Writer, rows *engine.Rows, statement split.Statement, isLast bool) error {
	if hasResult := len(rows.Columns()) > 0; hasResult != isLast {
		return errors.New("a file holds one result: with --out, the last statement must have one, and no other")
	}
	printer := output.Printer{To: out, Format: q.format, Style: q.style}
	if statement.Vertical && q.format == output.Table {
		printer.Format = output.Vertical
	}
	return printer.Save(rows)
}

// allStatements are those of -e, or else of standard input.
func (q *queryCommand) allStatements(ctx context.Context) ([]split.Statement, error) {
	const longest = 16 << 20
	texts := q.sql
	if texts == nil && !console.IsTerminal(os.Stdin) {
		text, err := console.Await(ctx, func() (string, error) {
			text, err := io.ReadAll(io.LimitReader(os.Stdin, longest+1))
			return string(text), err
		})
		if err != nil {
			return nil, fmt.Errorf("reading SQL: %w", err)
		}
		if len(text) > longest {
			return nil, fmt.Errorf("the SQL is longer than %d MB", longest>>20)
		}
		texts = []string{text}
	}
	statements, err := readStatements(ctx, texts)
	if err == nil && statements == nil {
		return nil, usagef("--out takes a query, given with -e or on standard input")
	}
	return statements, err
}

// inputs are the files, and attached folders, that the command line may be naming to be read.
func (q *queryCommand) inputs(sources []string) (inputs []fs.FileInfo) {
	add := func(path string, withFolders bool) {
		if info, err := os.Stat(path); err == nil && (withFolders || !info.IsDir()) {
			inputs = append(inputs, info)
		}
	}
	if info, err := os.Stdin.Stat(); err == nil {
		inputs = append(inputs, info)
	}
	for _, path := range sources {
		add(path, false) // Of a folder, only the files that are named as logs are read.
	}
	q.flags.Visit(func(flag *pflag.Flag) {
		if kind, _ := pflag.UnquoteUsage(flag); kind == "FILE" && flag.Name != "out" {
			add(flag.Value.String(), false)
		}
	})
	for _, argument := range q.logs.options.Attach {
		_, unnamed, _ := strings.Cut(argument, "=")
		for _, withOptions := range []string{argument, unnamed} {
			withoutOptions, _, _ := strings.Cut(withOptions, "?")
			for _, pattern := range []string{withOptions, withoutOptions} {
				if above, _, deep := strings.Cut(pattern, "**"); deep && filepath.Ext(pattern) == filepath.Ext(q.out) {
					pattern = filepath.Clean(above) // Glob takes ** for one level, so all below it counts.
				}
				matches, _ := filepath.Glob(pattern) // A bad pattern matches nothing.
				for _, path := range append(matches, pattern) {
					add(path, true)
				}
			}
		}
	}
	return inputs
}

// checkNotRead refuses to replace an input or a file below one, whatever links lead there.
func checkNotRead(out string, inputs []fs.FileInfo) error {
	info, err := os.Stat(out)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return err
	case !info.Mode().IsRegular():
		return fmt.Errorf("%s is not a plain file: choose another --out", out)
	}
	path, err := filepath.Abs(out)
	if err == nil {
		path, err = filepath.EvalSymlinks(path)
	}
	for below := ""; err == nil && path != below; path, below = filepath.Dir(path), path {
		info, err = os.Stat(path)
		if err == nil && slices.ContainsFunc(inputs, func(input fs.FileInfo) bool { return os.SameFile(input, info) }) {
			return fmt.Errorf("%s is read by this command: choose another --out", out)
		}
	}
	return cmp.Or(err, checkNotALog(out))
}

// checkNotALog goes by content, since a link in a folder of logs can lead to a file of any name.
func checkNotALog(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	plain, _, err := source.Unpack(file, "")
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	defer plain.Close()
	magic, _ := io.ReadAll(io.LimitReader(plain, int64(len(event.Magic)))) // What cannot be read is no log.
	if string(magic) == event.Magic || string(magic) == event.EncryptedMagic {
		return fmt.Errorf("%s is a binary log: choose another --out", path)
	}
	return nil
}
