package logtable

import (
	"cmp"
	"context"
	"slices"

	"github.com/binlogsql/binlogsql/decoder"
	"github.com/binlogsql/binlogsql/decoder/row"
	"github.com/binlogsql/binlogsql/internal/schema"
	"github.com/binlogsql/binlogsql/internal/sqltype"
)

var (
	firstChange, lastChange = recordTimes("its changes", func(r *record) decoder.Span {
		if r.total.Rows == 0 {
			return decoder.NoSpan
		}
		return r.total.Times
	})
	insertCount = recordCount("inserts", "Rows inserted", func(r *record) int64 { return r.counts.Inserts })
	updateCount = recordCount("updates", "Rows updated", func(r *record) int64 { return r.counts.Updates })
	deleteCount = recordCount("deletes", "Rows deleted", func(r *record) int64 { return r.counts.Deletes })
	byteCount   = recordCount("bytes", "Sum of its changes' size", func(r *record) int64 { return r.total.Bytes })

	recordSourceName, recordSourceSubname = recordNames("source_", movedFrom)
	recordTargetName, recordTargetSubname = recordNames("target_", heldIn)
)

var partitionStatsTable = Table{
	name: "partition_stats", kind: recordRows, records: partitionStats, listsQuietTables: true, wants: decoder.WantPartitions,
	comment: "One row for each partition, by name, else by epoch and id; a table with no logged partitions has one row",
	columns: []*Column{
		recordSchema, recordTable, recordPartitionName, recordSubpartitionName,
		recordEpoch("Last epoch in which the partition existed"),
		recordID("partition_id", "Its id in that epoch", heldIn),
		insertCount, updateCount.like("updates", "Rows updated in place"), deleteCount,
		recordCount("moves_in", "Rows that an update moved here", func(r *record) int64 { return r.movesIn }),
		recordCount("moves_out", "Rows that an update moved away", func(r *record) int64 { return r.movesOut }),
		recordCount("net_rows", "inserts - deletes + moves_in - moves_out", func(r *record) int64 {
			return r.counts.Inserts - r.counts.Deletes + r.movesIn - r.movesOut
		}),
		byteCount.like("bytes", "Sum of its changes' size; a move counts in its target"),
		Column{
			Name: "share", Type: sqltype.Float64, Comment: "Its part, from 0 to 1, of the table's changes; a move counts in its target",
		}.perRecord(func(_ *reading, r *record) sqltype.Value { return sqltype.DoubleValue(r.share) }),
		firstChange, lastChange,
	},
}

var partitionMovesTable = Table{
	name: "partition_moves", comment: "One row for each source and target between which updates moved rows",
	kind: recordRows, records: partitionMoves, onlyUpdates: true, wants: decoder.WantPartitions,
	columns: []*Column{
		recordSchema, recordTable, recordEpoch("Epoch of the last such move"),
		recordID("source_partition", "Id of the source in that epoch", movedFrom),
		recordID("target_partition", "Id of the target in that epoch", heldIn),
		recordSourceName, recordTargetName, recordSourceSubname, recordTargetSubname,
		recordCount("moves", "Rows moved", func(r *record) int64 { return r.total.Rows }),
		firstChange, lastChange,
	},
}

var tableStatsTable = Table{
	name: "table_stats", comment: "One row for each table with changes",
	kind: recordRows, records: tableStats,
	columns: []*Column{
		recordSchema, recordTable, insertCount, updateCount, deleteCount, byteCount,
		recordCount("transactions", "Transactions that changed it", func(r *record) int64 { return r.total.Transactions }),
		Column{
			Name: "has_primary_key", Type: sqltype.Boolean, Nullable: true, wants: decoder.WantKey, Comment: "At its last change; NULL where unknown",
		}.perRecord(func(_ *reading, r *record) sqltype.Value {
			if answer := r.last.Definition().HasPrimaryKey; answer != schema.Unknown {
				return sqltype.BoolValue(answer == schema.Yes)
			}
			return sqltype.NullValue
		}),
		Column{
			Name: "names_from", Type: sqltype.Text, Nullable: true, wants: decoder.WantColumns, needsEarlierLogs: true,
			Comment: "Where the column names of its last change come from; NULL where they are unknown",
		}.perRecord(func(_ *reading, r *record) sqltype.Value { return nullIfEmpty(r.last.Definition().NamesFrom) }),
	},
}

// ledger keeps one record for each key.
type ledger[K comparable] struct {
	at      map[K]int
	records []record
}

// open returns a record, which stays valid until the next call.
func (l *ledger[K]) open(key K, table schema.Name) *record {
	i, found := l.at[key]
	if !found {
		if i = len(l.records); l.at == nil {
			l.at = map[K]int{}
		}
		l.at[key], l.records = i, append(l.records, record{table: table})
	}
	return &l.records[i]
}

