package exec

import (
	"context"
	"math"
	"slices"
	"sync/atomic"

	"github.com/binlogsql/binlogsql/engine/internal/expr"
	"github.com/binlogsql/binlogsql/engine/internal/plan"
	"github.com/binlogsql/binlogsql/internal/budget"
	"github.com/binlogsql/binlogsql/internal/scan"
	"github.com/binlogsql/binlogsql/internal/spill"
	"github.com/binlogsql/binlogsql/internal/vector"
)

// joinPart is rows of both sides that can match only each other. Both have their ranks in a last column.
type joinPart struct {
	held, streamed []*spill.Block
	// depth is the number of splits that made it.
	depth int
	// unsplittable is set if no hash can make the part smaller: the join has no key, or the rows share one.
	unsplittable bool
}

func (p joinPart) free() { free(slices.Concat(p.held, p.streamed)) }

// inPartitions joins a held side that does not fit in memory.
func (j *join) inPartitions(held *heldSide, streamed *stream) (*stream, error) {
	// Held rows that are given without a partner rank after all the streamed rows.
	heldRanks, ranks := streamed.rankLimit(), streamed.rankLimit()
	if j.tracksHeld {
		last, err := lastRank(held.rows, len(j.held.items))
		if err != nil {
			return nil, err
		}
		ranks += last + 1
	}
	parts, err := j.parts(held, streamed)
	return &stream{columns: j.node.Columns(), parts: len(parts), ranks: ranks, newReader: func() scan.Reader {
		w := &partJoiner{prober: j.newProber(), memory: j.newWorkspace(j.workspaceBytes), heldRanks: heldRanks}
		return wrappedReader{func(ctx context.Context, part int, yield yield) error { return w.join(ctx, parts[part], yield) }, w.memory.release}
	}}, err
}

// eachAlternative joins on an OR when the held side does not fit. No one hash can split the rows, so each
// branch is a join of its own, which leaves out the pairs that an earlier branch has given.
func (j *join) eachAlternative(held *heldSide, streamed *stream) (*stream, error) {
	ranks := streamed.rankLimit()
	rows, err := j.collect(j.streamed.prepared(streamed, false).ranked())
	if err != nil {
		return nil, err
	}
	j.onClose(rows.Free)
	var results []*stream
	residual := j.match.Residual
	for i, keys := range j.match.Alternatives {
		branch := *j
		branch.match = plan.Match{Keys: keys, Residual: residual}
		branch.held, branch.streamed = j.held.only(i, keys, plan.Pair.OfHeld), j.streamed.only(i, keys, plan.Pair.OfStreamed)
		own := branch.streamed.withoutNulls(storedRanked(rows, plan.ColumnsOf(j.streamed.items), ranks))
		result, err := branch.inPartitions(&heldSide{rows: held.rows, keep: true}, own)
		if err != nil {
			return nil, err
		}
		var equalities []*expr.Expr
		for _, p := range keys {
			equalities = append(equalities, expr.Compare(p.Op, p.Held, p.Streamed))
		}
		results = append(results, result)
		residual = append(slices.Clip(residual), expr.IsNotFalse(expr.Not(expr.And(equalities...))))
	}
	return concatenate(j.node.Columns(), results...), nil
}

// lastRank reads the last row of a table that is in order and not empty.
func lastRank(table *spill.Table, column int) (int64, error) {
	var reader spill.Reader
	b, err := reader.Read(table.Blocks[len(table.Blocks)-1])
	if err != nil {
		return 0, err
	}
	return reader.Column(column).Words[b.Size-1], nil
}

// parts splits both sides by the hash of their keys.
func (j *join) parts(held *heldSide, streamed *stream) (parts []joinPart, _ error) {
	if len(j.match.Keys) == 0 {
		// There is no key to split by. Workers can still share the streamed rows, unless the held side is
		// tracked: a held row is known to be unmatched only after all streamed rows have passed it.
		rows, err := j.collect(streamed.ranked())
		j.onClose(rows.Free)
		if j.tracksHeld {
			return []joinPart{{held: held.rows.Blocks, streamed: rows.Blocks, unsplittable: true}}, err
		}
		for blocks := range slices.Chunk(rows.Blocks, len(rows.Blocks)/j.Threads+1) {
			parts = append(parts, joinPart{held: held.rows.Blocks, streamed: blocks, unsplittable: true})
		}
		return parts, err
	}
	heldRows := storedRanked(held.rows, plan.ColumnsOf(j.held.items), math.MaxInt64)
	if !j.tracksHeld {
		heldRows = j.held.withoutNulls(heldRows)
	}
	heldParts, err := j.split(heldRows, j.held.common)
	if err != nil {
		return nil, err
	}
	if !held.keep {
		held.rows.Free()
	}
	streamedParts, err := j.split(streamed, j.streamed.common)
	return j.pairUp(heldParts, streamedParts), err
}

