package planner

import (
	"slices"

	"github.com/binlogsql/binlogsql/engine/internal/expr"
	"github.com/binlogsql/binlogsql/engine/internal/plan"
	"github.com/binlogsql/binlogsql/internal/scan"
)

// members has the tables give what a JSON path such as row_after->>'$.status' asks for, as a column of its
// own. The table then decodes one cell, where the expression would need the whole row as JSON text.
func (p *planner) members(node plan.Node) plan.Node {
	columns := node.Columns()
	if p.stopped() {
		return node
	}
	if node = plan.MapInputs(node, p.members); p.stopped() {
		return node
	}
	return withColumns(withMembers(node), columns)
}

func withMembers(node plan.Node) plan.Node {
	inputs := plan.Inputs(node)
	if _, positional := node.(*plan.Union); positional || len(inputs) == 0 {
		return node
	}
	replaceFrom := func(sources []plan.Node) func(*expr.Expr) *expr.Expr {
		return func(e *expr.Expr) *expr.Expr {
			return e.Replace(func(part *expr.Expr) *expr.Expr {
				column, path, unquoted, ok := part.Member()
				for i := 0; ok && i < len(sources); i++ {
					if source, member := addMember(sources[i], column, scan.Field{Path: path, Unquoted: unquoted}, part); member != nil {
						sources[i] = source
						return member.Read()
					}
				}
				return nil
			})
		}
	}
	if j, ok := node.(*plan.Join); ok && isLateral(j) {
		inputs[1] = mapAllExprs(j.Right, replaceFrom(inputs[:1]))
	}
	return plan.MapInputs(plan.MapExprs(node, replaceFrom(inputs)), func(plan.Node) plan.Node {
		input := inputs[0]
		inputs = inputs[1:]
		return input
	})
}

// addMember returns a node that also gives a member of one of its JSON columns. The member is nil if no table below the node can give it.
func addMember(node plan.Node, column *expr.Column, field scan.Field, e *expr.Expr) (_ plan.Node, member *expr.Column) {
	switch n := node.(type) {
	case *plan.Scan:
		return addField(n, column, field, e)
	case *plan.Project:
		source := substitutionOf(n.Items)[column]
		if source == nil || source.Op != expr.OpColumn {
			return nil, nil
		}
		input, member := addMember(n.Input, source.Column, field, e)
		if member == nil {
			return nil, nil
		}
		if at := slices.IndexFunc(n.Items, func(item plan.Item) bool { return item.Expr.Column == member }); at >= 0 {
			return &plan.Project{Input: input, Items: n.Items}, n.Items[at].Column
		}
		item := plan.Compute(member.Name, member.Read())
		return &plan.Project{Input: input, Items: append(slices.Clip(n.Items), item)}, item.Column
	case *plan.Filter, *plan.Join, *plan.Sort, *plan.Limit, *plan.Window, *plan.Expand:
		if !slices.Contains(n.Columns(), column) {
			return nil, nil
		}
		return plan.MapInputs(n, func(input plan.Node) plan.Node {
			if member != nil {
				return input
			}
			longer, found := addMember(input, column, field, e)
			if member = found; found == nil {
				return input
			}
			return longer
		}), member
	}
	return nil, nil
}

func addField(n *plan.Scan, column *expr.Column, field scan.Field, e *expr.Expr) (plan.Node, *expr.Column) {
	at := slices.Index(n.Output, column)
	if at < 0 || n.Fields[at].Path != nil || !n.Table.Columns()[n.Fields[at].Column].HasMembers {
		return nil, nil
	}
	field.Column = n.Fields[at].Column
	for i, other := range n.Fields {
		if other.Column == field.Column && other.Unquoted == field.Unquoted && slices.Equal(other.Path, field.Path) {
			return n, n.Output[i]
		}
	}
	longer, member := *n, &expr.Column{Name: e.String(), Type: e.Type, Nullable: true}
	longer.Fields, longer.Output = append(slices.Clip(n.Fields), field), append(slices.Clip(n.Output), member)
	return &longer, member
}
