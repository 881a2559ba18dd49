package exec

import (
	"context"
	"slices"

	"github.com/binlogsql/binlogsql/engine/internal/plan"
	"github.com/binlogsql/binlogsql/internal/sqltype"
	"github.com/binlogsql/binlogsql/internal/vector"
)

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
