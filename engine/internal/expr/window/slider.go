package window

import (
	"github.com/binlogsql/binlogsql/engine/internal/expr/aggregate"
	"github.com/binlogsql/binlogsql/internal/vector"
)

func newAggregator(c *Computer, call *Call, inputs []int) function {
	frames, inputs := newFrames(c, call.frame, inputs[call.arguments:]), inputs[:call.arguments]
	states := call.aggregate.NewStates()
	if lists, ok := states.(aggregate.Lister); ok {
		return &lister{Computer: c, frames: frames, states: lists, rows: block{places: inputs}}
	}
	s := &slider{Computer: c, frames: frames, states: states.(aggregate.Combiner), smallFrame: 4}
	for i := range s.leaves {
		s.leaves[i].places = inputs
	}
	switch {
	case call.frame.start.kind == partitionEdge:
		s.smallFrame = mostRows
	case call.aggregate.Rounds:
		s.smallFrame = 64 // That rounds floating-point sums as MySQL does.
	}
	return s
}

// slider is an aggregate over a frame whose edges move forward. States cannot forget rows, so the
// frame is held in two parts. The back is one state, which takes in new rows. The front has a state
// for each of its suffixes, and when it is used up, the whole frame becomes the front:
//
//	frame   front              back   result
//	a b c   abc  bc  c                abc
//	b c d        bc  c         d      bc + d
//	c d e            c         de     c + de
//	d e f                      def    def
//	e f g   efg  fg  g                efg
//
// The front is cut into pieces where the table's blocks end. Only the first piece has all its
// suffixes; each of the others has one state, for all that follows it. So a row is combined three
// times at most, and the memory is one state for each block.
//
// The states are numbered as groups, here called slots. The slider only lists the steps that combine
// them, and they are taken in one loop when their results are needed or their slots are to be reused.
type slider struct {
	*Computer
	frames *frames
	states aggregate.Combiner
	// smallFrame is the most rows that are folded afresh, with no front.
	smallFrame int64
	steps      []aggregate.Step

	// Each of these is the first of as many slots as a block has rows. Those of the pieces come last.
	suffixSlots, backSlots, resultSlots, pieceSlots int32
	slots                                           int
	// leaves has the blocks that were last used, at the frame's two edges.
	leaves [2]leaves
	recent int

	// The frame is the rows from start up to end, of which those from middle on are in the back.
	start, middle, end int64
	back               int32
	// pieces has the end of each piece of the front. Those before the piece that has its suffixes are used up.
	pieces []int64
	piece  int
	// suffixesFrom is the row whose suffix is in the first of suffixSlots.
	suffixesFrom int64
	// results has the slot of each current row's result.
	results []int32
}

// leaves is a block, with a state for each row alone.
type leaves struct {
	block
	firstSlot int32
	groups    []int32
}

const (
	// emptySlot never has rows.
	emptySlot = iota
	// carriedSlot has the back as the last batch left it.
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

func (s *slider) takeSteps() error {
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
	for i := s.run(0); i < len(s.results); i = s.run(i + 1) {
		start, end := s.frames.starts[i], s.frames.ends[i]
		var err error
		if i > 0 && start == s.start && end == s.end {
			s.results[i] = s.results[i-1]
		} else if s.results[i], err = s.moveTo(start, end, int32(i)); err != nil {
			return nil, err
		}
	}
	if err := s.takeSteps(); err != nil {
		return nil, err
	}
	return s.states.Results(s.results)
}

// run is moveTo for the rows of a running total, from the place i on: each frame is the last one
// and one more row, or else that row alone. It returns the place of the first that is not.
func (s *slider) run(i int) int {
	l := &s.leaves[s.recent]
	if s.start != s.middle || s.end < l.start {
		return i
	}
	starts, ends, steps := s.frames.starts[:len(s.results)], s.frames.ends[:len(s.results)], s.steps
	start, end, back := s.start, s.end, s.back
	firstInto, toLeaf := s.backSlots, int64(l.firstSlot)-l.start
	// No branch depends on where partitions start, since that could not be predicted.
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

// moveTo returns the slot that will have a frame's state. The frame is that of the current row at a place.
func (s *slider) moveTo(start, end int64, place int32) (_ int32, err error) {
	if start > s.middle || start < s.start || end < s.end {
		s.middle, s.end, s.back = start, start, emptySlot
		if end-start > s.smallFrame {
			if err := s.makeFront(start, end); err != nil {
				return 0, err
			}
		}
	}
	if s.back, err = s.fold(s.backSlots+place, s.back, s.end, end); err != nil {
		return 0, err
	}
	if s.start, s.end = start, end; start == s.middle {
		return s.back, nil
	}
	suffix, err := s.suffix(start)
	return s.combine(s.resultSlots+place, suffix, s.back), err
}

// fold adds the rows from start up to end to a state. It returns the slot of the sum: into, unless there are no rows.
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

// leavesOf returns the block that has a row.
func (s *slider) leavesOf(row int64) (*leaves, error) {
	if !s.leaves[s.recent].has(row) {
		s.recent = 1 - s.recent
	}
	l := &s.leaves[s.recent]
	if l.has(row) && len(s.steps) < mostSteps {
		return l, nil
	}
	if err := s.takeSteps(); err != nil || l.has(row) {
		return l, err
	}
	if _, err := l.load(row); err != nil {
		return nil, err
	}
	rows := int(l.end - l.start)
	s.states.Clear(int(l.firstSlot), int(l.firstSlot)+rows)
	return l, s.states.Add(aggregate.Rows{Rows: vector.All(rows), Groups: l.groups[:rows], Inputs: l.columns})
}

// makeFront makes a front of the rows from start up to end. It leaves, in each piece's slot, the state of the pieces after it.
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

// suffix returns the slot of the front's rows from one on.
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
