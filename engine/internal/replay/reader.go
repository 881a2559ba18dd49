package replay

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"

	"github.com/binlogsql/binlogsql/decoder"
	"github.com/binlogsql/binlogsql/decoder/row"
	"github.com/binlogsql/binlogsql/engine/internal/apply"
	"github.com/binlogsql/binlogsql/engine/internal/feed"
)

// errPartialMove means that a move cannot be applied as a delete and an insert. If it was split only because its two
// partitions are in different lanes, replay starts again and keeps moves whole.
var errPartialMove = errors.New("this row moves into another partition, and the log lacks some of its values: it takes binlog_row_image=FULL")

// piece is a batch, and what goes with it.
type piece struct {
	batch apply.Batch
	// marks has that of each of its units, by its part.
	marks   map[string]mark
	changes int64
	// beginsTransaction tells that no earlier piece has rows of its first source transaction.
	beginsTransaction bool
}

// reader makes a lane's pieces.
type reader struct {
	*feed.Walker
	lane *lane
	// chunksLeft counts those that it has yet to read.
	chunksLeft int
	departing  feed.ListReader
	routes     map[*decoder.Stream]*route
	tracks     map[unit]*track
	builder    row.Builder
	folder     apply.Folder

	piece *piece
	// touched are the units that have rows in the piece, and transaction is that of its latest rows.
	touched     []*track
	transaction decoder.Offset
	// deleted has the digests of the rows that the transaction deletedIn has deleted since its last other change.
	deleted   map[[sha256.Size]byte]bool
	deletedIn decoder.Offset
}

func (l *lane) newReader(chunks int) *reader {
	return &reader{
		Walker: l.NewWalker(decoder.Needs{}), lane: l, chunksLeft: chunks,
		routes: map[*decoder.Stream]*route{}, tracks: map[unit]*track{}, piece: &piece{beginsTransaction: true},
	}
}

// Do is that of feed.Worker. A piece can span parts.
func (r *reader) Do(ctx context.Context, part feed.Part, emit func(*piece) error) error {
	for _, c := range part.Chunks {
		if r.lane.departing != nil {
			r.departing.Reset(r.lane.departing, c)
		}
		err := r.EachEvent(ctx, c, func() error { return r.readEvent(emit) })
		if err = cmp.Or(err, r.departing.Err()); err != nil {
			return err
		}
	}
	if r.chunksLeft -= len(part.Chunks); r.chunksLeft == 0 && len(r.touched) > 0 {
		return emit(r.takePiece())
	}
	return nil
}

func (r *reader) takePiece() *piece {
	p := r.piece
	r.folder.Fold(&p.batch, r.lane.ties)
	p.marks = map[string]mark{}
	for _, t := range r.touched {
		p.marks[t.part], t.file = r.lane.markAt(t.file, t.position, t.index), nil
	}
	r.piece, r.touched = new(piece), r.touched[:0]
	return p
}

func (r *reader) readEvent(emit func(*piece) error) error {
	c, l := r.Cursor, r.lane
	at, route := place{c.Offset(), uint32(c.RowBase())}, r.routeOf(c.Stream)
	if route.from == nil && route.to == nil || at.offset.Compare(l.from) < 0 || l.to != nil && at.offset.Compare(*l.to) >= 0 {
		return nil
	}
	if c.Stream.Kind != row.Delete {
		r.deleted = nil
	}
	leaves, enters := route.from.needs(at), route.to.needs(at)
	// Rows that have been deleted tell which of the later ones are repeats.
	if !leaves && !enters && !route.mayRepeat || !r.MayHaveSelected() && (l.departing == nil || !route.moves) {
		return nil
	}
	if err := r.cutIfFull(emit); err != nil {
		return err
	}
	var err error
	if l.Selected == nil && !route.isRebuilt && leaves && enters {
		err = r.copyEvent(route)
	} else {
		err = r.pickRows(route, leaves, enters)
	}
	if err != nil {
		return c.Fault(err)
	}
	return nil
}

