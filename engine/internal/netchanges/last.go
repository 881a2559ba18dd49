package netchanges

import (
	"context"

	"github.com/binlogsql/binlogsql/decoder/row"
	"github.com/binlogsql/binlogsql/internal/scan"
	"github.com/binlogsql/binlogsql/internal/spill"
	"github.com/binlogsql/binlogsql/internal/sqltype"
	"github.com/binlogsql/binlogsql/internal/vector"
)

// The columns of a last row. The new_ fields that the query reads follow, in the order of netScan.newFields.
const (
	netColumn = iota
	digestColumn
	firstNewColumn = digestColumn + len(digest{})
)

func (s *netScan) newFields() (fields []field) {
	for _, f := range s.fields {
		if f.isNew() {
			fields = append(fields, f)
		}
	}
	return fields
}

// lastRows is the second pass. Wanted is folder.lasts, in order.
func (s *netScan) lastRows(wanted *spill.Table, printed []bool) scan.Table {
	fields, p := s.newFields(), &pass{columns: columnsOf(sqltype.Int64, sqltype.Int64, sqltype.Int64)}
	for _, f := range fields {
		p.columns = append(p.columns, s.sources[f])
	}
	if wanted.Len() > 0 {
		p.parts = s.Parts()
	}
	p.newReader = func() scan.Reader {
		return &lastRowReader{
			changes: s.newChanges(), digester: s.newDigester(printed), table: wanted, fields: fields, columns: make([]vector.Vector, len(p.columns)),
		}
	}
	return p
}

func (l *logs) newDigester(printed []bool) *digester {
	return &digester{logs: l, printed: printed, indexes: map[*row.Table][]int{}}
}

// lastRowReader gives, for each net that is fetched, the row that its last step left. The digest is 0 unless the net may be unchanged.
type lastRowReader struct {
	*changes
	digester *digester
	table    *spill.Table
	wanted   queue
	fields   []field

	rows    []int32
	columns []vector.Vector
}

func (r *lastRowReader) Read(ctx context.Context, part int, yield func(*vector.Batch) error) error {
	if err := r.wanted.seek(r.table, int64(startOf(part))); err != nil {
		return err
	}
	if places, _, _, err := r.wanted.before(int64(startOf(part + 1))); len(places) == 0 {
		return err
	}
	out := vector.Batch{Load: r.column}
	return r.read(ctx, part, func() error {
		for {
			places, block, at, err := r.wanted.before(int64(r.end))
			if len(places) == 0 {
				return err
			}
			nets, err := block.Column(1)
			if err != nil {
				return err
			}
			r.wanted.next += int64(len(places))
			if err := r.describe(places, nets.Words[at:]); err != nil {
				return err
			}
			out.Reset(len(places))
			if err := yield(&out); err != nil {
				return err
			}
		}
	})
}

// describe sets the rows of the changes at some places, and their columns before the fields.
func (r *lastRowReader) describe(places, nets []int64) error {
	r.rows = r.rows[:0]
	for i := range firstNewColumn {
		r.columns[i].Reset(len(places), false)
	}
	copy(r.columns[netColumn].Words, nets)
	for i, p := range places {
		r.rows = append(r.rows, r.rowAt(place(p)))
		var d digest
		if net(nets[i]).mayBeUnchanged() {
			change, err := r.reader.Change(r.rows[i])
			if err != nil {
				return err
			}
			d = r.digester.of(change, true)
		}
		r.columns[digestColumn].Words[i], r.columns[digestColumn+1].Words[i] = d[0], d[1]
	}
	return nil
}

func (r *lastRowReader) column(column int, rows []int32) (*vector.Vector, error) {
	if column >= firstNewColumn {
		v, err := r.load(r.fields[column-firstNewColumn], r.rows)
		if err != nil {
			return nil, err
		}
		r.columns[column].Gather(v, r.rows, rows)
	}
	return &r.columns[column], nil
}
