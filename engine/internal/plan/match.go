package plan

import (
	"slices"

	"github.com/binlogsql/binlogsql/engine/internal/expr"
)

// Match is a join's conditions, sorted by how a hash join can use them.
type Match struct {
	// Keys are equalities that every matching pair meets.
	Keys []Pair
	// Alternatives come from an OR: every matching pair meets all the equalities of at least one.
	Alternatives [][]Pair
	// Bounds are at most two inequalities. There are none beside Alternatives.
	Bounds []Pair
	// Residual are the conditions that must still be tested on each pair.
	Residual []*expr.Expr
}

// Pair is a comparison of an expression of the held side, on the left of Op, with one of the streamed side.
type Pair struct {
	Held     *expr.Expr
	Op       string
	Streamed *expr.Expr
	// condition is the comparison as it was written.
	condition *expr.Expr
}

// OfHeld returns the held side's operand.
func (p Pair) OfHeld() *expr.Expr { return p.Held }

// OfStreamed returns the streamed side's operand.
func (p Pair) OfStreamed() *expr.Expr { return p.Streamed }

// IsEquality tells whether Op is = or <=>.
func (p Pair) IsEquality() bool { return p.Op == "=" || p.Op == "<=>" }

// Sides returns the side of a join that is held in a hash table, and the one that is streamed past it.
func (n *Join) Sides() (held, streamed Node) {
	if n.HoldsLeft {
		return n.Left, n.Right
	}
	return n.Right, n.Left
}

// Match sorts the join's conditions.
func (n *Join) Match() Match {
	held, streamed := n.Sides()
	m := MatchOf(n.Conditions, SetOf(held.Columns()), SetOf(streamed.Columns()))
	var keys []*expr.Expr
	for _, pair := range m.Keys {
		keys = append(keys, pair.Held)
	}
	if len(m.Bounds) > 0 && isUnique(held, keys) {
		// With one row for each key there is nothing to search, and a plain test is quicker.
		for _, bound := range m.Bounds {
			m.Residual = append(m.Residual, bound.condition)
		}
		m.Bounds = nil
	}
	return m
}

// isUnique tells whether a node is known to have at most one row for any values of some expressions.
func isUnique(node Node, exprs []*expr.Expr) bool {
	onInput := func(items []Item) (read []*expr.Expr) {
		for _, item := range items {
			if slices.ContainsFunc(exprs, func(e *expr.Expr) bool { return e.Column == item.Column }) {
				read = append(read, item.Expr)
			}
		}
		return read
	}
	switch n := node.(type) {
	case *Filter:
		return isUnique(n.Input, exprs)
	case *Project:
		return isUnique(n.Input, onInput(n.Items))
	case *Group:
		given := onInput(n.Firsts)
		return !slices.ContainsFunc(n.Keys, func(key *expr.Expr) bool {
			return !slices.ContainsFunc(given, func(e *expr.Expr) bool { return expr.Equal(e, key) })
		})
	}
	return false
}

// MatchOf sorts conditions on the columns of two sides.
func MatchOf(conditions []*expr.Expr, held, streamed Set) (m Match) {
	var others []*expr.Expr
	for _, condition := range conditions {
		if pair, ok := PairOf(condition, held, streamed); ok && pair.IsEquality() {
			m.Keys = append(m.Keys, pair)
			continue
		}
		exact := false
		if m.Alternatives == nil {
			m.Alternatives, exact = alternativesOf(condition, held, streamed)
		}
		if !exact {
			others = append(others, condition)
		}
	}
	for _, condition := range others {
		if pair, ok := PairOf(condition, held, streamed); ok && m.Alternatives == nil && len(m.Bounds) < 2 {
			m.Bounds = append(m.Bounds, pair)
		} else {
			m.Residual = append(m.Residual, condition)
		}
	}
	return m
}

// mostAlternatives bounds the hash tables of one join.
const mostAlternatives = 16

// alternativesOf gives the equalities in each branch of an OR, if each has some. They are exact if there is nothing else.
func alternativesOf(condition *expr.Expr, held, streamed Set) (alternatives [][]Pair, exact bool) {
	branches := expr.Disjuncts(condition)
	if len(branches) < 2 || len(branches) > mostAlternatives {
		return nil, false
	}
	exact = true
	for _, branch := range branches {
		var keys []Pair
		for _, conjunct := range expr.Conjuncts(branch) {
			if pair, ok := PairOf(conjunct, held, streamed); ok && pair.IsEquality() {
				keys = append(keys, pair)
			} else {
				exact = false
			}
		}
		if keys == nil {
			return nil, false
		}
		alternatives = append(alternatives, keys)
	}
	return alternatives, exact
}

var mirrored = map[string]string{"=": "=", "<=>": "<=>", "<": ">", "<=": ">=", ">": "<", ">=": "<="}

// PairOf recognises a comparison that has one side's columns in one operand, and the other's in the other.
func PairOf(condition *expr.Expr, held, streamed Set) (Pair, bool) {
	c, ok := condition.Comparison()
	of := func(side Set, e *expr.Expr) bool { return side.Touches(e) && side.Covers(e) }
	switch {
	case !ok || condition.IsVolatile():
	case of(held, c.Left) && of(streamed, c.Right):
		return Pair{c.Left, c.Op, c.Right, condition}, true
	case of(held, c.Right) && of(streamed, c.Left):
		return Pair{c.Right, mirrored[c.Op], c.Left, condition}, true
	}
	return Pair{}, false
}
