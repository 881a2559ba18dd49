// Package partitions follows a table's list of partitions through DDL, forwards and backwards.
package partitions

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/binlogsql/binlogsql/internal/schema/ddl"
)

// Layout is a table's partitioning during one epoch. A table that is not partitioned has
// an empty one. After Settle it does not change.
type Layout struct {
	// Method is spelt as in information_schema.
	Method, Expression string
	// Subpartitions is the number in each partition, or 0.
	Subpartitions int
	// SubMethod and SubExpression are those of SUBPARTITION BY.
	SubMethod, SubExpression string

	// ordered holds partitions in the order of their ids. Among them stand the loose ones,
	// at places not known: going backwards, a DROP PARTITION gives only a name.
	ordered, loose []*Part
	// numbered tells that all names are the server's own: p0, p1 and so on.
	numbered bool

	parsed    []ddl.Expression
	witnessed map[int]*Part
	placed    []*Part
}

// Part is a partition. Layouts share it for as long as it exists.
type Part struct {
	// Name is empty where it is not known.
	Name string

	values string
	// subpartitions is nil where the server names them, unless vague.
	subpartitions []string
	// vague tells that only the name is known, from the statement that removed it.
	vague bool

	// bound is a RANGE partition's. With stretched, the real one may be lower.
	bound     key
	stretched bool
	// A loose RANGE partition's bound is over above, and at most below, where those are known.
	above, below key
	// members are a LIST partition's values.
	members []key
}

// Subpartition is the name of the partition's nth subpartition, or "" where it is not known.
func (p *Part) Subpartition(n int) string {
	switch {
	case n < len(p.subpartitions):
		return p.subpartitions[n]
	case p.vague || p.subpartitions != nil:
		return ""
	}
	return p.Name + "sp" + strconv.Itoa(n)
}

func (l *Layout) isRange() bool { return strings.HasPrefix(l.Method, "RANGE") }
func (l *Layout) isList() bool  { return strings.HasPrefix(l.Method, "LIST") }

// Len is the number of partitions, not counting subpartitions.
func (l *Layout) Len() int { return len(l.ordered) + len(l.loose) }

// Ordered lists the partitions whose order is known: all of them, in a layout that a PARTITION BY has made.
func (l *Layout) Ordered() []*Part { return l.ordered }

// IDs is the number of ids.
func (l *Layout) IDs() int { return l.Len() * max(1, l.Subpartitions) }

// Unplaced is the number of partitions whose place does not follow from DDL alone.
func (l *Layout) Unplaced() int { return len(l.loose) }

// next starts the layout of a neighbouring epoch.
func (l *Layout) next() *Layout {
	return &Layout{
		Method: l.Method, Expression: l.Expression, Subpartitions: l.Subpartitions, numbered: l.numbered,
		SubMethod: l.SubMethod, SubExpression: l.SubExpression,
		ordered: slices.Clone(l.ordered), loose: slices.Clone(l.loose), parsed: l.parsed,
	}
}

// define makes the partitions that an edit defines. Those given by a count are numbered from first.
func (l *Layout) define(edit *ddl.PartitionEdit, first int) []*Part {
	var parts []*Part
	for _, definition := range edit.Partitions {
		p := &Part{Name: definition.Name, values: definition.Values, subpartitions: definition.Subpartitions}
		if list := ddl.ParseExpressions(p.values); l.isRange() {
			p.bound = evaluateAll(list, nil)
		} else {
			for _, member := range list {
				if member.Node != ddl.Tuple {
					member.Arguments = []ddl.Expression{member}
				}
				p.members = append(p.members, evaluateAll(member.Arguments, nil))
			}
		}
		parts = append(parts, p)
	}
	if parts != nil {
		return parts
	}
	return numberedParts(first, edit.Count)
}

func numberedParts(first, count int) []*Part {
	parts := make([]*Part, count)
	for i := range parts {
		parts[i] = &Part{Name: "p" + strconv.Itoa(first+i)}
	}
	return parts
}

// fold makes a name comparable: those of partitions ignore case.
func fold(name string) string { return strings.ToLower(name) }

