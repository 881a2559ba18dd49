package undo

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/binlogsql/binlogsql/decoder/row"
)

// With Options.Columns, only the updates that changed one of those are selected, and all other changes stay.
// The columns of Options.Delta count as listed.

// named tells which of the table's columns a list has. It is nil for an empty list.
func (t *table) named(list []string) (has []bool) {
	for i := 0; i < len(t.Columns) && len(list) > 0; i++ {
		has = append(has, hasName(list, t.Columns[i].Name) && !t.Columns[i].Generated)
	}
	return has
}

func (t *table) isCounter(i int) bool { return t.counters != nil && t.counters[i] }

func (t *table) isListed(i int) bool { return t.listed == nil || t.listed[i] || t.isCounter(i) }

func (w *walker) hasListedColumn() bool {
	if w.table.listed == nil {
		return true
	}
	for i := 0; i < len(w.table.Columns) && w.Cursor.Stream.Kind == row.Update; i++ {
		if w.table.isListed(i) && w.Change.Changed(i) {
			return true
		}
	}
	// Without names, the change is refused as any other would be.
	return w.Cursor.Stream.Definition().NamesFrom == ""
}

// planEdit plans the statement that reverts the current change.
func (w *walker) planEdit() error {
	e, t := &w.edit, w.table
	if t.listed != nil {
		return w.planListed()
	}
	if err := e.Undo(t.Table, &w.Change); err != nil || t.counters == nil || e.Kind != row.Update {
		return err
	}
	return w.planDeltas()
}

func (w *walker) planListed() error {
	e, t := &w.edit, w.table
	if err := e.UndoColumns(t.Table, &w.Change, t.isListed); err != nil {
		return err
	}
	for _, i := range t.PrimaryKey {
		if w.Change.Changed(i) && !t.isListed(i) && !t.Columns[i].Generated {
			return fmt.Errorf("it changed the key's column %s too: add that to --columns", t.Columns[i].Name)
		}
	}
	return w.planDeltas()
}

func (w *walker) planDeltas() error {
	for i := range w.table.counters {
		if w.table.counters[i] && slices.Contains(w.edit.Sets, i) {
			if err := w.edit.Subtract(i); err != nil {
				return fmt.Errorf("--delta: %w", err)
			}
		}
	}
	return nil
}

// checkColumns refuses a name that does nothing, since it may be misspelt, and a counter that is part of a foreign key.
func (j *job) checkColumns(context.Context) error {
	for _, name := range slices.Concat(j.Columns, j.Delta) {
		if !slices.ContainsFunc(j.targets, func(t *target) bool { return t.updated[strings.ToLower(name)] }) {
			return fmt.Errorf("no selected UPDATE changed a column called %q", name)
		}
	}
	for _, t := range j.targets {
		for _, e := range t.last.endsOf(t.links) {
			if e.involves(row.Update, t.last.isCounter) {
				return fmt.Errorf("--delta names a column of the foreign key %s of %s, which is no counter", e.Name, e.Child)
			}
		}
	}
	return nil
}
