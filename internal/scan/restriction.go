package scan

import (
	"cmp"
	"slices"
	"sort"

	"github.com/binlogsql/binlogsql/internal/sqltype"
)

// RangeSet tests values against the ranges of a Restriction. Every range is taken to include its ends, which is safe
// where the executor still tests the condition itself.
type RangeSet struct {
	compare sqltype.Comparer
	// ranges are sorted by Low. Each High is raised to the highest so far, so that one binary search is enough even
	// where ranges overlap.
	ranges []Range
}

// NewRangeSet takes ranges of a type.
func NewRangeSet(t sqltype.Type, ranges []Range) (r RangeSet, err error) {
	r = RangeSet{t.Order(), slices.Clone(ranges)}
	// A NULL end is unbounded: it sorts first among lower ends (null is -1), and last among upper ends (null is 1).
	compare := func(a, b sqltype.Value, null int) int {
		if a.IsNull() || b.IsNull() {
			return null * cmp.Compare(a.Tag&sqltype.Missing, b.Tag&sqltype.Missing)
		}
		order, failure := r.compare(a, b)
		err = cmp.Or(err, failure)
		return order
	}
	slices.SortFunc(r.ranges, func(a, b Range) int { return compare(a.Low, b.Low, -1) })
	for i := 1; i < len(r.ranges); i++ {
		if before := r.ranges[i-1].High; compare(before, r.ranges[i].High, 1) > 0 {
			r.ranges[i].High = before
		}
	}
	return r, err
}

// MayHold tells whether a value is in one of the ranges. It is also true for text that cannot be compared, so that the
// condition itself reports the error.
func (r *RangeSet) MayHold(v sqltype.Value) bool {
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
