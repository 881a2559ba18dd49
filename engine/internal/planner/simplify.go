package planner

import (
	"cmp"
	"slices"

	"github.com/binlogsql/binlogsql/engine/internal/expr"
	"github.com/binlogsql/binlogsql/engine/internal/plan"
)

// simplify replaces sorts and windows where a cheaper operator gives the same rows, and tells operators how few rows are wanted.
func (p *planner) simplify(node plan.Node) plan.Node {
	if p.stopped() {
		return node
	}
	switch n := plan.MapInputs(node, p.simplify).(type) {
	case *plan.Sort:
		return p.sorted(n)
	case *plan.Limit:
		if n.Found == nil && n.Count > 0 {
			n.Input = p.withRowLimit(n.Input, n.End())
		}
		return n
	case *plan.Filter:
		return p.firstOfEach(n)
	case *plan.Window:
		return p.joinTotals(n)
	case *plan.Recursive:
		n.Step = p.shareInvariant(n.Step, n.Of)
		return n
	default:
		return n
	}
}

// sorted drops a sort whose input is a table that gives its rows in that order, or in the reverse.
func (p *planner) sorted(n *plan.Sort) plan.Node {
	keys := slices.DeleteFunc(slices.Clone(n.Keys), func(key expr.SortKey) bool { return key.Expr.Op == expr.OpConstant })
	if len(keys) == 0 {
		return n.Input
	}
	var columns []*expr.Column
	for _, key := range keys {
		if key.Expr.Op != expr.OpColumn || key.Descending != keys[0].Descending {
			return n
		}
		columns = append(columns, key.Expr.Column)
	}
	if input := p.inTableOrder(n.Input, columns, keys[0].Descending); input != nil {
		return input
	}
	return n
}

// inTableOrder returns a node whose rows come in the order of some columns without a sort, or nil if there is none.
func (p *planner) inTableOrder(node plan.Node, columns []*expr.Column, backwards bool) plan.Node {
	return withScan(node, columns, func(n *plan.Scan, columns []*expr.Column) bool {
		var places []int
		for _, c := range columns {
			field := n.Fields[slices.Index(n.Output, c)]
			if places = append(places, field.Column); field.Path != nil {
				return false
			}
		}
		isWanted := func(order []int) bool { return slices.Equal(order[:min(len(order), len(places))], places) }
		// The full outline may read summaries, and so is asked for only if it could do better: it may know that a
		// first column, such as the file, has only one value.
		outline := p.briefOutline(n)
		couldDoBetter := outline.Orders == nil || slices.Contains(slices.Concat(outline.Orders...), places[0])
		if couldDoBetter && !slices.ContainsFunc(outline.Orders, isWanted) {
			outline, _ = p.outline(new(*n))
		}
		n.Backwards = backwards
		return slices.ContainsFunc(outline.Orders, isWanted)
	})
}

// withScan returns a copy of a node that is a scan under filters and projections, with that scan changed. change
// gets the scan's columns for some of the node's. The result is nil if there is no such scan, if one of the
// columns is computed, or if change gives false.
func withScan(node plan.Node, columns []*expr.Column, change func(*plan.Scan, []*expr.Column) bool) plan.Node {
	switch n := node.(type) {
	case *plan.Scan:
		if scan := new(*n); change(scan, columns) {
			return scan
		}
		return nil
	case *plan.Project:
		sources, items := slices.Clone(columns), substitutionOf(n.Items)
		for i, c := range columns {
			if sources[i] = items[c].Column; sources[i] == nil {
				return nil
			}
		}
		columns = sources
	case *plan.Filter:
	default:
		return nil
	}
	input := withScan(plan.Inputs(node)[0], columns, change)
	if input == nil {
		return nil
	}
	return plan.MapInputs(node, func(plan.Node) plan.Node { return input })
}

// mayStop tells the scan under a node that only its first rows may be needed: by a sort key, if there is one.
func mayStop(node plan.Node, key *expr.SortKey) plan.Node {
	var columns []*expr.Column
	if key != nil {
		if key.Expr.Op != expr.OpColumn {
			return node
		}
		columns = append(columns, key.Expr.Column)
	}
	return cmp.Or(withScan(node, columns, func(n *plan.Scan, columns []*expr.Column) bool {
		if n.MayStop = true; key != nil {
			n.SortedBy = &expr.SortKey{Expr: columns[0].Read(), Descending: key.Descending}
		}
		return true
	}), node)
}

