package engine

import (
	"cmp"
	"context"
	"errors"

	"github.com/binlogsql/binlogsql/decoder"
	"github.com/binlogsql/binlogsql/engine/internal/netchanges"
	"github.com/binlogsql/binlogsql/engine/internal/pushdown"
	"github.com/binlogsql/binlogsql/engine/internal/session"
	"github.com/binlogsql/binlogsql/engine/internal/undo"
	"github.com/binlogsql/binlogsql/internal/budget"
	"github.com/binlogsql/binlogsql/internal/source"
	"github.com/binlogsql/binlogsql/internal/sqltype"
	"github.com/binlogsql/binlogsql/tables"
)

// Options say which logs to open, and how. Only Sources is required.
type Options struct {
	// Sources are binary or relay logs, their .gz or .zst, directories, index
	// files, and mysql://user@host:port addresses.
	Sources []string
	// From and To bound a half-open window of whole transactions. Each is a commit
	// time or FILE:POSITION.
	From, To string
	// Schema and SchemaBefore are paths of mysqldump --no-data output, taken after
	// and before the logs.
	Schema, SchemaBefore string
	// Attach adds tables to join with: [NAME=]FILE or NAME=mysql://user@host/database.
	Attach []string
	// Strict makes a query fail where it would warn.
	Strict bool
	// TimeZone is an offset such as +02:00 or a name such as Europe/Paris; UTC by default.
	TimeZone string
	// MaxMemory bounds, in bytes, what all queries, sessions and attached files hold together. Zero
	// means a share of the machine's or the container's memory.
	MaxMemory int64
	// Threads is how many cores a query may use; zero means all.
	Threads int
	// Source says where to cache and how to reach servers.
	Source source.Options
	// Progress, if set, is told how many bytes of log a query has read, of how many.
	// It may be called from any goroutine.
	Progress func(done, total int64)
}

// Open checks that the sources exist. It reads no log: queries do.
func Open(ctx context.Context, options Options) (*Engine, error) {
	options.TimeZone = cmp.Or(options.TimeZone, "+00:00")
	zone, err := sqltype.ParseZone(options.TimeZone)
	if err != nil {
		return nil, err
	}
	logs, err := decoder.Open(ctx, decoder.Options{
		Sources: options.Sources, From: options.From, To: options.To, Schema: options.Schema, SchemaBefore: options.SchemaBefore,
		Threads: options.Threads, Zone: zone, Source: options.Source,
	})
	if err != nil {
		return nil, err
	}
	e := &Engine{closers: []func() error{logs.Close}}
	contents := tables.Options{Strict: options.Strict, Progress: options.Progress}
	memory := budget.New(options.MaxMemory)
	kept, _ := memory.Begin(ctx) // Attachments stay as long as the budget does.
	if err := e.attach(kept, options, &contents); err != nil {
		return nil, errors.Join(err, e.Close())
	}
	catalog := tables.NewCatalog(logs, contents)
	if _, err := catalog.WithTableFunctions(netchanges.New(catalog)); err != nil {
		return nil, errors.Join(err, e.Close())
	}
	analyzer := session.NewAnalyzer(catalog)
	pushdown.Install(analyzer)
	e.host = session.NewHost(session.Config{
		Analyzer: analyzer,
		Begin: func(ctx context.Context) (context.Context, func() []string) {
			ctx, statement := catalog.Begin(ctx)
			return ctx, statement.Warnings
		},
		Narrow:   narrowLiveTable,
		Explain:  pushdown.Explain,
		Budget:   memory,
		Database: tables.Database,
		TimeZone: options.TimeZone,
		Strict:   options.Strict,
	})
	e.catalog, e.options = catalog, options
	e.undo = undo.Logs{Host: e.host, Catalog: catalog, Threads: logs.Threads(), MaxMemory: options.MaxMemory, Progress: options.Progress}
	return e, nil
}
