package exec

import (
	"bytes"
	"context"
	"encoding/binary"
	"slices"
	"sort"

	"github.com/binlogsql/binlogsql/internal/budget"
	"github.com/binlogsql/binlogsql/internal/spill"
	"github.com/binlogsql/binlogsql/internal/vector"
)

// sortedRun is sorted rows, cut into segments. The first key of each segment stays in memory, as an index.
type sortedRun []segment

// segment is one block or, where keys are long, enough blocks that its first key is a small share of it.
type segment struct {
	// first is all the keys of the first row, joined. leading is the length of the first of those keys,
	// which for a window is the partition.
	first   []byte
	leading int
	blocks  []*spill.Block
	size    int64
}

// leastSegment is a segment's least size, in multiples of its first keys.
const leastSegment = 16

// keyRange is the rows whose joined keys are from one bound up to another. A nil bound is open.
type keyRange struct {
	from, to []byte
	// continues tells that the previous range may have rows of the same window partition.
	continues bool
}

// appendJoined appends all the keys of a row as one string of bytes. Rows compare as those strings do.
func appendJoined(dst []byte, keys []*vector.Vector, row int32) []byte {
	for _, k := range keys {
		head, tail := k.Key(row)
		dst = append(binary.BigEndian.AppendUint64(dst, head), tail...)
	}
	return dst
}

// write adds some of the buffer's rows to the end of a run.
func (b *sortBuffer) write(run sortedRun, rows []int32) (sortedRun, error) {
	blocks, err := b.writer.Write(nil, b.rows.Columns, rows)
	for i, block := range blocks {
		if last := len(run) - 1; last < 0 || run[last].size >= leastSegment*int64(len(run[last].first)) {
			keys := b.rows.Columns[:b.keyCount()]
			run = append(run, segment{first: appendJoined(nil, keys, rows[0]), leading: len(appendJoined(nil, keys[:1], rows[0]))})
		}
		last := &run[len(run)-1]
		last.blocks, last.size = append(last.blocks, block), last.size+decodedSize(blocks[i:i+1], b.rowBytes())
		rows = rows[block.Rows:]
	}
	return run, err
}

// ranges cuts all the rows into ranges that each fit a workspace. With partitioned, a range ends
// between two values of the first key, unless one value has too many rows.
//
// A range reads a block at each end of each run, of which it needs only some rows. So where there are
// very many runs, they are first merged into fewer.
func (s *sorter) ranges(partitioned bool) ([]keyRange, error) {
	segments := slices.Concat(s.runs...)
	if len(segments) == 0 {
		return nil, nil
	}
	var size, index int64
	for _, segment := range segments {
		size, index = size+segment.size, index+int64(len(segment.first))
	}
	memory := new(budget.Reservation)
	s.onClose(memory.Release)
	if err := memory.Resize(s.ctx, index); err != nil {
		return nil, err
	}
	usual := size / int64(len(segments))
	// A range can be half as large again as was planned, or twice where it is moved to the start of a partition.
	largest := max(s.workspaceBytes*2/3, 4*usual)
	mostRuns := int(max(largest/usual, 4))
	for len(s.runs) > mostRuns {
		if err := s.mergeSome(mostRuns, largest); err != nil {
			return nil, err
		}
	}
	const smallRange = 2 << 20
	return cut(s.runs, min(max(4*usual*int64(len(s.runs)), smallRange), largest), partitioned), nil
}

// mergeSome merges groups of up to mostRuns runs, until only mostRuns runs are left or every run has been merged once.
func (s *sorter) mergeSome(mostRuns int, rangeSize int64) error {
	var groups [][]sortedRun
	rest := s.runs
	for len(rest) > 1 && len(groups)+len(rest) > mostRuns {
		count := min(mostRuns, len(rest), len(groups)+len(rest)-mostRuns+1)
		groups, rest = append(groups, rest[:count]), rest[count:]
	}
	merged := make([]sortedRun, len(groups))
	err := s.each(len(groups), func(i int) (err error) {
		b := s.newBuffer()
		defer b.memory.release()
		for _, keys := range cut(groups[i], rangeSize, false) {
			if err := b.load(s.ctx, groups[i], keys); err != nil {
				return err
			}
			if merged[i], err = b.write(merged[i], b.sorted()); err != nil {
				return err
			}
		}
		for _, segment := range slices.Concat(groups[i]...) {
			free(segment.blocks)
		}
		return nil
	})
	s.runs = append(merged, rest...)
	return err
}

// cut divides the keys of some runs into ranges of about rangeSize bytes.
func cut(runs []sortedRun, rangeSize int64, partitioned bool) []keyRange {
	segments := slices.Concat(runs...)
	slices.SortFunc(segments, func(a, b segment) int { return bytes.Compare(a.first, b.first) })
	ranges, size := []keyRange{{}}, int64(0)
	for _, segment := range segments {
		last := &ranges[len(ranges)-1]
		if size >= rangeSize && !bytes.Equal(segment.first, last.from) {
			next := keyRange{from: segment.first, continues: true}
			if partition := segment.first[:segment.leading]; partitioned && !bytes.HasPrefix(last.from, partition) {
				next = keyRange{from: partition}
			}
			last.to = next.from
			ranges, size = append(ranges, next), 0
		}
		size += segment.size
	}
	return ranges
}

// load replaces the buffer's rows by those of the runs in a range.
func (b *sortBuffer) load(ctx context.Context, runs []sortedRun, keys keyRange) error {
	b.rows.Reset()
	var joined []byte
	take := func(batch *vector.Batch) error {
		columns, err := batch.Columns(b.keyCount())
		if err != nil {
			return err
		}
		place := func(bound []byte) int {
			return sort.Search(batch.Size, func(row int) bool {
				joined = appendJoined(joined[:0], columns, int32(row))
				return bytes.Compare(joined, bound) >= 0
			})
		}
		from, to := place(keys.from), batch.Size
		if keys.to != nil {
			to = place(keys.to)
		}
		if from >= to {
			return nil
		}
		if columns, err = batch.Columns(b.keyCount() + len(b.payload)); err != nil {
			return err
		}
		b.rows.Append(columns, batch.Rows[from:to])
		return b.memory.require(b.size())
	}
	for _, run := range runs {
		// The segments from first up to end start within the range. The one before them may reach into it.
		first, end := run.startingFrom(keys.from), len(run)
		if keys.to != nil {
			end = run.startingFrom(keys.to)
		}
		for i := max(first-1, 0); i < end; i++ {
			if err := readBlocks(ctx, &b.reader, run[i].blocks, take); err != nil {
				return err
			}
			if i >= first && i < end-1 { // No other range reads it.
				free(run[i].blocks)
			}
		}
	}
	return nil
}

// startingFrom returns the index of the first segment that starts at or after a bound.
func (run sortedRun) startingFrom(bound []byte) int {
	at, _ := slices.BinarySearchFunc(run, bound, func(s segment, bound []byte) int { return bytes.Compare(s.first, bound) })
	return at
}
