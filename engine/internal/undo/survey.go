package undo

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/binlogsql/binlogsql/decoder"
	"github.com/binlogsql/binlogsql/decoder/row"
	"github.com/binlogsql/binlogsql/decoder/value"
	"github.com/binlogsql/binlogsql/engine/internal/apply"
)

// findings is what the survey learns of a chunk.
type findings struct {
	statements int64
	uses       []*use
	segments   []segment
}

// use is what the statements for one stream's changes need of its table.
type use struct {
	stream   *decoder.Stream
	source   apply.Source
	table    *table
	kind     row.Kind
	position int64
	// columns are those that they name, and changed those that the updates changed.
	columns, changed []bool
}

// segment is the changes of one transaction, or some of them.
type segment struct {
	transaction    decoder.Place
	selected, kept bool
}

// surveyor takes in the findings in log order.
type surveyor struct {
	*job
	// ahead are the onward chunks whose DDL has yet to be checked.
	ahead []*decoder.Chunk
	open  segment
	// split is the first of the transactions that are selected only in part.
	split  decoder.Place
	splits int64
}

func (j *job) survey(ctx context.Context) error {
	var chunks []*decoder.Chunk
	all := j.window.Snapshot.Chunks()
	for i, c := range all {
		// A neighbour can have the rest of a selected transaction.
		if j.parts[c] != nil || i > 0 && c.Resume != nil && j.parts[all[i-1]] != nil ||
			i+1 < len(all) && all[i+1].Resume != nil && j.parts[all[i+1]] != nil {
			chunks = append(chunks, c)
		}
	}
	s := &surveyor{job: j}
	if err := walkChunks(ctx, j, j.window, chunks, (*walker).survey, s.take); err != nil {
		return err
	}
	if err := s.checkDefinitions(nil); err != nil {
		return err
	}
	j.settleLinks()
	if s.add(segment{}); s.splits == 0 {
		return nil
	}
	advice := "to undo all of it, select by transaction_id"
	if len(j.Columns) > 0 {
		advice = "--columns takes only the updates of those columns"
	}
	return j.statement.Warn(fmt.Sprintf("transaction %s%s is selected only in part, and its other changes stay: %s", s.split, andMore(s.splits-1), advice))
}

func andMore(n int64) string {
	if n <= 0 {
		return ""
	}
	return fmt.Sprintf(" (and %d more)", n)
}

func (w *walker) survey(ctx context.Context, c *decoder.Chunk, emit func(*findings) error) error {
	found, uses := new(findings), map[*decoder.Stream]*use{}
	var current *segment
	var u *use
	err := w.walk(ctx, c, func(hasSelected bool) bool {
		if transaction := w.Cursor.TransactionID(); current == nil || current.transaction != transaction {
			found.segments = append(found.segments, segment{transaction: transaction})
			current = &found.segments[len(found.segments)-1]
		}
		current.kept, u = current.kept || !hasSelected, uses[w.Cursor.Stream]
		return hasSelected
	}, func(selected bool) error {
		if !selected {
			current.kept = true
			return nil
		}
		current.selected = true
		if err := w.planEdit(); err != nil {
			return fmt.Errorf("this %s cannot be undone: %w", w.Cursor.Stream.Kind, err)
		}
		if w.table.Sequence {
			return w.job.statement.Warn("the sequence " + w.table.name + " is left as it is, so that no number is handed out twice")
		}
		if w.edit.Empty() {
			return w.refuseRecomputed()
		}
		if found.statements++; u == nil {
			u = &use{w.Cursor.Stream, apply.SourceOf(w.Cursor), w.table, w.edit.Kind, w.Position, make([]bool, len(w.table.Columns)), make([]bool, len(w.table.Columns))}
			uses[u.stream], found.uses = u, append(found.uses, u)
		}
		if w.edit.Kind == row.Update {
			for _, columns := range [...][]int{w.edit.Sets, w.edit.Deltas} {
				for _, i := range columns {
					u.changed[i] = true
				}
			}
			for _, i := range w.table.generated {
				u.changed[i] = u.changed[i] || w.Change.Changed(i)
			}
		}
		for _, columns := range [...][]int{w.edit.Sets, w.edit.Tests, w.edit.Stamps, w.edit.Deltas} {
			for _, i := range columns {
				u.columns[i] = true
			}
		}
		if w.job.rows == nil {
			return nil
		}
		before, after, err := w.rows()
		w.job.rows.add(before)
		w.job.rows.add(after)
		return err
	})
	if err != nil {
		return err
	}
	return emit(found)
}

// refuseRecomputed fails on an update that changed generated cells and nothing else.
func (w *walker) refuseRecomputed() error {
	if i := slices.IndexFunc(w.table.generated, w.Change.Changed); i >= 0 {
		return fmt.Errorf("this UPDATE cannot be undone: it changed only the generated column %s of %s, as one in another time zone can: leave it out of the condition",
			w.table.Columns[w.table.generated[i]].Name, w.appendRowName(nil))
	}
	return nil
}

func (s *surveyor) take(c *decoder.Chunk, found *findings) (err error) {
	for _, next := range found.segments {
		if s.add(next); next.selected && s.onward == nil {
			files, start := s.window.Snapshot.Files(), next.transaction
			file := files[slices.IndexFunc(files, func(f *decoder.File) bool { return f.Name == start.File })]
			s.onward = new(*s.window)
			if s.onward.Snapshot, err = s.window.Snapshot.Onward(file, start.Position); err != nil {
				return err
			}
			s.ahead = s.onward.Snapshot.Chunks()
		}
	}
	if s.parts[c] == nil {
		return nil
	}
	s.parts[c].statements = found.statements
	s.Reverted += found.statements
	if err := s.checkDefinitions(c); err != nil {
		return err
	}
	for _, u := range found.uses {
		if err := s.note(c, u); err != nil {
			return err
		}
	}
	return nil
}

func (s *surveyor) add(next segment) {
	if next.transaction == s.open.transaction {
		s.open.selected, s.open.kept = s.open.selected || next.selected, s.open.kept || next.kept
		return
	}
	if s.open.selected && s.open.kept {
		if s.splits++; s.splits == 1 {
			s.split = s.open.transaction
		}
	}
	s.open = next
}

func (s *surveyor) note(chunk *decoder.Chunk, u *use) error {
	name, timeline := u.table.FullName(), u.stream.File.Series.Timeline()
	t := s.byName[name]
	if t == nil {
		t = &target{
			name: name, number: len(s.targets) + 1, chunk: chunk, position: u.position, last: u.table,
			columns: map[string]*value.Column{}, updated: map[string]bool{}, does: map[row.Kind]bool{},
			triggers: timeline.Triggers(math.MaxInt, name), links: linksOf(timeline, u.table), checked: u.table.names(u.table.generated),
		}
		s.byName[name], s.targets = t, append(s.targets, t)
	}
	if t.last.key.Signature != u.table.key.Signature {
		return fmt.Errorf("the selected changes to %s do not all have the same key, so their rows cannot be followed: undo the later ones first", name)
	}
	t.take(u)
	s.flags |= u.stream.Flags
	if u.kind == row.Insert && u.stream.Flags.Has(row.CascadesLogged) {
		t.circular = t.circular || comesBack(u.stream.Definition())
	}
	for _, k := range unloggedCascades(u.stream) {
		if err := s.noteCascade(t, u, k); err != nil {
			return err
		}
	}
	if u.table.Warning != "" {
		return s.statement.Warn(u.table.Warning)
	}
	return nil
}
