package sqltext

import (
	"errors"
	"math/big"
	"slices"

	"github.com/binlogsql/binlogsql/decoder/row"
	"github.com/binlogsql/binlogsql/decoder/value"
)

// The undo of an update can leave some of its columns as they are, or take back only its difference in them.

// Keep leaves a column as the statement finds it.
func (e *Edit) Keep(i int) {
	isIt := func(column int) bool { return column == i }
	e.Sets, e.Stamps, e.Deltas = slices.DeleteFunc(e.Sets, isIt), slices.DeleteFunc(e.Stamps, isIt), slices.DeleteFunc(e.Deltas, isIt)
	if e.kept = append(e.kept, i); len(e.table.PrimaryKey) > 0 && !e.table.inKey[i] {
		e.Tests = slices.DeleteFunc(e.Tests, isIt)
	}
}

// Subtract makes one of the Sets one of the Deltas, unless either of its values is NULL.
func (e *Edit) Subtract(i int) error {
	_, was := e.cell(i, true)
	_, is := e.cell(i, false)
	switch c := &e.table.Columns[i]; {
	case !c.Type.IsInteger() && c.Type != value.Decimal:
		return e.fault(i, errors.New("only an integer or a DECIMAL has an exact difference"))
	case len(e.table.PrimaryKey) == 0 || e.table.inKey[i]:
		return e.fault(i, errors.New("it tells the rows apart, so it is no counter"))
	case e.NeedsIgnore():
		return e.fault(i, errors.New("its difference cannot be taken back together with an ENUM's error value"))
	case was == row.Null || is == row.Null:
		return nil
	}
	if err := e.check([]int{i}, false); err != nil {
		return err
	}
	e.Keep(i)
	e.kept, e.Deltas = e.kept[:len(e.kept)-1], append(e.Deltas, i)
	return nil
}

// IsPartial tells that the row will not be as the log has it, even if nothing else has changed it.
func (e *Edit) IsPartial() bool { return len(e.kept)+len(e.Deltas) > 0 }

// Changes tells whether the statement changes a column, if only by having it generated again.
func (e *Edit) Changes(i int) bool { return e.change.Changed(i) && !slices.Contains(e.kept, i) }

// Cell is a column as the statement leaves it, or else as it finds it.
func (e *Edit) Cell(i int, left bool) ([]byte, row.State) { return e.cell(i, left) }

// Difference is what the statement adds to one of its Deltas.
func (e *Edit) Difference(i int) (*big.Rat, error) {
	var numbers [2]big.Rat
	for n, left := range [...]bool{true, false} {
		cell, _ := e.cell(i, left)
		text, err := e.table.Columns[i].AppendText(nil, cell, nil)
		if err != nil {
			return nil, e.fault(i, err)
		}
		numbers[n].SetString(string(text))
	}
	return new(big.Rat).Sub(&numbers[0], &numbers[1]), nil
}

// appendDelta has a point in its number, so that the server does not add as integers of one sign.
func (e *Edit) appendDelta(dst []byte, i int) ([]byte, error) {
	difference, err := e.Difference(i)
	if err != nil {
		return dst, err
	}
	name := e.table.columns[i].quoted
	return append(dst, name+" = "+name+" + "+difference.FloatString(max(1, int(e.table.Columns[i].Scale)))...), nil
}

// AppendTest appends the condition that a column is as the statement leaves it, or else as it finds it.
func (w *Writer) AppendTest(dst []byte, e *Edit, i int, left bool) ([]byte, error) {
	return w.appendCellTest(dst, e, i, left)
}

// AppendFind appends FROM and WHERE for the row that has the key which the statement leaves, or else finds. The key
// compares by its collation. In a table without one, the row has all the values.
func (w *Writer) AppendFind(dst []byte, e *Edit, left bool) (_ []byte, err error) {
	t := e.table
	if dst = append(append(append(dst, " FROM "...), t.Quoted...), " WHERE "...); len(t.PrimaryKey) == 0 {
		return w.appendCellTests(dst, e, e.Tests, left)
	}
	return w.AppendKeyTest(dst, e, left)
}

// AppendKeyTest is the condition of AppendFind, for a table with a key.
func (w *Writer) AppendKeyTest(dst []byte, e *Edit, left bool) (_ []byte, err error) {
	t := e.table
	for n := 0; n < len(t.PrimaryKey) && err == nil; n++ {
		if n > 0 {
			dst = append(dst, " AND "...)
		}
		dst, err = w.appendCell(append(append(dst, t.columns[t.PrimaryKey[n]].quoted...), " = "...), e, t.PrimaryKey[n], left)
	}
	return dst, err
}
