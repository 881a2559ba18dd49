package logtable

import "github.com/binlogsql/binlogsql/decoder/row"

// doubts are a shape's columns whose cells can read as they do only by assumption: for want of a
// signedness, a character set or a label.
type doubts struct {
	doubtful []int
	// untold has, for each column, whether such a cell has yet to raise its warning.
	untold []bool
}

func doubtsOf(table *row.Table) doubts {
	d := doubts{untold: make([]bool, len(table.Columns))}
	for i := range table.Columns {
		if d.untold[i] = table.Columns[i].MayBeUncertain(); d.untold[i] {
			d.doubtful = append(d.doubtful, i)
		}
	}
	return d
}

// checkCell raises the warning for a cell that is about to be shown, if it needs one.
func (r *reading) checkCell(s *shape, m *row.Image, i int) {
	if !s.untold[i] {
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
	if s.untold[i] && s.Table.Columns[i].Uncertain(cell) {
		r.tellDoubt(s, i)
	}
}

func (r *reading) tellDoubt(s *shape, i int) {
	if s.untold[i] {
		s.untold[i] = false
		r.warn(s.Doubt(i))
	}
}
