package schema

// What the tests look at: the whole of a definition, which queries reach only through rows.

// Definition is a table as the logs leave it.
type Definition struct {
	// Exists is No for a table that was dropped or renamed away.
	Exists Answer
	// Since is the step from which the name has meant this table with these columns, as far
	// as the logs show. It is known even where the columns are not.
	Since int
	// Columns is nil where they are not known.
	Columns []Column
	// Cascades has those of which the table is the child, and CascadesTo those of which it is the parent.
	Cascades, CascadesTo []Cascade
	Triggers             []Trigger
}

// Column is a column of a Definition.
type Column struct {
	Name string
	// Type is such as "int" or "varchar", or empty where it is not known.
	Type                string
	Generated, OnUpdate bool
}

// Final returns a table's definition at the end of the logs.
func (t *Timeline) Final(name Name) Definition {
	step := len(t.input.Statements)
	v := t.at(step, name)
	if v == nil {
		gap, wipe := last(t.gaps), last(t.wipes[t.key(name).Schema])
		if wipe > gap {
			return Definition{Exists: No, Since: wipe}
		}
		return Definition{Since: gap}
	}
	d := Definition{
		Exists: v.exists, Triggers: t.triggers(v, step),
		Cascades: t.cascades(v, step), CascadesTo: t.cascadesTo(name, step),
	}
	first := v
	for first.making == altered && !first.change.ChangesColumns() {
		first = first.parent
	}
	d.Since = first.step
	for _, b := range v.columns {
		if s := b.get(); s != nil && s.Placed() && b.stops == nil && d.Columns == nil {
			d.Exists = Yes
			for _, c := range s.Columns {
				column := Column{Name: c.Name, OnUpdate: c.OnUpdate}
				if c.Definition != nil {
					column.Type, column.Generated = c.Definition.Type, c.Definition.Generated
				}
				d.Columns = append(d.Columns, column)
			}
		}
	}
	return d
}
