package decoder

import (
	"context"
	"slices"
	"sync"

	"github.com/binlogsql/binlogsql/decoder/row"
)

// effectSearch finds the first side effect of each kind that concerns one reader. Messages do not count
// side effects, so it works out no more of a kind once it has one.
type effectSearch struct {
	snapshot *Snapshot
	concerns func(*Notice) bool
	found    *firstNotices
	cursor   *Cursor
	known    knownEffects
	// suspects are the chunks with updates whose side effects depend on the columns that they change.
	suspects []*Chunk
	// asked is the notice that concerns is given, so that none is allocated for each stream.
	asked Notice
}

func (s *Snapshot) addSideEffects(ctx context.Context, concerns func(*Notice) bool, found *firstNotices) error {
	search := effectSearch{snapshot: s, concerns: concerns, found: found, cursor: s.NewCursor(Needs{Counts: true}), known: knownEffects{}}
	defer search.cursor.Close()
	search.cursor.Watch(ctx)
	for _, f := range s.files {
		search.inFile(ctx, f)
	}
	confirmed := make([][]Notice, len(search.suspects))
	each(len(confirmed), s.logs.threads, func(i int) {
		if ctx.Err() == nil {
			confirmed[i] = s.confirmations()[search.suspects[i]]()
		}
	})
	for _, n := range slices.Concat(confirmed...) {
		if search.wants(n) {
			found.add(n)
		}
	}
	return context.Cause(ctx)
}

func (e *effectSearch) wants(n Notice) bool {
	e.asked = n
	return e.found[n.Kind] == nil && e.concerns(&e.asked)
}

func (e *effectSearch) inFile(ctx context.Context, f *File) {
	wantedAtAnyTime := func(n Notice) bool {
		n.Place, n.Times, n.Commits = Place{File: f.Name}, FullSpan, FullSpan
		return e.wants(n)
	}
	uses, declared := f.summary.Uses, f.Series.declared()
	for i := range f.chunks {
		c := &f.chunks[i]
		if !declared.foreignKeys && !declared.blackhole && !c.Flags.Has(row.FromNDB) {
			continue
		}
		if some, _ := e.snapshot.reach(c); !some {
			continue
		}
		// A chunk's tallies are read only if a stream that has begun by then may still give a notice.
		for ; len(uses) > 0 && uses[0].Chunk <= i && ctx.Err() == nil; uses = uses[1:] {
			if stream := f.streamOf(uses[0]); stream.step == c.step && len(stream.sideEffects(wantedAtAnyTime)) > 0 {
				e.inChunk(c, wantedAtAnyTime)
				break
			}
		}
	}
}

func (e *effectSearch) inChunk(c *Chunk, wantedAtAnyTime func(Notice) bool) {
	cursor := e.cursor
	// anyWanted tests the streams of the chunk, whether or not their rows were committed.
	anyWanted := func(dependsOnColumns bool) bool {
		return cursor.AnyStream(func() bool {
			return slices.ContainsFunc(e.known.of(cursor.Stream, wantedAtAnyTime), func(effect sideEffect) bool {
				return (effect.columns != nil) == dependsOnColumns && e.wants(effect.at(c, c.Times))
			})
		})
	}
	cursor.Reset(c)
	// A fault in the chunk is for the query that reads it to report.
	for certain := anyWanted(false); certain && cursor.NextTally(); {
		for _, effect := range e.known.of(cursor.Stream, wantedAtAnyTime) {
			if n := effect.at(c, cursor.Tally().Times); effect.columns == nil && e.wants(n) {
				e.found.add(n)
			}
		}
	}
	if c.File.Series.declared().foreignKeys && anyWanted(true) {
		e.suspects = append(e.suspects, c)
	}
}

// confirmations has, for each chunk, a function that calls confirm once for all queries on a snapshot.
type confirmations map[*Chunk]func() []Notice

func (s *Snapshot) newConfirmations() confirmations {
	all := confirmations{}
	for _, c := range s.Chunks() {
		all[c] = sync.OnceValue(func() []Notice { return s.confirm(c) })
	}
	return all
}

// confirm reads a chunk for the updates that change the columns of a side effect.
// If the chunk cannot be read, it gives every notice that its updates could cause.
func (s *Snapshot) confirm(c *Chunk) (notices []Notice) {
	cursor, known := s.NewCursor(Needs{}), knownEffects{}
	defer cursor.Close()
	cascades := func(n Notice) bool { return n.Kind == Cascade || n.Kind == KeyCascade }
	var change row.Change
	noticeOf := map[*sideEffect]int{}
	for cursor.Reset(c); cursor.NextRows() && change.Err() == nil; {
		effects := known.of(cursor.Stream, cascades)
		for i := range effects {
			effect := &effects[i]
			if effect.columns == nil || cursor.Status() != Committed {
				continue
			}
			changed := false
			for cursor.Changes(&change); !changed && change.Next(); {
				changed = slices.ContainsFunc(effect.columns, change.Changed)
			}
			at := Micros(cursor.Event().Timestamp)
			if n, found := noticeOf[effect]; changed && found {
				notices[n].Times.widen(at)
			} else if changed {
				noticeOf[effect], notices = len(notices), append(notices, effect.at(c, Span{at, at}))
			}
		}
	}
	if cursor.Err() == nil && change.Err() == nil {
		return notices
	}
	notices = nil
	cursor.AnyStream(func() bool {
		for _, effect := range known.of(cursor.Stream, cascades) {
			if effect.columns != nil {
				notices = append(notices, effect.at(c, c.Times))
			}
		}
		return false
	})
	return notices
}
