package planner

import (
	"slices"

	"github.com/binlogsql/binlogsql/engine/internal/expr"
	"github.com/binlogsql/binlogsql/engine/internal/plan"
)

// inner orders a tree of inner joins greedily. It starts from the smallest input. At each step it takes the
// inputs that are best linked to those joined so far, joins the smallest of them, and holds the smaller side.
func (p pusher) inner(j *plan.Join, where []*expr.Expr) plan.Node {
	inputs, conditions := flatten(j)
	conditions = append(conditions, where...)
	for i, input := range inputs {
		inputs[i] = p.pushDown(input, extractFor(&conditions, input.Columns()))
	}
	// Among inputs of equal size the last is held, so that the rows come in the order of the first.
	slices.Reverse(inputs)
	joined := p.takeSmallest(&inputs, func(plan.Node) int { return 0 })
	for len(inputs) > 0 && !p.stopped() {
		own := plan.SetOf(joined.Columns())
		next := p.takeSmallest(&inputs, func(input plan.Node) int { return linkage(conditions, own, input) })
		step := &plan.Join{Left: next, Right: joined, Conditions: extractFor(&conditions, joined.Columns(), next.Columns())}
		step.HoldsLeft = p.holdsLeft(step)
		joined = step
	}
	return filtered(joined, conditions...)
}

// flatten lists the inputs and conditions of a tree of inner joins.
func flatten(node plan.Node) (inputs []plan.Node, conditions []*expr.Expr) {
	switch n := node.(type) {
	case *plan.Filter:
		if !slices.ContainsFunc(n.Conditions, (*expr.Expr).IsVolatile) {
			inputs, conditions = flatten(n.Input)
			return inputs, append(conditions, conjuncts(n.Conditions)...)
		}
	case *plan.Join:
		if n.Kind == plan.Inner {
			inputs, conditions = flatten(n.Left)
			moreInputs, moreConditions := flatten(n.Right)
			return append(inputs, moreInputs...), slices.Concat(conditions, moreConditions, conjuncts(n.Conditions))
		}
	}
	return []plan.Node{node}, nil
}

// takeSmallest removes and returns the smallest of the inputs that score highest.
func (p *planner) takeSmallest(inputs *[]plan.Node, score func(plan.Node) int) plan.Node {
	best, bestScore := 0, -1
	for i, input := range *inputs {
		if s := score(input); s > bestScore || s == bestScore && p.cost(input) < p.cost((*inputs)[best]) {
			best, bestScore = i, s
		}
	}
	taken := (*inputs)[best]
	*inputs = slices.Delete(*inputs, best, best+1)
	return taken
}

// linkage scores an input as the next to join: a key beats any other condition, which beats none.
func linkage(conditions []*expr.Expr, joined plan.Set, input plan.Node) int {
	own := plan.SetOf(input.Columns())
	linking := extract(&conditions, func(e *expr.Expr) bool {
		return own.Touches(e) && !e.Contains(func(part *expr.Expr) bool {
			return part.Op == expr.OpColumn && !own[part.Column] && !joined[part.Column]
		})
	})
	if match := plan.MatchOf(linking, joined, own); match.Keys != nil || match.Alternatives != nil {
		return 2
	}
	return min(len(linking), 1)
}

// holdsLeft tells whether a join should hold its left side, and stream the right.
func (p *planner) holdsLeft(j *plan.Join) bool {
	left, right := p.cost(j.Left), p.cost(j.Right)
	switch {
	case j.Kind == plan.Inner:
		return left < right
	case right < fewRows && !p.estimate(j.Right).remote:
		return false // It matters little, and the rows keep the left's order.
	case j.Kind == plan.Left || j.Kind == plan.Full:
		return 2*left < right
	}
	// Holding the right, one match settles a row. Holding the left, each pair with equal keys may need a test.
	return 2*left < right && (left < fewRows || len(j.Match().Residual) == 0)
}
