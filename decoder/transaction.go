package decoder

import (
	"sort"

	"github.com/binlogsql/binlogsql/decoder/event"
	"github.com/binlogsql/binlogsql/decoder/row"
)

// Status is what became of a transaction, or of one of its rows.
type Status uint8

// Prepared is an XA transaction whose outcome is not in the logs. Incomplete is
// a transaction whose last event is not.
const (
	Committed Status = iota
	RolledBack
	Prepared
	Incomplete
)

func (s Status) String() string {
	return [...]string{"COMMITTED", "ROLLED_BACK", "PREPARED", "INCOMPLETE"}[s]
}

// Counts holds a number of changes for each kind.
type Counts struct{ Inserts, Updates, Deletes int64 }

// Add counts n changes of one kind.
func (c *Counts) Add(kind row.Kind, n int64) {
	switch kind {
	case row.Insert:
		c.Inserts += n
	case row.Update:
		c.Updates += n
	default:
		c.Deletes += n
	}
}

// Transaction is a group of events that the server logged as one.
type Transaction struct {
	event.Start
	// Timed: the log states the commit time. Otherwise CommitTime is filled in from event times.
	Timed bool
	// Position is the offset of the first event, in the file that lies Earlier
	// files before this one. Only relay logs split a transaction between files.
	Position int64
	Earlier  int
	Status   Status
	// Undone lists, in order, the parts that ROLLBACK TO took back.
	Undone []undone

	// ServerID is that of the server where it began.
	ServerID  uint32
	ThreadID  uint32
	HasThread bool

	// The rest describes the events read so far.
	Events, Size, End int64
	StartTime         uint32
	XID               uint64
	HasXID            bool
	Compressed        bool
	// Counts and Tables are kept only by a cursor with Needs.Counts.
	Counts Counts
	Tables []TableName
}

// undone is the events numbered From to To within their transaction.
type undone struct {
	From mark
	To   int64
}

// mark is how far a transaction had come at some event.
type mark struct {
	Events int64
	Counts Counts
	Tables int
}

func (t *Transaction) mark() mark { return mark{t.Events, t.Counts, len(t.Tables)} }

// forget drops from the totals what came after a mark.
func (t *Transaction) forget(m mark) { t.Counts, t.Tables = m.Counts, t.Tables[:m.Tables] }

// undoneAt returns the undone part that holds the latest event.
func (t *Transaction) undoneAt() *undone {
	if len(t.Undone) == 0 {
		return nil
	}
	i := sort.Search(len(t.Undone), func(i int) bool { return t.Undone[i].To >= t.Events })
	if i == len(t.Undone) || t.Undone[i].From.Events > t.Events {
		return nil
	}
	return &t.Undone[i]
}

// outcome is what a reader cannot know at a transaction's first event. It is
// kept only where it differs from the plain case: committed, whole, at the time
// that the first event gives.
type outcome struct {
	Position   int64
	Status     Status
	CommitTime int64
	Undone     []undone
}

func (t *Transaction) settle(o *outcome) {
	t.Status, t.CommitTime, t.Undone = o.Status, o.CommitTime, o.Undone
}

// Micros turns an event's timestamp into Unix microseconds.
func Micros(timestamp uint32) int64 { return int64(timestamp) * 1e6 }
