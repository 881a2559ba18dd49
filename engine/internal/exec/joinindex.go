package exec

import (
	"cmp"
	"context"
	"slices"
	"sort"

	"github.com/binlogsql/binlogsql/engine/internal/plan"
	"github.com/binlogsql/binlogsql/internal/spill"
	"github.com/binlogsql/binlogsql/internal/sqltype"
	"github.com/binlogsql/binlogsql/internal/vector"
)

// joinIndex is held rows, with what it takes to find the matches of a streamed row. Once it is built,
// workers can share it.
//
// A hash table finds the rows with equal keys. For a join on a.x > b.y, the rows of each key are sorted by
// x, so that a binary search finds the first that meets the bound, and all later rows meet it too. For a
// second bound, as in b.t BETWEEN a.start AND a.end, a tree of maxima over that list leads to just the
// rows that meet both.
type joinIndex struct {
	// rows have the held side's columns, and then the rank, unless the index is inOrder.
	rows vector.Buffer
	// inOrder is set if the rows come in order of rank, and nothing else needs their ranks.
	inOrder bool
	// tables has a hash table for each of side.keys.
	tables []keyedRows
	// bounds has each row's key for each bound.
	bounds vector.Buffer
	// greatest is the tree of maxima, whose leaves are tables[0].rows. Each node holds the row below it that
	// has the greatest key for the second bound. Node n has the children 2n and 2n+1, and the leaves are the last half.
	greatest []int32
}

// keyedRows lists the rows that have each key.
type keyedRows struct {
	// Either dense has places, or the keys are in the hash table.
	keys  keyTable
	dense denseKeys
	// rows[starts[id]:starts[id+1]] have the key with that id. They are sorted by the first bound, or else by rank.
	starts, rows []int32
	// ids has each row's key, or -1 if it has a NULL.
	ids []int32
}

// isUnique tells whether each row has a key of its own. A key's id is then the number of its row.
func (t *keyedRows) isUnique() bool { return t.keyCount() == len(t.ids) }

func (t *keyedRows) keyCount() int { return t.keys.len() + int(t.dense.count) }

// find returns the id of each row's key, or -1. Workers may call it at the same time.
func (t *keyedRows) find(l *lookup, keys *vector.Vector, rows []int32) []int32 {
	if len(t.dense.numbers) > 0 {
		return t.dense.find(l, keys, rows)
	}
	return t.keys.find(l, keys, rows)
}

// indexSize is about what the index of some blocks takes.
func (j *join) indexSize(blocks []*spill.Block) int64 {
	const forEachTable, forEachBound = 64, 32
	return decodedSize(blocks, 9*(len(j.held.items)+1)+forEachTable*len(j.held.keys)+forEachBound*len(j.held.bounds))
}

// build indexes the rows of some blocks. It reuses the memory of any earlier index.
func (x *joinIndex) build(ctx context.Context, j *join, blocks []*spill.Block) error {
	x.rows.Reset()
	x.bounds.Reset()
	x.tables = resized(x.tables, len(j.held.keys))
	count := int(rowCount(blocks))
	var keyers []heldKeyer
	for i, required := range j.requiredPlaces() {
		t := &x.tables[i]
		t.ids, keyers = slices.Grow(t.ids[:0], count), append(keyers, heldKeyer{j.held.keys[i].newKeyer(), required})
		if err := t.dense.reset(ctx, blocks, keyers[i].keysOf); err != nil {
			return err
		}
		if t.keys.reset(); len(t.dense.numbers) == 0 {
			t.keys.makeRoom(min(count, 4*mostGroups) + 1)
		}
	}
	var boundKeyers []*keyer
	for _, k := range j.held.bounds {
		boundKeyers = append(boundKeyers, k.newKeyer())
	}
	bounds := make([]*vector.Vector, len(boundKeyers))
	err := readBlocks(ctx, new(spill.Reader), blocks, func(b *vector.Batch) error {
		columns, err := b.Columns(len(j.held.items) + oneIf(!x.inOrder))
		if err != nil {
			return err
		}
		x.rows.Append(columns, b.Rows)
		for i, keyer := range keyers {
			if err := x.tables[i].add(b, keyer, count); err != nil {
				return err
			}
		}
		if x.rows.Len() == b.Size {
			x.grow(count-b.Size, decodedSize(blocks, 0))
		}
		for i, keyer := range boundKeyers {
			if bounds[i], err = keyer.keys(b, b.Rows); err != nil {
				return err
			}
		}
		x.bounds.Append(bounds, b.Rows)
		return nil
	})
	for i := 0; i < len(x.tables) && err == nil; i++ {
		err = x.list(ctx, &x.tables[i], j.givesPairs)
	}
	if len(bounds) == 2 && err == nil {
		x.buildTree()
	}
	return err
}

