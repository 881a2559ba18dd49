package sqltext

import (
	"slices"

	"github.com/binlogsql/binlogsql/decoder/row"
	"github.com/binlogsql/binlogsql/decoder/value"
)

// Append appends an edit's statement, with its semicolon. If gate is not empty,
// the statement does nothing unless that condition holds.
func (w *Writer) Append(dst []byte, e *Edit, gate []byte) (_ []byte, err error) {
	if e.Empty() {
		return append(dst, "DO 0;"...), nil
	}
	dst = append(dst, e.Kind.String()...)
	if e.NeedsIgnore() {
		dst = append(dst, " IGNORE"...)
	}
	switch e.Kind {
	case row.Insert:
		return w.appendInsert(dst, e, gate)
	case row.Update:
		if dst, err = w.appendAssignments(append(append(append(dst, ' '), e.table.Quoted...), " SET "...), e); err != nil {
			return dst, err
		}
	default:
		dst = append(append(dst, " FROM "...), e.table.Quoted...)
	}
	// The gate comes first, so that a statement that is cut short still has it.
	if dst = append(dst, " WHERE "...); len(gate) > 0 {
		dst = append(append(dst, gate...), " AND "...)
	}
	for n, i := range e.Tests {
		if n > 0 {
			dst = append(dst, " AND "...)
		}
		if dst, err = w.appendCellTest(dst, e, i); err != nil {
			return dst, err
		}
	}
	return append(dst, " LIMIT 1;"...), nil
}

func (w *Writer) appendInsert(dst []byte, e *Edit, gate []byte) (_ []byte, err error) {
	dst = append(append(append(dst, " INTO "...), e.table.Quoted...), " ("...)
	for n, i := range e.Sets {
		if n > 0 {
			dst = append(dst, ", "...)
		}
		dst = append(dst, e.table.columns[i].quoted...)
	}
	if len(gate) == 0 {
		dst = append(dst, ") VALUES ("...)
	} else {
		dst = append(dst, ") SELECT "...)
	}
	for n, i := range e.Sets {
		if n > 0 {
			dst = append(dst, ", "...)
		}
		if dst, err = w.appendCell(dst, e, i, true); err != nil {
			return dst, err
		}
	}
	if len(gate) == 0 {
		return append(dst, ");"...), nil
	}
	return append(append(append(dst, " FROM DUAL WHERE "...), gate...), ';'), nil
}

func (w *Writer) appendAssignments(dst []byte, e *Edit) (_ []byte, err error) {
	t := e.table
	for n, i := range e.Sets {
		if n > 0 {
			dst = append(dst, ", "...)
		}
		if dst, err = w.appendCell(append(append(dst, t.columns[i].quoted...), " = "...), e, i, true); err != nil {
			return dst, err
		}
	}
	for i := range t.columns {
		c := &t.columns[i]
		mayMove := c.OnUpdate || !t.defined && (c.Type == value.Timestamp || c.Type == value.DateTime)
		if !mayMove || slices.Contains(e.Sets, i) {
			continue
		}
		// The server leaves an ON UPDATE column alone only if the statement assigns it.
		dst = append(append(append(dst, ", "...), c.quoted...), " = "...)
		if !slices.Contains(e.Stamps, i) {
			dst = append(dst, c.quoted...)
			continue
		}
		if dst, err = w.appendCellTest(append(dst, "IF("...), e, i); err != nil {
			return dst, err
		}
		if dst, err = w.appendCell(append(dst, ", "...), e, i, true); err != nil {
			return dst, err
		}
		dst = append(append(append(dst, ", "...), c.quoted...), ')')
	}
	return dst, nil
}

// AppendFound appends the value that an edit expects to find in a column.
func (w *Writer) AppendFound(dst []byte, e *Edit, i int) ([]byte, error) {
	if !e.logged(i, false) {
		return dst, e.fault(i, errImage)
	}
	return w.appendCell(dst, e, i, false)
}

func (w *Writer) appendCell(dst []byte, e *Edit, i int, left bool) (_ []byte, err error) {
	cell, state := e.cell(i, left)
	if state == row.Null {
		return append(dst, "NULL"...), nil
	}
	if dst, err = w.appendValue(dst, &e.table.columns[i], cell); err != nil {
		return dst, e.fault(i, err)
	}
	return dst, nil
}

func (w *Writer) appendCellTest(dst []byte, e *Edit, i int) (_ []byte, err error) {
	t := e.table
	cell, state := e.cell(i, false)
	if state == row.Null {
		return append(append(dst, t.columns[i].quoted...), " IS NULL"...), nil
	}
	indexed := t.inKey[i] || len(t.PrimaryKey) == 0 && t.Columns[i].Type != value.Blob
	if dst, err = w.appendTest(dst, &t.columns[i], cell, indexed); err != nil {
		return dst, e.fault(i, err)
	}
	return dst, nil
}
