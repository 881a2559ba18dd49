package script

import (
	"context"

	"github.com/binlogsql/binlogsql/cmd/binlogsql/console"
	"github.com/binlogsql/binlogsql/cmd/binlogsql/output"
	"github.com/binlogsql/binlogsql/engine"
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
func (r Runner) Run(ctx context.Context, statement Statement) (Outcome, error) {
	defer r.Console.Working()()
	rows, err := r.Session.Query(ctx, statement.Text)
	if err != nil {
		return Outcome{}, err
	}
	defer rows.Close()
	printer := output.Printer{To: r.Console, Format: r.Format, Width: r.Console.Width()}
	if statement.Vertical {
		printer.Format = output.Vertical
	}
	count, err := printer.Print(rows)
	warnings := rows.Warnings()
	r.Console.Warn(warnings...)
	return Outcome{HasResult: len(rows.Columns()) > 0, Rows: count, Warnings: len(warnings)}, err
}
