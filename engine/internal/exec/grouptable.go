package exec

import (
	"context"
	"math"

	"github.com/binlogsql/binlogsql/engine/internal/expr/aggregate"
	"github.com/binlogsql/binlogsql/internal/sqltype"
	"github.com/binlogsql/binlogsql/internal/vector"
)

// A first-pass table has at most mostGroups. If it fills with hardly two rows in a group, its size gains
// nothing, and from then on it has only cachedGroups, which stay in the core's own cache.
const (
	mostGroups   = 250 << 10
	cachedGroups = 15 << 10
)

// groupTable is one worker's groups. Written out as partial groups, it has these columns:
//
//	key  rank  order  firsts...  each aggregate's partials...
//
// The rank, the order (a key, left out unless the grouping is ordered) and the firsts are those of the group's first row.
type groupTable struct {
	*grouping
	keys keyTable
	// firstRows has the columns from rank to firsts.
	firstRows vector.Buffer
	states    []aggregate.States
	memory    *workspace
	writer    partitioner

	ranks   vector.Vector
	columns []*vector.Vector
	better  []int32
	ids     []int32
}

func (g *grouping) newTable() *groupTable {
	t := &groupTable{grouping: g, memory: g.newWorkspace(g.tableBytes)}
	t.writer.writer.Store = g.store
	for range t.firstsStart() + g.firsts {
		t.firstRows.Columns = append(t.firstRows.Columns, new(vector.Vector))
	}
	for _, call := range g.calls {
		t.states = append(t.states, call.NewStates())
	}
	return t
}

// firstsStart is the place in firstRows of the first of the firsts.
func (t *groupTable) firstsStart() int { return 1 + oneIf(t.ordered) }

func (t *groupTable) len() int { return t.keys.len() }

func (t *groupTable) size() int64 {
	size := t.keys.size() + t.firstRows.Size()
	for _, states := range t.states {
		size += states.Size()
	}
	return size
}

func (t *groupTable) reset() {
	t.keys.reset()
	t.firstRows.Reset()
	t.resizeStates()
}

func (t *groupTable) resizeStates() {
	for _, states := range t.states {
		states.Resize(t.len())
	}
}

// flush writes out the groups, and empties the table.
func (t *groupTable) flush(to *partitions) error {
	if t.len() == 0 {
		return nil
	}
	columns := append([]*vector.Vector{&t.keys.keys}, t.firstRows.Columns...)
	for _, states := range t.states {
		columns = append(columns, states.Export()...)
	}
	err := t.writer.write(to, &t.keys.keys, columns)
	t.reset()
	return err
}

// rivals are rows that may be the first of their groups.
type rivals struct {
	// ids has the group of each selected row, and fresh the rows whose groups are new.
	ids, fresh []int32
	order      *vector.Vector
	// compared is false if no row can come before a group's first so far.
	compared bool
	// firsts are the places of the firsts in the batch, whose selection may be shortened if narrows is set.
	firsts  []int
	narrows bool
}

// keepFirsts notes the rows that are the first of their groups so far. Only for those are the firsts loaded.
func (t *groupTable) keepFirsts(b *vector.Batch, in rivals) (err error) {
	ranks := t.firstRows.Columns[0]
	if len(in.fresh) > 0 {
		ranks.Append(wordVector(&t.ranks, b.Ranks), in.fresh)
		if t.ordered {
			t.firstRows.Columns[1].Append(in.order, in.fresh)
		}
	}
	winners := in.fresh
	if t.ids = t.ids[:0]; in.compared {
		winners = t.compare(b, in)
	}
	if len(winners) == 0 || t.firsts == 0 {
		return nil
	}
	if in.narrows {
		b.Rows = winners
	}
	if t.columns, err = columnsAt(t.columns, b, in.firsts); err != nil {
		return err
	}
	for i, from := range t.columns {
		to := t.firstRows.Columns[t.firstsStart()+i]
		to.Append(from, in.fresh)
		for n, id := range t.ids {
			if id >= 0 {
				to.Set(id, from.Value(winners[n]))
			}
		}
	}
	return nil
}

// compare returns the rows that are fresh or come before their groups' first, and sets their ranks and
// orders. For each, it leaves in t.ids the group's id, or -1 for a fresh row.
func (t *groupTable) compare(b *vector.Batch, in rivals) []int32 {
	ranks, fresh, winners := t.firstRows.Columns[0].Words, in.fresh, t.better[:0]
	for i, row := range b.Rows {
		id, sign := in.ids[i], 0
		if len(fresh) > 0 && fresh[0] == row {
			fresh, winners, t.ids = fresh[1:], append(winners, row), append(t.ids, -1)
			continue
		}
		if t.ordered {
			sign = vector.CompareKeys(in.order, row, t.firstRows.Columns[1], id)
		}
		if sign > 0 || sign == 0 && b.Ranks[row] >= ranks[id] {
			continue
		}
		if ranks[id] = b.Ranks[row]; sign < 0 {
			t.firstRows.Columns[1].Set(id, in.order.Value(row))
		}
		winners, t.ids = append(winners, row), append(t.ids, id)
	}
	t.better = winners
	return winners
}

// keepNoFirsts gives new groups a first row that any other comes before.
func (t *groupTable) keepNoFirsts(groups int) {
	for range groups {
		t.firstRows.Columns[0].AppendValue(sqltype.WordValue(math.MaxInt64))
		if t.ordered {
			t.firstRows.Columns[1].AppendValue(sqltype.WordValue(-1)) // No key is so large.
		}
		for _, column := range t.firstRows.Columns[t.firstsStart():] {
			column.AppendValue(sqltype.NullValue)
		}
	}
}

