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
		changesTable, columnChangesTable, eventsTable, transactionsTable, statementsTable, uncommittedChangesTable, filesTable, changesSQLTable,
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
	builtIn map[string]func() *Table

	mu sync.Mutex
	// directories are those of the last few snapshots that needed one.
	directories []*directory
}

// NewCatalog reads no log.
func NewCatalog(logs *decoder.Logs, options Options) *Catalog {
	c := &Catalog{logs: logs, options: options, builtIn: map[string]func() *Table{}}
	for _, t := range builtIn() {
		c.builtIn[t.name] = sync.OnceValue(func() *Table { return t.in(c, MainDatabase) })
	}
	return c
}

// Database is MainDatabase, or the typed tables of a logged schema.
type Database struct {
	catalog *Catalog
	// name is the one that queries use, which can have a suffix. loggedName is empty for MainDatabase.
	name, loggedName string
}

// Main is MainDatabase.
func (c *Catalog) Main() *Database { return &Database{catalog: c, name: MainDatabase} }

// Logged lists, by name, the databases that have changes in the logs that the window reaches.
func (c *Catalog) Logged(ctx context.Context) (databases []*Database, _ error) {
	d, err := c.statementOf(ctx).windowDirectory(ctx)
	if err != nil {
		return nil, err
	}
	for _, name := range slices.Sorted(maps.Keys(d.databases)) {
		databases = append(databases, d.databases[name])
	}
	return databases, nil
}

// FindLogged finds a database that has changes in any log. It gives nil if there is none.
func (c *Catalog) FindLogged(ctx context.Context, name string) (*Database, error) {
	d, err := c.statementOf(ctx).search(ctx, notNear("the database "+name), func(d *directory) bool { return d.databases[name] != nil })
	if err != nil {
		return nil, err
	}
	db, _ := LookUp(d.databases, name)
	return db, nil
}

// Name is the one that queries use.
func (db *Database) Name() string { return db.name }

// TableNames lists, in order, the tables that have changes in the logs that the window reaches.
func (db *Database) TableNames(ctx context.Context) ([]string, error) {
	if db.loggedName == "" {
		return slices.Sorted(maps.Keys(db.catalog.builtIn)), nil
	}
	d, err := db.catalog.statementOf(ctx).windowDirectory(ctx)
	if err != nil {
		return nil, err
	}
	return slices.Sorted(maps.Keys(d.tables[db.loggedName])), nil
}

// Table finds a table for the statement of ctx. It gives nil if there is none.
func (db *Database) Table(ctx context.Context, name string) (*Table, error) {
	if db.loggedName == "" {
		if table, found := LookUp(db.catalog.builtIn, name); found {
			return table(), nil
		}
		return nil, nil
	}
	s := db.catalog.statementOf(ctx)
	d, err := s.search(ctx, notNear(db.name+"."+name), func(d *directory) bool { return d.tables[db.loggedName][name] != nil })
	if err != nil {
		return nil, err
	}
	logged, found := LookUp(d.tables[db.loggedName], name)
	if !found {
		return nil, nil
	}
	return s.typedTable(ctx, logged.name, db.name)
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
func BuiltIn(s *Statement, name string) *Table { return s.catalog.builtIn[name]() }

// Typed finds a typed table by a name such as shop.orders, or orders in the current
// database. Either part may have dots of its own.
func Typed(ctx context.Context, s *Statement, currentDatabase, name string) (*Table, error) {
	find := func(d *directory) (*Database, *loggedTable, string) {
		for _, full := range []string{name, currentDatabase + "." + name} {
			for dot := range len(full) {
				if full[dot] != '.' {
					continue
				}
				if db, found := LookUp(d.databases, full[:dot]); found {
					if table, found := LookUp(d.tables[db.loggedName], full[dot+1:]); found {
						return db, table, full
					}
				}
			}
		}
		return nil, nil, ""
	}
	d, err := s.search(ctx, notNear(name), func(d *directory) bool {
		db, table, typed := find(d)
		return db != nil && typed == db.name+"."+table.name.Table
	})
	if err != nil {
		return nil, err
	}
	if db, table, _ := find(d); db != nil {
		return s.typedTable(ctx, table.name, db.name)
	}
	return nil, fmt.Errorf("the logs have no changes to a table %q: name it as 'database.table'; table_stats lists them", name)
}

// TypedOf is the typed table of a table that has changes in the logs.
func TypedOf(ctx context.Context, s *Statement, name schema.Name) (*Table, error) {
	return s.typedTable(ctx, name, name.Schema)
}
