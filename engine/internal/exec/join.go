package exec

import (
	"context"
	"slices"
	"sync/atomic"

	"github.com/binlogsql/binlogsql/engine/internal/expr"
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

	// givesPairs is false for the kinds that give each row of one side at most once.
	givesPairs bool
	// A side is judged if the join gives its rows, or leaves them out, by whether they had a match.
	judgesHeld, judgesStreamed bool
}

type side struct {
	inputs
	// own is the number of the side's own columns.
	own int
	// keys has one for each index: the common keys, with those of one alternative if there are any.
	keys   []key
	common key
	bounds []key
	// required are the expressions that leave a row without a match if they are NULL.
	required []*expr.Expr
}

// heldSide is the held side's rows, with their ranks in a last column, and their index if it fits.
type heldSide struct {
	rows  *spill.Table
	index *joinIndex
	// reused is set if the rows will be joined again, by a recursion's next round or an OR's next branch, so they must not be freed.
	reused bool
}

func (r *run) newJoin(n *plan.Join) *join {
	j := &join{run: r, node: n, match: n.Match(), givesPairs: n.Kind <= plan.Full}
	j.judgesHeld = n.Kind == plan.Full || n.Kind != plan.Inner && n.HoldsLeft
	j.judgesStreamed = n.Kind == plan.Full || n.Kind != plan.Inner && !n.HoldsLeft
	held, streamed := n.Sides()
	j.held = newSide(held, j.match, plan.Pair.OfHeld)
	j.streamed = newSide(streamed, j.match, plan.Pair.OfStreamed)
	return j
}

func newSide(node plan.Node, match plan.Match, operand func(plan.Pair) *expr.Expr) side {
	s := side{inputs: inputs{plan.Pass(node.Columns())}, own: len(node.Columns())}
	keyOf := func(pairs []plan.Pair) key {
		var members []expr.SortKey
		for _, p := range pairs {
			members = append(members, expr.SortKey{Expr: operand(p)})
		}
		return s.key(members, forEquality)
	}
	s.common = keyOf(match.Keys)
	for _, alternative := range match.Alternatives {
		s.keys = append(s.keys, keyOf(slices.Concat(match.Keys, alternative)))
	}
	if s.keys == nil {
		s.keys = []key{s.common}
	}
	for _, bound := range match.Bounds {
		// With < the keys are descending, so that every bound asks for held keys that are the greater.
		s.bounds = append(s.bounds, s.key([]expr.SortKey{{Expr: operand(bound), Descending: bound.Op[0] == '<'}}, forOrder))
	}
	s.require(slices.Concat(match.Keys, match.Bounds), operand)
	return s
}

func (s *side) require(pairs []plan.Pair, operand func(plan.Pair) *expr.Expr) {
	for _, p := range pairs {
		if p.Op != "<=>" {
			s.required = append(s.required, operand(p))
		}
	}
}

// only returns a copy of the side that joins on the keys of one branch of an OR. Its columns stay the same.
func (s side) only(alternative int, keys []plan.Pair, operand func(plan.Pair) *expr.Expr) side {
	s.keys, s.common = s.keys[alternative:alternative+1], s.keys[alternative]
	s.require(keys, operand)
	return s
}

// prepared adds the columns that the join keys read. Unless keepsAll is set, it drops the rows whose NULL key can match nothing.
func (s *side) prepared(rows *stream, keepsAll bool) *stream {
	if rows = project(rows, s.items); keepsAll {
		return rows
	}
	return s.withoutNulls(rows)
}

