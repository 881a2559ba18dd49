package logtable

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/binlogsql/binlogsql/decoder"
	"github.com/binlogsql/binlogsql/decoder/row"
	"github.com/binlogsql/binlogsql/internal/parallel"
	"github.com/binlogsql/binlogsql/internal/scan"
	"github.com/binlogsql/binlogsql/internal/schema"
	"github.com/binlogsql/binlogsql/internal/vector"
)

// Scheme is a partitioning that a logged table need not have had. It is safe for concurrent use.
type Scheme interface {
	// IDs counts its partitions, or their subpartitions, and Partition names one of those.
	IDs() int
	Partition(id int) (name, subpartition string)
	// NewPlacer fails if the server that logged a definition could not partition it so, or if we cannot tell exactly how it would.
	NewPlacer(definition *schema.Resolved, mariaDB bool) (Placer, error)
}

// Placer finds the partitions of rows that have one definition. It is for one goroutine.
type Placer interface {
	// Columns are the places, in the definition, of the columns that it reads.
	Columns() []int
	// Place sets the id of each of the rows, or NoPartition. cells has a vector for each of Columns, with the cells as logged.
	Place(cells []vector.Vector, rows, ids []int32) error
}

// NoPartition is the id of a row that fits no partition.
const NoPartition = -1

// Repartitioned returns a table with the columns of partition_stats, as they would be had a typed table's changes been
// made under a scheme. If any fit no partition, a last row without a name or an id counts those.
func (t *Table) Repartitioned(name string, scheme Scheme) *Table {
	records := func(ctx context.Context, s *Scan) ([]record, error) {
		changes, err := t.OpenChanges(ctx, scan.Request{Zone: s.request.Zone, Fields: []scan.Field{{Column: slices.Index(t.columns, timestamp)}}})
		if err != nil {
			return nil, err
		}
		tallies, err := changes.tallyUnder(ctx, scheme)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		return tallies.records(t.loggedName, scheme), nil
	}
	// The scan of the changes raises the warnings.
	stats := Table{name: name, kind: recordRows, columns: partitionStatsTable.columns, records: records, recordsReadRows: true, ignoresNotices: true}
	return stats.in(t.catalog, t.database)
}

// schemeTallies has a tally for each effect on each partition. The one for NoPartition comes first.
type schemeTallies [][effects]decoder.Tally

func (t schemeTallies) of(id int32, e effect) *decoder.Tally { return &t[id-NoPartition][e] }

func (t schemeTallies) records(table schema.Name, scheme Scheme) []record {
	records, changes := make([]record, len(t)), int64(0)
	for i := range records {
		r := &records[i]
		r.table, r.at = table, partition{id: NoPartition}
		if i < scheme.IDs() {
			r.at = partition{id: int32(i), epoch: 1}
			r.at.name, r.at.sub = scheme.Partition(i)
		}
		for e := range effects {
			r.add(e, *t.of(r.at.id, e))
		}
		changes += r.total.Rows - r.movesOut
	}
	for i := range records {
		records[i].setShare(changes)
	}
	if records[scheme.IDs()].total.Rows == 0 {
		return records[:scheme.IDs()]
	}
	return records
}

// tallyUnder reads a scan whose first field is timestamp.
func (s *Scan) tallyUnder(ctx context.Context, scheme Scheme) (schemeTallies, error) {
	all := make(schemeTallies, scheme.IDs()+1)
	var merging sync.Mutex
	err := parallel.Each(ctx, parallel.Work{Parts: s.Parts(), Threads: s.Threads()}, func(ctx context.Context, next func() (int, bool)) error {
		p := &placement{ChangeReader: s.NewChangeReader(), scheme: scheme, tallies: make(schemeTallies, len(all))}
		defer p.Close()
		for part, more := next(); more; part, more = next() {
			if err := p.Read(ctx, part, p.addBatch); err != nil {
				return err
			}
		}
		merging.Lock()
		defer merging.Unlock()
		for i := range all {
			for e := range effects {
				all[i][e].Add(p.tallies[i][e])
			}
		}
		return nil
	})
	if err == nil && !slices.ContainsFunc(all, func(t [effects]decoder.Tally) bool { return t != [effects]decoder.Tally{} }) {
		// With no rows, the scheme was never checked against the table. Check it by MariaDB's rules, which allow a DEFAULT partition.
		if streams := s.Streams(); len(streams) > 0 {
			_, err = scheme.NewPlacer(streams[len(streams)-1].Definition(), true)
		}
	}
	return all, err
}

