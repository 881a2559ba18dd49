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

// netScan has a part for each of the logs': the nets whose first change is in it.
type netScan struct {
	*logs
	fields     []field
	conditions []scan.Condition
	store      *spill.Store

	// The first reader folds, since EXPLAIN opens a scan and reads nothing.
	once   sync.Once
	folded *folded
	err    error
}

func (s *netScan) Applies(int) bool                              { return false }
func (s *netScan) Span(int, int) (least, most int64, known bool) { return 0, 0, false }
func (s *netScan) Close()                                        { s.store.Close() }

func (s *netScan) NewReader() scan.Reader {
	return &netReader{scan: s, changes: s.newChanges(), newFields: s.newFields(), columns: make([]vector.Vector, len(s.fields))}
}

// netReader is the last pass.
type netReader struct {
	*changes
	scan           *netScan
	digester       *digester
	newFields      []field
	nets, lastRows queue

	// The batch that is being made has these nets. For each that is fetched, fetchedAt has its place in lastBlock.
	given     []net
	fetchedAt []int32
	lastBlock *vector.Batch

	out     vector.Batch
	columns []vector.Vector
	// sides are for the old_ fields and for the new_ ones.
	sides [2]source
}

// source says where one side of a batch's nets has its values.
type source struct {
	known bool
	// indexes has, for each net, its first change's row in the logs' batch, or -1 if the values are not there.
	indexes []int32
	// firsts lists those rows, and fetched the nets whose values are in the last rows instead.
	firsts, fetched []int32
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
		r.digester, r.out.Load = s.newDigester(s.folded.printed), r.column
	}
	start, end := startOf(part), startOf(part+1)
	if err := r.nets.seek(s.folded.nets, leastNet(start)); err != nil {
		return err
	}
	if nets, _, _, err := r.nets.before(leastNet(end)); len(nets) == 0 {
		return err
	}
	if err := r.lastRows.seek(s.folded.lastRows, leastNet(start)); err != nil {
		return err
	}
	if !s.folded.compares && !slices.ContainsFunc(s.fields, func(f field) bool { return f != typeField }) {
		return r.give(ctx, end, yield)
	}
	return r.read(ctx, part, func() error { return r.give(ctx, r.end, yield) })
}

// give yields the next nets whose first changes are before a place.
func (r *netReader) give(ctx context.Context, end place, yield func(*vector.Batch) error) error {
	for ctx.Err() == nil {
		nets, _, _, err := r.nets.before(leastNet(end))
		if len(nets) == 0 {
			return err
		}
		if err := r.take(nets); err != nil {
			return err
		}
		if len(r.given) == 0 {
			continue
		}
		r.out.Reset(len(r.given))
		if err := yield(&r.out); err != nil {
			return err
		}
	}
	return ctx.Err()
}

// take makes a batch of as many of the next nets as have their last rows in one block. It leaves out the unchanged.
func (r *netReader) take(nets []int64) error {
	lasts, block, next, err := r.lastRows.peek()
	if err != nil {
		return err
	}
	r.given, r.fetchedAt, r.lastBlock = r.given[:0], r.fetchedAt[:0], block
	r.sides[0].known, r.sides[1].known = false, false
	for _, word := range nets {
		n, at := net(word), next
		if n&fetched != 0 {
			if len(lasts) == 0 {
				break
			}
			lasts, next = lasts[1:], next+1
			r.lastRows.next++
		}
		if r.nets.next++; n.mayBeUnchanged() {
			changed, err := r.changed(n, at)
			if err != nil {
				return err
			}
			if !changed {
				continue
			}
		}
		r.given, r.fetchedAt = append(r.given, n), append(r.fetchedAt, at)
	}
	return nil
}

func (r *netReader) changed(n net, fetchedAt int32) (bool, error) {
	change, err := r.reader.Change(r.rowAt(n.first().place()))
	if err != nil {
		return false, err
	}
	if n&fetched == 0 {
		return changesAny(change), nil
	}
	last, err := r.lastBlock.Columns(firstNewColumn)
	if err != nil {
		return false, err
	}
	return r.digester.of(change, false) != digest{last[digestColumn].Words[fetchedAt], last[digestColumn+1].Words[fetchedAt]}, nil
}

func (r *netReader) column(column int, rows []int32) (*vector.Vector, error) {
	f, v := r.scan.fields[column], &r.columns[column]
	if f == typeField {
		r.setTypes(v, rows)
		return v, nil
	}
	from, firsts := r.sourceOf(f, rows), &vector.Vector{Textual: r.sources[f].Type.Textual()}
	if len(from.firsts) > 0 {
		var err error
		if firsts, err = r.load(f, from.firsts); err != nil {
			return nil, err
		}
	}
	if v.Gather(firsts, from.indexes, rows); len(from.fetched) == 0 {
		return v, nil
	}
	lasts, err := r.lastBlock.Column(firstNewColumn + slices.Index(r.newFields, f))
	if err != nil {
		return nil, err
	}
	if firsts.Textual || (firsts.Tagged|lasts.Tagged)&sqltype.Special != 0 {
		// Adding to borrowed bytes would copy all of them, and they may be a whole block of the log.
		v.Reset(len(r.given), firsts.Textual)
		for _, at := range rows {
			if index := from.indexes[at]; index >= 0 {
				v.Set(at, firsts.Value(index))
			} else {
				v.SetNull(at)
			}
		}
	}
	for _, at := range from.fetched {
		v.Set(at, lasts.Value(r.fetchedAt[at]))
	}
	return v, nil
}

// sourceOf works out a side once for each batch, since its selection only ever shrinks. The first
// changes have all the old values, and the new ones that were not fetched.
func (r *netReader) sourceOf(f field, rows []int32) *source {
	s := &r.sides[f%2]
	if s.known {
		return s
	}
	s.known, s.indexes, s.firsts, s.fetched = true, slices.Grow(s.indexes[:0], len(r.given))[:len(r.given)], s.firsts[:0], s.fetched[:0]
	for _, at := range rows {
		s.indexes[at] = -1
		switch n := r.given[at]; {
		case f.isNew() && n&fetched != 0:
			s.fetched = append(s.fetched, at)
		case f.isNew() && n&remains != 0, !f.isNew() && n.first()&finds != 0:
			s.indexes[at] = r.rowAt(n.first().place())
			s.firsts = append(s.firsts, s.indexes[at])
		}
	}
	return s
}

func (r *netReader) setTypes(v *vector.Vector, rows []int32) {
	v.Reset(len(r.given), true)
	var words [1 << stepBits]int64
	for kind, sides := range sidesOf {
		v.Set(0, sqltype.TextValue(kind.String()))
		words[sides] = v.Words[0]
	}
	for _, at := range rows {
		sides := r.given[at].first() & finds
		if r.given[at]&remains != 0 {
			sides |= leaves
		}
		v.Words[at] = words[sides]
	}
}
