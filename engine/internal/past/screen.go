package past

import (
	"slices"

	"github.com/binlogsql/binlogsql/internal/scan"
	"github.com/binlogsql/binlogsql/internal/sqltype"
)

// screen drops the images that cannot matter to a query, by their keys and partitions. Each goroutine has its own.
type screen struct {
	// reads has, for each slot, whether keeps needs it. The other values are decoded only for an image that is kept.
	reads  []bool
	filter keyFilter
	// sieve may be nil.
	sieve *sieve
}

// newScreen gives nil if every image matters.
func (e *entrant) newScreen() *screen {
	if e.filter == nil && e.partitioning == nil {
		return nil
	}
	s := &screen{reads: make([]bool, len(e.slots)), filter: e.filter}
	for _, r := range slices.Concat(e.filter...) {
		s.reads[r.slot] = true
	}
	if e.partitioning != nil {
		s.sieve = e.partitioning.newSieve()
		for _, step := range e.partitioning.steps {
			for _, n := range step.slots {
				s.reads[n] = true
			}
		}
	}
	return s
}

// keeps is true for a nil screen.
func (s *screen) keeps(m *image) (bool, error) {
	if s == nil {
		return true, nil
	}
	if kept := s.filter.keeps(m.values); !kept || s.sieve == nil {
		return kept, nil
	}
	return s.sieve.keeps(m)
}

// split sorts the indexes of some slots into those that are decoded before the screen and after it. The screen may be nil.
func (s *screen) split(slots []int) (before, after []int) {
	for i, n := range slots {
		if s != nil && s.reads[n] {
			before = append(before, i)
		} else {
			after = append(after, i)
		}
	}
	return before, after
}

// keyFilter has, for each condition on the key, restrictions of which a row must meet one. Every change of a key has
// the same values there, so the other keys need not be followed.
type keyFilter [][]keyRestriction

type keyRestriction struct {
	slot   int
	typ    sqltype.Type
	ranges []scan.Range
	set    scan.RangeSet
}

func (e *entrant) newKeyFilter(request scan.Request) (filter keyFilter) {
	for _, condition := range request.Conditions {
		var alternatives []keyRestriction
		for _, given := range condition.Implies {
			n := e.fields[given.Field]
			own, t := e.slots[n].typ, sqltype.Of(&e.atBound.Columns[request.Fields[given.Field].Column])
			if !slices.Contains(e.key, n) || given.Null || !sqltype.SameKeys(own, t) || own.Unsigned != t.Unsigned || t.Collation().Guessed() || t.Class() == sqltype.Double {
				continue
			}
			if set, err := scan.NewRangeSet(t, given.Ranges); err == nil {
				alternatives = append(alternatives, keyRestriction{n, t, given.Ranges, set})
			}
		}
		if condition.Implies != nil && len(alternatives) == len(condition.Implies) {
			filter = append(filter, alternatives)
		}
	}
	return filter
}

func (f keyFilter) keeps(row []sqltype.Value) bool {
	for _, alternatives := range f {
		if !slices.ContainsFunc(alternatives, func(r keyRestriction) bool { return r.set.MayHold(row[r.slot]) }) {
			return false
		}
	}
	return true
}
