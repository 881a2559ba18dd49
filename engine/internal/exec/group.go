package exec

import (
	"context"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/binlogsql/binlogsql/engine/internal/expr"
	"github.com/binlogsql/binlogsql/engine/internal/expr/aggregate"
	"github.com/binlogsql/binlogsql/engine/internal/plan"
	"github.com/binlogsql/binlogsql/internal/scan"
	"github.com/binlogsql/binlogsql/internal/spill"
	"github.com/binlogsql/binlogsql/internal/vector"
)

// grouping is a GROUP BY, which works in two passes. In the first, each worker aggregates rows in a hash
// table of its own. Whenever that table is full, the worker writes out its partial groups, split into
// partitions by the hash of their keys. In the second pass, each partition is one part of the result: a
// worker merges the partial groups in it, and gives the finished groups.
//
// A DISTINCT aggregate has a grouping of its own beside the main one. For COUNT(DISTINCT b) … GROUP BY a,
// that grouping is by (a, b), which drops the repeated pairs. Its rows are then a second input to the
// main grouping, in which they reach only that one aggregate.
type grouping struct {
	*run
	// keyless is set if there is no GROUP BY, so that all rows are one group.
	keyless bool
	// ordered is set if a sort key, and not only the rank, decides which row of a group is its first.
	ordered bool
	// firsts is the number of columns that are taken from each group's first row.
	firsts int
	calls  []*aggregate.Call
	// tableBytes is the most memory for one worker's hash table.
	tableBytes int64

	partitions partitions
	mu         sync.Mutex
	tables     []*groupTable
}

// distinctRows is the grouping that drops repeated rows for one DISTINCT aggregate.
type distinctRows struct {
	*grouping
	// from describes the query's rows, and toMain describes this grouping's result as an input of the main grouping.
	from, toMain *groupInput
}

func (r *run) group(n *plan.Group) (*stream, error) {
	input, err := r.open(n.Input)
	if err != nil {
		return nil, err
	}
	var in inputs
	main := &grouping{run: r, keyless: len(n.Keys) == 0, ordered: len(n.Order) > 0, firsts: len(n.Firsts)}
	from := &groupInput{
		key: in.key(ascending(n.Keys), forEquality), order: in.key(n.Order, forOrder), firsts: in.places(plan.ExprsOf(n.Firsts)),
		inputs: map[int][]int{}, weight: -1, inOrder: input.ranks == 0,
	}
	if n.Weight != nil {
		from.weight = in.place(n.Weight)
	}
	var distincts []distinctRows
	for i, a := range n.Aggregates {
		if main.calls = append(main.calls, a.Call); a.Call.Distinct == 0 {
			from.inputs[i] = in.places(a.Call.Inputs)
		} else {
			distincts = append(distincts, r.distinctRows(n, i, &in, from.inOrder))
		}
	}
	main.tableBytes = r.workspaceBytes / int64(max(len(distincts), 1))
	for _, d := range distincts {
		d.tableBytes = main.tableBytes
	}
	input = project(input.ranked(), in.items)
	// Sums of DOUBLEs have MySQL's last digits only if one worker takes the rows in order. For a few parts that costs little.
	const fewParts = 16
	if input.parts <= fewParts && slices.ContainsFunc(main.calls, func(c *aggregate.Call) bool { return c.Rounds }) {
		input = input.inOnePart()
	}
	if err := main.read(input, from, distincts, n.Wanted); err != nil {
		return nil, err
	}
	for _, d := range distincts {
		rows, err := d.results(nil, input.ranks)
		if err == nil {
			err = main.read(rows, d.toMain, nil, 0)
		}
		if err != nil {
			return nil, err
		}
	}
	if main.keyless && !main.hasRows() {
		return values(&plan.Values{Output: n.Columns(), Rows: [][]*expr.Expr{n.OfNoRows()}}), nil
	}
	return main.results(n.Columns(), input.ranks)
}

func (r *run) distinctRows(n *plan.Group, index int, in *inputs, inOrder bool) distinctRows {
	call := n.Aggregates[index].Call
	var kept inputs
	toMain := &groupInput{key: kept.key(ascending(n.Keys), forEquality), inputs: map[int][]int{index: kept.places(call.Inputs)}, weight: -1, secondary: true}
	from := &groupInput{
		key:    in.key(ascending(slices.Concat(n.Keys, call.Inputs[:call.Distinct])), forEquality),
		firsts: in.places(plan.ExprsOf(kept.items)), weight: -1, inOrder: inOrder,
	}
	return distinctRows{&grouping{run: r, firsts: len(kept.items)}, from, toMain}
}

