package exec

import (
	"context"
	"slices"
	"sync/atomic"

	"github.com/binlogsql/binlogsql/engine/internal/plan"
	"github.com/binlogsql/binlogsql/internal/budget"
	"github.com/binlogsql/binlogsql/internal/scan"
	"github.com/binlogsql/binlogsql/internal/spill"
	"github.com/binlogsql/binlogsql/internal/vector"
)

// join is a hash join. One side is held in an index, and the other is streamed past it. If the held side
// does not fit in memory, both are split by the hash of their keys, and joined a partition at a time.
type join struct {
	*run
	node  *plan.Join
	match plan.Match
	// held and streamed describe batches of each side: its own columns, and then what its keys need.
	held, streamed side

	// givesPairs is set for inner and outer joins. The other kinds give each row of one side at most once.
	givesPairs bool
	// A side is tracked if the join must know which of its rows had a match: the outer side of an outer
	// join, and the left side of a semi, anti or mark join.
	tracksHeld, tracksStreamed bool
}

// heldSide is the held side's rows, with their ranks in a last column, and their index if it fits.
type heldSide struct {
	rows  *spill.Table
	index *joinIndex
	// keep is set if the rows must outlast this join, because another will read them too.
	keep bool
}

func (r *run) newJoin(n *plan.Join) *join {
	j := &join{run: r, node: n, match: n.Match(), givesPairs: n.Kind <= plan.Full}
	j.tracksHeld = n.Kind == plan.Full || n.Kind != plan.Inner && n.HoldsLeft
	j.tracksStreamed = n.Kind == plan.Full || n.Kind != plan.Inner && !n.HoldsLeft
	held, streamed := n.Sides()
	j.held = newSide(held, j.match, plan.Pair.OfHeld)
	j.streamed = newSide(streamed, j.match, plan.Pair.OfStreamed)
	return j
}

// join opens the join n. Original is the same node before its subqueries were replaced by their values:
// the rounds of a recursion use it to find the held side that they share.
func (r *run) join(n, original *plan.Join, sent []sentKeys) (*stream, error) {
	j := r.newJoin(n)
	heldNode, streamedNode := n.Sides()
	owner := r.ownerOf(heldNode)
	held, err := owner.heldSide(j, original, r.recursion != nil && owner != r)
	if err != nil {
		return nil, err
	}
	if sent = slices.Clip(sent); held.index != nil && !j.keepsUnmatchedStreamed() {
		if held.index.rows.Len() == 0 {
			return values(&plan.Values{Output: n.Columns()}), nil
		}
		sent = append(sent, held.index.keysToSend(j)...)
	}
	streamed, err := r.open(streamedNode, sent...)
	if err != nil {
		return nil, err
	}
	if held.index == nil && n.Kind == plan.Inner && j.match.Keys == nil && j.match.Alternatives != nil {
		return j.eachAlternative(held, streamed)
	}
	if held.index == nil {
		return j.inPartitions(held, j.streamed.prepared(streamed, j.keepsUnmatchedStreamed()))
	}
	return j.inMemory(held.index, j.streamed.prepared(streamed, true))
}

func (j *join) keepsUnmatchedStreamed() bool { return j.tracksStreamed && j.node.Kind != plan.Semi }

// heldSide reads the held side, and indexes it if it fits in memory. If every round of a recursion joins
// the same rows, it does so only once.
func (r *run) heldSide(j *join, original *plan.Join, everyRound bool) (*heldSide, error) {
	read := func() (*heldSide, error) {
		node, _ := j.node.Sides()
		rows, err := r.open(node)
		if err == nil && j.tracksHeld {
			rows, err = r.inOrder(rows, 0)
		}
		if err != nil {
			return nil, err
		}
		held := &heldSide{keep: everyRound}
		if held.rows, err = r.collect(j.held.prepared(rows, j.tracksHeld && j.node.Kind != plan.Semi).ranked()); err != nil {
			return nil, err
		}
		r.onClose(held.rows.Free)
		// A vector's references reach no further than 4 GiB.
		const largestIndex = 2 << 30
		memory, size := new(budget.Reservation), j.indexSize(held.rows.Blocks)
		if r.onClose(memory.Release); size > min(max(budget.Limit(r.ctx)/4, smallestWorkspace), largestIndex) {
			return held, nil
		}
		if size > workerBytes && !memory.TryResize(r.ctx, size) {
			return held, nil
		}
		held.index = &joinIndex{inOrder: rows.ranks == 0 && len(j.held.bounds) == 0}
		defer held.rows.Free()
		return held, held.index.build(r.ctx, j, held.rows.Blocks)
	}
	if everyRound {
		return r.heldSides.get(original, read)
	}
	return read()
}

// inMemory joins a stream with an index of all the held rows. If the held side is tracked, the parts that
// emit its unmatched rows come last, and wait until all probing is over.
func (j *join) inMemory(index *joinIndex, streamed *stream) (*stream, error) {
	var matched []atomic.Bool
	if j.tracksHeld {
		matched = make([]atomic.Bool, index.rows.Len())
	}
	probed := streamed.through(j.node.Columns(), func() step {
		p := j.newProber()
		p.use(index, matched)
		return func(ctx context.Context, b *vector.Batch, yield yield) error { return p.probe(ctx, b, nil, yield) }
	})
	if probed.span = nil; !j.tracksHeld {
		return probed, nil
	}
	const rowsInPart = 64 << 10
	heldRows := &stream{columns: probed.columns, parts: (len(matched) + rowsInPart - 1) / rowsInPart}
	var turns turnstile
	heldRows.newReader = func() scan.Reader {
		return readFunc(func(ctx context.Context, part int, yield yield) error {
			if err := turns.wait(ctx, probed.parts); err != nil {
				return err
			}
			return j.emitHeld(ctx, index, matched, part*rowsInPart, min((part+1)*rowsInPart, len(matched)), 0, yield)
		})
	}
	if !j.givesPairs { // Probing gives no rows, so it can be over before the result is read.
		err := j.drain(probed, nil, func() sink { return sink{} })
		turns.next = probed.parts
		return heldRows, err
	}
	return concatenate(probed.columns, probed.wrap(func(input scan.Reader) readFunc {
		return func(ctx context.Context, part int, yield yield) error {
			defer turns.finish(part)
			return input.Read(ctx, part, yield)
		}
	}), heldRows), nil
}
