package decoder

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/binlogsql/binlogsql/decoder/event"
	"github.com/binlogsql/binlogsql/decoder/row"
	"github.com/binlogsql/binlogsql/internal/schema"
)

// NoticeKind is a way in which logs can miss changes, misstate them, or hold them twice.
type NoticeKind uint8

const (
	// Gap: files are missing.
	Gap NoticeKind = iota
	// Cut: a file lacks its end.
	Cut
	// Partial: a file lacks its start.
	Partial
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
	// RowsAtRisk: a statement may have removed rows, which it does not log.
	RowsAtRisk
	// RowsReplaced: DDL swapped rows for others.
	RowsReplaced
	// Cascade: deletes may have changed rows through a foreign key, which the server did not log.
	Cascade
	// KeyCascade: so may updates of the columns that a foreign key refers to.
	KeyCascade
	// Emptied: a restart emptied a MEMORY table.
	Emptied
	// Discarded: a BLACKHOLE table's changes were logged, and not stored.
	Discarded
	// Overwrites: NDB may have logged updates as inserts.
	Overwrites

	noticeKinds
)

// Notice is a reason why an answer may be incomplete or double, with what it
// takes to tell whether a query is touched.
type Notice struct {
	Kind NoticeKind
	// Table has no Table if a whole database is meant, and no Schema if any table may be.
	Table TableName
	// Partitions, if there are any, are the only ones of the table that are meant.
	Partitions []string
	// Place has no File if the notice is not about one place.
	Place Place
	// Step is that of the Timeline at a statement that the notice is about, and otherwise 0.
	Step int
	// Count is how many statements or events the notice stands for.
	Count int64
	// Times and Commits span the changes that are missing or double.
	Times, Commits Span

	// Only is the one kind of change that is meant, if HasOnly.
	Only    row.Kind
	HasOnly bool
	// Housekeeping: the writes are a hosting service's own, to a table that few readers of all tables mean.
	Housekeeping bool

	// text is the whole message, the statement with its table, or a cascade's parent.
	text string
	// doubt is why RowsAtRisk is no more than that.
	doubt schema.Doubt
}

// only confines a notice to one kind of change.
func (n Notice) only(kind row.Kind) Notice {
	n.Only, n.HasOnly = kind, true
	return n
}

var risks = [...]string{
	schema.Failed:  "it failed part of the way",
	schema.Skips:   "IGNORE drops those that break a constraint",
	schema.Repairs: "a repair drops those that it cannot read",
	schema.Relists: "it drops those whose value no LIST partition keeps",
}

// Message words the notice, as the first of Count alike.
func (n *Notice) Message() string {
	more := ""
	if n.Count > 1 {
		more = fmt.Sprintf(" (and %d more)", n.Count-1)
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
	case RowsAtRisk:
		return fmt.Sprintf("%s at %s%s may have removed rows that are not logged, since %s: see the table statements", n.text, n.Place, more, risks[n.doubt])
	case RowsReplaced:
		return fmt.Sprintf("%s at %s%s swapped rows that are not logged: see the table statements", n.text, n.Place, more)
	case Cascade:
		return fmt.Sprintf("deletes from %s in %s may have changed %s through a foreign key, which this server does not log", n.text, n.Place.File, n.Table)
	case KeyCascade:
		return fmt.Sprintf("updates of a key of %s in %s may have changed %s through a foreign key, which this server does not log", n.text, n.Place.File, n.Table)
	case Emptied:
		return fmt.Sprintf("the restart that began %s emptied the MEMORY table %s%s: those deletes are not logged", n.Place.File, n.Table, more)
	case Discarded:
		return fmt.Sprintf("the changes to %s in %s were logged but not stored, since its engine is BLACKHOLE", n.Table, n.Place.File)
	case Overwrites:
		return fmt.Sprintf("the INSERTs into %s in %s may be UPDATEs, which NDB logs alike unless ndb_log_update_as_write=OFF", n.Table, n.Place.File)
	}
	return n.text + more
}

// Notices tells what makes the window's changes incomplete or double. Of each kind it gives the first notice
// that concerns the reader, with the Count of all that do.
//
// concerns is also asked about notices that are not established yet, so that DDL and rows are read only for those
// that matter. If it holds for a notice, it must hold for the same one with wider spans or without a table.
func (s *Snapshot) Notices(ctx context.Context, concerns func(*Notice) bool) (notices []Notice, _ error) {
	var found firstNotices
	all := s.notices()
	for i := range all {
		if concerns(&all[i]) {
			found.add(all[i])
		}
	}
	if err := s.addSideEffects(ctx, concerns, &found); err != nil {
		return nil, err
	}
	for _, n := range found {
		if n != nil {
			notices = append(notices, *n)
		}
	}
	return notices, nil
}

// firstNotices has the first notice of each kind, or nil.
type firstNotices [noticeKinds]*Notice

func (f *firstNotices) add(n Notice) {
	if first := f[n.Kind]; first != nil {
		first.Count += n.Count
	} else {
		f[n.Kind] = new(n)
	}
}

