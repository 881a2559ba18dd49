package tables

import (
	"github.com/binlogsql/binlogsql/decoder"
	"github.com/binlogsql/binlogsql/internal/schema"
	"github.com/binlogsql/binlogsql/internal/sqltype"
)

// record is a row of one of the small tables, which are worked out whole. Each
// table uses the fields that it needs.
type record struct {
	file   *decoder.File
	series *decoder.Series
	table  schema.Name
	// last is the table's latest stream, and bounds a row of the partitions table.
	last   *decoder.Stream
	bounds *schema.Partition
	// at is the partition, or a move's target; from is a move's source.
	at, from partition

	counts            decoder.Counts
	movesIn, movesOut int64
	total             decoder.Tally
	share             float64
	// warning is raised if the query reads the record's partition.
	warning string
}

// partition is one as it last was. The id is -1 where there is none.
type partition struct {
	id        int32
	epoch     int
	name, sub string
}

func recordText(name, comment string, text func(*record) string) *Column {
	return &Column{
		Name: name, Type: sqltype.Text, Comment: comment, Nullable: true, Scope: PerRow,
		Value: func(r *Reader) any { return nullIfEmpty(text(r.record)) },
	}
}

func recordCount(name, comment string, count func(*record) int64) *Column {
	return integer(Column{
		Name: name, Comment: comment, Scope: PerRow,
		Number: func(r *Reader) (int64, Presence) { return present(count(r.record)) },
	})
}

func recordTimes(of string, times func(*record) decoder.Span) (first, last *Column) {
	end := func(name, comment string, pick func(decoder.Span) int64) *Column {
		return instant(0, Column{
			Name: name, Comment: comment + " timestamp of " + of, Nullable: true, Scope: PerRow,
			Number: func(r *Reader) (int64, Presence) {
				span := times(r.record)
				return presentIf(!span.Empty(), pick(span))
			},
		})
	}
	return end("first_time", "Earliest", func(s decoder.Span) int64 { return s.Min }),
		end("last_time", "Latest", func(s decoder.Span) int64 { return s.Max })
}

// recordOf is a column of changes, read from a record.
func recordOf(c *Column, text func(*record) string) *Column {
	own := recordText(c.Name, c.Comment, text)
	own.Nullable, own.missing = c.Nullable, c.missing
	return own
}

var (
	recordSchema = recordOf(schemaName, func(r *record) string { return r.table.Schema })
	recordTable  = recordOf(tableName, func(r *record) string { return r.table.Table })
)

func heldIn(r *record) *partition    { return &r.at }
func movedFrom(r *record) *partition { return &r.from }

func recordID(name, comment string, which func(*record) *partition) *Column {
	return smallInteger(Column{
		Name: name, Comment: comment, Nullable: true, Scope: PerRow, Named: true,
		Number: func(r *Reader) (int64, Presence) {
			id := which(r.record).id
			if id < 0 {
				r.warn(r.record.warning)
			}
			return presentIf(id >= 0, id)
		},
	})
}

func recordEpoch(comment string) *Column {
	return smallInteger(Column{
		Name: "partition_epoch", Comment: comment, Nullable: true, Scope: PerRow,
		Number: func(r *Reader) (int64, Presence) {
			at := &r.record.at
			return presentIf(at.id >= 0 || at.name != "", at.epoch)
		},
	})
}

func recordNames(prefix string, which func(*record) *partition) (name, sub *Column) {
	column := func(name, comment string, pick func(*partition) string) *Column {
		return &Column{
			Name: prefix + name, Type: sqltype.Word, Comment: comment, Nullable: true, Scope: PerRow, Named: true,
			isPartition: prefix+name == "partition_name",
			Value: func(r *Reader) any {
				r.warn(r.record.warning)
				return nullIfEmpty(pick(which(r.record)))
			},
		}
	}
	return column("partition_name", "Name of the partition; NULL where unknown", func(p *partition) string { return p.name }),
		column("subpartition_name", subpartitionName.Comment, func(p *partition) string { return p.sub })
}

var recordPartitionName, recordSubpartitionName = recordNames("", heldIn)
