package decoder

import (
	"context"
	"fmt"
	"slices"

	"github.com/binlogsql/binlogsql/decoder/event"
	"github.com/binlogsql/binlogsql/internal/schema"
	"github.com/binlogsql/binlogsql/internal/schema/ddl"
)

// Offset orders the events of one listing.
type Offset = offset

// Compare returns -1, 0 or 1.
func (o offset) Compare(other Offset) int { return o.compare(other) }

// Offset is that of the current event.
func (c *Cursor) Offset() Offset { return offset{c.Chunk.File.log.index, c.walker.Event.Offset} }

// Offset is that of the event at a position.
func (f *File) Offset(position int64) Offset { return offset{f.log.index, position} }

// TransactionOffset is that of the current transaction's first event.
func (c *Cursor) TransactionOffset() Offset {
	t := c.Transaction()
	return offset{c.Chunk.File.log.index - t.Earlier, t.Position}
}

// Step is the one of its series' Timeline that holds in the stream.
func (s *Stream) Step() int { return s.step }

// Step is the one that holds in the chunk.
func (c *Chunk) Step() int { return c.step }

// Has tells whether a place is in one of the snapshot's files.
func (s *Snapshot) Has(place Place) bool {
	log, err := s.inventory.logOf(place)
	return err == nil && s.fileAt(log.index) != nil
}

// Boundary is a moment between two transactions of one server, in a snapshot. Those that start earlier have taken effect
// there, apart from the XA transactions that are only prepared.
type Boundary struct {
	Place Place
	// Step is that of the series' Timeline.
	Step int

	at       offset
	prepared []offset
}

// BoundaryAt takes a place between two transactions, in one of the snapshot's files.
func (s *Snapshot) BoundaryAt(place Place) (*Boundary, error) {
	log, err := s.inventory.logOf(place)
	if err != nil {
		return nil, err
	}
	f := s.fileAt(log.index)
	if place.Position > f.summary.End {
		return nil, fmt.Errorf("%s lies past the end of that file, which is at %d", place, f.summary.End)
	}
	b := &Boundary{Place: Place{f.Name, place.Position}, Step: f.stepAt(place.Position), at: offset{log.index, place.Position}}
	for _, w := range s.waitingAt(f, place.Position) {
		b.prepared = append(b.prepared, w.file.Offset(w.step.Outcome.Position))
	}
	return b, nil
}

// waitingAt has the XA transactions that are prepared before a position, and do not end before it.
func (s *Snapshot) waitingAt(f *File, position int64) preparedXA {
	waiting := preparedXA{}
	for _, earlier := range s.files[:f.index+1] {
		span := Span{0, earlier.summary.End}
		if earlier == f {
			span.Max = position - 1
		}
		for _, step := range earlier.xaSteps(span) {
			if delete(waiting, step.ID); step.Outcome.Status == Prepared {
				waiting[step.ID] = waitingXA{earlier.earlier(step.Earlier), &step}
			}
		}
	}
	return waiting
}

// Compare returns -1, 0 or 1.
func (b *Boundary) Compare(other *Boundary) int { return b.at.compare(other.at) }

// Follows tells whether the transaction that starts at an offset has taken effect.
func (b *Boundary) Follows(start Offset) bool {
	return start.compare(b.at) < 0 && !slices.Contains(b.prepared, start)
}

// Between has the transactions that have taken effect at one boundary, and had not at an earlier one, whatever the
// window. It fails where there is damage among them.
func (s *Snapshot) Between(from, to *Boundary) (*Snapshot, error) {
	between := s.everything().narrowed(scope{commits: FullSpan, from: from.at, to: to.at})
	between.flipped = map[*File][]int64{}
	for _, start := range slices.Concat(from.prepared, to.prepared) {
		if !slices.Contains(from.prepared, start) || !slices.Contains(to.prepared, start) {
			between.flip(s.fileAt(start.log), start.position)
		}
	}
	return between, between.damage()
}

// BeforeStep is a place shortly before the statement that begins a step. It is false if that is not in the snapshot's files.
func (s *Snapshot) BeforeStep(step int) (Place, bool) {
	for _, f := range s.files {
		for i := range f.chunks {
			if c := &f.chunks[i]; c.step == step-1 && c.Definition != nil {
				if start, resumed := c.Resumed(); resumed {
					return start, true
				}
				return Place{f.Name, max(c.Start, event.FirstOffset)}, true
			}
		}
	}
	return Place{}, false
}

// LastTruncation finds the window's last TRUNCATE TABLE of a table, and gives the place after it. is tells whether
// a name means that table at a step.
func (s *Snapshot) LastTruncation(ctx context.Context, is func(step int, name TableName) bool) (after Place, found bool, _ error) {
	cursor := s.NewCursor(Needs{})
	defer cursor.Close()
	cursor.Watch(ctx)
	for _, c := range slices.Backward(s.Chunks()) {
		if !slices.ContainsFunc(c.Omissions, func(o omission) bool { return o.Type == ddl.TruncateTable && is(c.step, o.Table) }) {
			continue
		}
		for cursor.Reset(c); cursor.NextStatement(); {
			if effect := schema.Describe(cursor.walker.readStatement()); effect.Type == ddl.TruncateTable && len(effect.Tables) > 0 && is(c.step, effect.Tables[0]) {
				after, found = Place{c.File.Name, cursor.Event().End}, true
			}
		}
		if found || cursor.Err() != nil {
			break
		}
	}
	return after, found, cursor.Err()
}
