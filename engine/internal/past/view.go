package past

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/binlogsql/binlogsql/decoder"
	"github.com/binlogsql/binlogsql/internal/schema"
)

// question is a table at a bound.
type question struct {
	Logs
	listing *decoder.Listing
	name    schema.Name
	bound   decoder.Place
}

func (l Logs) ask(ctx context.Context, name schema.Name, bound string, zone *time.Location) (*question, error) {
	ctx, statement := l.Catalog.Begin(ctx)
	listing, err := statement.Listing(ctx)
	if err != nil {
		return nil, err
	}
	if listing.IsFixed() {
		return nil, errors.New("it cannot be used on changes as they arrive")
	}
	place, err := listing.Locate(ctx, bound, zone)
	return &question{l, listing, name, place}, err
}

// view is some logs around the bound, and what they show of the table.
type view struct {
	Logs
	snapshot *decoder.Snapshot
	bound    *decoder.Boundary
	// dump is set in a view towards the dump, and is where that stands. end is set in one towards the server, and is where its logs end.
	dump, end *decoder.Boundary
	// life is nil if the view shows no such table at the bound.
	life *schema.Life
}

// towards reads the logs between the bound and some other places.
func (q *question) towards(ctx context.Context, reason string, others ...decoder.Place) (*view, error) {
	logs, err := q.listing.Span(append(others, q.bound)...)
	if err != nil {
		return nil, err
	}
	return q.read(ctx, decoder.Need{Logs: logs, Reason: reason})
}

// read leaves damage for the route that crosses it to report.
func (q *question) read(ctx context.Context, need decoder.Need) (*view, error) {
	snapshot, err := q.listing.WithoutWindow().Read(ctx, need)
	if snapshot == nil {
		return nil, err
	}
	return q.viewOf(snapshot)
}

func (q *question) viewOf(snapshot *decoder.Snapshot) (*view, error) {
	bound, err := snapshot.BoundaryAt(q.bound)
	if err != nil {
		return nil, err
	}
	return &view{Logs: q.Logs, snapshot: snapshot, bound: bound, life: timelineOf(snapshot).LifeOf(bound.Step, q.name)}, nil
}

func timelineOf(snapshot *decoder.Snapshot) *schema.Timeline { return snapshot.Series()[0].Timeline() }

// towardsDump gives nil without --base.
func (q *question) towardsDump(ctx context.Context) (*view, error) {
	if q.Source.Base() == nil {
		return nil, nil
	}
	place, err := q.listing.BasePlace(ctx)
	if err != nil {
		return nil, err
	}
	v, err := q.towards(ctx, "they lie between the dump and the bound; a nearer dump would spare some", place)
	if err == nil {
		v.dump, err = v.snapshot.BoundaryAt(place)
	}
	return v, err
}

// towardsServer gives nil unless the source is a server.
func (q *question) towardsServer(ctx context.Context) (*view, error) {
	if q.listing.Login() == nil {
		return nil, nil
	}
	end, err := q.listing.End(ctx)
	if err != nil {
		return nil, err
	}
	v, err := q.towards(ctx, "the server's rows are taken back through all of them; a dump made nearer to the bound, as --base, would spare some", end)
	if err == nil {
		v.end, err = v.snapshot.BoundaryAt(end)
	}
	return v, err
}

// towardsCreation reads back from the bound until it finds the table's CREATE. A table with foreign keys takes all
// the earlier logs, for its parents.
func (q *question) towardsCreation(ctx context.Context) (*view, error) {
	logs, err := q.listing.Span(q.bound)
	if err != nil {
		return nil, err
	}
	return q.read(ctx, decoder.Need{Logs: logs, Lacks: func(snapshot *decoder.Snapshot) *decoder.Shortfall {
		v, err := q.viewOf(snapshot)
		if err != nil || v.life != nil && v.life.Created && !mayCascadeInto(v.life) {
			return nil
		}
		return snapshot.LacksLogsBefore(logs[0], "the rows of "+q.name.String()+" are followed from its CREATE TABLE; a dump, as --base, would spare that")
	}})
}

func mayCascadeInto(life *schema.Life) bool {
	return slices.ContainsFunc(life.Stages, func(s *schema.Stage) bool {
		return slices.ContainsFunc(life.Timeline.ForeignKeys(s.From, s.Name), schema.ForeignKey.Cascades)
	})
}

// views lists the ways to a base, in the order in which they are tried.
func (q *question) views() []func(context.Context) (*view, error) {
	return []func(context.Context) (*view, error){q.towardsDump, q.towardsServer, q.towardsCreation}
}

// Definition is a table at a bound.
type Definition struct {
	*schema.Stage
	ForeignKeys []schema.ForeignKey
	// Bound is the place that the bound stands for.
	Bound decoder.Place
}

// Define tells what a table was like at a bound.
func (l Logs) Define(ctx context.Context, name schema.Name, bound string, zone *time.Location) (*Definition, error) {
	q, err := l.ask(ctx, name, bound, zone)
	if err != nil {
		return nil, err
	}
	return q.define(ctx)
}

func (q *question) define(ctx context.Context) (*Definition, error) {
	var unknown error
	for _, read := range q.views() {
		v, err := read(ctx)
		if err != nil {
			return nil, err
		}
		if v != nil && v.life == nil && timelineOf(v.snapshot).Absent(v.bound.Step, q.name) {
			return nil, fmt.Errorf("%w at %s", ErrNoTable, q.bound)
		}
		if v == nil {
			continue
		}
		if unknown = cmp.Or(unknown, v.checkGaps(ctx)); v.life == nil {
			continue
		}
		shareTypes(v.life)
		stage := v.life.Stages[v.life.StageAt(v.bound.Step)]
		why := checkDefinition(stage)
		if why == nil {
			return &Definition{stage, v.life.Timeline.ForeignKeys(v.bound.Step, stage.Name), q.bound}, nil
		}
		unknown = cmp.Or(unknown, why)
	}
	if unknown != nil {
		return nil, unknown
	}
	return nil, fmt.Errorf("%w that the logs or a base show at %s: name it as database.table, by the name that it had then", ErrNoTable, q.bound)
}

// ErrNoTable is in the error for a table that was not there at the bound.
var ErrNoTable = errors.New("there is no such table")

// earlierBase is what works wherever nothing else does.
const earlierBase = "it takes a dump from before the bound, as --base, or the logs back to the table's CREATE TABLE"
