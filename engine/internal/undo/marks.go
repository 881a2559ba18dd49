package undo

import (
	"cmp"
	"context"
	"encoding/binary"
	"math/bits"
	"sync/atomic"

	"github.com/binlogsql/binlogsql/internal/budget"
)

// id stands for a row, or for one of its cells. It is a hash, wide enough never to collide.
type id struct{ a, b uint64 }

func (i id) cell(column uint64) id { return id{i.a ^ column, i.b + column} }

// marks maps ids to numbers, in a hash table of any size. The first fault is kept in err.
//
//	slot  a(8) b(8) number(8), all zeros if it is free
type marks struct {
	ctx context.Context
	// limit is the largest table that is kept in memory.
	limit       int64
	store       slots
	slots, used uint64
	// present spares reading the store, which may be a file, for most ids that are not there.
	present       filter
	presentMemory budget.Reservation
	err           error
}

func newMarks(ctx context.Context, limit int64) *marks { return &marks{ctx: ctx, limit: limit} }

func (m *marks) close() {
	m.store.close()
	m.presentMemory.Release()
}

func decodeSlot(slot []byte) (key id, number uint64) {
	order := binary.LittleEndian
	return id{order.Uint64(slot), order.Uint64(slot[8:])}, order.Uint64(slot[16:])
}

// find gives an id's slot, or the free one where it would go. After a fault it gives nil.
func (m *marks) find(key id) (slot []byte, number uint64, found bool) {
	// The high bits choose, so that growing reads and writes in order.
	for i, _ := bits.Mul64(key.a, m.slots); m.err == nil; i = (i + 1) % m.slots {
		slot, m.err = m.store.slot(i)
		if m.err != nil {
			break
		}
		if held, number := decodeSlot(slot); held == key || held == (id{}) {
			return slot, number, held == key
		}
	}
	return nil, 0, false
}

// get is 0 for an id that was never set.
func (m *marks) get(key id) uint64 {
	if m.used == 0 || !m.present.mayHold(key) {
		return 0
	}
	_, number, _ := m.find(key)
	return number
}

func (m *marks) set(key id, number uint64) {
	if 4*m.used >= 3*m.slots {
		m.grow()
	}
	slot, _, found := m.find(key)
	if m.err != nil {
		return
	}
	if !found {
		m.used++
		m.present.add(key)
	}
	order := binary.LittleEndian
	order.PutUint64(slot, key.a)
	order.PutUint64(slot[8:], key.b)
	order.PutUint64(slot[16:], number)
	m.store.changed = true
}

// move gives one id's number, if it has one, to another.
func (m *marks) move(from, to id) {
	if number := m.get(from); number != 0 {
		m.set(from, 0)
		m.set(to, number)
	}
}

func (m *marks) grow() {
	if m.err != nil {
		return
	}
	const fewest = 8 * pageSlots
	old := *m
	defer old.close()
	*m = marks{ctx: m.ctx, limit: m.limit, slots: max(2*m.slots, fewest)}
	words := min(int64(m.slots)/4, m.limit/2/wordSize+1)
	m.err = cmp.Or(m.presentMemory.Resize(m.ctx, words*wordSize), m.store.allocate(m.ctx, m.slots, m.limit))
	if m.err != nil {
		return
	}
	m.present = make(filter, words)
	for i := range old.slots {
		slot, err := old.store.slot(i)
		if i%fewest == 0 {
			err = cmp.Or(err, m.ctx.Err())
		}
		m.err = cmp.Or(m.err, err)
		if m.err != nil {
			return
		}
		if key, number := decodeSlot(slot); number != 0 {
			m.set(key, number)
		}
	}
}

// filter is a Bloom filter of ids. It is safe for concurrent use.
type filter []atomic.Uint64

const wordSize = 8

func (f filter) locate(key id) (*atomic.Uint64, uint64) {
	word, _ := bits.Mul64(key.a, uint64(len(f)))
	return &f[word], 1<<(key.b&63) | 1<<(key.b>>6&63) | 1<<(key.b>>12&63) | 1<<(key.b>>18&63)
}

func (f filter) add(key id) {
	// Every insert and delete adds the zero id, and workers that all wrote its word would wait for each other.
	if word, mask := f.locate(key); word.Load()&mask != mask {
		word.Or(mask)
	}
}

func (f filter) mayHold(key id) bool {
	word, mask := f.locate(key)
	return word.Load()&mask == mask
}
