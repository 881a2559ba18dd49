package decoder

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/binlogsql/binlogsql/decoder/event"
)

// StoredGTIDs is a set of GTIDs in a Mark. Its JSON is a list of ranges, each with its first GTID and its last number.
type StoredGTIDs event.GTIDSet

type storedRange struct {
	First string `json:"first"`
	Last  uint64 `json:"last"`
}

// MarshalJSON is that of json.Marshaler.
func (s StoredGTIDs) MarshalJSON() ([]byte, error) {
	ranges := make([]storedRange, len(s))
	for i, r := range s {
		ranges[i] = storedRange{gtidText(event.GTID{Origin: r.Origin, Number: r.First}), r.Last}
	}
	return json.Marshal(ranges)
}

// UnmarshalJSON is that of json.Unmarshaler.
func (s *StoredGTIDs) UnmarshalJSON(text []byte) error {
	var ranges []storedRange
	if err := json.Unmarshal(text, &ranges); err != nil {
		return err
	}
	var set event.GTIDSet
	for _, r := range ranges {
		first, ok := event.ParseGTID(r.First)
		if !ok || first.Number == 0 || r.Last < first.Number {
			return fmt.Errorf("%.80q to %d is no range of GTIDs", r.First, r.Last)
		}
		set = append(set, event.GTIDRange{Origin: first.Origin, First: first.Number, Last: r.Last})
	}
	*s = StoredGTIDs(set.Union(nil))
	return nil
}

func gtidText(g event.GTID) string {
	if g.Number == 0 {
		return ""
	}
	return string(g.Append(nil))
}

// executedUpTo has the GTIDs of all transactions before a chunk's start, or before the file's end. It is nil
// if the latest transaction that is known has none.
func (f *File) executedUpTo(position int64) event.GTIDSet {
	set, isEmpty := slices.Clone(f.summary.PreviousGTIDs), true
	for _, c := range f.summary.Chunks {
		if c.Start >= position {
			break
		}
		if c.Anonymous {
			return nil
		}
		set, isEmpty = append(set, c.GTIDs...), isEmpty && len(c.GTIDs) == 0
	}
	if isEmpty && f.previous != nil && f.previous.executedUpTo(f.previous.summary.Whole) == nil && f.previous.summary.hasTransactions() {
		return nil
	}
	return executed(set)
}

func (s *summary) hasTransactions() bool {
	return slices.ContainsFunc(s.Chunks, func(c *chunk) bool { return c.Census.Transactions > 0 })
}

// gtids gives those of Mark.GTIDs and Mark.Elsewhere.
func (p point) gtids() (all, elsewhere StoredGTIDs) {
	set := p.file.executedUpTo(p.position)
	if p.origin != nil && len(event.GTIDSet(p.origin.Elsewhere).Minus(set)) > 0 {
		elsewhere = p.origin.Elsewhere
	}
	if set == nil && elsewhere == nil || p.file.summary.Head.Relay {
		return nil, elsewhere
	}
	for _, xa := range p.prepared {
		if g, ok := event.ParseGTID(xa.GTID); ok {
			set = set.Minus(event.GTIDSet{{Origin: g.Origin, First: g.Number, Last: g.Number}})
		}
	}
	return StoredGTIDs(set.Union(event.GTIDSet(elsewhere))), elsewhere
}

// findByGTID moves a mark to logs that do not have its file: those of another server of the same replication, or those
// that are left after a purge. It gives the mark unchanged where its file is to be looked for as usual.
func (v *inventory) findByGTID(ctx context.Context, m Mark) (Mark, error) {
	last, err := v.openingOf(ctx, v.all[len(v.all)-1])
	if err != nil || last.head.Relay || len(m.GTIDs) == 0 || last.head.ServerID == 0 {
		return m, err
	}
	read, oldest := event.GTIDSet(m.GTIDs), v.all[0]
	isSameServer := last.head.ServerID == m.ServerID
	if isSameServer && (oldest.Number <= m.Number || m.Closed && oldest.Number == m.Number+1) {
		return m, nil
	}
	var start *Log
	var before event.GTIDSet
	for _, log := range slices.Backward(v.all) {
		o, err := v.openingOf(ctx, log)
		if err != nil {
			return m, err
		}
		if before = o.executedBefore(); o.statesGTIDs && len(before.Minus(read)) == 0 {
			start = log
			break
		}
	}
	switch {
	// After a reset, the same server gives the same GTIDs to other transactions.
	case isSameServer && (start == nil || len(read.Minus(before)) > 0):
		return m, nil
	case start == nil:
		return m, fmt.Errorf("the logs were read up to %s of the server with id %d. These are another server's, and it purged %.200s before that was read",
			m.Place(), m.ServerID, before.Minus(read))
	}
	moved := Mark{File: start.baseName(), Number: start.Number, Position: event.FirstOffset, atStart: true}
	moved.Since, moved.ServerID, moved.GTIDs, moved.Elsewhere = m.Since, m.ServerID, m.GTIDs, m.GTIDs
	first, err := v.openingOf(ctx, oldest)
	if err == nil {
		moved.Learned = m.Learned.before(first.executedBefore(), oldest.Number)
	}
	return moved, err
}

// before takes the lessons that come before a log with some GTIDs before it, and puts them in the log before that one.
func (l *Learned) before(gtids event.GTIDSet, log int) *Learned {
	if l == nil {
		return nil
	}
	kept := &Learned{FirstLog: log - 1, FollowsOthers: true}
	for _, lesson := range l.Lessons {
		if lesson.gtid.Number != 0 && !gtids.Holds(&lesson.gtid) {
			break
		}
		// The server's own definitions have no GTID. Only DDL on their near side shows that they are not the later.
		if lesson.gtid.Number != 0 || len(kept.Lessons) > 0 {
			lesson.log, lesson.from.Position = kept.FirstLog, int64(len(kept.Lessons)+1)
			kept.Lessons = append(kept.Lessons, lesson)
		}
	}
	return kept
}

// checkFailover fails unless the files from a moved mark on can be told apart from what was read before. It
// gives a warning if they lack some of that.
func (s *Snapshot) checkFailover(m *Mark) (warning string, _ error) {
	read, last := event.GTIDSet(m.GTIDs), s.files[len(s.files)-1]
	for f := last.Series.named(m.File); f != nil; f = f.next {
		if slices.ContainsFunc(f.summary.Chunks, func(c *chunk) bool { return c.Anonymous }) {
			return "", fmt.Errorf("these logs are not those that were read before, and %s has transactions without GTIDs, so there is no telling which are new", f.Name)
		}
	}
	own := last.executedUpTo(last.summary.Whole)
	if !slices.ContainsFunc(read, own.Meets) {
		return "", fmt.Errorf("these logs are not those that were read before, and have none of their GTIDs, %.200s: their server is not of the same replication", read)
	}
	if lacking := read.Minus(own); len(lacking) > 0 {
		warning = fmt.Sprintf("the server that is now followed lacks %.200s, which had already been read: it is behind, or the failover lost them", lacking)
	}
	return warning, nil
}
