// Package columns follows a table's columns and keys through DDL, forwards and backwards,
// and fits them to table maps.
package columns

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/binlogsql/binlogsql/internal/charset"
	"github.com/binlogsql/binlogsql/internal/schema/ddl"
)

// maxColumns is the servers' limit.
const maxColumns = 4096

// Shape is a table's columns and keys between two statements. It never changes.
type Shape struct {
	// Columns are in the table's order. Among them stand the loose ones, at places not
	// known: going backwards, a DROP COLUMN gives only a name.
	Columns []Column
	loose   []Column
	keys    keys
	options
}

// options are what a shape knows of the table as a whole.
type options struct {
	// Sequence tells that it is one of MariaDB's sequences.
	Sequence bool
	// collation is the default for new text columns, or 0.
	collation uint16
	// engine is empty where it is unsaid.
	engine string
	// versioned is MariaDB's WITH SYSTEM VERSIONING.
	mariaDB, versioned, partitioned bool
}

// New is the shape that CREATE TABLE starts from.
func New(server Server) *Shape {
	return &Shape{options: options{collation: server.Database, mariaDB: server.MariaDB}}
}

// Placed tells whether the order of all columns is known.
func (s *Shape) Placed() bool { return len(s.loose) == 0 }

// all returns a copy of the columns, with the loose ones last and marked.
func (s *Shape) all() []Column {
	columns := slices.Concat(s.Columns, s.loose)
	for i := range columns {
		columns[i].loose = i >= len(s.Columns)
	}
	return columns
}

// separate takes the columns that are marked as loose out of Columns.
func (s *Shape) separate() {
	s.loose = slices.DeleteFunc(slices.Clone(s.Columns), func(c Column) bool { return !c.loose })
	s.Columns = slices.DeleteFunc(s.Columns, func(c Column) bool { return c.loose })
}

func (s *Shape) touchedBy(change *ddl.Change) bool {
	return change.ChangesColumns() || len(change.AddKeys)+len(change.DropKeys)+len(change.RenameKeys)+len(change.Adjustments) > 0 ||
		change.Default != ddl.Charset{} || change.Engine != "" || s.partitionedAfter(change) != s.partitioned
}

func (s *Shape) partitionedAfter(change *ddl.Change) bool {
	action := change.Partitions.Action
	return action == ddl.Repartition || s.partitioned && action != ddl.Unpartition
}

// Apply returns the shape after a readable change. An error tells that the change cannot
// have been made to this shape.
func (s *Shape) Apply(change *ddl.Change, server Server) (*Shape, error) {
	if !s.touchedBy(change) && !s.mayGainOnUpdate() {
		return s, nil
	}
	if len(change.Columns) > 2*maxColumns {
		return nil, fmt.Errorf("it changes %d columns", len(change.Columns))
	}
	converted := server.Collation(change.Convert, s.collation)
	next := &Shape{Columns: s.all(), options: options{
		Sequence: s.Sequence || change.Sequence, collation: server.Collation(change.Default, converted),
		engine: cmp.Or(change.Engine, s.engine), mariaDB: s.mariaDB, partitioned: s.partitionedAfter(change),
		versioned: (s.versioned || change.AddsVersioning) && !change.DropsVersioning,
	}}
	converts := change.Convert != ddl.Charset{}
	for i := range next.Columns {
		if c := &next.Columns[i]; converts && c.isText() && c.collation != charset.Binary {
			c.convert(converted)
		} else if converts && c.Definition == nil {
			c.labels = nil
		} else if change.Default != (ddl.Charset{}) {
			c.inherits = nil
		}
	}
	edits := effective(next.Columns, change.Columns)
	err := next.editColumns(edits, func(e ddl.ColumnEdit) Column {
		c := server.column(e.New, e.Definition, next.collation)
		if converts && c.isText() && c.collation != charset.Binary {
			c.convert(converted)
			c.labels = server.labels(e.Definition, converted)
		}
		return c
	})
	if err != nil {
		return nil, err
	}
	next.adjust(change.Adjustments)
	next.keepRowIDFirst(s, edits, &server)
	next.defaultTimestamps(edits, &server)
	next.editKeys(s, change, edits)
	next.defaultTimestamps(nil, &server) // A new primary key may have made one NOT NULL.
	next.separate()
	return next, nil
}

