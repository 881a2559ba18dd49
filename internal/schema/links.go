package schema

import (
	"cmp"
	"slices"
	"strings"

	"github.com/binlogsql/binlogsql/decoder/row"
	"github.com/binlogsql/binlogsql/internal/schema/columns"
	"github.com/binlogsql/binlogsql/internal/schema/ddl"
)

// Trigger is a trigger on a table.
type Trigger = ddl.Trigger

// ForeignKey is a foreign key, with the names that its tables and columns have at one step.
type ForeignKey struct {
	Name          string
	Child, Parent Name
	// Columns are the child's. ParentColumns is nil where the key refers to the primary key without naming it.
	Columns, ParentColumns []string
	// OnDelete and OnUpdate are "CASCADE", "SET NULL", or empty where the child is left alone.
	OnDelete, OnUpdate string
}

// Cascade is a ForeignKey that Cascades.
type Cascade = ForeignKey

// Cascades tells whether a change to a parent row can change child rows.
func (k ForeignKey) Cascades() bool { return k.OnDelete != "" || k.OnUpdate != "" }

// ForeignKeys lists the known foreign keys of which a table is the child at a step.
func (t *Timeline) ForeignKeys(step int, child Name) []ForeignKey {
	if v := t.at(step, child); v != nil {
		return t.foreignKeys(v, step)
	}
	return nil
}

// Triggers lists the table's known triggers.
func (r *Resolved) Triggers() []Trigger { return r.timeline.triggers(r.version, r.step) }

// Cascades lists the known cascades of which the table is the child.
func (r *Resolved) Cascades() []Cascade { return r.timeline.cascades(r.version, r.step) }

// CascadesTo lists the known cascades of which the table is the parent.
func (r *Resolved) CascadesTo() []Cascade { return r.timeline.cascadesTo(r.version.track.name, r.step) }

// Cascaded is what a foreign key does to its child's rows.
type Cascaded struct {
	Key  Cascade
	Kind row.Kind
}

// Reach lists what a change of some kind to a key's parent does to its child, and to that one's children.
func (t *Timeline) Reach(step int, key Cascade, kind row.Kind) []Cascaded {
	return t.reach(step, key, kind, nil)
}

// Reach is the Timeline's, at this step.
func (r *Resolved) Reach(key Cascade, kind row.Kind) []Cascaded {
	return r.timeline.Reach(r.step, key, kind)
}

func (t *Timeline) reach(step int, key Cascade, kind row.Kind, all []Cascaded) []Cascaded {
	action := key.OnUpdate
	if kind == row.Delete {
		action = key.OnDelete
	}
	if action == "SET NULL" {
		kind = row.Update
	}
	known := func(c Cascaded) bool {
		return c.Kind == kind && c.Key.Child == key.Child && slices.Equal(c.Key.Columns, key.Columns)
	}
	if action == "" || slices.ContainsFunc(all, known) {
		return all
	}
	all = append(all, Cascaded{key, kind})
	updated := func(column string) bool {
		return slices.ContainsFunc(key.Columns, func(own string) bool { return strings.EqualFold(own, column) })
	}
	for _, next := range t.cascadesTo(key.Child, step) {
		if kind == row.Delete || next.ParentColumns == nil || slices.ContainsFunc(next.ParentColumns, updated) {
			all = t.reach(step, next, kind, all)
		}
	}
	return all
}

func (v *version) allLinks() columns.Links { return v.links[forward].With(v.links[backward]) }

func (t *Timeline) triggers(v *version, step int) []Trigger {
	var live []Trigger
	for _, trigger := range v.allLinks().Triggers {
		drops := t.droppedTriggers[t.key(Name{Schema: v.track.name.Schema, Table: trigger.Name})]
		if !slices.ContainsFunc(drops, func(drop int) bool { return trigger.Step < drop && drop <= step }) {
			live = append(live, trigger.Trigger)
		}
	}
	return live
}

func (t *Timeline) cascades(v *version, step int) []Cascade { return cascading(t.foreignKeys(v, step)) }

func (t *Timeline) cascadesTo(parent Name, step int) []Cascade {
	return cascading(t.foreignKeysTo(step, parent, t.cascadingChildren()))
}

func cascading(keys []ForeignKey) (cascades []Cascade) {
	for _, k := range keys {
		if k.Cascades() {
			cascades = append(cascades, k)
		}
	}
	return cascades
}

