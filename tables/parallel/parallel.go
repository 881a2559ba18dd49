// Package parallel spreads numbered parts of a job over workers, and hands their
// output on in the order of the parts.
package parallel

import (
	"context"
	"fmt"
	"io"
	"sync"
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

// Start runs parts 0 to parts-1 on the workers.
func Start[B any, W Worker[B]](ctx context.Context, parts int, workers []W) *Job[B] {
	j := &Job[B]{parts: parts, turns: make(chan *turn[B], 2*len(workers))}
	j.ctx, j.stop = context.WithCancel(ctx)
	for _, worker := range workers {
		j.workers.Go(func() {
			defer worker.Close()
			for t := j.take(); t != nil; t = j.take() {
				if j.do(worker, t); t.err != nil {
					return
				}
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

func (j *Job[B]) do(worker Worker[B], t *turn[B]) {
	defer close(t.batches)
	defer func() {
		if fault := recover(); fault != nil {
			t.err = fmt.Errorf("internal error: %v", fault)
		}
	}()
	t.err = worker.Do(j.ctx, t.part, func(batch B) error {
		select {
		case t.batches <- batch:
			return j.ctx.Err()
		case <-j.ctx.Done():
			return j.ctx.Err()
		}
	})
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
