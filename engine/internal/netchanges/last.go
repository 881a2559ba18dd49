package netchanges

import (
	"context"

	"github.com/binlogsql/binlogsql/decoder/row"
	"github.com/binlogsql/binlogsql/engine/internal/pass"
	"github.com/binlogsql/binlogsql/internal/scan"
	"github.com/binlogsql/binlogsql/internal/spill"
	"github.com/binlogsql/binlogsql/internal/sqltype"
	"github.com/binlogsql/binlogsql/internal/vector"
)

// A last row has these columns: its netChange, the two words of its digest, and then the new_ fields that the query
// reads, in the order of netScan.newFields.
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

// lastRows returns the second pass as a table. wanted is stepFolder.lastChanges, sorted by change ID.
func (s *netScan) lastRows(wanted *spill.Table, asText []bool) scan.Table {
	fields, p := s.newFields(), &pass.Table{Types: []sqltype.Type{sqltype.Int64, sqltype.Int64, sqltype.Int64}}
	for _, f := range fields {
		p.Types = append(p.Types, s.sources[f].Type)
	}
	if wanted.Len() > 0 {
		p.PartCount = s.Parts()
	}
	p.Reader = func() scan.Reader {
		return &lastRowReader{
			changeReader: s.openReader(), digester: s.newDigester(asText), table: wanted, fields: fields, columns: make([]vector.Vector, len(p.Types)),
		}
	}
	return p
}

func (l *tableLogs) newDigester(asText []bool) *digester {
	return &digester{tableLogs: l, asText: asText, indexes: map[*row.Table][]int{}}
}

// lastRowReader reads the final row of each key whose netChange has the flag hasLastRow. It computes a digest only if
// the key may be unchanged, and leaves the digest 0 otherwise.
type lastRowReader struct {
	*changeReader
	digester *digester
	table    *spill.Table
	wanted   sortedCursor
	fields   []field

	rows    []int32
	columns []vector.Vector
}

func (r *lastRowReader) Read(ctx context.Context, part int, yield func(*vector.Batch) error) error {
	if err := r.wanted.seek(r.table, int64(firstChangeOf(part))); err != nil {
		return err
	}
	if ids, _, _, err := r.wanted.peekBelow(int64(firstChangeOf(part + 1))); len(ids) == 0 {
		return err
	}
	out := vector.Batch{Load: r.column}
	return r.read(ctx, part, func() error {
		for {
			ids, block, at, err := r.wanted.peekBelow(int64(r.end))
			if len(ids) == 0 {
				return err
			}
			nets, err := block.Column(1)
			if err != nil {
				return err
			}
			r.wanted.next += int64(len(ids))
			if err := r.startBatch(ids, nets.Words[at:]); err != nil {
				return err
			}
			out.Reset(len(ids))
			if err := yield(&out); err != nil {
				return err
			}
		}
	})
}

// startBatch finds the rows of the current batch that hold some changes, and fills in the net change and the digest of
// each. The new_ fields are loaded later, on demand.
func (r *lastRowReader) startBatch(ids, nets []int64) error {
	r.rows = r.rows[:0]
	for i := range firstNewColumn {
		r.columns[i].Reset(len(ids), false)
	}
	copy(r.columns[netColumn].Words, nets)
	for i, id := range ids {
		r.rows = append(r.rows, r.rowAt(changeID(id)))
		var d digest
		if netChange(nets[i]).mayBeUnchanged() {
			var err error
			if d, err = r.digestAfter(r.digester, r.rows[i]); err != nil {
				return err
			}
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
