package decoder

import (
	"fmt"
	"math"
	"slices"
	"sort"
	"sync"

	"github.com/binlogsql/binlogsql/decoder/event"
)

// Increment is some of the transactions that came after a checkpoint.
type Increment struct {
	// Snapshot shows just those. It is not to be narrowed by a window.
	Snapshot *Snapshot
	// Checkpoint lies after them.
	Checkpoint Checkpoint
}

// After calls each, in log order, with the window's transactions that the
// checkpoint does not cover, in parts of about size bytes of log. It does not call
// each if nothing is new. Whatever the sequence of snapshots, a transaction is in
// one increment only: an XA transaction in the first that knows its outcome.
//
// It fails if the logs are not those of the checkpoint, or lack some of what followed it.
func (s *Snapshot) After(checkpoint Checkpoint, size int64, each func(Increment) error) error {
	points, err := s.find(checkpoint)
	if err != nil {
		return err
	}
	part, bytes, moved := s.nothing(), int64(0), false
	emit := func() error {
		var reached Checkpoint
		for _, series := range s.series {
			if p := points[series]; p.file != nil {
				m, err := p.mark()
				if err != nil {
					return err
				}
				m.Since = max(s.commits.Min, 0)
				reached = append(reached, m)
			}
		}
		full := part
		part, bytes, moved = s.nothing(), 0, false
		return each(Increment{full, reached})
	}
	for _, series := range s.series {
		from := points[series]
		if from.file == nil {
			from = point{file: series.files[0], position: event.FirstOffset}
		}
		for _, to := range series.stops(from) {
			// A run from a checkpoint before the window's start would not know of that start.
			if starts := s.starts[to.file.index]; from.origin == nil && !moved && (starts.Empty() || to.position < starts.Min) && len(s.series) == 1 {
				from = to
				continue
			}
			to.origin = from.origin
			if to.prepared, err = part.admit(s, from, to); err != nil {
				return err
			}
			bytes += to.position
			if to.file == from.file {
				bytes -= from.position
			}
			points[series], from, moved = to, to, true
			// A checkpoint must have a mark for every series.
			if bytes >= size && len(points) == len(s.series) {
				if err := emit(); err != nil {
					return err
				}
			}
		}
	}
	if !moved {
		return nil
	}
	return emit()
}

// stops lists the points after from at which no transaction is open.
func (s *Series) stops(from point) (stops []point) {
	for f := from.file; f != nil; f = f.next {
		add := func(position int64) {
			if position > event.FirstOffset && (f != from.file || position > from.position) {
				stops = append(stops, point{file: f, position: position})
			}
		}
		for _, c := range f.summary.Chunks {
			if c.Resume == nil && c.Start < f.summary.Whole {
				add(c.Start)
			}
		}
		add(f.summary.Whole)
	}
	return stops
}

// nothing is a snapshot to admit transactions to.
func (s *Snapshot) nothing() *Snapshot {
	part := s.everything()
	part.commits, part.gtids, part.continues, part.flipped = s.commits, s.gtids, s.continues, map[*File][]int64{}
	for i := range part.starts {
		part.starts[i] = NoSpan
	}
	// A cut or a gap lies past a file's last transaction, where the part's starts end.
	part.notices = sync.OnceValue(func() []Notice {
		wider := *part
		wider.starts = slices.Clone(part.starts)
		for i, f := range s.files {
			if starts := &wider.starts[i]; starts.Max == f.summary.Whole-1 {
				starts.Max = s.starts[i].Max
			}
		}
		return wider.findNotices()
	})
	return part
}

// admit adds the window's transactions between two points, and returns the XA
// transactions that are still to come after that.
func (s *Snapshot) admit(window *Snapshot, from, to point) (prepared []PreparedXA, _ error) {
	var lost []PreparedXA
	for _, xa := range from.prepared {
		switch f := from.file.Series.named(xa.File); {
		case f == nil:
			lost = append(lost, xa)
		case f.undecided(xa.Position):
			prepared = append(prepared, xa)
		default:
			s.flip(f, xa.Position)
		}
	}
	for f := from.file; f != to.file.next; f = f.next {
		span := f.spanBetween(from, to)
		if inside := span.Intersect(window.starts[f.index]); !inside.Empty() {
			s.starts[f.index] = s.starts[f.index].Union(inside)
		}
		for _, step := range f.xaSteps(span) {
			home, at := f.earlier(step.Earlier), step.Outcome.Position
			if i := slices.IndexFunc(lost, func(xa PreparedXA) bool { return xa.ID == step.ID }); i >= 0 {
				if step.Outcome.Status == Committed {
					return nil, purgedXAError(Place{home.Name, at}, lost[i])
				}
				lost = slices.Delete(lost, i, i+1)
			}
			if step.Outcome.Status == Prepared && home.undecided(at) && window.starts[home.index].Holds(at) {
				prepared = append(prepared, PreparedXA{step.ID, home.baseName(), at, gtidText(step.GTID)})
				s.flip(home, at)
			}
		}
	}
	return append(prepared, lost...), nil
}

func purgedXAError(commit Place, xa PreparedXA) error {
	return fmt.Errorf("the XA COMMIT at %s commits rows in %s, which was purged before they were read", commit, xa.File)
}

// spanBetween is the file's positions from one point up to another.
func (f *File) spanBetween(from, to point) Span {
	span := Span{0, math.MaxInt64}
	if f == from.file {
		span.Min = from.position
	}
	if f == to.file {
		span.Max = to.position - 1
	}
	return span
}

// xaSteps lists the XA steps that end within a span of the file, whose ends lie between transactions.
func (f *File) xaSteps(span Span) (steps []xaStep) {
	chunks := f.summary.Chunks
	first := sort.Search(len(chunks), func(i int) bool { return chunks[i].End > span.Min })
	for _, c := range chunks[first:] {
		if c.Start > span.Max {
			break
		}
		for _, step := range c.XA {
			if step.Earlier > 0 && span.Min <= event.FirstOffset || step.Earlier == 0 && span.Holds(step.Outcome.Position) {
				steps = append(steps, step)
			}
		}
	}
	return steps
}

// undecided tells whether the logs lack the outcome of the XA transaction prepared at a position.
func (f *File) undecided(position int64) bool {
	later := f.later[position]
	return later == nil || later.Status == Prepared
}

// flip takes a transaction in or out, and undoes that if it is called again.
func (s *Snapshot) flip(f *File, position int64) {
	if at, found := slices.BinarySearch(s.flipped[f], position); found {
		s.flipped[f] = slices.Delete(s.flipped[f], at, at+1)
	} else {
		s.flipped[f] = slices.Insert(s.flipped[f], at, position)
	}
}

// flipsWithin tells whether a flipped transaction starts within a span of a file.
func (s *Snapshot) flipsWithin(f *File, span Span) bool {
	flipped := s.flipped[f]
	at, _ := slices.BinarySearch(flipped, span.Min)
	return at < len(flipped) && flipped[at] <= span.Max
}

// flips tells whether a flipped transaction has events in the chunk.
func (s *Snapshot) flips(c *Chunk) bool {
	if file, position, resumed := c.resumed(); resumed && s.flipsWithin(file, Span{position, position}) {
		return true
	}
	return s.flipsWithin(c.File, Span{c.Start, c.End - 1})
}
