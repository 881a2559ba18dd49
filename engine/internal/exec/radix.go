package exec

import (
	"context"
	"math/bits"

	"github.com/binlogsql/binlogsql/internal/sqltype"
	"github.com/binlogsql/binlogsql/internal/vector"
)

// radixSorter sorts rows by key vectors. It sorts by the first eight bytes of the first key, then each
// set of rows that tie by the next eight, and so on. Rows that tie in all keys keep their order.
type radixSorter struct {
	// stop, if set, ends a sort early, and leaves its result in no order.
	stop context.Context

	keys           []*vector.Vector
	entries, spare []entry
	rows           []int32
}

type entry struct {
	head uint64
	row  int32
}

// sortedRowBytes is what sorting takes for each row.
const sortedRowBytes = 2*16 + 4

// sort returns the first count rows of the keys in order. The result lasts until the next call.
func (s *radixSorter) sort(keys []*vector.Vector, count int) []int32 {
	s.keys, s.entries, s.spare, s.rows = keys, resized(s.entries, count), resized(s.spare, count), resized(s.rows, count)
	for i := range s.entries {
		s.entries[i].row = int32(i)
	}
	if count > 1 {
		s.sortFrom(s.entries, 0, 0)
	}
	for i, e := range s.entries {
		s.rows[i] = e.row
	}
	return s.rows
}

// sortFrom sorts entries that are equal in all earlier keys, and in this key up to the offset.
func (s *radixSorter) sortFrom(entries []entry, key, offset int) {
	differing := loadHeads(entries, s.keys[key], offset)
	for differing == 0 {
		if key, offset = s.after(entries[0].row, key, offset); key == len(s.keys) {
			return
		}
		differing = loadHeads(entries, s.keys[key], offset)
	}
	s.sortHeads(entries, differing)
	for start, end := 0, 1; end <= len(entries); end++ {
		if end < len(entries) && entries[end].head == entries[start].head {
			continue
		}
		if end-start > 1 && !s.stopped() {
			if key, offset := s.after(entries[start].row, key, offset); key < len(s.keys) {
				s.sortFrom(entries[start:end], key, offset)
			}
		}
		start = end
	}
}

func (s *radixSorter) stopped() bool { return s.stop != nil && s.stop.Err() != nil }

// after returns the key and offset of a row's next eight bytes. They are the same for all rows that tie so
// far, because no key is a prefix of another.
func (s *radixSorter) after(row int32, key, offset int) (nextKey, nextOffset int) {
	if _, tail := s.keys[key].Key(row); len(tail) > offset {
		return key, offset + 8
	}
	return key + 1, 0
}

// loadHeads sets each entry's head to the eight bytes of its key at an offset. It returns the bits in which any two heads differ.
func loadHeads(entries []entry, keys *vector.Vector, offset int) (differing uint64) {
	if words := keys.Words; keys.Tagged == sqltype.Plain {
		first := uint64(words[entries[0].row])
		for i := range entries {
			head := uint64(words[entries[i].row])
			entries[i].head, differing = head, differing|(head^first)
		}
		return differing
	}
	for i := range entries {
		e := &entries[i]
		if e.head = uint64(keys.Words[e.row]); keys.Tags[e.row] != sqltype.Plain {
			e.head = vector.Head(keys.Bytes(int64(e.head))[offset:])
		}
		differing |= e.head ^ entries[0].head
	}
	return differing
}

// sortHeads is a stable sort. It deals the entries into buckets by the highest bits in which their heads
// differ, and then sorts each bucket in the same way, by which time it fits the processor's cache.
func (s *radixSorter) sortHeads(entries []entry, differing uint64) {
	const fewEntries, mostBits = 24, 10
	if len(entries) <= fewEntries {
		insertionSort(entries)
		return
	}
	if isSorted(entries) || s.stopped() {
		return
	}
	width := min(bits.Len(uint(len(entries))), mostBits)
	var buckets [1 << mostBits]int32
	ends := buckets[:1<<width]
	distribute(s.spare[:len(entries)], entries, ends, uint(max(bits.Len64(differing)-width, 0)))
	copy(entries, s.spare)
	// Small buckets that lie side by side are sorted together.
	start, sorted := int32(0), int32(0)
	for _, end := range ends {
		if bucket := entries[start:end]; len(bucket) > fewEntries {
			insertionSort(entries[sorted:start])
			s.sortHeads(bucket, differingBits(bucket))
			sorted = end
		}
		start = end
	}
	insertionSort(entries[sorted:])
}

func differingBits(entries []entry) (differing uint64) {
	first := entries[0].head
	for _, e := range entries {
		differing |= e.head ^ first
	}
	return differing
}

// distribute copies entries into buckets by some bits of their heads. It leaves in next the end of each bucket.
func distribute(to, from []entry, next []int32, shift uint) {
	mask := uint64(len(next) - 1)
	shift &= 63
	for i := range from {
		next[from[i].head>>shift&mask]++
	}
	start := int32(0)
	for digit, count := range next {
		next[digit], start = start, start+count
	}
	for _, e := range from {
		place := &next[e.head>>shift&mask]
		to[*place] = e
		*place++
	}
}

func insertionSort(entries []entry) {
	for i := 1; i < len(entries); i++ {
		e, at := entries[i], i
		for ; at > 0 && entries[at-1].head > e.head; at-- {
			entries[at] = entries[at-1]
		}
		entries[at] = e
	}
}

func isSorted(entries []entry) bool {
	for i := 1; i < len(entries); i++ {
		if entries[i-1].head > entries[i].head {
			return false
		}
	}
	return true
}
