package frontend

import (
	"cmp"
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression/function"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"
	"github.com/go-mysql-org/go-mysql/mysql"

	"github.com/binlogsql/binlogsql/engine/internal/advice"
	"github.com/binlogsql/binlogsql/engine/internal/expr"
	"github.com/binlogsql/binlogsql/engine/internal/expr/aggregate"
	"github.com/binlogsql/binlogsql/engine/internal/expr/window"
)

// Lookup finds a table or a view. If there is none, the error says what may have been meant.
func (c *Compiler) Lookup(name ast.TableName) (*Table, error) { return c.lookup(c.Database, name) }

func (c *Compiler) lookup(current string, name ast.TableName) (*Table, error) {
	database := cmp.Or(name.DbQualifier.String(), current)
	table, err := c.Catalog.Table(database, name.Name.String())
	if table != nil || err != nil {
		return table, err
	}
	databases := c.Catalog.Databases()
	if !strings.EqualFold(database, informationSchema) && !slices.ContainsFunc(databases, ast.NewColIdent(database).EqualString) {
		return nil, c.UnknownDatabase(database)
	}
	// The named database is listed first, so that its table is suggested when several are equally near.
	others := slices.DeleteFunc(databases, func(other string) bool {
		return strings.EqualFold(other, database) || strings.EqualFold(other, informationSchema)
	})
	var tables []advice.Table
	for _, home := range append([]string{database}, others...) {
		for _, table := range c.Catalog.Tables(home) {
			written := ast.TableName{Name: ast.NewTableIdent(table)}
			if !strings.EqualFold(home, c.Database) {
				written.DbQualifier = ast.NewTableIdent(home)
			}
			tables = append(tables, advice.Table{Name: table, Written: ast.String(written)})
		}
	}
	return nil, advised(mysql.ER_NO_SUCH_TABLE, "table not found: "+name.Name.String(), advice.UnknownTable(name.Name.String(), tables))
}

const informationSchema = "information_schema"

// UnknownDatabase is the error for a database that does not exist.
func (c *Compiler) UnknownDatabase(name string) error {
	return advised(mysql.ER_BAD_DB_ERROR, "database not found: "+name, advice.UnknownDatabase(name, c.Catalog.Databases()))
}

func advised(code int, message, hint string) error {
	return expr.Errorf(code, "%s", advice.Add(message, hint))
}

func (r *resolver) unknownColumn(s *scope, name *ast.ColName) error {
	typed, table := name.Name.String(), name.Qualifier.Name.String()
	var columns []string
	for around := s; around != nil; around = around.outer {
		for _, c := range around.from.columns {
			if belongsTo(c, name.Qualifier) {
				columns = append(columns, c.Name)
			}
		}
	}
	var hint string
	switch {
	case table != "" && len(columns) == 0:
		hint = advice.UnknownQualifier(table)
	case table == "" && s.block != nil && s.clause != orderByClause && s.block.hasAlias(name.Name):
		hint = advice.Alias(typed, string(s.clause))
	default:
		hint = advice.UnknownColumn(typed, columns, ast.String(r.firstTable))
	}
	if table != "" {
		typed = table + "." + typed
	}
	return advised(mysql.ER_BAD_FIELD_ERROR, "Unknown column '"+typed+"' in "+string(s.clause), hint)
}

func (b *block) hasAlias(name ast.ColIdent) bool {
	return slices.ContainsFunc(b.syntax.SelectExprs, func(listed ast.SelectExpr) bool {
		item, ok := listed.(*ast.AliasedExpr)
		return ok && item.As.Equal(name)
	})
}

func (r *resolver) unknownFunction(name string) error {
	if slices.ContainsFunc(function.BuiltIns, func(f sql.Function) bool { return f.FunctionName() == name }) {
		return expr.UnsupportedFunction(name)
	}
	if table, err := r.Catalog.TableFunction(name, nil); table != nil || err != nil {
		return expr.Errorf(mysql.ER_SP_DOES_NOT_EXIST, "%s is a table function, so it stands in FROM: write SELECT * FROM %[1]s(...)", name)
	}
	known := slices.Concat(expr.FunctionNames(), aggregate.Names(), window.Names())
	return advised(mysql.ER_SP_DOES_NOT_EXIST, "function "+name+" does not exist", advice.UnknownFunction(name, known))
}
