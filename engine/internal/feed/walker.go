package feed

import (
	"cmp"
	"context"

	"github.com/binlogsql/binlogsql/decoder"
	"github.com/binlogsql/binlogsql/decoder/row"
	"github.com/binlogsql/binlogsql/internal/fault"
)

// Walker steps through the committed changes of one chunk at a time, for one goroutine:
//
//	err := w.EachEvent(ctx, chunk, func() error {
//		for w.NextSelected() {
//			// w.Change, w.Cursor.Stream
//		}
//		return nil
//	})
type Walker struct {
	// Cursor stands at the current rows event.
	Cursor *decoder.Cursor
	// Change is the current change, which lasts until the next. Position and Index are its position and row_index.
	Change   row.Change
	Position int64
	Index    uint32

	// list is nil where all changes are selected.
	list     *List
	selected ListReader
	// nextIndex is the Index of the event's next change. inEvent tells that Change has been started on the event.
	nextIndex uint32
	inEvent   bool
}

// NewWalker returns a walker whose cursor also does what needs names. Close it.
func (c *Changes) NewWalker(needs decoder.Needs) *Walker {
	needs.RowIndex = true
	return &Walker{Cursor: c.Snapshot.NewCursor(needs), list: c.Selected}
}

// Close closes the file that the walker has open.
func (w *Walker) Close() { w.Cursor.Close() }

// EachEvent calls visit at each committed rows event of a chunk, whether or not it has selected changes.
// Those that visit does not step through are never decoded.
func (w *Walker) EachEvent(ctx context.Context, chunk *decoder.Chunk, visit func() error) error {
	if w.list != nil {
		w.selected.Reset(w.list, chunk)
	}
	for w.Cursor.Reset(chunk); w.Cursor.NextRows(); {
		if err := ctx.Err(); err != nil {
			return err
		}
		if w.Cursor.Status() != decoder.Committed {
			continue
		}
		w.Position, w.nextIndex, w.inEvent = w.Cursor.Event().Offset, uint32(w.Cursor.RowBase()), false
		if err := visit(); err != nil {
			return err
		}
		if err := w.Change.Err(); w.inEvent && err != nil {
			return w.Cursor.Fault(err)
		}
	}
	return fault.OfRead(cmp.Or(w.Cursor.Err(), w.selected.Err()))
}

// MayHaveSelected is false if none of the event's changes that are still to come is selected. All the
// events of a compressed transaction share a position, so there it is also true for those before a selected one.
func (w *Walker) MayHaveSelected() bool {
	return w.list == nil || w.selected.holdsAnyFrom(w.Position, w.nextIndex)
}

// Next moves to the event's next change. A fault ends the event, and EachEvent then returns it.
func (w *Walker) Next() bool {
	if !w.inEvent {
		w.inEvent = true
		w.Cursor.Changes(&w.Change)
	}
	w.Index = w.nextIndex
	w.nextIndex++
	return w.Change.Next()
}

// IsSelected tells whether the current change is. Ask before MayHaveSelected, which looks past it.
func (w *Walker) IsSelected() bool { return w.list == nil || w.selected.Holds(w.Position, w.Index) }

// NextSelected moves to the event's next selected change.
func (w *Walker) NextSelected() bool {
	for w.MayHaveSelected() && w.Next() {
		if w.IsSelected() {
			return true
		}
	}
	return false
}
