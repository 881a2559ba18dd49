package row

import (
	"cmp"
	"encoding/binary"
	"slices"
)

// Padding is the number of bytes that follow the last image of a Batch, so that any cell can be loaded as a word.
const Padding = 8

// mostCells bounds the rows of a batch of a wide table, whose NULLs take room only once they are decoded.
const mostCells = 128 << 10

// Batch gathers the rows of many events, so that a column can be read for all of them in one loop.
// Rows are numbered from 0. The zero Batch is empty.
type Batch struct {
	// Data holds the images, and then at least Padding bytes.
	Data []byte
	// Runs are the rows, in order.
	Runs []Run
	// Len is the number of rows, and Size the bytes of their images.
	Len, Size int

	// images has the offset in Data at which each image starts. An update has two images, and other rows one.
	images []uint32
	// own is the buffer that images are copied to. If borrowed is set, Data is the caller's block instead.
	own      []byte
	borrowed bool
	// cells is the number of cells in all images. farCells keeps the offset of each cell in cellStarts, and
	// notes in walked which images it has done that for.
	cells      int
	cellStarts []uint32
	walked     []bool
}

// Run is neighbouring rows that are of one table and kind, and include the same columns.
type Run struct {
	form
	// Start is its first row, and End is one past its last.
	Start, End int32
	// firstImage and firstCell are its first indexes in Batch.images and Batch.cellStarts.
	firstImage, firstCell int
}

// Side is one of a change's two images.
type Side uint8

// Before exists for updates and deletes, After for inserts and updates.
const (
	Before Side = iota
	After
)

// Reset drops the rows, and keeps the memory unless a long row has left much of it.
func (b *Batch) Reset() {
	const kept = 1 << 20
	if cap(b.own) > kept {
		b.own = nil
	}
	*b = Batch{Runs: b.Runs[:0], images: b.images[:0], own: b.own[:0], cellStarts: b.cellStarts, walked: b.walked[:0]}
}

// Borrows tells whether the rows lie in the block that Add was given.
func (b *Batch) Borrows() bool { return b.borrowed }

// Memory is the number of bytes that the batch has allocated.
func (b *Batch) Memory() int { return cap(b.own) + cap(b.walked) + 4*(cap(b.images)+cap(b.cellStarts)) }

// Add takes up to most rows, and stops once the images have size bytes in all. It takes at least one if
// the batch is empty. Rows that lie within block, which may be nil, are not copied, so block must stay
// as it is while the batch Borrows.
func (b *Batch) Add(rows *Rows, block []byte, most, size int) (added int, err error) {
	data, start := rows.data, rows.at
	offset, within := offsetIn(block, data)
	if b.Len == 0 {
		b.borrowed = within
	} else if b.borrowed && within {
		within = &block[:1][0] == &b.Data[0]
	}
	width := rows.cellsInRow()
	if b.cells+most*width > mostCells {
		most = max((mostCells-b.cells)/width, 1-b.Len)
	}
	if b.borrowed && !within || b.Size >= size || most <= 0 {
		return 0, nil
	}
	if b.borrowed {
		data, start = block[:offset+len(data)], offset+start
	}
	stride := 1
	if rows.kind == Update {
		stride = 2
	}
	b.images = slices.Grow(b.images, stride*most)
	starts := b.images[len(b.images) : len(b.images)+stride*most]
	added, end := rows.pass(data, start, min(len(data), start+size-b.Size), starts)
	if end > len(data) {
		return 0, errRow
	}
	rows.at += end - start

	if starts = starts[:stride*added]; b.borrowed {
		b.Data = block[:cap(block)]
	} else {
		for i := range starts {
			starts[i] += uint32(len(b.own) - start)
		}
		b.own = slices.Grow(append(b.own, data[start:end]...), Padding)
		b.Data = b.own[:len(b.own)+Padding]
	}
	if last := len(b.Runs) - 1; last >= 0 && b.Runs[last].form == rows.form {
		b.Runs[last].End += int32(added)
	} else {
		b.Runs = append(b.Runs, Run{form: rows.form, Start: int32(b.Len), End: int32(b.Len + added), firstImage: len(b.images), firstCell: b.cells})
	}
	b.images, b.Len, b.Size, b.cells = b.images[:len(b.images)+len(starts)], b.Len+added, b.Size+end-start, b.cells+added*width
	return added, nil
}

