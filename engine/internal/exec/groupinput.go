package exec

import (
	"github.com/binlogsql/binlogsql/engine/internal/expr/aggregate"
	"github.com/binlogsql/binlogsql/internal/vector"
)

// aggregator is one worker's first pass over one input of a grouping.
type aggregator struct {
	*groupInput
	table        *groupTable
	keyer, order *keyer
	repeats      repeats
	inputs       []*vector.Vector
	zeros        []int32
	// rows counts the rows since the table was last written out.
	rows int
	// most is the number of groups at which the table is written out again.
	most int
	// sizeAtLastGroup is the size of the table when a new group last made it too large.
	sizeAtLastGroup int64
}

func (g *grouping) newAggregator(from *groupInput) *aggregator {
	a := &aggregator{groupInput: from, table: g.newTable(), keyer: from.key.newKeyer(), order: from.order.newKeyer(), most: mostGroups}
	g.mu.Lock()
	defer g.mu.Unlock()
	g.tables = append(g.tables, a.table)
	return a
}

func (a *aggregator) add(b *vector.Batch, narrows bool) (err error) {
	t := a.table
	in := firstCandidates{compared: t.ordered || !a.inOrder, firsts: a.firsts, narrows: narrows}
	if in.ids, in.fresh, err = a.findGroups(b); err != nil {
		return err
	}
	t.resizeStates()
	if err := a.addToStates(b, in.ids); err != nil {
		return err
	}
	if a.secondary {
		t.keepNoFirsts(len(in.fresh))
	} else if err := a.keepFirsts(b, in); err != nil {
		return err
	}
	if a.rows += len(in.ids); t.len() <= a.most && t.memory.fits(t.size()) {
		return nil
	}
	if len(in.fresh) > 0 {
		a.sizeAtLastGroup = t.size()
	}
	// Keep a table that is too large only because of its one group's key. If it were written out, the next batch would copy that key in again.
	if t.len() == 1 && t.size() == a.sizeAtLastGroup && t.memory.tryReserve(t.size()) {
		return nil
	}
	if a.most = mostGroups; a.rows < t.len()*3/2 {
		a.most = cachedGroups
	}
	expected := min(t.len(), a.most)
	a.rows, err = 0, t.flush(&t.partitions)
	t.keys.makeRoom(expected)
	return err
}

func (a *aggregator) keepFirsts(b *vector.Batch, in firstCandidates) (err error) {
	if a.table.ordered {
		if in.order, err = a.order.keys(b, b.Rows); err != nil {
			return err
		}
	}
	return a.table.keepFirsts(b, in)
}

// findGroups returns the group of each selected row, and the rows whose groups are new.
func (a *aggregator) findGroups(b *vector.Batch) (ids, fresh []int32, err error) {
	if err := a.keyer.load(b); err != nil {
		return nil, nil, err
	}
	starts := b.Rows[:1]
	if !a.table.keyless {
		starts = a.repeats.startsOf(a.keyer.columns, b.Rows)
	}
	keys, err := a.keyer.keys(b, starts)
	if err != nil {
		return nil, nil, err
	}
	if ids, fresh = a.table.keys.add(keys, starts); a.table.keyless {
		a.zeros = resized(a.zeros, len(b.Rows))
		return a.zeros, fresh, nil
	}
	return a.repeats.spread(ids, b.Rows), fresh, nil
}

func (a *aggregator) addToStates(b *vector.Batch, ids []int32) (err error) {
	rows := aggregate.Rows{Rows: b.Rows, Groups: ids, Ranks: b.Ranks}
	if a.weight >= 0 {
		weights, err := b.Column(a.weight)
		if err != nil {
			return err
		}
		rows.Weights = weights.Words
	}
	for i, states := range a.table.states {
		places, fed := a.groupInput.inputs[i]
		if !fed {
			continue
		}
		if a.inputs, err = columnsAt(a.inputs, b, places); err != nil {
			return err
		}
		rows.Inputs = a.inputs
		if err := states.Add(rows); err != nil {
			return err
		}
	}
	return nil
}

// groupInput says where the batches of one input have the columns that a grouping needs.
type groupInput struct {
	key, order key
	firsts     []int
	// inputs has the places of each aggregate's inputs, by the aggregate's index. Other aggregates get no rows.
	inputs map[int][]int
	// weight is the place of the rows' weights, or -1.
	weight int
	// inOrder tells that each worker gets its rows by rising rank, so the first row that it sees of a group stays first.
	inOrder bool
	// secondary is set for the rows of a DISTINCT aggregate, which never count as a group's first row.
	secondary bool
}
