package logtable

import (
	"slices"
	"strings"

	"github.com/binlogsql/binlogsql/decoder"
	"github.com/binlogsql/binlogsql/decoder/row"
	"github.com/binlogsql/binlogsql/decoder/value"
	"github.com/binlogsql/binlogsql/internal/scan"
	"github.com/binlogsql/binlogsql/internal/schema"
	"github.com/binlogsql/binlogsql/internal/sqltype"
	"github.com/binlogsql/binlogsql/internal/vector"
)

// wantTypes is what it takes to know the columns of a typed table.
const wantTypes = decoder.WantColumns | decoder.WantDecimals

// sourceColumn is a column of a logged table, over all its definitions.
type sourceColumn struct {
	name string
	typ  sqltype.Type
}

// uniteColumns joins the definitions' columns by name, in the order in which
// they first appear, with types that hold all their values.
func uniteColumns(definitions []*row.Table) (columns []sourceColumn) {
	at := map[string]int{}
	for _, table := range definitions {
		for i := range table.Columns {
			c := &table.Columns[i]
			key, typ := strings.ToLower(c.Name), sqltype.Of(c)
			if n, found := at[key]; found {
				columns[n] = sourceColumn{c.Name, sqltype.Widen(columns[n].typ, typ)}
			} else {
				at[key], columns = len(columns), append(columns, sourceColumn{c.Name, typ})
			}
		}
	}
	return columns
}

// typedTable shows one logged table's changes with a column for each of its own.
func typedTable(name schema.Name, definitions []*row.Table) Table {
	t := Table{
		name: name.Table, loggedName: name, kind: changeRows, definitions: definitions, wants: wantTypes,
		comment: "The changes of this table, with its columns before (old_) and after (new_)",
		columns: slices.Clone(changeColumns),
	}
	for _, source := range uniteColumns(definitions) {
		t.columns = append(t.columns,
			typedColumn("old_", "before an update or delete", row.Before, source),
			typedColumn("new_", "after an insert or update", row.After, source))
	}
	return t
}

// Keyed returns a typed table that shows only the transactions of a window, for a reader of their primary keys.
func (t *Table) Keyed(window decoder.Window) *Table {
	keyed := new(*t)
	keyed.window, keyed.wants = &window, t.wants|decoder.WantKey
	return keyed
}

// SourceColumns are a typed table's old_ and new_ columns, in pairs. They are its last.
func (t *Table) SourceColumns() []scan.Column { return t.described[len(changeColumns):] }

// watchingCollations is the table for one statement, which is warned if its answer depends on a guessed collation.
func (t *Table) watchingCollations(s *Statement) *Table {
	watched := t
	for i, c := range t.described {
		if !c.Type.Collation().Guessed() {
			continue
		}
		if watched == t {
			watched = new(*t)
			watched.described = slices.Clone(t.described)
		}
		watched.described[i].Type = c.Type.Watched(t.database+"."+t.name+"."+c.Name, s.Warn)
	}
	return watched
}

func typedColumn(prefix, when string, side row.Side, source sourceColumn) *Column {
	return Column{
		Name: prefix + source.name, Type: source.typ, Nullable: true, wants: wantTypes, hasMembers: source.typ.Kind == sqltype.KindJSON,
		Comment: source.name + " " + when + "; NULL also where it is not logged",
	}.perRow(func(r *ChangeReader, field scan.Field) loader {
		cells := r.newCellSource(side, source.bind)
		if len(field.Path) > 0 || field.Unquoted {
			return (&member{cellSource: cells, path: field.Path, unquoted: field.Unquoted}).load
		}
		return typedLoader{cells}.load
	})
}

func (s sourceColumn) bind(t *row.Table) *binding {
	b := &binding{index: t.Index(s.name)}
	if b.index >= 0 {
		c := &t.Columns[b.index]
		b.read, b.kernel, b.labelled = s.typ.Reader(c), kernelFor(c, s.typ), s.typ.Class().Labelled()
	}
	return b
}

type typedLoader struct{ *cellSource }

func (l typedLoader) load(v *vector.Vector, rows []int32) error {
	if v.Textual {
		// Text is borrowed from the log, unless some of it has to be converted.
		if v.Borrow(l.rows.Data); l.borrow(v, rows) {
			return nil
		}
		v.Reset(len(v.Words), true)
	}
	for run, rows := range l.runs(rows) {
		if !v.Textual && l.inKernel(v, run, rows) {
			continue
		}
		if err := l.oneByOne(v, run, rows); err != nil {
			return err
		}
	}
	return nil
}

func (l typedLoader) borrow(v *vector.Vector, rows []int32) bool {
	for run, rows := range l.runs(rows) {
		if !l.inKernel(v, run, rows) {
			return false
		}
	}
	return true
}

// inKernel loads the rows of one run, unless their cells have no kernel or it gives up.
func (l typedLoader) inKernel(v *vector.Vector, run *row.Run, rows []int32) bool {
	shape, b := l.bind(rows[0])
	if b.index < 0 || !run.Has(l.side) {
		setNull(v, rows)
		return true
	}
	if b.kernel == nil || !run.AsLogged(l.side, b.index) {
		return false
	}
	switch l.rows.Cells(run, l.side, b.index, rows, v.Words) {
	case row.Absent:
		setNull(v, rows)
		return true
	case row.Null:
		rows = l.dropNulls(v, rows)
	}
	// The kernel for labels gives up at one that is not known.
	if b.labelled {
		return b.kernel(v.Words, l.rows.Data, rows)
	}
	for i := 0; i < len(rows) && shape.unwarned[b.index]; i++ {
		l.checkBytes(shape, l.cell(v.Words[rows[i]]), b.index)
	}
	return b.kernel(v.Words, l.rows.Data, rows)
}

func (l typedLoader) oneByOne(v *vector.Vector, run *row.Run, rows []int32) error {
	shape, b := l.bind(rows[0])
	return l.eachCell(v, run, shape, b, rows, func(at int32, cell []byte, state row.State) error {
		switch state {
		case row.Present:
			read, longer, err := b.read(v.Data, cell, l.zone)
			if v.Textual && read.Tag == sqltype.Plain {
				v.SetAppended(at, longer)
			} else {
				v.Set(at, read)
			}
			return err
		case row.Diffs: // A partial JSON update, with no document to apply it to.
			longer, err := value.AppendDiffs(v.Data, cell)
			setAppendedOrNull(v, at, longer)
			return err
		}
		v.SetNull(at)
		return nil
	})
}
