package engine

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"strconv"

	"github.com/binlogsql/binlogsql/engine/internal/report"
)

// ReportOptions adjust Report.
type ReportOptions struct {
	// Tables is how many tables are listed, and how many partitioned ones are drawn: the busiest.
	Tables int
	// NoValues leaves out rows, keys and the text of statements other than DDL, for a page that is passed around.
	NoValues bool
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
	query := func(ctx context.Context, sql string) (report.Rows, error) { return started(e.host.Query(ctx, sql)) }
	logs := report.Logs{Query: query, Warnings: statement.Warnings, From: e.options.From, To: e.options.To, Arguments: e.options.flags()}
	for _, source := range e.options.Sources {
		switch info, err := os.Stat(source); {
		case source == "-":
			logs.Piped = true
		case err == nil: // Otherwise it is an address. Open has refused any that holds a password.
			logs.Piped = logs.Piped || !info.IsDir() && !info.Mode().IsRegular()
			source = fromAnyFolder(source)
		}
		logs.Arguments = append(logs.Arguments, source)
	}
	err := report.Write(ctx, logs, out, report.Options(options))
	return statement.Warnings(), err
}

// flags spells, for the command line, the options that it takes to read the same transactions in the same way.
func (o Options) flags() (flags []string) {
	add := func(name, value, usual string) {
		if value != usual {
			flags = append(flags, "--"+name, value)
		}
	}
	r := o.Source.Remote
	for _, file := range [][2]string{
		{"schema", o.Schema}, {"schema-before", o.SchemaBefore}, {"base", o.Base}, {"keyring", o.Source.Keyring}, {"socket", r.Socket},
		{"ssl-ca", r.SSLCA}, {"ssl-capath", r.SSLCAPath}, {"ssl-crl", r.SSLCRL}, {"ssl-cert", r.SSLCert}, {"ssl-key", r.SSLKey},
		{"defaults-file", r.DefaultsFile}, {"defaults-extra-file", r.DefaultsExtraFile},
	} {
		add(file[0], fromAnyFolder(file[1]), "")
	}
	add("include-gtids", o.IncludeGTIDs, "")
	add("exclude-gtids", o.ExcludeGTIDs, "")
	add("time-zone", o.TimeZone, "+00:00")
	add("max-memory", strconv.FormatInt(max(o.MaxMemory, 0), 10), "0")
	add("threads", strconv.Itoa(max(o.Threads, 0)), "0")
	add("login-path", r.LoginPath, "")
	add("ssl-mode", r.SSLMode, "")
	add("tls-version", r.TLSVersion, "")
	if r.EnableCleartextPlugin {
		flags = append(flags, "--enable-cleartext-plugin")
	}
	if r.NoDefaults {
		flags = append(flags, "--no-defaults")
	}
	return flags
}

// fromAnyFolder makes a path absolute. filepath.Abs would also clean it, but "link/.." is not the folder that holds the link.
func fromAnyFolder(path string) string {
	folder, err := os.Getwd()
	if path == "" || err != nil || filepath.IsAbs(path) {
		return path
	}
	return folder + string(filepath.Separator) + path
}
