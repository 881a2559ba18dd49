// Package parallel spreads numbered parts of a job over workers, and hands their
// output on in the order of the parts.
package parallel

import (
	"context"
	"io"
	"sync"

	"github.com/binlogsql/binlogsql/internal/fault"
)

// Worker does parts in rising order, on one goroutine.
type Worker[B any] interface {
	// Do passes the part's output to emit, in batches. emit fails when the job is over.
	Do(ctx context.Context, part int, emit func(B) error) error
	// Close is called once, whatever happened.
	Close()
}

// batchesAhead bounds what a part may hold before it is its turn. With two parts
// for each worker, that bounds the job's memory.
const batchesAhead = 32

// Job is a running job. One goroutine reads it, and must close it.
type Job[B any] struct {
	ctx     context.Context
	stop    context.CancelFunc
	workers sync.WaitGroup
	parts   int

	// turns has the parts that were taken, in order; taking is held to take one.
	turns  chan *turn[B]
	taking sync.Mutex
	taken  int

	current  *turn[B]
	finished int
}

type turn[B any] struct {
	part    int
	batches chan B
	// err is set before batches is closed.
	err error
}

// Start runs parts 0 to parts-1 on up to threads workers. Each is made on its own
// goroutine, which keeps what different workers write out of the same cache lines.
func Start[B any, W Worker[B]](ctx context.Context, parts, threads int, newWorker func() W) *Job[B] {
	threads = min(threads, parts)
	j := &Job[B]{parts: parts, turns: make(chan *turn[B], 2*threads)}
	j.ctx, j.stop = context.WithCancel(ctx)
	for range threads {
		j.workers.Go(func() {
			var worker Worker[B]
			for t := j.take(); t != nil; t = j.take() {
				j.do(t, func(emit func(B) error) error {
					if worker == nil {
						worker = newWorker()
					}
					return worker.Do(j.ctx, t.part, emit)
				})
				if t.err != nil {
					break
				}
			}
			if worker != nil {
				worker.Close()
			}
		})
	}
	return j
}

func (j *Job[B]) take() *turn[B] {
	j.taking.Lock()
	defer j.taking.Unlock()
	if j.taken == j.parts || j.ctx.Err() != nil {
		return nil
	}
	t := &turn[B]{part: j.taken, batches: make(chan B, batchesAhead)}
	select {
	case j.turns <- t:
		j.taken++
		return t
	case <-j.ctx.Done():
		return nil
	}
}

func (j *Job[B]) do(t *turn[B], work func(emit func(B) error) error) {
	defer close(t.batches)
	defer fault.Catch(&t.err)
	t.err = fault.OfRead(work(func(batch B) error {
		select {
		case t.batches <- batch:
			return j.ctx.Err()
		case <-j.ctx.Done():
			return j.ctx.Err()
		}
	}))
}

// Next returns the next batch, or io.EOF after the last. A part's error comes
// after all the output that precedes it.
func (j *Job[B]) Next() (batch B, err error) {
	for j.finished < j.parts {
		if j.current == nil {
			select {
			case j.current = <-j.turns:
			case <-j.ctx.Done():
			}
		}
		if j.ctx.Err() != nil {
			return batch, context.Cause(j.ctx)
		}
		if next, more := <-j.current.batches; more {
			return next, nil
		}
		if j.current.err != nil && j.ctx.Err() == nil {
			return batch, j.current.err
		}
		if j.current.err == nil {
			j.current = nil
			j.finished++
		}
	}
	return batch, io.EOF
}

// Finished is the number of parts whose output has all been read.
func (j *Job[B]) Finished() int { return j.finished }

// Close stops the workers and waits for them.
func (j *Job[B]) Close() {
	j.stop()
	j.workers.Wait()
}
