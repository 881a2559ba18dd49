package exec

import (
	"context"

	"github.com/binlogsql/binlogsql/engine/internal/expr/window"
	"github.com/binlogsql/binlogsql/engine/internal/plan"
	"github.com/binlogsql/binlogsql/internal/scan"
	"github.com/binlogsql/binlogsql/internal/spill"
	"github.com/binlogsql/binlogsql/internal/vector"
)

// window sorts the rows by partition and order. Each part of the result is some whole partitions. A worker
// stores its part in blocks, so that the functions can look back and ahead in a partition of any size.
func (r *run) window(n *plan.Window) (*stream, error) {
	input, err := r.open(n.Input)
	if err != nil {
		return nil, err
	}
	var in, payload inputs
	s := &sorter{run: r}
	layout := window.Layout{Partition: -1, Order: -1}
	if len(n.Partition) > 0 {
		layout.Partition, s.keys = len(s.keys), append(s.keys, in.key(ascending(n.Partition), forEquality))
	}
	if len(n.Order) > 0 {
		layout.Order, s.keys = len(s.keys), append(s.keys, in.key(n.Order, forOrder))
	}
	// The table has the sorter's keys, and then the payload: the columns that are passed on, and the calls' inputs.
	passed := payload.places(plan.Read(n.Dropped.Without(input.columns)))
	var calls []*window.Call
	atOnce := vector.BatchRows
	for _, c := range n.Calls {
		if c.Call.Name == "json_arrayagg" || c.Call.Name == "json_objectagg" { // Each result can be as long as the partition.
			atOnce = 1
		}
		places := payload.places(c.Call.Inputs)
		for i := range places {
			places[i] += len(s.keys)
		}
		calls, layout.Inputs = append(calls, c.Call), append(layout.Inputs, places)
	}
	s.payload = in.places(plan.ExprsOf(payload.items))
	if err := s.read(project(input.ranked(), in.items), nil, nil); err != nil {
		return nil, err
	}
	parts, err := s.wholePartitions(len(n.Partition) > 0)
	return &stream{columns: n.Columns(), parts: len(parts), newReader: func() scan.Reader {
		w := &windowReader{sortBuffer: s.newBuffer(), parts: parts, passed: passed, computer: window.NewComputer(r.ctx, calls, layout)}
		w.atOnce, w.views, w.out.Load = atOnce, make([]vector.Vector, len(passed)), w.column
		return w
	}}, err
}

// wholePartitions groups the ranges so that all rows with one value of the first key are in one group.
func (s *sorter) wholePartitions(partitioned bool) (parts [][]keyRange, _ error) {
	ranges, err := s.ranges(partitioned)
	for _, keys := range ranges {
		if !keys.continues {
			parts = append(parts, nil)
		}
		parts[len(parts)-1] = append(parts[len(parts)-1], keys)
	}
	return parts, err
}

type windowReader struct {
	*sortBuffer
	parts    [][]keyRange
	passed   []int
	computer *window.Computer

	// atOnce is the most rows in a batch of the result.
	atOnce int

	// out shows the rows of in from start on, with the functions' results as further columns.
	in      *vector.Batch
	start   int
	views   []vector.Vector
	results []*vector.Vector
	out     vector.Batch
}

func (w *windowReader) Read(ctx context.Context, part int, yield yield) error {
	table := new(spill.Table)
	defer table.Free()
	for _, keys := range w.parts[part] {
		if err := w.load(ctx, w.runs, keys); err != nil {
			return err
		}
		if w.rows.Len() == 0 {
			continue
		}
		withoutRank := append(w.rows.Columns[:len(w.keys):len(w.keys)], w.rows.Columns[w.keyCount():]...)
		blocks, err := w.writer.Write(nil, withoutRank, w.sorted())
		if table.Append(blocks...); err != nil {
			return err
		}
	}
	w.computer.Reset(table)
	return readBlocks(ctx, &w.reader, table.Blocks, func(b *vector.Batch) (err error) {
		for w.in, w.start = b, 0; w.start < b.Size; w.start += w.out.Size {
			w.out.Reset(min(b.Size-w.start, w.atOnce))
			if w.results, err = w.computer.Next(w.out.Size); err != nil {
				return err
			}
			if err := yield(&w.out); err != nil {
				return err
			}
		}
		return nil
	})
}

func (w *windowReader) column(column int, _ []int32) (*vector.Vector, error) {
	if column >= len(w.passed) {
		return w.results[column-len(w.passed)], nil
	}
	whole, err := w.in.Column(len(w.keys) + w.passed[column])
	if err != nil {
		return nil, err
	}
	w.views[column] = whole.Slice(w.start, w.start+w.out.Size)
	return &w.views[column], nil
}

func (w *windowReader) Close() {
	w.computer.Close()
	w.memory.release()
}