// cutIfFull ends a piece between two source transactions where it can, and never inside an event.
func (r *reader) cutIfFull(emit func(*piece) error) error {
	begins, size, limit := r.Cursor.TransactionOffset() != r.transaction, r.piece.batch.Bytes, r.lane.batchBytes
	switch {
	case size == 0:
	case size >= 2*limit, begins && (size >= limit || !r.piece.beginsTransaction):
		if err := emit(r.takePiece()); err != nil {
			return err
		}
	default:
		return nil
	}
	r.piece.beginsTransaction = begins
	return nil
}

// copyEvent adds all the event's rows as they are.
func (r *reader) copyEvent(route *route) error {
	if admitted, err := r.admit(route); !admitted {
		return err
	}
	count := r.Cursor.RowCount()
	r.Cursor.Changes(&r.Change)
	r.Index = uint32(r.Cursor.RowBase())
	r.add(route, r.Change.Form(), r.Change.Unread(), route.from, route.to)
	r.piece.changes += int64(count)
	return r.Change.Err()
}

// pickRows adds the event's selected rows. Of a move, it adds the halves that the lane has yet to apply.
func (r *reader) pickRows(route *route, leaves, enters bool) error {
	for change, isChecked := &r.Change, false; r.Next(); {
		arrives := r.IsSelected()
		departs := arrives
		if route.moves && r.lane.departing != nil {
			departs = r.departing.Holds(r.Position, r.Index)
		}
		deletes, inserts := leaves && departs, enters && arrives
		if route.mayRepeat && arrives && r.repeats(route) || !deletes && !inserts {
			continue
		}
		if !isChecked {
			if admitted, err := r.admit(route); !admitted {
				return err
			}
			isChecked = true
		}
		table, flags := change.Before.Table(), change.Flags()
		switch {
		case deletes && inserts:
			form, data := r.wholeChange(route)
			r.add(route, form, data, route.from, route.to)
		case arrives && !isWhole(change):
			return errPartialMove
		case deletes:
			form, data := r.builder.Build(table, flags, change.Before.Cell, nil)
			if r.add(route, form, data, route.from); arrives {
				continue // It counts where it arrives.
			}
		default:
			form, data := r.builder.Build(table, flags, nil, change.Left)
			r.add(route, form, data, route.to)
		}
		r.piece.changes++
	}
	return nil
}

// isWhole tells whether an update's images have every value of the row that it leaves.
func isWhole(change *row.Change) bool {
	for i := range change.After.Table().Columns {
		if _, state := change.Left(i); state == row.Absent || state == row.Diffs {
			return false
		}
	}
	return true
}

// wholeChange is the current one. Where others may have been left out, an update sets only the columns that it
// changed: its other values may be theirs.
func (r *reader) wholeChange(route *route) (row.Form, []byte) {
	change := &r.Change
	if !route.isTrimmed {
		return change.Form(), change.Logged()
	}
	return r.builder.Trim(change)
}

// repeats tells a row that the transaction has just deleted. MySQL 9.6 logs one twice if its delete cascades back to it.
func (r *reader) repeats(route *route) bool {
	if transaction := r.Cursor.TransactionOffset(); r.deleted == nil || transaction != r.deletedIn {
		r.deleted, r.deletedIn = map[[sha256.Size]byte]bool{}, transaction
	}
	digest := sha256.Sum256(append([]byte(route.from.part), r.Change.Logged()...))
	again := r.deleted[digest]
	r.deleted[digest] = true
	return again
}

// add adds rows that start at the current change, to some units.
func (r *reader) add(route *route, form row.Form, data []byte, tracks ...*track) {
	file := r.Cursor.Chunk.File
	r.piece.batch.Add(tracks[0].group, &apply.Rows{Mapping: route.mapping, Form: form, Data: data, File: file, Position: r.Position, Index: r.Index})
	for _, t := range tracks {
		if t.file == nil {
			r.touched = append(r.touched, t)
		}
		t.file, t.position, t.index = file, r.Position, uint32(r.Cursor.RowBase())
	}
	r.transaction = r.Cursor.TransactionOffset()
}