// pairUp pairs each held partition with its streamed partition, and leaves out the pairs that can give no rows.
func (j *join) pairUp(held, streamed *partitions) (parts []joinPart) {
	for home := range partitionCount {
		part := joinPart{held: held.blocks[home], streamed: streamed.blocks[home], depth: held.depth + 1}
		j.onClose(part.free)
		if len(part.held) > 0 && (len(part.streamed) > 0 || j.tracksHeld) || len(part.streamed) > 0 && j.tracksStreamed {
			parts = append(parts, part)
		}
	}
	return parts
}

// partJoiner joins partitions one after another. Each worker has its own.
type partJoiner struct {
	*prober
	own       joinIndex
	memory    *workspace
	reader    spill.Reader
	heldRanks int64
}

func (w *partJoiner) join(ctx context.Context, part joinPart, yield yield) error {
	if part.unsplittable || part.depth > deepestSplit || len(part.held) < 2 || w.memory.fits(w.indexSize(part.held)) {
		if len(w.match.Keys) > 0 {
			defer part.free()
		}
		return w.inPasses(ctx, part, yield)
	}
	held, err := w.splitAgain(ctx, part.held, part.depth, &w.held)
	if err != nil {
		return err
	}
	streamed, err := w.splitAgain(ctx, part.streamed, part.depth, &w.streamed)
	if err != nil {
		return err
	}
	for _, smaller := range w.pairUp(held, streamed) {
		// If the split separated nothing, the rows probably share one key.
		smaller.unsplittable = rowCount(smaller.held) == rowCount(part.held)
		if err := w.join(ctx, smaller, yield); err != nil {
			return err
		}
	}
	return nil
}

func (w *partJoiner) splitAgain(ctx context.Context, blocks []*spill.Block, depth int, of *side) (*partitions, error) {
	defer free(blocks)
	to := &partitions{depth: depth}
	s := w.newSplitter(to, of.common, len(of.items))
	if err := readBlocks(ctx, &w.reader, blocks, withStoredRanks(len(of.items), s.add)); err != nil {
		return nil, err
	}
	return to, s.finish()
}

// inPasses indexes as many held rows at a time as fit in memory, which is usually all of them, and reads
// all the streamed rows once for each index.
func (w *partJoiner) inPasses(ctx context.Context, part joinPart, yield yield) error {
	passes := w.passes(part.held)
	var found []bool
	if len(passes) > 1 {
		var memory budget.Reservation
		defer memory.Release()
		if err := memory.Resize(ctx, rowCount(part.streamed)); err != nil {
			return err
		}
		found = make([]bool, rowCount(part.streamed))
	}
	// eachStreamed calls do with each streamed batch, and the part of found that records which of its rows have matched.
	eachStreamed := func(do func(b *vector.Batch, found []bool) error) error {
		rest := found
		return readBlocks(ctx, &w.reader, part.streamed, withStoredRanks(len(w.streamed.items), func(b *vector.Batch) error {
			if found == nil {
				return do(b, nil)
			}
			own := rest[:b.Size:b.Size]
			rest = rest[b.Size:]
			return do(b, own)
		}))
	}
	for _, held := range passes {
		if err := w.indexBlocks(ctx, held); err != nil {
			return err
		}
		if err := eachStreamed(func(b *vector.Batch, found []bool) error { return w.probe(ctx, b, found, yield) }); err != nil {
			return err
		}
		if err := w.emitHeld(ctx, w.index, w.matched, 0, len(w.matched), w.heldRanks, yield); err != nil {
			return err
		}
	}
	if found == nil || !w.tracksStreamed {
		return nil
	}
	return eachStreamed(func(b *vector.Batch, found []bool) error { return w.matchFilter.emit(ctx, b, found, yield) })
}

// passes groups the held blocks so that each group's index fits in memory. With no blocks it returns one empty group.
func (w *partJoiner) passes(blocks []*spill.Block) [][]*spill.Block {
	passes, size := [][]*spill.Block{nil}, int64(0)
	for i, block := range blocks {
		more := w.indexSize(blocks[i : i+1])
		if size += more; i > 0 && !w.memory.fits(size) {
			passes, size = append(passes, nil), more
		}
		passes[len(passes)-1] = append(passes[len(passes)-1], block)
	}
	return passes
}

func (w *partJoiner) indexBlocks(ctx context.Context, blocks []*spill.Block) error {
	if err := w.memory.require(w.indexSize(blocks)); err != nil {
		return err
	}
	var matched []atomic.Bool
	if w.tracksHeld {
		matched = make([]atomic.Bool, rowCount(blocks))
	}
	w.use(&w.own, matched)
	return w.own.build(ctx, w.prober.join, blocks)
}
