package past

import (
	"fmt"
	"slices"

	"github.com/binlogsql/binlogsql/decoder"
	"github.com/binlogsql/binlogsql/decoder/row"
	"github.com/binlogsql/binlogsql/decoder/value"
	"github.com/binlogsql/binlogsql/internal/schema"
	"github.com/binlogsql/binlogsql/internal/sqltype"
)

// history follows a table's columns along a route. Each column has a slot, which it keeps through renames and
// changes of type that leave its values as they are. A row is held as a value for each slot, whatever its stage.
type history struct {
	*route
	stages []*stage
	// atBound is one of stages.
	atBound *stage
	slots   []*slot
	// chunks are those of the span that may have changes to the table.
	chunks []*decoder.Chunk
	// compared lists the slots that every row has, by which a departure is held against its arrival.
	compared []int
}

type slot struct {
	// name and typ are as in the last stage that has the column.
	name string
	typ  sqltype.Type
	// generated tells that the server computes the column, and virtual that it does so on each read.
	generated, virtual bool
	// lacking is why some rows may not have its value. Once it is known that some do not, isLacking is set.
	lacking   error
	isLacking bool
}

type stage struct {
	*schema.Stage
	// number is its index in history.stages.
	number int
	// slots has that of each column.
	slots []int
	// blank is a row with the values of the slots that the stage lacks: a later column's default, or else unknown.
	blank []sqltype.Value
	// hasRows tells that the base or an image is of this stage.
	hasRows bool
}

// unknown stands in for a value that neither the logs nor the base have. No other value has its tag.
var unknown = sqltype.Value{Tag: sqltype.Missing | sqltype.Special}

func isUnknown(v sqltype.Value) bool { return v.Tag == unknown.Tag }

func newHistory(r *route) (*history, error) {
	shareTypes(r.life)
	h := &history{route: r}
	first, last := r.stages()
	for i, s := range r.life.Stages[first : last+1] {
		if err := checkDefinition(s); err != nil {
			return nil, refusal{err}
		}
		h.stages = append(h.stages, &stage{Stage: s, number: i})
	}
	if h.atBound = h.stages[last-first]; r.bound != nil {
		h.atBound = h.stages[r.stageNear(r.bound.Step)-first]
	}
	defaults := map[int]sqltype.Value{}
	for _, s := range h.stages {
		h.assignSlots(s, defaults)
	}
	h.fillBlanks(defaults)
	h.findChunks()
	if r.base != nil {
		h.baseStage().hasRows = true
		if err := r.base.bind(h, h.baseStage()); err != nil {
			return nil, err
		}
	}
	h.findCompared()
	return h, nil
}

func (h *history) baseStage() *stage {
	if h.backwards {
		return h.stages[len(h.stages)-1]
	}
	return h.stages[0]
}

// stageAt is nil at a step where the table is not there.
func (h *history) stageAt(step int) *stage {
	first, _ := h.route.stages()
	if i := h.life.StageAt(step) - first; i >= 0 && i < len(h.stages) {
		return h.stages[i]
	}
	return nil
}

// assignSlots gives a stage's columns their slots, and notes the defaults of those that it adds.
func (h *history) assignSlots(s *stage, defaults map[int]sqltype.Value) {
	var step transition
	if s.number > 0 {
		step = transitionTo(h.stages[s.number-1].Stage, s.Stage, h.base != nil && isDump(h.base))
	}
	for i := range s.Columns {
		c, n := &s.Columns[i], len(h.slots)
		switch {
		case s.number == 0:
			h.slots = append(h.slots, new(slot))
		case step.kept[i]:
			n = h.stages[s.number-1].slots[step.origins[i]]
		case step.origins[i] >= 0:
			h.slots = append(h.slots, &slot{lacking: fmt.Errorf("the ALTER TABLE that ends at %s may have changed its values", h.endOf(s.Stage))})
			h.slots[h.stages[s.number-1].slots[step.origins[i]]].lacking = h.slots[n].lacking
		default:
			h.slots = append(h.slots, &slot{lacking: fmt.Errorf("the ALTER TABLE that ends at %s filled it with values that are not logged", h.endOf(s.Stage))})
			defaults[n] = addedValue(s.Stage, i)
		}
		own, d := h.slots[n], s.Shape.Columns[i].Definition
		// A default was read in the type that the column then had.
		if known, added := defaults[n]; added && s.number > 0 && step.kept[i] {
			defaults[n] = recast(known, sqltype.Recast(own.typ, sqltype.Of(c)))
		}
		own.name, own.typ, own.generated = c.Name, sqltype.Of(c), own.generated || c.Generated
		own.virtual = own.virtual || c.Generated && (d == nil || !d.Stored)
		s.slots = append(s.slots, n)
	}
	for i := 0; s.number > 0 && i < len(h.stages[s.number-1].slots); i++ {
		if n := h.stages[s.number-1].slots[i]; !slices.Contains(step.origins, i) {
			h.slots[n].lacking = fmt.Errorf("the ALTER TABLE that ends at %s dropped it", h.endOf(s.Stage))
		}
	}
}

