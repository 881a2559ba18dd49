package logtable

import (
	"context"
	"reflect"
	"slices"

	"github.com/binlogsql/binlogsql/decoder"
	"github.com/binlogsql/binlogsql/decoder/row"
	"github.com/binlogsql/binlogsql/internal/scan"
	"github.com/binlogsql/binlogsql/internal/schema"
)

// A typed table has the columns of every definition under which the query can meet its rows. Where all
// logs are read, that is taken to be all of its definitions. Otherwise it is those in the window.
//
// A condition such as commit_time > NOW() - INTERVAL 20 MINUTE narrows that further, but is known only once
// the query has been lowered with some columns. So a session starts from the table's latest definition,
// and Confirm adds any other that it finds in the rows that the query reaches.

// revision is what Confirm has found of a table in one statement.
type revision struct {
	definitions []*row.Table
	// final: they are those of all the logs.
	final bool
}

// typedTable is the table for one statement. The database is the name under which it was found.
func (s *Statement) typedTable(ctx context.Context, name schema.Name, database string) (*Table, error) {
	guesses := scan.GuessesOf(ctx)
	isFixed := s.hasFixedListing()
	guessing := guesses.Allowed.Load() && !isFixed
	build := func(definitions []*row.Table, guessed bool) *Table {
		t := typedTable(name, definitions)
		if t.guessed = guessed; guessed {
			guesses.Made.Store(true)
		}
		return t.in(s.catalog, database).watchingCollations(s)
	}
	if r, revised := s.revisionOf(name); revised && guessing {
		return build(r.definitions, !r.final), nil
	}
	reason := "the columns of " + name.String() + " are those that it has in any of them; --from and --to would spare some"
	d, err := s.readDirectory(ctx, guessing, reason, func(d *directory) *decoder.Shortfall {
		if d.table(name) == nil {
			return d.snapshot.LacksOtherLogs(notNear(name.String()))
		}
		for _, stream := range d.streamsToShow(name, guessing) {
			if short := stream.Lacks(wantTypes); short != nil {
				return short
			}
		}
		return nil
	})
	switch {
	case err != nil:
		return nil, err
	case d.snapshot.HasAllLogs():
		return d.table(name).typed().watchingCollations(s), nil
	case isFixed:
		// A follower's query may name a column that only a later step has.
		isUnknown := func(stream *decoder.Stream) bool { return stream.Lacks(wantTypes) != nil }
		return build(definitionsOf(slices.DeleteFunc(slices.Clone(d.table(name).streams()), isUnknown)), false), nil
	}
	return build(definitionsOf(d.streamsToShow(name, guessing)), guessing), nil
}

// streamsToShow lists those of a table's streams that are in the window, or only the last of them. If
// there is none, it gives the table's last.
func (d *directory) streamsToShow(name schema.Name, onlyLast bool) []*decoder.Stream {
	streams := streamsIn(d.snapshot, d.snapshot.Chunks(), name)
	if len(streams) == 0 {
		streams, onlyLast = d.table(name).streams(), true
	}
	if onlyLast {
		return streams[len(streams)-1:]
	}
	return streams
}

// streamsIn lists, in order, the streams that have rows in some chunks: one table's, or with the empty name all.
func streamsIn(snapshot *decoder.Snapshot, chunks []*decoder.Chunk, name schema.Name) (streams []*decoder.Stream) {
	cursor, seen := snapshot.NewCursor(decoder.Needs{}), map[*decoder.Stream]bool{}
	for _, c := range chunks {
		cursor.Reset(c)
		cursor.AnyStreamOf(name, func() bool {
			if !seen[cursor.Stream] {
				seen[cursor.Stream], streams = true, append(streams, cursor.Stream)
			}
			return false
		})
	}
	return streams
}

// Confirm is that of scan.Guessed.
func (t *Table) Confirm(ctx context.Context, request scan.Request) error {
	if !t.guessed {
		return nil
	}
	s, err := t.plan(ctx, request, request.Fields)
	if err != nil {
		return err
	}
	r := revision{definitionsOf(s.Streams()), s.snapshot.HasAllLogs()}
	// The guess was the latest definition. After a revision, the order stays as it is.
	if _, revised := s.statement.revisionOf(t.loggedName); revised && !r.final {
		r.definitions = slices.Concat(t.definitions, r.definitions)
	} else if !r.final {
		r.definitions = append(r.definitions, t.definitions...)
	}
	if reflect.DeepEqual(uniteColumns(r.definitions), uniteColumns(t.definitions)) {
		return nil
	}
	s.statement.revise(t.loggedName, r)
	return scan.ErrOtherColumns
}

func (s *Statement) revisionOf(name schema.Name) (r revision, found bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	r, found = s.revisions[name]
	return r, found
}

func (s *Statement) revise(name schema.Name, r revision) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.revisions == nil {
		s.revisions = map[schema.Name]revision{}
	}
	s.revisions[name] = r
}
