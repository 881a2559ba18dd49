package schema

import "sort"

// Absent tells whether the logs show that a name had no table at a step.
func (t *Timeline) Absent(step int, name Name) bool {
	if v := t.at(step, name); v != nil {
		return v.exists == No
	}
	latest := func(steps []int) int { return last(steps[:sort.SearchInts(steps, step+1)]) }
	return latest(t.wipes[t.key(name).Schema]) > latest(t.gaps)
}

// Triggers lists a table's known triggers at a step.
func (t *Timeline) Triggers(step int, name Name) []Trigger {
	if v := t.at(step, name); v != nil {
		return t.triggers(v, step)
	}
	return nil
}

// CascadesTo lists the known cascades of which a table is the parent at a step.
func (t *Timeline) CascadesTo(step int, parent Name) []Cascade { return t.cascadesTo(parent, step) }
