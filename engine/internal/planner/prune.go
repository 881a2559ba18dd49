package planner

import (
	"slices"

	"github.com/binlogsql/binlogsql/engine/internal/expr"
	"github.com/binlogsql/binlogsql/engine/internal/plan"
	"github.com/binlogsql/binlogsql/internal/sqltype"
)

// pruner drops the columns that nothing reads.
type pruner struct {
	*planner
	// shared has the columns that the readers of each spool need.
	shared map[*plan.Spool]plan.Set
}

func (p *planner) pruneAll(node plan.Node, columns []*expr.Column) plan.Node {
	r := pruner{p, map[*plan.Spool]plan.Set{}}
	node = r.withColumns(node, columns)
	roots := []plan.Node{node}
	for _, subquery := range p.subqueries {
		subquery.Plan = r.withColumns(subquery.Plan, subquery.Plan.Columns())
		roots = append(roots, subquery.Plan)
	}
	for _, spool := range spoolsFromTheTop(roots) {
		spool.Input = r.withColumns(spool.Input, r.shared[spool].Within(spool.Input.Columns()))
	}
	return node
}

// spoolsFromTheTop lists the spools under some nodes, each before those that it reads.
func spoolsFromTheTop(roots []plan.Node) (spools []*plan.Spool) {
	var visit func(plan.Node) bool
	visit = func(node plan.Node) bool {
		if shared, ok := node.(*plan.Shared); ok && !slices.Contains(spools, shared.Spool) {
			plan.Contains(shared.Spool.Input, visit)
			spools = append(spools, shared.Spool)
		}
		return false
	}
	for _, root := range roots {
		plan.Contains(root, visit)
	}
	slices.Reverse(spools)
	return spools
}

// withColumns is prune for a node that must give no further columns: its rows are stored, or its columns are matched by position.
func (p pruner) withColumns(node plan.Node, columns []*expr.Column) plan.Node {
	return withColumns(p.prune(node, plan.SetOf(columns)), columns)
}

// prune returns a node that gives at least the needed ones of its columns.
func (p pruner) prune(node plan.Node, needed plan.Set) plan.Node {
	if p.stopped() {
		return node
	}
	switch n := node.(type) {
	case *plan.Scan:
		pruned := p.scan(n, needed)
		p.confirm(pruned)
		return pruned
	case *plan.Shared:
		if p.shared[n.Spool] == nil {
			p.shared[n.Spool] = plan.Set{}
		}
		p.shared[n.Spool].Add(needed.Within(n.Output)...)
		return &plan.Shared{Spool: n.Spool, Output: needed.Within(n.Output)}
	case *plan.Project:
		items := neededItems(n.Items, needed)
		input := p.prune(n.Input, plan.SetOf(expr.Reads(plan.ExprsOf(items)...)))
		if !slices.ContainsFunc(items, func(item plan.Item) bool { return item.Column != item.Expr.Column }) {
			return input
		}
		return projected(input, items)
	case *plan.Group:
		return p.group(n, needed)
	case *plan.Join:
		return p.join(n, needed)
	case *plan.Union:
		return p.union(n, needed)
	case *plan.Recursive:
		return plan.MapInputs(n, func(input plan.Node) plan.Node { return p.withColumns(input, input.Columns()) })
	case *plan.Sort:
		sort := *n
		sort.Input = p.prune(n.Input, withReads(needed, n))
		sort.Dropped = plan.SetOf(needed.Without(sort.Input.Columns()))
		return &sort
	case *plan.Window:
		w := *n
		if w.Calls = slices.DeleteFunc(slices.Clone(n.Calls), func(c plan.WindowCall) bool { return !needed[c.Column] }); len(w.Calls) == 0 {
			return p.prune(n.Input, needed)
		}
		w.Input = p.prune(n.Input, withReads(needed, &w))
		w.Dropped = plan.SetOf(needed.Without(w.Input.Columns()))
		return &w
	}
	return plan.MapInputs(node, func(input plan.Node) plan.Node { return p.prune(input, withReads(needed, node)) })
}

func neededItems(items []plan.Item, needed plan.Set) []plan.Item {
	return slices.DeleteFunc(slices.Clone(items), func(item plan.Item) bool { return !needed[item.Column] })
}

// withReads returns a new set of the needed columns and those that the node's own expressions read.
func withReads(needed plan.Set, node plan.Node) plan.Set {
	more := plan.SetOf(expr.Reads(plan.Exprs(node)...))
	for c := range needed {
		more[c] = true
	}
	return more
}

