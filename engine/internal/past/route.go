package past

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/binlogsql/binlogsql/decoder"
	"github.com/binlogsql/binlogsql/decoder/event"
	"github.com/binlogsql/binlogsql/internal/schema"
	"github.com/binlogsql/binlogsql/internal/schema/ddl"
)

// route is the transactions that lie between a table's base and the bound.
type route struct {
	*view
	span *decoder.Snapshot
	// from and to are the span's ends. The bound is one of them, unless the route has a settled.
	from, to *decoder.Boundary
	// base is nil where the table is empty at from.
	base base
	// backwards tells that the base stands at to.
	backwards bool
	// settled is set where the base stands at some unknown place between it and to.
	settled *decoder.Boundary
	// open tells that there is no base, so that only the rows in the logs are known.
	open bool
}

// base is a table's rows at one moment.
type base interface {
	// bind prepares to give the rows as those of a stage. It notes the columns that it lacks.
	bind(h *history, s *stage) error
	// read gives some of the rows. Up to readers calls run at once, and together give them all.
	read(ctx context.Context, w *worker) error
	readers() int
	// close ends any reading that is under way. A dump can then be read again.
	close()
	String() string
}

// answer calls try with one route after another, until one does not end in a refusal. Forwards comes first, since
// less is lost that way.
func (q *question) answer(ctx context.Context, try func(*route) error) error {
	var refused []error
	for _, read := range q.views() {
		v, err := read(ctx)
		if err != nil {
			return err
		}
		if v == nil || v.life == nil {
			continue
		}
		for _, find := range []func(context.Context, *view) (*route, error){forwards, backFromDump, q.fromServer} {
			r, err := find(ctx, v)
			if r == nil && err == nil {
				continue
			}
			if err == nil {
				err = try(r)
			}
			if r != nil && r.base != nil {
				r.base.close()
			}
			if !errors.As(err, new(refusal)) {
				return err
			}
			if !slices.ContainsFunc(refused, func(known error) bool { return known.Error() == err.Error() }) {
				refused = append(refused, err)
			}
		}
	}
	switch len(refused) {
	case 0:
		return errors.New("its CREATE TABLE is not in these logs, so its rows need a base: a dump as --base, or its server as the source")
	case 1:
		return refused[0]
	}
	return fmt.Errorf("%w. Another base does not do either: %w", refused[0], refused[1])
}

func forwards(ctx context.Context, v *view) (*route, error) {
	r, err := v.forwards(ctx, v.life)
	if r == nil && err == nil {
		err = v.checkGaps(ctx)
	}
	return r, err
}

// checkGaps names what parts the dump from the bound for all tables. After a gap, a table is not known to be the dump's.
func (v *view) checkGaps(ctx context.Context) error {
	if v.dump == nil {
		return nil
	}
	ends := []*decoder.Boundary{v.dump, v.bound}
	slices.SortFunc(ends, (*decoder.Boundary).Compare)
	span, err := v.snapshot.Between(ends[0], ends[1])
	if err != nil {
		return err
	}
	return checkNotices(ctx, span, func(n *decoder.Notice) bool { return n.Table.Table == "" })
}

func checkNotices(ctx context.Context, span *decoder.Snapshot, concerns func(*decoder.Notice) bool) error {
	notices, err := span.Notices(ctx, concerns)
	if err == nil && len(notices) > 0 {
		return refusef("%s; it takes a base on the bound's side of that", notices[0].Message())
	}
	return err
}

// forwards starts from the latest of the table's CREATE, the dump and a TRUNCATE. It gives nil if the view has none of them.
func (v *view) forwards(ctx context.Context, life *schema.Life) (_ *route, err error) {
	own := *v
	own.life = life
	r := &route{view: &own, to: v.bound}
	if place, found := v.snapshot.BeforeStep(life.Stages[0].From); found && life.Created {
		if r.from, err = v.snapshot.BoundaryAt(place); err != nil {
			return nil, err
		}
	}
	var undumped error
	if v.dump != nil && v.dump.Compare(v.bound) <= 0 && life.StageAt(v.dump.Step) >= 0 {
		var b base
		if b, undumped = r.dumped(); undumped == nil {
			r.from, r.base = v.dump, b
		}
	}
	earliest := r.from
	if earliest == nil {
		if earliest, err = v.snapshot.BoundaryAt(decoder.Place{File: v.snapshot.Files()[0].Name, Position: event.FirstOffset}); err != nil {
			return nil, err
		}
	}
	r.span, _ = v.snapshot.Between(earliest, r.to) // Damage before a TRUNCATE does no harm.
	after, truncated, err := r.span.LastTruncation(ctx, life.IsCalled)
	if truncated && err == nil {
		r.base = nil
		r.from, err = v.snapshot.BoundaryAt(after)
	}
	if err != nil || r.from == nil {
		return nil, cmp.Or(err, undumped)
	}
	return r, r.check(ctx)
}

