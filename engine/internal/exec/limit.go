package exec

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"sync/atomic"

	"github.com/binlogsql/binlogsql/engine/internal/plan"
	"github.com/binlogsql/binlogsql/internal/scan"
	"github.com/binlogsql/binlogsql/internal/spill"
	"github.com/binlogsql/binlogsql/internal/vector"
)

// limit lets all workers search their parts at the same time. A row's number is known only once the parts
// before it are counted, so a worker that finds a row waits for its turn. Rows that OFFSET skips are not decoded.
//
// While many rows are still wanted, a worker does not stand idle. It decodes its part into blocks, takes its
// turn only to count them, and gives them while the next worker has the turn.
func (r *run) limit(n *plan.Limit) (*stream, error) {
	if n.Count == 0 && n.Found == nil {
		return values(&plan.Values{Output: n.Columns()}), nil
	}
	input, err := r.open(n.Input)
	if err != nil {
		return nil, err
	}
	wanted := n.End()
	if n.Found != nil {
		wanted = 0
		n.Found(0)
	}
	if input, err = r.inOrder(input, wanted); err != nil {
		return nil, err
	}
	l := &limiter{Limit: n}
	if input.parts > 1 && r.Threads > 1 {
		l.mostAhead = batchesAhead * int64(vector.BatchRows)
	}
	l.reached, l.reach = context.WithCancel(context.Background())
	s := input.wrap(func(rows scan.Reader) readFunc {
		w := &limitReader{limiter: l, input: rows, columns: len(input.columns), ahead: spill.Appender{Writer: spill.Writer{Store: r.store}}}
		return w.read
	})
	s.span, s.ended = nil, func() bool { return l.reached.Err() != nil || input.ended != nil && input.ended() }
	return s, nil
}

// batchesAhead is how many batches a worker may decode before its turn. It is enough for a part of the logs.
const batchesAhead = 32

// limiter is what the workers of one LIMIT share.
type limiter struct {
	*plan.Limit
	// mostAhead is the most rows that a worker decodes before its turn.
	mostAhead int64
	turns     turnstile
	// seen counts the input's rows. Only the worker whose turn it is adds to it.
	seen atomic.Int64
	// reached is cancelled once the last row that is wanted has been counted, which stops all reading.
	reached context.Context
	reach   func()
}

var errLimitReached = errors.New("the limit is reached")

// count adds the input's next rows, and returns the range of them that lies within the limit, and whether
// no later row is needed. The caller must have the turn.
func (l *limiter) count(rows int64) (from, to int64, enough bool) {
	seen := l.seen.Add(rows)
	if l.Found != nil {
		l.Found(seen)
	}
	before := seen - rows
	return min(max(l.Offset-before, 0), rows), min(max(l.End()-before, 0), rows), l.Found == nil && seen >= l.End()
}

// wantsMany tells whether the next rows are so likely to be given that they are worth decoding ahead.
func (l *limiter) wantsMany() bool {
	seen := l.seen.Load()
	return l.mostAhead > 0 && seen >= l.Offset && l.End()-seen > 2*l.mostAhead
}

// limitReader is one worker's share of a LIMIT.
type limitReader struct {
	*limiter
	input   scan.Reader
	columns int
	// ahead has the rows that were decoded before the worker's turn, and aheadRows is their number.
	ahead     spill.Appender
	aheadRows int64
	reader    spill.Reader
}

func (w *limitReader) read(outer context.Context, part int, yield yield) error {
	endTurn := sync.OnceFunc(func() { w.turns.finish(part) })
	defer endTurn()
	if w.reached.Err() != nil {
		return nil
	}
	ctx, stop := context.WithCancel(outer)
	defer stop()
	defer context.AfterFunc(w.reached, stop)()
	decodesAhead := w.wantsMany()
	readErr := w.input.Read(ctx, part, func(b *vector.Batch) error {
		if decodesAhead = decodesAhead && w.aheadRows < w.mostAhead; decodesAhead {
			// If a column fails, it is loaded again below, for only the rows that are within the limit.
			if columns, err := b.Columns(w.columns); err == nil {
				w.aheadRows += int64(len(b.Rows))
				return w.ahead.Append(columns, b.Rows)
			}
			decodesAhead = false
		}
		if err := w.awaitTurn(ctx, part); err != nil {
			return err
		}
		if err := w.giveAhead(outer, func() {}, yield); err != nil {
			return err
		}
		return w.give(b, yield)
	})
	if readErr == nil && w.aheadRows == 0 {
		return nil
	}
	// A failure counts only if the rows before it, in this part and in the earlier ones, are not enough.
	err := w.awaitTurn(ctx, part)
	if err == nil && readErr == nil {
		err = w.giveAhead(outer, endTurn, yield)
	} else if err == nil {
		err = cmp.Or(w.giveAhead(outer, func() {}, yield), readErr)
	}
	// A LIMIT further down the pipeline stops its input with the same error.
	if errors.Is(err, errLimitReached) && w.reached.Err() != nil {
		return nil
	}
	return err
}

// awaitTurn returns errLimitReached if the rows that were counted before have been enough.
func (w *limitReader) awaitTurn(ctx context.Context, part int) error {
	err := w.turns.wait(ctx, part)
	if w.reached.Err() != nil {
		return errLimitReached
	}
	return err
}

// give counts a batch, and yields its rows that are within the limit.
func (w *limitReader) give(b *vector.Batch, yield yield) error {
	from, to, enough := w.count(int64(len(b.Rows)))
	if from < to {
		b.Rows = b.Rows[from:to]
		if err := yield(b); err != nil {
			return err
		}
	}
	if enough {
		w.reach()
		return errLimitReached
	}
	return nil
}

// giveAhead is give for the rows that were decoded ahead, none of which OFFSET skips. If later rows are
// needed too, it calls counted before it yields any.
func (w *limitReader) giveAhead(ctx context.Context, counted func(), yield yield) error {
	if w.aheadRows == 0 {
		return nil
	}
	_, left, enough := w.count(w.aheadRows)
	if w.aheadRows = 0; !enough {
		counted()
	}
	blocks, err := w.ahead.Take()
	defer free(blocks)
	if err == nil {
		err = readBlocks(ctx, &w.reader, blocks, func(b *vector.Batch) error {
			if b.Rows = b.Rows[:min(int64(len(b.Rows)), left)]; len(b.Rows) == 0 {
				return nil
			}
			left -= int64(len(b.Rows))
			return yield(b)
		})
	}
	if err == nil && enough {
		w.reach()
		return errLimitReached
	}
	return err
}
