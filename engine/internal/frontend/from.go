package frontend

import (
	"cmp"
	"slices"
	"strings"

	ast "github.com/dolthub/vitess/go/vt/sqlparser"
	"github.com/go-mysql-org/go-mysql/mysql"

	"github.com/binlogsql/binlogsql/engine/internal/advice"
	"github.com/binlogsql/binlogsql/engine/internal/expr"
	"github.com/binlogsql/binlogsql/engine/internal/plan"
	"github.com/binlogsql/binlogsql/internal/scan"
)

// maxTableColumns limits the columns of all the tables in a statement together. That bounds the work of lowering, which
// can double with each view that uses the previous view twice.
const maxTableColumns = 1 << 17

// from lowers a comma-separated list of tables. left has the tables that stand earlier in the same FROM clause, which
// LATERAL and JSON_TABLE can read.
func (r *resolver) from(s *scope, left relation, list ast.TableExprs) relation {
	if len(list) == 0 {
		return relation{node: plan.OneRow()}
	}
	defer r.descend(len(list))()
	all := r.source(s, left, list[0])
	for _, item := range list[1:] {
		all = joined(plan.Inner, all, r.source(s, beside(left, all), item))
	}
	return all
}

func (r *resolver) source(s *scope, left relation, item ast.TableExpr) relation {
	defer r.descend(1)()
	switch item := item.(type) {
	case *ast.ParenTableExpr:
		return r.from(s, left, item.Exprs)
	case *ast.JoinTableExpr:
		return r.join(s, left, item)
	case *ast.TableFuncExpr:
		return r.tableFunction(s, item)
	case *ast.JSONTableExpr:
		return r.derived(r.jsonTable(s.nested(left, fromClause), item), item.Alias.String(), nil)
	case *ast.AliasedTableExpr:
		if item.AsOf != nil {
			return r.tableAsOf(s, item)
		}
		if item.Lateral {
			s = s.nested(left, fromClause)
		}
		switch table := item.Expr.(type) {
		case ast.TableName:
			return r.table(s, table, cmp.Or(item.As.String(), table.Name.String()), item.Partitions)
		case *ast.Subquery:
			return r.derived(r.query(s, table.Select, false).node, item.As.String(), table.Columns)
		case *ast.ValuesStatement:
			return r.derived(r.values(s, table), item.As.String(), table.Columns)
		}
	}
	unsupported("%s is not supported in FROM", ast.String(item))
	return relation{}
}

// table lowers a name in FROM, which may mean a common table expression, a view or a table.
func (r *resolver) table(s *scope, name ast.TableName, alias string, partitions ast.Partitions) relation {
	common, table := s.ctes.find(name), new(Table)
	if common == nil {
		table = must(r.lookup(s.database, name))
		r.firstTable = cmp.Or(r.firstTable, name)
	}
	switch {
	case len(partitions) > 0 && table.Partitions == nil:
		fail(mysql.ER_PARTITION_CLAUSE_ON_NONPARTITIONED,
			"PARTITION (…) is for a logged table, such as shop.orders, and %s is not one; on changes, test partition_name in WHERE", ast.String(name))
	case common != nil:
		return r.useCTE(s, common, alias)
	case table.View != nil:
		return r.view(table, alias)
	}
	source := r.scan(table, alias)
	if len(partitions) > 0 {
		source.node = filtered(source.node, r.inPartitions(table, source, partitions))
	}
	return source
}

func (r *resolver) scan(table *Table, alias string) relation {
	node := &plan.Scan{Table: table.Rows, Alias: alias}
	for i, c := range table.Rows.Columns() {
		node.Fields = append(node.Fields, scan.Field{Column: i})
		node.Output = append(node.Output,
			&expr.Column{Name: c.Name, Table: alias, Database: table.Database, Type: c.Type, Nullable: c.Nullable, PrimaryKey: c.PrimaryKey})
	}
	return r.countedRelation(node)
}

