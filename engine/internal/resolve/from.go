package resolve

import (
	"cmp"
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/plan"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"
	"github.com/go-mysql-org/go-mysql/mysql"

	"github.com/binlogsql/binlogsql/engine/internal/operator/jsontable"
)

// from resolves a list of tables. Left has the tables that stand before it in the same FROM,
// which LATERAL and JSON_TABLE can read.
func (r *resolver) from(s *scope, left relation, list ast.TableExprs) relation {
	if len(list) == 0 {
		return relation{node: &values{rows: make([][]sql.Expression, 1)}}
	}
	all := r.source(s, left, list[0])
	for _, item := range list[1:] {
		all = r.joined(plan.JoinTypeCross, all, r.source(s, beside(left, all), item), nil)
	}
	return all
}

func (r *resolver) source(s *scope, left relation, item ast.TableExpr) relation {
	check(r.ctx.Err())
	switch item := item.(type) {
	case *ast.ParenTableExpr:
		return r.from(s, left, item.Exprs)
	case *ast.JoinTableExpr:
		return r.join(s, left, item)
	case *ast.TableFuncExpr:
		return r.tableFunction(s, item)
	case *ast.JSONTableExpr:
		node, err := jsontable.New(r.ctx, r.scalar(s.over(left, fromClause), item.Data), item.Spec)
		check(err)
		return r.aliased(node, item.Alias.String(), nil)
	case *ast.AliasedTableExpr:
		if item.Lateral {
			s = s.over(left, fromClause)
		}
		switch table := item.Expr.(type) {
		case ast.TableName:
			return r.table(s, table, cmp.Or(item.As.String(), table.Name.String()), item.Partitions)
		case *ast.Subquery:
			return r.derived(r.query(s, table.Select), item.As.String(), table.Columns)
		case *ast.ValuesStatement:
			return r.aliased(r.values(s, table), item.As.String(), table.Columns)
		}
	}
	unsupported("%s is not supported in FROM", ast.String(item))
	return relation{}
}

// table resolves a name in FROM: that of a common table expression, a view or a table.
func (r *resolver) table(s *scope, name ast.TableName, alias string, partitions ast.Partitions) relation {
	unpartitioned := func() {
		if len(partitions) > 0 {
			fail(mysql.ER_PARTITION_CLAUSE_ON_NONPARTITIONED,
				"PARTITION (…) is for a logged table, such as shop.orders, and %s is not one; on changes, test partition_name in WHERE", ast.String(name))
		}
	}
	if found := s.ctes.find(name); found != nil {
		unpartitioned()
		return r.useCTE(s, found, alias)
	}
	database, err := r.Catalog.Database(r.ctx, cmp.Or(name.DbQualifier.String(), s.database))
	check(err)
	view, err := r.View(database.Name(), name.Name.String())
	check(err)
	if view != nil {
		unpartitioned()
		return r.view(database.Name(), view, alias)
	}
	table, _, err := r.Catalog.DatabaseTable(r.ctx, database, name.Name.String())
	check(err)
	if ofCatalog, ok := table.(sql.CatalogTable); ok {
		table = ofCatalog.AssignCatalog(r.Catalog)
	}
	source := r.scan(database, table, alias)
	if partitioned, ok := table.(partitionedTable); ok && len(partitions) > 0 && partitioned.Typed() {
		source.node = plan.NewFilter(r.ctx, r.inPartitions(partitioned, source, partitions), source.node)
	} else {
		unpartitioned()
	}
	return source
}

// scan takes no database for a table that is in none.
func (r *resolver) scan(database sql.Database, table sql.Table, alias string) relation {
	databaseName := ""
	if database != nil {
		databaseName = database.Name()
	}
	return r.withColumns(plan.NewResolvedTable(table, database, nil), databaseName, alias)
}

