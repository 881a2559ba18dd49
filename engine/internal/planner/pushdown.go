package planner

import (
	"slices"

	"github.com/binlogsql/binlogsql/engine/internal/expr"
	"github.com/binlogsql/binlogsql/engine/internal/plan"
	"github.com/binlogsql/binlogsql/internal/sqltype"
)

// pusher moves conditions as near to the tables as they can go.
type pusher struct {
	*planner
	// orders is set in the pass after decorrelation, which also orders the joins and picks the side that each holds.
	orders bool
}

func (p *planner) pushDownOnly(node plan.Node) plan.Node {
	return withColumns(pusher{p, false}.pushDown(node, nil), node.Columns())
}

func (p *planner) pushDownAndOrder(node plan.Node) plan.Node {
	return withColumns(pusher{p, true}.pushDown(node, nil), node.Columns())
}

// pushDown returns the rows of a node that meet some conditions. The columns may come in another order.
// A condition that reads an enclosing query stays where it is, and so does a volatile one.
func (p pusher) pushDown(node plan.Node, conditions []*expr.Expr) plan.Node {
	if p.stopped() {
		return node
	}
	if filter, ok := node.(*plan.Filter); ok {
		return p.pushDown(filter.Input, append(conjuncts(filter.Conditions), conditions...))
	}
	movable := extractFor(&conditions, node.Columns())
	var placed plan.Node
	switch n := node.(type) {
	case *plan.Scan:
		scan := *n
		scan.Conditions, movable = slices.Concat(n.Conditions, movable), nil
		placed = &scan
	case *plan.Join:
		placed, movable = p.join(n, movable), nil
	case *plan.Union:
		placed, movable = p.union(n, movable), nil
	case *plan.Recursive:
		placed = plan.MapInputs(n, func(input plan.Node) plan.Node { return withColumns(p.pushDown(input, nil), input.Columns()) })
	default:
		var below []*expr.Expr
		extract(&movable, func(c *expr.Expr) bool {
			if c = onInput(node, c); c != nil {
				below = append(below, c)
			}
			return c != nil
		})
		placed = plan.MapInputs(node, func(input plan.Node) plan.Node { return p.pushDown(input, conjuncts(below)) })
	}
	return filtered(placed, append(movable, conditions...)...)
}

// extractFor removes and returns the conditions that can be tested on these columns alone.
func extractFor(conditions *[]*expr.Expr, columns ...[]*expr.Column) []*expr.Expr {
	if len(*conditions) == 0 {
		return nil
	}
	own := plan.SetOf(columns...)
	return extract(conditions, func(e *expr.Expr) bool { return own.Covers(e) && !e.IsVolatile() })
}

func (p pusher) union(n *plan.Union, conditions []*expr.Expr) plan.Node {
	return plan.MapInputs(n, func(input plan.Node) plan.Node {
		own := slices.Clone(conditions)
		for i := range own {
			own[i] = substitutionOf(renaming(input.Columns(), n.Output)).apply(own[i])
		}
		return withColumns(p.pushDown(input, own), input.Columns())
	})
}

// largestCondition keeps a chain of projections, each reading the last one's column twice, from doubling a condition again and again.
const largestCondition = 200

// onInput rewrites a condition on a node's result as an equivalent condition on its input. It returns nil if there is none.
func onInput(node plan.Node, condition *expr.Expr) *expr.Expr {
	switch n := node.(type) {
	case *plan.Sort:
		return condition
	case *plan.Project:
		below := substitutionOf(n.Items).apply(condition)
		if size(below) <= size(condition)+largestCondition && size(below) <= max(size(condition), 4*largestCondition) && !below.IsVolatile() {
			return below
		}
	case *plan.Expand:
		if plan.SetOf(n.Input.Columns()).Covers(condition) {
			return condition
		}
	case *plan.Window:
		if sameForEqualKeys(condition, n.Partition) {
			return condition
		}
	case *plan.Group:
		if len(n.Keys) > 0 && plan.SetOf(plan.ColumnsOf(n.Firsts)).Covers(condition) {
			if below := substitutionOf(n.Firsts).apply(condition); sameForEqualKeys(below, n.Keys) {
				return below
			}
		}
	}
	return nil
}

// size counts the parts of an expression, except for constants. It stops counting at a large number.
func size(e *expr.Expr) (parts int) {
	e.Contains(func(part *expr.Expr) bool {
		if part.Op != expr.OpConstant {
			parts++
		}
		return parts > 100*largestCondition
	})
	return parts
}

// sameForEqualKeys tells whether a condition has one value for all rows with equal keys. Text that is equal,
// such as 'a' and 'A', can be told apart by anything but a comparison in its own collation.
func sameForEqualKeys(e *expr.Expr, keys []*expr.Expr) bool {
	isKey := func(e *expr.Expr) bool {
		return slices.ContainsFunc(keys, func(key *expr.Expr) bool { return expr.Equal(key, e) })
	}
	switch {
	case isKey(e):
		return !mayDifferWhenEqual(e.Type)
	case e.Op == expr.OpColumn || e.Volatile:
		return false
	}
	operands, compares := e.Args, e.Name == "in" || e.Name == "isnull" || e.Name == "is null"
	if c, ok := e.Comparison(); ok {
		operands, compares = []*expr.Expr{c.Left, c.Right}, true
	}
	return !slices.ContainsFunc(operands, func(operand *expr.Expr) bool {
		return !sameForEqualKeys(operand, keys) && (!compares || !isKey(operand) || !sqltype.SameKeys(operand.Type, operands[len(operands)-1].Type))
	})
}

// mayDifferWhenEqual tells whether two values of a type can be equal and yet be told apart.
func mayDifferWhenEqual(t sqltype.Type) bool {
	switch t.Class() {
	case sqltype.Chars:
		return !t.Collation().Is(sqltype.Text.Collation())
	case sqltype.Document, sqltype.Double:
		return true
	}
	return false
}

func (p pusher) join(n *plan.Join, where []*expr.Expr) plan.Node {
	j := *n
	left, right := n.Left.Columns(), n.Right.Columns()
	j.Conditions = conjuncts(n.Conditions)
	if j.Kind == plan.Full && rejectsNulls(where, left) {
		j.Kind = plan.Left
	}
	if j.Kind == plan.Left && rejectsNulls(where, right) && !hasAtMostOneRow(n.Right) {
		j.Kind = plan.Inner
	}
	if j.Kind == plan.Inner && p.orders {
		return p.inner(&j, where)
	}
	var forLeft, forRight []*expr.Expr
	if j.Kind == plan.Inner {
		j.Conditions, where = append(j.Conditions, where...), nil
	}
	if j.Kind == plan.Inner || j.Kind == plan.Semi {
		forLeft = extractFor(&j.Conditions, left)
	}
	if j.Kind != plan.Full {
		forLeft, forRight = append(forLeft, extractFor(&where, left)...), extractFor(&j.Conditions, right)
	}
	if j.Left, j.Right = p.pushDown(n.Left, forLeft), p.pushDown(n.Right, forRight); p.orders {
		j.HoldsLeft = p.holdsLeft(&j)
	}
	return filtered(&j, where...)
}

// rejectsNulls tells whether a condition fails when these columns are all NULL, as they are where an outer join finds no match.
func rejectsNulls(conditions []*expr.Expr, columns []*expr.Column) bool {
	padded := plan.SetOf(columns)
	return slices.ContainsFunc(conditions, func(e *expr.Expr) bool { return e.RejectsNull(func(c *expr.Column) bool { return padded[c] }) })
}
