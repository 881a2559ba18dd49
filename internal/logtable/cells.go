package logtable

import (
	"github.com/binlogsql/binlogsql/decoder/row"
	"github.com/binlogsql/binlogsql/decoder/value"
	"github.com/binlogsql/binlogsql/internal/sqltype"
	"github.com/binlogsql/binlogsql/internal/vector"
)

// binding is where one definition of a table has a column, and how to read it there.
type binding struct {
	// index is -1 where the definition lacks the column.
	index int
	read  sqltype.CellReader
	// kernel may be nil.
	kernel kernel
	// labelled tells that the values are of an ENUM or SET type.
	labelled bool
	// printer is for a member of a row image.
	printer value.Printer
}

// cellSource finds the cells of one logged column in one image, whatever the table's definition.
type cellSource struct {
	*ChangeReader
	side row.Side
	// slot is the index of its binding in shape.bindings.
	slot       int
	newBinding func(*row.Table) *binding
}

func (r *ChangeReader) newCellSource(side row.Side, newBinding func(*row.Table) *binding) *cellSource {
	r.cellSources++
	return &cellSource{r, side, r.cellSources - 1, newBinding}
}

// bind gives the shape and the binding of a row, which hold for all rows of its run.
func (c *cellSource) bind(at int32) (*shape, *binding) {
	s := c.columnsOf(c.streamOf(at))
	if s.bindings == nil {
		s.bindings = make([]*binding, c.cellSources)
	}
	if s.bindings[c.slot] == nil {
		s.bindings[c.slot] = c.newBinding(s.Table)
	}
	return s, s.bindings[c.slot]
}

// cell returns the bytes that a reference from row.Batch.Cells points to.
func (r *ChangeReader) cell(reference int64) []byte {
	start := reference >> 32
	return r.rows.Data[start : start+int64(uint32(reference))]
}

// dropNulls tags the cells that are NULL, and returns the other rows. They last until the next call.
func (r *ChangeReader) dropNulls(v *vector.Vector, rows []int32) []int32 {
	present := r.present[:0]
	for _, at := range rows {
		if v.Words[at] == row.NullCell {
			v.Words[at], v.Tags[at] = 0, sqltype.Missing
		} else {
			present = append(present, at)
		}
	}
	v.Tagged |= sqltype.Missing
	r.present = present
	return present
}

// eachCell calls set for each row of a run whose image has the column, having raised any warning that the
// cell needs. It makes the other rows NULL.
func (c *cellSource) eachCell(v *vector.Vector, run *row.Run, s *shape, b *binding, rows []int32, set func(at int32, cell []byte, state row.State) error) error {
	asLogged := b.index < 0 || run.AsLogged(c.side, b.index)
	if b.index < 0 || asLogged && c.rows.Cells(run, c.side, b.index, rows, v.Words) == row.Absent {
		setNull(v, rows)
		return nil
	}
	for _, at := range rows {
		var cell []byte
		state := row.Null
		if !asLogged {
			if err := c.rows.Seek(&c.change, run, at); err != nil {
				return c.Fault(at, err)
			}
			cell, state = c.change.Image(c.side).Cell(b.index)
		} else if v.Words[at] != row.NullCell {
			cell, state = c.cell(v.Words[at]), row.Present
		}
		if state == row.Present && s.unwarned[b.index] {
			c.checkBytes(s, cell, b.index)
		}
		if err := set(at, cell, state); err != nil {
			return c.Fault(at, err)
		}
	}
	return nil
}

func setNull(v *vector.Vector, rows []int32) {
	for _, at := range rows {
		v.Words[at], v.Tags[at] = 0, sqltype.Missing
	}
	v.Tagged |= sqltype.Missing
}

// setAppendedOrNull is Vector.SetAppended, but sets NULL if nothing was appended.
func setAppendedOrNull(v *vector.Vector, at int32, longer []byte) {
	if len(longer) == len(v.Data) {
		v.SetNull(at)
	} else {
		v.SetAppended(at, longer)
	}
}
