package planner

import (
	"slices"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/plan"
)

// prune makes tables yield only the columns that are read. Needed marks the
// node's columns that its parent reads; nil is all of them. Where a parent may
// go by position, a column that is not needed becomes NULL and keeps its place.
func prune(ctx *sql.Context, node sql.Node, needed []bool) (_ sql.Node, err error) {
	// read marks the columns of the children, one child after the other.
	var read []bool
	switch n := node.(type) {
	case *plan.ResolvedTable:
		return project(ctx, n, needed)
	case *plan.Project, *plan.Window:
		if node, err = blankOut(ctx, node, needed); err != nil {
			return nil, err
		}
		read = make([]bool, len(node.Children()[0].Schema(ctx)))
	case *plan.GroupBy:
		read = make([]bool, len(n.Child.Schema(ctx)))
	case *plan.SetOp:
		if n.SetOpType == plan.UnionType && !n.Distinct {
			read = slices.Concat(needed, needed)
		}
	case *plan.Filter, *plan.Having, *plan.Sort, *plan.TopN, *plan.Limit, *plan.Offset, *plan.TableAlias, *plan.SubqueryAlias, *plan.JoinNode:
		read = slices.Clone(needed)
	}
	node, err = mapSubqueries(ctx, node, func(query sql.Node, onlyExists bool) (sql.Node, error) {
		if onlyExists {
			return prune(ctx, query, make([]bool, len(query.Schema(ctx))))
		}
		return prune(ctx, query, nil)
	})
	if err != nil {
		return nil, err
	}
	if read != nil {
		fields := Reads(ctx, expressionsOf(node)...)
		if isLateral(node) {
			fields = append(fields, OuterReads(ctx, node.Children()[1])...)
		}
		input := columnsOf(ctx, node.Children()...)
		for _, field := range fields {
			if at := input.find(field); at >= 0 {
				read[at] = true
			}
		}
	}
	return mapChildren(ctx, node, func(child sql.Node) (sql.Node, error) {
		if read == nil {
			return prune(ctx, child, nil)
		}
		width := len(child.Schema(ctx))
		mine := read[:width]
		read = read[width:]
		return prune(ctx, child, mine)
	})
}

func blankOut(ctx *sql.Context, n sql.Node, needed []bool) (sql.Node, error) {
	i := -1
	return mapExpressions(ctx, n, func(e sql.Expression) (sql.Expression, error) {
		if i++; needed == nil || needed[i] {
			return e, nil
		}
		return expression.NewAlias(ctx, "unused", expression.NewLiteral(nil, e.Type(ctx))).AsUnreferencable(), nil
	})
}

func project(ctx *sql.Context, n *plan.ResolvedTable, needed []bool) (sql.Node, error) {
	table, ok := n.UnderlyingTable().(sql.ProjectedTable)
	if !ok || !slices.Contains(needed, false) {
		return n, nil
	}
	names := []string{}
	var ids sql.ColSet
	for i, c := range columnsOf(ctx, n) {
		if needed[i] {
			names = append(names, c.Name)
			ids.Add(c.id)
		}
	}
	projected, err := table.WithProjections(ctx, names)
	if err != nil {
		return nil, err
	}
	return plan.NewResolvedTable(projected, n.SqlDatabase, nil).WithId(n.Id()).WithColumns(ids), nil
}