// offsetIn gives the offset of part in whole. within is false unless part is a slice of whole with Padding after it.
func offsetIn(whole, part []byte) (offset int, within bool) {
	offset = cap(whole) - cap(part)
	return offset, offset >= 0 && cap(part) >= len(part)+Padding && &whole[offset : offset+1][0] == &part[:1][0]
}

func (f *form) cellsInRow() int {
	if f.kind == Update {
		return len(f.first.steps) + len(f.second.steps)
	}
	return len(f.first.steps)
}

// Has tells whether the run's rows have that image.
func (r *Run) Has(side Side) bool { return r.kind == Update || (r.kind == Insert) == (side == After) }

// Kind is what happened to the run's rows.
func (r *Run) Kind() Kind { return r.kind }

// AsLogged tells whether a column's cells read as they lie in the log. Those that are masked, or that
// may be diffs, can be read only through Seek.
func (r *Run) AsLogged(side Side, column int) bool {
	return r.AllAsLogged(side) || !slices.Contains(r.table.secrets, column) && (!r.partial || side == Before || !slices.Contains(r.table.partial, column))
}

// AllAsLogged is AsLogged for every column.
func (r *Run) AllAsLogged(side Side) bool {
	return r.table.secrets == nil && (!r.partial || side == Before)
}

// images finds the before images of a run, or its after images. That of a row starts at starts[row*stride+first].
type images struct {
	*layout
	starts        []uint32
	stride, first int
}

func (m *images) of(row int32) int { return int(m.starts[int(row)*m.stride+m.first]) }

func (b *Batch) imagesOf(run *Run, side Side) images {
	m := images{run.first, b.images, 1, run.firstImage - int(run.Start)}
	if run.kind == Update {
		m.stride, m.first = 2, run.firstImage-2*int(run.Start)+int(side)
		if side == After {
			m.layout = run.second
		}
	}
	return m
}

// NullCell is what Cells gives for SQL NULL.
const NullCell = -1

// Cells finds a column in one image of some rows of a run. It sets cells[row] to NullCell, or else to
// start<<32 | length for the cell's bytes in Data. The state is Absent, with nothing set, if the images
// do not include the column; Null if it is NULL in any of them; and otherwise Present.
func (b *Batch) Cells(run *Run, side Side, column int, rows []int32, cells []int64) State {
	if !run.Has(side) {
		return Absent
	}
	m, place := b.imagesOf(run, side), column
	if m.layout != run.table.all {
		var included bool
		place, included = slices.BinarySearchFunc(m.steps, uint32(column), func(s step, column uint32) int { return cmp.Compare(s.column, column) })
		if !included {
			return Absent
		}
	}
	// Finding a cell means walking over the variable-length cells before it. Past a few of those, it is cheaper
	// to walk each image once for all the columns that a query reads.
	const fewStretches = 3
	var anyNull bool
	switch s := &m.steps[place]; {
	case !m.narrow() || s.stretch > fewStretches:
		anyNull = b.farCells(run, side, &m, place, rows, cells)
	case s.stretch == 0:
		anyNull = b.firstCells(&m, place, rows, cells)
	default:
		anyNull = b.nearCells(&m, place, rows, cells)
	}
	if prefix := m.steps[place].prefix; prefix != 0 {
		measure(b.Data, prefix, rows, cells)
	}
	if anyNull {
		return Null
	}
	return Present
}

