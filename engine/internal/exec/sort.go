package exec

import (
	"cmp"
	"context"
	"math"
	"slices"
	"sync"

	"github.com/binlogsql/binlogsql/engine/internal/expr"
	"github.com/binlogsql/binlogsql/engine/internal/plan"
	"github.com/binlogsql/binlogsql/internal/scan"
	"github.com/binlogsql/binlogsql/internal/spill"
	"github.com/binlogsql/binlogsql/internal/vector"
)

// sorter sorts in two passes. In the first, each worker sorts as many rows as its workspace holds, and
// writes them out as a sorted run. For the second, the keys are cut into ranges that each fit a workspace.
// A range is a part of the result: a worker takes its rows from every run, and sorts those.
//
//	run 1   a c | f g   | p t z
//	run 2   b d | e h k | m q
//	        ---   -----   -----
//	parts    0      1       2
//
// A run has these columns: keys, the rank, and the payload.
type sorter struct {
	*run
	keys    []key
	payload []int
	// wanted, if not 0, is how many of the first rows are needed.
	wanted int64

	mu   sync.Mutex
	runs []sortedRun
}

func (r *run) sort(n *plan.Sort) (*stream, error) {
	input, err := r.open(n.Input)
	if err != nil {
		return nil, err
	}
	var in inputs
	s := &sorter{run: r, wanted: n.Wanted, payload: in.places(plan.Read(n.Columns()))}
	var parts []int
	var bestKey func() func(part int) (*vector.Vector, error)
	if n.Wanted == 0 {
		s.keys = []key{in.key(n.Keys, forOrder)}
	} else {
		// The first key alone rules out most rows.
		s.keys = []key{in.key(n.Keys[:1], forOrder), in.key(n.Keys[1:], forOrder)}
		parts, bestKey = promisingFirst(input, n.Keys[0])
	}
	if err := s.read(project(input.ranked(), in.items), parts, bestKey); err != nil {
		return nil, err
	}
	return s.results(n.Columns())
}

// inOrder returns a stream whose rows come in the order of their ranks.
func (r *run) inOrder(input *stream, wanted int64) (*stream, error) {
	if input.ranks == 0 {
		return input, nil
	}
	s := &sorter{run: r, wanted: wanted}
	for place := range input.columns {
		s.payload = append(s.payload, place)
	}
	if err := s.read(input, nil, nil); err != nil {
		return nil, err
	}
	return s.results(input.columns)
}

// promisingFirst orders the parts of a stream for ORDER BY … LIMIT. The parts that are likely to have the
// first rows come first, so that the later ones can be skipped. Each worker calls newBestKey once, for a
// function that gives the least first key that a part can hold, or nil if that is not known.
func promisingFirst(s *stream, first expr.SortKey) (parts []int, newBestKey func() func(part int) (*vector.Vector, error)) {
	if s.span == nil {
		return nil, nil
	}
	bestIn := func(part int) (best int64, known bool) {
		if first.Expr.Op != expr.OpColumn {
			return 0, false
		}
		least, most, known := s.span(part, first.Expr.Column)
		if first.Descending {
			return most, known
		}
		return least, known
	}
	best, known := make([]int64, s.parts), make([]bool, s.parts)
	for part := range s.parts {
		best[part], known[part] = bestIn(part)
		parts = append(parts, part)
	}
	if !slices.Contains(known, false) {
		slices.SortStableFunc(parts, func(a, b int) int { return cmp.Compare(best[a], best[b]) })
	}
	if first.Descending { // Even without bounds: ids and times mostly rise through a log.
		slices.Reverse(parts)
	}
	return parts, func() func(int) (*vector.Vector, error) {
		encoder := vector.NewKeyEncoder([]vector.KeyColumn{{Type: first.Expr.Type, Descending: first.Descending}})
		var word vector.Vector
		return func(part int) (*vector.Vector, error) {
			best, known := bestIn(part) // It may be closer by now.
			if !known {
				return nil, nil
			}
			return encoder.Encode([]*vector.Vector{wordVector(&word, []int64{best})}, 1, vector.All(1))
		}
	}
}

// keyCount is the number of a run's columns that it is sorted by.
func (s *sorter) keyCount() int { return len(s.keys) + 1 }

// rowBytes is what a row takes while it is sorted, beside its text.
func (s *sorter) rowBytes() int { return 9*(s.keyCount()+len(s.payload)) + sortedRowBytes }

// read is the first pass. The input must be ranked.
func (s *sorter) read(input *stream, parts []int, newBestKey func() func(part int) (*vector.Vector, error)) error {
	// Where only the first rows are wanted, most of the others are dropped by their first key.
	var copied []int
	for i, k := range s.keys {
		if i == 0 || s.wanted == 0 {
			copied = append(copied, k.places...)
		}
	}
	if s.wanted == 0 {
		copied = append(copied, s.payload...)
	}
	var bar sharedBar
	return s.drain(input, parts, func() sink {
		w := &runMaker{sortBuffer: s.newBuffer()}
		for _, k := range s.keys {
			w.keyers = append(w.keyers, k.newKeyer())
		}
		to := sink{add: s.inPieces(input, copied, nil, w.add), finished: func() error {
			defer w.memory.release()
			return w.flush()
		}}
		if newBestKey != nil {
			bestKey := newBestKey()
			to.skips = func(part int) (bool, error) {
				best, err := bestKey(part)
				return best != nil && bar.rulesOut(best, &w.last), err
			}
		}
		return to
	})
}

