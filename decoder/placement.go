package decoder

import (
	"context"
	"math"
	"slices"

	"github.com/binlogsql/binlogsql/decoder/event"
)

// placement bounds what a log can hold, by its own opening and those of the logs after it:
//
//	               first commit   GTIDs before it      so it can hold
//	binlog.000007  09:00          A:1-500              09:00 to 11:30, A:501-900
//	binlog.000008  11:30          A:1-900              11:30 and later, any GTID but A:1-900
//
// A bound is used only where the openings agree with each other. Relay logs have none: their
// transactions are another server's, and run on from one file into the next.
type placement struct {
	commits Span
	// No GTID of the log is in earlier. If bounded, each is in through.
	earlier, through event.GTIDSet
	bounded          bool
}

// Place reads the first events of each log, after which Log.Commits and Log.MayHoldGTID can be asked.
func (l *Listing) Place(ctx context.Context) error {
	l.mu.Lock()
	placed := l.placed
	l.mu.Unlock()
	if placed {
		return nil
	}
	if err := l.readOpenings(ctx, l.all); err != nil {
		return err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	for i := 0; i < len(l.series) && !l.placed; i++ {
		l.series[i].placeLogs()
	}
	l.placed = true
	return nil
}

func (s *listedSeries) placeLogs() {
	nextCommit := int64(math.MaxInt64)
	for _, log := range slices.Backward(s.logs) {
		o := log.opening
		log.place.commits = FullSpan
		if o.head.Relay {
			nextCommit = math.MaxInt64
			continue
		}
		log.placeByGTID()
		// Without commit times there are only statements' timestamps, which a session or a replica's
		// source can set to anything. And where the next log starts earlier, the clock was set back.
		switch first := o.first.CommitTime; {
		case first != 0 && first <= nextCommit:
			log.place.commits, nextCommit = Span{min(first, log.created()), nextCommit}, first
		case first != 0:
			nextCommit = first
		case !o.empty:
			nextCommit = math.MaxInt64
		}
	}
}

// created is the time of the events that come before the log's first transaction.
func (l *Log) created() int64 {
	const second = 1e6
	created := Micros(l.opening.head.Timestamp)
	if l.previous != nil && created+second <= l.previous.opening.first.CommitTime {
		return math.MaxInt64 // The session that rotated the log had set its timestamp.
	}
	return created
}

func (l *Log) placeByGTID() {
	o, p := l.opening, &l.place
	first := &o.first.GTID
	if earlier := o.executedBefore(); !earlier.Holds(first) {
		p.earlier = earlier
	}
	// A log that its server did not close can end in a transaction that no later log counts.
	if l.next == nil || !o.statesGTIDs || !l.next.opening.statesGTIDs || o.head.InUse {
		return
	}
	p.through = l.next.opening.executedBefore()
	p.bounded = (first.Number == 0 || p.through.Holds(first)) && len(o.executedBefore().Minus(p.through)) == 0
}

func (o *opening) executedBefore() event.GTIDSet { return executed(o.previousGTIDs) }

// executed gives a sorted set. MariaDB keeps only the last GTID of each origin, which stands for all up to it.
func executed(gtids event.GTIDSet) event.GTIDSet {
	set := slices.Clone(gtids)
	for i := range set {
		if set[i].MariaDB {
			set[i].First = 1
		}
	}
	return set.Union(nil)
}

// Commits bounds the commit times of the transactions that commit in the log, and the times of its other events.
func (l *Log) Commits() Span { return l.place.commits }

// MayHoldGTID is false if the log has no transaction with one of these GTIDs. The set must be compacted, and hold no GTID twice.
func (l *Log) MayHoldGTID(set event.GTIDSet) bool {
	later := set.Minus(l.place.earlier)
	return len(later) > 0 && (!l.place.bounded || slices.ContainsFunc(later, l.place.through.Meets))
}

// StatesCommitTimes is false for a log of MySQL before 8.0 or of MariaDB, unless it is empty. It takes Listing.Place.
func (l *Log) StatesCommitTimes() bool { return l.opening.empty || l.opening.first.CommitTime != 0 }
