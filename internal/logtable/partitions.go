package logtable

import (
	"context"

	"github.com/binlogsql/binlogsql/decoder"
	"github.com/binlogsql/binlogsql/internal/schema"
	"github.com/binlogsql/binlogsql/internal/sqltype"
)

var partitionsTable = Table{
	name: "partitions", comment: "One row for each known partition in each epoch that the window reaches",
	kind: recordRows, ignoresNotices: true, listsQuietTables: true, wants: decoder.WantPartitions,
	records: func(_ context.Context, s *Scan) ([]record, error) { return knownPartitions(s.snapshot), nil },
	columns: []*Column{
		recordSchema, recordTable,
		recordEpoch(partitionEpoch.Comment),
		recordID("partition_id", "Its id in that epoch; NULL where unknown", heldIn),
		recordPartitionName, recordSubpartitionName,
		boundsColumn("method", "Such as RANGE, LIST COLUMNS or LINEAR KEY", func(p *schema.Partition) string { return p.Method }),
		boundsColumn("expression", "Expression or columns that the table is partitioned by", func(p *schema.Partition) string { return p.Expression }),
		boundsColumn("bound", "Its VALUES LESS THAN or VALUES IN", func(p *schema.Partition) string { return p.Bound }),
		validityColumn("valid_from", "Timestamp of the DDL that began the epoch; NULL if before the logs", func(p *schema.Partition) int { return p.From }).needingEarlierLogs(),
		validityColumn("valid_to", "Timestamp of the DDL that ended the epoch; NULL if it still holds", func(p *schema.Partition) int { return p.To }).needingAllLogs(),
		boundsColumn("names_from", "Where the name comes from", func(p *schema.Partition) string { return p.NamesFrom }).needingEarlierLogs(),
	},
}

func knownPartitions(snapshot *decoder.Snapshot) (records []record) {
	for _, series := range snapshot.Series() {
		known, steps := series.Timeline().Partitions(), snapshot.Steps(series)
		for i := range known {
			p := &known[i]
			if int64(p.From) > steps.Max || p.To >= 0 && int64(p.To) <= steps.Min {
				continue
			}
			records = append(records, record{
				series: series, table: schema.Name{Schema: p.Schema, Table: p.Table}, bounds: p,
				at: partition{p.ID, p.Epoch, p.Name, p.Subpartition},
			})
		}
	}
	return records
}

func boundsColumn(name, comment string, text func(*schema.Partition) string) *Column {
	c := recordText(name, comment, func(r *record) string { return text(r.bounds) })
	c.Type = sqltype.LongText
	return c
}

func validityColumn(name, comment string, step func(*schema.Partition) int) *Column {
	return Column{Name: name, Type: inSeconds, Comment: comment, Nullable: true}.perRecord(func(_ *reading, r *record) sqltype.Value {
		moment, found := r.series.StepStart(step(r.bounds))
		return numberIf(found, moment.Time)
	})
}