// countedRelation makes a relation of a node, and counts its columns against maxTableColumns.
func (r *resolver) countedRelation(node plan.Node) relation {
	table := relationOf(node)
	if r.columns += len(table.columns); r.columns > maxTableColumns {
		fail(mysql.ER_TOO_MANY_FIELDS, "the statement has more than %d columns in all, counting each use of a view or of WITH: "+
			"keep a step in a temporary table", maxTableColumns)
	}
	return table
}

// derived makes a derived table of a node. It renames the node's columns in place, after the alias and the optional
// list of names, so nothing else may refer to those columns yet.
func (r *resolver) derived(node plan.Node, alias string, list ast.Columns) relation {
	table := r.countedRelation(node)
	if len(list) > 0 && len(list) != len(table.columns) {
		fail(mysql.ER_VIEW_WRONG_LIST, "%s has %d columns, but its list names %d", alias, len(table.columns), len(list))
	}
	seen := map[string]bool{}
	for i, c := range table.columns {
		c.Table = alias
		if len(list) > 0 {
			c.Name = list[i].String()
		}
		if seen[strings.ToLower(c.Name)] {
			fail(mysql.ER_DUP_FIELDNAME, "two columns of %s are named %s: rename one with AS", alias, c.Name)
		}
		seen[strings.ToLower(c.Name)] = true
	}
	return table
}

func viewSpec(statement *Statement) *ast.ViewSpec { return statement.Tree.(*ast.DDL).ViewSpec }

// view lowers a view's query in a scope of its own, since a view sees no names of the query that uses it.
func (r *resolver) view(view *Table, alias string) relation {
	spec := viewSpec(view.View)
	return r.derived(r.query(&scope{statement: view.View, database: view.Database}, spec.ViewExpr, false).node, alias, spec.Columns)
}

func (r *resolver) tableFunction(s *scope, call *ast.TableFuncExpr) relation {
	args := r.arguments(s.nested(relation{}, fromClause), call.Name, call.Exprs)
	for i, arg := range args {
		if arg.HasSubquery() || len(expr.Reads(arg)) > 0 {
			continue // The table function gives its own error for an argument that is not constant.
		}
		args[i] = expr.Constant(arg.Type, must(arg.Evaluate()).Clone())
	}
	table := must(r.Catalog.TableFunction(strings.ToLower(call.Name), args))
	if table == nil {
		check(advised(mysql.ER_SP_DOES_NOT_EXIST, "table function not found: "+call.Name, advice.TableFunction))
	}
	return r.scan(&Table{Rows: table}, cmp.Or(call.Alias.String(), call.Name))
}

// inPartitions returns the condition that a PARTITION (…) clause stands for.
func (r *resolver) inPartitions(table *Table, source relation, listed ast.Partitions) *expr.Expr {
	var wanted []string
	for _, name := range listed {
		wanted = append(wanted, name.String())
	}
	partitions, subpartitions, err := table.Partitions(wanted)
	check(err)
	var tests []*expr.Expr
	for _, name := range listed {
		before := len(tests)
		for i, known := range [][]string{partitions, subpartitions} {
			column := source.find(ast.TableName{}, []string{"partition_name", "subpartition_name"}[i], fromClause)
			if at := slices.IndexFunc(known, name.EqualString); at >= 0 {
				tests = append(tests, r.apply("=", column.Read(), r.Env.TextLiteral(known[at])))
			}
		}
		if len(tests) == before {
			fail(mysql.ER_UNKNOWN_PARTITION, "Unknown partition '%s' in table '%s': the table partitions lists those that the logs show", name.String(), source.columns[0].Table)
		}
	}
	return expr.Or(tests...)
}

func filtered(node plan.Node, condition *expr.Expr) plan.Node {
	return &plan.Filter{Input: node, Conditions: expr.Conjuncts(condition)}
}
