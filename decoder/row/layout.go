package row

import (
	"encoding/binary"
	"math/bits"

	"github.com/binlogsql/binlogsql/decoder/value"
)

// An image is a bitmap with a bit for each column that the event includes, set for
// NULL, and then the cells of the others. Nothing gives its length but a walk.

// layout is the plan for that walk, over the columns that some images include. It never changes.
type layout struct {
	// steps has one for each of those columns, and so for each bit of the bitmap.
	steps []step
	// stretches covers the same image in fewer moves. For INT, DATE, VARCHAR, JSON, TIMESTAMP they are
	// bitmap+INT+DATE+VARCHAR, then JSON, then TIMESTAMP.
	stretches []stretch
	// included is the event's bitmap of those columns, or empty if they are all the table's.
	included string
}

// step passes size bytes or, if prefix is not 0, a length of that many bytes and as many more.
type step struct {
	size, prefix, column uint32
	// stretch is the one that the column lies in, and offset its place there if none before it is NULL.
	stretch, offset uint32
}

// stretch is neighbours of fixed size and then, if prefix is not 0, one column that has a length.
type stretch struct {
	size, prefix int
	// lengthMask keeps prefix bytes of a word.
	lengthMask uint32
	// fixed has their bits in the bitmap, and counted that of the one with a length. They are of use only in a narrow layout.
	fixed, counted uint64
}

// past passes the cell that has a length. There must be four bytes at data[at:].
func (s *stretch) past(data []byte, at int) int {
	return at + s.prefix + int(binary.LittleEndian.Uint32(data[at:at+4:at+4])&s.lengthMask)
}

func load64(data []byte, at int) uint64 { return binary.LittleEndian.Uint64(data[at : at+8 : at+8]) }

// narrow tells whether the bitmap fits a word.
func (l *layout) narrow() bool { return len(l.steps) <= 64 }

// newLayout takes the columns whose bits are set in included or, if that is nil, all.
func newLayout(columns []value.Column, included []byte) *layout {
	l := &layout{included: string(included)}
	for i := range columns {
		if included == nil || bit(included, i) {
			size, prefix := columns[i].Storage()
			l.steps = append(l.steps, step{size: uint32(size), prefix: uint32(prefix), column: uint32(i)})
		}
	}
	open := stretch{size: bitmapSize(len(l.steps))}
	for i := range l.steps {
		s := &l.steps[i]
		s.stretch, s.offset = uint32(len(l.stretches)), uint32(open.size)
		if s.prefix == 0 {
			open.size, open.fixed = open.size+int(s.size), open.fixed|1<<i
			continue
		}
		open.prefix, open.lengthMask, open.counted = int(s.prefix), 1<<(8*s.prefix)-1, 1<<i
		l.stretches, open = append(l.stretches, open), stretch{}
	}
	if open.size > 0 || open.fixed != 0 {
		l.stretches = append(l.stretches, open)
	}
	return l
}

// skipMany goes over the images that start in data[at:limit], and notes where each starts for as long
// as there is room. If one does not fit, end is past len(data).
func (l *layout) skipMany(data []byte, at, limit int, starts []uint32) (images, end int) {
	if l.narrow() {
		images, at = l.skipNarrow(data[:cap(data)], at, limit, starts)
	}
	for ; images < len(starts) && at < limit; images++ {
		starts[images] = uint32(at)
		at = l.skipAny(data, at)
	}
	return images, at
}

// skipNarrow is the inner loop of both passes over a log. It loads whole words, and masks off what lies past a
// bitmap or a length, so it stops short of an image for which those would lie past the end of padded.
func (l *layout) skipNarrow(padded []byte, at, limit int, starts []uint32) (images, end int) {
	last := len(padded) - 8
	limit = min(limit, last)
	for ; images < len(starts) && at < limit; images++ {
		starts[images] = uint32(at)
		nulls, stretches := load64(padded, at), l.stretches
		for i := range stretches {
			s := &stretches[i]
			if at += s.size; nulls&s.fixed != 0 {
				at -= l.sizeOf(nulls & s.fixed)
			}
			if s.counted&^nulls != 0 {
				if at > last {
					return images, int(starts[images])
				}
				at = s.past(padded, at)
			}
		}
	}
	return images, at
}

