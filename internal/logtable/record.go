package logtable

import (
	"context"
	"slices"

	"github.com/binlogsql/binlogsql/decoder"
	"github.com/binlogsql/binlogsql/internal/schema"
	"github.com/binlogsql/binlogsql/internal/sqltype"
	"github.com/binlogsql/binlogsql/internal/vector"
)

// record is a row of one of the small tables, which are worked out whole. Each
// table uses the fields that it needs.
type record struct {
	fileRecord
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

type recordsFunc func(ctx context.Context, s *Scan) ([]record, error)

// recordReader reads the one part of a table of records.
type recordReader struct {
	reading
	scan *Scan
}

func (r *recordReader) Read(ctx context.Context, _ int, yield func(*vector.Batch) error) error {
	var records []record
	vectors := make([]vector.Vector, len(r.scan.columns))
	batch := vector.Batch{Load: func(field int, rows []int32) (*vector.Vector, error) {
		v, c := &vectors[field], r.scan.columns[field]
		v.Reset(len(records), c.Type.Textual())
		for _, row := range rows {
			v.Set(row, c.ofRecord(&r.reading, &records[row]))
		}
		return v, r.takeErr()
	}}
	for records = range slices.Chunk(r.scan.records, vector.BatchRows) {
		if err := ctx.Err(); err != nil {
			return err
		}
		batch.Reset(len(records))
		if err := yield(&batch); err != nil {
			return err
		}
	}
	return nil
}

func (r *recordReader) Close() {}

func recordText(name, comment string, text func(*record) string) *Column {
	return Column{Name: name, Type: sqltype.Text, Comment: comment, Nullable: true}.
		perRecord(func(_ *reading, r *record) sqltype.Value { return nullIfEmpty(text(r)) })
}

func recordCount(name, comment string, count func(*record) int64) *Column {
	return Column{Name: name, Type: sqltype.Int64, Comment: comment}.
		perRecord(func(_ *reading, r *record) sqltype.Value { return number(count(r)) })
}

func recordTimes(of string, times func(*record) decoder.Span) (first, last *Column) {
	end := func(name, comment string, pick func(decoder.Span) int64) *Column {
		return Column{Name: name, Type: inSeconds, Comment: comment + " timestamp of " + of, Nullable: true}.
			perRecord(func(_ *reading, r *record) sqltype.Value {
				span := times(r)
				return numberIf(!span.Empty(), pick(span))
			})
	}
	return end("first_time", "Earliest", func(s decoder.Span) int64 { return s.Min }),
		end("last_time", "Latest", func(s decoder.Span) int64 { return s.Max })
}

// recordOf is a column of changes, read from a record.
func recordOf(c *Column, text func(*record) string) *Column {
	own := recordText(c.Name, c.Comment, text)
	own.Nullable, own.ofNotice, own.isFile = c.Nullable, c.ofNotice, c.isFile
	return own
}

var (
	recordSchema = recordOf(schemaName, func(r *record) string { return r.table.Schema })
	recordTable  = recordOf(tableName, func(r *record) string { return r.table.Table })
)

func heldIn(r *record) *partition    { return &r.at }
func movedFrom(r *record) *partition { return &r.from }

func recordID(name, comment string, which func(*record) *partition) *Column {
	return Column{Name: name, Type: sqltype.Int32, Comment: comment, Nullable: true}.perRecord(func(r *reading, record *record) sqltype.Value {
		id := which(record).id
		if id < 0 {
			r.warn(record.warning)
		}
		return numberIf(id >= 0, id)
	})
}

func recordEpoch(comment string) *Column {
	return Column{Name: "partition_epoch", Type: sqltype.Int32, Comment: comment, Nullable: true, needsEarlierLogs: true}.
		perRecord(func(_ *reading, r *record) sqltype.Value {
			return numberIf(r.at.id >= 0 || r.at.name != "", r.at.epoch)
		})
}

func recordNames(prefix string, which func(*record) *partition) (name, sub *Column) {
	column := func(name, comment string, pick func(*partition) string) *Column {
		return Column{
			Name: prefix + name, Type: sqltype.Word, Comment: comment, Nullable: true, isPartition: prefix+name == "partition_name",
		}.perRecord(func(r *reading, record *record) sqltype.Value {
			r.warn(record.warning)
			return nullIfEmpty(pick(which(record)))
		})
	}
	return column("partition_name", "Name of the partition; NULL where unknown", func(p *partition) string { return p.name }),
		column("subpartition_name", subpartitionName.Comment, func(p *partition) string { return p.sub })
}

var recordPartitionName, recordSubpartitionName = recordNames("", heldIn)
