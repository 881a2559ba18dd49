package netchanges

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/binlogsql/binlogsql/internal/scan"
	"github.com/binlogsql/binlogsql/internal/spill"
	"github.com/binlogsql/binlogsql/internal/sqltype"
	"github.com/binlogsql/binlogsql/internal/vector"
)

// netScan is an open scan of net_changes. It has the same parts as the scan of the logs: each part yields the keys
// whose first change lies in it.
type netScan struct {
	*tableLogs
	fields     []field
	conditions []scan.Condition
	store      *spill.Store

	// The first two passes run when the first part is read, and not in Open, because EXPLAIN opens a scan and reads
	// nothing.
	once   sync.Once
	folded *folded
	err    error
}

func (s *netScan) Applies(int) bool                              { return false }
func (s *netScan) Span(int, int) (least, most int64, known bool) { return 0, 0, false }

func (s *netScan) Close() {
	if s.store.Close(); s.aftermath != nil {
		s.aftermath.Close()
	}
}

func (s *netScan) NewReader() scan.Reader {
	return &netReader{scan: s, changeReader: s.openReader(), newFields: s.newFields(), columns: make([]vector.Vector, len(s.fields))}
}

// netReader runs the third pass.
type netReader struct {
	*changeReader
	scan           *netScan
	digester       *digester
	newFields      []field
	nets, lastRows sortedCursor

	// batchNets has the net change of each row of the output batch. For a row with the flag hasLastRow, lastRowAt has
	// the index of its last row in lastBlock.
	batchNets []netChange
	lastRowAt []int32
	lastBlock *vector.Batch

	out     vector.Batch
	columns []vector.Vector
	// images has the source of the old_ fields, and then the source of the new_ fields.
	images [2]imageSource
}

// imageSource says where each row of the output batch finds its old values, or its new values.
type imageSource struct {
	known bool
	// indexes has, for each output row, the row of its first change in the batch of the logs. It is -1 if the values
	// are NULL or come from a last row.
	indexes []int32
	// logRows lists the indexes that are not -1. withLastRow lists the output rows whose values come from a last row.
	logRows, withLastRow []int32
}

func (r *netReader) Read(ctx context.Context, part int, yield func(*vector.Batch) error) error {
	s := r.scan
	s.once.Do(func() {
		if s.folded, s.err = s.fold(ctx); s.err != nil {
			s.err = fmt.Errorf("%s: %w", name, s.err)
		}
	})
	if s.err != nil || s.folded == nil {
		return s.err
	}
	if r.digester == nil {
		r.digester, r.out.Load = s.newDigester(s.folded.asText), r.column
	}
	start, end := firstChangeOf(part), firstChangeOf(part+1)
	if err := r.nets.seek(s.folded.nets, lowestNetAt(start)); err != nil {
		return err
	}
	if nets, _, _, err := r.nets.peekBelow(lowestNetAt(end)); len(nets) == 0 {
		return err
	}
	if err := r.lastRows.seek(s.folded.lastRows, lowestNetAt(start)); err != nil {
		return err
	}
	if !s.folded.mustCompare && !slices.ContainsFunc(s.fields, func(f field) bool { return f != typeField }) {
		// The types are known from the net changes alone, so the logs need not be read again.
		return r.yieldNets(ctx, end, yield)
	}
	return r.read(ctx, part, func() error { return r.yieldNets(ctx, r.end, yield) })
}

// yieldNets yields a row for each remaining net change that starts before the change end.
func (r *netReader) yieldNets(ctx context.Context, end changeID, yield func(*vector.Batch) error) error {
	for ctx.Err() == nil {
		nets, _, _, err := r.nets.peekBelow(lowestNetAt(end))
		if len(nets) == 0 {
			return err
		}
		if err := r.fillBatch(nets); err != nil {
			return err
		}
		if len(r.batchNets) == 0 {
			continue
		}
		r.out.Reset(len(r.batchNets))
		if err := yield(&r.out); err != nil {
			return err
		}
	}
	return ctx.Err()
}

