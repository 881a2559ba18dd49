package resolve

import (
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/plan"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"
	"github.com/go-mysql-org/go-mysql/mysql"
)

// MySQL's error numbers for recursion that SQL does not allow.
const (
	codeRecursionNeedsUnion = 3573
	codeRecursionNeedsSeed  = 3574
	codeRecursionAggregates = 3575
	codeRecursionJoinOrder  = 3576
	codeRecursionReference  = 3577
)

// cte is a common table expression, and the head of the list of those that are in scope.
type cte struct {
	earlier *cte
	name    string
	columns ast.Columns
	body    ast.SelectStatement
	// scope is where it is defined. A recursive one is in its own.
	scope     *scope
	recursive bool

	uses int
	// recursion is set while the body of a recursive one is being resolved.
	recursion *recursion
}

// recursion is what a recursive common table expression's name stands for inside it.
type recursion struct {
	// previous is the columns of the rows that the last round made. It is nil while the first
	// queries are being resolved, which give them their types.
	previous sql.Schema
	// reader is the scope of the FROM that may name it, once.
	reader *scope
}

func (c *cte) find(name ast.TableName) *cte {
	for ; c != nil && name.DbQualifier.IsEmpty(); c = c.earlier {
		if strings.EqualFold(c.name, name.Name.String()) {
			return c
		}
	}
	return nil
}

// with is the scope after a WITH clause, which can be nil.
func (s *scope) with(with *ast.With) *scope {
	if with == nil {
		return s
	}
	for i, definition := range with.Ctes {
		name := definition.As.String()
		if slices.ContainsFunc(with.Ctes[:i], func(other *ast.CommonTableExpr) bool { return strings.EqualFold(other.As.String(), name) }) {
			fail(mysql.ER_NONUNIQ_TABLE, "WITH defines %s twice", name)
		}
		body, ok := definition.Expr.(*ast.Subquery)
		if !ok {
			unsupported("WITH %s must be a SELECT", name)
		}
		after := *s
		after.ctes = &cte{earlier: s.ctes, name: name, columns: definition.Columns, body: body.Select, scope: s, recursive: with.Recursive}
		if with.Recursive {
			after.ctes.scope = &after
		}
		s = &after
	}
	return s
}

func (r *resolver) useCTE(s *scope, c *cte, alias string) relation {
	if c.recursion != nil {
		return r.previousRound(s, c, alias)
	}
	randomCalls := r.randomCalls
	var q query
	if c.recursive {
		q = r.recursive(c)
	} else {
		q = r.query(c.scope, c.body)
	}
	// MySQL computes it once, and each use here computes it anew.
	if c.uses++; c.uses > 1 && r.randomCalls > randomCalls {
		unsupported("%s has random values and is used twice, which is not supported: keep its rows in a temporary table", c.name)
	}
	return r.derived(q, alias, c.columns)
}

func (r *resolver) previousRound(s *scope, c *cte, alias string) relation {
	switch {
	case c.recursion.previous == nil:
		fail(codeRecursionNeedsSeed, "the recursive %s must be a UNION that starts with a query that does not read %[1]s", c.name)
	case s != c.recursion.reader:
		fail(codeRecursionReference, "a query in the recursive %s can read %[1]s only once, and not in a subquery", c.name)
	}
	c.recursion.reader = nil
	return r.withColumns(plan.NewRecursiveTable(c.name, c.recursion.previous), "", alias)
}

// recursive resolves a member of WITH RECURSIVE, which need not be recursive itself.
func (r *resolver) recursive(c *cte) query {
	c.recursion = new(recursion)
	defer func() { c.recursion = nil }()
	union, ok := c.body.(*ast.SetOp)
	if !ok || !reads(union.Right, c) {
		return r.query(c.scope, c.body)
	}
	if len(union.OrderBy) > 0 {
		unsupported("a recursive common table expression cannot have ORDER BY: sort in the query that reads it")
	}
	s := c.scope.with(union.With)
	first, steps := union.Left, []*ast.SetOp{union}
	for {
		before, ok := first.(*ast.SetOp)
		if !ok || !reads(before.Right, c) {
			break
		}
		first, steps = before.Left, slices.Insert(steps, 0, before)
	}
	seed := r.query(s, first).node
	c.recursion.previous = r.recursiveColumns(c, seed)
	var all sql.Node
	for i, step := range steps {
		operator, distinct := setOperator(step)
		if operator != plan.UnionType {
			fail(codeRecursionNeedsUnion, "the queries of the recursive %s must be joined by UNION", c.name)
		}
		if _, wasDistinct := setOperator(steps[max(i-1, 0)]); wasDistinct && !distinct {
			unsupported("in the recursive %s, UNION ALL cannot follow a recursive UNION", c.name)
		}
		node := r.converted(r.recursiveStep(s, c, step.Right), c.recursion.previous)
		if all != nil {
			node = plan.NewSetOp(plan.UnionType, all, node, false, nil, nil, nil)
		}
		all = node
	}
	_, distinct := setOperator(union)
	seed = r.converted(seed, c.recursion.previous)
	rounds := r.withColumns(plan.NewRecursiveCte(seed, all, c.name, nil, distinct, nil, nil).WithSchema(c.recursion.previous), "", c.name)
	return r.selectAll(s, rounds, nil, union.Limit)
}

// recursiveColumns takes the first queries' types, widened so that later rounds lose nothing.
func (r *resolver) recursiveColumns(c *cte, seed sql.Node) sql.Schema {
	schema := seed.Schema(r.ctx).Copy()
	for i, name := range r.columnNames(seed, c.name, c.columns) {
		schema[i].Name, schema[i].Source, schema[i].Nullable = name, c.name, true
		if _, isDate := schema[i].Type.(sql.DatetimeType); !isDate {
			schema[i].Type = schema[i].Type.Promote()
		}
	}
	return schema
}

func (r *resolver) recursiveStep(s *scope, c *cte, statement ast.SelectStatement) sql.Node {
	step := unparenthesized(statement).(*ast.Select) // Or it would not have read c.
	if step.QueryOpts.Distinct || len(step.OrderBy) > 0 || step.Limit != nil {
		unsupported("a query that reads the recursive %s inside it cannot have DISTINCT, ORDER BY or LIMIT", c.name)
	}
	s = s.with(step.With)
	c.recursion.reader = s
	b := r.block(s, step)
	if b.grouped() || len(b.windowCalls) > 0 {
		fail(codeRecursionAggregates, "a query that reads the recursive %s inside it cannot group or have window functions", c.name)
	}
	node := r.finish(b, step.QueryOpts, nil).node
	if padsPreviousRound(node, false) {
		fail(codeRecursionJoinOrder, "inside the recursive %s, it cannot be on the side of an outer join that can be missing", c.name)
	}
	return node
}

func padsPreviousRound(node sql.Node, padded bool) bool {
	switch n := node.(type) {
	case *plan.RecursiveTable:
		return padded
	case *plan.SubqueryAlias:
		return false
	case *plan.JoinNode:
		full := n.Op == plan.JoinTypeFullOuter
		return padsPreviousRound(n.Left(), padded || full) ||
			padsPreviousRound(n.Right(), padded || full || n.Op == plan.JoinTypeLeftOuter || n.Op == plan.JoinTypeLateralLeft)
	}
	return slices.ContainsFunc(node.Children(), func(child sql.Node) bool { return padsPreviousRound(child, padded) })
}

// reads tells whether a statement is a SELECT whose own FROM names c.
func reads(statement ast.SelectStatement, c *cte) bool {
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
