// Package parallel spreads numbered parts of a job over workers. Start hands their output on in the
// order of the parts, and Each is for workers that keep their own.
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

// Work describes a job. Its parts are taken in rising order, so a part may wait for those before it.
type Work struct {
	Parts, Threads int
	// Ahead is how many batches a part may hold before it is its turn. With at most two parts for each
	// worker and the one that is being read, that bounds the memory of a job that Start runs.
	Ahead int
	// Ended, if set, tells that no further part need be taken.
	Ended func() bool
}

func (w Work) over(taken int) bool { return taken >= w.Parts || w.Ended != nil && w.Ended() }

// Job is a running job. One goroutine reads it, and must close it.
type Job[B any] struct {
	ctx     context.Context
	stop    context.CancelFunc
	workers sync.WaitGroup
	work    Work

	// turns has the parts that workers have taken, in order, and is closed after the last. A worker holds the
	// lock taking while it takes one.
	turns  chan *turn[B]
	taking sync.Mutex
	taken  int
	closed bool

	current  *turn[B]
	finished int
}

type turn[B any] struct {
	part    int
	batches chan B
	// err is set before batches is closed.
	err error
}

// Start runs the parts on workers. Each is made on its own
// goroutine, which keeps what different workers write out of the same cache lines.
func Start[B any, W Worker[B]](ctx context.Context, work Work, newWorker func() W) *Job[B] {
	threads := max(min(work.Threads, work.Parts), 1)
	j := &Job[B]{work: work, turns: make(chan *turn[B], 2*threads)}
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
	if !j.closed && j.work.over(j.taken) {
		j.closed = true
		close(j.turns)
	}
	if j.closed || j.ctx.Err() != nil {
		return nil
	}
	t := &turn[B]{part: j.taken, batches: make(chan B, j.work.Ahead)}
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
// after all the output that precedes it. Once the context has ended, Next does not wait for the workers: only Close does.
func (j *Job[B]) Next() (batch B, err error) {
	for {
		if j.current == nil {
			select {
			case j.current = <-j.turns:
			case <-j.ctx.Done():
			}
		}
		if j.ctx.Err() != nil {
			return batch, context.Cause(j.ctx)
		}
		if j.current == nil {
			return batch, io.EOF
		}
		var more bool
		select {
		case batch, more = <-j.current.batches:
		case <-j.ctx.Done():
		}
		switch {
		case j.ctx.Err() != nil: // A batch that was made meanwhile may be unfinished.
			var none B
			return none, context.Cause(j.ctx)
		case more:
			return batch, nil
		case j.current.err != nil:
			return batch, j.current.err
		}
		j.current = nil
		j.finished++
	}
}

// Finished is the number of parts whose output has all been read.
func (j *Job[B]) Finished() int { return j.finished }

// Close stops the workers and waits for them.
func (j *Job[B]) Close() {
	j.stop()
	j.workers.Wait()
}
