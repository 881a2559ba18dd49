package exec

import (
	"cmp"
	"slices"

	"github.com/binlogsql/binlogsql/internal/vector"
)

// pieceBytes is the most text that a sink copies from a batch before it next looks at its memory.
const pieceBytes = 4 << 20

// inPieces passes on a batch a few rows at a time, if its values in the copied columns are long. After a join
// a thousand rows can refer to one long value, and an operator that keeps them makes a copy for each.
// Copied must be columns that add loads for every row anyway.
//
// Keys are the copied columns that make up a group's key. Neighbouring rows with the same key need only one copy of it,
// so they stay in one piece. Otherwise GROUP BY query would copy a long statement for each of its changes.
func (r *run) inPieces(s *stream, copied, keys []int, add yield) yield {
	var columns, keyColumns, otherColumns []*vector.Vector
	others := slices.DeleteFunc(slices.Clone(copied), func(place int) bool { return slices.Contains(keys, place) })
	return func(b *vector.Batch) (err error) {
		if columns, err = columnsAt(columns, b, copied); err != nil {
			return err
		}
		rows := b.Rows
		if vector.FittingCopies(columns, rows, pieceBytes) == len(rows) {
			return add(b)
		}
		// A column that was first loaded for one piece would have no values for the next.
		if _, err = b.Columns(len(s.columns)); err != nil {
			return err
		}
		keyColumns, _ = columnsAt(keyColumns, b, keys)
		otherColumns, _ = columnsAt(otherColumns, b, others)
		for len(rows) > 0 && err == nil {
			count := vector.FittingCopies(columns, rows, pieceBytes)
			same := 1
			for len(keys) > 0 && same < len(rows) && vector.Identical(keyColumns, rows[0], rows[same]) {
				same++
			}
			count = max(count, vector.FittingCopies(otherColumns, rows[:same], pieceBytes))
			b.Rows, rows = rows[:count], rows[count:]
			err = cmp.Or(r.ctx.Err(), add(b))
		}
		return err
	}
}