func (p pruner) scan(n *plan.Scan, needed plan.Set) *plan.Scan {
	narrow, read := *n, withReads(needed, n)
	narrow.Output, narrow.Fields = nil, nil
	for i, c := range n.Output {
		if read[c] {
			narrow.Output, narrow.Fields = append(narrow.Output, c), append(narrow.Fields, n.Fields[i])
		}
	}
	return &narrow
}

func (p pruner) group(n *plan.Group, needed plan.Set) plan.Node {
	group := *n
	group.Firsts = neededItems(n.Firsts, needed)
	group.Aggregates = slices.DeleteFunc(slices.Clone(n.Aggregates), func(a plan.Aggregate) bool { return !needed[a.Column] })
	if len(group.Firsts) == 0 {
		group.Order = nil
	}
	group.Input = p.prune(n.Input, withReads(nil, &group))
	if slices.ContainsFunc(plan.Exprs(&group), (*expr.Expr).IsVolatile) ||
		slices.ContainsFunc(group.Aggregates, func(a plan.Aggregate) bool { return !a.Call.Weighs && a.Call.Distinct == 0 }) {
		return &group
	}
	count := &expr.Column{Name: "rows", Type: sqltype.Int64}
	if input := p.counted(group.Input, count); input != nil {
		group.Input, group.Weight = input, count.Read()
	}
	return &group
}

// counted makes the table under a node give one row for many equal rows, with their number in the column
// count, as the summaries of the logs can. It returns nil if the table has no such counts.
func (p pruner) counted(node plan.Node, count *expr.Column) plan.Node {
	if slices.ContainsFunc(plan.Exprs(node), (*expr.Expr).IsVolatile) {
		return nil
	}
	switch n := node.(type) {
	case *plan.Scan:
		if outline, _ := p.outline(n); outline.Countable && n.Count == nil {
			scan := *n
			scan.Count = count
			return &scan
		}
	case *plan.Filter:
		if input := p.counted(n.Input, count); input != nil {
			return filtered(input, n.Conditions...)
		}
	case *plan.Project:
		if input := p.counted(n.Input, count); input != nil {
			return &plan.Project{Input: input, Items: append(slices.Clip(n.Items), plan.Item{Column: count, Expr: count.Read()})}
		}
	case *plan.Join:
		j := *n
		if j.Left = p.counted(n.Left, count); j.Left != nil && n.Kind != plan.Full {
			return &j
		}
		if j.Left, j.Right = n.Left, p.counted(n.Right, count); j.Right != nil && n.Kind == plan.Inner {
			return &j
		}
	}
	return nil
}

func (p pruner) join(n *plan.Join, needed plan.Set) plan.Node {
	if n.Kind == plan.Mark && !needed[n.Mark] {
		return p.prune(n.Left, needed)
	}
	j, read := *n, withReads(needed, n)
	j.Left = p.withColumns(n.Left, read.Within(n.Left.Columns()))
	if n.Kind <= plan.Full {
		j.Right = p.withColumns(n.Right, read.Within(n.Right.Columns()))
	} else {
		j.Right = p.withColumns(n.Right, withReads(nil, n).Within(n.Right.Columns()))
		// How many rows match makes no difference.
		if fewer := p.counted(j.Right, &expr.Column{Name: "rows", Type: sqltype.Int64}); fewer != nil {
			j.Right, j.HoldsLeft = withColumns(fewer, j.Right.Columns()), false
		}
	}
	if j.HoldsLeft {
		j.Right = p.markRemote(j.Right)
	} else {
		j.Left = p.markRemote(j.Left)
	}
	return &j
}

// markRemote tells the table that a join streams whether long lists of keys are worth sending to it.
func (p pruner) markRemote(node plan.Node) plan.Node {
	switch n := node.(type) {
	case *plan.Scan:
		outline, _ := p.outline(n)
		scan := *n
		scan.Remote = outline.Remote
		return &scan
	case *plan.Filter, *plan.Project:
		return plan.MapInputs(n, p.markRemote)
	}
	return node
}

func (p pruner) union(n *plan.Union, needed plan.Set) plan.Node {
	union := plan.MapInputs(n, func(input plan.Node) plan.Node {
		var columns []*expr.Column
		for i, c := range input.Columns() {
			if needed[n.Output[i]] {
				columns = append(columns, c)
			}
		}
		return p.withColumns(input, columns)
	}).(*plan.Union)
	union.Output = needed.Within(n.Output)
	return union
}
