package exec

import (
	"context"
	"slices"

	"github.com/binlogsql/binlogsql/engine/internal/expr"
	"github.com/binlogsql/binlogsql/engine/internal/plan"
	"github.com/binlogsql/binlogsql/internal/sqltype"
	"github.com/binlogsql/binlogsql/internal/vector"
)

func filter(input *stream, conditions []*expr.Expr) *stream {
	if len(conditions) == 0 {
		return input
	}
	places := plan.Places(input.columns)
	return input.through(input.columns, func() step {
		p := newPredicate(conditions, places)
		return func(ctx context.Context, b *vector.Batch, yield yield) error {
			if err := p.narrow(b); err != nil {
				return err
			}
			if len(b.Rows) == 0 {
				return ctx.Err()
			}
			return yield(b)
		}
	})
}

// predicate tests a list of conditions, each only on the rows that passed the earlier ones. Each worker has its own.
type predicate struct {
	evaluators []expr.Evaluator
	// rowByRow is set if a condition can compute very long values, of which a whole batch might not fit in memory.
	rowByRow bool
	kept     []int32
}

func newPredicate(conditions []*expr.Expr, places map[*expr.Column]int) *predicate {
	return &predicate{evaluators: compile(conditions, places), rowByRow: slices.ContainsFunc(conditions, amplifies)}
}

// narrow shortens a batch's selection to the rows that meet all the conditions.
func (p *predicate) narrow(b *vector.Batch) error {
	p.kept = resized(p.kept, len(b.Rows))
	for _, evaluator := range p.evaluators {
		if len(b.Rows) == 0 {
			break
		}
		if err := p.test(evaluator, b); err != nil {
			return err
		}
	}
	return nil
}

func (p *predicate) test(evaluator expr.Evaluator, b *vector.Batch) error {
	kept, atOnce := p.kept, len(b.Rows)
	if p.rowByRow {
		// The batch's selection may lie in p.kept, and must stay whole while later rows load their columns.
		kept, atOnce = make([]int32, len(b.Rows)), 1
	}
	count := 0
	for rows := range slices.Chunk(b.Rows, atOnce) {
		truth, err := evaluator.Eval(b, rows)
		if err != nil {
			return err
		}
		count += keepTrue(kept[count:], truth, rows)
	}
	b.Rows = kept[:count]
	return nil
}

// keepTrue copies to dst the rows whose truth value is neither 0 nor NULL, and returns their number. Dst may be rows.
func keepTrue(dst []int32, truth *vector.Vector, rows []int32) (count int) {
	words, tags := truth.Words, truth.Tags[:len(truth.Words)]
	for _, row := range rows {
		// The processor could not predict a branch here.
		dst[count] = row
		count += oneIf(words[row] != 0) & oneIf(tags[row] != sqltype.Missing)
	}
	return count
}

func oneIf(holds bool) int {
	if holds {
		return 1
	}
	return 0
}
