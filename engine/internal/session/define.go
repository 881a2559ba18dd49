package session

import (
	"math"
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"
	"github.com/go-mysql-org/go-mysql/mysql"

	"github.com/binlogsql/binlogsql/internal/budget"
	"github.com/binlogsql/binlogsql/internal/fault"
	"github.com/binlogsql/binlogsql/internal/sqltype"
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
func (st *statement) define(p parsed, n *ast.DDL) (result, error) {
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
	found, err := st.session.host.config.Analyzer.Catalog.Database(st.ctx, databaseName)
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

func (st *statement) createTable(p parsed, n *ast.DDL) (result, error) {
	key, shared, err := st.locate(n.Table)
	if err != nil {
		return result{}, err
	}
	if shared || st.session.state.objects[key] != nil {
		return result{}, alreadyExists(n, key)
	}
	node, err := st.plan(p, n.OptSelect.Select, math.MaxInt64)
	if err != nil {
		return result{}, err
	}
	table := emptyTable(key.database, n.Table.Name.String(), node.Schema(st.ctx))
	if table.zone, err = sqltype.Zone(st.ctx); err != nil {
		return result{}, err
	}
	for _, c := range table.schema {
		// The table keeps a guessed collation for statements that would not be warned of it.
		if err := sqltype.CollationOf(c.Type).Rely(); err != nil {
			return result{}, err
		}
	}
	if err := distinctNames(table.schema); err != nil {
		return result{}, err
	}
	var account budget.Account
	defer account.Release(st.session.state.kept)
	err = st.each(node, func(row sql.Row) error {
		table.rows = append(table.rows, slices.Clone(row))
		size := budget.RowSize(st.ctx, row)
		table.size += size
		return account.Add(st.session.state.kept, size)
	})
	if err != nil {
		return result{}, err
	}
	if err := st.strictError(); err != nil {
		return result{}, err
	}
	// An account charges in batches, so a small table would be free.
	account.Release(st.session.state.kept)
	release, err := st.session.state.hold(table.size)
	if err != nil {
		return result{}, err
	}
	st.session.state.objects[key] = &object{table: table, release: release}
	return result{affected: int64(len(table.rows))}, nil
}

func distinctNames(schema sql.Schema) error {
	seen := map[string]bool{}
	for _, column := range schema {
		name := strings.ToLower(column.Name)
		if seen[name] {
			return newError(mysql.ER_DUP_FIELDNAME, "two columns are named %s: rename one with AS", column.Name)
		}
		seen[name] = true
	}
	return nil
}

// each runs a plan to its end.
func (st *statement) each(node sql.Node, visit func(sql.Row) error) error {
	outcome, err := st.build(node)
	if err != nil {
		return err
	}
	defer outcome.iter.Close(st.ctx)
	for st.ctx.Err() == nil {
		row, err := outcome.iter.Next(st.ctx)
		if fault.Ended(err) {
			break
		}
		if err == nil {
			err = visit(row)
		}
		if err != nil {
			return err
		}
	}
	return st.ctx.Err()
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
