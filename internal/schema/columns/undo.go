package columns

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/binlogsql/binlogsql/decoder/value"
	"github.com/binlogsql/binlogsql/internal/charset"
	"github.com/binlogsql/binlogsql/internal/schema/ddl"
)

// Reversible tells whether Undo can take a change back.
func Reversible(change *ddl.Change) bool {
	return change.ColumnsError == nil && !slices.ContainsFunc(change.Columns, func(e ddl.ColumnEdit) bool { return e.Conditional })
}

// Undo returns what is known of the shape before a reversible change. An error tells
// that the change cannot have led to this shape.
func (s *Shape) Undo(change *ddl.Change, server Server) (*Shape, error) {
	if !s.touchedBy(change) && !slices.ContainsFunc(s.Columns, func(c Column) bool { return c.mayHaveGainedOnUpdate(&server) }) {
		return s, nil
	}
	if len(change.Columns) > 2*maxColumns {
		return nil, fmt.Errorf("the logs change %d columns at once", len(change.Columns))
	}
	before := &Shape{options: s.options}
	before.versioned = (s.versioned || change.DropsVersioning) && !change.AddsVersioning
	if change.Default != (ddl.Charset{}) || change.Convert != (ddl.Charset{}) {
		before.collation = 0
	}
	edits := effective(nil, change.Columns)
	if err := before.undoColumns(s, change, edits, &server); err != nil {
		return nil, err
	}
	before.undoKeys(s, change, edits)
	if before.separate(); before.Placed() && s.Placed() && len(edits) > 0 {
		// This shows whether the added columns stand where the statement puts them.
		again := Shape{Columns: before.Columns}
		if err := again.editColumns(edits, func(e ddl.ColumnEdit) Column { return Column{Name: e.New} }); err != nil {
			return nil, err
		}
		isRowID := func(c Column) bool { return strings.EqualFold(c.Name, rowID) }
		if !sameOrder(slices.DeleteFunc(again.Columns, isRowID), slices.DeleteFunc(s.all(), isRowID)) {
			return nil, errors.New("its columns are not in the order that the logs give")
		}
	}
	return before, nil
}

// undoColumns leaves the loose columns among the others, marked.
func (s *Shape) undoColumns(after *Shape, change *ddl.Change, edits []ddl.ColumnEdit, server *Server) error {
	all := after.all()
	for _, a := range change.Adjustments {
		if at := index(all, a.Column); at >= 0 && (a.SetsDefault || a.DropsDefault) {
			all[at].mayUpdate, all[at].adjusted, all[at].adjustedDefault = all[at].mayUpdate || after.mariaDB, true, ""
		}
	}
	columns := slices.Clone(all)
	for n, e := range edits {
		if e.New == "" {
			columns = append(columns, Column{Name: e.Old, loose: true})
			continue
		}
		at := index(all, e.New)
		if at < 0 {
			return fmt.Errorf("it has no column %s, which the logs give it", e.New)
		}
		c := all[at]
		if !c.couldBe(e.Definition) && !adds(edits[n+1:], e.New) {
			return fmt.Errorf("its column %s has another type than the logs give it", e.New)
		}
		if e.Definition != nil {
			c = Column{}
		}
		// Without copying the table, a server can add labels only at the end of the list.
		if d := e.Definition; d != nil && change.InPlace && !d.Generated && change.Convert == (ddl.Charset{}) {
			if c.labels = all[at].labels; c.labels == nil {
				c.labels = server.column(e.New, d, after.collation).labels
			}
		}
		c.Name, c.loose = e.Old, all[at].loose || e.Moves()
		columns[at] = c
	}
	s.Columns = slices.DeleteFunc(columns, func(c Column) bool { return c.Name == "" })
	for i := range s.Columns {
		c := &s.Columns[i]
		c.mayUpdate = c.mayUpdate || c.mayHaveGainedOnUpdate(server)
		// CONVERT TO CHARACTER SET binary makes text columns binary.
		wasText := c.isText() && c.collation != charset.Binary || change.Convert.Name == "binary" && c.collation == charset.Binary
		if change.Convert != (ddl.Charset{}) && (wasText || c.Definition == nil) {
			c.convert(0)
		}
	}
	return distinct(s.Columns)
}

