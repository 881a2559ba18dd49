package shape

import (
	"fmt"
	"slices"
	"strings"

	"github.com/binlogsql/binlogsql/decoder/schema/ddl"
	"github.com/binlogsql/binlogsql/decoder/value"
	"github.com/binlogsql/binlogsql/decoder/value/charset"
)

// Reversible tells whether Undo can take a change back.
func Reversible(change *ddl.Change) bool {
	return change.ColumnsError == nil && !slices.ContainsFunc(change.Columns, func(e ddl.ColumnEdit) bool { return e.Conditional })
}

// Undo returns what is known of the shape before a reversible change. An error tells
// that the change cannot have led to this shape.
func (s *Shape) Undo(change *ddl.Change) (*Shape, error) {
	if !touches(change) {
		return s, nil
	}
	before := &Shape{
		keysLost: s.keysLost || len(change.DropKeys) > 0, collation: s.collation,
		versioned: (s.versioned || change.DropsVersioning) && !change.AddsVersioning,
	}
	renamed, err := before.undoColumns(s, change.Columns)
	if err != nil {
		return nil, err
	}
	if change.Default != (ddl.Charset{}) || change.Convert != (ddl.Charset{}) {
		before.collation = 0
	}
	before.undoKeys(s.keys, change, renamed)
	for _, columns := range [][]Column{before.Columns, before.loose} {
		for i := range columns {
			if c := &columns[i]; change.Convert != (ddl.Charset{}) && c.Definition != nil && kinds()[c.Definition.Type].content != neither {
				if c.isText() || change.Convert.Name == "binary" {
					c.convert(0)
				}
			}
		}
	}
	if before.Placed() && s.Placed() && len(change.Columns) > 0 {
		// This shows whether the added columns stand where the statement puts them.
		var again Shape
		if _, err := again.editColumns(before.Columns, change.Columns, Server{}); err != nil {
			return nil, err
		}
		if !slices.EqualFunc(again.Columns, s.Columns, func(a, b Column) bool { return strings.EqualFold(a.Name, b.Name) }) {
			return nil, fmt.Errorf("its columns are not in the order that the logs give")
		}
	}
	return before, nil
}

// undoColumns returns the old name of each edited column, by its new one in lower case.
func (s *Shape) undoColumns(after *Shape, edits []ddl.ColumnEdit) (map[string]string, error) {
	if len(edits) > 2*maxColumns {
		return nil, fmt.Errorf("the logs change %d columns at once", len(edits))
	}
	all := slices.Concat(after.Columns, after.loose)
	columns, renamed := slices.Clone(all), map[string]string{}
	var loose []Column
	for _, e := range edits {
		if e.New == "" {
			loose = append(loose, Column{Name: e.Old, dropped: true})
			continue
		}
		at := index(all, e.New)
		if at < 0 {
			return nil, fmt.Errorf("it has no column %s, which the logs give it", e.New)
		}
		if !all[at].couldBe(e.Definition) {
			return nil, fmt.Errorf("its column %s has another type than the logs give it", e.New)
		}
		c := all[at]
		if e.Definition != nil {
			c = Column{dropped: c.dropped}
		}
		c.Name, renamed[strings.ToLower(e.New)] = e.Old, e.Old
		if columns[at] = c; e.Moves() && e.Old != "" {
			loose, columns[at].Name = append(loose, c), ""
		}
	}
	gone := func(c Column) bool { return c.Name == "" }
	ordered := len(after.Columns)
	s.loose = append(slices.DeleteFunc(slices.Clone(columns[ordered:]), gone), loose...)
	s.Columns = slices.DeleteFunc(columns[:ordered], gone)
	return renamed, distinct(slices.Concat(s.Columns, s.loose))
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

func (s *Shape) undoKeys(after []key, change *ddl.Change, renamed map[string]string) {
	s.keys = slices.Clone(after)
	for _, added := range addedKeys(change, change.Columns) {
		// An unnamed key may be any of those on its columns.
		n := len(s.keys)
		s.keys = slices.DeleteFunc(s.keys, func(k key) bool {
			return strings.EqualFold(k.Name, added.Name) || added.Name == "" && k.Name != ddl.PrimaryKey &&
				k.Unique == added.Unique && slices.EqualFunc(k.Columns, added.Columns, strings.EqualFold)
		})
		s.keysLost = s.keysLost || added.Unique && n-len(s.keys) > 1
	}
	s.renameKeys(change, true)
	s.renameKeyColumns(renamed)
}

func (c *Column) keyBytes() int {
	kind := kinds()[c.Definition.Type]
	if kind.logged == value.Blob {
		return maxKeyBytes + 1
	}
	if set := charset.Of(c.collation); set != nil {
		return c.Definition.Length * set.MaxBytes
	}
	return c.Definition.Length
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
