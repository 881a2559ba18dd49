package past

import (
	"context"
	"errors"
	"slices"

	"github.com/binlogsql/binlogsql/decoder"
	"github.com/binlogsql/binlogsql/decoder/event"
	"github.com/binlogsql/binlogsql/decoder/value"
	"github.com/binlogsql/binlogsql/internal/live"
	"github.com/binlogsql/binlogsql/internal/scan"
	"github.com/binlogsql/binlogsql/internal/sqltype"
	"github.com/binlogsql/binlogsql/internal/vector"
)

// MySQL logs a transaction before it commits it, so without a lock nothing tells exactly where in the logs a snapshot
// stands. It has all that was committed before it was begun, and nothing past the logs' end after that. For the keys
// that changed in between, the logs overrule it.

// served is a table's rows on the source server.
type served struct {
	login    decoder.Login
	database *live.Database
	snapshot *live.Snapshot
	// slots and converts have one for each column.
	slots    []int
	converts []func(sqltype.Value) (sqltype.Value, bool)
	// conditions are sent to the server.
	conditions []scan.Condition
}

var errAltered = errors.New("the table was altered while it was being read: run the query again")

// fromServer begins a snapshot, which the caller must close if there is a route. It gives nil unless the view is towards the server.
func (q *question) fromServer(ctx context.Context, v *view) (_ *route, err error) {
	if v.end == nil {
		return nil, nil
	}
	// What already stands in the way is found before the server is troubled.
	r := &route{view: v, from: v.bound, to: v.end, backwards: true}
	if err := r.check(ctx); err != nil {
		return nil, err
	}
	name, s := v.life.Stages[v.life.StageAt(r.to.Step)].Name, &served{login: *q.listing.Login()}
	s.login.Database = name.Schema
	if s.database, err = live.Open(ctx, s.login); err != nil {
		return nil, refusal{err}
	}
	if s.snapshot, err = s.database.Snapshot(ctx, name.Table); err != nil {
		return nil, refusal{errors.Join(err, s.database.Close())}
	}
	if r, err = q.routeFrom(ctx, s, v.end.Place); err == nil && r.life.Stages[r.stageNear(r.to.Step)].Name != name {
		err = errAltered
	}
	if err != nil {
		s.close()
		return nil, err
	}
	return r, nil
}

func (s *served) close() {
	s.snapshot.Close()
	_ = s.database.Close() // It was only read.
}

// routeFrom lists the logs again, so that they reach past the snapshot. end is where they ended before it.
func (q question) routeFrom(ctx context.Context, s *served, end decoder.Place) (_ *route, err error) {
	if q.listing, err = q.Source.List(ctx, nil); err != nil {
		return nil, err
	}
	// MySQL starts a new log only once all that is in the old one has been committed.
	low, isExact := decoder.Place{File: end.File, Position: event.FirstOffset}, s.snapshot.File != ""
	if isExact {
		low = decoder.Place{File: s.snapshot.File, Position: s.snapshot.Position}
	} else if s.snapshot.GTIDs != "" {
		if low, _, err = q.listing.After(ctx, s.snapshot.GTIDs); err != nil {
			return nil, err
		}
	}
	high, err := q.listing.End(ctx)
	if err != nil {
		return nil, err
	}
	v, err := q.towards(ctx, "", low, high)
	if err != nil {
		return nil, err
	}
	r := &route{view: v, base: s, backwards: true}
	if r.settled, err = v.snapshot.BoundaryAt(low); err != nil {
		return nil, err
	}
	if r.to, err = v.snapshot.BoundaryAt(high); err != nil {
		return nil, err
	}
	if v.life == nil {
		return nil, errAltered
	}
	if err := r.settle(ctx, isExact); err != nil {
		return nil, err
	}
	return r, r.check(ctx)
}

