// Package planner rearranges a query's plan into one that package exec can run, and runs quickly.
// It works in passes over the whole plan:
//
//	lower        turns ROLLUP, INTERSECT and EXCEPT into groups, and subqueries into lateral joins
//	members      has the tables read JSON paths as columns
//	pushDown     moves conditions towards the tables
//	decorrelate  turns lateral joins into plain ones
//	pushDown     runs again, and this time also orders the joins by the tables' row counts
//	simplify     replaces sorts and windows by cheaper operators, and tells operators how few rows are wanted
//	prune        drops unused columns, and asks tables for counts where rows are not needed
package planner

import (
	"slices"

	"github.com/binlogsql/binlogsql/engine/internal/expr"
	"github.com/binlogsql/binlogsql/engine/internal/plan"
	"github.com/binlogsql/binlogsql/internal/scan"
)

// Plan returns a plan that gives the same columns as the query. It is good for one run only.
// After scan.ErrOtherColumns, the query must be lowered again.
func Plan(env *expr.Env, query plan.Node) (plan.Node, error) {
	p := &planner{env: env, estimates: map[plan.Node]estimate{}, outlines: map[*plan.Scan]scan.Outline{}, adopted: map[*plan.Spool]*plan.Spool{}}
	node := p.lower(query)
	for _, pass := range []func(plan.Node) plan.Node{p.members, p.pushDownOnly, p.decorrelate, p.pushDownAndOrder, p.simplify} {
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

// confirm has a table check any guess at its columns, now that the scan's fields and conditions are settled.
func (p *planner) confirm(n *plan.Scan) {
	if table, ok := n.Table.(scan.Guessed); ok && p.err == nil {
		p.fail(table.Confirm(p.env.Context, n.WithoutSubqueries().Request(p.env)))
	}
}

type planner struct {
	env *expr.Env
	// Some parts of the plan hang outside its tree: spools, and subqueries that have one value for all rows.
	// The planner works on copies of those, which it changes in place. adopted maps each of the query's spools to its copy.
	spools     []*plan.Spool
	subqueries []*plan.Subquery
	adopted    map[*plan.Spool]*plan.Spool

	estimates map[plan.Node]estimate
	outlines  map[*plan.Scan]scan.Outline
	// err is the first failure. After a failure, each pass returns its node unfinished.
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
