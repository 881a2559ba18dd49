package exec

import (
	"sync"

	"github.com/binlogsql/binlogsql/internal/spill"
	"github.com/binlogsql/binlogsql/internal/vector"
)

// Rows are split by six bits of their keys' hashes at a time. A partition that is still too large
// is split again by the next six.
const (
	partitionBits  = 6
	partitionCount = 1 << partitionBits
	// A split at depth deepestSplit uses the last bits of the hash's high half.
	deepestSplit = 32/partitionBits - 1
)

// partitions holds rows that are split by hash, so that all rows with one key are in one partition.
// Several workers may add rows at the same time.
type partitions struct {
	// depth is the number of splits before this one.
	depth int
	// whole puts all rows in partition 0. It is set when they are too few to be worth splitting.
	whole bool

	mu     sync.Mutex
	blocks [partitionCount][]*spill.Block
	used   bool
}

// partitioner writes rows to partitions. Each worker has its own.
type partitioner struct {
	writer spill.Writer
	hashes []uint64
	// homes has the partition of each row, and sorted lists the rows by partition.
	homes  []uint8
	sorted []int32
}

// write adds all the rows of some columns, keeping their order within each partition.
func (w *partitioner) write(to *partitions, keys *vector.Vector, columns []*vector.Vector) error {
	count := len(keys.Words)
	w.homes, w.sorted = resized(w.homes, count), resized(w.sorted, count)
	var next [partitionCount + 1]int
	shift := 64 - partitionBits*(to.depth+1)
	if to.whole {
		shift = 64
	}
	for start := 0; start < count; start += vector.BatchRows {
		some := keys.Slice(start, min(start+vector.BatchRows, count))
		w.hashes = hashKeys(w.hashes, &some, vector.All(len(some.Words)))
		for i, hash := range w.hashes {
			home := uint8(hash>>shift) % partitionCount
			w.homes[start+i] = home
			next[home+1]++
		}
	}
	for home := range partitionCount {
		next[home+1] += next[home]
	}
	starts := next
	for row, home := range w.homes {
		w.sorted[next[home]] = int32(row)
		next[home]++
	}
	for home := range partitionCount {
		blocks, err := w.writer.Write(nil, columns, w.sorted[starts[home]:starts[home+1]])
		if err != nil {
			return err
		}
		to.add(home, blocks)
	}
	return nil
}

func (p *partitions) add(home int, blocks []*spill.Block) {
	if len(blocks) == 0 {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.blocks[home], p.used = append(p.blocks[home], blocks...), true
}

// splitter buffers batches, and adds them to partitions when its workspace is full. Each worker has its own.
type splitter struct {
	partitioner
	to     *partitions
	memory *workspace
	keyer  *keyer
	keys   vector.Vector
	buffer vector.Buffer
	rows   rowsWithRanks
}

// newSplitter returns a splitter for batches with this many columns. Their Ranks are stored as a last column.
func (r *run) newSplitter(to *partitions, k key, columns int) *splitter {
	s := &splitter{to: to, memory: r.newWorkspace(r.workspaceBytes / 2), keyer: k.newKeyer(), rows: rowsWithRanks{count: columns}}
	s.writer.Store = r.store
	return s
}

func (s *splitter) add(b *vector.Batch) error {
	keys, err := s.keyer.keys(b, b.Rows)
	if err != nil {
		return err
	}
	columns, err := s.rows.of(b)
	if err != nil {
		return err
	}
	s.keys.Append(keys, b.Rows)
	if s.buffer.Append(columns, b.Rows); s.memory.fits(s.buffer.Size() + s.keys.Size()) {
		return nil
	}
	return s.flush()
}

func (s *splitter) flush() error {
	defer s.buffer.Reset()
	defer s.keys.Reset(0, false)
	return s.write(s.to, &s.keys, s.buffer.Columns)
}

func (s *splitter) finish() error {
	defer s.memory.release()
	return s.flush()
}

// split reads a stream into partitions. Ranks become a last column.
func (r *run) split(s *stream, k key) (*partitions, error) {
	to := new(partitions)
	return to, r.drain(s.ranked(), nil, func() sink {
		worker := r.newSplitter(to, k, len(s.columns))
		return sink{add: worker.add, finished: worker.finish}
	})
}
