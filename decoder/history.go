package decoder

import (
	"slices"
	"sync"

	"github.com/binlogsql/binlogsql/decoder/event"
	"github.com/binlogsql/binlogsql/internal/schema"
	"github.com/binlogsql/binlogsql/internal/source"
)

// history is the summaries of all files at one moment, folded in order. It
// never changes once folded.
type history struct {
	logs   *Logs
	series []*Series
	files  []*File
}

// Series is one server's run of logs.
type Series struct {
	listed  source.Series
	history *history
	files   []*File
	*definitions
	names    func() *names
	declared func() declared
}

// Chunk is a part of a file that a Cursor can read on its own.
type Chunk struct {
	File *File
	*chunk
	// step is the number of the series' definitions that come before it.
	step int
}

func (h *history) addSeries(listed source.Series) *Series {
	s := &Series{listed: listed, history: h}
	s.names, s.declared = sync.OnceValue(s.findNames), sync.OnceValue(s.findDeclared)
	for i, one := range listed.Files {
		f := &File{SourceFile: one, Series: s, index: len(h.files)}
		if i > 0 {
			f.previous = s.files[i-1]
			f.previous.next = f
		}
		s.files, h.files = append(s.files, f), append(h.files, f)
	}
	h.series = append(h.series, s)
	return s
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
	return slices.EqualFunc(h.files, other.files, func(a, b *File) bool { return a.summary == b.summary && a.Name == b.Name }) &&
		slices.EqualFunc(h.series, other.series, func(a, b *Series) bool {
			return a.sameDefinitionSource(b) && slices.Equal(a.listed.Warnings, b.listed.Warnings)
		})
}

// fold settles what depends on more than one file. known has the files of the
// previous history, by path.
func (s *Series) fold(known map[string]*File) {
	s.definitions = &definitions{}
	type waiting struct {
		file *File
		step *xaStep
	}
	prepared := map[string]waiting{}
	for _, f := range s.files {
		if f.previous != nil && (!f.follows() || slices.Contains([]FileStatus{Damaged, Unsupported, Truncated}, f.previous.Status())) {
			s.addStatement(schema.Statement{Gap: true}, Moment{Place{f.Name, event.FirstOffset}, Micros(f.summary.Head.Timestamp)})
			// The same id may have been prepared again in what is missing.
			clear(prepared)
		}
		f.chunks = make([]Chunk, len(f.summary.Chunks))
		for i, c := range f.summary.Chunks {
			f.chunks[i] = Chunk{f, c, len(s.statements)}
			if i == 0 && c.Resume != nil {
				t := &c.Resume.Transaction
				f.earlier(t.Earlier).settle(outcome{t.Position, t.Status, t.CommitTime, t.Undone})
			}
			for j := range c.XA {
				step := &c.XA[j]
				if step.Outcome.Status == Prepared {
					prepared[step.ID] = waiting{f.earlier(step.Earlier), step}
				} else if w, found := prepared[step.ID]; found {
					w.file.settle(outcome{w.step.Outcome.Position, step.Outcome.Status, step.Outcome.CommitTime, w.step.Outcome.Undone})
					delete(prepared, step.ID)
				} else if step.Outcome.Status == Committed {
					at := step.Outcome.CommitTime
					f.unprepared = append(f.unprepared, Notice{
						Kind: Unprepared, Place: Place{f.Name, step.Outcome.Position}, Count: 1, Times: FullSpan, Commits: Span{at, at},
					})
				}
			}
			if c.Definition != nil {
				s.addStatement(*c.Definition, Moment{Place{f.Name, c.End}, c.DefinedAt})
			}
		}
	}
	s.keepTimeline(known)
}

func (f *File) settle(o outcome) {
	if f.later == nil {
		f.later = map[int64]*outcome{}
	}
	f.later[o.Position] = &o
}

// Commits spans the commit times of the chunk's transactions.
func (c *Chunk) Commits() Span {
	if c.Uncommitted {
		return FullSpan // The commit may be in another chunk.
	}
	return c.chunk.Commits
}

// MayHoldGTID is false if no transaction with one of these GTIDs has events in the chunk. The set must be
// compacted, and hold no GTID twice.
func (c *Chunk) MayHoldGTID(set event.GTIDSet) bool {
	if c.Resume != nil && set.Holds(&c.Resume.Transaction.GTID) {
		return true
	}
	return c.Uncommitted || slices.ContainsFunc(c.GTIDs, set.Meets)
}

// Resumed is the start of the transaction that the chunk begins in, if it begins in one.
func (c *Chunk) Resumed() (start Place, found bool) {
	file, position, found := c.resumed()
	if !found {
		return Place{}, false
	}
	return Place{file.Name, position}, true
}

// resumed returns the start of the transaction that the chunk begins in.
func (c *Chunk) resumed() (file *File, position int64, found bool) {
	if c.Resume == nil {
		return nil, 0, false
	}
	t := &c.Resume.Transaction
	return c.File.earlier(t.Earlier), t.Position, true
}
