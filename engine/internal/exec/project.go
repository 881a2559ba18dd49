package exec

import (
	"context"
	"slices"

	"github.com/binlogsql/binlogsql/engine/internal/expr"
	"github.com/binlogsql/binlogsql/engine/internal/plan"
	"github.com/binlogsql/binlogsql/internal/vector"
)

// project computes nothing itself: a column is evaluated when a later step asks for it, for the rows that are then left.
func project(input *stream, items []plan.Item) *stream {
	places, exprs := plan.Places(input.columns), plan.ExprsOf(items)
	rowByRow := slices.ContainsFunc(exprs, amplifies)
	s := input.through(plan.ColumnsOf(items), func() step {
		var in *vector.Batch
		evaluators := compile(exprs, places)
		out := &vector.Batch{Load: func(column int, rows []int32) (*vector.Vector, error) {
			if !rowByRow {
				in.Rows = rows
			}
			return evaluators[column].Eval(in, rows)
		}}
		pass := func(rows []int32, yield yield) error {
			out.Reset(in.Size)
			out.Rows, out.Ranks = rows, in.Ranks
			return yield(out)
		}
		return func(_ context.Context, b *vector.Batch, yield yield) error {
			if in = b; !rowByRow {
				return pass(in.Rows, yield)
			}
			for row := range slices.Chunk(in.Rows, 1) {
				if err := pass(row, yield); err != nil {
					return err
				}
			}
			return nil
		}
	})
	if input.span != nil {
		s.span = func(part int, column *expr.Column) (least, most int64, known bool) {
			if at := slices.Index(s.columns, column); at >= 0 && exprs[at].Op == expr.OpColumn {
				return input.span(part, exprs[at].Column)
			}
			return 0, 0, false
		}
	}
	return s
}

// amplifies tells whether an expression can give values far longer than its inputs, as REPEAT can.
func amplifies(e *expr.Expr) bool {
	// The operator above may copy a constant for each row, as into a key.
	return e.IsLongConstant() || e.Contains(func(part *expr.Expr) bool { return part.Amplifies })
}

func compile(exprs []*expr.Expr, places map[*expr.Column]int) []expr.Evaluator {
	evaluators := make([]expr.Evaluator, len(exprs))
	for i, e := range exprs {
		evaluators[i] = e.Compile(places)
	}
	return evaluators
}

// inputs collects the expressions that an operator needs, so that one projection before it computes each of them once.
type inputs struct{ items []plan.Item }

// place returns the index of an expression among the projection's columns, and adds it if it is new.
func (in *inputs) place(e *expr.Expr) int {
	if at := slices.IndexFunc(in.items, func(item plan.Item) bool { return expr.Equal(item.Expr, e) }); at >= 0 {
		return at
	}
	item := plan.Item{Column: e.Column, Expr: e}
	if e.Op != expr.OpColumn {
		item = plan.Compute("", e)
	}
	in.items = append(in.items, item)
	return len(in.items) - 1
}

func (in *inputs) places(exprs []*expr.Expr) []int {
	places := make([]int, len(exprs))
	for i, e := range exprs {
		places[i] = in.place(e)
	}
	return places
}
