package logtable

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/binlogsql/binlogsql/decoder"
	"github.com/binlogsql/binlogsql/internal/schema"
)

// MainDatabase is the name of the database that holds the tables over all the logs.
const MainDatabase = "binlog"

// builtIn lists the tables of MainDatabase.
func builtIn() []Table {
	return []Table{
		changesTable, eventsTable, transactionsTable, statementsTable, uncommittedChangesTable, filesTable, changesSQLTable,
		partitionsTable, partitionChangesTable, partitionStatsTable, partitionMovesTable, tableStatsTable,
	}
}

// Reserved tells whether MainDatabase has a table by this name.
func Reserved(name string) bool {
	return slices.ContainsFunc(builtIn(), func(t Table) bool { return strings.EqualFold(t.name, name) })
}

// Options adjusts a Catalog.
type Options struct {
	// Strict makes warnings errors.
	Strict bool
	// Progress, if set, is told how much of each pass over the logs is done.
	Progress func(done, total int64)
	// Taken, if set, tells whether another database has a name, so that a logged one must go by another.
	Taken func(name string) bool
}

// Catalog is the databases that the logs give: MainDatabase, and one for each logged
// schema, with its typed tables. It is safe for concurrent use.
type Catalog struct {
	logs    *decoder.Logs
	options Options
	main    *Database

	mu sync.Mutex
	// logged is the typed tables of the last snapshot that needed them.
	logged *loggedDatabases
}

// NewCatalog reads no log.
func NewCatalog(logs *decoder.Logs, options Options) *Catalog {
	c := &Catalog{logs: logs, options: options, main: newDatabase(MainDatabase)}
	for _, t := range builtIn() {
		c.main.tables[t.name] = sync.OnceValue(func() *Table { return t.in(c, MainDatabase) })
	}
	return c
}

// Main is MainDatabase.
func (c *Catalog) Main() *Database { return c.main }

// Logged gives the databases of typed tables, by the names that queries use. The caller must not change the map.
func (c *Catalog) Logged(ctx context.Context) (map[string]*Database, error) {
	logged, err := c.statementOf(ctx).loggedDatabases(ctx)
	if err != nil {
		return nil, err
	}
	return logged.byName, nil
}

type loggedDatabases struct {
	snapshot *decoder.Snapshot
	// byName has the names that queries use, which can have a suffix.
	byName, byLoggedName map[string]*Database
}

func (s *Statement) loggedDatabases(ctx context.Context) (*loggedDatabases, error) {
	snapshot, err := s.Snapshot(ctx)
	if err != nil {
		return nil, err
	}
	c := s.catalog
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.logged != nil && c.logged.snapshot == snapshot {
		return c.logged, nil
	}
	streams, schemas := map[schema.Name][]*decoder.Stream{}, map[string]bool{}
	for _, stream := range snapshot.Streams() {
		name := stream.Name()
		streams[name], schemas[name.Schema] = append(streams[name], stream), true
	}
	c.logged = &loggedDatabases{snapshot, map[string]*Database{}, map[string]*Database{}}
	for name, own := range streams {
		db := c.logged.byLoggedName[name.Schema]
		if db == nil {
			shown := name.Schema
			for c.options.Taken != nil && c.options.Taken(shown) || shown != name.Schema && schemas[shown] {
				shown += "_log"
			}
			db = newDatabase(shown)
			c.logged.byName[shown], c.logged.byLoggedName[name.Schema] = db, db
		}
		db.tables[name.Table] = sync.OnceValue(func() *Table { return typedTable(name, own).in(c, db.name) })
	}
	return c.logged, nil
}

// Database makes each table when it is first asked for.
type Database struct {
	name   string
	tables map[string]func() *Table
}

func newDatabase(name string) *Database { return &Database{name, map[string]func() *Table{}} }

// Name is the one that queries use.
func (d *Database) Name() string { return d.name }

// TableNames are in order.
func (d *Database) TableNames() []string { return slices.Sorted(maps.Keys(d.tables)) }

// Table finds a table for the statement of ctx.
func (d *Database) Table(ctx context.Context, name string) (*Table, bool) {
	table, found := LookUp(d.tables, name)
	if !found {
		return nil, false
	}
	return table().watchingGuesses(table().catalog.statementOf(ctx)), true
}

// LookUp ignores case, but prefers the exact name, since a server can have two that differ in case only.
func LookUp[T any](byName map[string]T, name string) (item T, found bool) {
	if item, found = byName[name]; found {
		return item, true
	}
	for _, candidate := range slices.Sorted(maps.Keys(byName)) {
		if strings.EqualFold(candidate, name) {
			return byName[candidate], true
		}
	}
	return item, false
}

// BuiltIn is a table of MainDatabase, which must have one by that name.
func BuiltIn(s *Statement, name string) *Table { return s.catalog.main.tables[name]() }

// Typed finds a typed table by a name such as shop.orders, or orders in the current
// database. Either part may have dots of its own.
func Typed(ctx context.Context, s *Statement, currentDatabase, name string) (*Table, error) {
	logged, err := s.loggedDatabases(ctx)
	if err != nil {
		return nil, err
	}
	for _, full := range []string{name, currentDatabase + "." + name} {
		for dot := range len(full) {
			if full[dot] != '.' {
				continue
			}
			if db, found := LookUp(logged.byName, full[:dot]); found {
				if table, found := LookUp(db.tables, full[dot+1:]); found {
					return table().watchingGuesses(s), nil
				}
			}
		}
	}
	return nil, fmt.Errorf("the logs have no changes to a table %q: name it as 'database.table'; table_stats lists them", name)
}

// TypedOf is the typed table of a table that has changes in the logs.
func TypedOf(ctx context.Context, s *Statement, name schema.Name) (*Table, error) {
	logged, err := s.loggedDatabases(ctx)
	if err != nil {
		return nil, err
	}
	return logged.byLoggedName[name.Schema].tables[name.Table](), nil
}
