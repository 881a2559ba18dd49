package tables

import (
	"slices"
	"strings"
	"time"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/binlogsql/binlogsql/decoder"
	"github.com/binlogsql/binlogsql/decoder/row"
	"github.com/binlogsql/binlogsql/decoder/value"
	"github.com/binlogsql/binlogsql/internal/schema"
	"github.com/binlogsql/binlogsql/internal/sqltype"
)

// sourceColumn is a column of a logged table, over all its definitions.
type sourceColumn struct {
	name string
	typ  sql.Type
}

// uniteColumns joins the definitions' columns by name, in the order in which
// they first appear, with types that hold all their values.
func uniteColumns(streams []*decoder.Stream) (columns []sourceColumn) {
	at, seen := map[string]int{}, map[*row.Table]bool{}
	for _, stream := range streams {
		table := stream.Definition().Table
		if seen[table] {
			continue
		}
		seen[table] = true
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
func (c *Catalog) typedTable(database string, name schema.Name, streams []*decoder.Stream) *Table {
	t := &Table{
		catalog: c, database: database, name: name.Table, only: name, kind: changeRows,
		comment: "The changes of this table, with its columns before (old_) and after (new_)",
		columns: slices.Clone(changeColumns),
	}
	for number, source := range uniteColumns(streams) {
		t.columns = append(t.columns,
			typedColumn("old_", "before an update or delete", imageBefore, number, source),
			typedColumn("new_", "after an insert or update", imageAfter, number, source))
	}
	return t
}

// watchingGuesses is the table for one statement, which is warned if its answer depends on a guessed collation.
func (t *Table) watchingGuesses(ctx *sql.Context) *Table {
	watched := t
	for i, c := range t.columns {
		if !sqltype.CollationOf(c.Type).Guessed() {
			continue
		}
		if watched == t {
			watched = new(*t)
			watched.columns = slices.Clone(t.columns)
		}
		watched.columns[i] = new(*c)
		watched.columns[i].Type = sqltype.Watched(c.Type, t.database+"."+t.name+"."+c.Name, t.catalog.statementOf(ctx).Warn)
	}
	return watched
}

func (t *Table) shows(s *decoder.Stream) bool {
	return t.only == schema.Name{} || t.only == s.Name()
}

// cell is where a shape has a sourceColumn, and how to read it there.
type cell struct {
	// index is -1 where the shape lacks the column.
	index  int
	column *value.Column
	read   func(cell []byte, zone *time.Location) (any, error)
	// direct: the cell's own number is the column's Number.
	direct bool
}

func (s *shape) bind(number int, source sourceColumn) *cell {
	for len(s.cells) <= number {
		s.cells = append(s.cells, nil)
	}
	bound := &cell{index: s.Table.Index(source.name)}
	if s.cells[number] = bound; bound.index >= 0 {
		c := &s.Table.Columns[bound.index]
		bound.column, bound.read = c, sqltype.Reader(c, source.typ)
		bound.direct = c.Type.IsInteger() && sqltype.Fraction(source.typ) == 0 ||
			c.Type == value.Decimal && int(c.Scale) == sqltype.Fraction(source.typ)
	}
	return bound
}

func typedColumn(prefix, when string, image imageFunc, number int, source sourceColumn) *Column {
	bound := func(r *Reader) *cell {
		s := r.columns()
		if number < len(s.cells) && s.cells[number] != nil {
			return s.cells[number]
		}
		return s.bind(number, source)
	}
	find := func(r *Reader) (*cell, []byte, row.State) {
		b, m := bound(r), image(r)
		if b.index < 0 {
			return b, nil, row.Absent
		}
		r.checkCell(r.stream.shape, m, b.index)
		bytes, state := m.Cell(b.index)
		return b, bytes, state
	}
	c := &Column{
		Name: prefix + source.name, Type: source.typ, Nullable: true, Scope: PerRow, Named: true,
		Comment: source.name + " " + when + "; NULL also where it is not logged",
		Value: func(r *Reader) any {
			switch b, bytes, state := find(r); state {
			case row.Present:
				v, err := b.read(bytes, r.scan.zone)
				r.fail(err)
				return v
			case row.Diffs:
				return r.diffs(bytes, source.typ)
			}
			return nil
		},
		Identity: func(r *Reader, dst []byte) []byte { return appendCellIdentity(dst, image(r), bound(r).index) },
	}
	if sqltype.ClassOf(source.typ).Integral() || sqltype.ClassOf(source.typ) == sqltype.Decimal {
		c.Number = func(r *Reader) (int64, Presence) {
			b, bytes, state := find(r)
			if state != row.Present {
				return 0, Null
			}
			return b.number(bytes)
		}
	}
	return c
}

func (b *cell) number(bytes []byte) (n int64, presence Presence) {
	fits := b.direct
	switch {
	case !fits:
	case b.column.Type == value.Decimal:
		n, fits = b.column.Fixed(bytes)
	default:
		n = b.column.Int(bytes)
		fits = n >= 0 || b.column.Sign != value.Unsigned
	}
	if !fits {
		return 0, Boxed
	}
	return n, Present
}

// diffs is the value of a partial JSON update that has no document to apply to.
func (r *Reader) diffs(bytes []byte, typ sql.Type) any {
	v := r.json(value.AppendDiffs(r.scratch[:0], bytes))
	switch sqltype.ClassOf(typ) {
	case sqltype.Chars:
		return string(r.scratch)
	case sqltype.Bytes:
		return slices.Clone(r.scratch)
	}
	return v
}
