package decoder

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/binlogsql/binlogsql/decoder/event"
)

// Snapshot is the logs at one moment, seen through a window. It never changes,
// holds no open file, and is safe for concurrent use.
type Snapshot struct {
	*history
	// A transaction is in the window if it commits within commits, and its
	// position is within the starts of its file. An event outside any
	// transaction counts with its own time and position.
	commits Span
	starts  []Span
	// gtids must admit it too.
	gtids *gtidFilter
	// continues is that of the Window.
	continues bool
	// flipped has, in order, the positions for which starts is wrong: XA transactions that an
	// Increment takes late, or leaves for a later one.
	flipped map[*File][]int64

	chunks func() []*Chunk
	// notices are all but the side effects of logged rows.
	notices       func() []Notice
	confirmations func() confirmations
}

func (h *history) everything() *Snapshot {
	s := &Snapshot{history: h, commits: FullSpan, starts: make([]Span, len(h.files))}
	for i := range s.starts {
		s.starts[i] = FullSpan
	}
	s.chunks, s.notices = sync.OnceValue(s.findChunks), sync.OnceValue(s.findNotices)
	s.confirmations = sync.OnceValue(s.newConfirmations)
	return s
}

// view is the history within a scope.
func (h *history) view(within scope) *Snapshot {
	h.logs.mu.Lock()
	defer h.logs.mu.Unlock()
	if h.views[within] == nil {
		if len(h.views) == mostRecent {
			clear(h.views)
		}
		h.views[within] = h.everything().narrowed(within)
	}
	return h.views[within]
}

// narrowed is the part of the snapshot that lies in a scope too.
func (s *Snapshot) narrowed(within scope) *Snapshot {
	narrow := s.everything()
	narrow.commits, narrow.gtids = s.commits.Intersect(within.commits), cmp.Or(s.gtids, within.gtids)
	narrow.continues = s.continues || within.continues
	for i, f := range s.files {
		narrow.starts[i] = s.starts[i].Intersect(within.startsIn(f.log.index))
	}
	return narrow
}

// within is the same transactions in a history that has more of the listing's logs.
func (s *Snapshot) within(wider *history) *Snapshot {
	same := wider.everything()
	same.commits, same.gtids, same.flipped, same.notices = s.commits, s.gtids, map[*File][]int64{}, s.notices
	for i, f := range wider.files {
		same.starts[i] = NoSpan
		if own := s.fileAt(f.log.index); own != nil {
			same.starts[i], same.flipped[f] = s.starts[own.index], s.flipped[own]
		}
	}
	return same
}

// Onward returns one server's logs from a position in a file to their end, whatever the window. All
// the logs after that file must be in the snapshot.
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

// Only returns the part of the snapshot that is the transactions that start at
// these places, and perhaps others of them that the window leaves out.
func (s *Snapshot) Only(starts []Place) *Snapshot {
	narrow := s.everything()
	narrow.commits, narrow.gtids, narrow.flipped = s.commits, s.gtids, map[*File][]int64{}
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

// Files returns the logs that were read, in order, whether or not the window reaches them.
func (s *Snapshot) Files() []*File { return s.files }

// Series returns each server's run of logs, if any of them was read.
func (s *Snapshot) Series() []*Series { return s.series }

// Chunks returns, in order, the chunks that the window may reach.
func (s *Snapshot) Chunks() []*Chunk { return s.chunks() }

func (s *Snapshot) findChunks() (chunks []*Chunk) {
	for _, f := range s.files {
		for i := range f.chunks {
			if some, _ := s.reach(&f.chunks[i]); some {
				chunks = append(chunks, &f.chunks[i])
			}
		}
	}
	return chunks
}

// Steps spans the steps of a series' Timeline that hold somewhere in the window.
func (s *Snapshot) Steps(series *Series) Span {
	steps := NoSpan
	for _, c := range s.Chunks() {
		// The window also reaches each chunk in which an XA transaction is prepared, since that may commit at any time.
		if c.File.Series != series || !s.commits.Meets(c.chunk.Commits.Union(c.Loose)) {
			continue
		}
		steps.widen(int64(c.step))
		if c.Definition != nil && s.starts[c.File.index].Holds(c.End-1) && s.commits.Holds(c.chunk.Commits.Max) {
			steps.widen(int64(c.step + 1))
		}
	}
	return steps
}

// reach tells whether the window may hold some of a chunk, and whether it
// surely holds all.
func (s *Snapshot) reach(c *Chunk) (some, all bool) {
	starts, commits := s.starts[c.File.index], c.Commits().Union(c.Loose)
	some, all = starts.Meets(Span{c.Start, c.End - 1}), starts.Holds(c.Start) && starts.Holds(c.End-1)
	if file, position, resumed := c.resumed(); resumed {
		inside := s.starts[file.index].Holds(position)
		some, all = some || inside, all && inside
	}
	if len(s.flipped) > 0 && s.flips(c) {
		some, all = true, false
	}
	someAdmitted, allAdmitted := s.gtids.reachChunk(c)
	return some && someAdmitted && s.commits.Meets(commits), all && allAdmitted && s.commits.Holds(commits.Min) && s.commits.Holds(commits.Max)
}

func (s *Snapshot) holds(file *File, position, commitTime int64) bool {
	return s.starts[file.index].Holds(position) != s.flipsWithin(file, Span{position, position}) && s.commits.Holds(commitTime)
}

// holdsLoose is holds for an event outside any transaction.
func (s *Snapshot) holdsLoose(file *File, position, time int64) bool {
	return s.holds(file, position, time) && s.gtids.included() == nil
}

// damage reports the first fault that the window does not stop short of, or start after.
func (s *Snapshot) damage() error {
	for _, f := range s.files {
		summary := f.summary
		if summary.damage == nil || s.starts[f.index].Max < summary.Whole || !s.commits.Meets(f.unread()) {
			continue
		}
		switch {
		case !errors.Is(summary.damage, event.ErrTorn):
			return f.fault(summary.damage)
		// A server that is rotating has a last file with nothing in it yet.
		case f.log.next != nil || f.log.previous == nil:
			return fmt.Errorf("%s: event at 0: the file has only %d bytes, too few for a binary log", f.Name, summary.Size)
		}
	}
	return nil
}

// FaultAt adds the file and an event's offset to an error.
func (f *File) FaultAt(offset int64, cause error) error {
	return f.fault(&event.Error{Offset: offset, Cause: cause})
}

// fault names the file, and the way to read what is intact.
func (f *File) fault(err error) error {
	if whole := f.summary.Whole; f.summary.damage != nil && whole > event.FirstOffset && !errors.Is(err, event.ErrEncrypted) {
		alone := ""
		if len(f.Series.history.inventory.series) > 1 {
			alone = ", on this server's logs alone,"
		}
		return fmt.Errorf("%s: %w; --to %s%s reads the transactions before it", f.Name, err, Place{f.baseName(), whole}, alone)
	}
	return fmt.Errorf("%s: %w", f.Name, err)
}
