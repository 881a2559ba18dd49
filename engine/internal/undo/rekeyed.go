package undo

import (
	"context"
	"errors"
	"slices"

	"github.com/binlogsql/binlogsql/decoder/row"
)

// If no row has the key that a selected INSERT gave it, the row has been deleted, which is what its undo wants. Or else its
// key has been changed, and it is still there. The server cannot tell which, so the later logs are searched.

// findRekeyed marks each key that a change which stays has moved a row away from, with the place of the latest such change.
func (l *live) findRekeyed(ctx context.Context) error {
	w := l.newWalker(l.onward)
	defer w.Close()
	mayRekey := func() bool {
		t := w.target()
		return w.Cursor.Stream.Kind == row.Update && t != nil && t.does[row.Delete] && len(t.last.PrimaryKey) > 0
	}
	for _, c := range l.onward.Snapshot.Chunks() {
		if w.Cursor.Reset(c); !w.Cursor.AnyStream(mayRekey) {
			continue
		}
		err := w.walk(ctx, c, func(bool) bool { return mayRekey() }, func(selected bool) error {
			if selected || !slices.ContainsFunc(w.table.PrimaryKey, w.Change.Changed) {
				return nil
			}
			before, _, err := w.rows()
			if before != (id{}) {
				l.rekeyed.set(before, uint64(l.placeIn(c.File, w.Position)))
			}
			return err
		})
		if err = errors.Join(err, l.rekeyed.err); err != nil {
			return err
		}
	}
	return nil
}

// whyRekeyed tells why the row of the walker's INSERT may have another key now, or gives "".
func (l *live) whyRekeyed(t *target) (string, error) {
	w := l.walker
	_, key, err := w.rows()
	if at := place(l.rekeyed.get(key)); at >= l.placeIn(w.Cursor.Chunk.File, w.Position) {
		return "its key was changed at " + l.placeOf(at).String(), nil
	}
	for _, e := range w.table.endsOf(t.links) {
		isInKey := func(i int) bool { return slices.Contains(w.table.PrimaryKey, i) }
		if !e.isParent && e.OnUpdate != "" && slices.ContainsFunc(e.columns, isInKey) && !w.Cursor.Stream.Flags.Has(row.CascadesLogged) {
			return "the row is gone, or the foreign key " + e.Name + " has changed its key", nil
		}
	}
	return "", errors.Join(err, l.rekeyed.err)
}
