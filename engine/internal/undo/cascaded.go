package undo

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/binlogsql/binlogsql/decoder"
	"github.com/binlogsql/binlogsql/decoder/row"
	"github.com/binlogsql/binlogsql/engine/internal/past"
	"github.com/binlogsql/binlogsql/internal/budget"
	"github.com/binlogsql/binlogsql/internal/schema"
	"github.com/binlogsql/binlogsql/internal/spill"
	"github.com/binlogsql/binlogsql/internal/sqltext"
)

// With a base, package past tells which rows a selected delete took along, or set to NULL, without their being logged.
// Their statements follow the one that brings back the parent.

// cascaded is those statements.
type cascaded struct {
	// children has, for each table that a selected delete may have reached, the first such delete's transaction.
	children map[schema.Name]decoder.Place
	// byCause has an entry for each of those deletes that the script reverts.
	byCause map[past.Moment][]repair
	// targets are the tables that get a statement.
	targets []*target
	count   int64
	memory  budget.Reservation
}

// repair is a statement, which lies in a block of job.records. Its gate is left out, and goes at gateAt.
type repair struct {
	page               *repairPage
	start, gateAt, end int
	depth              int
}

type repairPage struct{ block *spill.Block }

// repairBytes is the memory that a repair, or an entry of byCause, takes.
const repairBytes = 80

// findCauses lists the selected deletes that may have cascaded.
func (j *job) findCauses(ctx context.Context) error {
	c, w := &j.cascaded, j.newWalker(j.onward)
	defer w.Close()
	c.children, c.byCause = map[schema.Name]decoder.Place{}, map[past.Moment][]repair{}
	reached := map[*decoder.Stream][]schema.Cascaded{}
	for _, chunk := range slices.Backward(j.newestFirst(func(c *decoder.Chunk) bool { return j.parts[c] != nil })) {
		err := w.walk(ctx, chunk, func(hasSelected bool) bool {
			stream := w.Cursor.Stream
			if _, known := reached[stream]; !known && hasSelected && stream.Kind == row.Delete {
				reached[stream] = nil
				for _, k := range unloggedCascades(stream) {
					reached[stream] = append(reached[stream], stream.Definition().Reach(k, row.Delete)...)
				}
			}
			return hasSelected && len(reached[stream]) > 0
		}, func(selected bool) error {
			if !selected || w.skipped.Holds(w.Position, w.Index) {
				return nil
			}
			for _, r := range reached[w.Cursor.Stream] {
				c.children[r.Key.Child] = cmp.Or(c.children[r.Key.Child], w.Cursor.TransactionID())
			}
			c.byCause[w.moment()] = nil
			return nil
		})
		if err = cmp.Or(err, c.reserve(ctx)); err != nil {
			return err
		}
	}
	return nil
}

func (w *walker) moment() past.Moment {
	return past.Moment{Offset: w.Cursor.Chunk.File.Offset(w.Position), Index: w.Index}
}

func (c *cascaded) reserve(ctx context.Context) error {
	return c.memory.Resize(ctx, repairBytes*(int64(len(c.byCause))+c.count))
}

func (j *job) findCascaded(ctx context.Context) error {
	if !j.hasBase() {
		return nil
	}
	if err := j.findCauses(ctx); err != nil {
		return err
	}
	c := &j.cascaded
	for _, name := range slices.SortedFunc(maps.Keys(c.children), func(a, b schema.Name) int { return cmp.Compare(a.String(), b.String()) }) {
		w := &repairWriter{job: j, ctx: ctx, target: &target{name: name, does: map[row.Kind]bool{}}, page: new(repairPage)}
		err := past.Logs{Source: j.window.Source, Catalog: j.window.Catalog}.Cascades(ctx, name, c.children[name], w.begin)
		if err = cmp.Or(err, w.flush()); err != nil {
			return fmt.Errorf("the rows of %s that a foreign key changed cannot be found: %w; without --base, undo leaves them as they are", name, err)
		}
		if len(w.target.does) > 0 {
			c.targets = append(c.targets, w.target)
		}
	}
	return nil
}

func (j *job) hasBase() bool { return j.window.Source.Base() != nil }

// repairWriter writes the statements for one table.
type repairWriter struct {
	job     *job
	ctx     context.Context
	target  *target
	table   *schema.Stage
	writers []sqltext.ValueWriter

	page *repairPage
	text []byte
}