// fillBatch consumes net changes from the start of nets, and makes the output batch of them. It leaves out the keys
// that are unchanged. A batch refers to only one block of last rows, so it ends early when that block is used up.
func (r *netReader) fillBatch(nets []int64) error {
	lasts, block, next, err := r.lastRows.peek()
	if err != nil {
		return err
	}
	r.batchNets, r.lastRowAt, r.lastBlock = r.batchNets[:0], r.lastRowAt[:0], block
	r.images[0].known, r.images[1].known = false, false
	for _, word := range nets {
		n, at := netChange(word), next
		if n&hasLastRow != 0 {
			if len(lasts) == 0 {
				break
			}
			lasts, next = lasts[1:], next+1
			r.lastRows.next++
		}
		if r.nets.next++; n.mayBeUnchanged() {
			changed, err := r.hasChanged(n, at)
			if err != nil {
				return err
			}
			if !changed {
				continue
			}
		}
		r.batchNets, r.lastRowAt = append(r.batchNets, n), append(r.lastRowAt, at)
	}
	return nil
}

// hasChanged tells whether a key's row after its last step differs from its row before its first step.
func (r *netReader) hasChanged(n netChange, lastRowAt int32) (bool, error) {
	change, err := r.reader.Change(r.rowAt(n.firstStep().change()))
	if err != nil {
		return false, err
	}
	if n&hasLastRow == 0 && r.aftermath == nil {
		return changesAnyColumn(change), nil
	}
	before := r.digester.digestOf(change, false)
	if n&hasLastRow == 0 {
		after, err := r.digestAfter(r.digester, r.rowAt(n.firstStep().change()))
		return before != after, err
	}
	last, err := r.lastBlock.Columns(firstNewColumn)
	if err != nil {
		return false, err
	}
	return before != digest{last[digestColumn].Words[lastRowAt], last[digestColumn+1].Words[lastRowAt]}, nil
}

func (r *netReader) column(column int, rows []int32) (*vector.Vector, error) {
	f, v := r.scan.fields[column], &r.columns[column]
	if f == typeField {
		r.setTypes(v, rows)
		return v, nil
	}
	from, fromLog := r.sourceOf(f, rows), &vector.Vector{Textual: r.sources[f].Type.Textual()}
	if len(from.logRows) > 0 {
		var err error
		if fromLog, err = r.load(f, from.logRows); err != nil {
			return nil, err
		}
	}
	if v.Gather(fromLog, from.indexes, rows); len(from.withLastRow) == 0 {
		return v, nil
	}
	fromLastRows, err := r.lastBlock.Column(firstNewColumn + slices.Index(r.newFields, f))
	if err != nil {
		return nil, err
	}
	if fromLog.Textual || (fromLog.Tagged|fromLastRows.Tagged)&sqltype.Special != 0 {
		// Gather has borrowed the bytes of the log, which may be a whole block. Setting a value would copy all of those
		// bytes, so the vector is rebuilt from only the values that it needs.
		v.Reset(len(r.batchNets), fromLog.Textual)
		for _, at := range rows {
			if index := from.indexes[at]; index >= 0 {
				v.Set(at, fromLog.Value(index))
			} else {
				v.SetNull(at)
			}
		}
	}
	for _, at := range from.withLastRow {
		v.Set(at, fromLastRows.Value(r.lastRowAt[at]))
	}
	return v, nil
}

// sourceOf works out where the output rows find a field's values. Old values always come from a key's first change, and
// so do new values unless the key has a last row. The answer is kept for the batch's other fields, which is safe
// because a batch's selection only shrinks.
func (r *netReader) sourceOf(f field, rows []int32) *imageSource {
	s := &r.images[f%2]
	if s.known {
		return s
	}
	s.known, s.indexes, s.logRows, s.withLastRow = true, slices.Grow(s.indexes[:0], len(r.batchNets))[:len(r.batchNets)], s.logRows[:0], s.withLastRow[:0]
	for _, at := range rows {
		s.indexes[at] = -1
		switch n := r.batchNets[at]; {
		case f.isNew() && n&hasLastRow != 0:
			s.withLastRow = append(s.withLastRow, at)
		case f.isNew() && n&endsWithRow != 0, !f.isNew() && n.firstStep()&rowBefore != 0:
			s.indexes[at] = r.rowAt(n.firstStep().change())
			s.logRows = append(s.logRows, s.indexes[at])
		}
	}
	return s
}

// setTypes fills in the column type. Each of the three words is stored once, and the rows refer to it.
func (r *netReader) setTypes(v *vector.Vector, rows []int32) {
	v.Reset(len(r.batchNets), true)
	var words [1 << stepFlagBits]int64
	for kind, flags := range flagsOf {
		v.Set(0, sqltype.TextValue(kind.String()))
		words[flags] = v.Words[0]
	}
	for _, at := range rows {
		flags := r.batchNets[at].firstStep() & rowBefore
		if r.batchNets[at]&endsWithRow != 0 {
			flags |= rowAfter
		}
		v.Words[at] = words[flags]
	}
}
