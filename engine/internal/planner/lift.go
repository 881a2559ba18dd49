package planner

import (
	"slices"

	"github.com/binlogsql/binlogsql/engine/internal/expr"
	"github.com/binlogsql/binlogsql/engine/internal/plan"
)

// lift takes the conditions that read outer columns out of a node. The node that it returns also gives the
// inner columns that those conditions read. It fails if the node reads an outer column in any other way.
func lift(node plan.Node, outer plan.Set) (_ plan.Node, conditions []*expr.Expr, ok bool) {
	if !readsAny(node, outer) {
		return node, nil, true
	}
	switch n := node.(type) {
	case *plan.Filter:
		input, conditions, ok := lift(n.Input, outer)
		own := slices.Clone(n.Conditions)
		conditions = append(conditions, extract(&own, outer.Touches)...)
		return filtered(input, own...), conditions, ok && !slices.ContainsFunc(n.Conditions, (*expr.Expr).IsVolatile)
	case *plan.Join:
		return liftFromJoin(n, outer)
	}
	inputs := plan.Inputs(node)
	if len(inputs) != 1 || slices.ContainsFunc(plan.Exprs(node), func(e *expr.Expr) bool { return outer.Touches(e) || e.IsVolatile() }) {
		return nil, nil, false
	}
	input, conditions, ok := lift(inputs[0], outer)
	if !ok {
		return nil, nil, false
	}
	switch n := plan.MapInputs(node, func(plan.Node) plan.Node { return input }).(type) {
	case *plan.Sort, *plan.Expand:
		return n, conditions, true
	case *plan.Project:
		// The columns get new names, since a copy of this node elsewhere may give them too.
		read := outer.Without(expr.Reads(conditions...))
		passed := copies(read)
		n.Items = slices.Concat(n.Items, renaming(read, passed))
		for i := range conditions {
			conditions[i] = substitutionOf(renaming(passed, read)).apply(conditions[i])
		}
		return n, conditions, true
	case *plan.Group:
		if len(n.Keys) == 0 {
			return nil, nil, false // It has a row even where no row matches.
		}
		return liftFromGroup(n, conditions, outer)
	case *plan.Window:
		keys, ok := innerKeys(conditions, outer)
		n.Partition = slices.Concat(keys, n.Partition)
		return n, conditions, ok
	case *plan.Limit:
		keys, ok := innerKeys(conditions, outer)
		return limitEach(n, keys), conditions, ok
	}
	return nil, nil, false
}

func liftFromJoin(n *plan.Join, outer plan.Set) (plan.Node, []*expr.Expr, bool) {
	j := *n
	left, conditions, ok := lift(n.Left, outer)
	if j.Left = left; !ok || n.Kind == plan.Full || slices.ContainsFunc(n.Conditions, (*expr.Expr).IsVolatile) {
		return nil, nil, false
	}
	if n.Kind != plan.Inner || isLateral(n) {
		return &j, conditions, !readsAny(n.Right, outer) && !slices.ContainsFunc(n.Conditions, outer.Touches)
	}
	right, more, ok := lift(n.Right, outer)
	j.Right = right
	return &j, slices.Concat(conditions, more, extract(&j.Conditions, outer.Touches)), ok
}

// innerKeys returns the inner operand of each condition. It fails unless every condition is an equality
// of an inner with an outer expression, or reads only outer columns.
func innerKeys(conditions []*expr.Expr, outer plan.Set) (keys []*expr.Expr, ok bool) {
	for _, condition := range conditions {
		if outer.Covers(condition) {
			continue
		}
		pair, ok := pairWithOuter(condition, outer)
		if !ok || !pair.IsEquality() {
			return nil, false
		}
		keys = append(keys, pair.Held)
	}
	return keys, true
}

// pairWithOuter recognises a comparison of an inner expression (Pair.Held) with an outer one (Pair.Streamed).
func pairWithOuter(condition *expr.Expr, outer plan.Set) (plan.Pair, bool) {
	return plan.PairOf(condition, plan.SetOf(outer.Without(expr.Reads(condition))), outer)
}

// liftFromGroup lifts conditions over a grouping, which it makes group also by their inner operands.
func liftFromGroup(n *plan.Group, conditions []*expr.Expr, outer plan.Set) (plan.Node, []*expr.Expr, bool) {
	keys, ok := innerKeys(conditions, outer)
	if !ok {
		return nil, nil, false
	}
	group := *n
	group.Keys, group.Firsts = slices.Concat(keys, n.Keys), slices.Clip(n.Firsts)
	for i, condition := range conditions {
		if pair, ok := pairWithOuter(condition, outer); ok {
			key := plan.Compute(pair.Held.String(), pair.Held)
			group.Firsts, conditions[i] = append(group.Firsts, key), expr.Compare(pair.Op, key.Column.Read(), pair.Streamed)
		}
	}
	return &group, conditions, true
}

// limitEach applies a LIMIT to each set of rows with equal keys.
func limitEach(n *plan.Limit, keys []*expr.Expr) plan.Node {
	input, order := unsorted(n.Input)
	rows, number := numbered(input, keys, order)
	conditions := []*expr.Expr{expr.Compare("<=", number, expr.Integer(n.End()))}
	if n.Offset > 0 {
		conditions = append(conditions, expr.Compare(">", number, expr.Integer(n.Offset)))
	}
	return withColumns(filtered(rows, conditions...), n.Columns())
}

func unsorted(node plan.Node) (plan.Node, []expr.SortKey) {
	if sort, ok := node.(*plan.Sort); ok {
		return sort.Input, sort.Keys
	}
	return node, nil
}
