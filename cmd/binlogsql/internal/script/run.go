// Package script runs SQL text and the mysql client's commands, and prints their results.
package script

import (
	"cmp"
	"context"
	"errors"
	"io"
	"time"

	"github.com/binlogsql/binlogsql/cmd/binlogsql/internal/console"
	"github.com/binlogsql/binlogsql/cmd/binlogsql/internal/output"
	"github.com/binlogsql/binlogsql/engine"
	"github.com/binlogsql/binlogsql/internal/split"
)

// ErrQuit is how the command quit ends a run. It is no failure.
var ErrQuit = errors.New("quit")

// Runner runs statements in one session, and prints their results and warnings.
type Runner struct {
	Session *engine.Session
	Console *console.Console
	Format  output.Format
	Style   output.Style
	Pager   console.Pager
	// Done, if set, is told of each statement that succeeds.
	Done func(Outcome)

	// warned has the warnings that have been printed. With repeatWarnings they are printed again.
	warned         map[string]bool
	repeatWarnings bool
}

// Outcome is what a statement gave.
type Outcome struct {
	// HasResult is false for such statements as SET.
	HasResult bool
	Rows      int64
	// Warnings counts all, and Unprinted those of them that an earlier statement has printed.
	Warnings, Unprinted int
	// Took leaves out the time spent in a pager.
	Took time.Duration
}

// Run runs one statement or command.
func (r *Runner) Run(ctx context.Context, statement split.Statement) error {
	return expand(ctx, statement, r.runner(ctx), nil)
}

// RunAll runs statements until the text ends or one fails. Each runs as soon as it
// has been read, so that another program can hold a conversation through pipes.
func (r *Runner) RunAll(ctx context.Context, text io.Reader) error {
	return Each(ctx, text, r.runner(ctx))
}

func (r *Runner) runner(ctx context.Context) func(split.Statement) error {
	return func(statement split.Statement) error {
		if statement.Command != "" {
			return r.command(ctx, statement)
		}
		return cmp.Or(r.query(ctx, statement), r.Console.TakeTeeError())
	}
}

func (r *Runner) query(ctx context.Context, statement split.Statement) error {
	began := time.Now()
	defer r.Console.Working()()
	paged, ctx := r.Console.Page(ctx, r.Pager)
	rows, err := r.Session.Query(ctx, statement.Text)
	if err != nil {
		return paged.Finish(err)
	}
	printer := output.Printer{To: paged, Format: r.Format, Style: r.Style, Width: paged.Width()}
	if statement.Vertical {
		printer.Format = output.Vertical
	}
	count, err := printer.Print(rows)
	_ = rows.Close() // Print has reported its error; closing gathers the warnings.
	err = paged.Finish(err)
	warnings := rows.Warnings()
	unprinted := r.Warn(warnings)
	if err == nil && r.Done != nil {
		r.Done(Outcome{HasResult: len(rows.Columns()) > 0, Rows: count, Warnings: len(warnings), Unprinted: unprinted, Took: time.Since(began) - paged.Waited})
	}
	return err
}

// Warn prints the warnings that are new to the session, and counts the others.
func (r *Runner) Warn(warnings []string) (unprinted int) {
	if r.warned == nil {
		r.warned = map[string]bool{}
	}
	for _, warning := range warnings {
		if r.warned[warning] && !r.repeatWarnings {
			unprinted++
			continue
		}
		r.warned[warning] = true
		r.Console.Warn(warning)
	}
	return unprinted
}

// LookUp runs one of the client's own small queries. NULL becomes "".
func LookUp(ctx context.Context, session *engine.Session, query string) (result [][]string, warnings []string, err error) {
	rows, err := session.Query(ctx, query)
	if err != nil {
		return nil, nil, err
	}
	defer rows.Close()
	for rows.Next() {
		row := make([]string, len(rows.Columns()))
		for i := range row {
			text, _ := rows.AppendText(nil, i)
			row[i] = string(text)
		}
		result = append(result, row)
	}
	return result, rows.Warnings(), rows.Err()
}
