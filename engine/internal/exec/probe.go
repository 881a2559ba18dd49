package exec

import (
	"context"
	"slices"
	"sync/atomic"

	"github.com/binlogsql/binlogsql/engine/internal/plan"
	"github.com/binlogsql/binlogsql/internal/sqltype"
	"github.com/binlogsql/binlogsql/internal/vector"
)

// prober looks up the rows of streamed batches in an index. Each worker has its own.
type prober struct {
	*join
	index *joinIndex
	// matched, if the held side is tracked, marks the rows of the index that have had a match.
	matched []atomic.Bool

	keyers, boundKeyers []*keyer
	lookups             []lookup
	// ids has, for each of the index's tables, the key of each selected row.
	ids         [][]int32
	bounds      []bound
	residual    *predicate
	matchFilter *matchFilter

	// pairs are the candidate pairs so far, with the streamed columns first, and heldRows has the held row
	// of each. In an outer join, a streamed row's candidates are followed by a pair whose held row is -1.
	// That is the row padded with NULLs, which is dropped if a candidate turns out to match.
	pairs    *pairs
	heldRows []int32
	// out shows pairs with the left side's columns first.
	out vector.Batch
	// found tells, for each place in the streamed batch, whether its row has had a match.
	found, ownFound []bool
	// pads is set if unmatched streamed rows are given among the pairs, padded with NULLs.
	pads bool
	// The rest is scratch space.
	room, rows, selected []int32
}

func (j *join) newProber() *prober {
	p := &prober{join: j, lookups: make([]lookup, len(j.streamed.keys)), ids: make([][]int32, len(j.streamed.keys)), matchFilter: j.newMatchFilter(false)}
	for _, k := range j.streamed.keys {
		p.keyers = append(p.keyers, k.newKeyer())
	}
	for i, k := range j.streamed.bounds {
		p.boundKeyers = append(p.boundKeyers, k.newKeyer())
		p.bounds = append(p.bounds, bound{strict: len(j.match.Bounds[i].Op) == 1})
	}
	gathered := make([]vector.Vector, j.held.own)
	p.pairs = newPairs(j.streamed.own, func(column int, rows []int32) *vector.Vector {
		from := &vector.Vector{Textual: j.held.items[column].Column.Type.Textual()}
		if p.index.rows.Len() > 0 {
			from = p.index.rows.Columns[column]
		}
		gathered[column].Gather(from, p.heldRows, rows)
		return &gathered[column]
	})
	held, streamed := j.node.Sides()
	places := plan.Places(slices.Concat(streamed.Columns(), held.Columns()))
	if len(j.match.Residual) > 0 {
		p.residual = newPredicate(j.match.Residual, places)
	}
	columns := j.node.Columns()
	p.out.Load = func(column int, rows []int32) (*vector.Vector, error) {
		p.pairs.batch.Rows = rows
		return p.pairs.batch.Column(places[columns[column]])
	}
	return p
}

func (p *prober) use(index *joinIndex, matched []atomic.Bool) { p.index, p.matched = index, matched }

// probe joins a batch with the index. Found is nil if the index has all the held rows. If it has only some,
// found carries from one index to the next which rows of the batch have had a match, and the caller
// deals with the unmatched rows after the last index.
func (p *prober) probe(ctx context.Context, b *vector.Batch, found []bool, yield yield) error {
	whole := found == nil
	if whole {
		p.ownFound = resized(p.ownFound, b.Size)
		found = p.ownFound
		clear(found)
	}
	p.found, p.pads = found, whole && p.tracksStreamed && p.givesPairs
	if err := p.lookUp(b); err != nil {
		return err
	}
	p.pairs.from, p.pairs.fromRows, p.heldRows = b, p.pairs.fromRows[:0], p.heldRows[:0]
	for i, row := range b.Rows {
		if err := p.pairWith(ctx, row, p.candidates(i, row), yield); err != nil {
			return err
		}
	}
	if err := p.flush(ctx, yield); err != nil || !whole || !p.tracksStreamed || p.givesPairs {
		return err
	}
	return p.matchFilter.emit(ctx, b, found, yield)
}

// lookUp finds the keys of the selected rows in the index. It drops the rows that have no match, unless the join needs them.
func (p *prober) lookUp(b *vector.Batch) (err error) {
	for i, keyer := range p.keyers {
		keys, err := keyer.keys(b, b.Rows)
		if err != nil {
			return err
		}
		p.ids[i] = p.index.tables[i].find(&p.lookups[i], keys, b.Rows)
	}
	if ids := p.ids[0]; len(p.ids) == 1 && !p.keepsUnmatchedStreamed() {
		p.selected = resized(p.selected, len(b.Rows))
		count := 0
		for i, row := range b.Rows {
			id := ids[i]
			p.selected[count], ids[count] = row, id
			count += oneIf(id >= 0)
		}
		b.Rows = p.selected[:count]
	}
	for i := 0; i < len(p.bounds) && len(b.Rows) > 0; i++ {
		if p.bounds[i].keys, err = p.boundKeyers[i].keys(b, b.Rows); err != nil {
			return err
		}
		if operand := p.boundKeyers[i].columns[0]; operand.Tagged&sqltype.Missing != 0 {
			for n, row := range b.Rows {
				if operand.IsNull(row) {
					p.ids[0][n] = -1
				}
			}
		}
	}
	return nil
}

