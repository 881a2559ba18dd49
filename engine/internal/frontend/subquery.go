package frontend

import (
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/binlogsql/binlogsql/engine/internal/expr"
	"github.com/binlogsql/binlogsql/engine/internal/plan"
)

func (r *resolver) exists(s *scope, e *ast.Subquery) *expr.Expr {
	return plan.NewSubquery(plan.Exists, r.query(s, e.Select, false).node)
}

// valueOf is the value of a subquery. One of several columns becomes a row of subqueries, one
// for each, so that each member is compared by the rules of its own type.
func (r *resolver) valueOf(s *scope, e *ast.Subquery) *expr.Expr {
	node := r.query(s, e.Select, false).node
	fields := make([]*expr.Expr, len(node.Columns()))
	if len(fields) == 1 {
		return plan.NewSubquery(plan.Scalar, node)
	}
	if plan.IsVolatile(node) {
		unsupported("comparing a row with a subquery that has random values is not supported: use IN, or join it")
	}
	for i := range fields {
		if i > 0 { // No two may have a column in common.
			node = r.counted(r.query(s, e.Select, false).node).node
		}
		fields[i] = plan.NewSubquery(plan.Scalar, &plan.Project{Input: node, Items: plan.Pass(node.Columns()[i : i+1])})
	}
	return expr.Row(fields...)
}

var oppositeOf = map[string]string{"=": "!=", "!=": "=", "<": ">=", ">=": "<", ">": "<=", "<=": ">"}

// quantified lowers subject operator ANY (query), or ALL. That is true where the opposite test is false of every row.
func (r *resolver) quantified(s *scope, subject ast.Expr, operator string, all bool, query ast.Expr) *expr.Expr {
	subquery, ok := bare(query).(*ast.Subquery)
	if !ok {
		failMisplaced()
	}
	if all {
		operator = oppositeOf[operator]
	}
	whole := r.singleOrRow(s, subject)
	operands := whole.Fields()
	if operands == nil || operator != ast.EqualStr { // As in MySQL, rows can only be tested for being IN.
		checkOperandColumns(width(whole), 1)
		operands = []*expr.Expr{whole}
	}
	node := r.query(s, subquery.Select, false).node
	checkOperandColumns(len(node.Columns()), len(operands))
	tests := make([]*expr.Expr, len(operands))
	for i, column := range node.Columns() {
		checkOperandColumns(width(operands[i]), 1)
		operand, value, err := r.Env.Comparable(operands[i], column.Read())
		check(err)
		tests[i] = r.apply(operator, operand, value)
	}
	return r.negatedIf(all, plan.NewSubquery(plan.Any, node, tests...))
}
