package undo

import (
	"slices"
	"sync"
)

// block is whole records. Whoever takes one from a worker puts it back in blocks.
type block struct{ data []byte }

var blocks = sync.Pool{New: func() any { return new(block) }}

// reverser turns round the records that a chunk gives. Most chunks fit in memory,
// but a compressed transaction is one chunk whatever its size.
type reverser struct {
	limit int
	// data is where the caller appends a record, before it calls end.
	data []byte
	ends []int
	// older has earlier records, in blocks that are already turned round.
	older  scratch
	starts []int64
}

func (r *reverser) end() error {
	if r.ends = append(r.ends, len(r.data)); len(r.data) < r.limit {
		return nil
	}
	b := r.turn()
	defer blocks.Put(b)
	r.starts = append(r.starts, r.older.size)
	return r.older.append(b.data)
}

func (r *reverser) turn() *block {
	b := blocks.Get().(*block)
	b.data = slices.Grow(b.data[:0], len(r.data))[:len(r.data)]
	start := 0
	for _, end := range r.ends {
		copy(b.data[len(r.data)-end:], r.data[start:end])
		start = end
	}
	r.data, r.ends = r.data[:0], r.ends[:0]
	return b
}

// drain emits all records, the last one first.
func (r *reverser) drain(emit func(*block) error) error {
	defer r.older.clear()
	err := emit(r.turn())
	for end := r.older.size; err == nil && len(r.starts) > 0; {
		start := r.starts[len(r.starts)-1]
		b := blocks.Get().(*block)
		b.data = slices.Grow(b.data[:0], int(end-start))[:end-start]
		if err = r.older.read(b.data, start); err == nil {
			err = emit(b)
		}
		r.starts, end = r.starts[:len(r.starts)-1], start
	}
	return err
}