func (t *Timeline) foreignKeys(v *version, step int) (all []ForeignKey) {
	links := v.allLinks()
	// These engines accept a foreign key, and ignore it.
	if slices.Contains([]string{"myisam", "aria", Memory, "heap", "archive", "csv", Blackhole}, links.Engine) {
		return nil
	}
	for _, k := range links.ForeignKeys {
		all = append(all, ForeignKey{
			Name: k.Name, Child: v.track.name, Parent: t.follow(k.Parent, k.Step, step),
			Columns: k.Columns, ParentColumns: t.parentColumns(k, step), OnDelete: k.OnDelete, OnUpdate: k.OnUpdate,
		})
	}
	return all
}

// parentColumns follows the columns that a key refers to through the parent's renames.
func (t *Timeline) parentColumns(k columns.ForeignKey, step int) []string {
	earlier, later := min(k.Step, step), max(k.Step, step)
	var changes []*ddl.Change
	for v := t.at(later, t.follow(k.Parent, k.Step, later)); v != nil && v.step > earlier && (v.making == altered || v.making == renamed); v = v.parent {
		changes = append(changes, v.change)
	}
	back := step < k.Step
	if !back {
		slices.Reverse(changes)
	}
	names := k.ParentColumns
	for _, change := range changes {
		names = columns.Renamed(names, change, back)
	}
	return names
}

// ForeignKeysTo lists the known foreign keys of which a table is the parent at a step.
func (t *Timeline) ForeignKeysTo(step int, parent Name) []ForeignKey {
	return t.foreignKeysTo(step, parent, t.children())
}

func (t *Timeline) foreignKeysTo(step int, parent Name, candidates children) (all []ForeignKey) {
	tr := t.tracks[t.key(parent)]
	if tr == nil {
		return nil
	}
	for _, child := range candidates[tr.family] {
		all = append(all, slices.DeleteFunc(t.ForeignKeys(step, child.name), func(k ForeignKey) bool { return t.key(k.Parent) != t.key(parent) })...)
	}
	return all
}

// children lists, for each family, the tables that may at some step refer to one of its names.
type children map[*family][]*track

func (t *Timeline) findChildren(onlyCascading bool) children {
	// A key follows its table through renames, so it counts for the whole family.
	parents := map[*family][]*family{}
	for _, tr := range t.ordered {
		for _, k := range tr.references {
			if onlyCascading && k.OnDelete == "" && k.OnUpdate == "" {
				continue
			}
			parent := t.tracks[t.key(Name{Schema: cmp.Or(k.Parent.Schema, tr.name.Schema), Table: k.Parent.Table})]
			if parent != nil && !slices.Contains(parents[tr.family], parent.family) {
				parents[tr.family] = append(parents[tr.family], parent.family)
			}
		}
	}
	found := children{}
	for _, tr := range t.ordered {
		for _, parent := range parents[tr.family] {
			found[parent] = append(found[parent], tr)
		}
	}
	return found
}

// skim notes the foreign keys and the engine that a statement may give the table, without parsing its columns.
func (tr *track) skim(text string, context ddl.Context) {
	lowered := strings.ToLower(text)
	tr.mayDiscard = tr.mayDiscard || strings.Contains(lowered, Blackhole)
	tr.mayPartition = tr.mayPartition || strings.Contains(lowered, "partition")
	if strings.Contains(lowered, "references") {
		tr.references = append(tr.references, ddl.References(text, context)...)
	}
}

// rename is one of the renames that a name takes part in. Its order counts all of them.
type rename struct {
	from, to    Name
	step, order int
}

func (b *builder) noteRename(from, to Name) {
	r := rename{from, to, b.step, len(b.versions)}
	b.renames[from], b.renames[to] = append(b.renames[from], r), append(b.renames[to], r)
}

// follow returns the name at one step of the table that had this name at another.
func (t *Timeline) follow(name Name, from, to int) Name {
	for order := -1; ; {
		key := t.key(name)
		renames := t.renames[key]
		at := slices.IndexFunc(renames, func(r rename) bool { return r.from == key && r.step > from && r.step <= to && r.order > order })
		for i := len(renames) - 1; to < from && at < 0 && i >= 0; i-- {
			if r := renames[i]; r.to == key && r.step <= from && r.step > to && (order < 0 || r.order < order) {
				at = i
			}
		}
		if at < 0 {
			return name
		}
		if name, order = renames[at].to, renames[at].order; to < from {
			name = renames[at].from
		}
		name = t.tracks[name].name
	}
}
