package decoder

import (
	"slices"
	"strings"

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

// sideEffects gives those of the stream that are wanted. It asks about a notice before it replays DDL to
// establish it. wanted may be given one without a table, which stands for any table.
func (s *Stream) sideEffects(wanted func(Notice) bool) (effects []sideEffect) {
	series, name := s.File.Series, s.Name()
	discards := func() bool { return series.declared().blackhole && series.Timeline().Discards(s.step, name) }
	unwanted := func(e sideEffect) bool { return !wanted(e.notice) }
	switch discarded := (Notice{Kind: Discarded, Table: name}).only(s.Kind); {
	case s.Flags.Has(row.FromNDB):
		if s.Kind != row.Insert || name == epochTable {
			return nil
		}
		n := Notice{Kind: Overwrites, Table: name}
		return slices.DeleteFunc([]sideEffect{{notice: n.only(row.Insert)}, {notice: n.only(row.Update)}}, unwanted)
	case series.declared().blackhole && wanted(discarded) && discards():
		return []sideEffect{{notice: discarded}}
	case series.declared().foreignKeys && (wanted(Notice{Kind: Cascade}) || s.Kind == row.Update && wanted(Notice{Kind: KeyCascade})):
		if effects = slices.DeleteFunc(s.cascades(), unwanted); len(effects) > 0 && !discards() {
			return effects
		}
	}
	return nil
}

// knownEffects works out side effects once for each stream of a cursor.
type knownEffects map[*Stream][]sideEffect

func (known knownEffects) of(s *Stream, wanted func(Notice) bool) []sideEffect {
	effects, found := known[s]
	if !found {
		effects = s.sideEffects(wanted)
		known[s] = effects
	}
	return effects
}

// declared says which features the logged DDL or a dump mentions. The DDL is not replayed to look for the others.
type declared struct{ foreignKeys, blackhole, memory bool }

func (s *Series) findDeclared() (d declared) {
	note := func(text string) {
		text = strings.ToUpper(text)
		d.foreignKeys = d.foreignKeys || strings.Contains(text, "REFERENCES")
		d.blackhole = d.blackhole || strings.Contains(text, "BLACKHOLE")
		d.memory = d.memory || strings.Contains(text, "MEMORY") || strings.Contains(text, "HEAP")
	}
	note(s.listed.Definitions)
	for _, earlier := range s.earlierTables {
		note(earlier.text)
	}
	for i := range s.statements {
		note(s.statements[i].Text)
	}
	for _, dump := range []*schema.Dump{s.history.logs.before, s.history.logs.after, s.history.logs.baseDump()} {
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

// HasForeignKeys is false if neither the logged DDL nor a dump mentions one. It replays no DDL.
func (s *Series) HasForeignKeys() bool { return s.declared().foreignKeys }
