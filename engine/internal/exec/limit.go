package exec

import (
	"context"
	"errors"
	"math"

	"github.com/binlogsql/binlogsql/engine/internal/plan"
	"github.com/binlogsql/binlogsql/internal/scan"
	"github.com/binlogsql/binlogsql/internal/vector"
)

// limit lets workers search their parts at once. One that finds a row waits until the parts before
// it are done, and so knows the row's number. Rows that are skipped are never decoded.
func (r *run) limit(n *plan.Limit) (*stream, error) {
	end := n.Offset + min(n.Count, math.MaxInt64-n.Offset)
	if n.Count == 0 && n.Found == nil {
		return values(&plan.Values{Output: n.Columns()}), nil
	}
	input, err := r.open(n.Input)
	if err != nil {
		return nil, err
	}
	l := &limiter{Limit: n, end: end}
	if n.Found != nil {
		end = 0
		n.Found(0)
	}
	if input, err = r.inOrder(input, end); err != nil {
		return nil, err
	}
	l.reached, l.reach = context.WithCancel(context.Background())
	s := input.wrap(func(rows scan.Reader) readFunc {
		return func(ctx context.Context, part int, yield yield) error { return l.read(ctx, rows, part, yield) }
	})
	s.span, s.ended = nil, func() bool { return l.reached.Err() != nil || input.ended != nil && input.ended() }
	return s, nil
}

type limiter struct {
	*plan.Limit
	end   int64
	turns turnstile
	// seen counts the input's rows. Only the worker whose turn it is uses it.
	seen int64
	// reached ends once the last row has been given.
	reached context.Context
	reach   func()
}

var errLimitReached = errors.New("the limit is reached")

func (l *limiter) read(outer context.Context, rows scan.Reader, part int, yield yield) error {
	defer l.turns.finish(part)
	if l.reached.Err() != nil {
		return nil
	}
	ctx, stop := context.WithCancel(outer)
	defer stop()
	defer context.AfterFunc(l.reached, stop)()
	err := rows.Read(ctx, part, func(b *vector.Batch) error {
		if err := l.turns.wait(ctx, part); err != nil {
			return err
		}
		return l.pass(b, yield)
	})
	// A failure after the last row that is wanted does not count.
	if err != nil && l.turns.wait(ctx, part) != nil && l.reached.Err() == nil {
		return outer.Err()
	}
	if l.reached.Err() != nil {
		return nil
	}
	return err
}

func (l *limiter) pass(b *vector.Batch, yield yield) error {
	count := int64(len(b.Rows))
	from, to := min(max(l.Offset-l.seen, 0), count), min(max(l.end-l.seen, 0), count)
	if l.seen += count; from < to {
		b.Rows = b.Rows[from:to]
		if err := yield(b); err != nil {
			return err
		}
	}
	switch {
	case l.Found != nil:
		l.Found(l.seen)
	case l.seen >= l.end:
		l.reach()
		return errLimitReached
	}
	return nil
}
