package undo

import (
	"cmp"
	"context"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"

	"github.com/binlogsql/binlogsql/decoder"
	"github.com/binlogsql/binlogsql/decoder/row"
	"github.com/binlogsql/binlogsql/engine/internal/feed"
	"github.com/binlogsql/binlogsql/internal/schema"
)

// Conflicts are found by going backwards from the end of the logs. A change that
// stays marks its row and its cells. A selected change that meets a mark in its way
// is a conflict, and then it stays too. A selected change of key carries the row's
// marks back to its old key.

// mostListed is how many conflicts an error lists.
const mostListed = 50

// ConflictError is engine.ConflictError.
type ConflictError struct {
	Count     int64
	Conflicts []string
}

func (e *ConflictError) Error() string {
	list := strings.Join(e.Conflicts, "\n") + andMore(e.Count-int64(len(e.Conflicts)))
	return fmt.Sprintf("later changes overwrote %d of the selected ones:\n%s\n"+
		"select the later changes too, or pass --skip-conflicts to leave these out and list them all", e.Count, list)
}

// place is an event: the index of its file(22 bits) and its position(41). It is never 0.
type place uint64

const positionBits = 41

func (j *job) placeIn(f *decoder.File, position int64) place {
	return place(slices.Index(j.onward.Snapshot.Files(), f))<<positionBits | place(position)
}

func (j *job) placeOf(p place) decoder.Place {
	return decoder.Place{File: j.onward.Snapshot.Files()[p>>positionBits].Name, Position: int64(p & (1<<positionBits - 1))}
}

// touch is what a change did to a row. As a record it is
//
//	before(16) after(16) position(8) index(4) flags(2) guarded(2) changed(2) count(2) transaction(8) dropped(8) cells(8 each)
type touch struct {
	before, after id
	position      int64
	// transaction is the position at which its transaction starts.
	transaction uint64
	// dropped is the later statement that dropped the partition of a selected change's row, or 0.
	dropped place
	index   uint32
	flags   uint16
	// cells has hashes of columns' names: first the guarded ones, which the undo must find
	// unchanged, then the other changed ones and, for a change of key, all the rest.
	cells            []byte
	guarded, changed int
}

const (
	isSelected = 1 << iota
	isKeyless
	// replaces: it is an insert, a delete or a change of key.
	replaces
	// recomputes: it is an update whose undo makes the server compute generated cells.
	recomputes
	// mayRepeat: its table's deletes can be logged twice.
	mayRepeat

	touchHeader = 68
	cellSize    = 8
)

func cutTouch(b []byte) (t touch, rest []byte) {
	order := binary.LittleEndian
	end := touchHeader + cellSize*int(order.Uint16(b[50:]))
	return touch{
		before: id{order.Uint64(b), order.Uint64(b[8:])}, after: id{order.Uint64(b[16:]), order.Uint64(b[24:])},
		position: int64(order.Uint64(b[32:])), index: order.Uint32(b[40:]), flags: order.Uint16(b[44:]),
		guarded: int(order.Uint16(b[46:])), changed: int(order.Uint16(b[48:])), transaction: order.Uint64(b[52:]),
		dropped: place(order.Uint64(b[60:])), cells: b[touchHeader:end],
	}, b[end:]
}

func (t *touch) cell(of id, n int) id {
	return of.cell(binary.LittleEndian.Uint64(t.cells[n*cellSize:]))
}

func (w *walker) appendTouch(dst []byte, t *target, before, after id, selected bool) []byte {
	var flags uint16
	if selected {
		flags |= isSelected
	}
	update := w.Cursor.Stream.Kind == row.Update
	if len(w.table.PrimaryKey) == 0 {
		flags, update = flags|isKeyless, false
	} else if t.circular {
		flags |= mayRepeat
	}
	if !update || slices.ContainsFunc(w.table.PrimaryKey, w.Change.Changed) {
		flags |= replaces
	}
	order, columns := binary.LittleEndian, w.columns[:0]
	var guarded, changed int
	switch {
	case update && selected:
		columns = append(append(append(columns, w.edit.Sets...), w.edit.Stamps...), w.edit.Deltas...)
		guarded, changed = len(w.edit.Sets), len(columns)
		if len(t.checked) > 0 {
			flags |= recomputes
		}
		for i := 0; flags&replaces != 0 && i < len(w.table.cells); i++ {
			columns = append(columns, i)
		}
	case update && t.does[row.Update]: // Other statements depend on whole rows.
		for i := range w.table.cells {
			if w.Change.Changed(i) {
				columns, changed = append(columns, i), changed+1
			}
		}
	}
	for _, n := range [...]uint64{before.a, before.b, after.a, after.b, uint64(w.Position)} {
		dst = order.AppendUint64(dst, n)
	}
	dst = order.AppendUint32(dst, w.Index)
	for _, n := range [...]int{int(flags), guarded, changed, len(columns)} {
		dst = order.AppendUint16(dst, uint16(n))
	}
	dst = order.AppendUint64(dst, uint64(w.Cursor.Transaction().Position))
	dst = order.AppendUint64(dst, uint64(w.droppedAt(t)))
	for _, i := range columns {
		dst = order.AppendUint64(dst, w.table.cells[i])
	}
	w.columns = columns
	return dst
}

