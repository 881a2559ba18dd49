package schema

import (
	"cmp"
	"slices"

	"github.com/binlogsql/binlogsql/decoder/row"
	"github.com/binlogsql/binlogsql/decoder/value"
	"github.com/binlogsql/binlogsql/internal/schema/columns"
	"github.com/binlogsql/binlogsql/internal/schema/partitions"
)

// Resolved is all that is known of a table at a step. It never changes.
type Resolved struct {
	// Table is the logged one, with names, signs, collations, labels and the primary key merged in.
	Table *row.Table
	// Epoch rises with each statement that can shift the table's partition ids.
	Epoch int
	// NamesFrom is where the column names come from: "table_map", "ddl", "schema_before",
	// "schema", "server" or "shadow_table". It is empty where they are not known.
	NamesFrom     string
	HasPrimaryKey Answer
	// Sequence tells that it is one of MariaDB's sequences, whose one row is logged as an insert.
	Sequence bool
	// Partitioned is by the definition, whether or not the server logs ids.
	Partitioned Answer
	// ColumnWarning is for queries that read column names, and PartitionWarning for those
	// that read partition names. A table has one text for both, at all its steps.
	ColumnWarning, PartitionWarning string

	timeline *Timeline
	version  *version
	layout   *partitions.Layout
	shape    *columns.Shape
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
	d := v.describe(logged)
	r := &Resolved{Table: d.table, Epoch: v.epoch, NamesFrom: d.from, HasPrimaryKey: d.hasKey, timeline: t, version: v, shape: d.shape}
	r.Sequence = d.shape != nil && d.shape.Sequence
	if r.NamesFrom == "" {
		r.ColumnWarning = cmp.Or(v.track.warning, t.advise(v.track.name, "column", errNotCreated))
	} else if d.fromDump && !t.afterShown {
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

// description is a logged table with what its definitions add.
type description struct {
	table  *row.Table
	from   string
	hasKey Answer
	// fromDump tells that names or labels come from the After dump.
	fromDump bool
	// shape is the definition, or nil.
	shape *columns.Shape
}

// describe merges into a logged table the first definition that fits it.
func (v *version) describe(logged *row.Table) description {
	var columns []value.Column
	d := description{table: logged}
	key, known := logged.PrimaryKey, logged.Named
	for _, b := range v.columns {
		s := b.get()
		if s == nil || !s.Placed() || s.Fit(logged) != nil {
			continue
		}
		own := slices.Clone(logged.Columns)
		s.Merge(own, logged.Named)
		if columns != nil {
			d.fromDump = fillIn(columns, own) && b.origin.from == fromAfter
			break
		}
		columns, d.from, d.shape = own, b.origin.from, s
		if d.fromDump = d.from == fromAfter && !logged.Named; !known {
			key, known = s.PrimaryKey(columns)
			if end := s.RowEnd(); end >= 0 && key != nil && !slices.Contains(key, end) {
				key = append(key, end)
			}
		}
	}
	if columns != nil {
		d.table = logged.WithColumns(columns, key)
	}
	if logged.Named {
		d.from = fromTableMap
	}
	if len(key) > 0 {
		d.hasKey = Yes
	} else if known {
		d.hasKey = No
	}
	return d
}

// fillIn completes columns from a second definition. The logs may not give a database's character
// set, which a dump does. It tells whether it took any labels.
func fillIn(columns, second []value.Column) (labelled bool) {
	for i := range columns {
		c, other := &columns[i], &second[i]
		if c.Name != other.Name {
			continue
		}
		c.Collation = cmp.Or(c.Collation, other.Collation)
		if c.Labels == nil && other.Labels != nil {
			c.Labels, labelled = other.Labels, true
		}
	}
	return labelled
}

// partitioning is the first belief that holds for rows with this table map, or for the version as a whole.
func (v *version) partitioning(logged *row.Table) belief[partitions.Layout] {
	for way, b := range v.layouts {
		if s := v.columns[way].get(); b.get() != nil && (logged == nil || s == nil || s.Fit(logged) == nil) {
			return b
		}
	}
	return belief[partitions.Layout]{}
}

func (v *version) lacksPartitionNames(logged *row.Table, l *partitions.Layout) bool {
	return slices.ContainsFunc(v.uses, func(use Use) bool {
		return use.Table == logged && use.Partition >= 0 && partAt(l, use.Partition) == nil
	})
}
