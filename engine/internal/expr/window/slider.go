package window

import (
	"github.com/binlogsql/binlogsql/engine/internal/expr/aggregate"
	"github.com/binlogsql/binlogsql/internal/vector"
)

func newAggregator(c *Computer, call *Call, inputs []int) function {
	frames, inputs := newFrames(c, call.frame, inputs[call.arguments:]), inputs[:call.arguments]
	states := call.aggregate.NewStates()
	if lists, ok := states.(aggregate.Lister); ok {
		return &lister{Computer: c, frames: frames, states: lists, rows: blockReader{columnIndexes: inputs}}
	}
	s := &slider{Computer: c, frames: frames, states: states.(aggregate.Combiner), smallFrame: 4}
	for i := range s.leaves {
		s.leaves[i].columnIndexes = inputs
	}
	switch {
	case call.frame.start.kind == partitionEdge:
		s.smallFrame = mostRows
	case call.aggregate.Rounds:
		s.smallFrame = 64 // Adding a small frame's rows in order rounds a floating-point sum as MySQL does.
	}
	return s
}

// slider computes an aggregate over a moving frame, at a constant cost for each row however large the frame is. A state
// cannot forget a row, so this is the "two stacks" algorithm, which holds the frame in two parts. The back is one
// state, to which new rows are added. The front has a state for each of its suffixes, so its first row is dropped by
// moving on to the next suffix. When the front is used up, the whole frame becomes the front:
//
//	frame   front              back   result
//	a b c   abc  bc  c                abc
//	b c d        bc  c         d      bc + d
//	c d e            c         de     c + de
//	d e f                      def    def
//	e f g   efg  fg  g                efg
//
// A frame can be larger than memory, so the front is cut into pieces where the table's blocks end. Only the first piece
// has a state for each suffix. Every piece also has one state for all the pieces after it. So each row is combined at
// most three times, and the memory is a few blocks' worth of states, plus one state for each block.
//
// All the states are groups of one aggregate.Combiner, and are called slots here. The slider does not combine them at
// once. It lists the steps, and runs the list in one loop when it needs the results or is about to reuse a slot.
type slider struct {
	*Computer
	frames *frames
	states aggregate.Combiner
	// smallFrame is the size up to which a frame is computed from its rows again, without building a front.
	smallFrame int64
	steps      []aggregate.Step

	// Each of these is the first slot of a region. The first three regions have a slot for each row of a block. The
	// region of the pieces comes last, and grows.
	suffixSlots, backSlots, resultSlots, pieceSlots int32
	slots                                           int
	// leaves has the two blocks that were used last, which are normally those at the frame's two edges. recent is the
	// index of the later used.
	leaves [2]leafBlock
	recent int

	// The frame is the rows from start up to, but not including, end. The rows before middle are the front, and the
	// others are the back.
	start, middle, end int64
	// back is the slot that holds the state of the back.
	back int32
	// pieces has the end of each piece of the front. piece is the index of the first piece that is not used up.
	pieces []int64
	piece  int
	// suffixesFrom is the row whose suffix is in the first of suffixSlots, or noRow if the current piece's suffixes are
	// not computed yet.
	suffixesFrom int64
	// results has the slot of each current row's result.
	results []int32
}

// leafBlock is a loaded block, with a slot for each of its rows that holds the state of that row alone.
type leafBlock struct {
	blockReader
	firstSlot int32
	groups    []int32
}

const (
	// emptySlot always holds the state of no rows.
	emptySlot = iota
	// carriedSlot holds the back as the previous batch left it, since backSlots is reused for each batch.
	carriedSlot
	fixedSlots
)

// mostSteps bounds the list of steps, and the time between checks of the context.
const mostSteps = 4096

func (s *slider) reset() {
	var blockRows int32
	for _, b := range s.table.Blocks {
		blockRows = max(blockRows, int32(b.Rows))
	}
	region := func(n int) int32 { return fixedSlots + int32(n)*blockRows }
	for i := range s.leaves {
		l := &s.leaves[i]
		l.reset(s.table)
		l.firstSlot, l.groups = region(i), sized(l.groups, int(blockRows))
		for row := range l.groups {
			l.groups[row] = l.firstSlot + int32(row)
		}
	}
	s.suffixSlots, s.backSlots, s.resultSlots, s.pieceSlots = region(2), region(3), region(4), region(5)
	s.slots = int(s.pieceSlots)
	s.states.Resize(0)
	s.states.Resize(s.slots)
	s.frames.reset()
	s.steps, s.start, s.middle, s.end, s.back = s.steps[:0], 0, 0, 0, emptySlot
}

func (s *slider) size() int64 { return s.states.Size() + 8*int64(cap(s.pieces)) }

func (s *slider) combine(into, earlier, later int32) int32 {
	s.steps = append(s.steps, aggregate.Step{Into: into, Earlier: earlier, Later: later})
	return into
}

func (s *slider) runSteps() error {
	err := s.states.Combine(s.steps)
	if s.steps = s.steps[:0]; err != nil {
		return err
	}
	return s.check()
}

func (s *slider) compute() (*vector.Vector, error) {
	if err := s.frames.advance(); err != nil {
		return nil, err
	}
	s.results, s.back = sized(s.results, s.count()), s.combine(carriedSlot, s.back, emptySlot)
	for i := s.runningTotals(0); i < len(s.results); i = s.runningTotals(i + 1) {
		start, end := s.frames.starts[i], s.frames.ends[i]
		var err error
		if i > 0 && start == s.start && end == s.end {
			s.results[i] = s.results[i-1]
		} else if s.results[i], err = s.moveTo(start, end, int32(i)); err != nil {
			return nil, err
		}
	}
	if err := s.runSteps(); err != nil {
		return nil, err
	}
	return s.states.Results(s.results)
}