// candidates lists the held rows that meet the keys and bounds of a streamed row, which is the nth of the selection.
func (p *prober) candidates(n int, row int32) []int32 {
	id, t := p.ids[0][n], &p.index.tables[0]
	switch {
	case len(p.ids) > 1:
		return p.ofAlternatives(n)
	case id < 0:
		return nil
	case len(p.bounds) == 0 && t.isUnique(): // This spares two reads that would miss the processor's cache.
		return p.ids[0][n : n+1]
	case len(p.bounds) == 0:
		return t.rows[t.starts[id]:t.starts[id+1]]
	}
	for i := range p.bounds {
		p.bounds[i].row = row
	}
	return p.index.within(&p.room, id, p.bounds)
}

// ofAlternatives lists the held rows that meet any branch of an OR. A row that meets several is listed once.
func (p *prober) ofAlternatives(n int) []int32 {
	p.room = p.room[:0]
	tables := p.index.tables
	for i := range tables {
		id := p.ids[i][n]
		if id < 0 {
			continue
		}
		rows := tables[i].rows[tables[i].starts[id]:tables[i].starts[id+1]]
		if !p.givesPairs && !p.tracksHeld && p.residual == nil {
			return rows // Any one settles it.
		}
		for _, held := range rows {
			earlier := 0
			for earlier < i && (p.ids[earlier][n] < 0 || tables[earlier].ids[held] != p.ids[earlier][n]) {
				earlier++
			}
			if earlier == i {
				p.room = append(p.room, held)
			}
		}
	}
	return p.room
}

// pairWith adds a pair for each candidate of a streamed row, and flushes the pairs whenever they fill a batch.
func (p *prober) pairWith(ctx context.Context, row int32, candidates []int32, yield yield) error {
	if !p.givesPairs && p.residual == nil {
		p.mark(row, candidates)
		return nil
	}
	// Where one match settles a row, its candidates are tested a few at first, and then ever more.
	settles, beforeTest := !p.givesPairs && !p.tracksHeld, 8
	for n, held := range candidates {
		if !p.givesPairs && p.tracksHeld && p.matched[held].Load() {
			continue
		}
		p.pairs.fromRows, p.heldRows = append(p.pairs.fromRows, row), append(p.heldRows, held)
		if len(p.heldRows) < vector.BatchRows && (!settles || n < beforeTest) {
			continue
		}
		if err := p.flush(ctx, yield); err != nil || settles && p.found[row] {
			return err
		}
		beforeTest = 4 * n
	}
	if p.pads && (len(candidates) == 0 || p.residual != nil) {
		p.pairs.fromRows, p.heldRows = append(p.pairs.fromRows, row), append(p.heldRows, -1)
		if len(p.heldRows) >= vector.BatchRows {
			return p.flush(ctx, yield)
		}
	}
	return nil
}

// mark records matches in a join that gives no pairs, and has no residual condition to test.
func (p *prober) mark(row int32, matches []int32) {
	p.found[row] = p.found[row] || len(matches) > 0
	if p.matched == nil {
		return
	}
	// With one table and at most one bound, every list of matches runs to the end of its key's rows. So
	// the rest of a list has been marked, or is being marked, once a marked row is met.
	toTheEnd := len(p.ids) == 1 && len(p.bounds) < 2
	for _, held := range matches {
		if !p.matched[held].Load() {
			p.matched[held].Store(true)
		} else if toTheEnd {
			return
		}
	}
}

// flush tests the candidates, and gives those that are pairs of the result.
func (p *prober) flush(ctx context.Context, yield yield) error {
	if err := ctx.Err(); err != nil || len(p.heldRows) == 0 {
		return err
	}
	b := p.pairs.start()
	if p.residual != nil || p.tracksHeld || p.tracksStreamed {
		if err := p.test(b); err != nil {
			return err
		}
	}
	var err error
	if p.givesPairs && len(b.Rows) > 0 {
		p.out.Reset(b.Size)
		p.out.Rows, p.out.Ranks = b.Rows, b.Ranks
		err = yield(&p.out)
	}
	p.pairs.fromRows, p.heldRows = p.pairs.fromRows[:0], p.heldRows[:0]
	return err
}

// test narrows the selection to the pairs that match, and the padded rows that turn out to have no match.
// It records the matches of the tracked sides.
func (p *prober) test(b *vector.Batch) error {
	if p.pads {
		p.rows = slices.DeleteFunc(append(p.rows[:0], b.Rows...), func(pair int32) bool { return p.heldRows[pair] < 0 })
		b.Rows = p.rows
	}
	if p.residual != nil {
		if err := p.residual.narrow(b); err != nil {
			return err
		}
	}
	for _, pair := range b.Rows {
		p.found[p.pairs.fromRows[pair]] = true
		if held := p.heldRows[pair]; p.matched != nil && !p.matched[held].Load() {
			p.matched[held].Store(true)
		}
	}
	if !p.pads {
		return nil
	}
	// The selection grows again, so the columns that the test loaded are forgotten.
	matches := b.Rows
	if b.Reset(b.Size); p.residual == nil {
		return nil
	}
	p.rows = p.rows[:0]
	for pair, held := range p.heldRows {
		if len(matches) > 0 && matches[0] == int32(pair) {
			p.rows, matches = append(p.rows, int32(pair)), matches[1:]
		} else if held < 0 && !p.found[p.pairs.fromRows[pair]] {
			p.rows = append(p.rows, int32(pair))
		}
	}
	b.Rows = p.rows
	return nil
}
