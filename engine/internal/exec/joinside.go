package exec

import (
	"slices"

	"github.com/binlogsql/binlogsql/engine/internal/expr"
	"github.com/binlogsql/binlogsql/engine/internal/plan"
)

// side describes the batches of one side of a join.
type side struct {
	inputs
	// own is the number of the side's own columns.
	own int
	// keys has a key for each hash table. With an OR there is a table for each branch, on the common
	// equalities and those of the branch. Otherwise there is one table, on the common equalities.
	keys   []key
	common key
	bounds []key
	// required are the expressions that leave a row without a match if they are NULL.
	required []*expr.Expr
}

func newSide(node plan.Node, match plan.Match, operand func(plan.Pair) *expr.Expr) side {
	s := side{inputs: inputs{plan.Pass(node.Columns())}, own: len(node.Columns())}
	keyOf := func(pairs []plan.Pair) key {
		var members []expr.SortKey
		for _, p := range pairs {
			members = append(members, expr.SortKey{Expr: operand(p)})
		}
		return s.key(members, forEquality)
	}
	s.common = keyOf(match.Keys)
	for _, alternative := range match.Alternatives {
		s.keys = append(s.keys, keyOf(slices.Concat(match.Keys, alternative)))
	}
	if s.keys == nil {
		s.keys = []key{s.common}
	}
	for _, bound := range match.Bounds {
		// With < the keys are descending, so that every bound asks for held keys that are the greater.
		s.bounds = append(s.bounds, s.key([]expr.SortKey{{Expr: operand(bound), Descending: bound.Op[0] == '<'}}, forOrder))
	}
	s.require(slices.Concat(match.Keys, match.Bounds), operand)
	return s
}

func (s *side) require(pairs []plan.Pair, operand func(plan.Pair) *expr.Expr) {
	for _, p := range pairs {
		if p.Op != "<=>" {
			s.required = append(s.required, operand(p))
		}
	}
}

// only returns a copy of the side that joins on the keys of one branch of an OR. Its columns stay the same.
func (s side) only(alternative int, keys []plan.Pair, operand func(plan.Pair) *expr.Expr) side {
	s.keys, s.common = s.keys[alternative:alternative+1], s.keys[alternative]
	s.require(keys, operand)
	return s
}

// prepared adds the columns that the join keys read. Unless keepsAll is set, it drops the rows whose NULL key can match nothing.
func (s *side) prepared(rows *stream, keepsAll bool) *stream {
	if rows = project(rows, s.items); keepsAll {
		return rows
	}
	return s.withoutNulls(rows)
}

func (s *side) withoutNulls(rows *stream) *stream {
	var conditions []*expr.Expr
	for _, e := range s.required {
		conditions = append(conditions, expr.Not(expr.IsNull(rows.columns[s.place(e)].Read())))
	}
	return filter(rows, conditions)
}
