package schema

import (
	"slices"

	"github.com/binlogsql/binlogsql/decoder/value"
)

// Want is a set of the things that a reader may need to know of a table.
type Want uint8

const (
	// WantColumns is the columns' names, and what it takes to read their cells: signs, collations and labels.
	WantColumns Want = 1 << iota
	// WantKey is the primary key.
	WantKey
	// WantDeclarations is what no table map has, such as which columns are generated.
	WantDeclarations
	// WantDecimals is WantDeclarations for a table with a FLOAT or a DOUBLE, which may be declared with a number of decimals.
	WantDecimals
	// WantPartitions is the names of the partitions.
	WantPartitions
	// WantPartitioned is whether it has partitions at all.
	WantPartitioned
	// WantEpoch is the number of the partition epoch, which counts from the first log.
	WantEpoch
	// WantProof adds that the rest must not come from a dump whose place in the logs is only assumed.
	WantProof
)

// Gives tells whether all that is wanted is known, so that more logs could add nothing. ids are those of the
// partitions whose names are wanted, or -1. It does not judge WantEpoch.
func (r *Resolved) Gives(want Want, ids ...int32) bool {
	if want&WantDecimals != 0 && slices.ContainsFunc(r.Table.Columns, func(c value.Column) bool { return c.Type == value.Float || c.Type == value.Double }) {
		want |= WantDeclarations
	}
	unnamed := func(id int32) bool { return id >= 0 && partAt(r.layout, id) == nil }
	switch {
	case want&WantColumns != 0 && (r.NamesFrom == "" || slices.ContainsFunc(r.Table.Columns, isUnsettled)),
		want&WantKey != 0 && r.HasPrimaryKey == Unknown,
		want&WantDeclarations != 0 && (r.shape == nil || !r.shape.IsDeclared()),
		want&WantPartitioned != 0 && r.Partitioned == Unknown,
		want&WantPartitions != 0 && slices.ContainsFunc(ids, unnamed):
		return false
	case want&WantProof == 0:
		return true
	}
	return (want&WantColumns == 0 || r.ColumnWarning == "") && (want&WantPartitions == 0 || r.PartitionWarning == "")
}

func isUnsettled(c value.Column) bool {
	return c.ScaleUnknown || c.Type.IsInteger() && c.Sign == value.SignUnknown ||
		(c.Type.IsString() || isLabelled(c)) && c.Collation == 0 || isLabelled(c) && c.Labels == nil
}

// KnowsPartitions tells whether every table that is partitioned at some step has all its partitions known at this one.
func (t *Timeline) KnowsPartitions(step int) bool {
	isPartitioned := func(v *version) bool {
		l := v.partitioning(nil).get()
		return l != nil && l.Method != ""
	}
	for _, tr := range t.ordered {
		if !tr.family.mayPartition {
			continue
		}
		if t.solve(tr.family); !slices.ContainsFunc(tr.versions, isPartitioned) || t.Absent(step, tr.name) {
			continue
		}
		v := t.at(step, tr.name)
		if v == nil {
			return false
		}
		if l := v.partitioning(nil).get(); l == nil || l.Unplaced() > 0 {
			return false
		}
	}
	return true
}
