package logtable

import (
	"slices"

	"github.com/binlogsql/binlogsql/decoder"
	"github.com/binlogsql/binlogsql/decoder/row"
	"github.com/binlogsql/binlogsql/decoder/value"
	"github.com/binlogsql/binlogsql/internal/scan"
	"github.com/binlogsql/binlogsql/internal/sqltype"
	"github.com/binlogsql/binlogsql/internal/vector"
)

var primaryKey = Column{
	Name: "primary_key", Type: sqltype.JSON, Nullable: true, wants: decoder.WantColumns | decoder.WantKey,
	Comment: "Array of the key's values, after the change unless the row is gone; NULL where the key is unknown",
}.perRow(func(r *ChangeReader, _ scan.Field) loader { return (&keyLoader{ChangeReader: r}).load })

// appendPrimaryKey appends the text of primary_key, and nothing for NULL.
func (r *reading) appendPrimaryKey(dst []byte, s *stream, change *row.Change) ([]byte, error) {
	if s.half == MoveOut {
		left := *change
		left.After, change = row.Image{}, &left
	}
	shape := r.columnsOf(s)
	for _, i := range shape.Table.PrimaryKey {
		r.checkCell(shape, &change.Before, i)
		r.checkCell(shape, &change.After, i)
	}
	return change.AppendPrimaryKey(dst, r.zone)
}

type keyLoader struct {
	*ChangeReader
	// cells has, for each column of the key, what row.Batch.Cells gives.
	cells [][]int64
}

func (l *keyLoader) load(v *vector.Vector, rows []int32) (err error) {
	for run, rows := range l.runs(rows) {
		switch shape := l.columnsOf(l.streamOf(rows[0])); {
		case len(shape.Table.PrimaryKey) == 0:
			setNull(v, rows)
		case l.findCells(shape, run, rows):
			err = l.printCells(v, shape, rows)
		default:
			err = l.fromChanges(v, run, rows, l.appendPrimaryKey)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// findCells fills in l.cells. It gives false, for the slow path, unless one image has the whole key of each row
// and no column of the key may need a warning.
func (l *keyLoader) findCells(s *shape, run *row.Run, rows []int32) bool {
	side := row.After
	if !run.Has(side) {
		side = row.Before
	}
	if !run.AllAsLogged(side) || l.scan.table.kind == partitionRows && run.Kind() == row.Update {
		return false
	}
	for n, i := range s.Table.PrimaryKey {
		if n == len(l.cells) {
			l.cells = append(l.cells, nil)
		}
		l.cells[n] = slices.Grow(l.cells[n][:0], l.rows.Len)[:l.rows.Len]
		if s.unwarned[i] || l.rows.Cells(run, side, i, rows, l.cells[n]) != row.Present {
			return false
		}
	}
	return true
}

func (l *keyLoader) printCells(v *vector.Vector, s *shape, rows []int32) (err error) {
	if s.keyPrinters == nil {
		s.keyPrinters = make([]value.Printer, len(s.Table.PrimaryKey))
		for n, i := range s.Table.PrimaryKey {
			s.keyPrinters[n] = s.Table.Columns[i].NewPrinter(l.zone)
		}
	}
	for _, at := range rows {
		text := append(v.Data, '[')
		for n := range s.keyPrinters {
			if n > 0 {
				text = append(text, ", "...)
			}
			if text, err = s.keyPrinters[n].AppendJSON(text, l.cell(l.cells[n][at])); err != nil {
				return l.Fault(at, s.Table.ColumnError(s.Table.PrimaryKey[n], err))
			}
		}
		v.SetAppended(at, append(text, ']'))
	}
	return nil
}
