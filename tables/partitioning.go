package tables

import "github.com/binlogsql/binlogsql/internal/sqltype"

// The columns that tell which partitions a change touched. Each starts from a
// function that gives an id, or -1.

func holdingPartition(r *Reader) int32 {
	if r.half == moveOut {
		return r.stream.Source
	}
	return r.stream.Partition
}

func partitionBefore(r *Reader) int32 { return r.stream.Source }

func partitionAfter(r *Reader) int32 {
	if r.stream.Source < 0 {
		return -1
	}
	return r.stream.Partition
}

var (
	partitionID = idColumn("partition_id", holdingPartition,
		"Logged id of the partition that holds the row, for an update the target; NULL where none is logged")
	sourcePartition = idColumn("source_partition", partitionBefore, "Partition id before an update; otherwise NULL")
	targetPartition = idColumn("target_partition", partitionAfter, "Partition id after an update; otherwise NULL")

	partitionName = nameColumn("partition_name", holdingPartition, false,
		"Name that partition_id had at that moment; NULL where unknown")
	subpartitionName = nameColumn("subpartition_name", holdingPartition, true,
		"Name of the subpartition; NULL where unknown, or there are none")
	sourcePartitionName = nameColumn("source_partition_name", partitionBefore, false, "Name of source_partition")
	targetPartitionName = nameColumn("target_partition_name", partitionAfter, false, "Name of target_partition")
)

var partitionEpoch = smallInteger(Column{
	Name: "partition_epoch", Nullable: true, Named: true,
	Comment: "Rises with each DDL that can shift the table's partition ids: ids compare only within one epoch",
	Number:  func(r *Reader) (int64, Presence) { return presentIf(r.stream.Partition >= 0, r.shape().Epoch) },
})

func idColumn(name string, id func(*Reader) int32, comment string) *Column {
	return smallInteger(Column{
		Name: name, Comment: comment, Nullable: true,
		Number: func(r *Reader) (int64, Presence) {
			if r.stream == nil {
				return 0, Null
			}
			if r.stream.Partition < 0 && !r.stream.explained {
				r.stream.explained = true
				r.warn(unloggedPartitions(r.stream.Stream, &r.cursor.Chunk.Format))
			}
			return presentIf(id(r) >= 0, id(r))
		},
	})
}

func nameColumn(name string, id func(*Reader) int32, sub bool, comment string) *Column {
	return &Column{
		Name: name, Type: sqltype.Word, Comment: comment, Nullable: true, Named: true, isPartition: name == "partition_name",
		Value: func(r *Reader) any {
			if r.stream.Partition >= 0 && id(r) < 0 {
				return nil
			}
			partition, subpartition := r.partitions().Partition(id(r))
			if sub {
				return nullIfEmpty(subpartition)
			}
			return nullIfEmpty(partition)
		},
	}
}
