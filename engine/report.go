package engine

import (
	"context"
	"io"

	"github.com/binlogsql/binlogsql/engine/report"
)

// ReportOptions adjust Report.
type ReportOptions = report.Options

// Report writes one self-contained HTML page about the logs, and returns the warnings
// that it shows. All its figures see the logs as they are when it starts.
func (e *Engine) Report(ctx context.Context, out io.Writer, options ReportOptions) (warnings []string, _ error) {
	ctx, statement := e.catalog.Begin(ctx)
	logs := report.Logs{Query: e.Query, Warnings: statement.Warnings, From: e.options.From, To: e.options.To}
	err := report.Write(ctx, logs, out, options)
	return statement.Warnings(), err
}