// backFromDump gives nil unless the dump stands after the bound.
func backFromDump(ctx context.Context, v *view) (_ *route, err error) {
	if v.dump == nil || v.dump.Compare(v.bound) <= 0 {
		return nil, nil
	}
	r := &route{view: v, from: v.bound, to: v.dump, backwards: true}
	if err := r.check(ctx); err != nil {
		return nil, err
	}
	r.base, err = r.dumped()
	return r, err
}

// check finds the span, and refuses one in which the table changed in a way that cannot be followed.
func (r *route) check(ctx context.Context) (err error) {
	if r.span, err = r.snapshot.Between(r.from, r.to); err != nil {
		return err
	}
	if err := checkNotices(ctx, r.span, r.isConcernedBy); err != nil {
		return err
	}
	if r.backwards {
		if err := r.checkBackwards(ctx); err != nil {
			return err
		}
	}
	first, last := r.stages()
	for i, s := range r.life.Stages[first : last+1] {
		if i > 0 && changesRowsUnseen(s.Change) {
			return refusef("the ALTER TABLE that ends at %s changes rows that are not logged; it takes a base on the bound's side of that", r.endOf(s))
		}
	}
	return nil
}

func changesRowsUnseen(c *ddl.Change) bool {
	action := c.Partitions.Action
	return action == ddl.Exchange || action == ddl.Attach || action == ddl.Detach || c.SwapsTablespace || c.Partitions.Error != nil
}

// isConcernedBy leaves out the notices of what is followed here.
func (r *route) isConcernedBy(n *decoder.Notice) bool {
	switch {
	case n.Kind == decoder.RowsRemoved, n.Kind == decoder.Cascade, n.Kind == decoder.KeyCascade:
		return false
	case n.Table.Table == "":
		return true
	case n.Step > 0:
		return r.life.IsCalled(n.Step, n.Table)
	}
	first, last := r.stages()
	return slices.ContainsFunc(r.life.Stages[first:last+1], func(s *schema.Stage) bool { return s.Name == n.Table })
}

func (r *route) checkBackwards(ctx context.Context) error {
	if r.life.StageAt(r.to.Step) < 0 {
		end, _ := r.snapshot.Series()[0].StepStart(r.life.End)
		return refusef("the table is gone at %s, and its rows with it; %s", end.Place, earlierBase)
	}
	after, truncated, err := r.span.LastTruncation(ctx, r.life.IsCalled)
	if truncated && err == nil {
		return refusef("the TRUNCATE that ends at %s removed rows that are not logged; %s", after, earlierBase)
	}
	first, last := r.stages()
	mayCascade := slices.ContainsFunc(r.span.Chunks(), func(c *decoder.Chunk) bool { return c.MayCascade || c.Format.MariaDB })
	for _, s := range r.life.Stages[first+1 : last+1] {
		if len(s.Change.DropForeignKeys) > 0 && mayCascade {
			return refusef("the ALTER TABLE that ends at %s drops a constraint, through which rows may have changed unlogged; %s", r.endOf(s), earlierBase)
		}
	}
	return err
}

// steps spans those of the timeline that the route passes.
func (r *route) steps() (first, last int) {
	if r.from != nil {
		return r.from.Step, r.to.Step
	}
	chunks := r.span.Chunks()
	return chunks[0].Step(), chunks[len(chunks)-1].Step()
}

// stages spans the indexes of the table's stages on the route.
func (r *route) stages() (first, last int) {
	from, to := r.steps()
	return r.stageNear(from), r.stageNear(to)
}

// stageNear is the stage at a step or, outside the table's life, its first or its last.
func (r *route) stageNear(step int) int { return max(r.life.StageAt(min(step, r.life.End-1)), 0) }

// endOf is the place after the statement that made a stage.
func (r *route) endOf(s *schema.Stage) decoder.Place {
	start, _ := r.snapshot.Series()[0].StepStart(s.From)
	return start.Place
}

// has tells whether the span has the transaction that starts at an offset.
func (r *route) has(transaction decoder.Offset) bool {
	return r.from == nil || r.to.Follows(transaction) && !r.from.Follows(transaction)
}
