package undo

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strconv"

	"github.com/binlogsql/binlogsql/decoder"
	"github.com/binlogsql/binlogsql/decoder/row"
	"github.com/binlogsql/binlogsql/internal/sqltext"
)

func (j *job) writeScript(ctx context.Context, out io.Writer) error {
	chunks := j.newestFirst(func(c *decoder.Chunk) bool { return j.parts[c] != nil })
	var before int64
	for _, c := range chunks {
		p := j.parts[c]
		p.before, before = before, before+p.statements
	}
	write := func(_ *decoder.Chunk, b *block) error {
		defer blocks.Put(b)
		_, err := out.Write(b.data)
		return err
	}
	err := ctx.Err()
	if err == nil {
		_, err = out.Write(j.opening())
	}
	if err == nil {
		err = walkChunks(ctx, j, j.onward, chunks, (*walker).statements, write)
	}
	if err == nil && slices.ContainsFunc(j.targets, func(t *target) bool { return t.defers }) {
		err = walkChunks(ctx, j, j.onward, chunks, (*walker).deferredChecks, write)
	}
	if err == nil {
		_, err = out.Write(j.closing())
	}
	return err
}

// planRevert plans the current change's statement, and gives its target, or nil if the script has none for it.
func (w *walker) planRevert(selected bool) (*target, error) {
	if !selected || w.skipped.Holds(w.Position, w.Index) {
		return nil, nil
	}
	if err := w.planEdit(); err != nil || w.edit.Empty() {
		return nil, err
	}
	if w.table.target == nil {
		w.table.target = w.target()
		w.table.Held = w.table.target.held
	}
	return w.table.target, nil
}

// statements emits a chunk's part of the script. Its records are written in log order and
// come out last first, so a heading or a setting is written after the statements that it is for.
func (w *walker) statements(ctx context.Context, c *decoder.Chunk, emit func(*block) error) error {
	p, out := w.job.parts[c], &w.records
	number := p.before + p.statements
	var transaction, next decoder.Place
	head := func() error {
		if transaction.File != "" {
			out.data = sqltext.AppendComment(out.data, "transaction ", transaction.String())
		}
		transaction = next
		return out.end()
	}
	deferring := false
	setDeferring := func(defers bool) error {
		if defers == deferring {
			return nil
		}
		setting := check("foreign_key_checks = 1")
		if deferring {
			setting = "foreign_key_checks = 0"
		}
		out.data, deferring = w.job.appendCheck(out.data, setting), defers
		return out.end()
	}
	w.sql.Pieces = &w.pieces
	err := w.walk(ctx, c, func(hasSelected bool) bool {
		next = w.Cursor.TransactionID()
		return hasSelected
	}, func(selected bool) error {
		if selected && next != transaction {
			if err := head(); err != nil {
				return err
			}
		}
		if selected && w.overwritten() {
			out.data = sqltext.AppendComment(out.data, "left out: ", w.describeConflict())
			return out.end()
		}
		t, err := w.planRevert(selected)
		if t == nil {
			return err
		}
		if repairs := w.job.cascaded.byCause[w.moment()]; len(repairs) > 0 {
			if err := cmp.Or(setDeferring(false), w.writeRepairs(repairs, number)); err != nil {
				return err
			}
		}
		keys := w.planKeys(t)
		if err := setDeferring(len(keys.deferred) > 0); err != nil {
			return err
		}
		number--
		if out.data, err = w.appendRevert(out.data, t, keys, number); err != nil {
			return err
		}
		return out.end()
	})
	if err == nil {
		err = setDeferring(false)
	}
	if err == nil {
		err = head()
	}
	if err != nil {
		return err
	}
	return out.drain(emit)
}

// appendRevert appends the current edit's statement, and all that goes with it.
func (w *walker) appendRevert(dst []byte, t *target, keys *keyPlan, number int64) (_ []byte, err error) {
	w.pieces.Reset()
	for _, e := range keys.spared {
		condition, otherwise, err := w.childCheck(e)
		if err != nil {
			return dst, err
		} else if condition != "" {
			dst = w.job.appendCheck(dst, require(condition, otherwise+": "+string(w.appendRowName(nil))))
		}
	}
	start := len(dst)
	w.text = strconv.AppendInt(append(w.text[:0], counter+" = "...), number, 10)
	if dst, err = w.sql.Append(dst, &w.edit, w.text); err != nil {
		return dst, err
	}
	middle := len(dst)
	w.text = w.appendRowName(w.text[:0])
	dst = sqltext.AppendString(append(dst, " SET @undo_hit = ROW_COUNT(), @undo_row = "...), w.text)
	if w.edit.Kind != row.Delete {
		if dst, err = w.appendReadBack(append(dst, ", @undo_same = "...), t, keys, w.mixed.Holds(w.Position, w.Index) || w.edit.IsPartial()); err != nil {
			return dst, err
		}
	}
	dst = append(dst, "; "+countOne+"\n"...)

	// No server's default is lower than this. The rest allows for a packet's header.
	const smallestLimit, slack = 1 << 20, 1 << 10
	ahead := w.pieces.Sets
	if size := max(w.pieces.Longest, middle-start, len(dst)-middle) + slack; size > smallestLimit {
		fits := require(fmt.Sprintf("@@max_allowed_packet >= %d", size),
			fmt.Sprintf("raise the server's max_allowed_packet to %d, and connect again: a value is too long in %s", (size+slack-1)/slack*slack, w.text))
		ahead = append(w.job.appendCheck(nil, fits), ahead...)
	}
	return w.pieces.AppendRelease(slices.Insert(dst, start, ahead...)), nil
}

// appendReadBack appends the condition that the row is as it was before the change. mixed tells that
// its generated cells need not be the logged ones.
func (w *walker) appendReadBack(dst []byte, t *target, keys *keyPlan, mixed bool) ([]byte, error) {
	e := &w.edit
	e.ReadsBack()
	// The checks of a foreign key go by logged values, so they hold only if the row has all of them.
	for _, ends := range [...][]end{keys.deferred, keys.spared} {
		for _, key := range ends {
			for _, i := range key.columns {
				if err := e.Expect(i); err != nil {
					return dst, err
				}
			}
		}
	}
	for _, name := range t.checked {
		if i := w.table.Index(name); mixed || i < 0 || e.Expect(i) != nil {
			t.unchecked.Store(true)
		}
	}
	if e.Kind == row.Insert && !e.NeedsIgnore() && w.job.trustsTypes(t) {
		dst = append(append(dst, t.sameTypes()...), " OR "...)
	}
	return w.sql.AppendCheck(dst, e)
}

// appendRowName names the current change's row by its key, or else by its place in the logs.
func (w *walker) appendRowName(dst []byte) []byte {
	dst = append(append(dst, w.table.name...), ' ')
	if keyed, err := w.Change.AppendPrimaryKey(dst, w.sql.Zone); err == nil && len(keyed) > len(dst) {
		return keyed
	}
	return w.appendPlace(dst)
}

func (w *walker) appendPlace(dst []byte) []byte {
	return fmt.Appendf(dst, "at %s (row_index %d)", decoder.Place{File: w.Cursor.Chunk.File.Name, Position: w.Position}, w.Index)
}