func (w *walker) target() *target {
	logged := w.Cursor.Stream.Table
	return w.job.byName[schema.Name{Schema: logged.Schema, Table: logged.Name}]
}

// touches emits, the last first, the chunk's changes that may be to the rows of selected ones.
func (w *walker) touches(ctx context.Context, c *decoder.Chunk, emit func(*block) error) error {
	if w.Cursor.Reset(c); !w.Cursor.AnyStream(func() bool { return w.target() != nil }) {
		return nil
	}
	var t, unfollowed *target
	err := w.walk(ctx, c, func(bool) bool {
		t = w.target()
		return t != nil
	}, func(selected bool) error {
		if selected {
			if err := w.planEdit(); err != nil || w.edit.Empty() {
				return err
			}
		}
		before, after, err := w.rows()
		if before == (id{}) && after == (id{}) || w.table.key.Signature != t.last.key.Signature {
			unfollowed = t
			return err
		}
		if err != nil || w.job.rows != nil && !w.job.rows.mayHold(before) && !w.job.rows.mayHold(after) {
			return err
		}
		w.records.data = w.appendTouch(w.records.data, t, before, after, selected)
		return w.records.end()
	})
	if err == nil && unfollowed != nil {
		err = w.job.statement.Warn(fmt.Sprintf("%ssome changes to %s lack the key that the selected ones have", unchecked, unfollowed.name))
	}
	if err != nil {
		return err
	}
	return w.records.drain(emit)
}

// history is the marks of the changes that stay. A cell's is the place of one that wrote
// it. A row's is such a place, shifted left, plus 1 if that change replaced the row.
type history struct{ *marks }

// obstacle is the later change that keeps a selected one from being undone, or 0.
func (h *history) obstacle(t *touch) place {
	if t.dropped != 0 {
		return t.dropped
	}
	if mark := h.mark(t.before); mark&1 != 0 && t.flags&(replaces|isKeyless) == replaces {
		return place(mark >> 1) // Its key has been used again.
	}
	mark := h.mark(t.after)
	if mark == 0 || mark&1 != 0 || t.before == (id{}) {
		return place(mark >> 1)
	}
	for n := range t.guarded {
		if later := h.get(t.cell(t.after, n)); later != 0 {
			return place(later)
		}
	}
	return 0
}

func (h *history) mark(of id) uint64 {
	if of == (id{}) {
		return 0
	}
	return h.get(of)
}

// repeats tells whether a selected change deletes a row that its transaction goes on to delete
// again. MySQL 9.6 logs a row twice if its delete cascades back to it.
func (h *history) repeats(t *touch) bool {
	const deleted = 1 // It stands for a cell, whose real numbers are hashes.
	switch {
	case t.flags&mayRepeat == 0:
	case t.after != (id{}):
		if h.get(t.after.cell(deleted)) != 0 {
			h.set(t.after.cell(deleted), 0)
		}
	case t.flags&isSelected != 0 && h.obstacle(t) == 0:
		again := h.get(t.before.cell(deleted)) == t.transaction
		h.set(t.before.cell(deleted), t.transaction)
		return again
	}
	return false
}

func (h *history) revert(t *touch) {
	if t.before == t.after || t.before == (id{}) || h.mark(t.after) == 0 {
		return
	}
	h.move(t.after, t.before)
	for n := range len(t.cells) / cellSize {
		h.move(t.cell(t.after, n), t.cell(t.before, n))
	}
}