// read is the first pass over one input. If only the first few groups are wanted, it ends once a worker has found that many.
func (g *grouping) read(s *stream, from *groupInput, distincts []distinctRows, wanted int64) error {
	var enough atomic.Bool
	if wanted > 0 && from.inOrder {
		ended := s.ended
		s.ended = func() bool { return enough.Load() || ended != nil && ended() }
	}
	keys := slices.Clone(from.key.places)
	for _, d := range distincts {
		keys = append(keys, d.from.key.places...)
	}
	copied := slices.Concat(keys, slices.Concat(slices.Collect(maps.Values(from.inputs))...))
	slices.Sort(copied) // Columns are computed in this order, which decides whose error comes first.
	return g.drain(s, nil, func() sink {
		var aggregators []*aggregator
		for _, d := range distincts {
			aggregators = append(aggregators, d.newAggregator(d.from))
		}
		main := g.newAggregator(from)
		aggregators = append(aggregators, main)
		return sink{add: g.inPieces(s, copied, keys, func(b *vector.Batch) error {
			for _, a := range aggregators {
				// Only the last aggregator may shorten the selection, since the others share the batch with it.
				if err := a.add(b, a == main); err != nil {
					return err
				}
			}
			if wanted > 0 && int64(main.table.len()) >= wanted {
				enough.Store(true)
			}
			return nil
		})}
	})
}

func (g *grouping) hasRows() bool {
	return g.partitions.used || slices.ContainsFunc(g.tables, func(t *groupTable) bool { return t.len() > 0 })
}

// results ends the first pass, and returns the second pass as a stream. Each group has the rank of its first row.
func (g *grouping) results(columns []*expr.Column, ranks int64) (*stream, error) {
	const fewGroups = 16 << 10
	groups := 0
	for _, t := range g.tables {
		groups += t.len()
	}
	g.partitions.whole = !g.partitions.used && groups <= fewGroups
	err := g.each(len(g.tables), func(i int) error {
		defer g.tables[i].memory.release()
		return g.tables[i].flush(&g.partitions)
	})
	// The second pass takes over the tables, whose memory is already in the processor's cache.
	spare := make(chan *groupTable, len(g.tables))
	for _, t := range g.tables {
		spare <- t
	}
	g.tables = nil
	parts := nonEmpty(&g.partitions)
	if g.keyless {
		ranks = 0
	}
	return &stream{columns: columns, parts: len(parts), ranks: ranks, newReader: func() scan.Reader {
		m := &merger{grouping: g, ranked: ranks > 0}
		select {
		case m.table = <-spare:
		default:
			m.table = g.newTable()
		}
		return wrappedReader{func(ctx context.Context, part int, yield yield) error { return m.merge(ctx, parts[part], 1, yield) }, m.table.memory.release}
	}}, err
}

func nonEmpty(p *partitions) [][]*spill.Block {
	return slices.DeleteFunc(slices.Clone(p.blocks[:]), func(blocks []*spill.Block) bool { return len(blocks) == 0 })
}

// merger is one worker's second pass.
type merger struct {
	*grouping
	table  *groupTable
	reader spill.Reader
	ranked bool
}

// merge gives the groups of one partition. If they do not fit in memory, it splits the partition again, by further bits of the hash.
func (m *merger) merge(ctx context.Context, blocks []*spill.Block, depth int, yield yield) error {
	t, split := m.table, &partitions{depth: depth}
	t.reset()
	t.keys.makeRoom(int(min(rowCount(blocks), mostGroups/4, m.tableBytes/64)))
	for i := range blocks {
		if err := readBlocks(ctx, &m.reader, blocks[i:i+1], t.merge); err != nil {
			return err
		}
		blocks[i].Free()
		var err error
		switch {
		case t.memory.fits(t.size()):
		case t.len() == 1 || depth > deepestSplit || i == len(blocks)-1:
			err = t.memory.require(t.size())
		default:
			err = t.flush(split)
		}
		if err != nil {
			return err
		}
	}
	if !split.used {
		return t.emit(ctx, m.ranked, yield)
	}
	if err := t.flush(split); err != nil {
		return err
	}
	for _, blocks := range nonEmpty(split) {
		if err := m.merge(ctx, blocks, depth+1, yield); err != nil {
			return err
		}
	}
	return nil
}

func rowCount(blocks []*spill.Block) (rows int64) {
	for _, block := range blocks {
		rows += int64(block.Rows)
	}
	return rows
}
