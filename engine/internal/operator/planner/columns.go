package planner

import (
	"slices"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/plan"
)

// column is one output of a node. Its id is 0 if nothing reads it by id.
type column struct {
	*sql.Column
	id sql.ColumnId
}

type columns []column

func columnsOf(ctx *sql.Context, nodes ...sql.Node) (all columns) {
	for _, n := range nodes {
		schema, ids := n.Schema(ctx), idsOf(ctx, n)
		if len(ids) != len(schema) {
			ids = make([]sql.ColumnId, len(schema))
		}
		for i := range schema {
			all = append(all, column{schema[i], ids[i]})
		}
	}
	return all
}

func idsOf(ctx *sql.Context, node sql.Node) (ids []sql.ColumnId) {
	children := node.Children()
	switch n := node.(type) {
	case sql.Projector:
		for _, e := range n.ProjectedExprs() {
			var id sql.ColumnId
			if identified, ok := e.(sql.IdExpression); ok {
				id = identified.Id()
			}
			ids = append(ids, id)
		}
		return ids
	case *plan.SetOp:
		children = children[:1]
	case plan.TableIdNode:
		return listed(n.Columns())
	}
	if len(children) == 1 {
		return idsOf(ctx, children[0])
	}
	for _, c := range columnsOf(ctx, children...) {
		ids = append(ids, c.id)
	}
	return ids
}

func listed(set sql.ColSet) (ids []sql.ColumnId) {
	set.ForEach(func(id sql.ColumnId) { ids = append(ids, id) })
	return ids
}

// find gives the place of the column that a field means, or -1.
func (cs columns) find(field *expression.GetField) int {
	return slices.IndexFunc(cs, func(c column) bool { return c.id == field.Id() })
}

// Columns returns a field for each of a node's columns.
func Columns(ctx *sql.Context, n sql.Node) []*expression.GetField {
	own := columnsOf(ctx, n)
	fields := make([]*expression.GetField, len(own))
	for i := range own {
		fields[i] = own.field(i)
	}
	return fields
}

// field refers to a column in a plan that is not bound yet.
func (cs columns) field(i int) *expression.GetField {
	c := cs[i]
	return expression.NewGetFieldWithTable(int(c.id), 0, c.Type, c.DatabaseSource, c.Source, c.Name, c.Nullable)
}

// cover tells whether an expression reads nothing but these columns.
func (cs columns) cover(ctx *sql.Context, e sql.Expression) bool {
	return !slices.ContainsFunc(Reads(ctx, e), func(field *expression.GetField) bool { return cs.find(field) < 0 })
}

// touch tells whether an expression reads any of these columns.
func (cs columns) touch(ctx *sql.Context, e sql.Expression) bool {
	return slices.ContainsFunc(Reads(ctx, e), func(field *expression.GetField) bool { return cs.find(field) >= 0 })
}

// Reads lists the fields that expressions read, with those that their subqueries read from outside.
func Reads(ctx *sql.Context, exprs ...sql.Expression) (fields []*expression.GetField) {
	for _, e := range exprs {
		switch e := e.(type) {
		case nil:
		case *expression.GetField:
			fields = append(fields, e)
		case *plan.Subquery:
			fields = append(fields, OuterReads(ctx, e.Query)...)
		default:
			fields = append(fields, Reads(ctx, e.Children()...)...)
		}
	}
	return fields
}

// OuterReads lists the fields that a plan reads and does not itself provide.
func OuterReads(ctx *sql.Context, n sql.Node) []*expression.GetField {
	fields := Reads(ctx, expressionsOf(n)...)
	children := n.Children()
	if isLateral(n) {
		fields, children = append(fields, OuterReads(ctx, children[1])...), children[:1]
	}
	if len(fields) > 0 {
		own := columnsOf(ctx, n.Children()...)
		fields = slices.DeleteFunc(fields, func(field *expression.GetField) bool { return own.find(field) >= 0 })
	}
	for _, child := range children {
		fields = append(fields, OuterReads(ctx, child)...)
	}
	return fields
}

func isLateral(n sql.Node) bool {
	j, ok := n.(*plan.JoinNode)
	return ok && j.Op.IsLateral()
}
