package window

import (
	"github.com/binlogsql/binlogsql/internal/spill"
	"github.com/binlogsql/binlogsql/internal/sqltype"
	"github.com/binlogsql/binlogsql/internal/vector"
)

// boundaries finds the partitions and the peers of the current rows.
type boundaries struct {
	partitions, peers runs
	rows              int64
	// here has the keys of the current rows, and ahead those of later ones, which are often the next.
	here, ahead *block
}

// runs are rows that have the same keys.
type runs struct {
	// keys is how many of the keys they have in common. With none, the table is one run.
	keys int
	// wantsStarts and wantsEnds are set by the functions that read starts and ends. Partitions always have starts.
	wantsStarts, wantsEnds bool
	// starts and ends have, for each current row, the first row of its run and the row after the last.
	starts, ends []int64
	// lastStart and lastEnd are those of the last row so far.
	lastStart, lastEnd int64
}

func (r *runs) wanted() bool { return r.wantsStarts || r.wantsEnds }

// setKeys is called once the functions have said what they want.
func (b *boundaries) setKeys(layout Layout) {
	var places []int
	if layout.Partition >= 0 {
		places = append(places, layout.Partition)
	}
	b.partitions.keys = len(places)
	if layout.Order >= 0 && b.peers.wanted() {
		places = append(places, layout.Order)
	}
	b.peers.keys, b.here, b.ahead = len(places), &block{places: places}, &block{places: places}
}

func (b *boundaries) restart(table *spill.Table) {
	b.rows, b.partitions.lastEnd, b.peers.lastEnd = table.Len(), 0, 0
	b.here.reset(table)
	b.ahead.reset(table)
}

// find moves to the rows from first up to end.
func (b *boundaries) find(first, end int64) error {
	if b.ahead.has(first) {
		b.here, b.ahead = b.ahead, b.here
	}
	if err := b.findRuns(&b.partitions, nil, first, end); err != nil || !b.peers.wanted() {
		return err
	}
	return b.findRuns(&b.peers, &b.partitions, first, end)
}

// findRuns finds runs that lie within larger ones, unless those are nil.
func (b *boundaries) findRuns(r, larger *runs, first, end int64) error {
	if first == r.lastEnd {
		r.lastStart = first
	}
	if r.keys == 0 {
		r.lastEnd = b.rows
	}
	r.starts = sized(r.starts, int(end-first))
	for i := range r.starts {
		r.starts[i] = r.lastStart
	}
	if r.lastEnd < end {
		at, err := b.here.seek(first)
		if err != nil {
			return err
		}
		keys := b.here.columns[:r.keys]
		if larger != nil {
			for i, start := range larger.starts {
				r.starts[i] = max(r.lastStart, start)
			}
			keys = keys[larger.keys:]
		}
		for _, key := range keys {
			splitRuns(r.starts, first, key, at)
		}
		r.lastStart = r.starts[len(r.starts)-1]
		if r.lastEnd, err = b.findEnd(end-1, r.keys); err != nil {
			return err
		}
	}
	if r.wantsEnds {
		r.setEnds(first)
	}
	return nil
}

// splitRuns also starts a run wherever the keys change. The first of starts is for the row first, at a place in keys.
func splitRuns(starts []int64, first int64, keys *vector.Vector, at int32) {
	start, words := starts[0], keys.Words[at:][:len(starts)]
	if keys.Tagged == sqltype.Plain {
		for i := 1; i < len(words); i++ {
			if words[i] != words[i-1] {
				start = first + int64(i)
			}
			starts[i] = max(starts[i], start)
		}
		return
	}
	for i := 1; i < len(words); i++ {
		if vector.CompareKeys(keys, at+int32(i), keys, at+int32(i-1)) != 0 {
			start = first + int64(i)
		}
		starts[i] = max(starts[i], start)
	}
}

func (r *runs) setEnds(first int64) {
	r.ends = sized(r.ends, len(r.starts))
	end, ends := r.lastEnd, r.ends
	for i := len(r.starts) - 1; i >= 0; i-- {
		ends[i] = end
		if row := first + int64(i); r.starts[i] == row {
			end = row
		}
	}
}

// findEnd finds the first row that differs from a current one in so many keys. It doubles its steps
// and then halves them, so that it reads few blocks.
func (b *boundaries) findEnd(row int64, keys int) (int64, error) {
	inside, outside, at := row, b.rows, int32(row-b.here.start)
	for step := int64(1); outside-inside > 1; step = min(2*step, b.rows) {
		probe := inside + min(step, (outside-inside)/2)
		there, err := b.ahead.seek(probe)
		if err != nil {
			return 0, err
		}
		same := true
		for i, key := range b.here.columns[:keys] {
			same = same && vector.CompareKeys(key, at, b.ahead.columns[i], there) == 0
		}
		if same {
			inside = probe
		} else {
			outside = probe
		}
	}
	return outside, nil
}
