package past

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/binlogsql/binlogsql/internal/scan"
	"github.com/binlogsql/binlogsql/internal/schema/ddl"
	"github.com/binlogsql/binlogsql/internal/schema/partitions"
	"github.com/binlogsql/binlogsql/internal/sqltype"
)

// A row stays in its partition until a statement reorganises that. So a logged id mostly tells whether a later DROP or
// TRUNCATE PARTITION removes the row, and whether PARTITION (…) wants it. Where there is no id, or the partition has
// been reorganised, the partitioning expression is evaluated.

// names is a set of partitions and subpartitions, in lower case. nil stands for all.
type names map[string]bool

func namesOf(list []string) (set names) {
	for _, name := range list {
		if set == nil {
			set = names{}
		}
		set[strings.ToLower(name)] = true
	}
	return set
}

// partitioning is what happens to a table's partitions along a route.
type partitioning struct {
	*history
	// wanted are those that the query names.
	wanted names
	// steps has, for each stage, what its statement did.
	steps []partitionStep
	// lastRemoval is the last stage whose statement removed rows, or 0.
	lastRemoval int
}

type partitionStep struct {
	// removes tells that the statement removed the rows of removed.
	removes bool
	removed names
	// mixes tells that it shared out the rows of sources among targets. added are new and empty.
	mixes                   bool
	sources, targets, added names
	// locator is for the layout after it. It is nil unless that is known, and has partitions.
	locator *partitions.Locator
	// slots has the slot of each column that the locator reads.
	slots map[string]int
}

// newPartitioning gives nil if no row's partition matters.
func (h *history) newPartitioning(wanted names) *partitioning {
	p := &partitioning{history: h, wanted: wanted, steps: make([]partitionStep, len(h.stages))}
	for i, s := range h.stages {
		if step := &p.steps[i]; i > 0 {
			if *step = stepOf(&s.Change.Partitions); step.removes {
				p.lastRemoval = i
			}
		}
	}
	if wanted == nil && p.lastRemoval == 0 {
		return nil
	}
	for i, s := range h.stages {
		if step := &p.steps[i]; s.Layout != nil && s.Layout.Method != "" {
			step.locator, step.slots = s.Layout.Locator(), map[string]int{}
			for _, column := range step.locator.Columns() {
				if n, found := s.slotOf(column); found {
					step.slots[column] = n
				}
			}
		}
	}
	return p
}

func stepOf(edit *ddl.PartitionEdit) (step partitionStep) {
	var defined []string
	for _, p := range edit.Partitions {
		defined = append(defined, p.Name)
	}
	hasBounds := len(edit.Partitions) > 0 && edit.Partitions[0].Values != ""
	switch {
	case edit.Action == ddl.Drop, edit.Action == ddl.Truncate:
		step.removes, step.removed = true, namesOf(edit.Names)
	case edit.Action == ddl.Add && hasBounds && !edit.Conditional:
		step.added = namesOf(defined)
	case edit.Action == ddl.Reorganize && hasBounds:
		step.mixes, step.sources, step.targets = true, namesOf(edit.Names), namesOf(defined)
	default:
		step.mixes = edit.Shifts() && (edit.Action != ddl.Add || !hasBounds)
	}
	return step
}

// nowhere is a place that is not known.
var nowhere partitions.Place

// contains tells whether a set has a place of a stage. It is not known for a place that lacks a name that the set would need.
func (p *partitioning) contains(set names, stage int, place partitions.Place) (has, known bool) {
	if set == nil || set[place.Partition] || set[place.Subpartition] {
		return true, true
	}
	if l := p.steps[stage].locator; place != nowhere && place.Subpartition == "" && l != nil && l.Subpartitions > 0 {
		return false, !slices.ContainsFunc(slices.Collect(maps.Keys(set)), func(name string) bool { return l.Owner(name) == place.Partition })
	}
	return false, place != nowhere
}

// walk is a row's way from one stage on, in one direction.
type walk struct {
	stage int
	place partitions.Place
	// back is the way to an earlier bound. The other way passes all later removals.
	back bool
}

// outcome is how a walk ends: with the row kept or dropped, or at a stage where it must be located.
type outcome struct {
	kept, needsLocating bool
	stage               int
}