// grow makes room for the rest of the rows at once, which spares copying the first ones again and again.
func (x *joinIndex) grow(rows int, bytes int64) {
	for _, column := range x.rows.Columns {
		column.Grow(rows, bytes)
	}
	for i := range x.tables {
		if t := &x.tables[i]; len(t.dense.numbers) == 0 {
			t.keys.keys.Grow(rows, bytes)
		}
	}
}

// requiredPlaces lists, for each of the held side's keys, the columns in which a NULL matches nothing.
func (j *join) requiredPlaces() [][]int {
	places := make([][]int, len(j.held.keys))
	for i := range places {
		places[i] = j.held.places(j.held.required)
	}
	for i, alternative := range j.match.Alternatives {
		for _, p := range alternative {
			if p.Op == "=" {
				places[i] = append(places[i], j.held.place(p.Held))
			}
		}
	}
	return places
}

// heldKeyer computes the keys of the held rows that can have a match.
type heldKeyer struct {
	*keyer
	required []int
}

func (k heldKeyer) keysOf(b *vector.Batch) (_ *vector.Vector, rows []int32, _ error) {
	rows = b.Rows
	for _, place := range k.required {
		column, err := b.Column(place)
		if err != nil {
			return nil, nil, err
		}
		if column.Tagged&sqltype.Missing != 0 {
			rows = slices.DeleteFunc(slices.Clone(rows), column.IsNull)
		}
	}
	keys, err := k.keys(b, rows)
	return keys, rows, err
}

// add takes the next batch of count rows in all.
func (t *keyedRows) add(b *vector.Batch, keyer heldKeyer, count int) error {
	keys, rows, err := keyer.keysOf(b)
	if err != nil {
		return err
	}
	start := len(t.ids)
	for range b.Size {
		t.ids = append(t.ids, -1)
	}
	var ids []int32
	if len(t.dense.numbers) > 0 {
		ids = t.dense.add(&t.keys.own, keys, rows)
	} else {
		// If most rows have brought a new key, the rest will too. Growing once leaves no ever larger tables as garbage.
		if keyCount := t.keys.len(); 2*(keyCount+len(rows)) > len(t.keys.slots) && 2*keyCount > start {
			t.keys.makeRoom(count * keyCount / start)
		}
		ids, _ = t.keys.add(keys, rows)
	}
	for i, row := range rows {
		t.ids[start+int(row)] = ids[i]
	}
	return nil
}

// list fills in a table's starts and rows, by a counting sort on the ids.
func (x *joinIndex) list(ctx context.Context, t *keyedRows, byRank bool) error {
	order, err := x.order(ctx, byRank)
	// Each key is counted at starts[id+2], so after the running sum starts[id+1] is where its rows begin.
	// Filling in the rows advances that to where they end, which is where those of id+1 begin.
	t.starts = resized(t.starts, t.keyCount()+2)
	clear(t.starts)
	for _, id := range t.ids {
		if id >= 0 {
			t.starts[id+2]++
		}
	}
	for id := 2; id < len(t.starts); id++ {
		t.starts[id] += t.starts[id-1]
	}
	t.rows = resized(t.rows, int(t.starts[len(t.starts)-1]))
	for i := range t.ids {
		row := int32(i)
		if order != nil {
			row = order[i]
		}
		if id := t.ids[row]; id >= 0 {
			t.rows[t.starts[id+1]] = row
			t.starts[id+1]++
		}
	}
	return cmp.Or(err, ctx.Err())
}

