package row

import (
	"encoding/binary"
	"math/bits"

	"github.com/binlogsql/binlogsql/decoder/value"
)

// An image is a bitmap with a bit for each column that the event includes, set for
// NULL, and then the cells of the others. Nothing gives its length but a walk.

// layout is a table's plan for that walk.
type layout struct {
	// cells has a step for each column.
	cells []step
	// runs covers an image of all columns and no NULLs, with neighbours of fixed size merged.
	runs []step
}

// step passes size bytes and then, if prefix is not 0, a length of that many bytes
// and as many more.
type step struct{ size, prefix, column uint32 }

func newLayout(columns []value.Column) layout {
	l := layout{cells: make([]step, len(columns))}
	run := step{size: uint32(bitmapSize(len(columns)))}
	for i := range columns {
		size, prefix := columns[i].Storage()
		l.cells[i] = step{uint32(size), uint32(prefix), uint32(i)}
		run.size += uint32(size)
		if run.prefix = uint32(prefix); prefix != 0 {
			l.runs, run = append(l.runs, run), step{}
		}
	}
	if run.size > 0 {
		l.runs = append(l.runs, run)
	}
	return l
}

// selection is the columns that one side of an event includes.
type selection struct {
	bitmap []byte
	count  int
	// some holds the included columns' steps, once narrow has found that they are not all.
	some []step
}

func (s *selection) set(bitmap []byte, columns int) {
	count := 0
	for _, b := range bitmap {
		if columns < 8 {
			b <<= uint(8-columns) & 7
		}
		count, columns = count+bits.OnesCount8(b), columns-8
	}
	s.bitmap, s.count = bitmap, count
}

// narrow is done once for each event, so that a row costs only the columns that it has.
func (s *selection) narrow(l *layout) {
	if s.count == len(l.cells) {
		return
	}
	s.some = s.some[:0]
	for i, cell := range l.cells {
		if bit(s.bitmap, i) {
			s.some = append(s.some, cell)
		}
	}
}

func (s *selection) steps(l *layout) []step {
	if s.count == len(l.cells) {
		return l.cells
	}
	return s.some
}

// span is where a cell lies.
type span struct {
	start, end uint32
	state      State
}

// skip returns the end of the image at data[at:]: past len(data) if it does not fit.
func (l *layout) skip(data []byte, at int, s *selection) int {
	if s.count == len(l.cells) && noneSet(data[at:], s.count) {
		for _, run := range l.runs {
			if at += int(run.size); run.prefix != 0 {
				at = pastCounted(data, at, run.prefix)
			}
		}
		return at
	}
	start, steps := at, s.steps(l)
	if at += bitmapSize(s.count); at > len(data) {
		return at
	}
	for n, nulls := range data[start:at] {
		for values := ^nulls; values != 0; values &= values - 1 {
			i := 8*n + bits.TrailingZeros8(values)
			if i >= len(steps) {
				break
			}
			if at += int(steps[i].size); steps[i].prefix != 0 {
				at = pastCounted(data, at, steps[i].prefix)
			}
		}
	}
	return at
}

// locate is skip that also fills in the spans of the included columns.
func (l *layout) locate(data []byte, at int, s *selection, spans []span) int {
	nulls := data[at:]
	if at += bitmapSize(s.count); at > len(data) {
		return at
	}
	for i, cell := range s.steps(l) {
		if bit(nulls, i) {
			spans[cell.column] = span{state: Null}
			continue
		}
		start := uint32(at) + cell.prefix
		if at += int(cell.size); cell.prefix != 0 {
			at = pastCounted(data, at, cell.prefix)
		}
		spans[cell.column] = span{start, uint32(at), Present}
	}
	return at
}

// pastCounted passes a length of prefix bytes, and that many more.
func pastCounted(data []byte, at int, prefix uint32) int {
	var word [4]byte
	if at+4 <= len(data) {
		word = [4]byte(data[at:])
	} else if at < len(data) {
		copy(word[:], data[at:])
	}
	return at + int(prefix) + int(uint64(binary.LittleEndian.Uint32(word[:]))&(1<<(prefix*8&63)-1))
}

// noneSet tells whether a bitmap holds count bits, all 0. Servers leave the spare bits
// of its last byte in any state.
func noneSet(bitmap []byte, count int) bool {
	for _, b := range bitmap {
		if count <= 8 {
			return b<<(uint(8-count)&7) == 0
		}
		if count -= 8; b != 0 {
			break
		}
	}
	return false
}

func bitmapSize(count int) int { return (count + 7) >> 3 }

func bit(bitmap []byte, i int) bool { return bitmap[i>>3]>>(i&7)&1 != 0 }
