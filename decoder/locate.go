package decoder

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/binlogsql/binlogsql/decoder/event"
)

// Where a bound, a set of GTIDs or the base lies in one server's logs. None of these heeds the window.

// Locate gives the place between two transactions that a bound of ParseWindow stands for. A time stands for
// the start of the first transaction that commits then or later, and "now" for the end of the logs. It fails for a time
// that the logs do not cover.
func (l *Listing) Locate(ctx context.Context, text string, zone *time.Location) (Place, error) {
	b, err := parseBound(text, time.Now().In(zone))
	if err != nil {
		return Place{}, err
	}
	return l.placeOfBound(ctx, b)
}

var errSeveralServers = errors.New("the logs are of several servers, and have no common order: read one server's")

func (l *Listing) placeOfBound(ctx context.Context, b bound) (Place, error) {
	switch {
	case len(l.series) > 1:
		return Place{}, errSeveralServers
	case b == bound{} || b.isNow:
		return l.End(ctx)
	case b.gtid.Number != 0:
		return l.placeOf(ctx, &b.gtid)
	case b.place.File != "":
		return l.nextBoundary(ctx, b.place)
	}
	return l.placeOfTime(ctx, b.time)
}

// End is the place after the last whole transaction.
func (l *Listing) End(ctx context.Context) (Place, error) {
	f, err := l.fileOf(ctx, l.all[len(l.all)-1])
	if err != nil {
		return Place{}, err
	}
	if end := (Place{f.Name, f.summary.Whole}); f.Status() == Truncated && f.summary.Whole < f.summary.Size {
		return end, fmt.Errorf("%s is cut short: the last place that can be read is %s", f.Name, end)
	}
	return Place{f.Name, f.summary.Whole}, nil
}

// fileOf reads one log.
func (l *Listing) fileOf(ctx context.Context, log *Log) (*File, error) {
	own := wholeScope
	own.from, own.to = offset{log: log.index}, offset{log: log.index + 1}
	snapshot, err := l.showing(own).Read(ctx, Need{Logs: []*Log{log}})
	if snapshot == nil {
		return nil, err
	}
	return snapshot.fileAt(log.index), err
}

func (l *Listing) showing(s scope) *Listing { return &Listing{inventory: l.inventory, scope: s} }

// nextBoundary moves a place that lies inside a transaction to that transaction's end.
func (l *Listing) nextBoundary(ctx context.Context, place Place) (Place, error) {
	log, err := l.logOf(place)
	if err != nil {
		return place, err
	}
	// The place may well be the one before some damage.
	f, err := l.fileOf(ctx, log)
	if f == nil || err != nil && place.Position > f.summary.Whole {
		return place, err
	}
	if place.Position > f.summary.End {
		return place, fmt.Errorf("%s lies past the end of that file, which is at %d", place, f.summary.End)
	}
	rest := wholeScope
	rest.from, rest.to = offset{log.index, place.Position}, offset{log.index, f.summary.Whole}
	if next, found := f.Series.history.view(rest).firstTransaction(ctx, anyTransaction); found {
		return next, nil
	}
	return Place{f.Name, f.summary.Whole}, context.Cause(ctx)
}

func anyTransaction(*Cursor) bool { return true }

// takesEffect is false at an XA PREPARE, whose commit time is that of a later transaction.
func takesEffect(c *Cursor) bool {
	t := c.Transaction()
	return t.Status != Prepared && c.Chunk.File.earlier(t.Earlier).later[t.Position] == nil
}

func (l *Listing) placeOfTime(ctx context.Context, t time.Time) (Place, error) {
	later := wholeScope
	later.commits.Min = t.UnixMicro()
	place, found, err := l.showing(later).search(ctx, takesEffect)
	if !found && err == nil {
		place, err = l.End(ctx)
	}
	if err != nil {
		return place, err
	}
	log, _ := l.logOf(place) // It has just been read.
	f, _ := l.fileOf(ctx, log)
	if f == nil {
		return place, context.Cause(ctx)
	}
	times := NoSpan
	for _, c := range f.summary.Chunks {
		times = times.Union(c.Commits).Union(c.Loose)
	}
	const second = 1e6
	show := func(micros int64) string { return time.UnixMicro(micros).In(t.Location()).Format(time.DateTime) }
	switch at := t.UnixMicro(); {
	case !found && at > times.Max+second && f.Status() != InUse && !log.series.OnServer:
		return place, fmt.Errorf("the logs end at %s, with %s, and say nothing of %s: add the later ones, or write now for their end", show(times.Max), f.Name, show(at))
	case at < times.Min && !l.nothingIsMissingBefore(ctx, f):
		return place, fmt.Errorf("the logs do not cover %s: nothing leads up to %s, which begins at %s", show(at), f.Name, show(times.Min))
	}
	return place, nil
}