// merge takes in partial groups.
func (t *groupTable) merge(b *vector.Batch) error {
	next := 1 + len(t.firstRows.Columns)
	for _, call := range t.calls {
		next += len(call.Partials)
	}
	columns, err := b.Columns(next)
	if err != nil {
		return err
	}
	in := rivals{compared: true}
	in.ids, in.fresh = t.keys.add(columns[0], b.Rows)
	if b.Ranks = columns[1].Words; t.ordered {
		in.order = columns[2]
	}
	for next = 1 + t.firstsStart(); len(in.firsts) < t.firsts; next++ {
		in.firsts = append(in.firsts, next)
	}
	t.resizeStates()
	for i, call := range t.calls {
		partials := columns[next : next+len(call.Partials)]
		if err := t.states[i].Merge(aggregate.Rows{Rows: b.Rows, Groups: in.ids, Inputs: partials, Ranks: b.Ranks}); err != nil {
			return err
		}
		next += len(partials)
	}
	return t.keepFirsts(b, in)
}

// give yields the finished groups: their firsts, and then their aggregates.
func (t *groupTable) give(ctx context.Context, ranked bool, yield yield) error {
	var start, end int
	views := make([]vector.Vector, t.firsts)
	out := &vector.Batch{Load: func(column int, _ []int32) (*vector.Vector, error) {
		if column >= t.firsts {
			return t.states[column-t.firsts].Results(t.ids)
		}
		views[column] = t.firstRows.Columns[t.firstsStart()+column].Slice(start, end)
		return &views[column], nil
	}}
	for ; start < t.len(); start = end {
		if err := ctx.Err(); err != nil {
			return err
		}
		end = min(start+vector.BatchRows, t.len())
		t.ids = resized(t.ids, end-start)
		for i := range t.ids {
			t.ids[i] = int32(start + i)
		}
		if out.Reset(end - start); ranked {
			out.Ranks = t.firstRows.Columns[0].Words[start:end]
		}
		if err := yield(out); err != nil {
			return err
		}
	}
	return nil
}

// folder is one worker's first pass over one feed.
type folder struct {
	*feed
	table        *groupTable
	keyer, order *keyer
	runs         runs
	inputs       []*vector.Vector
	zeros        []int32
	// rows counts those since the table was last written out, which it is again at most groups.
	rows, most int
}

func (g *grouping) newFolder(from *feed) *folder {
	f := &folder{feed: from, table: g.newTable(), keyer: from.key.newKeyer(), order: from.order.newKeyer(), most: mostGroups}
	g.mu.Lock()
	defer g.mu.Unlock()
	g.tables = append(g.tables, f.table)
	return f
}

func (f *folder) add(b *vector.Batch, narrows bool) (err error) {
	t := f.table
	in := rivals{compared: t.ordered || !f.inOrder, firsts: f.firsts, narrows: narrows}
	if in.ids, in.fresh, err = f.findGroups(b); err != nil {
		return err
	}
	t.resizeStates()
	if err := f.addToStates(b, in.ids); err != nil {
		return err
	}
	if f.secondary {
		t.keepNoFirsts(len(in.fresh))
	} else if err := f.keepFirsts(b, in); err != nil {
		return err
	}
	if f.rows += len(in.ids); t.len() <= f.most && t.memory.fits(t.size()) {
		return nil
	}
	if f.most = mostGroups; f.rows < t.len()*3/2 {
		f.most = cachedGroups
	}
	expected := min(t.len(), f.most)
	f.rows, err = 0, t.flush(&t.partitions)
	t.keys.makeRoom(expected)
	return err
}

func (f *folder) keepFirsts(b *vector.Batch, in rivals) (err error) {
	if f.table.ordered {
		if in.order, err = f.order.keys(b, b.Rows); err != nil {
			return err
		}
	}
	return f.table.keepFirsts(b, in)
}

// findGroups returns the group of each selected row, and the rows whose groups are new.
func (f *folder) findGroups(b *vector.Batch) (ids, fresh []int32, err error) {
	if err := f.keyer.load(b); err != nil {
		return nil, nil, err
	}
	starts := b.Rows[:1]
	if !f.table.keyless {
		starts = f.runs.startsOf(f.keyer.columns, b.Rows)
	}
	keys, err := f.keyer.keys(b, starts)
	if err != nil {
		return nil, nil, err
	}
	if ids, fresh = f.table.keys.add(keys, starts); f.table.keyless {
		f.zeros = resized(f.zeros, len(b.Rows))
		return f.zeros, fresh, nil
	}
	return f.runs.spread(ids, b.Rows), fresh, nil
}

func (f *folder) addToStates(b *vector.Batch, ids []int32) (err error) {
	rows := aggregate.Rows{Rows: b.Rows, Groups: ids, Ranks: b.Ranks}
	if f.weight >= 0 {
		weights, err := b.Column(f.weight)
		if err != nil {
			return err
		}
		rows.Weights = weights.Words
	}
	for i, states := range f.table.states {
		places, fed := f.feed.inputs[i]
		if !fed {
			continue
		}
		if f.inputs, err = columnsAt(f.inputs, b, places); err != nil {
			return err
		}
		rows.Inputs = f.inputs
		if err := states.Add(rows); err != nil {
			return err
		}
	}
	return nil
}