// couldBe tells whether a column can be what a statement defined.
func (c *Column) couldBe(d *ddl.Column) bool {
	own := c.Definition
	if d == nil || own == nil || c.converted {
		return true
	}
	a, b := kinds()[own.Type].logged, kinds()[d.Type].logged
	switch {
	case a != b:
		return a == value.Blob && (b == value.JSON || b == value.VarChar) // MariaDB's JSON; a VARCHAR that is too long.
	case a.IsInteger():
		return own.Unsigned == d.Unsigned
	case a == value.Enum || a == value.Set:
		return own.Labels == nil || d.Labels == nil || len(own.Labels) == len(d.Labels)
	}
	return a != value.VarChar || own.Length == d.Length
}

func (s *Shape) undoKeys(after *Shape, change *ddl.Change, edits []ddl.ColumnEdit) {
	s.keys = after.keys.clone()
	s.keys.lost += len(change.DropKeys)
	renamed := map[string]string{}
	for _, e := range edits {
		// An added column that is left in a key took the place of its namesake.
		if e.Old != "" || index(s.Columns, e.New) < 0 {
			renamed[strings.ToLower(e.New)] = e.Old
		}
	}
	for _, added := range change.AddKeys {
		// An unnamed key may be any of those on its columns.
		n := s.keys.remove(func(k key) bool {
			return strings.EqualFold(k.name, added.Name) || added.Name == "" && !k.isPrimary() && k.unique == added.Unique &&
				slices.EqualFunc(k.parts, added.Columns, func(p keyPart, column string) bool { return strings.EqualFold(p.column, column) })
		})
		if added.Unique && (n > 1 || added.Conditional) {
			s.keys.lost += max(n, 1)
		}
		if added.Conditional && added.Name == "" && len(added.Columns) > 0 {
			s.keys.lost += s.keys.remove(func(k key) bool { return strings.EqualFold(k.name, added.Columns[0]) })
		}
		if added.Name == ddl.PrimaryKey {
			s.unkey(renameAll(added.Columns, renamed))
		}
	}
	s.keys.rename(change, true)
	for _, e := range edits {
		if e.Definition != nil {
			s.keys.doubt(e)
		}
	}
	s.keys.renameColumns(renamed)
	s.keys.dropped = renameAll(s.keys.dropped, renamed)
	for _, e := range edits {
		// No server drops an indexed column instantly, and MariaDB drops none from a unique key that has others.
		if e.New == "" && !change.Instant {
			s.keys.dropped = append(s.keys.dropped, e.Old)
			for i := 0; i < len(s.keys.list) && !s.mariaDB; i++ {
				s.keys.list[i].partial = true
			}
		}
	}
}

// unkey takes back a primary key on these columns, which may have made them NOT NULL.
func (s *Shape) unkey(names []string) {
	for _, name := range names {
		if at := index(s.Columns, name); at >= 0 {
			s.Columns[at].keyed, s.Columns[at].notNull = true, false
		}
	}
}

// doubt notes what the keys on a column may have been before it was defined anew.
func (ks *keys) doubt(e ddl.ColumnEdit) {
	wholeUpTo, ok := length(e.Definition)
	if !ok || e.Old == "" {
		wholeUpTo = 0
	}
	for i := range ks.list {
		for j := range ks.list[i].parts {
			part := &ks.list[i].parts[j]
			if !strings.EqualFold(part.column, e.New) {
				continue
			}
			if ks.list[i].misplaced = true; part.prefix > 0 && e.Old != "" {
				continue
			}
			if !part.doubtful || wholeUpTo < part.wholeUpTo {
				part.wholeUpTo = wholeUpTo
			}
			part.prefix, part.doubtful = 0, true
		}
	}
}

// Place returns the shape with its one loose column at the only place where the logged
// columns let it stand, or the same shape where there is no such place.
func (s *Shape) Place(logged []value.Column) *Shape {
	if len(s.loose) != 1 || len(logged) != len(s.Columns)+1 {
		return s
	}
	// The first head columns fit as they stand, and the last ones from tail on fit one further.
	head, tail := 0, len(s.Columns)
	for head < len(s.Columns) && s.Columns[head].fits(&logged[head]) {
		head++
	}
	for tail > 0 && s.Columns[tail-1].fits(&logged[tail]) {
		tail--
	}
	if head != tail {
		return s
	}
	placed := *s
	placed.Columns, placed.loose = slices.Insert(slices.Clone(s.Columns), head, s.loose[0]), nil
	return &placed
}
