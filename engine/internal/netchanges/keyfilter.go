package netchanges

import (
	"cmp"
	"slices"
	"sort"

	"github.com/binlogsql/binlogsql/internal/scan"
	"github.com/binlogsql/binlogsql/internal/sqltype"
)

// keySet is what a condition on the result says of its keys: each meets one of the restrictions. A
// column of the key is the same in all its changes, so a restriction holds for both old_ and new_.
type keySet []restriction

// restriction confines one column of the key to some ranges, whose ends are all taken to be included.
type restriction struct {
	old     field
	compare sqltype.Comparer
	// The ranges are sorted by Low. Each High is the highest so far.
	ranges []scan.Range
}

// keySets returns a set for each condition that restricts only columns of the key.
func (s *netScan) keySets(key *primaryKey) (sets []keySet) {
	for _, condition := range s.conditions {
		var set keySet
		for _, given := range condition.Implies {
			// NULL is no key, but the absence of a row.
			if f := s.fields[given.Field]; f != typeField && key.steady[f.old()] && !given.Null {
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
	// An end that is NULL is the least of lows, and the greatest of highs.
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

// mayHold is also true of text that cannot be compared, which is left for the condition itself to refuse.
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