// firstCells is nearCells for a column that follows only columns of fixed size.
func (b *Batch) firstCells(m *images, place int, rows []int32, cells []int64) (anyNull bool) {
	s, data, starts, stride, first := &m.steps[place], b.Data, m.starts, m.stride, m.first
	// bitsUpTo has the NULL bits of the column itself, as its highest, and of the columns before it.
	usual, bitsUpTo := int64(s.offset)<<32|int64(s.size), uint64(2)<<(place&63)-1
	for _, row := range rows {
		at := int(starts[int(row)*stride+first])
		cells[row] = int64(at)<<32 + usual
		if nulls := load64(data, at) & bitsUpTo; nulls > bitsUpTo>>1 {
			cells[row], anyNull = NullCell, true
		} else if nulls != 0 {
			cells[row] -= int64(m.sizeOf(nulls)) << 32
		}
	}
	return anyNull
}

// nearCells walks to one column in each image. For a variable-length cell it gives the offset of the length,
// which measure then reads.
func (b *Batch) nearCells(m *images, place int, rows []int32, cells []int64) (anyNull bool) {
	s, data := &m.steps[place], b.Data
	own := uint64(1) << (place & 63)
	passed, neighbours := m.stretches[:s.stretch], m.stretches[s.stretch].fixed&(own-1)
	usual := int64(s.offset)<<32 | int64(s.size)
	for _, row := range rows {
		at := m.of(row)
		nulls := load64(data, at)
		if nulls&own != 0 {
			cells[row], anyNull = NullCell, true
			continue
		}
		for i := range passed {
			s := &passed[i]
			if at += s.size - m.sizeOf(nulls&s.fixed); nulls&s.counted == 0 {
				at = s.past(data, at)
			}
		}
		cells[row] = int64(at-m.sizeOf(nulls&neighbours))<<32 + usual
	}
	return anyNull
}

// farCells is nearCells for a column far into the row. It walks each image only once, and keeps the offsets of all its cells.
func (b *Batch) farCells(run *Run, side Side, m *images, place int, rows []int32, cells []int64) (anyNull bool) {
	if len(b.cellStarts) < b.cells {
		b.cellStarts, b.walked = make([]uint32, max(b.cells, min(2*b.cells, mostCells))), b.walked[:0]
	}
	b.walked = append(b.walked, make([]bool, len(b.images)-len(b.walked))...)
	width := run.cellsInRow()
	first := run.firstCell - int(run.Start)*width
	if run.kind == Update && side == After {
		first += len(run.first.steps)
	}
	size := int64(m.steps[place].size)
	for _, row := range rows {
		image := int(row)*m.stride + m.first
		start := int(m.starts[image])
		if !b.walked[image] {
			b.walked[image] = true
			m.walk(b.Data, start, b.cellStarts[first+int(row)*width:])
		}
		if bit(b.Data[start:], place) {
			cells[row], anyNull = NullCell, true
		} else {
			cells[row] = int64(b.cellStarts[first+int(row)*width+place])<<32 | size
		}
	}
	return anyNull
}

// measure turns the offset of each cell's length, of prefix bytes, into a reference to the bytes that follow it.
func measure(data []byte, prefix uint32, rows []int32, cells []int64) {
	mask, past := uint32(1<<(8*prefix)-1), int64(prefix)<<32
	for _, row := range rows {
		if cell := cells[row]; cell != NullCell {
			at := cell >> 32
			cells[row] = cell + past + int64(binary.LittleEndian.Uint32(data[at:at+4:at+4])&mask)
		}
	}
}

// RowSize is the bytes of a row's images, as logged.
func (b *Batch) RowSize(run *Run, row int32) int {
	first, last := b.imagesOf(run, Before), b.imagesOf(run, After)
	return last.skip(b.Data, last.of(row)) - first.of(row)
}

// Seek puts a change on one row of a run. Its images last no longer than the batch's rows.
func (b *Batch) Seek(c *Change, run *Run, row int32) error {
	m := b.imagesOf(run, Before)
	if c.rows.form != run.form || c.err != nil {
		c.rows.form, c.err = run.form, nil
		c.resetImages()
	}
	c.rows.data, c.rows.at, c.Before.data, c.After.data = b.Data, m.of(row), b.Data, b.Data
	c.Next()
	return c.err
}
