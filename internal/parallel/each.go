package parallel

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/binlogsql/binlogsql/internal/fault"
)

// Each calls run once for each thread, and waits for them all. Each call takes parts with next
// until that is false. The first error ends the others' context, and is returned.
func Each(ctx context.Context, work Work, run func(ctx context.Context, next func() (part int, ok bool)) error) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	var taken atomic.Int64
	next := func() (int, bool) {
		// A part that has been taken is always done, so that no later one waits for it in vain.
		if ctx.Err() != nil || work.over(int(taken.Load())) {
			return 0, false
		}
		part := int(taken.Add(1)) - 1
		return part, part < work.Parts
	}
	guarded := func() (err error) {
		defer fault.Catch(&err)
		return fault.OfRead(run(ctx, next))
	}
	thread := func() {
		if err := guarded(); err != nil {
			stop(err)
		}
	}
	var others sync.WaitGroup
	for range min(work.Threads, work.Parts) - 1 {
		others.Go(thread)
	}
	thread()
	others.Wait()
	return context.Cause(ctx)
}