// withRowLimit returns a node that has the same first rows, up to that number. Any later rows may be wrong or missing.
func (p *planner) withRowLimit(node plan.Node, rows int64) plan.Node {
	switch n := node.(type) {
	case *plan.Project, *plan.Union:
		return plan.MapInputs(n, func(input plan.Node) plan.Node { return p.withRowLimit(input, rows) })
	case *plan.Scan, *plan.Filter:
		return mayStop(n, nil)
	case *plan.Sort:
		sort := *n
		sort.Wanted, sort.Input = rows, mayStop(n.Input, &n.Keys[0])
		return &sort
	case *plan.Group:
		if group := *n; len(n.Aggregates) == 0 && len(n.Order) == 0 {
			group.Wanted = rows
			return &group
		}
	case *plan.Window:
		if w := *n; len(n.Partition) == 0 && !slices.ContainsFunc(n.Calls, func(c plan.WindowCall) bool { return !c.Call.LooksOnlyBack() }) &&
			!slices.ContainsFunc(plan.Exprs(n), (*expr.Expr).IsVolatile) {
			w.Input = &plan.Limit{Input: p.withRowLimit(p.sorted(&plan.Sort{Input: n.Input, Keys: n.Order}), rows), Count: rows}
			return &w
		}
	}
	return node
}

// firstOfEach turns ROW_NUMBER() OVER (PARTITION BY … ORDER BY …) = 1 into a grouping, which needs no sort, and holds one row for each key.
func (p *planner) firstOfEach(n *plan.Filter) plan.Node {
	w, ok := n.Input.(*plan.Window)
	if !ok || len(w.Calls) != 1 || w.Calls[0].Call.Name != "row_number" || len(w.Partition) == 0 {
		return n
	}
	number := w.Calls[0].Column
	if !slices.ContainsFunc(n.Conditions, func(e *expr.Expr) bool { return p.allowsAtMostOne(e, number) }) {
		return n
	}
	group := &plan.Group{Input: w.Input, Keys: w.Partition, Order: w.Order, Firsts: plan.Pass(w.Input.Columns())}
	one := expr.Integer(1)
	one.Type = number.Type
	return filtered(plan.Extend(group, plan.Item{Column: number, Expr: one}), n.Conditions...)
}

func (p *planner) allowsAtMostOne(condition *expr.Expr, number *expr.Column) bool {
	implied := p.env.Implied(condition)
	if len(implied) != 1 || implied[0].Column != number {
		return false
	}
	for _, r := range implied[0].Ranges {
		if most := uint64(r.High.Word); r.High.IsNull() || most > 2 || most == 2 && !r.ExcludesHigh {
			return false
		}
	}
	return true
}

// joinTotals computes aggregates OVER () by reading the input a second time, and joins the totals to the
// rows. A window would have to keep all the rows until the totals were known.
func (p *planner) joinTotals(n *plan.Window) plan.Node {
	if len(n.Partition)+len(n.Order) > 0 || !p.isRepeatable(n.Input) || slices.ContainsFunc(plan.Exprs(n), (*expr.Expr).IsVolatile) {
		return n
	}
	totals := &plan.Group{Input: n.Input}
	for _, c := range n.Calls {
		call := c.Call.Whole(false)
		if call == nil {
			return n
		}
		totals.Aggregates = append(totals.Aggregates, plan.Aggregate{Column: c.Column, Call: call})
	}
	return &plan.Join{Left: n.Input, Right: totals}
}

// isRepeatable tells whether a node's rows are better read twice than kept.
func (p *planner) isRepeatable(node plan.Node) bool {
	switch n := node.(type) {
	case *plan.Scan:
		outline, _ := p.outline(n)
		return outline.Repeatable
	case *plan.Project, *plan.Filter:
		return !slices.ContainsFunc(plan.Exprs(n), (*expr.Expr).IsVolatile) && p.isRepeatable(plan.Inputs(n)[0])
	}
	return false
}

// shareInvariant keeps each round of a recursion from computing again what does not change.
func (p *planner) shareInvariant(node plan.Node, of *plan.Recursion) plan.Node {
	if !plan.ReadsPreviousRound(node, of) {
		return p.share(node)
	}
	return plan.MapInputs(node, func(input plan.Node) plan.Node { return p.shareInvariant(input, of) })
}
