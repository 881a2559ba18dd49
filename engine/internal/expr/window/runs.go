package window

import (
	"github.com/binlogsql/binlogsql/internal/spill"
	"github.com/binlogsql/binlogsql/internal/sqltype"
	"github.com/binlogsql/binlogsql/internal/vector"
)

// runs finds the runs of rows that have the same keys, which are partitions or peers.
type runs struct {
	// keys are the places of key vectors. With none, the table is one run.
	keys []int
	// wantsStarts and wantsEnds are set by the functions that read starts and ends.
	wantsStarts, wantsEnds bool
	// starts and ends have, for each current row, the first row of its run and the row after the last.
	starts, ends []int64

	rows int64
	// lastStart and lastEnd are those of the last row so far.
	lastStart, lastEnd int64
	here, ahead        block
}

func (r *runs) reset(table *spill.Table) {
	r.rows, r.lastStart, r.lastEnd = table.Len(), 0, 0
	r.here.places, r.ahead.places = r.keys, r.keys
	r.here.reset(table)
	r.ahead.reset(table)
}

func (r *runs) advance(first int64, count int) error {
	if !r.wantsStarts && !r.wantsEnds || count == 0 {
		return nil
	}
	r.starts, r.ends = sized(r.starts, count), sized(r.ends, count)
	if first == r.lastEnd {
		r.lastStart = first
	}
	if len(r.keys) == 0 {
		r.lastEnd = r.rows
	}
	for i := range r.starts {
		r.starts[i] = r.lastStart
	}
	if end := first + int64(count); r.lastEnd < end {
		at, err := r.here.seek(first)
		if err != nil {
			return err
		}
		for _, keys := range r.here.columns {
			splitRuns(r.starts, first, keys, at)
		}
		r.lastStart = r.starts[count-1]
		if r.lastEnd, err = r.findEnd(end-1, at+int32(count)-1); err != nil {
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
	end, ends := r.lastEnd, r.ends[:len(r.starts)]
	for i := len(r.starts) - 1; i >= 0; i-- {
		ends[i] = end
		if row := first + int64(i); r.starts[i] == row {
			end = row
		}
	}
}

// findEnd finds the end of a row's run by doubling its steps and then halving them, so that it reads few blocks.
func (r *runs) findEnd(row int64, at int32) (int64, error) {
	inside, outside := row, r.rows
	for step := int64(1); outside-inside > 1; step = min(2*step, r.rows) {
		probe := inside + min(step, (outside-inside)/2)
		there, err := r.ahead.seek(probe)
		if err != nil {
			return 0, err
		}
		same := true
		for i, keys := range r.here.columns {
			same = same && vector.CompareKeys(keys, at, r.ahead.columns[i], there) == 0
		}
		if same {
			inside = probe
		} else {
			outside = probe
		}
	}
	return outside, nil
}