// runningTotals is a faster moveTo for the common case of a running total, in which each frame is the previous frame
// plus one row, or else starts afresh with that row. It handles the current rows from the index i on, and returns the
// index of the first that is not such a case.
func (s *slider) runningTotals(i int) int {
	l := &s.leaves[s.recent]
	if s.start != s.middle || s.end < l.start {
		return i
	}
	starts, ends, steps := s.frames.starts[:len(s.results)], s.frames.ends[:len(s.results)], s.steps
	start, end, back := s.start, s.end, s.back
	firstInto, toLeaf := s.backSlots, int64(l.firstSlot)-l.start
	// The loop avoids a branch on where partitions start, which would often be mispredicted.
	for ; i < len(starts) && end < l.end && ends[i] == end+1 && min(uint64(starts[i]^start), uint64(starts[i]^end)) == 0; i++ {
		if starts[i] != start {
			back = emptySlot
		}
		into := firstInto + int32(i)
		steps = append(steps, aggregate.Step{Into: into, Earlier: back, Later: int32(toLeaf + end)})
		start, end, back, s.results[i] = starts[i], end+1, into, into
	}
	s.steps, s.start, s.middle, s.end, s.back = steps, start, start, end, back
	return i
}

// moveTo moves to the frame from start to end, for the current row at an index. It returns the slot that will hold the
// frame's state once the steps have run.
func (s *slider) moveTo(start, end int64, index int32) (_ int32, err error) {
	if start > s.middle || start < s.start || end < s.end {
		s.middle, s.end, s.back = start, start, emptySlot
		if end-start > s.smallFrame {
			if err := s.makeFront(start, end); err != nil {
				return 0, err
			}
		}
	}
	if s.back, err = s.fold(s.backSlots+index, s.back, s.end, end); err != nil {
		return 0, err
	}
	if s.start, s.end = start, end; start == s.middle {
		return s.back, nil
	}
	suffix, err := s.suffix(start)
	return s.combine(s.resultSlots+index, suffix, s.back), err
}

// fold lists the steps that add the rows from start up to end to the slot state. It returns the slot of the result,
// which is into, or state if there are no rows.
func (s *slider) fold(into, state int32, start, end int64) (int32, error) {
	for start < end {
		l, err := s.leavesOf(start)
		if err != nil {
			return 0, err
		}
		for stop := min(end, l.end); start < stop; start++ {
			state = s.combine(into, state, l.firstSlot+int32(start-l.start))
		}
	}
	return state, nil
}

// leavesOf returns the block that has a row, and loads it if necessary. Loading overwrites slots, so the pending steps
// are run first.
func (s *slider) leavesOf(row int64) (*leafBlock, error) {
	if !s.leaves[s.recent].has(row) {
		s.recent = 1 - s.recent
	}
	l := &s.leaves[s.recent]
	if l.has(row) && len(s.steps) < mostSteps {
		return l, nil
	}
	if err := s.runSteps(); err != nil || l.has(row) {
		return l, err
	}
	if _, err := l.load(row); err != nil {
		return nil, err
	}
	rows := int(l.end - l.start)
	s.states.Clear(int(l.firstSlot), int(l.firstSlot)+rows)
	return l, s.states.Add(aggregate.Rows{Rows: vector.All(rows), Groups: l.groups[:rows], Inputs: l.columns})
}

// makeFront makes the rows from start up to end the front. Each piece's slot gets the state of all the pieces after it.
func (s *slider) makeFront(start, end int64) error {
	s.middle, s.end, s.pieces, s.piece, s.suffixesFrom = end, end, s.pieces[:0], 0, noRow
	for start < end {
		l, err := s.leavesOf(start)
		if err != nil {
			return err
		}
		stop, slot := min(end, l.end), s.pieceSlots+int32(len(s.pieces))
		if int(slot) == s.slots {
			s.slots++
			s.states.Resize(s.slots)
		}
		if len(s.pieces) > 0 {
			if _, err := s.fold(slot-1, emptySlot, start, stop); err != nil {
				return err
			}
		}
		s.pieces, start = append(s.pieces, stop), stop
	}
	last := s.combine(s.pieceSlots+int32(len(s.pieces))-1, emptySlot, emptySlot)
	for slot := last - 1; slot >= s.pieceSlots; slot-- {
		s.combine(slot, slot, slot+1)
	}
	return nil
}

// suffix returns the slot that holds the state of the front's rows from a row on.
func (s *slider) suffix(row int64) (int32, error) {
	for row >= s.pieces[s.piece] {
		s.piece, s.suffixesFrom = s.piece+1, noRow
	}
	if s.suffixesFrom == noRow {
		l, err := s.leavesOf(row)
		if err != nil {
			return 0, err
		}
		s.suffixesFrom = row
		later := s.pieceSlots + int32(s.piece)
		for i := int32(s.pieces[s.piece]-row) - 1; i >= 0; i-- {
			later = s.combine(s.suffixSlots+i, l.firstSlot+int32(row-l.start)+i, later)
		}
	}
	return s.suffixSlots + int32(row-s.suffixesFrom), nil
}
