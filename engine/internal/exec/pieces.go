package exec

import (
	"cmp"

	"github.com/binlogsql/binlogsql/internal/vector"
)

// pieceBytes is the most text that a sink copies from a batch before it next looks at its memory.
const pieceBytes = 4 << 20

// inPieces passes on a batch a few rows at a time, if its values in the copied columns are long. After a join
// a thousand rows can refer to one long value, and an operator that keeps them makes a copy for each.
// Copied must be columns that add loads for every row anyway.
func (r *run) inPieces(s *stream, copied []int, add yield) yield {
	var columns []*vector.Vector
	return func(b *vector.Batch) (err error) {
		if columns, err = columnsAt(columns, b, copied); err != nil {
			return err
		}
		rows := b.Rows
		if vector.FittingCopies(columns, rows, pieceBytes) == len(rows) {
			return add(b)
		}
		// A column that was first loaded for one piece would have no values for the next.
		_, err = b.Columns(len(s.columns))
		for len(rows) > 0 && err == nil {
			count := vector.FittingCopies(columns, rows, pieceBytes)
			b.Rows, rows = rows[:count], rows[count:]
			err = cmp.Or(r.ctx.Err(), add(b))
		}
		return err
	}
}