// effective leaves out the conditional edits that do nothing. MariaDB lets MODIFY name a column that
// the statement has just added, and that becomes a second ADD, which replaces the first.
func effective(columns []Column, edits []ddl.ColumnEdit) []ddl.ColumnEdit {
	var kept []ddl.ColumnEdit
	for _, e := range edits {
		again := e.Conditional && slices.ContainsFunc(kept, func(earlier ddl.ColumnEdit) bool {
			return e.Old == "" && strings.EqualFold(earlier.New, e.New) || e.New == "" && strings.EqualFold(earlier.Old, e.Old)
		})
		if e.Conditional && (again || (e.Old == "") != (index(columns, cmp.Or(e.Old, e.New)) < 0)) {
			continue
		}
		if e.Old != "" && e.Definition != nil && adds(kept, e.New) {
			e.Old = ""
		}
		kept = append(kept, e)
	}
	return kept
}

func adds(edits []ddl.ColumnEdit, name string) bool {
	return slices.ContainsFunc(edits, func(e ddl.ColumnEdit) bool { return e.Old == "" && strings.EqualFold(e.New, name) })
}

// editColumns follows the server: old names are all looked up first, and then columns are
// added and moved in the statement's order, with AFTER naming a column by its new name.
func (s *Shape) editColumns(edits []ddl.ColumnEdit, define func(ddl.ColumnEdit) Column) error {
	columns, edited := slices.Clone(s.Columns), map[int]bool{}
	for _, e := range edits {
		if e.Old == "" {
			continue
		}
		at := index(s.Columns, e.Old)
		if at < 0 || edited[at] {
			return fmt.Errorf("there is no column %s", e.Old)
		}
		if edited[at], columns[at].Name = true, e.New; e.Definition != nil {
			columns[at] = define(e)
			columns[at].loose = s.Columns[at].loose
		}
	}
	columns = slices.DeleteFunc(columns, func(c Column) bool { return c.Name == "" })
	added := map[string]bool{}
	for _, e := range edits {
		if name := strings.ToLower(e.New); e.Old == "" {
			if added[name] {
				columns = slices.DeleteFunc(columns, func(c Column) bool { return strings.EqualFold(c.Name, name) })
			}
			columns, added[name] = append(columns, define(e)), true
		}
		if !e.Moves() {
			continue
		}
		from := index(columns, e.New)
		c := columns[from]
		columns = slices.Delete(columns, from, from+1)
		to := index(columns, e.After) + 1
		if to == 0 && !e.First {
			return fmt.Errorf("there is no column %s", e.After)
		}
		c.loose = to > 0 && columns[to-1].loose
		columns = slices.Insert(columns, to, c)
	}
	s.Columns = columns
	return distinct(columns)
}

func (s *Shape) adjust(adjustments []ddl.Adjustment) {
	for _, a := range adjustments {
		if at := index(s.Columns, a.Column); at >= 0 {
			c := &s.Columns[at]
			// With a default of CURRENT_TIMESTAMP, MariaDB removes the ON UPDATE.
			c.mayUpdate = c.mayUpdate || s.mariaDB && c.OnUpdate && c.hasDefault && (a.SetsDefault || a.DropsDefault)
			c.hasDefault = (c.hasDefault || a.SetsDefault) && !a.DropsDefault
			if a.SetsDefault || a.DropsDefault {
				c.adjusted, c.adjustedDefault = true, a.Default
			}
			c.invisible = (c.invisible || a.Hides) && !a.Shows
		}
	}
}

func distinct(columns []Column) error {
	if len(columns) == 0 || len(columns) > maxColumns {
		return fmt.Errorf("it would have %d columns", len(columns))
	}
	seen := make(map[string]bool, len(columns))
	for _, c := range columns {
		name := strings.ToLower(c.Name)
		if seen[name] {
			return fmt.Errorf("it would have two columns called %s", c.Name)
		}
		seen[name] = true
	}
	return nil
}