// placement is one worker's share of tallyUnder.
type placement struct {
	*ChangeReader
	scheme  Scheme
	tallies schemeTallies
	// ids has the partition of each image in the batch, for each row.Side.
	ids   [2][]int32
	cells []vector.Vector
	// imaged is scratch space for the rows that have an image.
	imaged []int32
}

func (p *placement) addBatch(batch *vector.Batch) error {
	times, err := batch.Column(0)
	if err != nil {
		return err
	}
	for side := range p.ids {
		p.ids[side] = slices.Grow(p.ids[side][:0], batch.Size)[:batch.Size]
	}
	// Small transactions make short runs, so all neighbouring runs of one definition are placed together.
	for runs := p.rows.Runs; len(runs) > 0; {
		s, n := p.shapeOf(p.streamOf(runs[0].Start)), 1
		for n < len(runs) && p.shapeOf(p.streamOf(runs[n].Start)) == s {
			n++
		}
		if err := p.place(s, runs[:n]); err != nil {
			return err
		}
		runs = runs[n:]
	}
	for i := range p.rows.Runs {
		p.count(&p.rows.Runs[i], times.Words)
	}
	return nil
}

func (p *placement) count(run *row.Run, times []int64) {
	kind, before, after := run.Kind(), p.ids[row.Before], p.ids[row.After]
	for at := run.Start; at < run.End; at++ {
		one := decoder.Tally{Rows: 1, Bytes: int64(p.rows.RowSize(run, at)), Times: decoder.Span{Min: times[at], Max: times[at]}}
		switch {
		case kind == row.Delete:
			p.tallies.of(before[at], effect(kind)).Add(one)
		case kind == row.Update && before[at] != after[at]:
			p.tallies.of(before[at], movedOut).Add(one)
			p.tallies.of(after[at], movedIn).Add(one)
		default:
			p.tallies.of(after[at], effect(kind)).Add(one)
		}
	}
}

// place finds the partitions of both images in some runs of one definition.
func (p *placement) place(s *shape, runs []row.Run) (err error) {
	if s.placer == nil {
		if s.placer, err = p.scheme.NewPlacer(s.Resolved, p.cursor.Chunk.Format.MariaDB); err != nil {
			return fmt.Errorf("%s: %w", p.describe(runs[0].Start), err)
		}
	}
	columns := s.placer.Columns()
	p.cells = slices.Grow(p.cells[:0], len(columns))[:len(columns)]
	for _, side := range [...]row.Side{row.Before, row.After} {
		p.imaged = p.imaged[:0]
		for i := range runs {
			if runs[i].Has(side) {
				p.imaged = append(p.imaged, rowsOf(&runs[i])...)
			}
		}
		if len(p.imaged) == 0 {
			continue
		}
		for i, column := range columns {
			if err := p.loadExactCells(&p.cells[i], s, runs, side, column); err != nil {
				return err
			}
		}
		if err := s.placer.Place(p.cells, p.imaged, p.ids[side]); err != nil {
			return fmt.Errorf("%s or soon after: %w", p.describe(runs[0].Start), err)
		}
	}
	return nil
}

// describe names the table and the event of a row of the batch.
func (r *ChangeReader) describe(at int32) string {
	return fmt.Sprintf("%s at %s:%d", r.streamOf(at).Name(), r.file.Name, r.origins[r.entryOf[at]].offset)
}

func rowsOf(run *row.Run) []int32 { return vector.All(int(run.End))[run.Start:] }

// loadExactCells gives a column's cells in one image of some runs. If an update's after image lacks the column, the before image's cell is used.
// Any other cell that is not logged is an error.
func (r *ChangeReader) loadExactCells(v *vector.Vector, s *shape, runs []row.Run, side row.Side, column int) error {
	v.Reset(r.rows.Len, true)
	v.Borrow(r.rows.Data)
	for i := range runs {
		run := &runs[i]
		if !run.Has(side) {
			continue
		}
		rows := rowsOf(run)
		state := r.rows.Cells(run, side, column, rows, v.Words)
		if state == row.Absent && side == row.After && run.Kind() == row.Update {
			state = r.rows.Cells(run, row.Before, column, rows, v.Words)
		}
		switch state {
		case row.Absent:
			return fmt.Errorf("%s: the row's partition cannot be told, since its %s is not logged: that takes binlog_row_image=FULL",
				r.describe(run.Start), s.Table.Columns[column].Name)
		case row.Null:
			r.dropNulls(v, rows)
		}
	}
	return nil
}
