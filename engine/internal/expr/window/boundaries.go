package window

import (
	"github.com/binlogsql/binlogsql/internal/spill"
	"github.com/binlogsql/binlogsql/internal/sqltype"
	"github.com/binlogsql/binlogsql/internal/vector"
)

// boundaries finds the partition and the peers of each current row. Peers are the rows of a partition that are equal in
// ORDER BY.
type boundaries struct {
	partitions, peers runs
	rows              int64
	// here is the block with the keys of the current rows. ahead is the block in which findEnd last looked, which is
	// often the next that is needed.
	here, ahead *blockReader
}

// runs describes one way to divide the table into runs of rows with equal keys: into partitions, or into groups of
// peers.
type runs struct {
	// keys is the number of key columns in which the rows of a run are equal. If it is 0, the whole table is one run.
	keys int
	// wantsStarts and wantsEnds are set by the functions that read starts and ends. The starts of partitions are always
	// computed.
	wantsStarts, wantsEnds bool
	// starts and ends have, for each current row, the first row of its run and the row after the last.
	starts, ends []int64
	// lastStart and lastEnd are the start and the end of the run of the last row so far.
	lastStart, lastEnd int64
}

func (r *runs) wanted() bool { return r.wantsStarts || r.wantsEnds }

// setKeys chooses the key columns to read. It must be called after the functions have set wantsStarts and wantsEnds.
func (b *boundaries) setKeys(layout Layout) {
	var places []int
	if layout.Partition >= 0 {
		places = append(places, layout.Partition)
	}
	b.partitions.keys = len(places)
	if layout.Order >= 0 && b.peers.wanted() {
		places = append(places, layout.Order)
	}
	b.peers.keys, b.here, b.ahead = len(places), &blockReader{columnIndexes: places}, &blockReader{columnIndexes: places}
}

func (b *boundaries) restart(table *spill.Table) {
	b.rows, b.partitions.lastEnd, b.peers.lastEnd = table.Len(), 0, 0
	b.here.reset(table)
	b.ahead.reset(table)
}

// find computes the runs of the rows from first up to, but not including, end.
func (b *boundaries) find(first, end int64) error {
	if b.ahead.has(first) {
		b.here, b.ahead = b.ahead, b.here
	}
	if err := b.findRuns(&b.partitions, nil, first, end); err != nil || !b.peers.wanted() {
		return err
	}
	return b.findRuns(&b.peers, &b.partitions, first, end)
}

// findRuns computes r for the current rows. If larger is not nil, each run lies within one of its runs, which are
// already computed.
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

// splitRuns updates starts so that a new run also begins wherever one key column changes. starts[0] is for the table's
// row first, which is at the index at in keys.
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

// findEnd returns the end of a current row's run: the first later row that differs from it in the leading keys. It is
// an exponential search, so that it reads few blocks even if the run is long.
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