func (p *partitioning) forwards(w walk) outcome {
	for ; w.stage+1 < len(p.steps); w.stage++ {
		step := &p.steps[w.stage+1]
		if step.removes {
			if removed, known := p.contains(step.removed, w.stage, w.place); removed || !known {
				return outcome{needsLocating: !known, stage: w.stage}
			}
		}
		if step.mixes && (step.sources == nil || step.sources[w.place.Partition]) {
			w.place = nowhere
		}
	}
	if p.atBound.number < w.stage {
		return outcome{kept: true}
	}
	return p.atTheBound(w)
}

// backwardsFrom locates a row as soon as it loses sight of it. A row that was written after a partition was dropped may
// lie in that one's range, and its arrival and its departure must come to the same end.
func (p *partitioning) backwardsFrom(w walk) outcome {
	for ; w.stage > p.atBound.number; w.stage-- {
		switch step := &p.steps[w.stage]; {
		case w.place == nowhere && step.locator != nil:
			return outcome{needsLocating: true, stage: w.stage}
		case step.added[w.place.Partition]:
			return outcome{}
		case step.mixes && (step.targets == nil || step.targets[w.place.Partition]):
			w.place = nowhere
		}
	}
	return p.atTheBound(w)
}

func (p *partitioning) atTheBound(w walk) outcome {
	wanted, known := p.contains(p.wanted, w.stage, w.place)
	return outcome{wanted, !known, w.stage}
}

// sieve drops the rows that a later statement removes, or that lie in partitions that are not wanted. Each goroutine has its own.
type sieve struct {
	*partitioning
	outcomes map[walk]outcome
	logged   map[[2]int32]partitions.Place
	located  map[[3]int]partitions.Place
}

func (p *partitioning) newSieve() *sieve {
	return &sieve{p, map[walk]outcome{}, map[[2]int32]partitions.Place{}, map[[3]int]partitions.Place{}}
}

func (s *sieve) keeps(m *image) (bool, error) {
	start := walk{stage: m.stage.number}
	if l := s.steps[start.stage].locator; l != nil && m.partition >= 0 {
		key := [2]int32{int32(start.stage), m.partition}
		var found bool
		if start.place, found = s.logged[key]; !found {
			start.place, _ = l.PlaceOf(int(m.partition))
			s.logged[key] = start.place
		}
	}
	kept, err := s.follow(start, m.values)
	if start.back = true; kept && s.wanted != nil && s.atBound.number < len(s.steps)-1 {
		return s.follow(start, m.values)
	}
	return kept, err
}

func (s *sieve) follow(w walk, row []sqltype.Value) (kept bool, _ error) {
	for locatedAt := -1; ; {
		o, found := s.outcomes[w]
		if !found {
			if w.back {
				o = s.backwardsFrom(w)
			} else {
				o = s.forwards(w)
			}
			s.outcomes[w] = o
		}
		if !o.needsLocating {
			return o.kept, nil
		}
		place, known := s.locate(o.stage, row)
		if !known || o.stage == locatedAt {
			return false, s.cannotLocate(o.stage)
		}
		if place == nowhere {
			return false, nil // No partition could hold it there, so it came later or had gone.
		}
		w.stage, w.place, locatedAt = o.stage, place, o.stage
	}
}

func (s *sieve) cannotLocate(stage int) error {
	where := "at the bound"
	if stage != s.atBound.number && stage+1 < len(s.stages) {
		where = "before the ALTER TABLE that ends at " + s.endOf(s.stages[stage+1].Stage).String()
	}
	return refusef("it cannot be told which partition held a row %s: the row has no logged partition id there, and the partitioning is by KEY, "+
		"by a function that is not evaluated, or has a bound that is not known exactly; it takes another base, or a query without PARTITION (…)", where)
}

func (s *sieve) locate(stage int, row []sqltype.Value) (_ partitions.Place, known bool) {
	step := &s.steps[stage]
	if step.locator == nil {
		return nowhere, false
	}
	place, subpartition, known := step.locator.Locate(func(column string) partitions.Cell {
		if n, found := step.slots[column]; found {
			return cellOf(s.slots[n].typ, row[n])
		}
		return partitions.Cell{}
	})
	if !known {
		return nowhere, false
	}
	key := [3]int{stage, place, subpartition}
	if _, found := s.located[key]; !found {
		s.located[key] = step.locator.Located(place, subpartition)
	}
	return s.located[key], true
}

