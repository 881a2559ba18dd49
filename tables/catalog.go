package tables

import (
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/binlogsql/binlogsql/decoder"
	"github.com/binlogsql/binlogsql/internal/schema"
)

// Database is the name of the database that holds the tables over all the logs.
const Database = "binlog"

// builtIn lists the tables of Database.
func builtIn() []Table {
	return []Table{
		changesTable, eventsTable, transactionsTable, statementsTable, uncommittedChangesTable, filesTable, changesSQLTable,
		partitionsTable, partitionChangesTable, partitionStatsTable, partitionMovesTable, tableStatsTable,
	}
}

// Reserved tells whether Database has a table of its own by this name.
func Reserved(name string) bool {
	return slices.ContainsFunc(builtIn(), func(t Table) bool { return strings.EqualFold(t.name, name) })
}

// Options adjusts a Catalog.
type Options struct {
	// Strict makes warnings errors.
	Strict bool
	// Attached are more tables for Database, and Databases more databases.
	Attached  []sql.Table
	Databases []sql.Database
	// Progress, if set, is told how much of each pass over the logs is done.
	Progress func(done, total int64)
}

// Catalog is the databases that the logs give: Database, and one for each logged
// schema, with its typed tables. It is safe for concurrent use.
type Catalog struct {
	logs    *decoder.Logs
	options Options
	// fixed are the databases that do not depend on the logs' contents.
	fixed     []sql.Database
	functions []sql.TableFunction

	mu sync.Mutex
	// logged is the typed tables of the last snapshot that needed them.
	logged *loggedDatabases
}

var _ sql.DatabaseProvider = (*Catalog)(nil)

// NewCatalog reads no log.
func NewCatalog(logs *decoder.Logs, options Options) *Catalog {
	c := &Catalog{logs: logs, options: options}
	main := &database{name: Database, tables: map[string]func() sql.Table{}}
	for _, t := range builtIn() {
		t.catalog, t.database = c, Database
		main.tables[t.name] = func() sql.Table { return &t }
	}
	for _, t := range options.Attached {
		main.tables[t.Name()] = func() sql.Table { return t }
	}
	c.fixed = append([]sql.Database{main}, options.Databases...)
	return c
}

// Database reads the logs only for a name that could be a logged schema's.
func (c *Catalog) Database(ctx *sql.Context, name string) (sql.Database, error) {
	for _, db := range c.fixed {
		if strings.EqualFold(db.Name(), name) {
			return db, nil
		}
	}
	if !c.taken(name) {
		logged, err := c.loggedDatabases(ctx)
		if err != nil {
			return nil, err
		}
		if db, found := lookUp(logged.byName, name); found {
			return db, nil
		}
	}
	return nil, sql.ErrDatabaseNotFound.New(name)
}

// HasDatabase is true also where the logs cannot be read, so that the engine
// goes on to Database, which says why.
func (c *Catalog) HasDatabase(ctx *sql.Context, name string) bool {
	_, err := c.Database(ctx, name)
	return !sql.ErrDatabaseNotFound.Is(err)
}

// AllDatabases cannot fail, so where the logs cannot be read it warns.
func (c *Catalog) AllDatabases(ctx *sql.Context) []sql.Database {
	all := slices.Clone(c.fixed)
	logged, err := c.loggedDatabases(ctx)
	if err != nil {
		_ = c.statementOf(ctx).Warn("the logged databases are not listed: " + err.Error())
		return all
	}
	for _, name := range slices.Sorted(maps.Keys(logged.byName)) {
		all = append(all, logged.byName[name])
	}
	return all
}

// TableFunction finds a table function.
func (c *Catalog) TableFunction(_ *sql.Context, name string) (sql.TableFunction, bool) {
	for _, f := range c.functions {
		if strings.EqualFold(f.Name(), name) {
			return f, true
		}
	}
	return nil, false
}

// WithTableFunctions adds table functions, before the first query.
func (c *Catalog) WithTableFunctions(functions ...sql.TableFunction) (sql.TableFunctionProvider, error) {
	c.functions = append(c.functions, functions...)
	return c, nil
}

// taken tells whether a logged schema by this name must go by another.
func (c *Catalog) taken(name string) bool {
	return slices.Contains([]string{"mysql", "information_schema", "performance_schema"}, strings.ToLower(name)) ||
		slices.ContainsFunc(c.fixed, func(db sql.Database) bool { return strings.EqualFold(db.Name(), name) })
}

type loggedDatabases struct {
	snapshot *decoder.Snapshot
	// byName has the names that queries use, which can have a suffix.
	byName, byLoggedName map[string]*database
}

func (c *Catalog) loggedDatabases(ctx *sql.Context) (*loggedDatabases, error) {
	snapshot, err := c.statementOf(ctx).Snapshot(ctx)
	if err != nil {
		return nil, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.logged != nil && c.logged.snapshot == snapshot {
		return c.logged, nil
	}
	streams, schemas := map[schema.Name][]*decoder.Stream{}, map[string]bool{}
	for _, s := range snapshot.Streams() {
		name := s.Name()
		streams[name], schemas[name.Schema] = append(streams[name], s), true
	}
	c.logged = &loggedDatabases{snapshot, map[string]*database{}, map[string]*database{}}
	for name, own := range streams {
		shown := name.Schema
		for c.taken(shown) || shown != name.Schema && schemas[shown] {
			shown += "_log"
		}
		db := c.logged.byName[shown]
		if db == nil {
			db = &database{name: shown, tables: map[string]func() sql.Table{}}
			c.logged.byName[shown], c.logged.byLoggedName[name.Schema] = db, db
		}
		db.tables[name.Table] = sync.OnceValue(func() sql.Table { return c.typedTable(shown, name, own) })
	}
	return c.logged, nil
}

// database makes each table when it is first asked for.
type database struct {
	name   string
	tables map[string]func() sql.Table
}

var _ sql.ReadOnlyDatabase = (*database)(nil)

func (d *database) Name() string     { return d.name }
func (d *database) IsReadOnly() bool { return true }

func (d *database) GetTableNames(*sql.Context) ([]string, error) {
	return slices.Sorted(maps.Keys(d.tables)), nil
}

func (d *database) GetTableInsensitive(ctx *sql.Context, name string) (sql.Table, bool, error) {
	if table, found := lookUp(d.tables, name); found {
		if logged, ok := table().(*Table); ok {
			return logged.watchingGuesses(ctx), true, nil
		}
		return table(), true, nil
	}
	return nil, false, nil
}

// lookUp prefers the exact name, since a server can have two that differ in case only.
func lookUp[T any](byName map[string]T, name string) (item T, found bool) {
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
