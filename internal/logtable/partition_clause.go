package logtable

import (
	"context"
	"fmt"

	"github.com/binlogsql/binlogsql/internal/schema"
)

// PartitionNames lists the names that PARTITION (…) can have on a typed table: those that its
// partitions have had at any time.
func (t *Table) PartitionNames(ctx context.Context) (partitions, subpartitions []string, _ error) {
	snapshot, err := t.catalog.statementOf(ctx).Snapshot(ctx)
	if err != nil {
		return nil, nil, err
	}
	for _, s := range snapshot.Streams() {
		if t.shows(s) && !s.File.Series.LogsPartitions() {
			return nil, nil, fmt.Errorf("PARTITION (…) needs partition ids, which the server of %s does not log: MySQL does from 8.0.16", s.File.Name)
		}
	}
	for _, series := range snapshot.Series() {
		for _, p := range series.Timeline().Partitions() {
			if (schema.Name{Schema: p.Schema, Table: p.Table}) == t.loggedName {
				partitions, subpartitions = append(partitions, p.Name), append(subpartitions, p.Subpartition)
			}
		}
	}
	return partitions, subpartitions, nil
}
