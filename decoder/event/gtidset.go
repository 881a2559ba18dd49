package event

import (
	"bytes"
	"cmp"
	"slices"
	"strconv"
)

// GTIDRange is the GTIDs of one origin from First to Last, both included.
type GTIDRange struct {
	Origin
	First, Last uint64
}

// GTIDSet is a list of ranges.
type GTIDSet []GTIDRange

// Add puts in a GTID, growing a recent range where it can.
func (s *GTIDSet) Add(g *GTID) {
	const recent = 8
	for i := len(*s) - 1; i >= max(0, len(*s)-recent); i-- {
		if r := &(*s)[i]; r.Last+1 == g.Number && r.Origin == g.Origin {
			r.Last++
			return
		}
	}
	*s = append(*s, GTIDRange{g.Origin, g.Number, g.Number})
}

// Covers tells whether one range of the set holds all of r.
func (s GTIDSet) Covers(r GTIDRange) bool {
	return slices.ContainsFunc(s, func(own GTIDRange) bool {
		return own.First <= r.First && r.Last <= own.Last && own.Origin == r.Origin
	})
}

// Meets tells whether a compacted set, which holds no GTID twice, has any of r.
func (s GTIDSet) Meets(r GTIDRange) bool {
	i, found := slices.BinarySearchFunc(s, r, compareRanges)
	return found || i > 0 && s[i-1].Origin == r.Origin && s[i-1].Last >= r.First || i < len(s) && s[i].Origin == r.Origin && s[i].First <= r.Last
}

// Holds is Meets for one GTID.
func (s GTIDSet) Holds(g *GTID) bool { return s.Meets(GTIDRange{g.Origin, g.Number, g.Number}) }

// Compact sorts the set, in place, and joins ranges that meet. Ranges that
// overlap stay apart, for Repeated to find.
func (s GTIDSet) Compact() GTIDSet {
	slices.SortFunc(s, compareRanges)
	joined := s[:0]
	for _, r := range s {
		if n := len(joined) - 1; n >= 0 && joined[n].Origin == r.Origin && joined[n].Last+1 == r.First {
			joined[n].Last = r.Last
		} else {
			joined = append(joined, r)
		}
	}
	return joined
}

func compareRanges(a, b GTIDRange) int {
	return cmp.Or(bytes.Compare(a.UUID[:], b.UUID[:]), cmp.Compare(a.Tag, b.Tag), cmp.Compare(a.First, b.First))
}

// Repeated returns a GTID that a compacted set holds twice.
func (s GTIDSet) Repeated() (GTID, bool) {
	for i := 1; i < len(s); i++ {
		if s[i].Origin == s[i-1].Origin && s[i].First <= s[i-1].Last {
			return GTID{s[i].Origin, s[i].First}, true
		}
	}
	return GTID{}, false
}

// String spells the set as its server does, without the line breaks.
func (s GTIDSet) String() string {
	var b []byte
	for i, r := range s {
		switch {
		case i == 0:
			b = r.AppendPrefix(b)
		case r.MariaDB || r.UUID != s[i-1].UUID:
			b = r.AppendPrefix(append(b, ','))
		case r.Tag != s[i-1].Tag:
			b = append(append(append(b, ':'), r.Tag...), ':')
		default:
			b = append(b, ':')
		}
		b = strconv.AppendUint(b, r.First, 10)
		if r.Last != r.First {
			b = strconv.AppendUint(append(b, '-'), r.Last, 10)
		}
	}
	return string(b)
}

// ParseGTIDSet reads the GTIDs that came before a log: MySQL's PreviousGTIDs
//
//	count(8), or with tags 1(1) count(6) 1(1)
//	each: uuid(16) [tag] ranges(8), each: first(8) past_last(8)
//
// or MariaDB's GTIDList, which gives only the last GTID of each origin:
//
//	count(28 bits of 4), each: domain(4) server_id(4) number(8)
func ParseGTIDSet(e *Event) (GTIDSet, error) {
	var set GTIDSet
	f := fields{rest: e.Body}
	if e.Type == GTIDList {
		for count := f.uint(4) & (1<<28 - 1); count > 0 && !f.short; count-- {
			origin, number := mariaDBOrigin(uint32(f.uint(4)), uint32(f.uint(4))), f.uint(8)
			set = append(set, GTIDRange{origin, number, number})
		}
		return set, f.err(e.Type)
	}
	count := f.uint(8)
	tagged := count>>56 == 1
	if tagged {
		count = count << 8 >> 16
	}
	for ; count > 0 && !f.short; count-- {
		var origin Origin
		copy(origin.UUID[:], f.bytes(16))
		if tagged {
			origin.Tag = f.tag()
		}
		for ranges := f.uint(8); ranges > 0 && !f.short; ranges-- {
			set = append(set, GTIDRange{origin, f.uint(8), f.uint(8) - 1})
		}
	}
	return set, f.err(e.Type)
}
