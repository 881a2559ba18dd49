package decoder

import (
	"fmt"
	"os"
	"time"

	"github.com/binlogsql/binlogsql/decoder/event"
	"github.com/binlogsql/binlogsql/decoder/schema"
)

// NoticeKind is a way in which logs can miss changes, or hold them twice.
type NoticeKind uint8

const (
	// Gap: files are missing.
	Gap NoticeKind = iota
	// Cut: a file lacks its end.
	Cut
	// Headless: a file starts inside a transaction.
	Headless
	// Incident: the server says that it lost changes.
	Incident
	// Unprepared: an XA transaction commits whose rows are in no file.
	Unprepared
	// Repeated: the same transactions are there twice.
	Repeated
	// StatementWrites: writes were logged as statements.
	StatementWrites
	// RowsRemoved: DDL removed rows, which it does not log.
	RowsRemoved
	// RowsReplaced: DDL swapped rows for others.
	RowsReplaced
	// Cascade: a foreign key may have changed rows, which the server does not log.
	Cascade

	// NoticeKinds is the number of kinds.
	NoticeKinds
)

// Notice is a reason why an answer may be incomplete or double, with what it
// takes to tell whether a query is touched.
type Notice struct {
	Kind NoticeKind
	// Table has no Table if a whole database is meant, and no Schema if any table may be.
	Table schema.Name
	// Place has no File if the notice is not about one place.
	Place Place
	// Count is how many statements or events the notice stands for.
	Count int64
	// Times and Commits span the changes that are missing or double.
	Times, Commits Span

	// text is the whole message, the statement with its table, or a cascade's parent.
	text     string
	setsNull bool
}

// OnlyDeletes tells whether all that is missing are deletes.
func (n *Notice) OnlyDeletes() bool { return n.Kind == RowsRemoved || n.Kind == Cascade && !n.setsNull }

// Message words the notice, as the first of count alike.
func (n *Notice) Message(count int64) string {
	more := ""
	if count > 1 {
		more = fmt.Sprintf(" (and %d more)", count-1)
	}
	switch n.Kind {
	case Headless:
		return fmt.Sprintf("%s%s is inside a transaction that began before these logs: its earlier rows are missing", n.Place, more)
	case Incident:
		return fmt.Sprintf("an incident event at %s%s says that the server failed to log some changes", n.Place, more)
	case Unprepared:
		return fmt.Sprintf("the XA COMMIT at %s%s commits rows that were prepared before these logs: add the earlier files", n.Place, more)
	case StatementWrites:
		return fmt.Sprintf("%s at %s%s is logged in statement format, without its rows: "+
			"see the table statements; binlog_format=ROW logs rows", n.text, n.Place, more)
	case RowsRemoved:
		return fmt.Sprintf("%s at %s%s removed rows that are not logged: see the table statements", n.text, n.Place, more)
	case RowsReplaced:
		return fmt.Sprintf("%s at %s%s swapped rows that are not logged: see the table statements", n.text, n.Place, more)
	case Cascade:
		return fmt.Sprintf("deletes from %s in %s may have changed %s.%s through a foreign key, which this server does not log",
			n.text, n.Place.File, n.Table.Schema, n.Table.Table)
	}
	return n.text + more
}

// Notices lists what makes the window's changes incomplete or double.
func (s *Snapshot) Notices() []Notice { return s.notices() }

func (s *Snapshot) findNotices() (notices []Notice) {
	for _, series := range s.series {
		for _, warning := range series.listed.Warnings {
			notices = append(notices, Notice{Kind: Gap, Count: 1, Times: FullSpan, Commits: FullSpan, text: warning})
		}
	}
	for _, f := range s.files {
		notices = s.appendBreaks(notices, f)
		for _, n := range f.unprepared {
			if s.holds(f, n.Place.Position, n.Commits.Min) {
				notices = append(notices, n)
			}
		}
	}
	var gtids event.GTIDSet
	for _, c := range s.Chunks() {
		gtids = append(gtids, c.GTIDs...)
		notices = s.appendOmissions(notices, c)
	}
	if text := s.repetition(gtids); text != "" {
		notices = append(notices, Notice{Kind: Repeated, Count: 1, Times: FullSpan, Commits: FullSpan, text: text})
	}
	return s.appendCascades(notices)
}

func (s *Snapshot) repetition(gtids event.GTIDSet) string {
	if g, repeated := gtids.Compact().Repeated(); repeated {
		return fmt.Sprintf("GTID %s is in these logs more than once, so changes count double: read one server's logs, not also its replica's", g.Append(nil))
	}
	seen := map[uint64]*File{}
	for _, f := range s.files {
		if len(f.summary.Uses) == 0 || f.summary.Tail != nil {
			continue
		}
		if twin := seen[f.summary.Fingerprint]; twin != nil {
			return fmt.Sprintf("%s and %s are copies of one log, so its changes count double", twin.Name, f.Name)
		}
		seen[f.summary.Fingerprint] = f
	}
	return ""
}

// appendBreaks adds what is missing between the end of f and the next file.
func (s *Snapshot) appendBreaks(notices []Notice, f *File) []Notice {
	summary := f.summary
	missing := FullSpan
	if n := len(summary.Chunks); n > 0 && !summary.Chunks[n-1].Commits.Empty() {
		missing.Min = summary.Chunks[n-1].Commits.Max
	}
	if f.next != nil && len(f.next.chunks) > 0 {
		// A file's first event has its time in whole seconds.
		missing.Max = max(missing.Min, Micros(f.next.summary.Head.Timestamp+1))
	}
	if !s.commits.Meets(missing) || !s.starts[f.index].Holds(summary.Size+1) {
		return notices
	}
	add := func(kind NoticeKind, place Place, text string) {
		notices = append(notices, Notice{Kind: kind, Place: place, Count: 1, Times: FullSpan, Commits: missing, text: text})
	}
	if status := f.Status(); status == Truncated || status == InUse && summary.Whole < summary.Size && !f.growing() {
		add(Cut, Place{f.Name, summary.Whole},
			fmt.Sprintf("%s is cut short: it was read up to its last whole transaction, which ends at %d", f.Name, summary.Whole))
	}
	if f.next != nil && !f.next.follows() {
		add(Gap, Place{}, fmt.Sprintf("the files between %s and %s are missing, and so are their changes", f.Name, f.next.Name))
	}
	return notices
}

// growing tells a transaction that is being written from one that was cut off.
func (f *File) growing() bool {
	const looks, pause = 10, 5 * time.Millisecond
	for i := 0; i < looks && f.summary.stamp == ""; i++ {
		if info, err := os.Stat(f.Path); err == nil && info.Size() > f.summary.Size {
			return true
		}
		time.Sleep(pause)
	}
	return false
}
