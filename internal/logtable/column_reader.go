package logtable

import (
	"context"
	"slices"

	"github.com/binlogsql/binlogsql/decoder/row"
	"github.com/binlogsql/binlogsql/decoder/value"
	"github.com/binlogsql/binlogsql/internal/sqltype"
	"github.com/binlogsql/binlogsql/internal/vector"
)

// columnReader reads column_changes. It turns each batch of updates into batches with a row for each changed cell.
// A column of changes is computed once for an update, however many of its cells changed.
type columnReader struct {
	updates *ChangeReader
	batch   vector.Batch
	// gathered has, for each field that is a column of changes, the update's value repeated for each of its cells.
	gathered []vector.Vector

	// These have an item for each row of the batch: its row in the batch of updates, and its column.
	updateOf []int32
	columnOf []*watchedColumn

	// selected and room are scratch space.
	selected []int32
	room     []byte
}

// watchedColumn is a column of one definition whose name meets the scan's conditions.
type watchedColumn struct {
	shape    *shape
	index    int
	nameWord int64
	printer  value.Printer
}

func (s *Scan) newColumnReader() *columnReader {
	r := &columnReader{updates: s.newChangeReader(true), gathered: make([]vector.Vector, len(s.columns))}
	r.batch.Load = r.load
	return r
}

// Read implements scan.Reader.
func (r *columnReader) Read(ctx context.Context, part int, yield func(*vector.Batch) error) error {
	flush := func() error {
		if len(r.updateOf) == 0 {
			return nil
		}
		r.batch.Reset(len(r.updateOf))
		r.batch.Ranks = nil
		return yield(&r.batch)
	}
	return r.updates.Read(ctx, part, func(updates *vector.Batch) error {
		r.clear()
		for run, rows := range r.updates.runs(updates.Rows) {
			columns, err := r.watched(r.updates.streamOf(rows[0]))
			for i := 0; i < len(rows) && len(columns) > 0 && err == nil; i++ {
				err = r.addUpdate(run, rows[i], columns, flush)
			}
			if err != nil {
				return err
			}
		}
		return flush()
	})
}

func (r *columnReader) clear() { r.updateOf, r.columnOf = r.updateOf[:0], r.columnOf[:0] }

// watched lists the columns of a stream's table whose changes the query may keep.
func (r *columnReader) watched(s *stream) ([]watchedColumn, error) {
	shape := r.updates.columnsOf(s)
	if shape.watched != nil {
		return shape.watched, r.updates.takeErr()
	}
	watched := []watchedColumn{}
	for i := range shape.Table.Columns {
		c := &shape.Table.Columns[i]
		wanted, err := r.updates.scan.wantsColumn(c.Name)
		if err != nil {
			return nil, err
		}
		if wanted {
			watched = append(watched, watchedColumn{shape, i, r.updates.nameWord(c.Name), c.NewPrinter(r.updates.zone)})
		}
	}
	shape.watched = watched
	return watched, r.updates.takeErr()
}

// onlyNamesColumn tells whether a condition reads column_name and nothing else.
func (s *Scan) onlyNamesColumn(condition int) bool {
	fields := s.request.Conditions[condition].Fields
	return len(fields) == 1 && s.columns[fields[0]] == changedName
}

func (s *Scan) wantsColumn(name string) (bool, error) {
	for i, condition := range s.request.Conditions {
		if !s.onlyNamesColumn(i) {
			continue
		}
		if holds, err := condition.Holds([]sqltype.Value{sqltype.TextValue(name)}); !holds || err != nil {
			return false, err
		}
	}
	return true, nil
}

// addUpdate adds a row for each of the columns that an update changed, and calls flush whenever the batch is full.
func (r *columnReader) addUpdate(run *row.Run, at int32, columns []watchedColumn, flush func() error) error {
	change := &r.updates.change
	if err := r.updates.rows.Seek(change, run, at); err != nil {
		return r.updates.Fault(at, err)
	}
	for i := range columns {
		if !change.Changed(columns[i].index) {
			continue
		}
		r.updateOf, r.columnOf = append(r.updateOf, at), append(r.columnOf, &columns[i])
		if len(r.updateOf) < vector.BatchRows {
			continue
		}
		if err := flush(); err != nil {
			return err
		}
		r.clear()
		// The flush may have moved r.updates.change to another row, so seek again and go on with the other columns.
		return r.addUpdate(run, at, columns[i+1:], flush)
	}
	return nil
}

func (r *columnReader) load(field int, rows []int32) (*vector.Vector, error) {
	if f := &r.updates.fields[field]; f.ofCells != nil {
		return r.updates.fill(f, len(r.updateOf), func(v *vector.Vector) error { return f.ofCells(r, v, rows) })
	}
	r.selected = r.selected[:0]
	for _, at := range rows {
		r.selected = append(r.selected, r.updateOf[at])
	}
	ofUpdates, err := r.updates.load(field, slices.Compact(r.selected))
	if err != nil {
		return nil, err
	}
	r.gathered[field].Gather(ofUpdates, r.updateOf, rows)
	return &r.gathered[field], nil
}

func (r *columnReader) loadNames(v *vector.Vector, rows []int32) error {
	for _, at := range rows {
		v.Words[at] = r.columnOf[at].nameWord
	}
	v.Borrow(r.updates.names)
	return nil
}

func (r *columnReader) loadValues(side row.Side, v *vector.Vector, rows []int32) error {
	change, sought := &r.updates.change, int32(-1)
	for _, at := range rows {
		if update := r.updateOf[at]; update != sought {
			if err := r.updates.rows.Seek(change, r.updates.runOf(update), update); err != nil {
				return r.updates.Fault(update, err)
			}
			sought = update
		}
		c := r.columnOf[at]
		if err := r.setValue(v, at, c, change.Image(side)); err != nil {
			return r.updates.Fault(sought, c.shape.Table.ColumnError(c.index, err))
		}
	}
	return nil
}

// setValue stores what ->> finds for the column in an image, but SQL's NULL for a NULL cell.
func (r *columnReader) setValue(v *vector.Vector, at int32, c *watchedColumn, image *row.Image) (err error) {
	longer := v.Data
	switch cell, state := image.Cell(c.index); state {
	case row.Present:
		r.updates.checkBytes(c.shape, cell, c.index)
		longer, err = c.printer.AppendJSON(longer, cell)
	case row.Diffs:
		longer, err = value.AppendDiffs(longer, cell)
	default:
		v.SetNull(at)
		return nil
	}
	if err == nil {
		setPrinted(v, at, longer, true, &r.room)
	}
	return err
}

// Close releases the reader's file and memory.
func (r *columnReader) Close() { r.updates.Close() }