// sharedBar is the least first key that any worker has shown to be as late as a wanted row can have.
type sharedBar struct {
	mu  sync.Mutex
	key vector.Buffer
}

// rulesOut takes in a worker's runMaker.last, and tells whether a first key is too late.
func (b *sharedBar) rulesOut(key *vector.Vector, last *vector.Buffer) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	if last.Len() > 0 && (b.key.Len() == 0 || vector.CompareKeys(last.Columns[0], 0, b.key.Columns[0], 0) < 0) {
		b.key.Reset()
		b.key.Append(last.Columns[:1], vector.All(1))
	}
	return b.key.Len() > 0 && vector.CompareKeys(key, 0, b.key.Columns[0], 0) > 0
}

// sortBuffer is one worker's rows to sort, with the columns of a run.
type sortBuffer struct {
	*sorter
	rows   vector.Buffer
	radix  radixSorter
	memory *workspace
	writer spill.Writer
	reader spill.Reader
}

func (s *sorter) newBuffer() *sortBuffer {
	return &sortBuffer{sorter: s, memory: s.newWorkspace(s.workspaceBytes), writer: spill.Writer{Store: s.store}}
}

func (b *sortBuffer) size() int64 { return b.rows.Size() + int64(b.rows.Len())*sortedRowBytes }

// sorted lists the rows that are wanted, in order.
func (b *sortBuffer) sorted() []int32 {
	if b.rows.Len() == 0 {
		return nil
	}
	rows := b.radix.sort(b.rows.Columns[:b.keyCount()], b.rows.Len())
	return rows[:min(int64(len(rows)), cmp.Or(b.wanted, math.MaxInt64))]
}

// runMaker is one worker's first pass.
type runMaker struct {
	*sortBuffer
	keyers []*keyer
	// last has the keys of the worst row among the best so far, once there are as many as are wanted.
	// A row that sorts after it is dropped.
	last  vector.Buffer
	spare vector.Buffer

	ranks            vector.Vector
	columns, payload []*vector.Vector
	before           []int32
}

func (w *runMaker) add(b *vector.Batch) (err error) {
	w.columns = w.columns[:0]
	for i, keyer := range w.keyers {
		keys, err := keyer.keys(b, b.Rows)
		if err != nil {
			return err
		}
		if w.columns = append(w.columns, keys); i == 0 && !w.dropLate(b) {
			return nil
		}
	}
	if w.columns = append(w.columns, wordVector(&w.ranks, b.Ranks)); !w.dropLate(b) {
		return nil
	}
	if w.payload, err = columnsAt(w.payload, b, w.sorter.payload); err != nil {
		return err
	}
	w.columns = append(w.columns, w.payload...)
	w.rows.Append(w.columns, b.Rows)
	switch {
	case !w.memory.fits(w.size() + w.spare.Capacity()):
		return w.flush()
	case w.wanted > 0 && int64(w.rows.Len()/2) >= w.wanted:
		w.spare.Reset()
		w.spare.Append(w.rows.Columns, w.wantedRows())
		w.rows, w.spare = w.spare, w.rows
	}
	return nil
}

// dropLate drops the rows that sort after w.last, judged by the keys computed so far. It tells whether any row is left.
func (w *runMaker) dropLate(b *vector.Batch) bool {
	if w.last.Len() == 0 {
		return true
	}
	w.before = resized(w.before, len(b.Rows))
	lastHead, _ := w.last.Columns[0].Key(0)
	count := 0
	for _, row := range b.Rows {
		head, _ := w.columns[0].Key(row)
		sign := cmp.Compare(head, lastHead)
		for i := 0; i < len(w.columns) && sign == 0; i++ {
			sign = vector.CompareKeys(w.columns[i], row, w.last.Columns[i], 0)
		}
		w.before[count] = row
		count += oneIf(sign <= 0)
	}
	b.Rows = w.before[:count]
	return count > 0
}

// wantedRows sorts the buffer, and updates w.last if the buffer has as many rows as are wanted.
func (w *runMaker) wantedRows() []int32 {
	rows := w.sorted()
	if len(rows) > 0 && int64(len(rows)) == w.wanted {
		w.last.Reset()
		w.last.Append(w.rows.Columns[:w.keyCount()], rows[len(rows)-1:])
	}
	return rows
}

func (w *runMaker) flush() error {
	run, err := w.write(nil, w.wantedRows())
	if w.rows.Reset(); len(run) > 0 {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.runs = append(w.runs, run)
	}
	return err
}

// results is the second pass.
func (s *sorter) results(columns []*expr.Column) (*stream, error) {
	ranges, err := s.ranges(false)
	return &stream{columns: columns, parts: len(ranges), newReader: func() scan.Reader {
		b := s.newBuffer()
		var order []int32
		gathered := make([]vector.Vector, len(columns))
		out := &vector.Batch{Load: func(column int, rows []int32) (*vector.Vector, error) {
			gathered[column].Gather(b.rows.Columns[s.keyCount()+column], order, rows)
			return &gathered[column], nil
		}}
		return wrappedReader{func(ctx context.Context, part int, yield yield) error {
			if err := b.load(ctx, s.runs, ranges[part]); err != nil {
				return err
			}
			for order = range slices.Chunk(b.sorted(), vector.BatchRows) {
				out.Reset(len(order))
				if err := cmp.Or(ctx.Err(), yield(out)); err != nil {
					return err
				}
			}
			return nil
		}, b.memory.release}
	}}, err
}
