package decoder

import (
	"errors"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/binlogsql/binlogsql/decoder/event"
)

// File is one log, as far as a snapshot reaches.
type File struct {
	SourceFile
	Series *Series

	log     *Log
	summary *summary
	chunks  []Chunk
	// index is the file's place among those of all series. previous and next are its neighbours in its
	// own, if those were read. Otherwise unreadNext is the opening of the next log, if there is one.
	index          int
	previous, next *File
	unreadNext     *opening
	stretch        func() *stretch
	// firstStep is that of the Timeline where the file begins.
	firstStep int
	// later has, by position, the outcomes that other chunks or files gave to
	// transactions that start here.
	later map[int64]*outcome
	// unmatched are the steps of XA transactions here whose other half is not in the stretch: every
	// COMMIT and ROLLBACK, and each PREPARE whose outcome may be in a log that was not read.
	unmatched []*xaStep
	secrets   struct {
		once sync.Once
		held bool
	}
}

// follows tells whether nothing is missing before a log with this head.
func (l *Log) follows(head event.Head) bool {
	return l.previous != nil && l.Number == l.previous.Number+1 && !head.Partial
}

func (f *File) follows() bool { return f.log.follows(f.summary.Head) }

// nextOpening is that of the series' next log, or nil after the last. Its first commit may be that of a later log.
func (f *File) nextOpening() *opening {
	if f.next == nil {
		return f.unreadNext
	}
	o := &opening{head: f.next.summary.Head, previousGTIDs: f.next.summary.PreviousGTIDs}
	busy := f.next
	for busy.next != nil && !slices.ContainsFunc(busy.summary.Chunks, func(c *chunk) bool { return !c.Commits.Empty() }) {
		busy = busy.next
	}
	if commits := busy.statedCommits(); !commits.Empty() {
		o.first.CommitTime = commits.Min
	}
	return o
}

func (f *File) earlier(files int) *File {
	for range files {
		f = f.previous
	}
	return f
}

// ServerVersion is that of the server that wrote the file.
func (f *File) ServerVersion() string { return f.summary.Head.ServerVersion }

// PreviousGTIDs is the set that the file says came before it.
func (f *File) PreviousGTIDs() string { return f.summary.PreviousGTIDs.String() }

// Size is the length that the snapshot pins.
func (f *File) Size() int64 { return f.summary.Size }

// Times spans the timestamps of the file's events.
func (f *File) Times() Span {
	times := NoSpan
	for _, c := range f.summary.Chunks {
		times = times.Union(c.Times)
	}
	return times
}

// statedCommits spans the commit times of the file's transactions. It is empty unless the log states them all.
func (f *File) statedCommits() Span {
	times := NoSpan
	for _, c := range f.summary.Chunks {
		if c.Untimed {
			return NoSpan
		}
		times = times.Union(c.Commits)
	}
	return times
}

// unread bounds the commit times of whatever lies between the last that can be
// read of this file and the next file. Only a server's own clock can.
func (f *File) unread() Span {
	between := FullSpan
	if f.summary.Head.Relay {
		return between
	}
	if times := f.statedCommits(); !times.Empty() {
		between.Min = times.Max
	}
	if next := f.nextOpening(); next != nil && next.first.CommitTime != 0 {
		between.Max = max(between.Min, next.first.CommitTime)
	}
	return between
}

// FileStatus tells how a file ends.
type FileStatus string

const (
	// Closed by its server.
	Closed FileStatus = "CLOSED"
	// InUse is a log that was still being written, when it was read or copied.
	InUse FileStatus = "IN_USE"
	// Unclosed is a log that its server left, with nothing lost, without closing it.
	Unclosed FileStatus = "UNCLOSED"
	// Truncated is a log that lacks its end.
	Truncated FileStatus = "TRUNCATED"
	// Damaged is a log that cannot be read to its end.
	Damaged FileStatus = "DAMAGED"
	// Unsupported is a log that is encrypted, or that has something else which is not read.
	Unsupported FileStatus = "UNSUPPORTED"
)

// Status tells how the file ends.
func (f *File) Status() FileStatus {
	s := f.summary
	switch whole := s.Whole == s.Size && s.Size > 0; {
	case event.IsUnsupported(s.damage):
		return Unsupported
	case s.damage != nil && !errors.Is(s.damage, event.ErrTorn):
		return Damaged
	case s.Closed && s.End == s.Size:
		return Closed
	case f.log.next == nil && (s.Head.InUse || s.Head.Relay):
		return InUse
	case s.Head.Relay && f.next != nil && f.next.follows(), whole && f.restartedAfter():
		return Unclosed
	}
	return Truncated
}

// restartedAfter tells whether the next file shows a restart that lost nothing.
func (f *File) restartedAfter() bool {
	next := f.nextOpening()
	if next == nil || !f.log.next.follows(next.head) {
		return false
	}
	if head := next.head; head.MariaDB || !head.AtStartup {
		return head.AtStartup
	}
	logged := append(event.GTIDSet(nil), f.summary.PreviousGTIDs...)
	for _, c := range f.summary.Chunks {
		logged = append(logged, c.GTIDs...)
	}
	logged = logged.Compact()
	for _, before := range next.previousGTIDs {
		if !logged.Covers(before) {
			return false
		}
	}
	return true
}

// holdsSecrets tells whether the file has rows of a table with credentials.
func (f *File) holdsSecrets() bool {
	f.secrets.once.Do(func() {
		f.secrets.held = slices.ContainsFunc(f.summary.tables, func(t *loggedTable) bool { return t.table.HoldsSecrets() })
	})
	return f.secrets.held
}

// Place is an offset in a file, written FILE:POSITION.
type Place struct {
	File     string
	Position int64
}

func (p Place) String() string { return p.File + ":" + strconv.FormatInt(p.Position, 10) }

// ParsePlace reads FILE:POSITION.
func ParsePlace(text string) (Place, bool) {
	colon := strings.LastIndexByte(text, ':')
	position, err := strconv.ParseUint(text[colon+1:], 10, 63)
	return Place{text[:max(colon, 0)], int64(position)}, colon > 0 && err == nil
}
