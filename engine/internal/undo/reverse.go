package undo

import (
	"slices"
	"sync"

	"github.com/binlogsql/binlogsql/internal/spill"
)

// block is whole records. Whoever takes one from a worker puts it back in blocks.
type block struct{ data []byte }

var blocks = sync.Pool{New: func() any { return new(block) }}

// reverser gives a chunk's records from the last to the first. Most chunks fit in one block,
// but a compressed transaction is one chunk whatever its size.
type reverser struct {
	// blockBytes is the size at which records go to the store.
	blockBytes int
	store      *spill.Store
	// data is where the caller appends a record, before it calls end.
	data []byte
	ends []int
	// older has the earlier records, in blocks that are each already reversed.
	older  []*spill.Block
	reader spill.Reader
}

func (r *reverser) end() error {
	r.ends = append(r.ends, len(r.data))
	if len(r.data) < r.blockBytes {
		return nil
	}
	records := len(r.ends)
	b := r.reverse()
	defer blocks.Put(b)
	stored, err := r.store.Add(b.data, records)
	r.older = append(r.older, stored)
	return err
}

// reverse moves the records of data to a block.
func (r *reverser) reverse() *block {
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
	if err := emit(r.reverse()); err != nil {
		return err
	}
	for _, stored := range slices.Backward(r.older) {
		data, err := r.reader.Bytes(stored)
		if err != nil {
			return err
		}
		b := blocks.Get().(*block)
		b.data = append(b.data[:0], data...)
		stored.Free()
		if err := emit(b); err != nil {
			return err
		}
	}
	r.older = nil
	return nil
}
