package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/pflag"

	"github.com/binlogsql/binlogsql/cmd/binlogsql/internal/console"
	"github.com/binlogsql/binlogsql/engine"
)

func init() {
	register(command{
		name: "report", rank: 50,
		summary:   "Draw the logs' partitions, tables and transactions on one HTML page",
		arguments: "--out FILE.html [--tables N] [--no-values] SOURCE...",
		about: `Writes one page that needs no network: writes over time with DDL marked; for
each partitioned table a heat map, its skew and its moves; top tables, hot rows,
and the largest and longest transactions, with their statements, a few of their
rows, and the commands that list and undo them. Each figure shows its SQL. The
page appears whole or not at all, and replaces only an earlier report.`,
		examples: []string{
			`binlogsql report --out report.html /var/lib/mysql`,
			`binlogsql report --out monday.html --from 2026-03-02 --to 2026-03-03 \`,
			`  --time-zone Europe/Paris mysql://reader@db1:3306`,
		},
		declare: func(flags *pflag.FlagSet) action {
			var r reportCommand
			flags.StringVar(&r.out, "out", "", "write the page to this `FILE`, which ends in .html")
			flags.IntVar(&r.options.Tables, "tables", engine.DefaultReportTables, "show the busiest `N` tables")
			flags.BoolVar(&r.options.NoValues, "no-values", false, "leave out rows, keys and statements other than DDL, for a page that is passed around")
			r.logs.declare(flags)
			return r.run
		},
	})
}

type reportCommand struct {
	out     string
	options engine.ReportOptions
	logs    logFlags
}

func (r *reportCommand) run(ctx context.Context, con *console.Console, sources []string) error {
	// The ending also keeps a report from taking the name of a server's next log.
	if ending := strings.ToLower(filepath.Ext(r.out)); ending != ".html" && ending != ".htm" {
		return usagef("name the page with --out FILE.html")
	}
	if r.options.Tables < 1 {
		return usagef("--tables must be at least 1")
	}
	if r.logs.options.Attach != nil {
		return usagef("a report draws only the logs: leave out --attach")
	}
	if err := checkReplaceable(r.out); err != nil {
		return err
	}
	logs, err := r.logs.open(ctx, con, sources)
	if err != nil {
		return err
	}
	defer logs.Close()
	defer con.Working()()
	return writeWhole(r.out, func(out io.Writer) error {
		warnings, err := logs.Report(ctx, out, r.options)
		con.Warn(warnings...)
		return err
	})
}

// checkReplaceable goes by content, so that no link or odd name can lead it to a log, a dump or an attachment.
func checkReplaceable(path string) error {
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	if info.Mode().IsRegular() {
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		defer file.Close()
		head, err := io.ReadAll(io.LimitReader(file, int64(len(engine.ReportOpening))))
		if err != nil || len(head) == 0 || string(head) == engine.ReportOpening {
			return err
		}
	}
	return fmt.Errorf("%s exists and is not an earlier report: remove it, or choose another --out", path)
}

// writeWhole gives a file its name once it is complete. Only its owner can read it, since it holds logged values.
func writeWhole(path string, write func(io.Writer) error) error {
	file, err := os.CreateTemp(filepath.Dir(path), ".binlogsql-*.tmp")
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", path, errors.Unwrap(err))
	}
	defer os.Remove(file.Name())
	buffered := bufio.NewWriter(file)
	if err = write(buffered); err == nil {
		err = errors.Join(buffered.Flush(), file.Sync())
	}
	if err := errors.Join(err, file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}
