package sqltext

import (
	"slices"
	"strings"

	"github.com/binlogsql/binlogsql/decoder/row"
	"github.com/binlogsql/binlogsql/decoder/value"
)

// Append appends an edit's statement, with its semicolon. If gate is not empty,
// the statement does nothing unless that condition holds.
func (w *Writer) Append(dst []byte, e *Edit, gate []byte) (_ []byte, err error) {
	if e.Empty() {
		return append(dst, "DO 0;"...), nil
	}
	switch e.Kind {
	case row.Insert:
		return w.appendInsert(dst, e, gate)
	case row.Update:
		if dst, err = w.appendAssignments(append(append(e.appendVerb(dst), e.table.Quoted...), " SET "...), e); err != nil {
			return dst, err
		}
	default:
		dst = append(append(e.appendVerb(dst), "FROM "...), e.table.Quoted...)
	}
	// The gate comes first, so that a statement that is cut short still has it.
	if dst = append(dst, " WHERE "...); len(gate) > 0 {
		dst = append(append(dst, gate...), " AND "...)
	}
	dst, err = w.appendCellTests(dst, e, e.Tests, false)
	return append(dst, " LIMIT 1;"...), err
}

func (e *Edit) appendVerb(dst []byte) []byte {
	if dst = append(dst, e.Kind.String()...); e.NeedsIgnore() {
		dst = append(dst, " IGNORE"...)
	}
	return append(dst, ' ')
}

// AppendInsertHead appends an INSERT as far as its list of columns. Those that have the same head can be one.
func (e *Edit) AppendInsertHead(dst []byte) []byte {
	dst = append(append(append(e.appendVerb(dst), "INTO "...), e.table.Quoted...), " ("...)
	for n, i := range e.Sets {
		if n > 0 {
			dst = append(dst, ", "...)
		}
		dst = append(dst, e.table.columns[i].quoted...)
	}
	return append(dst, ") "...)
}

func (w *Writer) appendInsert(dst []byte, e *Edit, gate []byte) (_ []byte, err error) {
	if dst = e.AppendInsertHead(dst); len(gate) == 0 {
		dst = append(dst, "VALUES ("...)
	} else {
		dst = append(dst, "SELECT "...)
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
	for n, i := range e.Deltas {
		if n+len(e.Sets) > 0 {
			dst = append(dst, ", "...)
		}
		if dst, err = e.appendDelta(dst, i); err != nil {
			return dst, err
		}
	}
	for _, i := range e.Stamps {
		name := t.columns[i].quoted
		if dst, err = w.appendCellTest(append(append(append(dst, ", "...), name...), " = IF("...), e, i, false); err != nil {
			return dst, err
		}
		if dst, err = w.appendCell(append(dst, ", "...), e, i, true); err != nil {
			return dst, err
		}
		dst = append(append(append(dst, ", "...), name...), ')')
	}
	// The server leaves an ON UPDATE column alone only if the statement assigns it.
	for _, name := range t.Held {
		named := func(i int) bool { return strings.EqualFold(t.Columns[i].Name, name) }
		if !slices.ContainsFunc(e.Sets, named) && !slices.ContainsFunc(e.Stamps, named) {
			dst = AppendName(append(AppendName(append(dst, ", "...), name), " = "...), name)
		}
	}
	return dst, nil
}

// AppendCell appends a column's value as the statement leaves it, or else as it finds it.
func (w *Writer) AppendCell(dst []byte, e *Edit, i int, left bool) ([]byte, error) {
	if err := e.check([]int{i}, left); err != nil {
		return dst, err
	}
	return w.appendCell(dst, e, i, left)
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

func (w *Writer) appendCellTests(dst []byte, e *Edit, columns []int, left bool) (_ []byte, err error) {
	for n := 0; n < len(columns) && err == nil; n++ {
		if n > 0 {
			dst = append(dst, " AND "...)
		}
		dst, err = w.appendCellTest(dst, e, columns[n], left)
	}
	return dst, err
}

func (w *Writer) appendCellTest(dst []byte, e *Edit, i int, left bool) (_ []byte, err error) {
	t, c := e.table, &e.table.columns[i]
	cell, state := e.cell(i, left)
	if state == row.Null {
		return append(append(dst, c.quoted...), " IS NULL"...), nil
	}
	// A digest stands for a value that the statement has already spelled out, or that is too long to read.
	const longerThanDigest, unreadable = 80, 4 << 10
	long := left && len(cell) > longerThanDigest || w.Pieces != nil && len(cell) > unreadable
	indexed := t.inKey[i] || len(t.PrimaryKey) == 0 && c.Type != value.Blob && !c.Generated
	if long && !indexed && (c.Type.IsString() || c.Type == value.Geometry) {
		dst, err = w.appendDigestTest(dst, c, cell)
	} else {
		dst, err = w.appendTest(dst, c, cell, indexed)
	}
	if err != nil {
		return dst, e.fault(i, err)
	}
	return dst, nil
}
