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
		s := newSieve(conditions, places)
		return func(ctx context.Context, b *vector.Batch, yield yield) error {
			if err := s.narrow(b); err != nil {
				return err
			}
			if len(b.Rows) == 0 {
				return ctx.Err()
			}
			return yield(b)
		}
	})
}

// sieve tests conditions, each on the rows that those before it have left. Each worker has its own.
type sieve struct {
	evaluators []expr.Evaluator
	rowByRow   bool
	kept       []int32
}

func newSieve(conditions []*expr.Expr, places map[*expr.Column]int) *sieve {
	return &sieve{evaluators: compile(conditions, places), rowByRow: slices.ContainsFunc(conditions, amplifies)}
}

// narrow shortens a batch's selection to the rows that meet all the conditions.
func (s *sieve) narrow(b *vector.Batch) error {
	s.kept = resized(s.kept, len(b.Rows))
	for _, evaluator := range s.evaluators {
		if len(b.Rows) == 0 {
			break
		}
		if err := s.test(evaluator, b); err != nil {
			return err
		}
	}
	return nil
}

func (s *sieve) test(evaluator expr.Evaluator, b *vector.Batch) error {
	kept, atOnce := s.kept, len(b.Rows)
	if s.rowByRow {
		// The selection may be in s.kept, and columns can still be loaded for it.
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

// keepTrue copies the rows that are neither 0 nor NULL, and counts them. Dst may be rows.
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
