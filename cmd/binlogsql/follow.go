package main

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/binlogsql/binlogsql/cmd/binlogsql/internal/console"
	"github.com/binlogsql/binlogsql/cmd/binlogsql/internal/output"
	"github.com/binlogsql/binlogsql/engine"
)

// runFollowing is query --follow. A signal is its usual end, and no failure.
func (q *queryCommand) runFollowing(ctx context.Context, con *console.Console, sources []string) error {
	statements, err := readStatements(ctx, q.sql)
	switch {
	case err != nil:
		return err
	case len(statements) != 1:
		return usagef("--follow takes one query, given with -e")
	case q.format == output.Table:
		return usagef("a table is drawn only when all its rows are known: with --follow choose tsv, csv, jsonl or vertical")
	case q.out != "":
		return usagef("a file appears only when all its rows are known: with --follow leave out --out, and redirect the output")
	case q.logs.options.To != "":
		return usagef("--follow has no end: leave out --to")
	case slices.Contains(sources, "-"):
		return usagef("standard input is read only once: with --follow name files or a server")
	}
	logs, err := q.logs.open(ctx, con, sources)
	if err != nil {
		return err
	}
	defer logs.Close()
	printer := output.Printer{To: con, Format: cmp.Or(q.format, output.TSV), Style: q.style, Width: con.Width(), Continues: true}
	if statements[0].Vertical {
		printer.Format = output.Vertical
	}
	var header []engine.Column
	err = logs.Follow(ctx, engine.FollowOptions{
		Query:      statements[0].Text,
		Checkpoint: q.checkpoint,
		Warn:       func(message string) { con.Warn(message) },
		Rows: func(rows *engine.Rows) error {
			sameName := func(a, b engine.Column) bool { return a.Name == b.Name }
			headed := printer.Printed > 0 && (printer.Format == output.TSV || printer.Format == output.CSV)
			if headed && !slices.EqualFunc(header, rows.Columns(), sameName) {
				return errors.New("the table's columns no longer match the header: name the columns, or use --format jsonl")
			}
			count, err := printer.Print(rows)
			header, printer.Printed = rows.Columns(), printer.Printed+count
			return err
		},
	})
	if errors.Is(err, errInterrupted) {
		return nil
	}
	return err
}
