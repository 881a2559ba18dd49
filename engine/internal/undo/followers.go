package undo

import (
	"context"
	"errors"
	"fmt"
	"hash/maphash"
	"math"
	"slices"
	"strings"

	"github.com/binlogsql/binlogsql/decoder/row"
	"github.com/binlogsql/binlogsql/engine/internal/apply"
	"github.com/binlogsql/binlogsql/internal/rowkey"
	"github.com/binlogsql/binlogsql/internal/schema"
)

// Before MySQL 9.6, the rows that ON UPDATE CASCADE changed are not logged. To revert the parent's
// update cascades again and reverts them too, but it would also take along any row that came to
// refer to the new value later. So the changes that stay are searched for those.

// follow notes that the script cascades through a key, and through those that carry its values on.
func (j *job) follow(timeline *schema.Timeline, k schema.ForeignKey) {
	for _, c := range timeline.Reach(math.MaxInt, k, row.Update) {
		if !slices.ContainsFunc(j.followed, func(known schema.ForeignKey) bool { return known.Child == c.Key.Child && known.Name == c.Key.Name }) {
			j.followed = append(j.followed, c.Key)
		}
	}
}

// noteCascade deals with what some changes may have done through a key, and the server did not log.
func (s *surveyor) noteCascade(t *target, u *use, k schema.ForeignKey) error {
	var lost []schema.ForeignKey
	advice := ""
	parent := u.table.endsOf([]*link{parentLink(k, u.table)})[0]
	switch {
	case u.kind == row.Insert && k.OnDelete != "" && !s.hasBase():
		lost, advice = append(lost, k), "; with a dump from before as --base, it would"
	case u.kind == row.Update && k.OnUpdate != "" && parent.involves(row.Update, func(i int) bool { return u.changed[i] }):
		if i := slices.IndexFunc(t.links, func(l *link) bool { return l.isParent && reverses(l.ForeignKey, k) }); i >= 0 {
			s.follow(u.stream.File.Series.Timeline(), t.links[i].ForeignKey)
		}
		for _, then := range u.stream.Definition().Reach(k, row.Update) {
			if !slices.ContainsFunc(s.followed, func(now schema.ForeignKey) bool { return reverses(now, then.Key) }) {
				lost = append(lost, then.Key)
			}
		}
	}
	if len(lost) == 0 {
		return nil
	}
	return s.statement.Warn(fmt.Sprintf("the foreign key %s cascades from %s to %s: what it did there was not logged, and undo does not revert it%s",
		lost[0].Name, lost[0].Parent, lost[0].Child, advice))
}

func hasName(names []string, name string) bool {
	return slices.ContainsFunc(names, func(other string) bool { return strings.EqualFold(name, other) })
}

// valueID identifies the value that the current change left in a column, whatever the table. It is zero for NULL.
func (w *walker) valueID(i int) (_ id, err error) {
	t := w.table
	if _, state := w.Change.Left(i); state != row.Present {
		return id{}, nil
	}
	if t.valueKeys == nil {
		t.valueKeys = make([]*rowkey.Key, len(t.Columns))
	}
	if t.valueKeys[i] == nil {
		t.valueKeys[i] = rowkey.Of(t.WithColumns(slices.Clone(t.Columns), []int{i}))
	}
	w.key, err = t.valueKeys[i].Append(w.key[:0], &w.Change, true)
	return id{maphash.Bytes(w.job.seeds[0], w.key), maphash.Bytes(w.job.seeds[1], w.key)}, err
}

func (j *job) findFollowers(ctx context.Context) error {
	if len(j.followed) == 0 {
		return nil
	}
	// moved has the values that the script's cascades start from.
	moved := newMarks(ctx, j.share)
	defer moved.close()
	w := j.newWalker(j.onward)
	defer w.Close()
	isChild := func(k schema.ForeignKey) bool { return apply.Covers(k.Child, w.Cursor.Stream.Name()) }
	mayFollow := func() bool { return w.Cursor.Stream.Kind != row.Delete && slices.ContainsFunc(j.followed, isChild) }
	for _, c := range j.onward.Snapshot.Chunks() {
		if w.Cursor.Reset(c); j.parts[c] == nil && !w.Cursor.AnyStream(mayFollow) {
			continue
		}
		err := w.walk(ctx, c, func(hasSelected bool) bool { return hasSelected || mayFollow() }, func(selected bool) error {
			t, err := w.planRevert(selected)
			if t != nil {
				return w.markMoved(t, moved)
			}
			for i := 0; i < len(j.followed) && err == nil && mayFollow(); i++ {
				if isChild(j.followed[i]) {
					err = w.refuseFollower(j.followed[i], moved)
				}
			}
			return err
		})
		if err = errors.Join(err, moved.err); err != nil {
			return err
		}
	}
	return nil
}

func (w *walker) markMoved(t *target, moved *marks) error {
	for _, e := range w.planKeys(t).reversed {
		for _, i := range e.columns {
			if i < 0 || !w.edit.Changes(i) {
				continue
			}
			value, err := w.valueID(i)
			if err != nil {
				return err
			}
			if value != (id{}) {
				moved.set(value, 1)
			}
		}
	}
	return nil
}

// refuseFollower fails if the current change, which stays, made its row refer to a moved value.
func (w *walker) refuseFollower(k schema.ForeignKey, moved *marks) error {
	e := w.table.endsOf([]*link{{ForeignKey: k}})[0]
	if moved.used == 0 || !slices.Contains(e.columns, -1) && !e.involves(w.Cursor.Stream.Kind, w.Change.Changed) {
		return nil
	}
	for _, i := range e.columns {
		if i >= 0 {
			value, err := w.valueID(i)
			if err != nil {
				return err
			}
			if value == (id{}) || moved.get(value) == 0 {
				continue
			}
		}
		return fmt.Errorf("this later %s made %s refer to a key that undo would change back, and the foreign key %s would change the row too: "+
			"select this change as well, or leave out the parent's", w.Cursor.Stream.Kind, w.appendRowName(nil), k.Name)
	}
	return nil
}