func (h *history) keep(t *touch, at place) {
	if t.flags&replaces == 0 {
		if h.get(t.after)&1 == 0 {
			h.set(t.after, uint64(at)<<1)
		}
		for n := range t.changed {
			h.set(t.cell(t.after, n), uint64(at))
		}
		return
	}
	if t.before != (id{}) {
		h.set(t.before, uint64(at)<<1|1)
	}
	// Without a key, one more equal row is in nobody's way.
	if t.after != (id{}) && t.flags&isKeyless == 0 {
		h.set(t.after, uint64(at)<<1|1)
	}
}

// decide settles whether a change of a chunk is reverted, left out or stays.
func (j *job) decide(h *history, t *touch, c *decoder.Chunk, file place) error {
	change := feed.Run{Position: t.position, First: t.index, Count: 1}
	if !h.repeats(t) {
		if t.flags&isSelected == 0 {
			h.keep(t, file|place(t.position))
			return nil
		}
		change.Note = uint64(h.obstacle(t))
		if change.Note == 0 {
			mixed := t.flags&recomputes != 0 && h.mark(t.after) != 0
			h.revert(t)
			if mixed {
				return j.mixed.Add(c, change)
			}
			return nil
		}
		h.keep(t, file|place(t.position))
		j.Skipped++
	}
	j.Reverted--
	j.parts[c].statements--
	return j.skipped.Add(c, change)
}

func (j *job) findConflicts(ctx context.Context) error {
	if j.isLive || j.rows == nil && !slices.ContainsFunc(j.targets, func(t *target) bool { return t.circular || t.drops != nil }) {
		return nil
	}
	h := &history{newMarks(ctx, j.share)}
	defer h.close()
	chunks := j.newestFirst(func(c *decoder.Chunk) bool { return len(c.Tallies) > 0 })
	err := walkChunks(ctx, j, j.onward, chunks, (*walker).touches, func(c *decoder.Chunk, b *block) error {
		defer blocks.Put(b)
		file := j.placeIn(c.File, 0)
		for records := b.data; len(records) > 0 && h.err == nil; {
			var t touch
			t, records = cutTouch(records)
			if err := j.decide(h, &t, c, file); err != nil {
				return err
			}
		}
		return h.err
	})
	if err := cmp.Or(err, j.skipped.Flush(), j.mixed.Flush()); err != nil {
		return err
	}
	j.decided = true
	if j.Skipped == 0 || j.SkipConflicts {
		return nil
	}
	return j.refuse(ctx)
}

func (j *job) refuse(ctx context.Context) error {
	refusal := &ConflictError{Count: j.Skipped}
	w := j.newWalker(j.onward)
	defer w.Close()
	for _, c := range j.newestFirst(func(c *decoder.Chunk) bool { return j.skipped.Count(c) > 0 }) {
		room := int64(mostListed - len(refusal.Conflicts))
		if room == 0 {
			break
		}
		var lines []string
		// Only the chunk's latest are listed. toCome counts those that are left out after the current change.
		toCome := j.skipped.Count(c)
		err := w.walk(ctx, c, func(hasSelected bool) bool { return hasSelected }, func(bool) error {
			if w.skipped.Holds(w.Position, w.Index) {
				toCome--
			}
			if toCome < room && w.overwritten() {
				lines = append(lines, w.describeConflict())
			}
			return nil
		})
		if err != nil {
			return err
		}
		refusal.Conflicts = append(lines, refusal.Conflicts...)
	}
	return refusal
}

// overwritten tells whether the current change is left out as a conflict.
func (w *walker) overwritten() bool {
	return w.skipped.Holds(w.Position, w.Index) && w.overwriter() != 0
}

// overwriter is the later change that keeps the current one out of the script, or 0 if that is only logged twice.
func (w *walker) overwriter() place { return place(w.skipped.Note()) }

func (w *walker) describeConflict() string {
	return fmt.Sprintf("%s, overwritten at %s", w.describeChange(), w.job.placeOf(w.overwriter()))
}

func (w *walker) describeChange() string {
	key, err := w.Change.AppendPrimaryKey([]byte(" "), nil)
	if err != nil || len(key) == 1 {
		key = nil
	}
	return fmt.Sprintf("%s of %s%s %s", w.Cursor.Stream.Kind, w.table.name, key, w.appendPlace(nil))
}
