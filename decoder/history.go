package decoder

import (
	"context"
	"reflect"
	"slices"
	"sync"

	"github.com/binlogsql/binlogsql/decoder/event"
	"github.com/binlogsql/binlogsql/internal/schema"
)

// history is the summaries of some of a listing's logs, folded in order. It never changes once folded.
type history struct {
	logs      *Logs
	inventory *inventory
	// series leaves out those of which no log was read.
	series []*Series
	files  []*File

	// views has the snapshots of the history, by scope, so that their notices are worked out once. Logs.mu guards it.
	views map[scope]*Snapshot
}

// Series is one server's run of logs.
type Series struct {
	listed  *listedSeries
	history *history
	files   []*File
	// holes are the runs of logs that were not read.
	holes []hole
	*definitions
	names func() *names
}

// hole is logs that were not read. To the timeline it is two gaps, with step between them. A dump that
// stands in one of the logs is put at that step, from which nothing carries over to the files on either side.
type hole struct {
	first, last *Log
	step        int
}

// mostRecent is enough histories for the rounds of a few queries' searches.
const mostRecent = 32

// historyOf summarises logs and folds them, unless a recent history has the same.
func (v *inventory) historyOf(ctx context.Context, logs []*Log, reason string) (*history, error) {
	if err := v.summarise(ctx, logs, reason); err != nil {
		return nil, err
	}
	h := &history{logs: v.owner, inventory: v, views: map[scope]*Snapshot{}}
	for _, log := range logs {
		h.addFile(log, v.summaryOf(log))
	}
	for _, f := range h.files {
		if f.next == nil && f.log.next != nil {
			var err error
			if f.unreadNext, err = v.openingAfter(ctx, f.log); err != nil {
				return nil, err
			}
		}
	}
	recent := v.owner.recentHistories()
	if i := slices.IndexFunc(recent, h.sameAs); i >= 0 {
		h = recent[i]
	} else {
		for _, s := range h.series {
			s.fold(recent)
		}
	}
	v.owner.noteRecent(h)
	return h, nil
}

func (l *Logs) recentHistories() []*history {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.recent
}

// noteRecent also drops the histories that h outdates: those of the same files, and those of other logs.
func (l *Logs) noteRecent(h *history) {
	l.mu.Lock()
	defer l.mu.Unlock()
	recent := []*history{h}
	for _, other := range l.recent {
		sameFiles := slices.EqualFunc(h.files, other.files, func(a, b *File) bool { return a.Name == b.Name })
		if len(recent) < mostRecent && !sameFiles && h.inventory.sameLogs(other.inventory) {
			recent = append(recent, other)
		}
	}
	l.recent = recent
}

func (h *history) addFile(log *Log, summary *summary) {
	if n := len(h.series); n == 0 || h.series[n-1].listed != log.series {
		s := &Series{listed: log.series, history: h}
		s.names = sync.OnceValue(s.findNames)
		h.series = append(h.series, s)
	}
	s := h.series[len(h.series)-1]
	f := &File{SourceFile: log.SourceFile, Series: s, log: log, summary: summary, index: len(h.files)}
	if n := len(s.files); n > 0 && s.files[n-1].log == log.previous {
		f.previous = s.files[n-1]
		f.previous.next, f.stretch = f, f.previous.stretch
	} else {
		f.stretch = sync.OnceValue(func() *stretch {
			last := f
			for last.next != nil {
				last = last.next
			}
			return s.newStretch(log, last.log)
		})
	}
	s.files, h.files = append(s.files, f), append(h.files, f)
}

// fileAt returns the file of the log with an index, or nil if that was not read.
func (h *history) fileAt(log int) *File {
	if i, found := slices.BinarySearchFunc(h.files, log, func(f *File, log int) int { return f.log.index - log }); found {
		return h.files[i]
	}
	return nil
}

// LogsPartitions tells whether the server that wrote the series' latest rows logs partition ids.
func (s *Series) LogsPartitions() bool {
	for _, f := range slices.Backward(s.files) {
		if n := len(f.chunks); n > 0 {
			return f.chunks[n-1].Format.LogsPartitions()
		}
	}
	return false
}

func (h *history) sameAs(other *history) bool {
	return slices.EqualFunc(h.files, other.files, func(a, b *File) bool { return a.summary == b.summary && reflect.DeepEqual(a.unreadNext, b.unreadNext) }) &&
		h.inventory.sameLogs(other.inventory)
}

// fold settles what depends on more than one file. It may take over the timeline of a recent history.
func (s *Series) fold(recent []*history) {
	s.definitions = &definitions{}
	s.listed.remembered.check(s.files)
	s.foldPurged()
	count := 0
	for _, f := range s.files {
		count += f.summary.Definitions
	}
	s.statements, s.steps = slices.Grow(s.statements, count), slices.Grow(s.steps, count)
	prepared, unread := preparedXA{}, s.listed.logs[0]
	for _, f := range s.files {
		start := Moment{Place{f.Name, event.FirstOffset}, Micros(f.summary.Head.Timestamp)}
		if f.log != unread {
			s.addHole(unread, f.log.previous, start)
			prepared.abandon(true)
		} else if f.previous != nil && (!f.follows() || slices.Contains([]FileStatus{Damaged, Unsupported, Truncated}, f.previous.Status())) {
			s.addStatement(schema.Statement{Gap: true}, start)
			// The same id may have been prepared again in what is missing.
			prepared.abandon(false)
		}
		s.foldChunks(f, prepared)
		unread = f.log.next
	}
	if unread != nil {
		s.addHole(unread, s.listed.logs[len(s.listed.logs)-1], Moment{Place: Place{unread.Name, event.FirstOffset}})
		prepared.abandon(true)
	}
	s.listed.remembered.learn(s)
	s.placeServerTables()
	s.keepTimeline(recent)
}

func (s *Series) addHole(first, last *Log, at Moment) {
	s.addStatement(schema.Statement{Gap: true}, at)
	s.holes = append(s.holes, hole{first, last, len(s.statements)})
	s.addStatement(schema.Statement{Gap: true}, at)
}

func (s *Series) foldChunks(f *File, prepared preparedXA) {
	f.chunks, f.firstStep = make([]Chunk, len(f.summary.Chunks)), len(s.statements)
	for i, c := range f.summary.Chunks {
		f.chunks[i] = Chunk{f, c, len(s.statements)}
		if i == 0 && c.Resume != nil {
			t := &c.Resume.Transaction
			f.earlier(t.Earlier).settle(outcome{t.Position, t.Status, t.CommitTime, t.Undone})
		}
		for j := range c.XA {
			prepared.follow(f, &c.XA[j])
		}
		if c.Definition != nil {
			s.addStatement(*c.Definition, Moment{Place{f.Name, c.End}, c.DefinedAt})
		}
	}
}
