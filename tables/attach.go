package tables

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/binlogsql/binlogsql/decoder"
	"github.com/binlogsql/binlogsql/internal/bridge"
	"github.com/binlogsql/binlogsql/internal/cache"
	"github.com/binlogsql/binlogsql/internal/live"
	"github.com/binlogsql/binlogsql/internal/logtable"
	"github.com/binlogsql/binlogsql/internal/remote"
	"github.com/binlogsql/binlogsql/internal/spill"
	"github.com/binlogsql/binlogsql/tables/internal/attach"
)

// Attach adds a file's tables to Attached, or a live database to Databases. The argument is that
// of --attach, and login says how to reach a server. What is kept of a file counts against the budget of ctx.
// Call detach once no query is running.
func (o *Options) Attach(ctx context.Context, argument string, login decoder.RemoteOptions) (detach func() error, err error) {
	switch name, address, _ := strings.Cut(argument, "="); {
	case !strings.Contains(name, "://") && remote.IsAddress(address):
		return o.attachDatabase(ctx, name, address, login)
	case strings.Contains(argument, "://"):
		// It may hold a password, so it is not repeated.
		return nil, errors.New("a live database is attached as NAME=mysql://user@host/database, and no other URL can be")
	}
	summaries, err := cache.New(o.CacheDir)
	if err != nil {
		return nil, err
	}
	defer summaries.Close()
	store := spill.NewStore(ctx)
	if err := o.attachFile(ctx, argument, attach.Config{Store: store, Cache: summaries, Threads: o.Threads}); err != nil {
		store.Close()
		return nil, err
	}
	return func() error { //nolint:unparam // It can fail for a live database.
		store.Close()
		return nil
	}, nil
}

func (o *Options) attachFile(ctx context.Context, argument string, config attach.Config) error {
	loaded, err := attach.Load(ctx, argument, config)
	if err != nil {
		return err
	}
	attached := slices.Clip(o.Attached)
	for _, table := range loaded {
		if logtable.Reserved(table.Name()) {
			return fmt.Errorf("%s: %s is one of the logs' own tables; write another NAME= before the file", argument, table.Name())
		}
		if named(attached, table.Name()) {
			return fmt.Errorf("%s: a table named %s is already attached; write another NAME= before the file, or pick a sheet with ?sheet=", argument, table.Name())
		}
		attached = append(attached, bridge.NewTable(Database, table))
	}
	o.Attached = attached
	return nil
}

func (o *Options) attachDatabase(ctx context.Context, name, address string, options remote.Options) (detach func() error, err error) {
	reserved := []string{"", Database, "mysql", "information_schema", "performance_schema"}
	if slices.Contains(reserved, strings.ToLower(name)) || named(o.Databases, name) {
		return nil, fmt.Errorf("the database name %q is taken; write another NAME= before the address", name)
	}
	login, err := remote.Resolve(address, options)
	if err != nil {
		return nil, err
	}
	database, err := live.Open(ctx, login)
	if err != nil {
		return nil, err
	}
	o.Databases = append(o.Databases, liveDatabase{name, database})
	return database.Close, nil
}

func named[T sql.Nameable](all []T, name string) bool {
	return slices.ContainsFunc(all, func(one T) bool { return strings.EqualFold(one.Name(), name) })
}

// liveDatabase presents a database on a server to go-mysql-server.
type liveDatabase struct {
	name   string
	server *live.Database
}

var _ sql.ReadOnlyDatabase = liveDatabase{}

func (d liveDatabase) Name() string     { return d.name }
func (d liveDatabase) IsReadOnly() bool { return true }

func (d liveDatabase) GetTableNames(ctx *sql.Context) ([]string, error) {
	return d.server.TableNames(ctx)
}

func (d liveDatabase) GetTableInsensitive(ctx *sql.Context, name string) (sql.Table, bool, error) {
	table, err := d.server.Table(ctx, name)
	if table == nil || err != nil {
		return nil, false, err
	}
	return bridge.NewTable(d.name, table), true, nil
}
