package partitions

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/binlogsql/binlogsql/internal/schema/ddl"
)

// Reversible tells whether Rewind can take an edit back.
func Reversible(edit *ddl.PartitionEdit) bool {
	return edit.Error == nil && !edit.Conditional && edit.Action != ddl.Repartition && edit.Action != ddl.Unpartition
}

// Rewind returns the layout before each of a run of reversible edits that shift ids and end
// in last. The earliest are nil where they cannot be known. An error tells that the edits
// cannot have led to last.
func Rewind(last *Layout, edits []*ddl.PartitionEdit) ([]*Layout, error) {
	if len(edits) > 0 && last.Method == "" {
		return nil, errors.New("it has no partitions, but the logs leave it with some")
	}
	// A partition that one edit removes has its bound in the earlier edit that defined it.
	made, removed := make([][]*Part, len(edits)), make([][]*Part, len(edits))
	alive := map[string]*Part{}
	for i, edit := range edits {
		for _, name := range edit.Names {
			p := alive[fold(name)]
			if p == nil {
				p = &Part{Name: name, vague: true}
			}
			delete(alive, fold(name))
			removed[i] = append(removed[i], p)
		}
		if edit.Partitions != nil {
			made[i] = last.define(edit, 0)
		}
		for _, p := range made[i] {
			alive[fold(p.Name)] = p
		}
	}
	if err := last.calibrate(alive, slices.Concat(made...)); err != nil {
		return nil, err
	}
	layouts := make([]*Layout, len(edits))
	l := last
	for i, edit := range slices.Backward(edits) {
		l = l.next()
		if err := l.undo(edit, made[i], removed[i]); errors.Is(err, errLost) {
			break
		} else if err != nil {
			return nil, err
		}
		layouts[i] = l
	}
	return layouts, nil
}

var errLost = errors.New("the order of the partitions cannot be known")

// calibrate checks the bounds that the logs give against l's. Where they differ by a time
// zone, that fixes the zone of the other bounds in the logs, up to daylight saving.
func (l *Layout) calibrate(alive map[string]*Part, made []*Part) error {
	var (
		offset int64
		zoned  bool
	)
	for _, p := range l.ordered {
		logged := alive[fold(p.Name)]
		if logged == nil || p.stretched {
			continue
		}
		if _, known := compare(logged.bound, p.bound); !known {
			continue
		}
		if !atMost(logged.bound.moved(-1), p.bound.moved(1)) || !atMost(p.bound.moved(-1), logged.bound.moved(1)) {
			return fmt.Errorf("its partition %s has another bound than the logs give it", p.Name)
		}
		if !zoned && logged.bound[0].slack > 0 && p.bound[0].slack == 0 {
			offset, zoned = p.bound[0].n-logged.bound[0].n, true
		}
	}
	for _, p := range made {
		if zoned && len(p.bound) == 1 && p.bound[0].slack > 0 {
			p.bound[0].n += offset
			p.bound[0].slack = daylightSaving
		}
	}
	return nil
}

func (l *Layout) undo(edit *ddl.PartitionEdit, made, removed []*Part) error {
	switch {
	case edit.Action == ddl.Coalesce:
		parts := numberedParts(l.Len(), edit.Count)
		for i := 0; !l.numbered && i < len(parts); i++ {
			parts[i] = &Part{vague: true}
		}
		l.ordered = append(l.ordered, parts...)
	case edit.Action == ddl.Add && made == nil:
		made = numberedParts(l.Len()-edit.Count, edit.Count)
	}
	at, err := l.withdraw(made, edit.Action != ddl.Reorganize)
	if err != nil {
		return err
	}
	if name := l.clash(namesOf(removed)); name != "" {
		return fmt.Errorf("it has a partition %s, which the logs remove", name)
	}
	if edit.Action == ddl.Reorganize {
		if err := l.unreorganize(at, made[len(made)-1].bound, removed); err != nil {
			return err
		}
	} else {
		l.restore(removed)
	}
	if l.Len() == 0 || l.IDs() > ddl.MaxPartitions {
		return fmt.Errorf("with it, the logs would start from %d partitions", l.IDs())
	}
	return nil
}

// withdraw takes out partitions that an edit put side by side, and returns where they stood, or -1.
func (l *Layout) withdraw(made []*Part, last bool) (int, error) {
	if len(made) == 0 {
		return -1, nil
	}
	loose := (&Layout{loose: l.loose}).Names()
	names := slices.DeleteFunc(namesOf(made), func(name string) bool { return loose[fold(name)] })
	at := len(l.ordered) - len(names)
	if !last && len(names) > 0 {
		at = slices.IndexFunc(l.ordered, func(p *Part) bool { return strings.EqualFold(p.Name, names[0]) })
	}
	for i, name := range names {
		if at < 0 || at+i >= len(l.ordered) || l.ordered[at+i].Name != "" && !strings.EqualFold(l.ordered[at+i].Name, name) {
			return 0, fmt.Errorf("its partition %s is not where the logs put it", name)
		}
	}
	l.ordered = slices.Delete(l.ordered, at, at+len(names))
	if len(names) < len(made) {
		l.remove(namesOf(made))
	}
	if len(names) == 0 {
		return -1, nil
	}
	return at, nil
}

// unreorganize puts back the partitions that stood from at up to the bound top.
func (l *Layout) unreorganize(at int, top key, removed []*Part) error {
	if len(removed) == 1 && at >= 0 {
		p := removed[0]
		if p.vague && l.isRange() {
			// The range must stay the same, except that the last partition may grow.
			p.bound, p.stretched = top, at == len(l.ordered)
		}
		l.ordered = slices.Insert(l.ordered, at, p)
		return nil
	}
	if !l.isRange() && !l.isList() {
		return errLost
	}
	for _, p := range removed {
		if p.below = top; at > 0 && !l.ordered[at-1].stretched {
			p.above = l.ordered[at-1].bound
		}
	}
	l.restore(removed)
	return nil
}

// restore puts partitions back: by bound where that is known, and otherwise loose.
func (l *Layout) restore(parts []*Part) {
	for _, p := range parts {
		if at, ok := l.placeOf(p.bound); ok {
			l.ordered = slices.Insert(l.ordered, at, p)
		} else {
			l.loose = append(l.loose, p)
		}
	}
}

func (l *Layout) placeOf(bound key) (int, bool) {
	at, ok := l.search(func(p *Part) (int, bool) { return compare(bound, p.bound) })
	if !ok || bound == nil {
		return 0, false
	}
	// Bounds that were read in one time zone keep their order, whichever it was.
	apart := func(low, high key) bool {
		order, _ := compare(low, high)
		return order < 0 && (low[0].slack == high[0].slack || atMost(low.moved(1), high.moved(-1)))
	}
	return at, (at == 0 || apart(l.ordered[at-1].bound, bound)) &&
		(at == len(l.ordered) || !l.ordered[at].stretched && apart(bound, l.ordered[at].bound))
}

// search returns the first of the ordered partitions that something is less than.
func (l *Layout) search(order func(*Part) (int, bool)) (at int, known bool) {
	known = true
	at, _ = slices.BinarySearchFunc(l.ordered, 0, func(p *Part, _ int) int {
		sign, ok := order(p)
		if known = known && ok; sign < 0 {
			return 1
		}
		return -1
	})
	return at, known
}
