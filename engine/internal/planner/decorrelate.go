package planner

import (
	"slices"

	"github.com/binlogsql/binlogsql/engine/internal/expr"
	"github.com/binlogsql/binlogsql/engine/internal/plan"
)

// decorrelate turns each lateral join into plain ones, the outermost first, so that no subquery runs once for each row.
//
// Mostly the right side reads the left only in conditions, which can be lifted out of it to become the
// join's. Otherwise it is computed once for all the left's different values; see domain.
func (p *planner) decorrelate(node plan.Node) plan.Node {
	j, ok := node.(*plan.Join)
	if p.stopped() {
		return node
	}
	if !ok || !isLateral(j) {
		return plan.MapInputs(node, p.decorrelate)
	}
	left := p.decorrelate(j.Left)
	if expanded, ok := expandEach(j, left); ok {
		return exactly(expanded, j.Columns())
	}
	outer := plan.SetOf(left.Columns())
	if joined, ok := p.joinAggregates(j, left, outer); ok {
		return exactly(joined, j.Columns())
	}
	plain := *j
	if right, conditions, ok := lift(j.Right, outer); ok {
		plain.Left, plain.Right, plain.Conditions = left, p.decorrelate(right), slices.Concat(conditions, j.Conditions)
		return exactly(&plain, j.Columns())
	}
	d := p.newDomain(left, plan.OuterReads(j.Right))
	right, values := d.evaluate(j.Right)
	plain.Left, plain.Right, plain.Conditions = d.left, p.decorrelate(right), slices.Concat(d.identical(values), j.Conditions)
	return exactly(&plain, j.Columns())
}

// expandEach runs a table function, such as JSON_TABLE, on each row as it comes.
func expandEach(j *plan.Join, left plan.Node) (plan.Node, bool) {
	switch right := j.Right.(type) {
	case *plan.Expand:
		if !isOneRow(right.Input) || j.Kind != plan.Inner && (j.Kind != plan.Left || len(j.Conditions) > 0) {
			return nil, false
		}
		expand := *right
		expand.Input, expand.Outer = left, j.Kind == plan.Left
		return filtered(&expand, j.Conditions...), true
	case *plan.Filter:
		return expandEach(&plan.Join{Kind: j.Kind, Right: right.Input, Conditions: slices.Concat(right.Conditions, j.Conditions)}, left)
	case *plan.Project:
		if j.Kind != plan.Inner && (!onlyColumns(right.Items) || len(j.Conditions) > 0 || slices.ContainsFunc(plan.Exprs(right), plan.SetOf(left.Columns()).Touches)) {
			return nil, false
		}
		if expanded, ok := expandEach(&plan.Join{Kind: j.Kind, Right: right.Input}, left); ok {
			return filtered(&plan.Project{Input: expanded, Items: append(plan.Pass(left.Columns()), right.Items...)}, j.Conditions...), true
		}
	}
	return nil, false
}

func readsAny(node plan.Node, outer plan.Set) bool {
	return slices.ContainsFunc(plan.OuterReads(node), func(c *expr.Column) bool { return outer[c] })
}

// lift takes the conditions that read outer columns out of a node. The node that it returns also gives the columns that they read.
func lift(node plan.Node, outer plan.Set) (_ plan.Node, conditions []*expr.Expr, ok bool) {
	if !readsAny(node, outer) {
		return node, nil, true
	}
	switch n := node.(type) {
	case *plan.Filter:
		input, conditions, ok := lift(n.Input, outer)
		own := slices.Clone(n.Conditions)
		conditions = append(conditions, take(&own, outer.Touches)...)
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
	return &j, slices.Concat(conditions, more, take(&j.Conditions, outer.Touches)), ok
}

// innerKeys gives the inner operand of each condition, if all are equalities with outer expressions or read only outer columns.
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

// pairWithOuter recognises a comparison of an inner expression, which it calls held, with an outer one.
func pairWithOuter(condition *expr.Expr, outer plan.Set) (plan.Pair, bool) {
	return plan.PairOf(condition, plan.SetOf(outer.Without(expr.Reads(condition))), outer)
}

// liftFromGroup also groups by what the conditions compare with outer values.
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
	conditions := []*expr.Expr{expr.Compare("<=", number, expr.Integer(endOf(n)))}
	if n.Offset > 0 {
		conditions = append(conditions, expr.Compare(">", number, expr.Integer(n.Offset)))
	}
	return exactly(filtered(rows, conditions...), n.Columns())
}

func unsorted(node plan.Node) (plan.Node, []expr.SortKey) {
	if sort, ok := node.(*plan.Sort); ok {
		return sort.Input, sort.Keys
	}
	return node, nil
}

// joinAggregates deals with a right side that aggregates without GROUP BY, and so has exactly one row. It
// groups by the keys that the left is compared with, and gives rows without a group the aggregates of no rows.
func (p *planner) joinAggregates(j *plan.Join, left plan.Node, outer plan.Set) (plan.Node, bool) {
	if j.Kind > plan.Left || len(j.Conditions) > 0 {
		return nil, false
	}
	switch right := j.Right.(type) {
	case *plan.Project:
		joined, ok := p.joinAggregates(&plan.Join{Kind: j.Kind, Right: right.Input}, left, outer)
		return &plan.Project{Input: joined, Items: append(plan.Pass(left.Columns()), right.Items...)}, ok
	case *plan.Group:
		if len(right.Keys) > 0 || slices.ContainsFunc(plan.Exprs(right), func(e *expr.Expr) bool { return outer.Touches(e) || e.IsVolatile() }) {
			return nil, false
		}
		input, conditions, ok := lift(right.Input, outer)
		if !ok {
			return nil, false
		}
		group := *right
		group.Input = input
		grouped, conditions, ok := liftFromGroup(&group, conditions, outer)
		if !ok {
			return nil, false
		}
		return joinGroups(left, p.decorrelate(grouped), conditions, right), true
	}
	return nil, false
}

// joinGroups gives each left row the columns of an ungrouped aggregation, from the group that the conditions find or else for no rows.
func joinGroups(left, groups plan.Node, conditions []*expr.Expr, of *plan.Group) plan.Node {
	found := plan.Compute("found", expr.Bool(true))
	columns := groups.Columns()
	// The aggregation's own columns are made anew above the join.
	renamed := copies(columns)
	names := substitutionOf(renaming(renamed, columns))
	join := plan.MapExprs(&plan.Join{
		Kind: plan.Left, Left: left, Right: &plan.Project{Input: groups, Items: append(renaming(columns, renamed), found)}, Conditions: conditions,
	}, names.apply)
	items := plan.Pass(left.Columns())
	for i, empty := range of.OfNoRows() {
		column := of.Columns()[i]
		value := names[column]
		if empty.Op != expr.OpConstant || !empty.Value.IsNull() {
			value = expr.Case(column.Type, expr.IsNull(found.Column.Read()), empty, value)
		}
		items = append(items, plan.Item{Column: column, Expr: value})
	}
	return &plan.Project{Input: join, Items: items}
}