// settle finds the route's ends. A statement on the table waits for all that changed it, and the snapshot waits for the statement.
func (r *route) settle(ctx context.Context, isExact bool) error {
	between, err := r.snapshot.Between(r.settled, r.to)
	if err != nil {
		return err
	}
	last, found, err := between.LastTruncation(ctx, r.life.IsCalled)
	if err != nil {
		return err
	}
	var marks []decoder.Place
	if found {
		marks = append(marks, last)
	}
	if s := r.life.Stages[r.stageNear(r.to.Step)]; s.From > r.settled.Step {
		marks = append(marks, r.endOf(s))
	}
	if isExact && (marks != nil || r.life.StageAt(r.to.Step) < 0) {
		return errAltered
	}
	for _, place := range marks {
		later, err := r.snapshot.BoundaryAt(place)
		if err != nil {
			return err
		}
		r.settled = slices.MaxFunc([]*decoder.Boundary{r.settled, later}, (*decoder.Boundary).Compare)
	}
	r.from = slices.MinFunc([]*decoder.Boundary{r.settled, r.bound}, (*decoder.Boundary).Compare)
	if isExact {
		r.to, r.backwards, r.settled = slices.MaxFunc([]*decoder.Boundary{r.settled, r.bound}, (*decoder.Boundary).Compare), r.from != r.settled, nil
	}
	return nil
}

func (s *served) String() string { return "the server " + s.login.String() }
func (s *served) readers() int   { return 1 }

func (s *served) bind(h *history, at *stage) error {
	described := s.snapshot.Columns()
	if !slices.EqualFunc(described, at.Columns, func(a scan.Column, b value.Column) bool { return a.Name == b.Name }) {
		return refusef("%s shows other columns of %s than the logs do: the account may not read them all, or the table has just been altered", s, at.Name)
	}
	s.slots, s.converts = at.slots, nil
	for i, c := range described {
		own := h.slots[at.slots[i]]
		convert := sqltype.Recast(c.Type, own.typ)
		if d := at.Shape.Columns[i].Definition; addressType(d) != "" {
			parse := parserOf(own.typ, d)
			convert = func(v sqltype.Value) (sqltype.Value, bool) { return parse([]byte(v.Text)) }
		}
		s.converts = append(s.converts, convert)
	}
	return nil
}

// narrow has the server send only the rows that a filter may keep.
func (s *served) narrow(filter keyFilter) {
	for _, alternatives := range filter {
		var condition scan.Condition
		for _, r := range alternatives {
			field := slices.Index(s.slots, r.slot)
			if field < 0 || s.converts[field] != nil || s.snapshot.Columns()[field].Type.Collation().ID != r.typ.Collation().ID {
				condition.Implies = nil
				break
			}
			ranges := slices.Clone(r.ranges)
			for i := range ranges {
				ranges[i].ExcludesLow, ranges[i].ExcludesHigh = false, false // The filter keeps the ends.
			}
			condition.Implies = append(condition.Implies, scan.Restriction{Field: field, Ranges: ranges})
		}
		s.conditions = append(s.conditions, condition)
	}
}

func (s *served) read(ctx context.Context, w *worker) error {
	request := scan.Request{Conditions: s.conditions}
	for i := range s.slots {
		request.Fields = append(request.Fields, scan.Field{Column: i})
	}
	opened, err := s.snapshot.Open(ctx, request)
	if err != nil {
		return err
	}
	defer opened.Close()
	reader, m := opened.NewReader(), w.baseImage()
	defer reader.Close()
	return reader.Read(ctx, 0, func(b *vector.Batch) error {
		columns, err := b.Columns(len(s.slots))
		if err == nil {
			err = w.turnTo(w.newPage(nil))
		}
		for i := 0; i < len(b.Rows) && err == nil; i++ {
			copy(m.values, m.stage.blank)
			for column, n := range s.slots {
				m.values[n] = recast(columns[column].Value(b.Rows[i]), s.converts[column])
			}
			var kept bool
			if kept, err = w.screen.keeps(m); kept {
				err = w.enter(w, m)
			}
		}
		return err
	})
}
