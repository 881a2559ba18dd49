package exec

import (
	"context"
	"slices"

	"github.com/binlogsql/binlogsql/engine/internal/plan"
	"github.com/binlogsql/binlogsql/internal/scan"
	"github.com/binlogsql/binlogsql/internal/sqltype"
	"github.com/binlogsql/binlogsql/internal/vector"
)

func values(n *plan.Values) *stream {
	read := func(_ context.Context, _ int, yield yield) (err error) {
		buffer, values := vector.NewBuffer(plan.Types(n.Output)), make([]sqltype.Value, len(n.Output))
		for i, row := range n.Rows {
			for column, e := range row {
				if values[column], err = e.Evaluate(); err != nil {
					return err
				}
			}
			if buffer.AppendRow(values); buffer.Full() || i == len(n.Rows)-1 {
				if err := yield(buffer.Batch()); err != nil {
					return err
				}
				buffer.Reset()
			}
		}
		return nil
	}
	return &stream{columns: n.Output, parts: 1, newReader: func() scan.Reader { return readFunc(read) }}
}

// expand runs a table function, such as JSON_TABLE, on each row.
func (r *run) expand(input *stream, n *plan.Expand) *stream {
	var in inputs
	in.items = plan.Pass(input.columns)
	argument := in.place(n.Argument)
	nulls := slices.Repeat([]sqltype.Value{sqltype.NullValue}, len(n.Output))
	s := project(input, in.items).through(n.Columns(), func() step {
		made := vector.NewBuffer(plan.Types(n.Output))
		out := newPairs(len(input.columns), func(column int, _ []int32) *vector.Vector { return made.Columns[column] })
		return func(ctx context.Context, b *vector.Batch, yield yield) error {
			arguments, err := b.Column(argument)
			if err != nil {
				return err
			}
			out.from, out.fromRows = b, out.fromRows[:0]
			flush := func() error {
				defer made.Reset()
				if err := ctx.Err(); err != nil || made.Len() == 0 {
					return err
				}
				err := yield(out.start())
				out.fromRows = out.fromRows[:0]
				return err
			}
			var row int32
			var found bool
			add := func(values []sqltype.Value) error {
				found, out.fromRows = true, append(out.fromRows, row)
				if made.AppendRow(values); made.Full() {
					return flush()
				}
				return nil
			}
			for _, row = range b.Rows {
				found = false
				err := n.Rows(arguments.Value(row), add)
				if err == nil && !found && n.Outer {
					err = add(nulls)
				}
				if err != nil {
					return err
				}
			}
			return flush()
		}
	})
	s.span = nil
	return s
}

// pairs is a batch whose first columns repeat rows of another, as a join's do.
type pairs struct {
	batch vector.Batch
	from  *vector.Batch
	// fromRows has, for each row, its row in from.
	fromRows []int32
	ranks    []int64
}

// newPairs takes the number of columns that are repeated, and what loads the others, which are numbered from 0.
func newPairs(repeated int, loadOther func(column int, rows []int32) *vector.Vector) *pairs {
	p := new(pairs)
	gathered := make([]vector.Vector, repeated)
	p.batch.Load = func(column int, rows []int32) (*vector.Vector, error) {
		if column >= repeated {
			return loadOther(column-repeated, rows), nil
		}
		source, err := p.from.Column(column)
		if err != nil {
			return nil, err
		}
		gathered[column].Gather(source, p.fromRows, rows)
		return &gathered[column], nil
	}
	return p
}

// start returns the batch for the present fromRows, with all rows selected.
func (p *pairs) start() *vector.Batch {
	p.batch.Reset(len(p.fromRows))
	if p.batch.Ranks = nil; p.from.Ranks != nil {
		p.ranks = resized(p.ranks, len(p.fromRows))
		for i, row := range p.fromRows {
			p.ranks[i] = p.from.Ranks[row]
		}
		p.batch.Ranks = p.ranks
	}
	return &p.batch
}
