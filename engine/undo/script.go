package undo

import (
	"context"
	"fmt"
	"io"
	"strconv"

	"github.com/binlogsql/binlogsql/decoder"
	"github.com/binlogsql/binlogsql/decoder/row"
	"github.com/binlogsql/binlogsql/decoder/schema"
	"github.com/binlogsql/binlogsql/decoder/sqltext"
)

func (j *job) writeScript(ctx context.Context, out io.Writer) error {
	chunks := j.newestFirst(func(c *decoder.Chunk) bool { return j.parts[c] != nil })
	var before int64
	for _, c := range chunks {
		p := j.parts[c]
		p.before, before = before, before+p.statements
	}
	if _, err := out.Write(j.opening()); err != nil {
		return err
	}
	err := spread(ctx, j, j.onward, chunks, (*walker).statements, func(_ *decoder.Chunk, b *block) error {
		defer blocks.Put(b)
		_, err := out.Write(b.data)
		return err
	})
	if err != nil {
		return err
	}
	_, err = out.Write(j.closing())
	return err
}

// statements emits a chunk's part of the script.
func (w *walker) statements(ctx context.Context, c *decoder.Chunk, emit func(*block) error) error {
	p, out := w.job.parts[c], &w.records
	number, gate := p.before+p.statements, []byte(counter+" = ")
	// A heading is written after its transaction's statements, and so comes out before them.
	var transaction, next decoder.Place
	head := func() error {
		if transaction.File != "" {
			out.data = appendComment(out.data, "transaction ", transaction.String())
		}
		transaction = next
		return out.end()
	}
	var t *target
	w.skipped.reset(p.skipped)
	err := w.walk(ctx, c, func(hasSelected bool) bool {
		next, t = w.cursor.TransactionID(), w.target()
		return hasSelected
	}, func(selected bool) (err error) {
		if !selected {
			return nil
		}
		if next != transaction {
			if err := head(); err != nil {
				return err
			}
		}
		if w.skipped.holds(w.position, w.index) {
			out.data = appendComment(out.data, "left out: ", w.describeConflict())
			return out.end()
		}
		if err := w.edit.Undo(w.table.Table, &w.change); err != nil || w.edit.Empty() {
			return err
		}
		for i := 0; w.edit.Kind == row.Delete && i < len(t.cascades); i++ {
			if out.data, err = w.appendChildCheck(out.data, t.cascades[i]); err != nil {
				return err
			}
		}
		number--
		gate = strconv.AppendInt(gate[:len(counter+" = ")], number, 10)
		if out.data, err = w.sql.Append(out.data, &w.edit, gate); err != nil {
			return err
		}
		out.data = append(out.data, " "+countOne+"\n"...)
		return out.end()
	})
	if err == nil {
		err = head()
	}
	if err != nil {
		return err
	}
	return out.drain(emit)
}

// referenced finds the columns that a foreign key refers to, or gives nil.
func referenced(t *table, c schema.Cascade) (columns []int) {
	for _, name := range c.ParentColumns {
		if columns = append(columns, t.Index(name)); t.Index(name) < 0 {
			return nil
		}
	}
	if c.ParentColumns == nil {
		columns = t.PrimaryKey
	}
	if len(columns) != len(c.Columns) {
		return nil
	}
	return columns
}

// appendChildCheck stops the script before a DELETE that would take other rows with it.
func (w *walker) appendChildCheck(dst []byte, c schema.Cascade) ([]byte, error) {
	columns := referenced(w.table, c)
	if c.OnDelete == "" || columns == nil {
		return dst, nil
	}
	var refers, isParent []byte
	for n, i := range columns {
		key, err := w.sql.AppendFound(nil, &w.edit, i)
		if err != nil {
			return dst, err
		}
		refers = fmt.Appendf(refers, " AND %s = %s", sqltext.AppendName(nil, c.Columns[n]), key)
		isParent = fmt.Appendf(isParent, " AND %s <=> %s", sqltext.AppendName(nil, w.table.Columns[i].Name), key)
	}
	const and = len(" AND ")
	if c.Child == c.Parent {
		refers = fmt.Appendf(refers, " AND NOT (%s)", isParent[and:])
	}
	// The counter is set back first, so that the DELETE also stays shut if the check itself fails.
	condition := fmt.Sprintf("NOT EXISTS (SELECT 1 FROM %s WHERE %s LOCK IN SHARE MODE)", sqltext.Quote(c.Child), refers[and:])
	return fmt.Appendf(dst, "SET %[1]s = %[1]s - 1; %s; ", counter,
		step(condition, "rows of "+c.Child.String()+" refer to a row that would be deleted")), nil
}
