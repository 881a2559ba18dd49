package netchanges

import (
	"cmp"
	"slices"
	"sort"

	"github.com/binlogsql/binlogsql/internal/scan"
	"github.com/binlogsql/binlogsql/internal/sqltype"
)

// keySet is the set of keys that can pass one condition of the query: a key is in the set if it meets any of the
// restrictions. The first pass drops the steps of all other keys. Every change of a key has the same values in the
// key's columns, so a restriction on old_id holds for new_id too.
type keySet []restriction

// restriction confines one column of the key to some ranges. Every range is taken to include its ends, which is safe
// because the executor still tests the condition itself.
type restriction struct {
	old     field
	compare sqltype.Comparer
	// ranges are sorted by Low. Each High is raised to the highest so far, so that one binary search is enough even
	// where ranges overlap.
	ranges []scan.Range
}

// keySets returns a set for each condition that restricts only columns of the key.
func (s *netScan) keySets(key *primaryKey) (sets []keySet) {
	for _, condition := range s.conditions {
		var set keySet
		for _, given := range condition.Implies {
			// A key is never NULL. A NULL in the result means that there is no row on that side, which says nothing
			// about the key.
			if f := s.fields[given.Field]; f != typeField && key.filterable[f.old()] && !given.Null {
				if r, err := newRestriction(f.old(), s.sources[f].Type, given.Ranges); err == nil {
					set = append(set, r)
				}
			}
		}
		if condition.Implies != nil && len(set) == len(condition.Implies) {
			sets = append(sets, set)
		}
	}
	return sets
}

func newRestriction(old field, t sqltype.Type, ranges []scan.Range) (r restriction, err error) {
	r = restriction{old, t.Order(), slices.Clone(ranges)}
	// A NULL end is unbounded: it sorts first among lower ends (null is -1), and last among upper ends (null is 1).
	compare := func(a, b sqltype.Value, null int) int {
		if a.IsNull() || b.IsNull() {
			return null * cmp.Compare(a.Tag&sqltype.Missing, b.Tag&sqltype.Missing)
		}
		order, failure := r.compare(a, b)
		err = cmp.Or(err, failure)
		return order
	}
	slices.SortFunc(r.ranges, func(a, b scan.Range) int { return compare(a.Low, b.Low, -1) })
	for i := 1; i < len(r.ranges); i++ {
		if before := r.ranges[i-1].High; compare(before, r.ranges[i].High, 1) > 0 {
			r.ranges[i].High = before
		}
	}
	return r, err
}

// mayHold tells whether a value is in one of the ranges. It is also true for text that cannot be compared, so that the
// condition itself reports the error.
func (r *restriction) mayHold(v sqltype.Value) bool {
	failed := false
	less := func(a, b sqltype.Value) bool {
		if a.IsNull() || b.IsNull() {
			return false
		}
		order, err := r.compare(a, b)
		failed = failed || err != nil
		return order < 0
	}
	above := sort.Search(len(r.ranges), func(i int) bool { return less(v, r.ranges[i].Low) })
	return above > 0 && !less(r.ranges[above-1].High, v) || failed
}
