package logtable

import (
	"github.com/binlogsql/binlogsql/decoder"
	"github.com/binlogsql/binlogsql/internal/sqltype"
)

// The columns that tell which partitions a change touched. Each starts from a
// function that gives an id, or -1.

func holdingPartition(s *stream) int32 {
	if s.half == MoveOut {
		return s.Source
	}
	return s.Partition
}

func partitionBefore(s *stream) int32 { return s.Source }

func partitionAfter(s *stream) int32 {
	if s.Source < 0 {
		return -1
	}
	return s.Partition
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

var partitionEpoch = Column{
	Name: "partition_epoch", Type: sqltype.Int32, Nullable: true, wants: decoder.WantEpoch,
	Comment: "Rises with each DDL that can shift the table's partition ids: ids compare only within one epoch",
}.perStream(func(_ *reading, s *stream) sqltype.Value {
	if s.Partition < 0 {
		return sqltype.NullValue
	}
	return number(s.Definition().Epoch)
})

func idColumn(name string, id func(*stream) int32, comment string) *Column {
	return Column{Name: name, Type: sqltype.Int32, Comment: comment, Nullable: true}.perStream(func(r *reading, s *stream) sqltype.Value {
		if s.Stream == nil {
			return sqltype.NullValue
		}
		if s.Partition < 0 && !s.explained {
			s.explained = true
			r.warn(unloggedPartitions(s.Stream, &r.cursor.Chunk.Format))
		}
		return numberIf(id(s) >= 0, id(s))
	})
}

func nameColumn(name string, id func(*stream) int32, sub bool, comment string) *Column {
	return Column{
		Name: name, Type: sqltype.Word, Comment: comment, Nullable: true, wants: decoder.WantPartitions, isPartition: name == "partition_name",
	}.perStream(func(r *reading, s *stream) sqltype.Value {
		if s.Partition >= 0 && id(s) < 0 {
			return sqltype.NullValue
		}
		partition, subpartition := r.partitionsOf(s).Partition(id(s))
		if sub {
			return nullIfEmpty(subpartition)
		}
		return nullIfEmpty(partition)
	})
}
