package window

import (
	"slices"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/binlogsql/binlogsql/engine/internal/aggregate"
	"github.com/binlogsql/binlogsql/engine/internal/operator/tuple"
	"github.com/binlogsql/binlogsql/internal/budget"
)

// smallFrame is the most rows that are folded afresh for each row. That rounds
// floating-point sums as MySQL does, and costs less than sliding.
const smallFrame = 64

func aggregated(ctx *sql.Context, call *aggregate.Call) (filler, error) {
	frameOf, err := newFrame(ctx, call.Window())
	if err != nil {
		return nil, err
	}
	f, err := aggregate.Compile(ctx, call)
	return func(ctx *sql.Context, p *partition) error {
		s := slider{f: f, rows: p.entries, back: f.NewState()}
		defer s.work.Release(ctx)
		var result any
		previous := span{-1, -1}
		return p.each(ctx, func(row int) (any, error) {
			frame, err := frameOf(p, row)
			if err == nil && frame != previous {
				previous = frame
				result, err = s.moveTo(ctx, frame)
			}
			return result, err
		})
	}, err
}

// slider is an aggregate over a frame whose edges only move forward. States
// cannot forget rows, so the frame is held in two parts: the back is one state
// that takes in new rows, and the front has a state for each of its suffixes.
// When the front is used up, the back becomes the front. A row is folded twice at most.
type slider struct {
	f     *aggregate.Function
	rows  []*entry
	work  aggregate.Workspace
	watch tuple.Watch

	front    []aggregate.State // the last is of the longest suffix
	back     aggregate.State
	backRows span
}

func (s *slider) moveTo(ctx *sql.Context, frame span) (any, error) {
	// An edge can step back, where a month is added to dates of unequal times.
	if frame.start > s.backRows.start || frame.end < s.backRows.end || s.backRows.start-frame.start > len(s.front) {
		s.work.Release(ctx)
		s.front, s.back, s.backRows = s.front[:0], s.f.NewState(), span{frame.start, frame.start}
		// An ordered function's states grow with their rows, so suffixes would be quadratic.
		if frame.end-frame.start > smallFrame && !s.f.Ordered {
			if err := s.fillFront(ctx, frame); err != nil {
				return nil, err
			}
		}
	}
	for ; s.backRows.end < frame.end; s.backRows.end++ {
		if err := s.fold(ctx, s.back, s.backRows.end); err != nil {
			return nil, err
		}
	}
	if frame.start == s.backRows.start {
		return s.back.Result(ctx)
	}
	whole := s.f.NewState()
	for _, part := range []aggregate.State{s.front[s.backRows.start-frame.start-1], s.back} {
		if err := whole.Merge(ctx, &s.work, part); err != nil {
			return nil, err
		}
	}
	return whole.Result(ctx)
}

func (s *slider) fold(ctx *sql.Context, state aggregate.State, row int) error {
	if err := s.watch.Check(ctx); err != nil {
		return err
	}
	return s.f.Fold(ctx, &s.work, state, s.rows[row].in, 1)
}

func (s *slider) fillFront(ctx *sql.Context, frame span) error {
	s.front, s.backRows = slices.Grow(s.front, frame.end-frame.start), span{frame.end, frame.end}
	for row := frame.end - 1; row >= frame.start; row-- {
		suffix := s.f.NewState()
		err := s.fold(ctx, suffix, row)
		if err == nil && len(s.front) > 0 {
			err = suffix.Merge(ctx, &s.work, s.front[len(s.front)-1])
		}
		if err == nil {
			err = s.work.Add(ctx, budget.MapEntry)
		}
		if s.front = append(s.front, suffix); err != nil {
			return err
		}
	}
	return nil
}
