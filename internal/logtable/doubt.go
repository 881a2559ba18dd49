package logtable

import "github.com/binlogsql/binlogsql/decoder/row"

// doubts lists the columns of a table whose signedness, character set or labels are unknown. A cell whose
// value depends on one of those raises a warning, once for each column.
type doubts struct {
	doubtful []int
	// unwarned tells, for each column, that it is doubtful and has not raised its warning yet.
	unwarned []bool
}

func doubtsOf(table *row.Table) doubts {
	d := doubts{unwarned: make([]bool, len(table.Columns))}
	for i := range table.Columns {
		if d.unwarned[i] = table.Columns[i].MayBeUncertain(); d.unwarned[i] {
			d.doubtful = append(d.doubtful, i)
		}
	}
	return d
}

// checkCell raises the warning for a cell that is about to be shown, if it needs one.
func (r *reading) checkCell(s *shape, m *row.Image, i int) {
	if !s.unwarned[i] {
		return
	}
	if cell, state := m.Cell(i); state == row.Present {
		r.checkBytes(s, cell, i)
	}
}

func (r *reading) checkImage(s *shape, m *row.Image) {
	for _, i := range s.doubtful {
		r.checkCell(s, m, i)
	}
}

// checkChange raises all the warnings that showing a change's columns can need.
func (r *reading) checkChange(s *stream, change *row.Change) {
	shape := r.columnsOf(s)
	r.checkImage(shape, &change.Before)
	r.checkImage(shape, &change.After)
}

func (r *reading) checkBytes(s *shape, cell []byte, i int) {
	if s.unwarned[i] && s.Table.Columns[i].Uncertain(cell) {
		r.warnOfDoubt(s, i)
	}
}

func (r *reading) warnOfDoubt(s *shape, i int) {
	if s.unwarned[i] {
		s.unwarned[i] = false
		r.warn(s.Doubt(i))
	}
}
