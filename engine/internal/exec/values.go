package exec

import (
	"context"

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
