// Package sqltext writes the SQL statement that repeats or reverts a row change.
//
// A statement hits one row at most. An undo hits only one that still holds what the change left, and
// a redo finds its row by key, as a replica does. It has no backslash and no control character
// outside its names. It expects the settings in Mode, and a utf8mb4 connection.
package sqltext

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/binlogsql/binlogsql/decoder"
	"github.com/binlogsql/binlogsql/decoder/row"
	"github.com/binlogsql/binlogsql/decoder/value"
	"github.com/binlogsql/binlogsql/internal/charset"
	"github.com/binlogsql/binlogsql/internal/schema"
)

// Mode is the sql_mode in which all that a table can hold is stored as it is, and
// what does not fit is an error.
const Mode = "STRICT_ALL_TABLES,NO_AUTO_VALUE_ON_ZERO,ALLOW_INVALID_DATES"

var (
	errImage = errors.New("the log lacks this value: it takes binlog_row_image=FULL")
	errNDB   = errors.New("NDB Cluster logs updates as inserts, so the row may have been there before: restore it from a backup")
	errSign  = errors.New("a value depends on whether the column is UNSIGNED, which this server does not log: pass the table's definition with --schema")
)

// Table is one definition of a table, made ready for writing.
type Table struct {
	*row.Table
	// Quoted is its name in SQL.
	Quoted string
	// Warning, if not empty, is why its statements may fail.
	Warning string
	// Held names the columns that may be ON UPDATE, which an UPDATE keeps from moving.
	// Replace it where the statements are for a later definition.
	Held []string
	// Sequence tells that it is one of MariaDB's sequences. Its undo is empty: as with
	// AUTO_INCREMENT, to go back could hand out a number twice.
	Sequence bool

	columns    []column
	inKey      []bool
	unwritable error
	// lacksSigns tells that an integer column may or may not be UNSIGNED.
	lacksSigns bool
}

// NewTable prepares the table of a stream.
func NewTable(stream *decoder.Stream) *Table { return NewTableAs(stream.Table, stream.Definition()) }

// NewTableAs prepares a logged table by some definition of it.
func NewTableAs(logged *row.Table, d *decoder.Definition) *Table {
	// Only a definition tells which columns are generated or ON UPDATE.
	defined := d.Table != logged
	t := &Table{Table: d.Table, Sequence: d.Sequence, inKey: make([]bool, len(d.Table.Columns))}
	t.Quoted = Quote(t.FullName())
	for _, i := range t.PrimaryKey {
		t.inKey[i] = true
	}
	for i := range t.Columns {
		c := &t.Columns[i]
		t.columns = append(t.columns, column{c, string(AppendName(nil, c.Name)), charset.Of(c.Collation), hasPlainLabels(c)})
		t.lacksSigns = t.lacksSigns || lacksSign(c)
		if c.OnUpdate || c.OnUpdateUnknown || !defined && (c.Type == value.Timestamp || c.Type == value.DateTime) {
			t.Held = append(t.Held, c.Name)
		}
		if c.Type == value.Timestamp && (c.Generated || !defined) && (c.Name == "row_end" || c.Generated && c.Scale == 6 && t.inKey[i]) {
			t.unwritable = fmt.Errorf("%s is system-versioned, so its logged rows include history that SQL cannot write: use FOR SYSTEM_TIME", t.FullName())
		}
	}
	if d.NamesFrom == "" {
		t.unwritable = errors.New(d.ColumnWarning)
	} else if t.Warning = d.ColumnWarning; !defined {
		t.Warning = fmt.Sprintf("%s: the logs do not tell its generated columns, triggers or foreign keys, "+
			"and a statement that sets a generated column fails: pass its definition with --schema", t.FullName())
	}
	if t.HoldsSecrets() {
		t.unwritable = fmt.Errorf("%s holds credentials, which are masked, so its rows cannot be written: "+
			"leave the table out, and use account statements such as ALTER USER", t.FullName())
	}
	return t
}

func lacksSign(c *value.Column) bool { return c.Sign == value.SignUnknown && c.Type.IsInteger() }

// IsWritable is false for a table whose changes SQL cannot repeat.
func (t *Table) IsWritable() bool { return t.unwritable == nil }

// FullName is the table's name.
func (t *Table) FullName() schema.Name { return schema.Name{Schema: t.Schema, Table: t.Name} }

// Quote is a table's name in SQL.
func Quote(name schema.Name) string {
	return string(AppendName(append(AppendName(nil, name.Schema), '.'), name.Table))
}

