package pushdown

const (
	// memoBytes bounds one memo. A full one starts again.
	memoBytes = 16 << 20
	entrySize = 48
	// A memo is judged when it has trial entries, and again at each doubling.
	trial = 32 << 10
)

// memo is a bounded map that notices when keys do not repeat. No key may be a
// prefix of another, so padding cannot make two alike.
type memo[V any] struct {
	short       map[[16]byte]V
	long        map[string]V
	size        func(V) int64
	bytes, hits int64
}

func newMemo[V any](size func(V) int64) *memo[V] {
	return &memo[V]{short: map[[16]byte]V{}, long: map[string]V{}, size: size}
}

func (m *memo[V]) find(key []byte) (v V, found bool) {
	var padded [16]byte
	if copy(padded[:], key) == len(key) {
		v, found = m.short[padded]
	} else {
		v, found = m.long[string(key)]
	}
	if found {
		m.hits++
	}
	return v, found
}

// add is false when the memo costs more than it saves.
func (m *memo[V]) add(key []byte, v V) bool {
	var padded [16]byte
	if copy(padded[:], key) == len(key) {
		m.short[padded] = v
	} else {
		m.long[string(key)] = v
		m.bytes += int64(len(key))
	}
	if m.bytes += entrySize; m.size != nil {
		m.bytes += m.size(v)
	}
	entries := int64(len(m.short) + len(m.long))
	if m.bytes < memoBytes {
		// Keys drawn evenly from as many as could ever fit would have repeated by now.
		return entries < trial || entries&(entries-1) != 0 || m.hits >= entries/32
	}
	useful := m.hits >= entries
	*m = *newMemo(m.size)
	return useful
}
