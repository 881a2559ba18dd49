package engine

import (
	"cmp"
	"context"
	"errors"

	"github.com/binlogsql/binlogsql/decoder"
	"github.com/binlogsql/binlogsql/engine/internal/netchanges"
	"github.com/binlogsql/binlogsql/engine/internal/past"
	"github.com/binlogsql/binlogsql/engine/internal/repartition"
	"github.com/binlogsql/binlogsql/engine/internal/session"
	"github.com/binlogsql/binlogsql/internal/budget"
	"github.com/binlogsql/binlogsql/internal/sqltype"
	"github.com/binlogsql/binlogsql/tables"
)

// Open checks that the sources exist. It reads through any dump, but no log: queries do,
// and those of Options.Init may.
func Open(ctx context.Context, options Options) (*Engine, error) {
	options.TimeZone = cmp.Or(options.TimeZone, "+00:00")
	zone, err := sqltype.ParseZone(options.TimeZone)
	if err != nil {
		return nil, err
	}
	memory := budget.New(options.MaxMemory)
	kept, _ := memory.Begin(ctx) // Summaries and attachments stay as long as the budget does.
	logs, err := decoder.Open(kept, decoder.Options{
		Sources: options.Sources, From: options.From, To: options.To, Schema: options.Schema, SchemaBefore: options.SchemaBefore, Base: options.Base,
		IncludeGTIDs: options.IncludeGTIDs, ExcludeGTIDs: options.ExcludeGTIDs, LongRead: options.LongRead,
		Threads: options.Threads, Zone: zone, Source: options.Source.internal(),
	})
	if err != nil {
		return nil, err
	}
	e := &Engine{logs: logs, options: options, closers: []func() error{logs.Close}}
	contents := tables.Options{Strict: options.Strict, Progress: options.Progress}
	if err := e.attach(kept, options, &contents); err != nil {
		return nil, errors.Join(err, e.Close())
	}
	e.catalog = tables.NewCatalog(logs, contents)
	e.host = session.NewHost(session.Config{
		Catalog:        e.catalog,
		TableFunctions: map[string]session.TableFunction{"net_changes": netchanges.Function(e.catalog), repartition.Name: repartition.Function(e.catalog)},
		AsOf:           e.past().Table,
		Begin: func(ctx context.Context) (context.Context, func() []string) {
			ctx, statement := e.catalog.Begin(ctx)
			return ctx, statement.Warnings
		},
		Threads:  logs.Threads(),
		Budget:   memory,
		Database: tables.Database,
		TimeZone: options.TimeZone,
		Strict:   options.Strict,
	})
	if options.Init != "" {
		if err := e.host.LoadInit(ctx, options.Init); err != nil {
			return nil, errors.Join(publicError(err), e.Close())
		}
	}
	return e, nil
}

func (e *Engine) past() past.Logs { return past.Logs{Source: e.logs, Catalog: e.catalog} }
