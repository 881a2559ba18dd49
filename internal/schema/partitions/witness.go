package partitions

import (
	"iter"
	"math/bits"
	"slices"
	"strings"

	"github.com/binlogsql/binlogsql/internal/schema/ddl"
)

// Verdict is what a logged row says of a layout.
type Verdict uint8

// The verdicts.
const (
	// Silent: the row cannot be evaluated, or fits in more than one way.
	Silent Verdict = iota
	Confirms
	// Doubts: the row fits the first RANGE partition, which has no lower bound, but lies
	// where an earlier partition would be if one had been dropped unseen.
	Doubts
	Refutes
)

// Checkable tells whether rows can say anything of this layout.
func (l *Layout) Checkable() bool { return l.Method != "" && !strings.HasSuffix(l.Method, "KEY") }

// Witness weighs a row that was logged with this id, and learns from it where loose
// partitions stand. The id must be in range.
func (l *Layout) Witness(id int, row Row) Verdict {
	if l.parsed == nil {
		l.parsed = ddl.ParseExpressions(l.Expression)
	}
	place, value := id/max(1, l.Subpartitions), evaluateAll(l.parsed, row)
	switch {
	case l.isRange():
		return l.witnessRange(place, value)
	case l.isList():
		return l.witnessList(place, value)
	case len(value) != 1 || value[0].kind != integer || value[0].n < 0:
		return Silent
	case Hasher(l.Method, l.Len())(value[0].n) != place:
		return Refutes
	}
	return Confirms
}

// Hasher returns the function that gives a number its partition, among count, under one of the HASH and KEY methods.
func Hasher(method string, count int) func(n int64) int {
	if !strings.HasPrefix(method, "LINEAR") {
		return func(n int64) int {
			remainder := int(n % int64(count))
			return max(remainder, -remainder)
		}
	}
	mask := int64(1)<<bits.Len(uint(count-1)) - 1
	return func(n int64) int {
		if n&mask >= int64(count) {
			return int(n & (mask >> 1))
		}
		return int(n & mask)
	}
}

// witnessRange reasons so: if the value belongs to the jth ordered partition, the row is in
// that one or in a loose one just before it. Its place is j plus the loose ones before it.
// Where that takes all the loose ones that could be, it is in the jth and they are all earlier.
func (l *Layout) witnessRange(place int, value key) Verdict {
	low, lowKnown := l.search(func(p *Part) (int, bool) { return compare(value, p.bound.moved(1)) })
	j, known := l.search(func(p *Part) (int, bool) { return compare(value, p.bound.moved(-1)) })
	switch {
	case !known || !lowKnown || value[0].kind == null:
		return Silent
	case place < low:
		return Refutes
	case j == len(l.ordered) || l.ordered[j].stretched:
		if low == len(l.ordered) && len(l.loose) == 0 {
			return Refutes
		}
		return Silent
	}
	bound := l.ordered[j].bound
	earlier := slices.DeleteFunc(slices.Clone(l.loose), func(p *Part) bool { return atMost(bound, p.above) })
	if place > j+len(earlier) {
		return Refutes
	} else if place < j+len(earlier) {
		return Silent
	}
	for _, p := range earlier {
		if !atMost(p.below, bound) {
			p.below = bound
		}
	}
	if j == 0 && l.isFarBelow(value[0]) {
		return Doubts
	}
	return Confirms
}

// isFarBelow tells whether a value is further below the first bound than the next partitions are wide.
func (l *Layout) isFarBelow(value datum) bool {
	var width int64
	for i := 1; i < min(3, len(l.ordered)); i++ {
		if low, high := l.ordered[i-1].bound, l.ordered[i].bound; len(low) > 0 && len(high) > 0 && low[0].kind == high[0].kind {
			width = max(width, high[0].n-low[0].n)
		}
	}
	return width > 0 && value.n < l.ordered[0].bound.moved(-1)[0].n-width
}

func (l *Layout) witnessList(place int, value key) Verdict {
	nowhere := true
	for j, p := range slices.Concat(l.ordered, l.loose) {
		nowhere = nowhere && !p.vague
		for _, member := range p.members {
			order, known := compare(value, member)
			if nowhere = nowhere && known; !known || order != 0 {
				continue
			}
			if j < len(l.ordered) && (place < j || place > j+len(l.loose)) || l.witnessed[place] != nil && l.witnessed[place] != p {
				return Refutes
			}
			if l.witnessed == nil {
				l.witnessed = map[int]*Part{}
			}
			l.witnessed[place] = p
			return Confirms
		}
	}
	if nowhere {
		return Refutes
	}
	return Silent
}

// Settle gives partitions their places, once the rows of all epochs have been weighed.
func (l *Layout) Settle() {
	if l.placed != nil {
		return
	}
	if len(l.loose) == 0 {
		l.placed = l.ordered
		return
	}
	// The number of loose partitions before each ordered one lies between least and most.
	least, most := l.limits()
	l.placed = make([]*Part, l.Len())
	for place, p := range l.witnessed {
		l.placed[place] = p
		if j := slices.Index(l.ordered, p); j >= 0 {
			least[j], most[j] = place-j, place-j
		}
	}
	for j := 1; j < len(least); j++ {
		least[j] = max(least[j], least[j-1])
	}
	for j := len(most) - 2; j >= 0; j-- {
		most[j] = min(most[j], most[j+1])
	}
	for j, p := range l.ordered {
		if least[j] == most[j] {
			l.placed[j+least[j]] = p
		}
	}
	if free := slices.Index(l.placed, nil); free >= 0 && !slices.Contains(l.placed[free+1:], nil) {
		l.placed[free] = l.unsettled()[0]
	}
}

func (l *Layout) limits() (least, most []int) {
	least, most = make([]int, len(l.ordered)+1), make([]int, len(l.ordered)+1)
	sure := l.ordered
	if n := len(sure); n > 0 && sure[n-1].stretched {
		sure = sure[:n-1]
	}
	first := func(from key, strictly bool) int {
		at, known := (&Layout{ordered: sure}).search(func(p *Part) (int, bool) {
			order, ok := compare(from, p.bound)
			if order == 0 && !strictly {
				order = -1
			}
			return order, ok
		})
		if !known || from == nil {
			return -1
		}
		return at
	}
	for _, p := range l.loose {
		if at := first(p.below, false); at >= 0 && at < len(sure) {
			least[at]++
		}
		most[max(0, first(p.above, true))]++
	}
	for j := 1; j < len(least); j++ {
		least[j] += least[j-1]
		most[j] += most[j-1]
	}
	return least[:len(l.ordered)], most[:len(l.ordered)]
}

// unsettled lists the partitions that have no place.
func (l *Layout) unsettled() []*Part {
	if len(l.loose) == 0 {
		return nil
	}
	placed := make(map[*Part]bool, len(l.placed))
	for _, p := range l.placed {
		placed[p] = true
	}
	return slices.DeleteFunc(slices.Concat(l.loose, l.ordered), func(p *Part) bool { return placed[p] })
}

// At returns the partition behind an id, or nil.
func (l *Layout) At(id int) *Part {
	each := max(1, l.Subpartitions)
	if id < 0 || id/each >= len(l.placed) {
		return nil
	}
	return l.placed[id/each]
}

// All yields each partition with its place, or with -1 where that is not known.
func (l *Layout) All() iter.Seq2[int, *Part] {
	return func(yield func(int, *Part) bool) {
		for _, p := range l.unsettled() {
			if !yield(-1, p) {
				return
			}
		}
		for place, p := range l.placed {
			if p != nil && !yield(place, p) {
				return
			}
		}
	}
}
