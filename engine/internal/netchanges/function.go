// Package netchanges is the table function net_changes, which sums up a table's
// changes as one row for each primary key.
package netchanges

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/plan"
	"github.com/dolthub/go-mysql-server/sql/transform"

	"github.com/binlogsql/binlogsql/decoder"
	"github.com/binlogsql/binlogsql/internal/sqltype"
	"github.com/binlogsql/binlogsql/tables"
)

const name = "net_changes"

var errUsage = errors.New("write net_changes('database.table' [, from [, to]]), with the name as a string and bounds that are constants or variables")

// function is also the plan's node: the engine joins a table function rightly only if it is.
type function struct {
	catalog  *tables.Catalog
	database sql.Database
	table    *tables.Table
	// bounds are evaluated when the rows are read: a prepared statement has no values before.
	bounds []sql.Expression
}

var _ sql.ExecSourceRel = (*function)(nil)

// New returns the function over a catalog's typed tables.
func New(catalog *tables.Catalog) sql.TableFunction { return &function{catalog: catalog} }

func (f *function) NewInstance(ctx *sql.Context, database sql.Database, arguments []sql.Expression) (sql.Node, error) {
	varies := func(argument sql.Expression) bool {
		return transform.InspectExpr(ctx, argument, func(_ *sql.Context, e sql.Expression) bool {
			_, column := e.(*expression.GetField)
			_, subquery := e.(*plan.Subquery)
			return column || subquery
		})
	}
	if len(arguments) < 1 || len(arguments) > 3 || slices.ContainsFunc(arguments, varies) {
		return nil, errUsage
	}
	// The columns depend on the name, so it cannot wait.
	if _, mark := arguments[0].(*expression.BindVar); mark {
		return nil, errUsage
	}
	tableName, err := text(ctx, arguments[0])
	if err != nil {
		return nil, err
	}
	table, err := f.catalog.Typed(ctx, tableName)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return &function{f.catalog, database, table, arguments[1:]}, nil
}

// text is "" for NULL.
func text(ctx *sql.Context, e sql.Expression) (string, error) {
	v, err := e.Eval(ctx, nil)
	if err != nil {
		return "", err
	}
	return string(sqltype.AppendText(nil, e.Type(ctx), v)), nil
}

func (f *function) window(ctx *sql.Context) (_ decoder.Window, err error) {
	var bounds [2]string
	for i, bound := range f.bounds {
		if bounds[i], err = text(ctx, bound); err != nil {
			return decoder.Window{}, err
		}
	}
	zone, err := sqltype.Zone(ctx)
	if err != nil {
		return decoder.Window{}, err
	}
	return decoder.ParseWindow(bounds[0], bounds[1], zone)
}

func (f *function) RowIter(*sql.Context, sql.Row) (sql.RowIter, error) {
	return &rows{function: f}, nil
}

func (f *function) Schema(*sql.Context) sql.Schema {
	schema := sql.Schema{{Name: "type", Type: sqltype.Word, Source: name, Comment: "INSERT, UPDATE or DELETE: the net effect"}}
	for _, c := range f.table.SourceColumns() {
		schema = append(schema, &sql.Column{Name: c.Name, Type: c.Type, Nullable: true, Source: name})
	}
	return schema
}

func (f *function) String() string {
	arguments := []string{f.table.Name()}
	for _, bound := range f.bounds {
		arguments = append(arguments, bound.String())
	}
	return name + "(" + strings.Join(arguments, ", ") + ")"
}

// Streamed tells joins to hash the other side: this one can be large, and is costly to read twice.
func (f *function) Streamed() bool { return true }

func (f *function) Name() string                  { return name }
func (f *function) Resolved() bool                { return expression.ExpressionsResolved(f.bounds...) }
func (f *function) IsReadOnly() bool              { return true }
func (f *function) Children() []sql.Node          { return nil }
func (f *function) Database() sql.Database        { return f.database }
func (f *function) Expressions() []sql.Expression { return f.bounds }

func (f *function) WithChildren(*sql.Context, ...sql.Node) (sql.Node, error) { return f, nil }

func (f *function) WithDatabase(database sql.Database) (sql.Node, error) {
	return &function{f.catalog, database, f.table, f.bounds}, nil
}

func (f *function) WithExpressions(_ *sql.Context, bounds ...sql.Expression) (sql.Node, error) {
	return &function{f.catalog, f.database, f.table, bounds}, nil
}
