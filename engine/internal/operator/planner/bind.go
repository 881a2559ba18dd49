package planner

import (
	"math"
	"slices"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/plan"

	"github.com/binlogsql/binlogsql/engine/internal/operator/join"
	"github.com/binlogsql/binlogsql/engine/internal/operator/subquery"
)

// binder makes the plan that runs. go-mysql-server would put the rows of enclosing
// queries in front of each row of a subquery. Here a row is only ever a node's
// own columns, and enclosing rows are in frames.
type binder struct {
	Planner
	ctx *sql.Context
	// scopes are the enclosing queries, the outermost first.
	scopes []*scope
	// reach is the outermost of the scopes that the nodes being bound have read.
	reach int
}

type scope struct {
	columns columns
	frame   *subquery.Frame
	working *subquery.Working // set instead, inside a recursive CTE
	// What the plan inside has read: from this scope and those around it, and from this one.
	outer, own []sql.Expression
	volatile   bool
}

// input is a bound child.
type input struct {
	node sql.Node
	// invariant tells that it yields the same rows for any enclosing rows.
	invariant bool
}

func (b *binder) input(n sql.Node) (input, error) {
	before := b.reach
	b.reach = math.MaxInt
	n, err := b.node(n)
	invariant := b.reach >= len(b.scopes)
	b.reach = min(b.reach, before)
	return input{n, invariant}, err
}

// kept returns a child for a parent that may run again and again, so that the child runs only once if it can.
func (b *binder) kept(child input, parent sql.Node) sql.Node {
	if child.invariant && len(b.scopes) > 0 && varies(b.ctx, parent) {
		return subquery.NewLookup(child.node, join.Match{}, nil)
	}
	return child.node
}

// varies tells whether a node that is not bound yet reads an enclosing query.
func varies(ctx *sql.Context, n sql.Node) bool {
	var recursive func(sql.Node) bool
	recursive = func(n sql.Node) bool {
		switch n.(type) {
		case *plan.RecursiveTable:
			return true
		case *plan.RecursiveCte:
			return false
		}
		return slices.ContainsFunc(n.Children(), recursive)
	}
	return len(OuterReads(ctx, n)) > 0 || recursive(n)
}

func (b *binder) node(node sql.Node) (sql.Node, error) {
	switch n := node.(type) {
	case *plan.JoinNode:
		if n.Op.IsLateral() {
			return b.lateral(n)
		}
		return b.join(n)
	case *plan.SetOp:
		return b.setOperation(n)
	case *plan.RecursiveCte:
		return b.recursive(n)
	case *plan.RecursiveTable:
		return b.working(n)
	case *plan.Filter:
		table, ok := n.Child.(*plan.ResolvedTable)
		if !ok || b.Narrow == nil {
			return b.unary(n)
		}
		narrowed, err := b.Narrow(b.ctx, table, n.Expression)
		if err != nil {
			return nil, err
		}
		return b.unary(plan.NewFilter(b.ctx, n.Expression, narrowed))
	case *plan.Project, *plan.GroupBy, *plan.Having, *plan.Window, *plan.Sort, *plan.TopN:
		return b.unary(n)
	}
	// Any other expression, such as an argument of JSON_TABLE, reads only enclosing rows.
	node, err := mapExpressions(b.ctx, node, (&site{binder: b}).expression)
	if err != nil {
		return nil, err
	}
	return mapChildren(b.ctx, node, b.node)
}

func (b *binder) setOperation(n *plan.SetOp) (sql.Node, error) {
	return mapChildren(b.ctx, n, func(side sql.Node) (sql.Node, error) {
		bound, err := b.input(side)
		return b.kept(bound, n), err
	})
}

// unary binds a node whose expressions read the rows of its one child.
func (b *binder) unary(n sql.Node) (sql.Node, error) {
	child, err := b.input(n.Children()[0])
	if err != nil {
		return nil, err
	}
	at := b.siteOver(child)
	if filter, ok := n.(*plan.Filter); ok && child.invariant && len(b.scopes) > 0 && !at.columns.cover(b.ctx, filter.Expression) {
		return b.lookup(filter, child.node, at.columns)
	}
	bound, err := mapExpressions(b.ctx, n, at.expression)
	if err != nil {
		return nil, err
	}
	if at.rows != nil {
		return bound.WithChildren(b.ctx, at.rows)
	}
	return bound.WithChildren(b.ctx, b.kept(child, n))
}

// within binds a plan inside a new scope.
func (b *binder) within(s *scope, n sql.Node) (sql.Node, error) {
	b.scopes = append(b.scopes, s)
	defer func() { b.scopes = b.scopes[:len(b.scopes)-1] }()
	return b.node(n)
}
