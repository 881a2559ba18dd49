package engine

import (
	"context"
	"io"

	"github.com/binlogsql/binlogsql/engine/internal/report"
)

// ReportOptions adjust Report.
type ReportOptions struct {
	// Tables is how many tables are listed, and how many partitioned ones are drawn: the busiest.
	Tables int
}

const (
	// DefaultReportTables is how many tables a report draws unless ReportOptions.Tables says otherwise.
	DefaultReportTables = report.DefaultTables
	// ReportOpening is how every report begins, by which a file can be told to be one.
	ReportOpening = report.Opening
)

// Report writes one self-contained HTML page about the logs, and returns the warnings
// that it shows. All its figures see the logs as they are when it starts.
func (e *Engine) Report(ctx context.Context, out io.Writer, options ReportOptions) (warnings []string, _ error) {
	ctx, statement := e.catalog.Begin(ctx)
	query := func(ctx context.Context, sql string) (report.Rows, error) { return e.Query(ctx, sql) }
	logs := report.Logs{Query: query, Warnings: statement.Warnings, From: e.options.From, To: e.options.To}
	err := report.Write(ctx, logs, out, report.Options(options))
	return statement.Warnings(), err
}
