package exec

import (
	"context"
	"slices"

	"github.com/binlogsql/binlogsql/engine/internal/expr"
	"github.com/binlogsql/binlogsql/engine/internal/plan"
	"github.com/binlogsql/binlogsql/internal/scan"
	"github.com/binlogsql/binlogsql/internal/spill"
	"github.com/binlogsql/binlogsql/internal/vector"
)

func (r *run) scan(n *plan.Scan, sent []sentKeys) (*stream, error) {
	request := n.Request(r.Env)
	for _, keys := range sent {
		condition, useful, err := r.conditionOf(keys, n)
		if err != nil {
			return nil, err
		}
		if useful {
			request.Conditions = append(request.Conditions, condition)
		}
	}
	opened, err := n.Table.Open(r.ctx, request)
	if err != nil {
		return nil, err
	}
	r.onClose(opened.Close)
	s := &stream{columns: n.Columns(), parts: opened.Parts(), newReader: opened.NewReader}
	s.span = func(part int, column *expr.Column) (least, most int64, known bool) {
		if field := slices.Index(n.Output, column); field >= 0 {
			return opened.Span(part, field)
		}
		return 0, 0, false
	}
	var untested []*expr.Expr
	for i, condition := range n.Conditions {
		if !opened.Applies(i) {
			untested = append(untested, condition)
		}
	}
	if s = filter(s, untested); n.Backwards {
		return r.backwards(s), nil
	}
	return s, nil
}

// backwards reverses a stream. It reads the last part first, stores the rows of each part, and gives them in reverse.
func (r *run) backwards(input *stream) *stream {
	s := input.wrap(func(forwards scan.Reader) readFunc {
		writer, reader := &spill.Writer{Store: r.store}, new(spill.Reader)
		var reversed []int32
		return func(ctx context.Context, part int, yield yield) error {
			var batches [][]*spill.Block
			err := forwards.Read(ctx, input.parts-1-part, func(b *vector.Batch) error {
				columns, err := b.Columns(len(input.columns))
				if err != nil {
					return err
				}
				reversed = append(reversed[:0], b.Rows...)
				slices.Reverse(reversed)
				blocks, err := writer.Write(nil, columns, reversed)
				batches = append(batches, blocks)
				return err
			})
			slices.Reverse(batches)
			blocks := slices.Concat(batches...)
			defer free(blocks)
			if err != nil {
				return err
			}
			return readBlocks(ctx, reader, blocks, yield)
		}
	})
	s.span = nil
	return s
}
