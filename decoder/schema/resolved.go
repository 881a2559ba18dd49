package schema

import (
	"cmp"
	"slices"

	"github.com/binlogsql/binlogsql/decoder/row"
	"github.com/binlogsql/binlogsql/decoder/schema/layout"
	"github.com/binlogsql/binlogsql/decoder/value"
)

// Resolved is all that is known of a table at a step. It never changes.
type Resolved struct {
	// Table is the logged one, with names, signs, collations, labels and the primary key merged in.
	Table *row.Table
	// Epoch rises with each statement that can shift the table's partition ids.
	Epoch int
	// NamesFrom is where the column names come from: "table_map", "ddl", "schema_before",
	// "schema" or "server". It is empty where they are not known.
	NamesFrom     string
	HasPrimaryKey Answer
	// Partitioned is by the definition, whether or not the server logs ids.
	Partitioned Answer
	// ColumnWarning is for queries that read column names, and PartitionWarning for those
	// that read partition names. A table has one text for both, at all its steps.
	ColumnWarning, PartitionWarning string

	timeline *Timeline
	version  *version
	layout   *layout.Layout
	step     int
}

type resolvedKey struct {
	version *version
	step    int
	logged  *row.Table
}

// At returns what is known of a logged table at a step. The same arguments give the same
// pointer, and steps with no statement on the table between them share the Table.
func (t *Timeline) At(step int, logged *row.Table) *Resolved {
	return t.cached(resolvedKey{step: step, logged: logged}, func() *Resolved {
		v := t.at(step, Name{Schema: logged.Schema, Table: logged.Name})
		r := *t.cached(resolvedKey{version: v, step: -1, logged: logged}, func() *Resolved { return t.resolve(v, logged) })
		r.step = step // Statements on other tables can change its links.
		return &r
	})
}

func (t *Timeline) cached(key resolvedKey, resolve func() *Resolved) *Resolved {
	known, ok := t.resolved.Load(key)
	if !ok {
		known, _ = t.resolved.LoadOrStore(key, resolve())
	}
	return known.(*Resolved)
}

func (t *Timeline) resolve(v *version, logged *row.Table) *Resolved {
	if v == nil {
		v = &version{track: &track{name: Name{Schema: logged.Schema, Table: logged.Name}}}
	}
	r := &Resolved{Epoch: v.epoch, timeline: t, version: v}
	r.Table, r.NamesFrom, r.HasPrimaryKey = v.describe(logged)
	if r.NamesFrom == "" {
		r.ColumnWarning = cmp.Or(v.track.warning, t.advise(v.track.name, "column", errNotCreated))
	} else if r.NamesFrom == fromAfter && !t.afterShown {
		r.ColumnWarning = unproven
	}
	partitions := v.partitioning(logged)
	if r.layout = partitions.get(); r.layout != nil && r.layout.Method == "" {
		r.Partitioned = No
	} else if r.layout != nil {
		r.Partitioned = Yes
	}
	if v.lacksPartitionNames(logged, r.layout) {
		r.PartitionWarning = v.track.warning
	} else if r.Partitioned == Yes && partitions.origin.from == fromAfter && !t.afterShown {
		r.PartitionWarning = unproven
	}
	return r
}

// describe merges into a logged table the first definition that fits it.
func (v *version) describe(logged *row.Table) (table *row.Table, from string, hasKey Answer) {
	var columns []value.Column
	key, known := logged.PrimaryKey, logged.Named
	for _, b := range v.columns {
		s := b.get()
		if s == nil || !s.Placed() || s.Fit(logged) != nil {
			continue
		}
		if columns != nil {
			// The logs may not give a database's character set, which a dump does.
			again := slices.Clone(columns)
			s.Merge(again, false)
			for i := range columns {
				if columns[i].Name == again[i].Name {
					columns[i].Collation = again[i].Collation
				}
			}
			break
		}
		columns, from = slices.Clone(logged.Columns), b.origin.from
		if s.Merge(columns, logged.Named); !known {
			key, known = s.PrimaryKey(func(i int) bool { return columns[i].Nullable })
			if end := s.RowEnd(); end >= 0 && key != nil && !slices.Contains(key, end) {
				key = append(key, end)
			}
		}
	}
	if table = logged; columns != nil {
		table = logged.WithColumns(columns, key)
	}
	if logged.Named {
		from = fromTableMap
	}
	switch {
	case len(key) > 0:
		return table, from, Yes
	case known:
		return table, from, No
	}
	return table, from, Unknown
}

// partitioning is the first belief that holds for rows with this table map, or for the version as a whole.
func (v *version) partitioning(logged *row.Table) belief[layout.Layout] {
	for way, b := range v.layouts {
		if s := v.columns[way].get(); b.get() != nil && (logged == nil || s == nil || s.Fit(logged) == nil) {
			return b
		}
	}
	return belief[layout.Layout]{}
}

func (v *version) lacksPartitionNames(logged *row.Table, l *layout.Layout) bool {
	return slices.ContainsFunc(v.uses, func(use Use) bool {
		return use.Table == logged && use.Partition >= 0 && partAt(l, use.Partition) == nil
	})
}
