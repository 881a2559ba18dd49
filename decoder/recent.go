package decoder

// recent is a direct-mapped cache in front of a map that is read for each event.
type recent[V comparable] [256]struct {
	key   uint64
	value V
}

func recentSlot(key uint64) uint8 { return uint8(key * 0x9E3779B97F4A7C15 >> 56) }

// get gives the zero V for a key that is not there.
func (r *recent[V]) get(key uint64) (value V) {
	if slot := &r[recentSlot(key)]; slot.key == key {
		return slot.value
	}
	return value
}

func (r *recent[V]) put(key uint64, value V) {
	slot := &r[recentSlot(key)]
	slot.key, slot.value = key, value
}
