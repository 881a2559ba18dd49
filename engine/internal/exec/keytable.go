package exec

import (
	"bytes"
	"hash/maphash"
	"math/bits"

	"github.com/binlogsql/binlogsql/internal/sqltype"
	"github.com/binlogsql/binlogsql/internal/vector"
)

// keyTable is a hash table that numbers keys from 0, in the order in which they come. It probes
// linearly, and is at most half full. The zero keyTable is empty.
type keyTable struct {
	slots []slot
	// keys has each key at its id.
	keys vector.Vector

	// own and fresh are the scratch space of add.
	own   lookup
	fresh []int32
}

// slot is one entry of the hash table. A key of up to eight bytes lies in it whole, so finding such a key reads no other memory.
type slot struct {
	// head is the first eight bytes of the key.
	head uint64
	// hash is the low half of the key's hash. The high half chooses the key's partition.
	hash uint32
	// number is the id plus one, and 0 in an empty slot.
	number int32
}

// lookup is one worker's scratch space for looking up the keys of a batch.
type lookup struct {
	hashes []uint64
	ids    []int32
	// touched keeps the compiler from dropping the reads that fetch slots ahead of their use.
	touched int32
}

var hashSeed = maphash.MakeSeed()

func mix(word uint64) uint64 {
	high, low := bits.Mul64(word^0x9E3779B97F4A7C15, 0xD6E8FEB86659FD93)
	high, low = bits.Mul64(high^low, 0xA0761D6478BD642F)
	return high ^ low
}

// hashKeys returns the hash of each of the rows, in the same order.
func hashKeys(hashes []uint64, keys *vector.Vector, rows []int32) []uint64 {
	hashes = resized(hashes, len(rows))
	for i, row := range rows {
		if word := keys.Words[row]; keys.Tags[row] == sqltype.Plain {
			hashes[i] = mix(uint64(word))
		} else {
			hashes[i] = maphash.Bytes(hashSeed, keys.Bytes(word))
		}
	}
	return hashes
}

func (t *keyTable) len() int    { return len(t.keys.Words) }
func (t *keyTable) size() int64 { return 2*16*int64(t.len()) + t.keys.Size() }

// reset empties the table, and keeps its memory.
func (t *keyTable) reset() {
	t.slots = t.slots[:0]
	t.keys.Reset(0, false)
}

// makeRoom grows the table, if it must, to hold so many keys in all.
func (t *keyTable) makeRoom(keys int) {
	if 2*keys <= len(t.slots) {
		return
	}
	old, size := t.slots, 1<<bits.Len(uint(2*keys-1))
	if len(old) == 0 && size <= cap(old) {
		t.slots = old[:size]
		clear(t.slots)
		return
	}
	t.slots = make([]slot, size)
	// A new page that is read before it is written faults twice, and the second fault interrupts every core.
	clear(t.slots)
	mask := uint32(size - 1)
	for _, s := range old {
		if s.number == 0 {
			continue
		}
		at := s.hash & mask
		for t.slots[at].number != 0 {
			at = (at + 1) & mask
		}
		t.slots[at] = s
	}
}

// prefetch hashes the keys of a batch. If the table is too large for the processor's cache, it also reads
// each key's slot, in a loop without branches, so that the cache misses overlap.
func (t *keyTable) prefetch(l *lookup, keys *vector.Vector, rows []int32) {
	const cachedSlots = 1 << 14
	l.hashes, l.ids = hashKeys(l.hashes, keys, rows), resized(l.ids, len(rows))
	if len(t.slots) <= cachedSlots {
		return
	}
	mask, touched := uint32(len(t.slots)-1), int32(0)
	for _, hash := range l.hashes {
		touched += t.slots[uint32(hash)&mask].number
	}
	l.touched = touched
}

// add inserts the keys of some rows. It returns the id of each row's key, in the order of rows, and the
// rows that brought a new key. Both last until the next call.
func (t *keyTable) add(keys *vector.Vector, rows []int32) (ids, fresh []int32) {
	t.makeRoom(t.len() + len(rows))
	t.prefetch(&t.own, keys, rows)
	ids, fresh = t.own.ids, t.fresh[:0]
	// Short keys are copied together. A long one is copied at once, since the next row may be compared with it.
	count, copied := int32(t.len()), 0
	for i, row := range rows {
		hash, word := uint32(t.own.hashes[i]), keys.Words[row]
		if keys.Tags[row] == sqltype.Plain {
			s := t.shortSlot(uint64(word), hash)
			if s.number == 0 {
				count++
				*s, fresh = slot{uint64(word), hash, count}, append(fresh, row)
			}
			ids[i] = s.number - 1
			continue
		}
		s, head := t.longSlot(keys.Bytes(word), hash)
		if s.number == 0 {
			if copied < len(fresh) {
				t.keys.Append(keys, fresh[copied:])
			}
			t.keys.AppendSpecial(keys.Bytes(word))
			count++
			*s, fresh = slot{head, hash, count}, append(fresh, row)
			copied = len(fresh)
		}
		ids[i] = s.number - 1
	}
	t.keys.Append(keys, fresh[copied:])
	t.fresh = fresh
	return ids, fresh
}

// find returns the id of each row's key, or -1 if the table lacks it. Workers may call it at the same
// time, once the table no longer changes.
func (t *keyTable) find(l *lookup, keys *vector.Vector, rows []int32) []int32 {
	t.prefetch(l, keys, rows)
	for i, row := range rows {
		hash, word := uint32(l.hashes[i]), keys.Words[row]
		if keys.Tags[row] == sqltype.Plain {
			l.ids[i] = t.shortSlot(uint64(word), hash).number - 1
		} else {
			s, _ := t.longSlot(keys.Bytes(word), hash)
			l.ids[i] = s.number - 1
		}
	}
	return l.ids
}

// shortSlot returns the slot that has a key, or the empty one where it belongs.
func (t *keyTable) shortSlot(head uint64, hash uint32) *slot {
	for mask := uint32(len(t.slots) - 1); ; hash++ {
		if s := &t.slots[hash&mask]; s.head == head || s.number == 0 {
			return s
		}
	}
}

func (t *keyTable) longSlot(key []byte, hash uint32) (_ *slot, head uint64) {
	head = vector.Head(key)
	for at, mask := hash, uint32(len(t.slots)-1); ; at++ {
		s := &t.slots[at&mask]
		if s.number == 0 || s.hash == hash && s.head == head && bytes.Equal(t.keys.Bytes(t.keys.Words[s.number-1]), key) {
			return s, head
		}
	}
}
