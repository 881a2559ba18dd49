package replay

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"sync"

	"github.com/binlogsql/binlogsql/decoder"
	"github.com/binlogsql/binlogsql/engine/internal/feed"
)

// step is one of the feed's, on its way to the target.
type step struct {
	*run
	*feed.Changes
	// departing lists the moves whose way out of a partition is selected. It is nil if Selected tells that too.
	departing *feed.List
	// until is the Until of its marks.
	until string
	// covered has the places of the marks that an earlier run has left, by their parts.
	covered map[string]place
	// from is the start of the next segment, and ahead the chunks from that one's first on.
	from  decoder.Offset
	ahead []*decoder.Chunk
	// wrote tells that anything has been applied, and isFinished that the step's checkpoint has been stored.
	wrote, isFinished bool
	// mutex guards the target's own session, and the job, while lanes run.
	mutex sync.Mutex
}

// place is a rows event, by its first row, or a statement.
type place struct {
	offset decoder.Offset
	index  uint32
}

func (p place) compare(other place) int {
	return cmp.Or(p.offset.Compare(other.offset), cmp.Compare(p.index, other.index))
}

func (r *run) applyStep(ctx context.Context, changes *feed.Changes) (err error) {
	r.feed.PassingOn()
	s := &step{run: r, Changes: changes, ahead: changes.Snapshot.Chunks()}
	if err := s.checkLogs(ctx); err != nil {
		return err
	}
	if err := s.findMarks(); err != nil {
		return err
	}
	if s.departing, err = s.selectDepartures(ctx); err != nil {
		return err
	}
	if s.departing != nil {
		defer s.departing.Close()
	}
	if err := s.applyStatements(ctx); err != nil {
		return err
	}
	if err := s.applySegment(ctx, nil); err != nil {
		return err
	}
	// A follower that stored every step would keep a target busy that writes the logs itself. It stores one in each file, which may be purged.
	if c := r.checkpoint; !s.isFinished && (s.wrote || len(c.marks) > 0 || !r.Follow || !c.hasFile(s.Until[0].File)) {
		if err := r.target.Begin(); err != nil {
			return err
		}
		if err := c.commit(r.target.Writer, c.finishing(s.Until)); err != nil {
			return err
		}
		s.isFinished = true
	}
	if s.isFinished {
		r.checkpoint.finished(s.Until)
	}
	r.checkpoint.reached, r.Reached = s.Until, placeOf(s.Until).String()
	return nil
}

// checkLogs refuses a step that lacks changes, or has them twice. Logs that end in a crash are what a recovery has.
func (s *step) checkLogs(ctx context.Context) error {
	breaks := []decoder.NoticeKind{decoder.Gap, decoder.Cut, decoder.Partial, decoder.Headless, decoder.Incident, decoder.Repeated, decoder.Overwrites}
	notices, err := s.Snapshot.Notices(ctx, func(n *decoder.Notice) bool { return slices.Contains(breaks, n.Kind) })
	all := s.Listing().All()
	for i := 0; i < len(notices) && err == nil; i++ {
		if n := &notices[i]; n.Kind == decoder.Cut && n.Place.File == all[len(all)-1].Name && n.Count == 1 {
			err = s.Statement.Warn(n.Message())
		} else {
			err = errors.New(n.Message() + "; replay stops rather than pass over that: --to can end before it, or --from with a new --checkpoint begin after it")
		}
	}
	return err
}

// findMarks places the marks of an earlier run in this step. It is that run's own, or else cut short by a new --to.
func (s *step) findMarks() error {
	s.covered = map[string]place{}
	files, until := s.Snapshot.Files(), placeOf(s.Until)
	offsetOf := func(name string, position int64) (decoder.Offset, bool) {
		i := slices.IndexFunc(files, func(f *decoder.File) bool { return path.Base(f.Name) == name })
		if i < 0 {
			return decoder.Offset{}, false
		}
		return files[i].Offset(position), true
	}
	end, _ := offsetOf(until.File, until.Position)
	s.until = until.String()
	for part, m := range s.checkpoint.marks {
		offset, found := offsetOf(m.File, m.Position)
		isLater := !found || offset.Compare(end) >= 0 && m.Outcome != refused
		if m.Until != s.until && (isLater || len(s.Until[0].Prepared) > 0) {
			return fmt.Errorf("an earlier run was stopped on its way to %s, and the target may have changes from after %s: go on as far as that, or restore the target", m.Until, until)
		}
		s.covered[part] = place{offset, m.Index}
	}
	return nil
}

// markAt is for an event of this step.
func (s *step) markAt(file *decoder.File, position int64, index uint32) mark {
	return mark{File: path.Base(file.Name), Position: position, Index: index, Until: s.until}
}

// applyStatements applies the step as far as its last statement.
func (s *step) applyStatements(ctx context.Context) error {
	cursor := s.Snapshot.NewCursor(decoder.Needs{})
	defer cursor.Close()
	cursor.Watch(ctx)
	latest, isResumed := s.covered[statementPart]
	if isResumed {
		s.passTo(latest.offset)
	}
	for _, c := range s.ahead {
		for cursor.Reset(c); cursor.NextStatement(); {
			var earlier mark
			if isResumed && cursor.Offset() == latest.offset {
				earlier = s.checkpoint.marks[statementPart]
			}
			if cursor.Offset().Compare(s.from) < 0 || earlier.Outcome == done {
				continue
			}
			if err := s.applyStatement(ctx, cursor, earlier); err != nil {
				return err
			}
		}
		if err := cursor.Err(); err != nil {
			return err
		}
	}
	return nil
}

// passTo moves the start of the next segment.
func (s *step) passTo(offset decoder.Offset) {
	for s.from = offset; len(s.ahead) > 0 && s.ahead[0].File.Offset(s.ahead[0].End).Compare(offset) <= 0; {
		s.ahead = s.ahead[1:]
	}
}
