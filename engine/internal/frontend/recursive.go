package frontend

import (
	"slices"

	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/binlogsql/binlogsql/engine/internal/expr"
	"github.com/binlogsql/binlogsql/engine/internal/plan"
	"github.com/binlogsql/binlogsql/internal/sqltype"
)

// MySQL's error numbers for recursion that SQL does not allow.
const (
	codeRecursionNeedsUnion = 3573
	codeRecursionNeedsSeed  = 3574
	codeRecursionAggregates = 3575
	codeRecursionJoinOrder  = 3576
	codeRecursionReference  = 3577
)

// recursion is what the name of a recursive common table expression means inside its own body.
type recursion struct {
	// node is nil while the seed is being lowered. The seed is the queries before the first that reads the name, and it
	// decides the columns' types.
	node *plan.Recursive
	// reader is the scope of the one FROM clause that may use the name at present. It is cleared by that use.
	reader *scope
}

func (r *resolver) previousRound(s *scope, c *cte, alias string) relation {
	switch {
	case c.recursion.node == nil:
		fail(codeRecursionNeedsSeed, "the recursive %s must be a UNION that starts with a query that does not read %[1]s", c.name)
	case s != c.recursion.reader:
		fail(codeRecursionReference, "a query in the recursive %s can read %[1]s only once, and not in a subquery", c.name)
	}
	node := c.recursion.node
	c.recursion.reader = nil
	return r.derived(&plan.PreviousRound{Of: node.Of, Output: copies(node.Output)}, alias, c.columns)
}

// recursive lowers a common table expression of WITH RECURSIVE, which need not actually refer to itself.
func (r *resolver) recursive(c *cte) query {
	c.recursion = new(recursion)
	defer func() { c.recursion = nil }()
	union, ok := c.body.(*ast.SetOp)
	if !ok || !namesCTE(union.Right, c) {
		return r.query(c.scope, c.body, false)
	}
	if len(union.OrderBy) > 0 {
		unsupported("a recursive common table expression cannot have ORDER BY: sort in the query that reads it")
	}
	s := c.scope.with(union.With)
	first, steps := ast.SelectStatement(union), []*ast.SetOp(nil)
	for step, ok := union, true; ok && namesCTE(step.Right, c); step, ok = first.(*ast.SetOp) {
		first, steps = step.Left, append(steps, step)
	}
	slices.Reverse(steps)
	seed := r.query(s, first, false).node
	_, distinct := setOperator(union)
	node := &plan.Recursive{Of: &plan.Recursion{Name: c.name, Distinct: distinct, MaxRounds: r.MaxRecursion}}
	for _, column := range seed.Columns() {
		node.Output = append(node.Output, &expr.Column{Name: column.Name, Type: widened(column.Type), Nullable: true})
	}
	c.recursion.node = node
	node.Seed, node.Step = r.converted(seed, node.Output), r.recursiveSteps(s, c, steps)
	return r.selectAll(s, relationOf(node), nil, union.Limit)
}

// widened returns the largest type of t's class, so that the values of later rounds are not cut to the size of the
// seed's.
func widened(t sqltype.Type) sqltype.Type {
	switch class := t.Class(); {
	case t.IsInteger():
		return sqltype.Type{Kind: sqltype.KindBigInt, Unsigned: t.Unsigned}
	case class == sqltype.Decimal:
		return sqltype.DecimalType(sqltype.MaxPrecision, int(t.Scale))
	case class == sqltype.Double:
		return sqltype.Float64
	case t.IsString() || class.Labelled():
		return t.Collation().LongText()
	}
	return t
}

func (r *resolver) recursiveSteps(s *scope, c *cte, steps []*ast.SetOp) plan.Node {
	all := &plan.Union{Output: copies(c.recursion.node.Output)}
	for i, step := range steps {
		operator, distinct := setOperator(step)
		if operator != ast.UnionStr {
			fail(codeRecursionNeedsUnion, "the queries of the recursive %s must be joined by UNION", c.name)
		}
		if _, wasDistinct := setOperator(steps[max(i-1, 0)]); wasDistinct && !distinct {
			unsupported("in the recursive %s, UNION ALL cannot follow a recursive UNION", c.name)
		}
		all.Inputs = append(all.Inputs, r.converted(r.recursiveStep(s, c, step.Right), all.Output))
	}
	if len(all.Inputs) == 1 {
		return all.Inputs[0]
	}
	return all
}

func (r *resolver) recursiveStep(s *scope, c *cte, statement ast.SelectStatement) plan.Node {
	step := unparenthesized(statement).(*ast.Select) // namesCTE is true only of a SELECT.
	if step.QueryOpts.Distinct || len(step.OrderBy) > 0 || step.Limit != nil {
		unsupported("a query that reads the recursive %s inside it cannot have DISTINCT, ORDER BY or LIMIT", c.name)
	}
	s = s.with(step.With)
	c.recursion.reader = s
	b := r.block(s, step)
	if b.grouped() || len(b.windows) > 0 {
		fail(codeRecursionAggregates, "a query that reads the recursive %s inside it cannot group or have window functions", c.name)
	}
	if padsPreviousRound(b.node, c.recursion.node.Of) {
		fail(codeRecursionJoinOrder, "inside the recursive %s, it cannot be on the side of an outer join that can be missing", c.name)
	}
	return r.finish(b, true).node
}

// padsPreviousRound tells whether an outer join can replace the previous round's rows by NULLs.
func padsPreviousRound(node plan.Node, of *plan.Recursion) bool {
	isPrevious := func(n plan.Node) bool {
		previous, ok := n.(*plan.PreviousRound)
		return ok && previous.Of == of
	}
	return plan.Contains(node, func(n plan.Node) bool {
		join, ok := n.(*plan.Join)
		return ok && (join.Kind != plan.Inner && plan.Contains(join.Right, isPrevious) || join.Kind == plan.Full && plan.Contains(join.Left, isPrevious))
	})
}

// namesCTE tells whether a statement is a SELECT whose own FROM clause names c. Subqueries do not count.
func namesCTE(statement ast.SelectStatement, c *cte) bool {
	var names func(ast.TableExpr) bool
	names = func(item ast.TableExpr) bool {
		switch item := item.(type) {
		case *ast.ParenTableExpr:
			return slices.ContainsFunc(item.Exprs, names)
		case *ast.JoinTableExpr:
			return names(item.LeftExpr) || names(item.RightExpr)
		case *ast.AliasedTableExpr:
			name, ok := item.Expr.(ast.TableName)
			return ok && c.find(name) == c
		}
		return false
	}
	query, ok := unparenthesized(statement).(*ast.Select)
	return ok && slices.ContainsFunc(query.From, names)
}
