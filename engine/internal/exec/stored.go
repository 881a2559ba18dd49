package exec

import (
	"context"
	"slices"

	"github.com/binlogsql/binlogsql/engine/internal/expr"
	"github.com/binlogsql/binlogsql/internal/scan"
	"github.com/binlogsql/binlogsql/internal/spill"
	"github.com/binlogsql/binlogsql/internal/vector"
)

// collect stores a stream's rows in blocks, in the order of its parts. If the stream has ranks, they
// are stored as a last column.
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

// collectInOrder stores the rows that open returned, in the order of the result.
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

// storedRanked reads a table that has these columns and then a column of ranks, all less than ranks.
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

// decodedSize estimates the memory that blocks take once decoded, given the bytes that each row needs beside its text.
func decodedSize(blocks []*spill.Block, rowBytes int) (size int64) {
	for _, block := range blocks {
		size += int64(block.Size() + block.Rows*rowBytes)
	}
	return size
}
