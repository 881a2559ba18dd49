package decoder

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/binlogsql/binlogsql/decoder/event"
)

// A reader that applies changes needs more than Snapshot.After gives. Each of its checkpoints must be a state that
// the server had, and it must be able to take a step again with the same transactions in it. So its window is cut at
// places, even where it was given by times, and an XA transaction belongs to the step that has its XA COMMIT.

// Start is the checkpoint at the start of the window, for an Exact reader.
func (l *Logs) Start(ctx context.Context, progress func(done, total int64)) (Checkpoint, error) {
	return Relisting(func() (Checkpoint, error) {
		all, err := l.listAll(ctx, progress)
		if err != nil {
			return nil, err
		}
		window, err := all.byPlaces(ctx, l.window)
		if err != nil {
			return nil, err
		}
		from := cmp.Or(l.window.from, bound{place: Place{all.all[0].Name, event.FirstOffset}})
		if window.from.place, err = all.placeOfBound(ctx, from); err != nil {
			return nil, err
		}
		return all.checkpointAtStart(ctx, window)
	})
}

// StartsByClock tells that the window's start is "now" or an age, and so another at each Open.
func (l *Logs) StartsByClock() bool { return l.window.from.isRelative }

func (l *Listing) checkpointAtStart(ctx context.Context, w Window) (Checkpoint, error) {
	listing, err := l.Within(ctx, Window{from: w.from, to: w.to})
	if err != nil {
		return nil, err
	}
	last := cmp.Or(w.to.place, Place{File: l.all[len(l.all)-1].Name})
	logs, err := l.Span(w.from.place, last)
	if err != nil {
		return nil, err
	}
	// The later logs tell of XA transactions that were prepared in earlier ones.
	s, err := listing.Read(ctx, Need{Logs: logs, Reason: reasonToResume})
	if err != nil {
		return nil, err
	}
	p := point{file: s.fileAt(logs[0].index), position: w.from.place.Position}
	for id, xa := range s.waitingAt(p.file, p.position) {
		p.prepared = append(p.prepared, PreparedXA{id, xa.file.baseName(), xa.step.Outcome.Position, gtidText(xa.step.GTID)})
	}
	return p.exactCheckpoint()
}

// byPlaces gives a window no start, and a place for its end.
func (l *Listing) byPlaces(ctx context.Context, w Window) (_ Window, err error) {
	if len(l.series) > 1 {
		return w, errSeveralServers
	}
	end := w.to
	if w.from, w.to = (bound{}), (bound{}); end != (bound{}) {
		w.to.place, err = l.placeOfBound(ctx, end)
	}
	return w, err
}

func (p point) exactCheckpoint() (Checkpoint, error) {
	m, err := p.mark()
	// The summary has the GTIDs of whole chunks only.
	if p.position != p.file.summary.Whole && !slices.ContainsFunc(p.file.summary.Chunks, func(c *chunk) bool { return c.Start == p.position }) {
		m.GTIDs = nil
	}
	return Checkpoint{m}, err
}

func (p point) offset() offset { return p.file.Offset(p.position) }

// Advance is Snapshot.After for an Exact reader. firstEnd, unless it is empty or past the window, is where the first
// increment ends: the place of one that was given before. No increment goes past the window's end.
func (q *Sequel) Advance(size int64, firstEnd Place, each func(Increment) error) error {
	s := q.Snapshot
	points, err := s.find(q.Checkpoint)
	if err != nil {
		return err
	}
	from := points[s.series[0]]
	ends, err := q.ends(from, size, firstEnd)
	if err != nil {
		return err
	}
	for _, to := range ends {
		step := Increment{Snapshot: s.nothing()}
		to.origin = from.origin
		if to.prepared, err = step.Snapshot.admitCommitted(from, to); err != nil {
			return err
		}
		if step.Checkpoint, err = to.exactCheckpoint(); err != nil {
			return err
		}
		if err := each(step); err != nil {
			return err
		}
		from = to
	}
	return nil
}

// ends lists where each increment after a point ends.
func (q *Sequel) ends(from point, size int64, firstEnd Place) (ends []point, _ error) {
	series := from.file.Series
	pointAt := func(place Place) point { return point{file: series.named(place.File), position: place.Position} }
	stops := series.stops(from)
	if q.end != (Place{}) {
		end := pointAt(q.end)
		if end.file == nil || end.offset().compare(from.offset()) < 0 {
			return nil, fmt.Errorf("the window ends at %s, but the checkpoint is already at %s", q.end, Place{from.file.Name, from.position})
		}
		if stops = slices.DeleteFunc(stops, func(p point) bool { return p.offset().compare(end.offset()) >= 0 }); end.offset() != from.offset() {
			stops = append(stops, end)
		}
	}
	if firstEnd != (Place{}) {
		first := pointAt(firstEnd)
		switch isHere := first.file != nil && first.position <= first.file.summary.Whole; {
		case from.given.atStart || !isHere && q.end == Place{}:
			return nil, fmt.Errorf("a step that ends at %s was begun, and these logs do not have it: finish it from those that do", firstEnd)
		case isHere && len(stops) > 0 && first.offset().compare(stops[len(stops)-1].offset()) <= 0:
			stops = slices.DeleteFunc(stops, func(p point) bool { return p.offset().compare(first.offset()) <= 0 })
			ends, from = append(ends, first), first
		default:
			return stops[max(len(stops)-1, 0):], nil
		}
	}
	var bytes int64
	for i, to := range stops {
		if bytes += to.position; to.file == from.file {
			bytes -= from.position
		}
		if from = to; bytes >= size || i == len(stops)-1 {
			ends, bytes = append(ends, to), 0
		}
	}
	return ends, nil
}

// admitCommitted adds the transactions that commit between two points, and returns the XA transactions that are waiting after that.
func (s *Snapshot) admitCommitted(from, to point) ([]PreparedXA, error) {
	waiting := slices.Clone(from.prepared)
	for f := from.file; f != to.file.next; f = f.next {
		s.starts[f.index] = f.spanBetween(from, to)
		for _, step := range f.xaSteps(s.starts[f.index]) {
			home, at := f.earlier(step.Earlier), step.Outcome.Position
			i := slices.IndexFunc(waiting, func(xa PreparedXA) bool { return xa.ID == step.ID })
			switch commits := step.Outcome.Status == Committed && s.gtids.admits(&step.GTID); {
			case step.Outcome.Status == Prepared:
				waiting = append(waiting, PreparedXA{step.ID, home.baseName(), at, gtidText(step.GTID)})
				s.flip(home, at)
			case i < 0 && commits:
				return nil, fmt.Errorf("the XA COMMIT at %s commits rows that were prepared before the start: begin earlier, with earlier logs if need be", Place{home.Name, at})
			case i >= 0:
				if prepared := f.Series.named(waiting[i].File); prepared != nil && commits {
					s.flip(prepared, waiting[i].Position)
				} else if commits {
					return nil, purgedXAError(Place{home.Name, at}, waiting[i])
				}
				waiting = slices.Delete(waiting, i, i+1)
			}
		}
	}
	return waiting, nil
}
