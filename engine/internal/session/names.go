package session

import (
	"context"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/go-mysql-org/go-mysql/mysql"

	"github.com/binlogsql/binlogsql/engine/internal/expr"
	"github.com/binlogsql/binlogsql/engine/internal/frontend"
	"github.com/binlogsql/binlogsql/internal/bridge"
	"github.com/binlogsql/binlogsql/internal/scan"
	"github.com/binlogsql/binlogsql/internal/schema"
	"github.com/binlogsql/binlogsql/internal/sqltype"
)

// names tells package frontend what the names in one statement stand for.
type names struct{ st *statement }

// partitionedTable is a table of the logs.
type partitionedTable interface {
	// Typed tells whether it shows one logged table.
	Typed() bool
	// PartitionNames lists the names that the logged table's partitions and subpartitions have had.
	PartitionNames(ctx context.Context, wanted []string) (partitions, subpartitions []string, _ error)
}

// database finds one without the analyzer, which a query over the logs never needs.
func (st *statement) database(name string) (sql.Database, error) {
	if strings.EqualFold(name, sql.InformationSchemaDatabaseName) {
		return st.session.host.analyzer().Catalog.Database(st.ctx, name)
	}
	return provider{st.session.host.config.Catalog}.Database(st.ctx, name)
}

func (n names) Table(databaseName, name string) (*frontend.Table, error) {
	ctx := n.st.ctx
	db, err := n.st.database(databaseName)
	if sql.ErrDatabaseNotFound.Is(err) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	found, key := &frontend.Table{Database: db.Name()}, nameOf(db.Name(), name)
	switch o := objects(ctx)[key]; {
	case o != nil && o.view != nil:
		found.View = o.view
		return found, n.st.noteExpansion(key)
	case o != nil:
		n.st.repeatWarnings(o.warnings)
	case key == objectName{sql.InformationSchemaDatabaseName, "columns"} && len(n.st.expandedViews) == 0:
		for name := range objects(ctx) {
			n.st.refreshColumns(name)
		}
	}
	table, exists, err := db.GetTableInsensitive(ctx, name)
	if err != nil || !exists {
		return nil, err
	}
	if _, isUsers := db.(database); isUsers {
		n.st.readsTables = true
	}
	if ofCatalog, ok := table.(sql.CatalogTable); ok {
		table = ofCatalog.AssignCatalog(n.st.session.host.analyzer().Catalog)
	}
	found.Rows, err = bridge.FromTable(ctx, table)
	if logged, ok := found.Rows.(partitionedTable); ok && logged.Typed() {
		found.Partitions = func(wanted []string) ([]string, []string, error) { return logged.PartitionNames(ctx, wanted) }
	}
	return found, err
}

func (n names) TableAsOf(database, name, bound string, partitions []string) (scan.Table, error) {
	n.st.readsTables = true
	return n.st.session.host.config.AsOf(n.st.env, schema.Name{Schema: database, Table: name}, bound, partitions)
}

func (n names) TableFunction(name string, args []*expr.Expr) (scan.Table, error) {
	if function := n.st.session.host.config.TableFunctions[name]; function != nil {
		n.st.readsTables = true
		return function(n.st.env, args)
	}
	return nil, nil
}

func (n names) UserVariable(name string) *expr.Expr {
	if variable, isSet := n.st.session.state.userVariables[strings.ToLower(name)]; isSet {
		n.st.repeatWarnings(variable.warnings)
		return variable.value
	}
	return expr.Null(sqltype.Type{})
}

func (n names) SystemVariable(name string, global bool) (*expr.Expr, error) {
	_, value, known := sql.SystemVariables.GetGlobal(name)
	if !known {
		return nil, unknownVariable(name)
	}
	if !global {
		var err error
		if value, err = n.st.ctx.GetSessionVariable(n.st.ctx, name); err != nil {
			return nil, err
		}
	}
	return constantOf(n.st.env, value)
}

func unknownVariable(name string) error {
	return newError(mysql.ER_UNKNOWN_SYSTEM_VARIABLE, "Unknown system variable '%s'", name)
}

// Function refuses LOAD_FILE by name, so that no place where a call can stand is missed.
func (n names) Function(name string, _ []*expr.Expr) (*expr.Expr, error) {
	if name == "load_file" {
		return nil, refusal("LOAD_FILE is", "give a file to join with --attach")
	}
	return nil, nil
}

// forAdvice keeps a misspelt name from costing a read of all the logs.
func (n names) forAdvice() (done func()) {
	n.st.guesses.ForAdvice.Store(true)
	return func() { n.st.guesses.ForAdvice.Store(false) }
}

func (n names) Databases() (all []string) {
	defer n.forAdvice()()
	for _, db := range n.st.session.host.config.Catalog.AllDatabases(n.st.ctx) {
		all = append(all, db.Name())
	}
	return all
}

func (n names) Tables(databaseName string) []string {
	defer n.forAdvice()()
	db, err := n.st.database(databaseName)
	if err != nil {
		return nil
	}
	all, _ := db.GetTableNames(n.st.ctx) // An error goes without advice.
	for _, o := range own(n.st.ctx, db.Name()) {
		if o.view != nil {
			all = append(all, o.table.Name())
		}
	}
	return all
}
