package logtable

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/binlogsql/binlogsql/decoder"
	"github.com/binlogsql/binlogsql/internal/schema"
)

// PartitionNames lists the names that PARTITION (…) can have on a typed table: those that its
// partitions have had at any time. It reads no further once it has found all that are wanted.
func (t *Table) PartitionNames(ctx context.Context, wanted []string) (partitions, subpartitions []string, _ error) {
	d, err := t.catalog.statementOf(ctx).search(ctx, "no nearer log has all the partitions that PARTITION (…) names; a condition on partition_name would spare the search", func(d *directory) bool {
		known := slices.Concat(t.partitionNames(d.snapshot))
		return d.table(t.loggedName) != nil && !slices.ContainsFunc(wanted, func(name string) bool {
			return !slices.ContainsFunc(known, func(other string) bool { return strings.EqualFold(name, other) })
		})
	})
	if err != nil {
		return nil, nil, err
	}
	for _, s := range d.snapshot.Streams() {
		if t.shows(s) && !s.File.Series.LogsPartitions() {
			return nil, nil, fmt.Errorf("PARTITION (…) needs partition ids, which the server of %s does not log: MySQL does from 8.0.16", s.File.Name)
		}
	}
	partitions, subpartitions = t.partitionNames(d.snapshot)
	return partitions, subpartitions, nil
}

func (t *Table) partitionNames(snapshot *decoder.Snapshot) (partitions, subpartitions []string) {
	for _, series := range snapshot.Series() {
		for _, p := range series.Timeline().Partitions() {
			if (schema.Name{Schema: p.Schema, Table: p.Table}) == t.loggedName {
				partitions, subpartitions = append(partitions, p.Name), append(subpartitions, p.Subpartition)
			}
		}
	}
	return partitions, subpartitions
}
