package frontend

import (
	"cmp"

	ast "github.com/dolthub/vitess/go/vt/sqlparser"
	"github.com/go-mysql-org/go-mysql/mysql"

	"github.com/binlogsql/binlogsql/engine/internal/expr"
)

// tableAsOf lowers table PARTITION (…) AS OF bound.
func (r *resolver) tableAsOf(s *scope, item *ast.AliasedTableExpr) relation {
	name, isName := item.Expr.(ast.TableName)
	refuseIf(item.AsOf.Time == nil, "a range of versions")
	if !isName || s.ctes.find(name) != nil {
		unsupported("AS OF is for a logged table, such as shop.orders")
	}
	var partitions []string
	for _, partition := range item.Partitions {
		partitions = append(partitions, partition.String())
	}
	database := cmp.Or(name.DbQualifier.String(), s.database)
	rows := must(r.Catalog.TableAsOf(database, name.Name.String(), r.asOfBound(s, item.AsOf.Time), partitions))
	return r.scan(&Table{Database: database, Rows: rows}, cmp.Or(item.As.String(), name.Name.String()))
}

// asOfBound evaluates what follows AS OF. A statement that is only being prepared has the columns of the end of the logs.
func (r *resolver) asOfBound(s *scope, syntax ast.Expr) string {
	e := r.expression(s.nested(relation{}, fromClause), syntax)
	if e.HasSubquery() || len(expr.Reads(e)) > 0 {
		unsupported("the bound of AS OF must be a constant: keep a query's result in a variable, with SELECT … INTO")
	}
	text := e.Type.Format(must(e.Evaluate()), r.Env.Zone)
	switch {
	case text != "":
		return text
	case r.Arguments != nil || s.statement.Parameters == 0:
		fail(mysql.ER_WRONG_VALUE, "the bound of AS OF is NULL or empty")
	}
	return "now"
}
