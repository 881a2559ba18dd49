package exec

import (
	"context"
	"slices"

	"github.com/binlogsql/binlogsql/engine/internal/expr"
	"github.com/binlogsql/binlogsql/internal/scan"
	"github.com/binlogsql/binlogsql/internal/vector"
)

// stream is an operator's rows, cut into numbered parts. It is read only once. Each part is read by one
// worker, and a worker takes its parts in rising order.
type stream struct {
	columns   []*expr.Column
	parts     int
	newReader func() scan.Reader

	// ranks is 0 if the rows come in the order of the result. Otherwise each batch has Ranks, from which
	// that order can be restored, and ranks is greater than any of them.
	ranks int64
	// span gives the least and the greatest word that a column has in a part, where they are known.
	// It is set only if the parts may be skipped, or read in any order.
	span func(part int, column *expr.Column) (least, most int64, known bool)
	// ended, if set, reports that the parts which no worker has taken yet need not be read.
	ended func() bool
}

// yield receives one batch, which is never empty.
type yield = func(*vector.Batch) error

// readFunc is a reader that has nothing to close.
type readFunc func(ctx context.Context, part int, yield yield) error

func (read readFunc) Read(ctx context.Context, part int, yield yield) error {
	return read(ctx, part, yield)
}
func (readFunc) Close() {}

// wrappedReader is a readFunc with something to close, such as the reader of its input.
type wrappedReader struct {
	readFunc
	close func()
}

func (w wrappedReader) Close() { w.close() }

// wrap returns a stream with the same parts, whose readers are made from those of s.
func (s *stream) wrap(newRead func(input scan.Reader) readFunc) *stream {
	wrapped := *s
	wrapped.newReader = func() scan.Reader {
		input := s.newReader()
		return wrappedReader{newRead(input), input.Close}
	}
	return &wrapped
}

// inOnePart gives all the rows to one worker.
func (s *stream) inOnePart() *stream {
	out := s.wrap(func(input scan.Reader) readFunc {
		return func(ctx context.Context, _ int, yield yield) (err error) {
			for part := 0; part < s.parts && err == nil; part++ {
				err = input.Read(ctx, part, yield)
			}
			return err
		}
	})
	out.parts, out.span = 1, nil
	return out
}

// step turns a batch into any number of batches. Each worker has its own.
type step func(ctx context.Context, in *vector.Batch, yield yield) error

// through returns the stream that results from passing each batch of s through a step.
func (s *stream) through(columns []*expr.Column, newStep func() step) *stream {
	out := s.wrap(func(input scan.Reader) readFunc {
		step := newStep()
		return func(ctx context.Context, part int, yield yield) error {
			return input.Read(ctx, part, func(in *vector.Batch) error { return step(ctx, in, yield) })
		}
	})
	out.columns = columns
	return out
}

// In a stream that comes in order, a row's rank is the number of its part, followed by rankBits bits
// for its number within the part.
const rankBits = 32

// rankLimit is greater than the rank of any row of s.ranked().
func (s *stream) rankLimit() int64 {
	if s.ranks > 0 {
		return s.ranks
	}
	return int64(s.parts+1) << rankBits
}

// ranked gives the same rows with Ranks, by which their order can be restored.
func (s *stream) ranked() *stream {
	if s.ranks > 0 {
		return s
	}
	return s.rankedFrom(0)
}

// rankedFrom is ranked with a number added to each rank.
func (s *stream) rankedFrom(first int64) *stream {
	out := s.wrap(func(input scan.Reader) readFunc {
		var ranks []int64
		return func(ctx context.Context, part int, yield yield) error {
			next := first + int64(part)<<rankBits
			last := next + 1<<rankBits - 1
			return input.Read(ctx, part, func(b *vector.Batch) error {
				ranks = resized(ranks, b.Size)
				if s.ranks > 0 {
					for _, row := range b.Rows {
						ranks[row] = first + b.Ranks[row]
					}
				} else {
					for i, row := range b.Rows {
						ranks[row] = min(next+int64(i), last)
					}
					next += int64(len(b.Rows))
				}
				own := b.Ranks
				b.Ranks = ranks
				err := yield(b)
				b.Ranks = own
				return err
			})
		}
	})
	out.ranks = first + s.rankLimit()
	return out
}

// resized returns a slice of that length, whose contents mean nothing.
func resized[T any](s []T, length int) []T { return slices.Grow(s[:0], length)[:length] }

// columnsAt appends some columns of a batch to dst[:0].
func columnsAt(dst []*vector.Vector, b *vector.Batch, places []int) ([]*vector.Vector, error) {
	dst = dst[:0]
	for _, place := range places {
		column, err := b.Column(place)
		if err != nil {
			return nil, err
		}
		dst = append(dst, column)
	}
	return dst, nil
}

// wordVector copies integers, such as a batch's ranks, into v.
func wordVector(v *vector.Vector, words []int64) *vector.Vector {
	v.Reset(len(words), false)
	copy(v.Words, words)
	return v
}
