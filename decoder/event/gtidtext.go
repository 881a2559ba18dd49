package event

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

var gtidTag = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[a-z_][a-z0-9_]{0,31}$`) })

// ParseGTIDText reads a set as MySQL spells it: UUID:1-5:7:tag:1-3,UUID:9. The
// result is sorted, and none of its ranges meet or overlap.
func ParseGTIDText(text string) (GTIDSet, error) {
	var set GTIDSet
	for group := range strings.SplitSeq(strings.ToLower(text), ",") {
		if group = strings.TrimSpace(group); group == "" {
			continue
		}
		parts := strings.Split(group, ":")
		server, ok := ParseGTID(strings.TrimSpace(parts[0]) + ":1")
		if !ok {
			return nil, fmt.Errorf("%.60q is not a server's UUID", parts[0])
		}
		for _, part := range parts[1:] {
			part = strings.TrimSpace(part)
			if first, last, ok := parseInterval(part); ok {
				set = append(set, GTIDRange{server.Origin, first, last})
			} else if gtidTag().MatchString(part) {
				server.Tag = part
			} else {
				return nil, fmt.Errorf("%.60q is not a tag, a number from 1, or a rising range such as 1-5", part)
			}
		}
	}
	return set.Compact().withoutOverlaps(), nil
}

// parseInterval refuses a leading zero, which MySQL takes for octal.
func parseInterval(text string) (first, last uint64, ok bool) {
	number := func(digits string) uint64 {
		digits = strings.TrimSpace(digits)
		n, err := strconv.ParseUint(digits, 10, 64)
		if err != nil || digits[0] == '0' || n >= math.MaxInt64 {
			return 0
		}
		return n
	}
	from, to, isRange := strings.Cut(text, "-")
	if !isRange {
		to = from
	}
	first, last = number(from), number(to)
	return first, last, 0 < first && first <= last
}

// withoutOverlaps joins, in place, the ranges that Compact leaves apart.
func (s GTIDSet) withoutOverlaps() GTIDSet {
	joined := s[:0]
	for _, r := range s {
		if n := len(joined) - 1; n >= 0 && joined[n].Origin == r.Origin && r.First <= joined[n].Last+1 {
			joined[n].Last = max(joined[n].Last, r.Last)
		} else {
			joined = append(joined, r)
		}
	}
	return joined
}

// Union is the GTIDs of either set, as ParseGTIDText would give them.
func (s GTIDSet) Union(other GTIDSet) GTIDSet {
	return slices.Concat(s, other).Compact().withoutOverlaps()
}

// Minus is the GTIDs of s that other lacks. Both are as ParseGTIDText gives them.
func (s GTIDSet) Minus(other GTIDSet) (rest GTIDSet) {
	for _, r := range s {
		// The first range of other that does not end before r starts.
		at, _ := slices.BinarySearchFunc(other, r, func(cut, r GTIDRange) int {
			cut.First = cut.Last
			return compareRanges(cut, r)
		})
		for _, cut := range other[at:] {
			if cut.Origin != r.Origin || cut.First > r.Last {
				break
			}
			if cut.First > r.First {
				rest = append(rest, GTIDRange{r.Origin, r.First, cut.First - 1})
			}
			r.First = cut.Last + 1
		}
		if r.First <= r.Last {
			rest = append(rest, r)
		}
	}
	return rest
}
