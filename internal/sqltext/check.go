package sqltext

import (
	"slices"
)

// ReadsBack plans the check of an INSERT or UPDATE: it adds the columns that the statement
// sets and finds its row by. Call Expect for others.
func (e *Edit) ReadsBack() {
	e.expected = append(e.expected[:0], e.table.PrimaryKey...)
	for _, i := range e.Sets {
		if !e.table.inKey[i] {
			e.expected = append(e.expected, i)
		}
	}
	for n := 0; len(e.table.PrimaryKey) == 0 && n < len(e.Tests); n++ {
		if i := e.Tests[n]; !slices.Contains(e.Sets, i) {
			e.expected = append(e.expected, i)
		}
	}
}

// Expect adds a column to the check, unless the log does not tell its value.
func (e *Edit) Expect(i int) error {
	if err := e.check([]int{i}, true); err != nil {
		return err
	}
	if !slices.Contains(e.expected, i) {
		e.expected = append(e.expected, i)
	}
	return nil
}

// AppendCheck appends an expression that is true if, after an INSERT or UPDATE, the table
// has the row with the logged values. A server can store others without an error: it
// rounds, trims spaces, runs triggers and computes generated columns.
func (w *Writer) AppendCheck(dst []byte, e *Edit) (_ []byte, err error) {
	t, columns := e.table, e.expected
	given := slices.IndexFunc(columns, func(i int) bool { return t.Columns[i].Generated })
	if len(t.PrimaryKey) == 0 && given > 0 {
		// An older row that is equal but for its generated cells must not stand in for this one.
		if dst, err = w.appendCellTests(append(dst, "(SELECT MIN(("...), e, columns[given:], true); err != nil {
			return dst, err
		}
		dst, columns = append(dst, ") IS TRUE)"...), columns[:given]
	} else {
		dst = append(dst, "EXISTS (SELECT 1"...)
	}
	dst, err = w.appendCellTests(append(append(append(dst, " FROM "...), t.Quoted...), " WHERE "...), e, columns, true)
	return append(dst, ')'), err
}