// Names is the set of the partitions' names, in lower case.
func (l *Layout) Names() map[string]bool {
	names := make(map[string]bool, l.Len())
	for _, p := range slices.Concat(l.ordered, l.loose) {
		names[fold(p.Name)] = true
	}
	return names
}

// remove takes out the partitions of these names. It returns where the first ordered one
// stood, or -1, and a name that it did not find, or "".
func (l *Layout) remove(names []string) (at int, missing string) {
	wanted := make(map[string]bool, len(names))
	for _, name := range names {
		wanted[fold(name)] = true
	}
	is := func(p *Part) bool { return wanted[fold(p.Name)] }
	if len(names) == 1 { // The usual case, without an allocation for each name in upper case.
		is = func(p *Part) bool { return strings.EqualFold(p.Name, names[0]) }
	}
	take := func(p *Part) bool {
		found := is(p)
		if found {
			delete(wanted, fold(p.Name))
		}
		return found
	}
	at = slices.IndexFunc(l.ordered, is)
	l.ordered, l.loose = slices.DeleteFunc(l.ordered, take), slices.DeleteFunc(l.loose, take)
	for _, name := range names {
		if wanted[fold(name)] {
			return at, name
		}
	}
	return at, ""
}

// clash returns one of names that a partition has, or "".
func (l *Layout) clash(names []string) string {
	if len(names) == 1 {
		is := func(p *Part) bool { return strings.EqualFold(p.Name, names[0]) }
		if slices.ContainsFunc(l.ordered, is) || slices.ContainsFunc(l.loose, is) {
			return names[0]
		}
		return ""
	}
	taken := l.Names()
	for _, name := range names {
		if taken[fold(name)] {
			return name
		}
	}
	return ""
}

func namesOf(parts []*Part) []string {
	names := make([]string, len(parts))
	for i, p := range parts {
		names[i] = p.Name
	}
	return names
}

// Apply returns the layout after an edit. Both layouts are nil where they are not known.
// An error tells that the edit cannot be read, or cannot have been made to this layout.
func Apply(before *Layout, edit *ddl.PartitionEdit) (*Layout, error) {
	var (
		l   *Layout
		err error
	)
	switch {
	case edit.Error != nil:
		return nil, edit.Error
	case edit.Action == ddl.Unpartition:
		return &Layout{}, nil
	case edit.Action == ddl.Repartition:
		l = &Layout{Method: edit.Method, Expression: edit.Expression, Subpartitions: edit.Subpartitions, numbered: edit.Partitions == nil}
		l.SubMethod, l.SubExpression, l.ordered = edit.SubMethod, edit.SubExpression, l.define(edit, 0)
	case before == nil || !edit.Shifts():
		return before, nil
	case before.Method == "":
		return nil, errors.New("the table has no partitions")
	default:
		l = before.next()
		if err = l.apply(edit); errors.Is(err, errLost) {
			return nil, nil
		}
	}
	if err == nil && (l.Len() == 0 || l.IDs() > ddl.MaxPartitions) {
		err = fmt.Errorf("it leaves %d partitions", l.IDs())
	}
	if err != nil {
		return nil, err
	}
	return l, nil
}

func (l *Layout) apply(edit *ddl.PartitionEdit) error {
	if edit.Action == ddl.Coalesce {
		l.ordered = l.ordered[:max(0, len(l.ordered)-edit.Count)]
		return nil
	}
	loose := len(l.loose)
	at, missing := l.remove(edit.Names)
	if missing != "" && !edit.Conditional {
		return fmt.Errorf("there is no partition %s", missing)
	}
	if edit.Action == ddl.Drop || edit.Action == ddl.Detach {
		return nil
	}
	if edit.Action != ddl.Reorganize {
		at = len(l.ordered)
	} else if at < 0 || len(l.loose) != loose {
		return errLost
	}
	parts := l.define(edit, l.Len())
	if name := l.clash(namesOf(parts)); name != "" {
		if edit.Conditional {
			return nil
		}
		return fmt.Errorf("there is already a partition %s", name)
	}
	l.ordered, l.numbered = slices.Insert(l.ordered, at, parts...), l.numbered && edit.Partitions == nil
	return nil
}