func cellOf(t sqltype.Type, v sqltype.Value) partitions.Cell {
	switch class := t.Class(); {
	case v.IsNull():
		return partitions.Cell{Type: partitions.NullCell}
	case v.Tag != sqltype.Plain:
	case class == sqltype.Signed, class == sqltype.Unsigned && v.Word >= 0:
		return partitions.Cell{Type: partitions.IntegerCell, Number: v.Word}
	case class == sqltype.Chars:
		cell := partitions.Cell{Type: partitions.TextCell, Text: v.Text}
		if c := t.Collation(); !c.Guessed() && c.Err() == nil {
			cell.Collation = c.Collation
		}
		return cell
	case class == sqltype.Datetime:
		if date := t.Date(v, time.UTC); date.Real() && date.Year > 0 {
			return partitions.Cell{Type: partitions.TimeCell, Number: date.Instant(time.UTC)}
		}
	}
	return partitions.Cell{}
}

// checkLost refuses a query that may need rows which a statement after the bound removed. fields has the slot of each
// field of the request.
func (p *partitioning) checkLost(request scan.Request, fields []int) error {
	for i := p.atBound.number + 1; i <= p.lastRemoval; i++ {
		if !p.steps[i].removes {
			continue
		}
		lost := p.originsOf(i)
		if lost == nil || slices.ContainsFunc(slices.Collect(maps.Keys(lost)), func(name string) bool { return p.mayNeed(name, request, fields) }) {
			return refusef("the ALTER TABLE that ends at %s removed the rows of %s, which are not logged; to do without them, name other partitions with PARTITION (…), and otherwise %s",
				p.endOf(p.stages[i].Stage), describe(p.steps[i].removed), earlierBase)
		}
	}
	return nil
}

func describe(set names) string {
	if set == nil {
		return "all partitions"
	}
	return "the partition " + strings.Join(slices.Sorted(maps.Keys(set)), ", ")
}

// originsOf lists the partitions, at the bound, whose rows a later stage's statement may have removed. It gives nil for all.
func (p *partitioning) originsOf(stage int) names {
	if p.steps[stage].removed == nil {
		return nil
	}
	lost := names{}
	for name := range p.steps[stage].removed {
		if l := p.steps[stage-1].locator; l != nil {
			name = l.Owner(name)
		}
		if lost[name] = true; name == "" {
			return nil
		}
	}
	for i := stage - 1; i > p.atBound.number; i-- {
		step, before := &p.steps[i], len(lost)
		if step.mixes && step.targets == nil {
			return nil
		}
		if maps.DeleteFunc(lost, func(name string, _ bool) bool { return step.targets[name] }); len(lost) < before {
			maps.Copy(lost, step.sources)
		}
		maps.DeleteFunc(lost, func(name string, _ bool) bool { return step.added[name] })
	}
	return lost
}

// mayNeed is false if PARTITION (…) or a condition leaves out all that a partition held at the bound.
func (p *partitioning) mayNeed(partition string, request scan.Request, fields []int) bool {
	at := &p.steps[p.atBound.number]
	if at.locator == nil {
		return true
	}
	if p.wanted != nil && !slices.ContainsFunc(slices.Collect(maps.Keys(p.wanted)), func(name string) bool { return at.locator.Owner(name) == partition }) {
		return false
	}
	column, isOrdered := at.locator.RisesWith()
	n, found := at.slots[column]
	mayMeet := func(r scan.Restriction) bool {
		if r.Null || fields[r.Field] != n {
			return true
		}
		t := sqltype.Of(&p.atBound.Columns[request.Fields[r.Field].Column])
		end := func(v sqltype.Value) (cell partitions.Cell) {
			if !v.IsNull() {
				cell = cellOf(t, v)
			}
			return cell
		}
		return slices.ContainsFunc(r.Ranges, func(values scan.Range) bool {
			return at.locator.MayHoldBetween(partition, end(values.Low), end(values.High))
		})
	}
	return !isOrdered || !found || !slices.ContainsFunc(request.Conditions, func(c scan.Condition) bool {
		return c.Implies != nil && !slices.ContainsFunc(c.Implies, mayMeet)
	})
}