func (w *repairWriter) begin(table *schema.Stage) func(*past.Cascaded) error {
	for i := range table.Columns {
		w.writers = append(w.writers, sqltext.NewValueWriter(&table.Columns[i]))
	}
	w.table = table
	return w.add
}

func (w *repairWriter) add(change *past.Cascaded) error {
	const pageBytes = 32 << 10
	c := &w.job.cascaded
	repairs, isSelected := c.byCause[change.Cause]
	if !isSelected {
		return nil
	}
	r := repair{page: w.page, start: len(w.text), depth: change.Depth}
	switch {
	case change.After == nil:
		w.target.does[row.Insert], r.gateAt = true, w.appendInsert(change)
	case len(w.table.Key) == 0:
		return fmt.Errorf("%s has no key by which to find the rows that were set to NULL", w.target.name)
	default:
		w.target.does[row.Update], r.gateAt = true, w.appendUpdate(change)
	}
	r.end, c.count = len(w.text), c.count+1
	if c.byCause[change.Cause] = append(repairs, r); len(w.text) >= pageBytes {
		return w.flush()
	}
	return nil
}

func (w *repairWriter) flush() (err error) {
	if len(w.text) > 0 {
		w.page.block, err = w.job.records.Add(w.text, 1)
	}
	w.page, w.text = new(repairPage), w.text[:0]
	return cmp.Or(err, w.job.cascaded.reserve(w.ctx))
}

// appendInsert returns the place for the gate.
func (w *repairWriter) appendInsert(change *past.Cascaded) int {
	var names, values []byte
	for i := range w.table.Columns {
		if c := &w.table.Columns[i]; !c.Generated {
			names, values = sqltext.AppendName(append(names, ", "...), c.Name), w.writers[i](append(values, ", "...), change.Before[i])
		}
	}
	w.text = fmt.Appendf(w.text, "INSERT INTO %s (%s) SELECT %s FROM DUAL WHERE ;", sqltext.Quote(w.target.name), names[len(", "):], values[len(", "):])
	return len(w.text) - len(";")
}

// appendUpdate returns the place for the gate.
func (w *repairWriter) appendUpdate(change *past.Cascaded) int {
	var sets, tests []byte
	for i := range w.table.Columns {
		c := &w.table.Columns[i]
		changed := !c.Generated && change.Before[i] != change.After[i]
		if changed {
			sets = w.writers[i](append(sqltext.AppendName(append(sets, ", "...), c.Name), " = "...), change.Before[i])
		} else if c.OnUpdate || c.OnUpdateUnknown {
			// A cascade leaves it alone, and the server does only if the statement assigns it.
			sets = sqltext.AppendName(append(sqltext.AppendName(append(sets, ", "...), c.Name), " = "...), c.Name)
		}
		if changed || slices.Contains(w.table.Key, i) {
			tests = w.writers[i](append(sqltext.AppendName(append(tests, " AND "...), c.Name), " <=> "...), change.After[i])
		}
	}
	w.text = fmt.Appendf(w.text, "UPDATE %s SET %s WHERE ", sqltext.Quote(w.target.name), sets[len(", "):])
	gateAt := len(w.text)
	w.text = append(append(w.text, tests...), " LIMIT 1;"...)
	return gateAt
}

// writeRepairs adds the records for what the current change cascaded to. They come out in reverse, so the deepest is first.
// Each runs only if the counter has the number that the parent's statement leaves.
func (w *walker) writeRepairs(repairs []repair, number int64) error {
	hit := require("ROW_COUNT() = 1", "a row that a foreign key had changed was not put back, for "+string(w.appendRowName(nil)))
	for _, r := range slices.SortedStableFunc(slices.Values(repairs), func(a, b repair) int { return b.depth - a.depth }) {
		text, err := w.repairs.Bytes(r.page.block)
		if err != nil {
			return err
		}
		out := &w.records
		out.data = strconv.AppendInt(append(append(out.data, text[r.start:r.gateAt]...), counter+" = "...), number, 10)
		out.data = w.job.appendCheck(append(append(out.data, text[r.gateAt:r.end]...), ' '), hit)
		if err := out.end(); err != nil {
			return err
		}
	}
	return nil
}
