package exec

import (
	"context"
	"sync/atomic"

	"github.com/binlogsql/binlogsql/engine/internal/plan"
	"github.com/binlogsql/binlogsql/internal/vector"
)

// emitHeld runs once all matches are known. Of the held rows from start up to end, it gives those that the kind
// of join returns without a partner, such as an outer join's unmatched rows. A firstRank above 0 is added to their ranks.
func (j *join) emitHeld(ctx context.Context, index *joinIndex, matched []atomic.Bool, start, end int, firstRank int64, yield yield) error {
	views := make([]vector.Vector, len(index.rows.Columns))
	in := &vector.Batch{Load: func(column int, _ []int32) (*vector.Vector, error) { return &views[column], nil }}
	var found []bool
	matchFilter := j.newMatchFilter(true)
	for ; start < end; start += len(found) {
		found = resized(found, min(end-start, vector.BatchRows))
		for i := range found {
			found[i] = matched[start+i].Load()
		}
		for i, column := range index.rows.Columns {
			views[i] = column.Slice(start, start+len(found))
		}
		if in.Reset(len(found)); firstRank > 0 {
			in.Ranks = resized(in.Ranks, len(found))
			for i, rank := range views[len(views)-1].Words {
				in.Ranks[i] = firstRank + rank
			}
		}
		if err := matchFilter.emit(ctx, in, found, yield); err != nil {
			return err
		}
	}
	return nil
}

// matchFilter gives the rows of a tracked side that the kind of join calls for: those with a match in a
// semi join, all in a mark join, and those without a match in an anti or outer join.
type matchFilter struct {
	kind plan.JoinKind
	in   *vector.Batch
	out  vector.Batch
	rows []int32
	mark vector.Vector
}

func (j *join) newMatchFilter(ofHeld bool) *matchFilter {
	f := &matchFilter{kind: j.node.Kind}
	columns, start := j.node.Columns(), 0
	own := j.streamed.own
	if ofHeld {
		own = j.held.own
	}
	if ofHeld != j.node.HoldsLeft {
		start = len(columns) - own
	}
	nulls := make([]vector.Vector, len(columns))
	f.out.Load = func(column int, rows []int32) (*vector.Vector, error) {
		switch {
		case column >= start && column < start+own:
			f.in.Rows = rows
			return f.in.Column(column - start)
		case f.kind == plan.Mark:
			return &f.mark, nil
		}
		nulls[column].Reset(f.in.Size, columns[column].Type.Textual())
		for _, row := range rows {
			nulls[column].SetNull(row)
		}
		return &nulls[column], nil
	}
	return f
}

// emit yields the rows of the batch that the kind of join keeps. found[i] tells whether row i had a match.
func (f *matchFilter) emit(ctx context.Context, in *vector.Batch, found []bool, yield yield) error {
	f.in, f.rows = in, f.rows[:0]
	f.mark.Reset(in.Size, false)
	for _, row := range in.Rows {
		if f.mark.Words[row] = int64(oneIf(found[row])); f.kind == plan.Mark || found[row] == (f.kind == plan.Semi) {
			f.rows = append(f.rows, row)
		}
	}
	if err := ctx.Err(); err != nil || len(f.rows) == 0 {
		return err
	}
	f.out.Reset(in.Size)
	f.out.Rows, f.out.Ranks = f.rows, in.Ranks
	return yield(&f.out)
}
