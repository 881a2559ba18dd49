package frontend

import (
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/binlogsql/binlogsql/engine/internal/expr"
	"github.com/binlogsql/binlogsql/engine/internal/plan"
)

func (r *resolver) exists(s *scope, e *ast.Subquery) *expr.Expr {
	return plan.NewSubquery(plan.Exists, r.query(s, e.Select, false).node)
}

// subqueryValue lowers a subquery that is used as a value. A subquery of several columns becomes a row with one scalar
// subquery for each column, so that each member is compared by the rules of its own type.
func (r *resolver) subqueryValue(s *scope, e *ast.Subquery) *expr.Expr {
	node := r.query(s, e.Select, false).node
	fields := make([]*expr.Expr, len(node.Columns()))
	if len(fields) == 1 {
		return plan.NewSubquery(plan.Scalar, node)
	}
	if plan.IsVolatile(node) {
		unsupported("comparing a row with a subquery that has random values is not supported: use IN, or join it")
	}
	for i := range fields {
		if i > 0 { // The query is lowered again, because two subqueries must not share columns.
			node = r.countedRelation(r.query(s, e.Select, false).node).node
		}
		fields[i] = plan.NewSubquery(plan.Scalar, &plan.Project{Input: node, Items: plan.Pass(node.Columns()[i : i+1])})
	}
	return expr.Row(fields...)
}

var oppositeOf = map[string]string{"=": "!=", "!=": "=", "<": ">=", ">=": "<", ">": "<=", "<=": ">"}

// quantified lowers "subject operator ANY (query)" or, if all is set, the same with ALL. ALL is rewritten to ANY: a >
// ALL (q) is NOT (a <= ANY (q)).
func (r *resolver) quantified(s *scope, subject ast.Expr, operator string, all bool, query ast.Expr) *expr.Expr {
	subquery, ok := bare(query).(*ast.Subquery)
	if !ok {
		failMisplaced()
	}
	if all {
		operator = oppositeOf[operator]
	}
	whole := r.scalarOrRow(s, subject)
	operands := whole.Fields()
	if operands == nil || operator != ast.EqualStr { // As in MySQL, a row is allowed only with = ANY and <> ALL.
		checkOperandColumns(width(whole), 1)
		operands = []*expr.Expr{whole}
	}
	node := r.query(s, subquery.Select, false).node
	checkOperandColumns(len(node.Columns()), len(operands))
	tests := make([]*expr.Expr, len(operands))
	for i, column := range node.Columns() {
		checkOperandColumns(width(operands[i]), 1)
		r.warnOfNoMatch(operator, operands[i], column.Read())
		operand, value, err := r.Env.Comparable(operands[i], column.Read())
		check(err)
		tests[i] = r.apply(operator, operand, value)
	}
	return r.negatedIf(all, plan.NewSubquery(plan.Any, node, tests...))
}
