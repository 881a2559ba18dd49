package replay

import (
	"cmp"
	"fmt"

	"github.com/binlogsql/binlogsql/decoder"
	"github.com/binlogsql/binlogsql/decoder/row"
	"github.com/binlogsql/binlogsql/engine/internal/apply"
)

// systemDatabase has a server's accounts and settings, which are its own.
const systemDatabase = "mysql"

// track is a unit of the reader's own lane.
type track struct {
	part  string
	group int
	// covered, if set, is how far an earlier run has come.
	covered *place
	// file, position and index are the unit's latest event in the reader's piece. file is nil if it has none.
	file     *decoder.File
	position int64
	index    uint32
}

// needs tells whether the lane has yet to apply the unit's part of an event. A nil track is another lane's.
func (t *track) needs(at place) bool {
	return t != nil && (t.covered == nil || at.compare(*t.covered) > 0)
}

// route is what a lane does with one stream's rows.
type route struct {
	// from and to are the units that they leave and enter.
	from, to *track
	moves    bool
	// isTrimmed: updates lose the columns that they did not change. mayRepeat: a delete may be logged twice.
	isTrimmed, mayRepeat bool
	// isRebuilt: for one of those reasons, no event is copied as it is.
	isRebuilt bool
	// mapping is set once a row is admitted.
	mapping *apply.Mapping
}

func (r *reader) routeOf(stream *decoder.Stream) *route {
	if known := r.routes[stream]; known != nil {
		return known
	}
	l := r.lane
	from, to := unitsOf(stream)
	route := &route{moves: from != to, isTrimmed: stream.Kind == row.Update && l.isPartial()}
	if to.table.Schema != apply.Database {
		route.from, route.to = r.trackOf(from), r.trackOf(to)
	}
	route.mayRepeat = stream.Kind == row.Delete && stream.Flags.Has(row.CascadesLogged) && l.ties.IsCircular(l.rewritten(to.table))
	route.isRebuilt = route.isTrimmed || route.mayRepeat
	r.routes[stream] = route
	return route
}

func (r *reader) trackOf(u unit) *track {
	seat := r.lane.seats[u]
	if r.tracks[u] == nil && seat.lane == r.lane.number {
		t := &track{part: u.part(), group: seat.group}
		if covered, found := r.lane.covered[t.part]; found {
			t.covered = &covered
		}
		r.tracks[u] = t
	}
	return r.tracks[u]
}

// admit decides whether the current event's selected rows are applied, and finds their way to the target.
func (r *reader) admit(route *route) (admitted bool, err error) {
	l, name := r.lane, r.Cursor.Stream.Name()
	if name.Schema == systemDatabase {
		l.mutex.Lock()
		defer l.mutex.Unlock()
		return false, l.warnOnce(l.Changes, name.String(), "the changes to "+name.String()+" are not replayed, since a server's system tables are its own")
	}
	if admitted, err = l.admit(r.Cursor.Transaction(), name); admitted && route.mapping == nil {
		route.mapping, err = l.mappingOf(apply.SourceOf(r.Cursor))
	}
	return admitted && err == nil, err
}

type mappingKey struct{ logged, known *row.Table }

func (g *segment) mappingOf(source apply.Source) (*apply.Mapping, error) {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	key := mappingKey{source.Logged, source.Known.Table}
	if known := g.mappings[key]; known != nil {
		return known, nil
	}
	m, err := g.target.Map(source, g.rewritten(decoder.TableName{Schema: source.Logged.Schema, Table: source.Logged.Name}))
	if err != nil {
		return nil, err
	}
	if len(m.Inputs) > 0 && g.isPartial() {
		m.WithoutEvents = cmp.Or(m.WithoutEvents, "with them this server keeps the logged generated cells, which may come from changes that are left out")
	}
	if trigger := m.Target.Trigger(row.Insert, row.Update, row.Delete); m.WithoutEvents != "" && trigger != "" {
		return nil, fmt.Errorf("%s, which SQL would fire, and rows events cannot be used: %s", trigger, m.WithoutEvents)
	}
	g.mappings[key] = m
	return m, nil
}