// withColumns gives a node's columns new ids.
func (r *resolver) withColumns(node plan.TableIdNode, database, alias string) relation {
	r.lastTable++
	var ids sql.ColSet
	var fields []*expression.GetField
	for _, c := range node.Schema(r.ctx) {
		field := expression.NewGetFieldWithTable(int(r.newID()), int(r.lastTable), c.Type, database, alias, c.Name, c.Nullable)
		ids.Add(field.Id())
		fields = append(fields, field)
	}
	return relation{node.WithId(r.lastTable).WithColumns(ids), fields, fields}
}

// aliased makes a table of a node that is its own source of rows.
func (r *resolver) aliased(node sql.Node, alias string, columns ast.Columns) relation {
	return r.withColumns(plan.NewTableAlias(alias, node).WithColumnNames(r.columnNames(node, alias, columns)), "", alias)
}

func (r *resolver) derived(q query, alias string, columns ast.Columns) relation {
	return r.withColumns(plan.NewSubqueryAlias(alias, "", q.node).WithColumnNames(r.columnNames(q.node, alias, columns)), "", alias)
}

// columnNames gives the names in a table's own list, if it has one, or else the node's.
func (r *resolver) columnNames(node sql.Node, table string, list ast.Columns) []string {
	schema := node.Schema(r.ctx)
	if len(list) > 0 && len(list) != len(schema) {
		fail(mysql.ER_VIEW_WRONG_LIST, "%s has %d columns, but its list names %d", table, len(schema), len(list))
	}
	names, seen := make([]string, len(schema)), map[string]bool{}
	for i, c := range schema {
		if names[i] = c.Name; len(list) > 0 {
			names[i] = list[i].String()
		}
		if seen[strings.ToLower(names[i])] {
			fail(mysql.ER_DUP_FIELDNAME, "two columns of %s are named %s: rename one with AS", table, names[i])
		}
		seen[strings.ToLower(names[i])] = true
	}
	return names
}

// view resolves a view, which sees nothing of the query that names it.
func (r *resolver) view(database string, view *ast.ViewSpec, alias string) relation {
	return r.derived(r.query(&scope{database: database}, view.ViewExpr), alias, view.Columns)
}

func (r *resolver) tableFunction(s *scope, call *ast.TableFuncExpr) relation {
	function, found := r.Catalog.TableFunction(r.ctx, call.Name)
	if !found {
		check(sql.ErrTableFunctionNotFound.New(call.Name))
	}
	database, err := r.Catalog.Database(r.ctx, s.database)
	check(err)
	node, err := function.NewInstance(r.ctx, database, r.arguments(s.over(relation{}, fromClause), call.Name, call.Exprs))
	check(err)
	return r.aliased(node, cmp.Or(call.Alias.String(), call.Name), call.Columns)
}

// partitionedTable is a table of the logs.
type partitionedTable interface {
	// Typed tells whether it shows one logged table.
	Typed() bool
	// PartitionNames lists the names that the logged table's partitions and subpartitions have had.
	PartitionNames(*sql.Context) (partitions, subpartitions []string, _ error)
}

// inPartitions is the condition that PARTITION (…) stands for.
func (r *resolver) inPartitions(table partitionedTable, source relation, listed ast.Partitions) sql.Expression {
	partitions, subpartitions, err := table.PartitionNames(r.ctx)
	check(err)
	var tests []sql.Expression
	for _, name := range listed {
		before := len(tests)
		for i, known := range [][]string{partitions, subpartitions} {
			column := source.find(ast.TableName{}, []string{"partition_name", "subpartition_name"}[i], fromClause)
			if at := slices.IndexFunc(known, name.EqualString); at >= 0 {
				tests = append(tests, r.apply("=", column, r.build(ast.NewStrVal([]byte(known[at])))))
			}
		}
		if len(tests) == before {
			fail(mysql.ER_UNKNOWN_PARTITION, "Unknown partition '%s' in table '%s': the table partitions lists those that the logs show", name.String(), source.columns[0].Table())
		}
	}
	return expression.JoinOr(tests...)
}
