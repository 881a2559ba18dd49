package columns

import (
	"slices"
	"strings"
)

// Vagueness counts what is not known. It is 0 for a shape that is known in full.
func (s *Shape) Vagueness() int {
	n := 0
	for _, c := range s.all() {
		if n += c.vagueness(); c.loose {
			n += maxColumns // Without its place, no column has a name.
		}
	}
	if !s.keyIsCertain() {
		n++
	}
	return n
}

// IsDeclared tells whether each column's declaration is known. Its collation and labels need not be.
func (s *Shape) IsDeclared() bool {
	return !slices.ContainsFunc(s.all(), func(c Column) bool { return c.Definition == nil || c.loose })
}

// With returns what two shapes of one table at one moment know together. One may have come
// backwards, past a MODIFY, and the other forwards from the MODIFY before that.
func (s *Shape) With(other *Shape) *Shape {
	if len(other.loose) < len(s.loose) {
		s, other = other, s
	}
	both, theirs := *s, other.all()
	both.Columns = s.all()
	if len(theirs) != len(both.Columns) || other.Placed() && !sameOrder(s.Columns, other.Columns) {
		return s
	}
	for i, own := range both.Columns {
		at := index(theirs, own.Name)
		if at < 0 {
			return s
		}
		if theirs[at].vagueness() < own.vagueness() {
			both.Columns[i] = theirs[at]
			both.Columns[i].loose = own.loose
		}
	}
	both.separate()
	if !s.keyIsCertain() && other.keyIsCertain() {
		both.keys = other.keys
	}
	if both.collation == 0 {
		both.collation = other.collation
	}
	return &both
}

func sameOrder(a, b []Column) bool {
	return slices.EqualFunc(a, b, func(a, b Column) bool { return strings.EqualFold(a.Name, b.Name) })
}

// Agrees tells whether two Placed shapes have the same names and ON UPDATE, and the same labels where both know them.
func (s *Shape) Agrees(other *Shape) bool {
	return slices.EqualFunc(s.Columns, other.Columns, func(a, b Column) bool {
		return a.Name == b.Name && a.OnUpdate == b.OnUpdate && (a.labels == nil || b.labels == nil || slices.Equal(a.labels, b.labels))
	})
}
