package exec

import (
	"context"
	"slices"

	"github.com/binlogsql/binlogsql/engine/internal/expr"
	"github.com/binlogsql/binlogsql/internal/budget"
	"github.com/binlogsql/binlogsql/internal/parallel"
	"github.com/binlogsql/binlogsql/internal/scan"
	"github.com/binlogsql/binlogsql/internal/spill"
	"github.com/binlogsql/binlogsql/internal/vector"
)

// sink is one worker's end of a pipeline.
type sink struct {
	add yield
	// The rest is optional.
	skips    func(part int) (bool, error)
	endPart  func(part int) error
	finished func() error
}

// drain reads a stream on several workers, each into a sink of its own. Parts, unless nil, is the order in which to take them.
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

// each does jobs that are numbered from 0, on several workers.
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

// workerBytes stands for a worker's vectors, and for as much of a workspace as is always granted.
const workerBytes = 1 << 20

// reserveWorkers tells how many workers the budget allows, if each takes extra bytes too. One is always needed, and gets no extra.
func (r *run) reserveWorkers(parts int, extra int64) (threads int, release func(), err error) {
	memory := new(budget.Reservation)
	for threads = min(r.Threads, parts); threads > 1; threads /= 2 {
		// The tables' readers reserve their own buffers, which must have room as well.
		if memory.TryResize(r.ctx, int64(threads)*(4*workerBytes+extra)) {
			return threads, memory.Release, memory.Resize(r.ctx, int64(threads)*(workerBytes+extra))
		}
	}
	return 1, memory.Release, memory.Resize(r.ctx, workerBytes)
}

// workspace is the memory of one worker's hash table or buffer. It is kept until the workspace is released.
type workspace struct {
	ctx      context.Context
	limit    int64
	memory   budget.Reservation
	reserved int64
}

func (r *run) newWorkspace(limit int64) *workspace {
	w := &workspace{ctx: r.ctx, limit: limit}
	r.onClose(w.release)
	return w
}

// fits tells whether the workspace may hold so many bytes. If not, its owner writes its rows to blocks.
func (w *workspace) fits(size int64) bool {
	switch {
	case size > w.limit:
		return false
	case size <= max(w.reserved, workerBytes/2):
		return true
	}
	// Slices have room to spare, since they grow by doubling.
	if !w.memory.TryResize(w.ctx, size+size/2) {
		return false
	}
	w.reserved = size
	return true
}

// require is fits for rows that cannot be split any further.
func (w *workspace) require(size int64) error {
	if size <= w.reserved {
		return nil
	}
	w.reserved = size
	return w.memory.Resize(w.ctx, size)
}

func (w *workspace) release() {
	w.reserved = 0
	w.memory.Release()
}

// collect keeps a stream's rows, part after part. Ranks, if it has them, become a last column.
func (r *run) collect(s *stream) (*spill.Table, error) {
	blocks := make([][]*spill.Block, s.parts)
	err := r.drain(s, nil, func() sink {
		appender := &spill.Appender{Writer: spill.Writer{Store: r.store}}
		rows := rowsWithRanks{count: len(s.columns)}
		return sink{
			add: func(b *vector.Batch) error {
				columns, err := rows.of(b)
				if err != nil {
					return err
				}
				return appender.Append(columns, b.Rows)
			},
			endPart: func(part int) (err error) {
				blocks[part], err = appender.Take()
				return err
			},
		}
	})
	table := new(spill.Table)
	table.Append(slices.Concat(blocks...)...)
	return table, err
}

// collectInOrder keeps a node's rows in their order.
func (r *run) collectInOrder(s *stream, err error) (*spill.Table, error) {
	if err != nil {
		return nil, err
	}
	if s, err = r.inOrder(s, 0); err != nil {
		return nil, err
	}
	return r.collect(s)
}

// rowsWithRanks lists a batch's columns, and then its ranks if it has any.
type rowsWithRanks struct {
	count   int
	columns []*vector.Vector
	ranks   vector.Vector
}

func (w *rowsWithRanks) of(b *vector.Batch) ([]*vector.Vector, error) {
	columns, err := b.Columns(w.count)
	if err != nil || b.Ranks == nil {
		return columns, err
	}
	w.columns = append(append(w.columns[:0], columns...), wordVector(&w.ranks, b.Ranks))
	return w.columns, nil
}

// blocksInPart makes a part large enough to be worth handing to a worker.
const blocksInPart = 8

// stored reads a table that has these columns.
func stored(table *spill.Table, columns []*expr.Column) *stream {
	parts := slices.Collect(slices.Chunk(table.Blocks, blocksInPart))
	return &stream{columns: columns, parts: len(parts), newReader: func() scan.Reader {
		reader := new(spill.Reader)
		return readFunc(func(ctx context.Context, part int, yield yield) error {
			return readBlocks(ctx, reader, parts[part], yield)
		})
	}}
}

// storedRanked reads a table that has these columns, and then ranks that are below a limit.
func storedRanked(table *spill.Table, columns []*expr.Column, ranks int64) *stream {
	s := stored(table, columns).wrap(func(input scan.Reader) readFunc {
		return func(ctx context.Context, part int, yield yield) error {
			return input.Read(ctx, part, withStoredRanks(len(columns), yield))
		}
	})
	s.ranks = ranks
	return s
}

func readBlocks(ctx context.Context, reader *spill.Reader, blocks []*spill.Block, yield yield) error {
	for _, block := range blocks {
		if err := ctx.Err(); err != nil {
			return err
		}
		b, err := reader.Read(block)
		if err != nil {
			return err
		}
		if err := yield(b); err != nil {
			return err
		}
	}
	return nil
}

// withStoredRanks gives batches their Ranks again, from the column in which they were kept.
func withStoredRanks(column int, next yield) yield {
	return func(b *vector.Batch) error {
		ranks, err := b.Column(column)
		if err != nil {
			return err
		}
		b.Ranks = ranks.Words
		return next(b)
	}
}

func free(blocks []*spill.Block) {
	for _, block := range blocks {
		block.Free()
	}
}

// decodedSize is about what blocks take in a buffer, with so many bytes for each row beside its text.
func decodedSize(blocks []*spill.Block, rowBytes int) (size int64) {
	for _, block := range blocks {
		size += int64(block.Size() + block.Rows*rowBytes)
	}
	return size
}
