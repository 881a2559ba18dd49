package session

import (
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/binlogsql/binlogsql/engine/internal/frontend"
	"github.com/binlogsql/binlogsql/internal/bridge"
	"github.com/binlogsql/binlogsql/internal/scan"
)

// provider lays the session's objects, and the system databases, over the shared catalog.
type provider struct{ shared sql.DatabaseProvider }

func (p provider) Database(ctx *sql.Context, name string) (sql.Database, error) {
	if system, ok := findSystemDatabase(name); ok {
		return system, nil
	}
	shared, err := p.shared.Database(ctx, name)
	if err != nil {
		return nil, err
	}
	return database{shared}, nil
}

func (p provider) HasDatabase(ctx *sql.Context, name string) bool {
	_, err := p.Database(ctx, name)
	return !sql.ErrDatabaseNotFound.Is(err) // After any other error, Database is asked and says why.
}

func (p provider) AllDatabases(ctx *sql.Context) []sql.Database {
	var all []sql.Database
	for _, shared := range p.shared.AllDatabases(ctx) {
		all = append(all, database{shared})
	}
	return all
}

// objectName is a database and a name in it, in lower case.
type objectName struct{ database, name string }

func nameOf(database, name string) objectName {
	return objectName{strings.ToLower(database), strings.ToLower(name)}
}

// object is a view or a temporary table.
type object struct {
	// table has a view's columns, and no rows.
	table *scan.Stored
	// view is the CREATE VIEW, and nil for a table.
	view *frontend.Statement
	// database is where a view looks for its tables.
	database string
	// release gives back its memory and its file.
	release func()
	// warnings are those of unseenWarnings, for a table.
	warnings []sql.Warning
}

// keep gives an object its name, and drops any that had that name.
func (s *state) keep(name objectName, o *object) {
	if previous := s.objects[name]; previous != nil {
		previous.release()
	}
	s.objects[name] = o
}

// database is a shared database plus the objects that the asking session made in it.
type database struct{ sql.Database }

// objects is empty for a context that go-mysql-server made up itself.
func objects(ctx *sql.Context) map[objectName]*object {
	if s, ok := ctx.Session.(*state); ok {
		return s.objects
	}
	return nil
}

func (d database) GetTableInsensitive(ctx *sql.Context, name string) (sql.Table, bool, error) {
	if o := objects(ctx)[nameOf(d.Name(), name)]; o != nil {
		return bridge.NewTable(d.Name(), o.table), true, nil
	}
	return d.Database.GetTableInsensitive(ctx, name)
}

func (d database) GetTableNames(ctx *sql.Context) ([]string, error) {
	names, err := d.Database.GetTableNames(ctx)
	names = slices.Clip(names)
	for _, o := range own(ctx, d.Name()) {
		if o.view == nil {
			names = append(names, o.table.Name())
		}
	}
	return names, err
}

func (d database) AllViews(ctx *sql.Context) ([]sql.ViewDefinition, error) {
	var views []sql.ViewDefinition
	for _, o := range own(ctx, d.Name()) {
		if o.view != nil {
			views = append(views, sql.ViewDefinition{Name: o.table.Name()})
		}
	}
	return views, nil
}

// own lists the session's objects in a database, by name.
func own(ctx *sql.Context, database string) []*object {
	var names []string
	for key := range objects(ctx) {
		if key.database == strings.ToLower(database) {
			names = append(names, key.name)
		}
	}
	slices.Sort(names)
	listed := make([]*object, len(names))
	for i, name := range names {
		listed[i] = objects(ctx)[nameOf(database, name)]
	}
	return listed
}

// GetViewDefinition finds nothing. go-mysql-server never expands a view: it lists it by
// AllViews, and describes it as a table.
func (database) GetViewDefinition(*sql.Context, string) (sql.ViewDefinition, bool, error) {
	return sql.ViewDefinition{}, false, nil
}

// CreateView and DropView complete sql.ViewDatabase. Statements do not come this way: see define.
func (database) CreateView(*sql.Context, string, string, string) error { return sql.ErrReadOnly.New() }
func (database) DropView(*sql.Context, string) error                   { return sql.ErrReadOnly.New() }
