// Package script runs SQL text, and prints its results.
package script

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/binlogsql/binlogsql/cmd/binlogsql/internal/console"
	"github.com/binlogsql/binlogsql/cmd/binlogsql/internal/output"
	"github.com/binlogsql/binlogsql/engine"
	"github.com/binlogsql/binlogsql/internal/split"
)

// Runner runs statements in one session, and prints their results and warnings.
type Runner struct {
	Session *engine.Session
	Console *console.Console
	Format  output.Format
}

// Outcome is what a statement gave.
type Outcome struct {
	// HasResult is false for such statements as SET.
	HasResult bool
	Rows      int64
	Warnings  int
}

// Run runs one statement.
func (r Runner) Run(ctx context.Context, statement split.Statement) (Outcome, error) {
	defer r.Console.Working()()
	rows, err := r.Session.Query(ctx, statement.Text)
	if err != nil {
		return Outcome{}, err
	}
	printer := output.Printer{To: r.Console, Format: r.Format, Width: r.Console.Width()}
	if statement.Vertical {
		printer.Format = output.Vertical
	}
	count, err := printer.Print(rows)
	_ = rows.Close() // Print has reported its error; closing gathers the warnings.
	warnings := rows.Warnings()
	r.Console.Warn(warnings...)
	return Outcome{HasResult: len(rows.Columns()) > 0, Rows: count, Warnings: len(warnings)}, err
}

// maxPending bounds a line, and a statement that has not yet ended. It is far
// above the longest statement that the engine takes.
const maxPending = 16 << 20

// RunAll runs statements until the text ends or one fails. Each runs as soon as it
// has been read, so that another program can hold a conversation through pipes.
func (r Runner) RunAll(ctx context.Context, text io.Reader) error {
	lines := bufio.NewScanner(text)
	lines.Buffer(nil, maxPending)
	next := func() (string, error) {
		if lines.Scan() {
			return lines.Text(), nil
		}
		return "", cmp.Or(lines.Err(), io.EOF)
	}
	var splitter split.Splitter
	for {
		line, err := console.Await(ctx, next)
		switch {
		case errors.Is(err, io.EOF):
			return r.runEach(ctx, splitter.Finish())
		case errors.Is(err, bufio.ErrTooLong), splitter.Pending() > maxPending:
			return fmt.Errorf("line %d: a line or statement is longer than %d MB", splitter.Lines()+1, maxPending>>20)
		case err != nil:
			return fmt.Errorf("reading SQL: %w", err)
		}
		if err := r.runEach(ctx, splitter.Add(line)); err != nil {
			return err
		}
		splitter.TakeLine() // No history is kept.
	}
}

func (r Runner) runEach(ctx context.Context, statements []split.Statement) error {
	for _, statement := range statements {
		if _, err := r.Run(ctx, statement); err != nil {
			if statement.Line > 1 {
				return fmt.Errorf("line %d: %w", statement.Line, err)
			}
			return err
		}
	}
	return nil
}
