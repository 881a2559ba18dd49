package session

import (
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
)

// objectName is a database and a name in it, in lower case.
type objectName struct{ database, name string }

func nameOf(database, name string) objectName {
	return objectName{strings.ToLower(database), strings.ToLower(name)}
}

// object is a view or a temporary table.
type object struct {
	table   *memoryTable // for a view, it has the columns and no rows
	view    *view
	release func() // ends its hold on the memory budget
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
		return o.table, true, nil
	}
	return d.Database.GetTableInsensitive(ctx, name)
}

func (d database) GetTableNames(ctx *sql.Context) ([]string, error) {
	names, err := d.Database.GetTableNames(ctx)
	names = slices.Clip(names)
	for _, o := range own(ctx, d.Name()) {
		if o.view == nil {
			names = append(names, o.table.name)
		}
	}
	return names, err
}

func (d database) AllViews(ctx *sql.Context) ([]sql.ViewDefinition, error) {
	var views []sql.ViewDefinition
	for _, o := range own(ctx, d.Name()) {
		if o.view != nil {
			views = append(views, sql.ViewDefinition{Name: o.table.name})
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
