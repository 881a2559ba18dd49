package attach

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/binlogsql/binlogsql/internal/fault"
	"github.com/binlogsql/binlogsql/internal/scan"
	"github.com/binlogsql/binlogsql/internal/sqltype"
	"github.com/binlogsql/binlogsql/internal/vector"
)

func (t *parquetTable) RowCount() int64 { return rowCount(t.groups) }

func rowCount(groups []*rowGroup) (rows int64) {
	for _, g := range groups {
		rows += g.to - g.from - int64(len(g.dropped))
	}
	return rows
}

func (t *parquetTable) Outline(_ context.Context, request scan.Request) (scan.Outline, error) {
	return scan.Outline{Rows: rowCount(t.scanOf(request).groups), Repeatable: true}, nil
}

func (t *parquetTable) Open(_ context.Context, request scan.Request) (scan.Scan, error) {
	const unknownError = 1105
	s := t.scanOf(request)
	if request.Warn != nil && s.hidesMoves() {
		request.Warn(unknownError, fmt.Sprintf("%s is an export, which has two rows for a change that moved a row to another partition: "+
			"add WHERE type <> 'MOVE_OUT' to count it once", t.name))
	}
	return s, nil
}

// hidesMoves tells that a scan of our own export may give both halves of a move, and not the column that tells them apart.
func (s *parquetScan) hidesMoves() bool {
	place := func(columns []column, name string) int {
		return slices.IndexFunc(columns, func(c column) bool { return c.Name == name })
	}
	source := place(s.table.columns, "source_partition")
	if source < 0 || place(s.table.columns, "unlogged_columns") < 0 || place(s.columns, "type") >= 0 {
		return false
	}
	// The halves are in two folders, and both have a source_partition.
	folders := map[string]bool{}
	for _, g := range s.groups {
		if _, _, hasValues := g.bounds(&s.table.columns[source]); hasValues {
			folders[filepath.Dir(g.file.name)] = true
		}
	}
	return len(folders) > 1
}

// parquetScan has a part for each row group that may hold a row which is wanted.
type parquetScan struct {
	scan.Plain
	table   *parquetTable
	columns []column
	groups  []*rowGroup
}

func (t *parquetTable) scanOf(request scan.Request) *parquetScan {
	s := &parquetScan{table: t}
	for _, field := range request.Fields {
		s.columns = append(s.columns, t.columns[field.Column])
	}
	for _, g := range t.groups {
		if g.from < g.to && !slices.ContainsFunc(request.Conditions, func(c scan.Condition) bool { return s.rulesOut(g, c) }) {
			s.groups = append(s.groups, g)
		}
	}
	return s
}

// rulesOut tells that a condition holds for no row of a group, by the keys of its folders or by its statistics.
func (s *parquetScan) rulesOut(g *rowGroup, condition scan.Condition) bool {
	var constants []sqltype.Value
	for _, field := range condition.Fields {
		if source := g.file.sources[s.columns[field].Place]; source.field == nil {
			constants = append(constants, source.constant)
		}
	}
	if len(constants) == len(condition.Fields) {
		// The executor tests the condition too, and reports any error.
		holds, err := condition.Holds(constants)
		return !holds && err == nil
	}
	return condition.Implies != nil && !slices.ContainsFunc(condition.Implies, func(r scan.Restriction) bool {
		least, most, known := g.bounds(&s.columns[r.Field])
		return !known || r.Null || slices.ContainsFunc(r.Ranges, func(wanted scan.Range) bool {
			return (wanted.Low.Tag != sqltype.Plain || wanted.Low.Word <= most) && (wanted.High.Tag != sqltype.Plain || wanted.High.Word >= least)
		})
	})
}

// bounds gives the least and the greatest word of a column's values, where words compare as the values do.
func (g *rowGroup) bounds(c *column) (least, most int64, known bool) {
	f := g.file.sources[c.Place].field
	if f == nil || !f.flat() || !g.chunks[f.firstLeaf].bounded || c.Reading.isTextual() || c.Reading.Form == asDouble || c.Reading.Form == asUnsigned {
		return 0, 0, false
	}
	stored := g.chunks[f.firstLeaf]
	low, lowErr := f.scalar.valueFor(c, sqltype.WordValue(stored.least))
	high, highErr := f.scalar.valueFor(c, sqltype.WordValue(stored.most))
	return low.Word, high.Word, lowErr == nil && highErr == nil && low.Tag|high.Tag == sqltype.Plain && low.Word <= high.Word
}

func (s *parquetScan) Parts() int { return len(s.groups) }

func (s *parquetScan) Describe() string {
	return fmt.Sprintf("%d of %d row groups", len(s.groups), len(s.table.groups))
}

func (s *parquetScan) NewReader() scan.Reader {
	r := &parquetReader{parquetScan: s}
	for i := range s.columns {
		r.readers = append(r.readers, &columnReader{column: &s.columns[i], shared: &r.shared, memory: scratch{meter: &r.shared.meter}})
	}
	r.batch.Load = r.load
	return r
}

// parquetReader ends each batch where a page of any column ends, so that a vector can borrow its text from one
// page. A page is unpacked only if a step asks for its column.
type parquetReader struct {
	*parquetScan
	shared   pageSource
	readers  []*columnReader
	group    *rowGroup
	batch    vector.Batch
	selected []int32
}

func (r *parquetReader) Read(ctx context.Context, part int, yield func(*vector.Batch) error) error {
	g := r.groups[part]
	r.group, r.shared.meter.ctx = g, ctx
	r.shared.file.use(g.file.content)
	for _, c := range r.readers {
		c.begin(g)
	}
	for at := int64(0); at < g.to; {
		count, err := r.available(g.rows - at)
		if err := cmp.Or(ctx.Err(), r.fault(err)); err != nil {
			return err
		}
		r.batch.Reset(count)
		if at < g.from || at+int64(count) > g.to || g.dropped != nil {
			r.selected = slices.DeleteFunc(append(r.selected[:0], r.batch.Rows...), func(i int32) bool {
				_, dropped := slices.BinarySearch(g.dropped, int32(at)+i)
				return dropped || at+int64(i) < g.from || at+int64(i) >= g.to
			})
			r.batch.Rows = r.selected
		}
		if len(r.batch.Rows) > 0 {
			if err := yield(&r.batch); err != nil {
				return err
			}
		}
		for _, c := range r.readers {
			c.advance(count)
		}
		at += int64(count)
	}
	return ctx.Err()
}

// available is the size of the next batch.
func (r *parquetReader) available(left int64) (count int, err error) {
	defer fault.CatchBadInput(&err, damagedAs("Parquet"))
	count = int(min(left, int64(vector.BatchRows)))
	for _, c := range r.readers {
		own, err := c.available(int(left))
		if err != nil {
			return 0, err
		}
		count = min(count, own)
	}
	return count, nil
}

func (r *parquetReader) load(field int, rows []int32) (v *vector.Vector, err error) {
	defer func() { err = r.fault(err) }()
	defer fault.CatchBadInput(&err, damagedAs("Parquet"))
	return r.readers[field].load(r.batch.Size, rows)
}

func (r *parquetReader) fault(err error) error {
	if err == nil {
		return nil
	}
	return inFile(r.table.path, r.group.file.fault(cmp.Or(r.shared.meter.err, err)))
}

func (r *parquetReader) Close() { r.shared.close() }