// recast gives unknown for a value that the other type does not have.
func recast(v sqltype.Value, convert func(sqltype.Value) (sqltype.Value, bool)) sqltype.Value {
	if convert == nil || v.Tag&sqltype.Missing != 0 {
		return v
	}
	if converted, ok := convert(v); ok {
		return converted
	}
	return unknown
}

func (h *history) fillBlanks(defaults map[int]sqltype.Value) {
	blank := slices.Repeat([]sqltype.Value{unknown}, len(h.slots))
	for n, v := range defaults {
		blank[n] = v
	}
	for _, s := range h.stages {
		s.blank = slices.Clone(blank)
		for _, n := range s.slots {
			blank[n] = unknown
		}
	}
}

func (h *history) findChunks() {
	cursor := h.span.NewCursor(decoder.Needs{})
	for _, c := range h.span.Chunks() {
		s := h.stageAt(c.Step())
		if s == nil {
			continue
		}
		if cursor.Reset(c); cursor.AnyStreamOf(c.File.Series.Spelled(s.Name), func() bool { return true }) {
			h.chunks, s.hasRows = append(h.chunks, c), true
		}
	}
}

func (h *history) findCompared() {
	for _, s := range h.stages {
		has := make([]bool, len(h.slots))
		for _, n := range s.slots {
			has[n] = true
		}
		for n, own := range h.slots {
			own.isLacking = own.isLacking || s.hasRows && !has[n] && isUnknown(s.blank[n])
		}
	}
	for _, n := range h.atBound.slots {
		if own := h.slots[n]; !own.isLacking && !own.generated {
			h.compared = append(h.compared, n)
		}
	}
}

// key lists slots in which no two rows agree at any moment of the route, or is nil.
func (h *history) key() (slots []int) {
	for _, s := range h.stages {
		if s.hasRows && len(s.Key) == 0 {
			return nil
		}
		for i := 0; s.hasRows && i < len(s.Key); i++ {
			n := s.slots[s.Key[i]]
			if !slices.Contains(h.compared, n) {
				return nil
			}
			if !slices.Contains(slots, n) {
				slots = append(slots, n)
			}
		}
	}
	return slots
}

// slotOf finds a column by its name in the stage.
func (s *stage) slotOf(name string) (int, bool) {
	if i := indexOf(s.Columns, name); i >= 0 {
		return s.slots[i], true
	}
	return 0, false
}

func (s *stage) isChildBy(k schema.ForeignKey) bool { return k.Child == s.Name && k.OnDelete != "" }

// lacks is the refusal for a value that is unknown.
func (h *history) lacks(n int) error {
	own := h.slots[n]
	if own.lacking == nil {
		return refusef("the generated column %s is not known for some rows: leave it out of the query", own.name)
	}
	return refusef("the column %s is not known for some rows, since %w: leave it out of the query, or give a base on the bound's side of that", own.name, own.lacking)
}

// checkDefinition tells why a stage's rows cannot be followed, or gives nil.
func checkDefinition(s *schema.Stage) error {
	switch {
	case s.Shape == nil:
		return fmt.Errorf("the columns of %s are not known: %w; %s", s.Name, s.Unknown, earlierBase)
	case s.Shape.IsVersioned():
		return fmt.Errorf("%s is system-versioned: ask its server, with FOR SYSTEM_TIME", s.Name)
	case s.Shape.Sequence || slices.Contains([]string{schema.Memory, "heap", schema.Blackhole}, s.Engine):
		return fmt.Errorf("%s does not keep the rows that are logged for it: it is a sequence, or its engine is MEMORY or BLACKHOLE", s.Name)
	}
	for i := range s.Columns {
		switch c := &s.Columns[i]; {
		case c.Type == 0, c.Type.IsLabelled() && c.Labels == nil, c.Type.IsInteger() && c.Sign == value.SignUnknown:
			return fmt.Errorf("the type of the column %s of %s is not known in full; %s", c.Name, s.Name, earlierBase)
		case row.IsSecret(s.Name.Schema, s.Name.Table, i, c):
			return fmt.Errorf("%s holds credentials, which are masked", s.Name)
		}
	}
	return nil
}
