package decoder

import "math/bits"

// recent is a direct-mapped cache in front of a map that is read for each event. A hit costs one
// load from memory, where the map costs several. The zero value is empty.
type recent[V any] struct {
	slots []recentSlot[V]
	// shift leaves as many bits of a hash as number the slots.
	shift uint8
}

type recentSlot[V any] struct {
	key   uint64
	value V
}

func (r *recent[V]) slotOf(key uint64) uint64 { return key * 0x9E3779B97F4A7C15 >> (r.shift & 63) }

// get gives the zero V for a key that is not there.
func (r *recent[V]) get(key uint64) (value V) {
	if i := r.slotOf(key); i < uint64(len(r.slots)) && r.slots[i].key == key {
		return r.slots[i].value
	}
	return value
}

// put takes the size of the map, with which the cache grows. Growing empties it.
func (r *recent[V]) put(key uint64, value V, mapSize int) {
	const fewestSlots, mostSlots = 1 << 8, 1 << 15
	if wanted := min(max(2*mapSize, fewestSlots), mostSlots); len(r.slots) < wanted {
		width := bits.Len(uint(wanted - 1))
		r.slots, r.shift = make([]recentSlot[V], 1<<width), uint8(64-width)
	}
	r.slots[r.slotOf(key)] = recentSlot[V]{key, value}
}
