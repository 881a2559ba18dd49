// Package planner rearranges a query's plan into one that package exec can run, and runs quickly.
// It works in passes over the whole plan:
//
//	lower        turns ROLLUP, INTERSECT and EXCEPT into groups, and subqueries into lateral joins
//	members      reads JSON paths straight from the tables
//	place        moves conditions down
//	decorrelate  turns lateral joins into plain ones
//	place        again, and now orders the joins by the tables' counts
//	shorten      spares sorts and windows, and tells operators how few rows are wanted
//	prune        drops unused columns, and has tables count where that is enough
package planner

import (
	"slices"

	"github.com/binlogsql/binlogsql/engine/internal/expr"
	"github.com/binlogsql/binlogsql/engine/internal/plan"
	"github.com/binlogsql/binlogsql/internal/scan"
)

// Plan returns a plan that gives the same columns as a query, and serves for one run.
func Plan(env *expr.Env, query plan.Node) (plan.Node, error) {
	p := &planner{env: env, estimates: map[plan.Node]estimate{}, outlines: map[*plan.Scan]scan.Outline{}, adopted: map[*plan.Spool]*plan.Spool{}}
	node := p.lower(query)
	for _, pass := range []func(plan.Node) plan.Node{p.members, p.placeOnly, p.decorrelate, p.placeAndOrder, p.shorten} {
		// A pass may add spools, whose inputs it has already seen.
		for _, spool := range slices.Clone(p.spools) {
			spool.Input = pass(spool.Input)
		}
		for _, subquery := range p.subqueries {
			subquery.Plan = pass(subquery.Plan)
		}
		if node = pass(node); p.stopped() {
			return nil, p.err
		}
	}
	node = p.pruneAll(node, query.Columns())
	return node, p.err
}

type planner struct {
	env *expr.Env
	// The plan has branches apart from its own tree: spools, and subqueries that have one value for all
	// rows. These are the planner's own, so it changes them in place. Adopted has its copies of the query's spools.
	spools     []*plan.Spool
	subqueries []*plan.Subquery
	adopted    map[*plan.Spool]*plan.Spool

	estimates map[plan.Node]estimate
	outlines  map[*plan.Scan]scan.Outline
	// err is the first failure. After one, passes return whatever is at hand.
	err error
}

func (p *planner) fail(err error) {
	if p.err == nil {
		p.err = err
	}
}

func (p *planner) stopped() bool {
	p.fail(p.env.Context.Err())
	return p.err != nil
}

// share returns a node that can stand in several places, and whose rows are computed once.
func (p *planner) share(node plan.Node) plan.Node {
	if _, shared := node.(*plan.Shared); shared {
		return node
	}
	p.spools = append(p.spools, &plan.Spool{Input: node})
	return &plan.Shared{Spool: p.spools[len(p.spools)-1], Output: node.Columns()}
}

// exactly returns a node that gives just these of its input's columns, in this order.
func exactly(node plan.Node, columns []*expr.Column) plan.Node {
	if slices.Equal(node.Columns(), columns) {
		return node
	}
	return projected(node, plan.Pass(columns))
}

// projected is a Project, which takes in one beneath it if either only picks and renames columns.
func projected(input plan.Node, items []plan.Item) plan.Node {
	below, ok := input.(*plan.Project)
	if !ok || !onlyColumns(below.Items) && (!onlyColumns(items) || len(expr.Reads(plan.ExprsOf(items)...)) < len(items)) {
		return &plan.Project{Input: input, Items: items}
	}
	return plan.MapExprs(&plan.Project{Input: below.Input, Items: items}, substitutionOf(below.Items).apply)
}

func onlyColumns(items []plan.Item) bool {
	return !slices.ContainsFunc(items, func(item plan.Item) bool { return item.Expr.Op != expr.OpColumn })
}

func filtered(input plan.Node, conditions ...*expr.Expr) plan.Node {
	if len(conditions) == 0 {
		return input
	}
	return &plan.Filter{Input: input, Conditions: conditions}
}

// copies returns new columns like the given ones.
func copies(columns []*expr.Column) []*expr.Column {
	fresh := make([]*expr.Column, len(columns))
	for i, c := range columns {
		fresh[i] = new(*c)
	}
	return fresh
}

// renaming returns items that give each of some columns as another.
func renaming(from, to []*expr.Column) []plan.Item {
	items := make([]plan.Item, len(from))
	for i := range from {
		items[i] = plan.Item{Column: to[i], Expr: from[i].Read()}
	}
	return items
}

// substitution replaces columns by expressions.
type substitution map[*expr.Column]*expr.Expr

func substitutionOf(items []plan.Item) substitution {
	s := make(substitution, len(items))
	for _, item := range items {
		s[item.Column] = item.Expr
	}
	return s
}

func (s substitution) apply(e *expr.Expr) *expr.Expr {
	return e.Replace(func(part *expr.Expr) *expr.Expr { return s[part.Column] })
}

// throughout changes each expression in and below a node.
func throughout(node plan.Node, change func(*expr.Expr) *expr.Expr) plan.Node {
	return plan.MapExprs(plan.MapInputs(node, func(input plan.Node) plan.Node { return throughout(input, change) }), change)
}

// take removes and returns the conditions that pass a test. It leaves the list's memory as it is.
func take(conditions *[]*expr.Expr, test func(*expr.Expr) bool) (taken []*expr.Expr) {
	var left []*expr.Expr
	for _, c := range *conditions {
		if test(c) {
			taken = append(taken, c)
		} else {
			left = append(left, c)
		}
	}
	*conditions = left
	return taken
}

// conjuncts splits conditions at their ANDs, and drops those that are always true.
func conjuncts(conditions []*expr.Expr) (all []*expr.Expr) {
	for _, condition := range conditions {
		all = append(all, expr.Conjuncts(condition)...)
	}
	return slices.DeleteFunc(all, func(e *expr.Expr) bool { return e.Op == expr.OpConstant && !e.Value.IsNull() && e.Value.Word != 0 })
}

func isLateral(j *plan.Join) bool {
	left := plan.SetOf(j.Left.Columns())
	return slices.ContainsFunc(plan.OuterReads(j.Right), func(c *expr.Column) bool { return left[c] })
}