// order sorts the rows by the first bound and by rank. It is nil if they are in order already.
func (x *joinIndex) order(ctx context.Context, byRank bool) ([]int32, error) {
	if x.rows.Len() == 0 || x.inOrder {
		return nil, nil
	}
	keys := x.rows.Columns[len(x.rows.Columns)-1:]
	if len(x.bounds.Columns) > 0 {
		keys = []*vector.Vector{x.bounds.Columns[0], keys[0]}
	} else if !byRank || slices.IsSorted(keys[0].Words) {
		return nil, nil
	}
	radix := radixSorter{stop: ctx}
	return radix.sort(keys, x.rows.Len()), ctx.Err()
}

func (x *joinIndex) buildTree() {
	leaves := x.tables[0].rows
	x.greatest = append(resized(x.greatest, len(leaves)), leaves...)
	for node := len(leaves) - 1; node > 0; node-- {
		left, right := x.greatest[2*node], x.greatest[2*node+1]
		if x.greatest[node] = left; vector.CompareKeys(x.bounds.Columns[1], left, x.bounds.Columns[1], right) < 0 {
			x.greatest[node] = right
		}
	}
}

// bound is a streamed row's key for a bound. Held keys meet it if they are greater or, unless it is strict, equal.
type bound struct {
	keys   *vector.Vector
	row    int32
	strict bool
}

func (b bound) metBy(held *vector.Vector, row int32) bool {
	return vector.CompareKeys(held, row, b.keys, b.row) >= oneIf(b.strict)
}

// within returns the rows that have a key and meet one or two bounds. With two bounds the result lies in room.
func (x *joinIndex) within(room *[]int32, id int32, bounds []bound) []int32 {
	t := &x.tables[0]
	start, end := int(t.starts[id]), int(t.starts[id+1])
	start += sort.Search(end-start, func(i int) bool { return bounds[0].metBy(x.bounds.Columns[0], t.rows[start+i]) })
	if len(bounds) == 1 {
		return t.rows[start:end]
	}
	*room = (*room)[:0]
	// The leaves from start up to end are covered by a few whole subtrees, found from both ends inwards.
	var rightwards [32]int
	count := 0
	for left, right := start+len(t.rows), end+len(t.rows); left < right; left, right = (left+1)/2, right/2 {
		if left%2 == 1 {
			*room = x.below(*room, left, bounds[1])
		}
		if right%2 == 1 {
			rightwards[count] = right - 1
			count++
		}
	}
	for _, node := range slices.Backward(rightwards[:count]) {
		*room = x.below(*room, node, bounds[1])
	}
	return *room
}

// below appends the rows under a node of the tree that meet the second bound.
func (x *joinIndex) below(dst []int32, node int, b bound) []int32 {
	switch row := x.greatest[node]; {
	case !b.metBy(x.bounds.Columns[1], row):
		return dst
	case node >= len(x.greatest)/2:
		return append(dst, row)
	}
	return x.below(x.below(dst, 2*node, b), 2*node+1, b)
}

// keysToSend lists, for each equality, the values that the held rows have.
func (x *joinIndex) keysToSend(j *join) (sent []sentKeys) {
	for _, pair := range j.match.Keys {
		if pair.Op == "=" {
			sent = append(sent, sentKeys{pair.Streamed, func(limit int) ([]sqltype.Value, bool, error) { return x.valuesOf(j, pair, limit) }})
		}
	}
	return sent
}

func (x *joinIndex) valuesOf(j *join, pair plan.Pair, limit int) (values []sqltype.Value, few bool, _ error) {
	seen := map[sqltype.Value]bool{}
	for row := range int32(x.rows.Len()) {
		if v := x.rows.Columns[j.held.place(pair.Held)].Value(row); !v.IsNull() && !seen[v] {
			if seen[v], values = true, append(values, v); len(values) > limit {
				return nil, false, nil
			}
		}
		if int(row)%vector.BatchRows == 0 && j.ctx.Err() != nil {
			return nil, false, j.ctx.Err()
		}
	}
	return values, true, nil
}