// skip returns the end of the image at data[at:]: past len(data) if it does not fit.
func (l *layout) skip(data []byte, at int) int {
	var start [1]uint32
	_, end := l.skipMany(data, at, at+1, start[:])
	return end
}

func (l *layout) skipAny(data []byte, at int) int {
	if at >= len(data) || !noneSet(data[at:], len(l.steps)) {
		return l.walk(data, at, nil)
	}
	for i := range l.stretches {
		s := &l.stretches[i]
		if at += s.size; s.prefix != 0 {
			at = pastCounted(data, at, s.prefix)
		}
	}
	return at
}

// sizeOf adds up the fixed sizes of some columns of a narrow layout.
func (l *layout) sizeOf(columns uint64) (size int) {
	for ; columns != 0; columns &= columns - 1 {
		size += int(l.steps[bits.TrailingZeros64(columns)].size)
	}
	return size
}

// walk is skip for any image, at a cost that grows only with the cells that are not NULL. Unless starts
// is nil, it notes there where each of those begins.
func (l *layout) walk(data []byte, at int, starts []uint32) int {
	image, steps := at, l.steps
	if at += bitmapSize(len(steps)); at > len(data) {
		return at
	}
	bitmap := data[image:at]
	for first := 0; first < len(steps); first += 64 {
		values := ^wordAt(bitmap, first/8)
		if left := len(steps) - first; left < 64 {
			values &= 1<<left - 1
		}
		for ; values != 0; values &= values - 1 {
			i := first + bits.TrailingZeros64(values)
			if starts != nil {
				starts[i] = uint32(at)
			}
			if at += int(steps[i].size); steps[i].prefix != 0 {
				at = pastCounted(data, at, int(steps[i].prefix))
			}
		}
	}
	return at
}

// span is where a cell lies.
type span struct {
	start, end uint32
	state      State
}

// locate is skip that also fills in the spans of the included columns.
func (l *layout) locate(data []byte, at int, spans []span) int {
	nulls := data[at:]
	if at += bitmapSize(len(l.steps)); at > len(data) {
		return at
	}
	for i := range l.steps {
		cell := &l.steps[i]
		if bit(nulls, i) {
			spans[cell.column] = span{state: Null}
			continue
		}
		start := uint32(at) + cell.prefix
		if at += int(cell.size); cell.prefix != 0 {
			at = pastCounted(data, at, int(cell.prefix))
		}
		spans[cell.column] = span{start, uint32(at), Present}
	}
	return at
}

// pastCounted passes a length of prefix bytes, and that many more.
func pastCounted(data []byte, at, prefix int) int {
	if at+prefix > len(data) {
		return at + prefix
	}
	length := int(data[at])
	for i := 1; i < prefix; i++ {
		length |= int(data[at+i]) << (8 * i & 31)
	}
	return at + prefix + length
}

// wordAt reads eight bytes of a bitmap. Those past its end can be anything.
func wordAt(bitmap []byte, at int) uint64 {
	if at+8 <= cap(bitmap) {
		return load64(bitmap, at)
	}
	var word [8]byte
	copy(word[:], bitmap[at:])
	return binary.LittleEndian.Uint64(word[:])
}

// noneSet tells whether a bitmap holds count bits, all 0. Servers leave the spare bits
// of its last byte in any state.
func noneSet(bitmap []byte, count int) bool {
	for _, b := range bitmap {
		if count <= 8 {
			return count == 0 || b<<(uint(8-count)&7) == 0
		}
		if count -= 8; b != 0 {
			break
		}
	}
	return false
}

// allSet is noneSet for bits that are all 1.
func allSet(bitmap []byte, count int) bool {
	for _, b := range bitmap {
		if count <= 8 {
			return ^b<<(uint(8-count)&7) == 0
		}
		if count -= 8; b != 0xFF {
			break
		}
	}
	return false
}

func bitmapSize(count int) int { return (count + 7) >> 3 }

func bit(bitmap []byte, i int) bool { return bitmap[i>>3]>>(i&7)&1 != 0 }