// Edit is the plan of one statement. It lasts as long as its change's images, and
// reusing one avoids allocation.
type Edit struct {
	// Kind is the statement's: the undo of an insert is a row.Delete.
	Kind row.Kind
	// Sets are the columns that it assigns, and Tests those that it finds the row by.
	Sets, Tests []int
	// Stamps are ON UPDATE columns that moved along with others. Each is set only if
	// it has not moved again: a later change to another column keeps its time.
	Stamps []int
	// Deltas are counters, of which it takes back the change's difference.
	Deltas []int

	table  *Table
	change *row.Change
	undo   bool
	// expected are the columns that AppendCheck compares.
	expected []int
	// kept are changed columns that it leaves alone.
	kept []int
}

// Undo plans the statement that reverts a change.
func (e *Edit) Undo(t *Table, change *row.Change) error { return e.plan(t, change, true, nil) }

// UndoColumns is Undo for only some columns of an update.
func (e *Edit) UndoColumns(t *Table, change *row.Change, reverts func(column int) bool) error {
	return e.plan(t, change, true, reverts)
}

// Redo plans the statement that repeats a change.
func (e *Edit) Redo(t *Table, change *row.Change) error { return e.plan(t, change, false, nil) }

// Empty tells that the change altered nothing that SQL can set.
func (e *Edit) Empty() bool { return e.Kind == row.Update && len(e.Sets)+len(e.Deltas) == 0 }

// cell is a column as the statement finds it, or as it leaves it.
func (e *Edit) cell(i int, left bool) ([]byte, row.State) {
	if left && len(e.kept) > 0 && slices.Contains(e.kept, i) {
		left = false
	}
	if left == e.undo {
		return e.change.Before.Cell(i)
	}
	return e.change.Left(i)
}

func (e *Edit) logged(i int, left bool) bool {
	_, state := e.cell(i, left)
	return state == row.Present || state == row.Null
}

func (e *Edit) plan(t *Table, change *row.Change, undo bool, reverts func(column int) bool) error {
	e.Kind, e.table, e.change, e.undo = row.Update, t, change, undo
	e.Sets, e.Tests, e.Stamps, e.Deltas, e.kept = e.Sets[:0], e.Tests[:0], e.Stamps[:0], e.Deltas[:0], e.kept[:0]
	switch inserted := !change.Before.Exists(); {
	case t.Sequence && undo:
		return nil
	case t.unwritable != nil:
		return t.unwritable
	case inserted && change.Flags().Has(row.FromNDB):
		return errNDB
	case inserted && undo, !change.After.Exists() && !undo:
		e.Kind = row.Delete
	case inserted, !change.After.Exists():
		e.Kind = row.Insert
	}
	keyless, full := len(t.PrimaryKey) == 0, change.Full()
	if e.Kind != row.Insert {
		e.Tests = append(e.Tests, t.PrimaryKey...)
	}
	for i := range t.Columns {
		if t.Columns[i].Generated {
			continue
		}
		// A logged insert leaves out only the columns that took their defaults.
		sets := e.Kind == row.Insert && (undo || full || e.logged(i, true)) || e.Kind == row.Update && change.Changed(i)
		if sets && reverts != nil && !reverts(i) {
			sets, e.kept = false, append(e.kept, i)
		}
		if undo && sets && reverts == nil && e.Kind == row.Update && t.Columns[i].OnUpdate && !keyless && !t.inKey[i] && e.logged(i, false) {
			e.Stamps = append(e.Stamps, i)
			continue
		}
		if sets {
			e.Sets = append(e.Sets, i)
		}
		if e.Kind != row.Insert && !t.inKey[i] && (keyless || undo && (sets || e.Kind == row.Delete) && (full || e.logged(i, false))) {
			e.Tests = append(e.Tests, i)
		}
	}
	if len(e.Sets) == 0 {
		e.Sets, e.Tests, e.Stamps = append(e.Sets, e.Stamps...), append(e.Tests, e.Stamps...), e.Stamps[:0]
	}
	if full && !t.lacksSigns {
		return nil
	}
	return cmp.Or(e.check(e.Sets, true), e.check(e.Stamps, true), e.check(e.Tests, false))
}

func (e *Edit) check(columns []int, left bool) error {
	for _, i := range columns {
		c := &e.table.Columns[i]
		switch cell, state := e.cell(i, left); {
		case state == row.Absent || state == row.Diffs:
			return e.fault(i, errImage)
		case state == row.Present && lacksSign(c) && c.Uncertain(cell):
			return e.fault(i, errSign)
		}
	}
	return nil
}

func (e *Edit) fault(i int, err error) error {
	return fmt.Errorf("column %s of %s: %w", e.table.Columns[i].Name, e.table.FullName(), err)
}

// NeedsIgnore tells whether the statement stores an ENUM's error value, which strict mode refuses.
func (e *Edit) NeedsIgnore() bool {
	return slices.ContainsFunc(e.Sets, func(i int) bool {
		if e.table.Columns[i].Type != value.Enum {
			return false
		}
		cell, state := e.cell(i, true)
		return state == row.Present && e.table.Columns[i].Uint(cell) == 0
	})
}
