package resolve

import (
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/plan"
	"github.com/dolthub/go-mysql-server/sql/types"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"
	"github.com/go-mysql-org/go-mysql/mysql"

	"github.com/binlogsql/binlogsql/engine/internal/exact"
	"github.com/binlogsql/binlogsql/engine/internal/operator/planner"
	"github.com/binlogsql/binlogsql/internal/sqltype"
)

func unparenthesized(statement ast.SelectStatement) ast.SelectStatement {
	if enclosed, ok := statement.(*ast.ParenSelect); ok {
		return unparenthesized(enclosed.Select)
	}
	return statement
}

func setOperator(set *ast.SetOp) (operator int, distinct bool) {
	word, quantifier, _ := strings.Cut(set.Type, " ")
	operators := map[string]int{ast.UnionStr: plan.UnionType, ast.IntersectStr: plan.IntersectType, ast.ExceptStr: plan.ExceptType}
	return operators[word], quantifier != "all"
}

// setOperation resolves a tree of UNION, INTERSECT and EXCEPT. As in MySQL, each column has one
// type throughout, which holds that column of every branch.
func (r *resolver) setOperation(s *scope, set *ast.SetOp) query {
	s = s.with(set.With)
	var branches []query
	combine := r.branches(s, set, &branches)
	schema := branches[0].node.Schema(r.ctx).Copy()
	for _, branch := range branches {
		if len(branch.items) != len(schema) {
			failWidths(len(schema), len(branch.items))
		}
	}
	for i, c := range schema {
		column := make([]sql.Expression, len(branches))
		for j, branch := range branches {
			column[j] = branch.items[i].expr
		}
		c.Type = r.commonType(column)
	}
	rows := plan.NewSubqueryAlias("combined", "", combine(schema))
	return r.selectAll(s, r.withColumns(rows, "", ""), set.OrderBy, set.Limit)
}

// branches resolves the queries under a set operation, and returns what combines them once their types are known.
func (r *resolver) branches(s *scope, set *ast.SetOp, all *[]query) func(sql.Schema) sql.Node {
	side := func(statement ast.SelectStatement) func(sql.Schema) sql.Node {
		if inner, ok := unparenthesized(statement).(*ast.SetOp); ok && inner.Limit == nil && len(inner.OrderBy) == 0 {
			return r.branches(s.with(inner.With), inner, all)
		}
		branch := r.query(s, statement)
		*all = append(*all, branch)
		return func(schema sql.Schema) sql.Node { return r.converted(branch.node, schema) }
	}
	left, right := side(set.Left), side(set.Right)
	operator, distinct := setOperator(set)
	return func(schema sql.Schema) sql.Node {
		return plan.NewSetOp(operator, left(schema), right(schema), distinct, nil, nil, nil)
	}
}

func failWidths(one, other int) {
	fail(mysql.ER_WRONG_NUMBER_OF_COLUMNS_IN_SELECT, "the combined queries have different numbers of columns: %d and %d", one, other)
}

// commonType returns a type that can hold the value of each expression.
func (r *resolver) commonType(exprs []sql.Expression) sql.Type {
	alike := true
	for i, e := range exprs {
		// Even one ENUM with itself gives text, and a string literal has yet to get the connection's collation.
		_, literal := e.(*expression.Literal)
		if class := sqltype.ClassOf(e.Type(r.ctx)); class.Labelled() || literal && class == sqltype.Chars {
			exprs[i] = exact.Text(r.ctx, e)
		}
		alike = alike && planner.HasType(r.ctx, exprs[i], exprs[0].Type(r.ctx))
	}
	if alike {
		return exprs[0].Type(r.ctx)
	}
	t, err := exact.CommonType(r.ctx, exprs...)
	check(err)
	return t
}

// fits tells whether e needs no cast. A DOUBLE with a fixed number of decimals is rounded to them, even if it has that type.
func (r *resolver) fits(e sql.Expression, to sql.Type) bool {
	return !sqltype.IsFixedDouble(to) && planner.HasType(r.ctx, e, to)
}

func (r *resolver) cast(e sql.Expression, to sql.Type) sql.Expression {
	if r.fits(e, to) {
		return e
	}
	return exact.Cast(r.ctx, e, to)
}

// converted gives a query's columns the types of a schema.
func (r *resolver) converted(node sql.Node, to sql.Schema) sql.Node {
	fields := planner.Columns(r.ctx, node)
	if len(fields) != len(to) {
		failWidths(len(to), len(fields))
	}
	if slices.EqualFunc(fields, to, func(field *expression.GetField, c *sql.Column) bool { return r.fits(field, c.Type) }) {
		return node
	}
	exprs := make([]sql.Expression, len(fields))
	for i, field := range fields {
		exprs[i] = field
	}
	// As in MySQL, a quotient is converted with all its digits, before it is rounded to its own type.
	if list, ok := node.(*plan.Project); ok {
		for i, e := range list.Projections {
			exprs[i] = e.(*expression.Alias).Child
		}
		node = list.Child
	}
	for i, e := range exprs {
		exprs[i], _ = r.named(fields[i].Name(), r.cast(e, to[i].Type))
	}
	return plan.NewProject(r.ctx, exprs, node)
}

func integer(n int64) sql.Expression { return expression.NewLiteral(n, types.Int64) }