func (s *side) withoutNulls(rows *stream) *stream {
	var conditions []*expr.Expr
	for _, e := range s.required {
		conditions = append(conditions, expr.Not(expr.IsNull(rows.columns[s.place(e)].Read())))
	}
	return filter(rows, conditions)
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

func (j *join) keepsUnmatchedStreamed() bool { return j.judgesStreamed && j.node.Kind != plan.Semi }

// heldSide reads the held side, and indexes it if it fits. If it is reused, as by each round of a recursion, it does so once.
func (r *run) heldSide(j *join, original *plan.Join, reused bool) (*heldSide, error) {
	read := func() (*heldSide, error) {
		node, _ := j.node.Sides()
		rows, err := r.open(node)
		if err == nil && j.judgesHeld {
			rows, err = r.inOrder(rows, 0)
		}
		if err != nil {
			return nil, err
		}
		held := &heldSide{reused: reused}
		if held.rows, err = r.collect(j.held.prepared(rows, j.judgesHeld && j.node.Kind != plan.Semi).ranked()); err != nil {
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
		held.index = new(joinIndex)
		defer held.rows.Free()
		return held, held.index.build(r.ctx, j, held.rows.Blocks)
	}
	if reused {
		return r.heldSides.get(original, read)
	}
	return read()
}

func (j *join) inMemory(index *joinIndex, streamed *stream) (*stream, error) {
	var matched []atomic.Bool
	if j.judgesHeld {
		matched = make([]atomic.Bool, index.rows.Len())
	}
	probed := streamed.through(j.node.Columns(), func() step {
		p := j.newProber()
		p.use(index, matched)
		return func(ctx context.Context, b *vector.Batch, yield yield) error { return p.probe(ctx, b, nil, yield) }
	})
	if probed.span = nil; !j.judgesHeld {
		return probed, nil
	}
	const rowsInPart = 64 << 10
	judged := &stream{columns: probed.columns, parts: (len(matched) + rowsInPart - 1) / rowsInPart}
	var turns turnstile
	judged.newReader = func() scan.Reader {
		return readFunc(func(ctx context.Context, part int, yield yield) error {
			if err := turns.wait(ctx, probed.parts); err != nil {
				return err
			}
			return j.judgeHeld(ctx, index, matched, part*rowsInPart, min((part+1)*rowsInPart, len(matched)), 0, yield)
		})
	}
	if !j.givesPairs { // Probing gives no rows, so it can be over before the result is read.
		err := j.drain(probed, nil, func() sink { return sink{} })
		turns.next = probed.parts
		return judged, err
	}
	return concatenate(probed.columns, probed.wrap(func(input scan.Reader) readFunc {
		return func(ctx context.Context, part int, yield yield) error {
			defer turns.finish(part)
			return input.Read(ctx, part, yield)
		}
	}), judged), nil
}

// judgeHeld runs once all matches are known. Of the held rows from start up to end, it gives those that the kind
// of join returns without a partner, such as an outer join's unmatched rows. A firstRank above 0 is added to their ranks.
func (j *join) judgeHeld(ctx context.Context, index *joinIndex, matched []atomic.Bool, start, end int, firstRank int64, yield yield) error {
	views := make([]vector.Vector, len(index.rows.Columns))
	in := &vector.Batch{Load: func(column int, _ []int32) (*vector.Vector, error) { return &views[column], nil }}
	var found []bool
	judge := j.newJudge(true)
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
		if err := judge.give(ctx, in, found, yield); err != nil {
			return err
		}
	}
	return nil
}

// judge gives the rows of one side that the kind of join calls for, by whether they had a match.
// An outer join has already given those that did.
type judge struct {
	kind plan.JoinKind
	in   *vector.Batch
	out  vector.Batch
	rows []int32
	mark vector.Vector
}

func (j *join) newJudge(ofHeld bool) *judge {
	g := &judge{kind: j.node.Kind}
	columns, start := j.node.Columns(), 0
	own := j.streamed.own
	if ofHeld {
		own = j.held.own
	}
	if ofHeld != j.node.HoldsLeft {
		start = len(columns) - own
	}
	nulls := make([]vector.Vector, len(columns))
	g.out.Load = func(column int, rows []int32) (*vector.Vector, error) {
		switch {
		case column >= start && column < start+own:
			g.in.Rows = rows
			return g.in.Column(column - start)
		case g.kind == plan.Mark:
			return &g.mark, nil
		}
		nulls[column].Reset(g.in.Size, columns[column].Type.Textual())
		for _, row := range rows {
			nulls[column].SetNull(row)
		}
		return &nulls[column], nil
	}
	return g
}

// give yields the rows of the batch that the kind of join keeps. found[i] tells whether row i had a match.
func (g *judge) give(ctx context.Context, in *vector.Batch, found []bool, yield yield) error {
	g.in, g.rows = in, g.rows[:0]
	g.mark.Reset(in.Size, false)
	for _, row := range in.Rows {
		if g.mark.Words[row] = int64(oneIf(found[row])); g.kind == plan.Mark || found[row] == (g.kind == plan.Semi) {
			g.rows = append(g.rows, row)
		}
	}
	if err := ctx.Err(); err != nil || len(g.rows) == 0 {
		return err
	}
	g.out.Reset(in.Size)
	g.out.Rows, g.out.Ranks = g.rows, in.Ranks
	return yield(&g.out)
}
