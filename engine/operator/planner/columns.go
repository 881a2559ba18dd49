package planner

import (
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/plan"
)

// column is one output of a node. Its id is 0 where the engine has given it none, or lost it.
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
	case *plan.TableAlias:
		if _, ok := n.Child.(*plan.ResolvedTable); !ok {
			return listed(n.Columns())
		}
	case *plan.ResolvedTable:
		ids = listed(n.Columns())
		keyed, ok := n.UnderlyingTable().(sql.PrimaryKeyTable)
		if !ok || len(ids) == len(n.Schema(ctx)) {
			return ids
		}
		var projected []sql.ColumnId
		whole := keyed.PrimaryKeySchema(ctx).Schema
		for _, c := range n.Schema(ctx) {
			if at := whole.IndexOfColName(c.Name); at >= 0 && len(whole) == len(ids) {
				projected = append(projected, ids[at])
			}
		}
		return projected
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

// find gives the place of the column that a field means, or -1. Neither ids nor
// names are always right in the engine's plans, so it takes the best evidence.
func (cs columns) find(field *expression.GetField) int {
	best, bestScore := -1, 0
	for i, c := range cs {
		sameID := c.id != 0 && c.id == field.Id()
		sameName := strings.EqualFold(c.Name, field.Name())
		sameTable := strings.EqualFold(c.Source, field.Table())
		score := 0
		switch {
		case sameID && sameName:
			score = 10
		case sameName && sameTable && c.Source != "":
			score = 8
		case sameID:
			score = 6
		case sameName && sameTable:
			score = 4
		case sameName && field.Table() == "":
			score = 2
		}
		if score > 0 && c.Name == field.Name() {
			score++
		}
		if score > 0 && score >= bestScore {
			best, bestScore = i, score
		}
	}
	return best
}

// field refers to a column in a plan that is not bound yet.
func (cs columns) field(i int) *expression.GetField {
	c := cs[i]
	return expression.NewGetFieldWithTable(int(c.id), 0, c.Type, c.DatabaseSource, c.Source, c.Name, c.Nullable)
}

// cover tells whether an expression reads nothing but these columns.
func (cs columns) cover(ctx *sql.Context, e sql.Expression) bool {
	return !slices.ContainsFunc(fieldsOf(ctx, e), func(field *expression.GetField) bool { return cs.find(field) < 0 })
}

// touch tells whether an expression reads any of these columns.
func (cs columns) touch(ctx *sql.Context, e sql.Expression) bool {
	return slices.ContainsFunc(fieldsOf(ctx, e), func(field *expression.GetField) bool { return cs.find(field) >= 0 })
}

// fieldsOf lists the fields that expressions read, with those that their subqueries read from outside.
func fieldsOf(ctx *sql.Context, exprs ...sql.Expression) (fields []*expression.GetField) {
	for _, e := range exprs {
		switch e := e.(type) {
		case nil:
		case *expression.GetField:
			fields = append(fields, e)
		case *plan.Subquery:
			fields = append(fields, outerFields(ctx, e.Query)...)
		default:
			fields = append(fields, fieldsOf(ctx, e.Children()...)...)
		}
	}
	return fields
}

// outerFields lists the fields that a plan reads and does not itself provide.
func outerFields(ctx *sql.Context, n sql.Node) []*expression.GetField {
	fields := fieldsOf(ctx, expressionsOf(n)...)
	children := n.Children()
	if isLateral(n) {
		fields, children = append(fields, outerFields(ctx, children[1])...), children[:1]
	}
	if len(fields) > 0 {
		own := columnsOf(ctx, n.Children()...)
		fields = slices.DeleteFunc(fields, func(field *expression.GetField) bool { return own.find(field) >= 0 })
	}
	for _, child := range children {
		fields = append(fields, outerFields(ctx, child)...)
	}
	return fields
}

func isLateral(n sql.Node) bool {
	j, ok := n.(*plan.JoinNode)
	return ok && j.Op.IsLateral()
}
