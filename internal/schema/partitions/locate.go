package partitions

import (
	"fmt"
	"slices"
	"strings"

	"github.com/binlogsql/binlogsql/internal/schema/ddl"
	"github.com/binlogsql/binlogsql/internal/token"
)

// Place is a partition and one of its subpartitions, by their names in lower case. Subpartition is empty where
// there is none, or it is not known.
type Place struct{ Partition, Subpartition string }

// PlaceOf names a logged id. It is false if that partition's name is not known.
func (l *Layout) PlaceOf(id int) (Place, bool) {
	p := l.At(id)
	if p == nil || p.Name == "" {
		return Place{}, false
	}
	if l.Subpartitions == 0 {
		return Place{Partition: fold(p.Name)}, true
	}
	return Place{fold(p.Name), fold(p.Subpartition(id % l.Subpartitions))}, true
}

// Owner is the partition that has a name, or that has a subpartition of that name. It is empty if there is none.
func (l *Layout) Owner(name string) string {
	for _, p := range slices.Concat(l.ordered, l.loose) {
		found := strings.EqualFold(p.Name, name)
		for n := 0; n < l.Subpartitions && !found; n++ {
			found = strings.EqualFold(p.Subpartition(n), name)
		}
		if found {
			return fold(p.Name)
		}
	}
	return ""
}

// HasAllNames is false if that of some partition or subpartition is not known.
func (l *Layout) HasAllNames() bool {
	return !slices.ContainsFunc(slices.Concat(l.ordered, l.loose), func(p *Part) bool {
		return p.Name == "" || l.Subpartitions > 0 && p.Subpartition(l.Subpartitions-1) == ""
	})
}

// Locator tells in which partition a row lies. It is safe for concurrent use.
type Locator struct {
	*Layout
	parsed, subParsed []ddl.Expression
}

// Locator parses the layout's expressions.
func (l *Layout) Locator() *Locator {
	return &Locator{l, ddl.ParseExpressions(l.Expression), ddl.ParseExpressions(l.SubExpression)}
}

// Columns names those that the expressions read.
func (l *Locator) Columns() (names []string) {
	for list := slices.Concat(l.parsed, l.subParsed); len(list) > 0; list = append(list[1:], list[0].Arguments...) {
		if list[0].Node == ddl.ColumnName && !slices.Contains(names, list[0].Text) {
			names = append(names, list[0].Text)
		}
	}
	return names
}

// Locate gives the partition's place among the ordered ones, and the subpartition's in that or -1. It is false unless
// the partition is certain. A row that fits no partition has the place -1.
func (l *Locator) Locate(row Row) (place, subpartition int, known bool) {
	switch value := evaluateAll(l.parsed, row); {
	case l.isRange():
		place, known = l.locateInRange(value)
	case l.isList():
		place, known = l.locateInList(value)
	default:
		place, known = hashed(l.Method, l.Len(), value)
	}
	subpartition, found := hashed(l.SubMethod, l.Subpartitions, evaluateAll(l.subParsed, row))
	if !found {
		subpartition = -1
	}
	return place, subpartition, known
}

// Located names what Locate has given.
func (l *Locator) Located(place, subpartition int) (located Place) {
	if place >= 0 {
		located.Partition = fold(l.ordered[place].Name)
	}
	if place >= 0 && subpartition >= 0 {
		located.Subpartition = fold(l.ordered[place].Subpartition(subpartition))
	}
	return located
}

func (l *Layout) locateInRange(value key) (place int, known bool) {
	low, lowKnown := l.search(func(p *Part) (int, bool) { return compare(value, p.bound.moved(1)) })
	place, known = l.search(func(p *Part) (int, bool) { return compare(value, p.bound.moved(-1)) })
	if !known || !lowKnown || low != place || slices.ContainsFunc(l.loose, func(p *Part) bool { return p.mayReach(value) }) {
		return 0, false
	}
	if place == len(l.ordered) {
		return -1, true
	}
	return place, !l.ordered[place].stretched
}