func (s *Snapshot) findNotices() []Notice {
	var notices []Notice
	for _, series := range s.inventory.series {
		for _, warning := range append(slices.Clip(series.Warnings), s.purgeWarning(series)...) {
			notices = append(notices, Notice{Kind: Gap, Count: 1, Times: FullSpan, Commits: FullSpan, text: warning})
		}
	}
	for _, f := range s.files {
		notices = s.appendUnprepared(s.appendEmptied(s.appendBreaks(notices, f), f), f)
	}
	var gtids event.GTIDSet
	for _, c := range s.Chunks() {
		gtids = append(gtids, c.GTIDs...)
		notices = s.appendOmissions(notices, c)
	}
	if text := s.repetition(gtids); text != "" {
		notices = append(notices, Notice{Kind: Repeated, Count: 1, Times: FullSpan, Commits: FullSpan, text: text})
	}
	return notices
}

// purgeWarning tells of a window that starts before a server's oldest log.
func (s *Snapshot) purgeWarning(series *listedSeries) []string {
	oldest := series.logs[0]
	// A window that is bounded by time has had every log placed.
	o := oldest.known.opening.Load()
	if !series.OnServer || o == nil || oldest.Number == 1 || s.continues || s.commits.Min == FullSpan.Min || s.commits.Min >= Micros(o.head.Timestamp) {
		return nil
	}
	created := time.Unix(int64(o.head.Timestamp), 0).UTC().Format(time.DateTime)
	return []string{fmt.Sprintf("%s: the window starts before the oldest log, %s, and earlier logs have been purged: changes before %s UTC are left out",
		series.Name, oldest.Name, created)}
}

func (s *Snapshot) repetition(gtids event.GTIDSet) string {
	if g, repeated := gtids.Compact().Repeated(); repeated {
		return fmt.Sprintf("GTID %s is in these logs more than once, so changes count double: read one server's logs, not also its replica's", g.Append(nil))
	}
	// Copies of a log, whenever they were made, start alike.
	byHead := map[[2]uint32][]*File{}
	for _, f := range s.files {
		if len(f.summary.Uses) == 0 {
			continue
		}
		head := [2]uint32{f.summary.Head.ServerID, f.summary.Head.Timestamp}
		for _, other := range byHead[head] {
			if other.Series != f.Series && f.overlaps(other) {
				return fmt.Sprintf("%s and %s are copies of one log, so its changes count double", other.Name, f.Name)
			}
		}
		if earlier := byHead[head]; len(s.series) > 1 {
			byHead[head] = append(earlier, f)
		}
	}
	return ""
}

// overlaps tells whether the whole transactions of one file are how the other starts.
func (f *File) overlaps(other *File) bool {
	common := min(f.summary.Whole, other.summary.Whole)
	ours, err := f.fingerprintAt(common)
	theirs, _ := other.fingerprintAt(common) // It is empty after an error.
	return err == nil && ours == theirs
}

// appendBreaks adds what is missing at the start of f, and between its end and the next file.
func (s *Snapshot) appendBreaks(notices []Notice, f *File) []Notice {
	summary, starts := f.summary, s.starts[f.index]
	add := func(kind NoticeKind, place Place, commits Span, text string) {
		if s.commits.Meets(commits) {
			notices = append(notices, Notice{Kind: kind, Place: place, Count: 1, Times: FullSpan, Commits: commits, text: text})
		}
	}
	if summary.Head.Partial && !starts.Empty() {
		add(Partial, Place{}, FullSpan, f.Name+
			" was copied from the middle of its server's log: what came before is missing, and its positions are not the server's")
	}
	if !starts.Holds(summary.Size+1) || !s.mayAdmitBeforeNext(f) {
		return notices
	}
	switch status, end := f.Status(), (Place{f.Name, summary.Whole}); {
	case status == Truncated && summary.Whole == summary.Size:
		add(Cut, end, f.unread(), f.Name+" has no closing event: it is cut short, or was copied while in use")
	case status == Truncated || status == InUse && summary.Whole < summary.Size && !f.growing():
		add(Cut, end, f.unread(), fmt.Sprintf("%s is cut short: it was read up to its last whole transaction, which ends at %d", f.Name, summary.Whole))
	}
	if next := f.log.next; next != nil && next.Number != f.Number+1 {
		add(Gap, Place{}, f.unread(), fmt.Sprintf("the files between %s and %s are missing, and so are their changes", f.Name, next.Name))
	}
	return notices
}

// mayAdmitBeforeNext is false if the GTIDs to include all lie before a file, or in and after the next.
func (s *Snapshot) mayAdmitBeforeNext(f *File) bool {
	included, next := s.gtids.included(), f.nextOpening()
	if included == nil || next == nil || len(next.previousGTIDs) == 0 {
		return true
	}
	return slices.ContainsFunc(included.Minus(executed(f.summary.PreviousGTIDs)), next.executedBefore().Meets)
}

// growing tells a transaction that is being written from one that was cut off.
func (f *File) growing() bool {
	const looks, pause = 10, 5 * time.Millisecond
	if f.summary.stamp != "" {
		return false
	}
	watched, err := f.open(f.Series.history.logs.account)
	if err != nil {
		return false
	}
	defer watched.file.Close()
	for i, grown := 0, watched.file.Traits().Grown; i < looks && grown != nil; i++ {
		if grown() {
			return true
		}
		time.Sleep(pause)
	}
	return false
}
