package decoder

import (
	"slices"
	"strings"
	"sync"

	"github.com/binlogsql/binlogsql/decoder/row"
	"github.com/binlogsql/binlogsql/internal/schema"
)

// sideEffect is something that a stream's rows did, or failed to do, and that the log does not show.
type sideEffect struct {
	// notice lacks its place and times.
	notice Notice
	// columns, if there are any, are those of which an update must change one.
	columns []int
}

// at places the notice at rows in a chunk.
func (e *sideEffect) at(c *Chunk, times Span) Notice {
	n := e.notice
	n.Place, n.Times, n.Commits = Place{File: c.File.Name}, times, c.Commits()
	return n
}

// sideEffects works them out once for each stream of a cursor.
type sideEffects map[*Stream][]sideEffect

func (known sideEffects) of(s *Stream) []sideEffect {
	effects, found := known[s]
	if !found {
		effects = s.sideEffects()
		known[s] = effects
	}
	return effects
}

func (s *Stream) sideEffects() []sideEffect {
	series, name := s.File.Series, s.Name()
	switch {
	case s.Flags.Has(row.FromNDB):
		if s.Kind != row.Insert || name == epochTable {
			return nil
		}
		n := Notice{Kind: Overwrites, Table: name}
		return []sideEffect{{notice: n.only(row.Insert)}, {notice: n.only(row.Update)}}
	case series.declared().blackhole && series.Timeline().Engine(s.step, name) == schema.Blackhole:
		return []sideEffect{{notice: Notice{Kind: Discarded, Table: name}.only(s.Kind)}}
	case series.declared().foreignKeys:
		return s.cascades()
	}
	return nil
}

// declared says which words any definition has that can be known. Without one, the DDL need not be replayed to look for it.
type declared struct{ foreignKeys, blackhole, memory bool }

func (s *Series) findDeclared() (d declared) {
	note := func(text string) {
		text = strings.ToUpper(text)
		d.foreignKeys = d.foreignKeys || strings.Contains(text, "REFERENCES")
		d.blackhole = d.blackhole || strings.Contains(text, "BLACKHOLE")
		d.memory = d.memory || strings.Contains(text, "MEMORY") || strings.Contains(text, "HEAP")
	}
	note(s.listed.Definitions)
	for i := range s.statements {
		note(s.statements[i].Text)
	}
	for _, dump := range []*schema.Dump{s.history.logs.before, s.history.logs.after} {
		if dump == nil {
			continue
		}
		for _, statements := range dump.Tables {
			for _, statement := range statements {
				note(statement.Text)
			}
		}
	}
	return d
}

// addSideEffects finds the notices that logged rows give rise to.
func (s *Snapshot) addSideEffects(found *findings) {
	cursor, known := s.NewCursor(Needs{Counts: true}), sideEffects{}
	defer cursor.Close()
	// Every row of a BLACKHOLE table is discarded, so each of its streams has one notice, from its first row to its last.
	discarded := map[*Stream]int{}
	for _, c := range s.Chunks() {
		if d := c.File.Series.declared(); !d.foreignKeys && !d.blackhole && !c.Flags.Has(row.FromNDB) {
			continue
		}
		var certain bool
		var possible []Notice
		cursor.Reset(c)
		cursor.AnyStream(func() bool {
			for _, effect := range known.of(cursor.Stream) {
				if effect.columns == nil {
					certain = true
				} else {
					possible = append(possible, effect.at(c, c.Times))
				}
			}
			return certain && !c.File.Series.declared().foreignKeys // Only those make an effect uncertain.
		})
		// A fault in the chunk is for the query that reads it to report.
		for certain && cursor.NextTally() {
			for _, effect := range known.of(cursor.Stream) {
				if effect.columns != nil {
					continue
				}
				n := effect.at(c, cursor.Tally().Times)
				if at, noted := discarded[cursor.Stream]; noted {
					first := &found.certain[at]
					first.Times, first.Commits, first.Count = first.Times.Union(n.Times), first.Commits.Union(n.Commits), first.Count+n.Count
					continue
				}
				if n.Kind == Discarded {
					discarded[cursor.Stream] = len(found.certain)
				}
				found.certain = append(found.certain, n)
			}
		}
		if possible != nil {
			found.suspects = append(found.suspects, suspect{possible, sync.OnceValue(func() []Notice { return s.confirm(c, possible) })})
		}
	}
}

// confirm reads a chunk for the updates that change the columns of a side effect.
// Where it cannot, all that are possible stand.
func (s *Snapshot) confirm(c *Chunk, possible []Notice) (notices []Notice) {
	cursor, known := s.NewCursor(Needs{}), sideEffects{}
	defer cursor.Close()
	var change row.Change
	noticeOf := map[*sideEffect]int{}
	for cursor.Reset(c); cursor.NextRows() && change.Err() == nil; {
		effects := known.of(cursor.Stream)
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
	if cursor.Err() != nil || change.Err() != nil {
		return possible
	}
	return notices
}