func (l *Listing) nothingIsMissingBefore(ctx context.Context, f *File) bool {
	if !f.follows() {
		return false
	}
	previous, err := l.fileOf(ctx, f.log.previous)
	return err == nil && previous.Status() != Truncated
}

// After gives the start of the first transaction whose GTID is not in a set, or else the end of the logs. exact tells
// that the set is all that came before that place, and has nothing more. It fails if the logs begin too late.
func (l *Listing) After(ctx context.Context, gtids string) (place Place, exact bool, _ error) {
	set, err := parseGTIDs(gtids)
	if err == nil {
		err = l.Place(ctx)
	}
	if err != nil {
		return place, false, err
	}
	var last *Log
	for _, log := range l.all {
		if log.opening.statesGTIDs && len(log.opening.executedBefore().Minus(set)) == 0 {
			last = log
		}
	}
	if last == nil {
		return place, false, fmt.Errorf("the logs begin later, with %s: add the earlier ones", l.all[0].Name)
	}
	f, err := l.fileOf(ctx, last)
	if err != nil {
		return place, false, err
	}
	own := wholeScope
	own.from, own.to = offset{log: last.index}, offset{last.index, f.summary.Whole}
	first := slices.IndexFunc(f.chunks, func(c Chunk) bool { return c.Anonymous || len(c.GTIDs.Minus(set)) > 0 })
	before, place := f.executedUpTo(f.summary.Whole), Place{f.Name, f.summary.Whole}
	if first >= 0 {
		own.from.position = f.chunks[first].Start
		before = f.executedUpTo(own.from.position)
		place, _ = f.Series.history.view(own).firstTransaction(ctx, func(c *Cursor) bool {
			g := &c.Transaction().GTID
			if set.Holds(g) && !before.Holds(g) {
				before = before.Union(event.GTIDSet{{Origin: g.Origin, First: g.Number, Last: g.Number}})
			}
			return !set.Holds(g)
		})
	}
	// A server that was set up from a dump has GTIDs that were never in its logs.
	lacking := set.Minus(before)
	logged := f.executedUpTo(f.summary.Whole).Union(l.all[len(l.all)-1].opening.executedBefore())
	return place, len(lacking) == 0 || first >= 0 && !slices.ContainsFunc(lacking, logged.Meets), context.Cause(ctx)
}

// BasePlace is where the dump of Options.Base stands. Its GTIDs count for more than its position, since they hold on
// every server of a replication.
func (l *Listing) BasePlace(ctx context.Context) (Place, error) {
	base := l.owner.base
	if base.GTIDs != "" {
		place, exact, err := l.After(ctx, base.GTIDs)
		if err == nil && !exact {
			err = fmt.Errorf("it has transactions that the logs do not have before %s: give the logs up to the dump", place)
		}
		if err != nil {
			return place, base.Fault(fmt.Errorf("the dump stands at %.200s, and %w", base.GTIDs, err))
		}
		return place, nil
	}
	recorded := Place{base.File, base.Position}
	place, err := l.nextBoundary(ctx, recorded)
	if err != nil {
		return place, base.Fault(fmt.Errorf("the logs must reach the dump's place: %w", err))
	}
	return place, nil
}

// locateGTIDs finds the step that follows the transactions of a set.
func (s *Series) locateGTIDs(gtids string) (step int, found bool) {
	set, err := parseGTIDs(gtids)
	if err != nil {
		return 0, false
	}
	for _, f := range s.files {
		if len(executed(f.summary.PreviousGTIDs).Minus(set)) > 0 {
			return s.holeBefore(f.log)
		}
		for _, c := range f.chunks {
			if c.Anonymous || len(c.GTIDs.Minus(set)) > 0 {
				return c.step, true
			}
		}
	}
	last := s.files[len(s.files)-1]
	if len(set.Minus(last.executedUpTo(last.summary.Whole))) == 0 {
		return last.stepAt(last.summary.Whole), true
	}
	return s.holeBefore(nil)
}

// holeBefore gives the step of the unread logs just before a log or, for nil, at the end.
func (s *Series) holeBefore(log *Log) (step int, found bool) {
	for _, h := range s.holes {
		if h.last.next == log {
			return h.step, true
		}
	}
	return 0, false
}

// Span lists the logs from the earliest of some places to the latest.
func (l *Listing) Span(places ...Place) ([]*Log, error) {
	indexes := NoSpan
	for _, place := range places {
		log, err := l.logOf(place)
		if err != nil {
			return nil, err
		}
		indexes.widen(int64(log.index))
	}
	return l.all[indexes.Min : indexes.Max+1], nil
}

// Login is that of the server whose logs these are. It is nil unless they end on a mysql:// source.
func (l *Listing) Login() *Login { return l.series[0].Login }
