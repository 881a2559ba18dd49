package netchanges

import "github.com/binlogsql/binlogsql/internal/scan"

// keySet is the set of keys that can pass one condition of the query: a key is in the set if it meets any of the
// restrictions. The first pass drops the steps of all other keys. Every change of a key has the same values in the
// key's columns, so a restriction on old_id holds for new_id too.
type keySet []restriction

// restriction confines one column of the key to some ranges.
type restriction struct {
	old field
	scan.RangeSet
}

// keySets returns a set for each condition that restricts only columns of the key.
func (s *netScan) keySets(key *primaryKey) (sets []keySet) {
	for _, condition := range s.conditions {
		var set keySet
		for _, given := range condition.Implies {
			// A key is never NULL. A NULL in the result means that there is no row on that side, which says nothing
			// about the key.
			if f := s.fields[given.Field]; f != typeField && key.filterable[f.old()] && !given.Null {
				if ranges, err := scan.NewRangeSet(s.sources[f].Type, given.Ranges); err == nil {
					set = append(set, restriction{f.old(), ranges})
				}
			}
		}
		if condition.Implies != nil && len(set) == len(condition.Implies) {
			sets = append(sets, set)
		}
	}
	return sets
}
