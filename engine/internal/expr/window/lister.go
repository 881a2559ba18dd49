package window

import (
	"github.com/binlogsql/binlogsql/engine/internal/expr/aggregate"
	"github.com/binlogsql/binlogsql/internal/vector"
)

// lister computes an aggregate that keeps its rows, such as JSON_ARRAYAGG. It holds the frame as a single group, in
// which each row's rank is its number in the table. As the frame moves, rows are added at one end and forgotten at the
// other.
type lister struct {
	*Computer
	frames *frames
	states aggregate.Lister
	rows   blockReader
	ranks  []int64
	groups []int32 // all 0
	// The group holds the table's rows from start up to, but not including, end.
	start, end int64
	result     vector.Vector
}

func (l *lister) reset() {
	l.frames.reset()
	l.rows.reset(l.table)
	l.restart(0)
}

func (l *lister) restart(row int64) {
	l.states.Resize(0)
	l.states.Resize(1)
	l.start, l.end = row, row
}

func (l *lister) size() int64 { return l.states.Size() + int64(cap(l.result.Data)) }

func (l *lister) compute() (*vector.Vector, error) {
	if err := l.frames.advance(); err != nil {
		return nil, err
	}
	result := &l.result
	result.Reset(l.count(), true)
	for i, start := range l.frames.starts {
		if i > 0 && start == l.start && l.frames.ends[i] == l.end {
			result.Words[i], result.Tags[i] = result.Words[i-1], result.Tags[i-1]
			continue
		}
		if err := l.moveTo(start, l.frames.ends[i]); err != nil {
			return nil, err
		}
		one, err := l.states.Results(vector.All(1))
		if err != nil {
			return nil, err
		}
		result.Set(int32(i), one.Value(0))
		if err := l.check(); err != nil {
			return nil, err
		}
	}
	return result, nil
}

func (l *lister) moveTo(start, end int64) error {
	switch {
	case start < l.start || start >= l.end || end < l.end:
		l.restart(start)
	case start > l.start:
		l.states.Forget(0, start)
		l.start = start
	}
	for l.end < end {
		if !l.rows.has(l.end) {
			if err := l.load(); err != nil {
				return err
			}
		}
		stop := min(end, l.rows.end)
		rows := vector.All(int(stop - l.rows.start))[l.end-l.rows.start:]
		if err := l.states.Add(aggregate.Rows{Rows: rows, Groups: l.groups[:len(rows)], Inputs: l.rows.columns, Ranks: l.ranks}); err != nil {
			return err
		}
		l.end = stop
	}
	return nil
}

// load reads the block that has the next row to add.
func (l *lister) load() error {
	if _, err := l.rows.load(l.end); err != nil {
		return err
	}
	count := int(l.rows.end - l.rows.start)
	l.ranks, l.groups = sized(l.ranks, count), sized(l.groups, count)
	for i := range l.ranks {
		l.ranks[i] = l.rows.start + int64(i)
	}
	return l.check()
}
