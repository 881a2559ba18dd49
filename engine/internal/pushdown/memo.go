package pushdown

import (
	"encoding/binary"
	"math/bits"
)

const (
	// memoBytes bounds one memo. A full one starts again.
	memoBytes = 16 << 20
	entrySize = 48
	// A memo is judged when it has trial entries, and again at each doubling.
	trial = 32 << 10
)

// memo is a bounded map that notices when keys do not repeat.
//
// Most keys are a few bytes, and a lookup is made for each row. Those lie in an
// open-addressed table, where a lookup is one trip to memory, and Go's map makes several.
type memo[V any] struct {
	// short is at most half full, and its length a power of two.
	short                []shortEntry[V]
	long                 map[string]V
	size                 func(V) int64
	entries, bytes, hits int64
}

// shortKey holds up to 15 bytes, and their number plus one.
type shortKey struct{ low, high uint64 }

type shortEntry[V any] struct {
	key   shortKey
	value V
}

func newMemo[V any](size func(V) int64) *memo[V] {
	return &memo[V]{short: make([]shortEntry[V], 16), long: map[string]V{}, size: size}
}

// shorten reads past the key's end, into capacity that it must have.
func shorten(key []byte) (_ shortKey, fits bool) {
	n := uint(len(key))
	low, high := binary.LittleEndian.Uint64(key[:16]), binary.LittleEndian.Uint64(key[8:16])
	if n < 8 {
		return shortKey{low & (1<<(8*n) - 1), uint64(n+1) << 56}, true
	}
	return shortKey{low, high&(1<<(8*(n-8))-1) | uint64(n+1)<<56}, n < 16
}

// slot returns the key's entry, or the empty one where it belongs.
func (m *memo[V]) slot(key shortKey) *shortEntry[V] {
	high, low := bits.Mul64(key.low^0x243f6a8885a308d3, key.high^0x9e3779b97f4a7c15)
	high, low = bits.Mul64(high^low, 0xbf58476d1ce4e5b9)
	for i := high ^ low; ; i++ {
		if e := &m.short[i&uint64(len(m.short)-1)]; e.key == key || e.key.high == 0 {
			return e
		}
	}
}

// find takes a key with a capacity of at least 16.
func (m *memo[V]) find(key []byte) (v V, found bool) {
	if short, fits := shorten(key); fits {
		e := m.slot(short)
		v, found = e.value, e.key.high != 0
	} else {
		v, found = m.long[string(key)]
	}
	if found {
		m.hits++
	}
	return v, found
}

// add takes a key that find did not. It is false when the memo costs more than it saves.
func (m *memo[V]) add(key []byte, v V) bool {
	if short, fits := shorten(key); fits {
		*m.slot(short) = shortEntry[V]{short, v}
	} else {
		m.long[string(key)] = v
		m.bytes += int64(len(key))
	}
	if m.entries, m.bytes = m.entries+1, m.bytes+entrySize; m.size != nil {
		m.bytes += m.size(v)
	}
	if m.bytes >= memoBytes {
		useful := m.hits >= m.entries
		*m = *newMemo(m.size)
		return useful
	}
	if old := m.short; 2*(int(m.entries)-len(m.long)) > len(old) {
		m.short = make([]shortEntry[V], 2*len(old))
		for _, e := range old {
			if e.key.high != 0 {
				*m.slot(e.key) = e
			}
		}
	}
	// Keys drawn evenly from as many as could ever fit would have repeated by now.
	return m.entries < trial || m.entries&(m.entries-1) != 0 || m.hits >= m.entries/32
}
