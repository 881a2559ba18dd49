package exec

import (
	"context"

	"github.com/binlogsql/binlogsql/internal/parallel"
	"github.com/binlogsql/binlogsql/internal/scan"
	"github.com/binlogsql/binlogsql/internal/vector"
)

// sink receives one worker's batches at the end of a pipeline. Only add is required.
type sink struct {
	add yield
	// skips tells, before a part is read, that none of its rows is needed.
	skips func(part int) (bool, error)
	// endPart is called after each part, and finished after the worker's last part.
	endPart  func(part int) error
	finished func() error
}

// drain reads a whole stream on several workers, each into a sink of its own. If parts is not nil, it
// gives the order in which the parts are taken.
func (r *run) drain(s *stream, parts []int, newSink func() sink) error {
	threads, release, err := r.reserveWorkers(s.parts, 0)
	if err != nil {
		return err
	}
	defer release()
	work := parallel.Work{Parts: s.parts, Threads: threads, Ended: s.ended}
	return parallel.Each(r.ctx, work, func(ctx context.Context, next func() (int, bool)) error {
		reader, to := s.newReader(), newSink()
		defer reader.Close()
		for part, ok := next(); ok; part, ok = next() {
			if parts != nil {
				part = parts[part]
			}
			if err := to.read(ctx, reader, part); err != nil {
				return err
			}
		}
		if to.finished == nil || ctx.Err() != nil {
			return nil
		}
		return to.finished()
	})
}

func (to sink) read(ctx context.Context, reader scan.Reader, part int) error {
	if to.skips != nil {
		if skipped, err := to.skips(part); skipped || err != nil {
			return err
		}
	}
	err := reader.Read(ctx, part, func(b *vector.Batch) error {
		if err := ctx.Err(); err != nil {
			return err
		}
		return to.add(b)
	})
	if err != nil || to.endPart == nil {
		return err
	}
	return to.endPart(part)
}

// each runs the jobs 0 to jobs-1 on several workers.
func (r *run) each(jobs int, do func(job int) error) error {
	return parallel.Each(r.ctx, parallel.Work{Parts: jobs, Threads: r.Threads}, func(_ context.Context, next func() (int, bool)) error {
		for job, ok := next(); ok; job, ok = next() {
			if err := do(job); err != nil {
				return err
			}
		}
		return nil
	})
}
