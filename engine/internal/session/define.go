package session

import (
	"math"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"
	"github.com/go-mysql-org/go-mysql/mysql"

	"github.com/binlogsql/binlogsql/engine/internal/expr"
	"github.com/binlogsql/binlogsql/engine/internal/frontend"
	"github.com/binlogsql/binlogsql/internal/scan"
	"github.com/binlogsql/binlogsql/internal/spill"
)

// definition is a kind of DDL statement.
type definition int

const (
	otherDefinition definition = iota
	createView
	createTemporaryTable
	dropViews
	dropTables
)

func definitionOf(n *ast.DDL) definition {
	switch {
	case n.Action == ast.CreateStr && n.ViewSpec != nil:
		return createView
	case n.Action == ast.CreateStr && n.Temporary && n.OptSelect != nil && (n.TableSpec == nil || len(n.TableSpec.Columns) == 0):
		return createTemporaryTable
	case n.Action == ast.DropStr && len(n.FromViews) > 0:
		return dropViews
	case n.Action == ast.DropStr && len(n.FromTables) > 0:
		return dropTables
	}
	return otherDefinition
}

// define makes or drops objects of the session.
func (st *statement) define(p *frontend.Statement, n *ast.DDL) (result, error) {
	switch definitionOf(n) {
	case createView:
		return result{}, st.createView(p, n)
	case createTemporaryTable:
		return st.createTable(p, n)
	case dropViews:
		return result{}, st.drop(n.FromViews, "view", n.IfExists)
	default:
		return result{}, st.drop(n.FromTables, "temporary table", n.IfExists)
	}
}

// locate returns a name's key, and whether a shared table has that name.
func (st *statement) locate(name ast.TableName) (key objectName, shared bool, err error) {
	databaseName := name.DbQualifier.String()
	if databaseName == "" {
		databaseName = st.ctx.GetCurrentDatabase()
	}
	found, err := st.database(databaseName)
	if sql.ErrDatabaseNotFound.Is(err) {
		err = st.compiler.UnknownDatabase(databaseName)
	}
	if err != nil {
		return objectName{}, false, err
	}
	overlaid, ok := found.(database)
	if !ok {
		return objectName{}, false, refusal("changing "+databaseName+" is", "keep results in the database "+st.session.host.config.Database)
	}
	_, shared, err = overlaid.Database.GetTableInsensitive(st.ctx, name.Name.String())
	return nameOf(found.Name(), name.Name.String()), shared, err
}

func alreadyExists(n *ast.DDL, key objectName) error {
	if n.IfNotExists {
		return nil
	}
	return newError(mysql.ER_TABLE_EXISTS_ERROR, "%s.%s already exists", key.database, key.name)
}

func (st *statement) createTable(p *frontend.Statement, n *ast.DDL) (result, error) {
	key, shared, err := st.locate(n.Table)
	if err != nil {
		return result{}, err
	}
	if shared || st.session.state.objects[key] != nil {
		return result{}, alreadyExists(n, key)
	}
	limit := int64(math.MaxInt64)
	if st.session.isTrial {
		limit = 0
	}
	lowered, err := st.lower(p, n.OptSelect.Select, limit)
	if err != nil {
		return result{}, err
	}
	table := emptyTable(n.Table.Name.String(), lowered.Columns)
	if err := checkStorable(table.Columns()); err != nil {
		return result{}, err
	}
	q, err := st.plan(lowered)
	if err != nil {
		return result{}, err
	}
	release, err := st.session.Hold(columnOverhead * len(table.Columns()))
	if err != nil {
		return result{}, err
	}
	store := spill.NewStore(st.session.state.kept)
	o := &object{table: table, release: func() {
		store.Close()
		release()
	}}
	if err := st.fill(table, store, q); err != nil {
		o.release()
		return result{}, err
	}
	o.warnings = st.unseenWarnings()
	st.session.state.keep(key, o)
	return result{affected: table.Rows.Len()}, nil
}

// columnOverhead stands for the description of a temporary table's column.
const columnOverhead = 128

// emptyTable has the columns of a query's result.
func emptyTable(name string, columns []expr.Column) *scan.Stored {
	table := &scan.Stored{TableName: name}
	for _, c := range columns {
		table.TableColumns = append(table.TableColumns, scan.Column{Name: c.Name, Type: c.Type.AsColumn(), Nullable: true})
	}
	return table
}

func checkStorable(columns []scan.Column) error {
	seen := map[string]bool{}
	for _, column := range columns {
		name := strings.ToLower(column.Name)
		if seen[name] {
			return newError(mysql.ER_DUP_FIELDNAME, "two columns are named %s: rename one with AS", column.Name)
		}
		seen[name] = true
		// The table keeps a guessed collation for statements that would not be warned of it.
		if err := column.Type.Collation().Rely(); err != nil {
			return err
		}
	}
	return nil
}

// fill runs a query, and keeps its rows in the store.
func (st *statement) fill(table *scan.Stored, store *spill.Store, q *query) error {
	appender := spill.Appender{Writer: spill.Writer{Store: store}}
	if err := q.each(appender.Append); err != nil {
		return err
	}
	blocks, err := appender.Take()
	if err != nil {
		return err
	}
	table.Rows.Append(blocks...)
	return st.strictError()
}

// drop removes all of the named objects or none.
func (st *statement) drop(names ast.TableNames, kind string, ifExists bool) error {
	all := st.session.state.objects
	var keys []objectName
	for _, name := range names {
		key, shared, err := st.locate(name)
		switch o := all[key]; {
		case err != nil:
			return err
		case o != nil && (o.view != nil) == (kind == "view"):
			keys = append(keys, key)
		case shared:
			return refusal("dropping "+key.name+" is", "only views and temporary tables can be dropped")
		case !ifExists:
			return newError(mysql.ER_BAD_TABLE_ERROR, "this session has no %s %s.%s", kind, key.database, key.name)
		}
	}
	for _, key := range keys {
		if o := all[key]; o != nil {
			o.release()
			delete(all, key)
		}
	}
	return nil
}
