// Package tables presents binary logs to go-mysql-server, as databases of read-only tables that any
// engine can mount.
package tables

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/binlogsql/binlogsql/decoder"
	"github.com/binlogsql/binlogsql/internal/bridge"
	"github.com/binlogsql/binlogsql/internal/logtable"
)

// Database is the name of the database that holds the tables over all the logs.
const Database = logtable.MainDatabase

// Options adjusts a Catalog.
type Options struct {
	// Strict makes warnings errors.
	Strict bool
	// Attached are more tables for Database, and Databases more databases.
	Attached  []sql.Table
	Databases []sql.Database
	// CacheDir and Threads are for Attach, and mean what they do for the logs.
	CacheDir string
	Threads  int
	// Progress, if set, is told how much of each pass over the logs is done.
	Progress func(done, total int64)
}

// Catalog is the databases that the logs give: Database, and one for each logged
// schema, with its typed tables. It is safe for concurrent use.
type Catalog struct {
	logs *logtable.Catalog
	// fixed are the databases that do not depend on the logs' contents.
	fixed []sql.Database
}

var _ sql.DatabaseProvider = (*Catalog)(nil)

// NewCatalog reads no log.
func NewCatalog(logs *decoder.Logs, options Options) *Catalog {
	c := new(Catalog)
	c.logs = logtable.NewCatalog(logs, logtable.Options{Strict: options.Strict, Progress: options.Progress, Taken: c.taken})
	main := &database{logged: c.logs.Main(), attached: map[string]sql.Table{}}
	for _, t := range options.Attached {
		main.attached[t.Name()] = t
	}
	c.fixed = append([]sql.Database{main}, options.Databases...)
	return c
}

// Statement is what the tables share during one SQL statement. Its method Snapshot gives the logs as
// they see them, Warnings tells what may make the answer incomplete, and Warn adds to that.
type Statement = logtable.Statement

// Begin starts a statement. All tables that are read with the returned context
// see the logs as they are when the first of them is. A statement that begins in
// such a context is part of the first: it shares its listing and its warnings.
func (c *Catalog) Begin(ctx context.Context) (context.Context, *Statement) { return c.logs.Begin(ctx) }

// BeginOn starts a statement of its own, which reads on demand from a given listing.
func (c *Catalog) BeginOn(ctx context.Context, listing *decoder.Listing) (context.Context, *Statement) {
	return c.logs.BeginOn(ctx, listing)
}

// BeginAt is BeginOn for a statement that sees a given snapshot, such as an increment.
func (c *Catalog) BeginAt(ctx context.Context, snapshot *decoder.Snapshot) (context.Context, *Statement) {
	return c.logs.BeginAt(ctx, snapshot)
}

// Database reads the logs only for a name that could be a logged schema's.
func (c *Catalog) Database(ctx *sql.Context, name string) (sql.Database, error) {
	for _, db := range c.fixed {
		if strings.EqualFold(db.Name(), name) {
			return db, nil
		}
	}
	if !c.taken(name) {
		db, err := c.logs.FindLogged(ctx, name)
		if err != nil {
			return nil, err
		}
		if db != nil {
			return &database{logged: db}, nil
		}
	}
	return nil, sql.ErrDatabaseNotFound.New(name)
}

// HasDatabase is true also where the logs cannot be read, so that go-mysql-server
// goes on to Database, which says why.
func (c *Catalog) HasDatabase(ctx *sql.Context, name string) bool {
	_, err := c.Database(ctx, name)
	return !sql.ErrDatabaseNotFound.Is(err)
}

// AllDatabases cannot fail, so where the logs cannot be read it warns.
func (c *Catalog) AllDatabases(ctx *sql.Context) []sql.Database {
	all := slices.Clone(c.fixed)
	logged, err := c.logs.Logged(ctx)
	if err != nil {
		_, statement := c.Begin(ctx)
		_ = statement.Warn("the logged databases are not listed: " + err.Error())
		return all
	}
	for _, db := range logged {
		all = append(all, &database{logged: db})
	}
	return all
}

// taken tells whether a logged schema by this name must go by another.
func (c *Catalog) taken(name string) bool {
	return slices.Contains([]string{"mysql", "information_schema", "performance_schema"}, strings.ToLower(name)) || named(c.fixed, name)
}

type database struct {
	logged   *logtable.Database
	attached map[string]sql.Table
}

var _ sql.ReadOnlyDatabase = (*database)(nil)

func (d *database) Name() string     { return d.logged.Name() }
func (d *database) IsReadOnly() bool { return true }

func (d *database) GetTableNames(ctx *sql.Context) ([]string, error) {
	names, err := d.logged.TableNames(ctx)
	names = slices.AppendSeq(names, maps.Keys(d.attached))
	slices.Sort(names)
	return names, err
}

func (d *database) GetTableInsensitive(ctx *sql.Context, name string) (sql.Table, bool, error) {
	logged, err := d.logged.Table(ctx, name)
	if err != nil {
		return nil, false, err
	}
	if logged != nil {
		return bridge.NewTable(d.Name(), logged), true, nil
	}
	table, found := logtable.LookUp(d.attached, name)
	return table, found, nil
}