// mayReach tells whether the bound of a loose RANGE partition may lie above a value.
func (p *Part) mayReach(value key) bool { return !atMost(p.below.moved(1), value) }

func (l *Layout) locateInList(value key) (place int, known bool) {
	known = len(l.loose) == 0
	for place, p := range l.ordered {
		known = known && !p.vague
		for _, member := range p.members {
			order, compared := compare(value, member)
			if compared && order == 0 {
				return place, true
			}
			known = known && compared
		}
	}
	return -1, known
}

// hashed is for HASH and LINEAR HASH.
func hashed(method string, count int, value key) (place int, known bool) {
	if !strings.HasSuffix(method, "HASH") || len(value) != 1 || value[0].kind != integer {
		return 0, false
	}
	return Hasher(method, count)(value[0].n), true
}

// rising are the functions whose value never falls as their argument rises.
var rising = []string{"to_days", "to_seconds", "unix_timestamp", "year", "floor"}

// RisesWith names the one column by which RANGE partitions are in order, if there is one.
func (l *Locator) RisesWith() (column string, found bool) {
	if !l.isRange() || len(l.parsed) != 1 {
		return "", false
	}
	e := l.parsed[0]
	for (e.Node == ddl.Call || e.Node == ddl.Extract) && len(e.Arguments) == 1 && slices.Contains(rising, e.Text) {
		e = e.Arguments[0]
	}
	return e.Text, e.Node == ddl.ColumnName
}

// MayHoldBetween tells whether a partition may hold a row whose column of RisesWith is from low to high. An end
// that is not known is no limit.
func (l *Locator) MayHoldBetween(partition string, low, high Cell) bool {
	least := evaluateAll(l.parsed, func(string) Cell { return low })
	most := evaluateAll(l.parsed, func(string) Cell { return high })
	is := func(p *Part) bool { return strings.EqualFold(p.Name, partition) }
	at := slices.IndexFunc(l.ordered, is)
	if at < 0 {
		return slices.ContainsFunc(l.loose, func(p *Part) bool { return is(p) && p.mayReach(least) })
	}
	if at > 0 && !l.ordered[at-1].stretched {
		if order, known := compare(most, l.ordered[at-1].bound.moved(-1)); known && order < 0 {
			return false
		}
	}
	return !atMost(l.ordered[at].bound.moved(1), least)
}

// SQL is the PARTITION BY clause, which is empty for a table without partitions. It is false if the layout is not known in full.
func (l *Layout) SQL() (string, bool) {
	if l.Method == "" {
		return "", true
	}
	if len(l.loose) > 0 || slices.ContainsFunc(l.ordered, func(p *Part) bool { return p.vague || p.stretched || p.Name == "" }) {
		return "", false
	}
	clause := fmt.Sprintf("PARTITION BY %s (%s)", l.Method, l.Expression)
	if l.Subpartitions > 0 {
		clause += fmt.Sprintf("\nSUBPARTITION BY %s (%s)", l.SubMethod, l.SubExpression)
	}
	lines := make([]string, len(l.ordered))
	for i, p := range l.ordered {
		switch lines[i] = "PARTITION " + token.QuoteName(p.Name); {
		case l.isRange():
			lines[i] += " VALUES LESS THAN (" + p.values + ")"
		case p.values == "DEFAULT":
			lines[i] += " DEFAULT"
		case l.isList():
			lines[i] += " VALUES IN (" + p.values + ")"
		}
		var subpartitions []string
		for n := range l.Subpartitions {
			subpartitions = append(subpartitions, "SUBPARTITION "+token.QuoteName(p.Subpartition(n)))
		}
		if subpartitions != nil {
			lines[i] += " (" + strings.Join(subpartitions, ", ") + ")"
		}
	}
	return clause + " (\n  " + strings.Join(lines, ",\n  ") + "\n)", true
}
