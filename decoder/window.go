package decoder

import (
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"time"

	"github.com/binlogsql/binlogsql/internal/source"
)

// Window is a half-open range of whole transactions.
type Window struct{ from, to bound }

// bound is a commit time, the start of a transaction, or (zero) an open end.
type bound struct {
	time  time.Time
	place Place
}

// ParseWindow reads two bounds, each empty, a commit time or FILE:POSITION.
// A time without an offset is in zone, or in UTC if that is nil.
func ParseWindow(from, to string, zone *time.Location) (w Window, err error) {
	if zone == nil {
		zone = time.UTC
	}
	if w.from, err = parseBound(from, zone); err != nil {
		return w, err
	}
	if w.to, err = parseBound(to, zone); err != nil {
		return w, err
	}
	if !w.to.time.IsZero() && w.to.time.Before(w.from.time) {
		return w, reversedError(from, to)
	}
	return w, nil
}

func reversedError[T any](from, to T) error {
	return fmt.Errorf("the window ends at %v, before it starts at %v", to, from)
}

func parseBound(text string, zone *time.Location) (bound, error) {
	if text == "" {
		return bound{}, nil
	}
	layouts := []string{time.DateOnly}
	for _, clock := range []string{" 15:04:05", "T15:04:05", " 15:04", "T15:04"} {
		layouts = append(layouts, time.DateOnly+clock, time.DateOnly+clock+"Z07:00")
	}
	for _, layout := range layouts {
		if t, err := time.ParseInLocation(layout, text, zone); err == nil {
			return bound{time: t}, nil
		}
	}
	_, startsAsDate := fmt.Sscanf(text, "%4d-%2d-%2d %d:", new(int), new(int), new(int), new(int))
	if place, ok := ParsePlace(text); ok && startsAsDate != nil {
		return bound{place: place}, nil
	}
	return bound{}, fmt.Errorf("%q is neither a time, such as '2026-01-31 12:00:00', nor FILE:POSITION, such as binlog.000042:157", text)
}

func (w Window) need() source.Need {
	return source.Need{From: w.from.time, To: w.to.time, FromFile: w.from.place.File, ToFile: w.to.place.File}
}

// Within returns the part of the snapshot that lies in the window too.
func (s *Snapshot) Within(w Window) (*Snapshot, error) {
	narrow := s.everything()
	narrow.commits = s.commits
	copy(narrow.starts, s.starts)
	if !w.from.time.IsZero() {
		narrow.commits.Min = max(s.commits.Min, w.from.time.UnixMicro())
	}
	if !w.to.time.IsZero() {
		narrow.commits.Max = min(s.commits.Max, w.to.time.UnixMicro()-1)
	}
	from, err := s.fileOf(w.from.place)
	if err != nil {
		return nil, err
	}
	to, err := s.fileOf(w.to.place)
	if err != nil {
		return nil, err
	}
	if from != nil && to != nil && (to.index < from.index || to == from && w.to.place.Position < w.from.place.Position) {
		return nil, reversedError(w.from.place, w.to.place)
	}
	for i := range narrow.starts {
		switch starts := &narrow.starts[i]; {
		case from != nil && i < from.index, to != nil && i > to.index:
			*starts = NoSpan
		default:
			if from != nil && i == from.index {
				*starts = starts.Intersect(Span{w.from.place.Position, math.MaxInt64})
			}
			if to != nil && i == to.index {
				*starts = starts.Intersect(Span{math.MinInt64, w.to.place.Position - 1})
			}
		}
	}
	return narrow, nil
}

// Onward returns one server's logs from a position in a file to their end, whatever the window.
func (s *Snapshot) Onward(file *File, position int64) (*Snapshot, error) {
	onward := s.everything()
	for i, f := range s.files {
		if f.Series != file.Series || i < file.index {
			onward.starts[i] = NoSpan
		}
	}
	onward.starts[file.index].Min = position
	return onward, onward.damage()
}

// fileOf returns nil for the zero Place. A path to the file does as well as its name.
func (h *history) fileOf(place Place) (*File, error) {
	if place.File == "" {
		return nil, nil
	}
	if len(h.series) > 1 {
		return nil, fmt.Errorf("%s says nothing of the other servers' logs: bound the window by time, or read one server's logs", place)
	}
	for _, f := range h.files {
		if f.Name == place.File || f.baseName() == filepath.Base(place.File) {
			return f, nil
		}
	}
	return nil, fmt.Errorf("%s: there is no such file among the logs, which run from %s to %s",
		place, h.files[0].Name, h.files[len(h.files)-1].Name)
}

// Only returns the part of the snapshot that is the transactions that start at
// these places, and perhaps others of them that the window leaves out.
func (s *Snapshot) Only(starts []Place) *Snapshot {
	narrow := s.everything()
	narrow.commits, narrow.flipped = s.commits, map[*File][]int64{}
	positions := map[string][]int64{}
	for _, start := range starts {
		positions[start.File] = append(positions[start.File], start.Position)
	}
	for i, f := range s.files {
		narrow.starts[i], narrow.flipped[f] = NoSpan, positions[f.Name]
		slices.Sort(narrow.flipped[f])
	}
	return narrow
}