func (l *ledger[K]) sorted() []record {
	slices.SortStableFunc(l.records, func(a, b record) int {
		return cmp.Or(cmp.Compare(a.table.Schema, b.table.Schema), cmp.Compare(a.table.Table, b.table.Table),
			cmp.Compare(a.at.epoch, b.at.epoch), cmp.Compare(a.from.id, b.from.id), cmp.Compare(a.at.id, b.at.id))
	})
	return l.records
}

// partitionKey tells partitions apart. Ids without names mean nothing beyond their own server.
type partitionKey struct {
	table  schema.Name
	key    schema.PartitionKey
	series *decoder.Series
}

func partitionOf(s *decoder.Stream, id int32) (partitionKey, partition) {
	key, p := partitionKey{table: s.Name()}, partition{id: id}
	if id >= 0 {
		d := s.Definition()
		key.key, p.epoch = d.PartitionKey(id), d.Epoch
		if p.name, p.sub = d.Partition(id); p.name == "" {
			key.series = s.File.Series
		}
	}
	return key, p
}

// warningFor explains a partition of a stream that has no name or no id.
func warningFor(t *streamTotal) string {
	if t.Partition < 0 {
		return unloggedPartitions(t.Stream, t.format)
	}
	return advised(t.Definition().PartitionWarning, t.File.Series)
}

// effect is what a change does to one partition: a row.Kind, or half of a move.
type effect uint8

const (
	movedIn = effect(row.Delete) + 1 + iota
	movedOut
	effects
)

// add counts changes in the record of a partition. The bytes of a move count only in its target.
func (r *record) add(e effect, t decoder.Tally) {
	switch e {
	case movedIn:
		r.movesIn += t.Rows
	case movedOut:
		r.movesOut, t.Bytes = r.movesOut+t.Rows, 0
	default:
		r.counts.Add(row.Kind(e), t.Rows)
	}
	r.total.Add(t)
}

func (r *record) setShare(changesOfTable int64) {
	r.share = float64(r.total.Rows-r.movesOut) / float64(max(changesOfTable, 1))
}

func partitionStats(ctx context.Context, s *Scan) ([]record, error) {
	totals, err := s.streamTotals(ctx)
	if err != nil {
		return nil, err
	}
	var l ledger[partitionKey]
	changes, withoutIDs := map[schema.Name]int64{}, map[schema.Name]bool{}
	for i := range totals {
		t := &totals[i]
		open := func(id int32) *record {
			key, p := partitionOf(t.Stream, id)
			r := l.open(key, key.table)
			r.at, r.warning = p, cmp.Or(r.warning, warningFor(t))
			return r
		}
		r := open(t.Partition)
		changes[r.table] += t.Rows
		withoutIDs[r.table] = withoutIDs[r.table] || t.Partition < 0 && r.warning != ""
		if t.Moves() {
			r.add(movedIn, t.Tally)
			open(t.Source).add(movedOut, t.Tally)
		} else {
			r.add(effect(t.Kind), t.Tally)
		}
	}
	for _, known := range knownPartitions(s.snapshot) {
		// Where the server logs no ids, a partition only looks quiet.
		if known.series.LogsPartitions() && !withoutIDs[known.table] {
			if r := l.open(partitionKey{table: known.table, key: known.bounds.Key}, known.table); r.at.name == "" || r.at.epoch <= known.at.epoch {
				r.at = known.at
			}
		}
	}
	for i := range l.records {
		l.records[i].setShare(changes[l.records[i].table])
	}
	return l.sorted(), nil
}

func partitionMoves(ctx context.Context, s *Scan) ([]record, error) {
	totals, err := s.streamTotals(ctx)
	if err != nil {
		return nil, err
	}
	var l ledger[[2]partitionKey]
	for i := range totals {
		switch t := &totals[i]; {
		case t.Moves():
			fromKey, from := partitionOf(t.Stream, t.Source)
			toKey, to := partitionOf(t.Stream, t.Partition)
			r := l.open([2]partitionKey{fromKey, toKey}, toKey.table)
			r.from, r.at, r.warning = from, to, cmp.Or(r.warning, warningFor(t))
			r.total.Add(t.Tally)
		case t.Partition < 0 && warningFor(t) != "":
			if err := s.statement.Warn(warningFor(t)); err != nil {
				return nil, err
			}
		}
	}
	return l.sorted(), nil
}

func tableStats(ctx context.Context, s *Scan) ([]record, error) {
	totals, err := s.streamTotals(ctx)
	if err != nil {
		return nil, err
	}
	var l ledger[schema.Name]
	for _, t := range totals {
		r := l.open(t.Name(), t.Name())
		r.last = t.Stream
		r.counts.Add(t.Kind, t.Rows)
		r.total.Add(t.Tally)
	}
	return l.sorted(), nil
}
