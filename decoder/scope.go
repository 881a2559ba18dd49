package decoder

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"path/filepath"
	"slices"

	"github.com/binlogsql/binlogsql/decoder/event"
)

// scope is a Window in the terms of one listing. A transaction is in it if it commits within commits,
// starts at from or later and before to, and is admitted by gtids.
type scope struct {
	commits  Span
	from, to offset
	gtids    *gtidFilter
	// continues is that of the Window.
	continues bool
}

// offset is a position in the log with an index.
type offset struct {
	log      int
	position int64
}

var wholeScope = scope{commits: FullSpan, to: offset{log: math.MaxInt}}

func (o offset) compare(other offset) int {
	return cmp.Or(cmp.Compare(o.log, other.log), cmp.Compare(o.position, other.position))
}

// startsIn spans the positions in a log at which the scope's transactions can start.
func (s *scope) startsIn(log int) Span {
	if log < s.from.log || log > s.to.log || log == s.to.log && s.to.position <= event.FirstOffset {
		return NoSpan
	}
	starts := FullSpan
	if log == s.from.log && s.from.position > 0 {
		starts.Min = s.from.position
	}
	if log == s.to.log {
		starts.Max = s.to.position - 1
	}
	return starts
}

// narrowed shows what both the listing and a scope do. At most one of them may filter GTIDs.
func (l *Listing) narrowed(s scope) *Listing {
	if l.fixed != nil {
		return l.fixed.narrowed(s).Listing()
	}
	own := l.scope
	return &Listing{inventory: l.inventory, scope: scope{
		commits: own.commits.Intersect(s.commits), gtids: cmp.Or(own.gtids, s.gtids), continues: own.continues || s.continues,
		from: slices.MaxFunc([]offset{own.from, s.from}, offset.compare), to: slices.MinFunc([]offset{own.to, s.to}, offset.compare),
	}}
}

// Within returns the part of the listing that lies in a window too.
func (l *Listing) Within(ctx context.Context, w Window) (*Listing, error) {
	s := wholeScope
	s.gtids, s.continues = w.gtids, w.continues
	if !w.from.time.IsZero() {
		s.commits.Min = w.from.time.UnixMicro()
	}
	if !w.to.time.IsZero() {
		s.commits.Max = w.to.time.UnixMicro() - 1
	}
	from, err := l.locate(ctx, w.from, &s.from)
	if err != nil {
		return nil, err
	}
	to, err := l.locate(ctx, w.to, &s.to)
	if err != nil {
		return nil, err
	}
	if s.to.compare(s.from) < 0 {
		return nil, reversedError(from, to)
	}
	return l.narrowed(s), nil
}

// IsFixed tells whether every Read gives the same transactions, whatever the need.
func (l *Listing) IsFixed() bool { return l.fixed != nil }

// IsBoundedByTime tells whether the window is.
func (l *Listing) IsBoundedByTime() bool { return l.scope.commits != FullSpan }

// WithoutWindow returns the listing of the same logs that shows all of them.
func (l *Listing) WithoutWindow() *Listing {
	return &Listing{inventory: l.inventory, scope: wholeScope, fixed: l.fixed}
}

// locate sets at to a bound that is a place or a GTID, and returns it as a place.
func (l *Listing) locate(ctx context.Context, b bound, at *offset) (place Place, err error) {
	if place = b.place; b.gtid.Number != 0 {
		if place, err = l.placeOf(ctx, &b.gtid); err != nil {
			return place, err
		}
	}
	if place.File == "" {
		return place, nil
	}
	log, err := l.logOf(place)
	if err == nil {
		*at = offset{log.index, place.Position}
	}
	return place, err
}

// logOf takes a path to the file as well as its name.
func (v *inventory) logOf(place Place) (*Log, error) {
	if len(v.series) > 1 {
		return nil, severalServersError(place.String())
	}
	name := filepath.Base(place.File)
	for _, log := range v.all {
		if log.Name == place.File || log.baseName() == name {
			return log, nil
		}
	}
	first, last := v.all[0], v.all[len(v.all)-1]
	if oldest := first.baseName(); v.series[0].OnServer && stem(name) == stem(oldest) && cmp.Or(len(name)-len(oldest), cmp.Compare(name, oldest)) < 0 {
		return nil, fmt.Errorf("%s has been purged: the server's oldest log is %s", name, first.Name)
	}
	return nil, fmt.Errorf("%s: there is no such file among the logs, which run from %s to %s", place, first.Name, last.Name)
}

func severalServersError(bound string) error {
	return fmt.Errorf("%s says nothing of the other servers' logs: bound the window by time, or read one server's logs", bound)
}

// placeOf finds where a transaction starts. It reads the logs that may hold it, up to the one that does.
func (l *Listing) placeOf(ctx context.Context, g *event.GTID) (Place, error) {
	text := string(g.Append(nil))
	if len(l.series) > 1 {
		return Place{}, severalServersError("the GTID " + text)
	}
	only := wholeScope
	only.gtids = &gtidFilter{include: event.GTIDSet{{Origin: g.Origin, First: g.Number, Last: g.Number}}}
	place, found, err := l.showing(only).search(ctx, anyTransaction)
	if !found && err == nil {
		err = fmt.Errorf("no transaction has the GTID %s in the logs, which run from %s to %s", text, l.all[0].Name, l.all[len(l.all)-1].Name)
	}
	return place, err
}

// search finds the start of the window's first transaction that is wanted. It reads no log after that one's.
func (l *Listing) search(ctx context.Context, wanted func(*Cursor) bool) (start Place, found bool, _ error) {
	candidates, err := l.Reached(ctx)
	if err != nil {
		return start, false, err
	}
	for _, log := range candidates {
		// The transaction may well lie before the damage that a bound is given to avoid.
		snapshot, damage := l.Read(ctx, Need{Logs: []*Log{log}})
		if snapshot == nil {
			return start, false, damage
		}
		upTo := wholeScope
		upTo.to = offset{log: log.index + 1}
		if start, found = snapshot.narrowed(upTo).firstTransaction(ctx, wanted); found {
			return start, true, nil
		}
		if err := cmp.Or(context.Cause(ctx), snapshot.narrowed(upTo).damage()); err != nil {
			return start, false, err
		}
	}
	return start, false, nil
}

// firstTransaction is the start of the first that is wanted and can be read in the window.
func (s *Snapshot) firstTransaction(ctx context.Context, wanted func(*Cursor) bool) (start Place, found bool) {
	cursor := s.NewCursor(Needs{})
	defer cursor.Close()
	cursor.Watch(ctx)
	for _, c := range s.Chunks() {
		for cursor.Reset(c); cursor.NextEvent(); {
			if cursor.Transaction() != nil && wanted(cursor) {
				return cursor.TransactionID(), true
			}
		}
	}
	return Place{}, false
}
