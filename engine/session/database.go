package session

import (
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/go-mysql-org/go-mysql/mysql"
)

// maxViewExpansions bounds one statement: views that each use the one before
// twice double the plan at every step.
const maxViewExpansions = 1000

// objectName is a database and a name in it, in lower case.
type objectName struct{ database, name string }

func nameOf(database, name string) objectName {
	return objectName{strings.ToLower(database), strings.ToLower(name)}
}

// object is a view or a temporary table.
type object struct {
	table   *memoryTable // nil for a view
	view    sql.ViewDefinition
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
	if o := objects(ctx)[nameOf(d.Name(), name)]; o != nil && o.table != nil {
		return o.table, true, nil
	}
	return d.Database.GetTableInsensitive(ctx, name)
}

func (d database) GetTableNames(ctx *sql.Context) ([]string, error) {
	names, err := d.Database.GetTableNames(ctx)
	names = slices.Clip(names)
	for _, o := range d.own(ctx) {
		if o.table != nil {
			names = append(names, o.table.name)
		}
	}
	return names, err
}

func (d database) AllViews(ctx *sql.Context) ([]sql.ViewDefinition, error) {
	var views []sql.ViewDefinition
	for _, o := range d.own(ctx) {
		if o.table == nil {
			views = append(views, o.view)
		}
	}
	return views, nil
}

// own lists the session's objects in this database, by name.
func (d database) own(ctx *sql.Context) []*object {
	var names []string
	for key := range objects(ctx) {
		if key.database == strings.ToLower(d.Name()) {
			names = append(names, key.name)
		}
	}
	slices.Sort(names)
	own := make([]*object, len(names))
	for i, name := range names {
		own[i] = objects(ctx)[nameOf(d.Name(), name)]
	}
	return own
}

func (d database) GetViewDefinition(ctx *sql.Context, name string) (sql.ViewDefinition, bool, error) {
	key := nameOf(d.Name(), name)
	o := objects(ctx)[key]
	if o == nil || o.table != nil {
		return sql.ViewDefinition{}, false, nil
	}
	s := ctx.Session.(*state)
	if s.expandedViews = append(s.expandedViews, key); len(s.expandedViews) > maxViewExpansions {
		return sql.ViewDefinition{}, false, newError(mysql.ER_TOO_MANY_TABLES,
			"the statement uses views more than %d times; keep a step in a temporary table", maxViewExpansions)
	}
	return o.view, true, nil
}

// CreateView and DropView complete sql.ViewDatabase. Statements do not come this way: see define.
func (database) CreateView(*sql.Context, string, string, string) error { return sql.ErrReadOnly.New() }
func (database) DropView(*sql.Context, string) error                   { return sql.ErrReadOnly.New() }
