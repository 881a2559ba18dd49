package pushdown

import (
	"context"
	"slices"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"

	"github.com/binlogsql/binlogsql/engine/internal/operator/tuple"
	"github.com/binlogsql/binlogsql/tables"
)

// worker passes the rows of parts through the chain, on one goroutine. A fault
// sticks: what is computed after it is dropped.
type worker struct {
	*run
	ctx    *sql.Context
	reader *tables.Reader
	err    error
	watch  tuple.Watch
	// stop ends with the query, or sooner if its rows are no longer wanted.
	stop context.Context

	// row has the inputs, each valid while its stamp is that of its level.
	row    sql.Row
	loaded []int64
	stamps []int64
	// slot and serial name the current stream; see tables.Reader.Stream.
	slot, serial int

	// The table's filters, by the scope at which they can be decided.
	filters [tables.PerRow + 1]test
	joins   []*prober
	// sink takes the current row, count times over.
	sink func(count int64)
}

func (r *run) newWorker(ctx *sql.Context) *worker {
	w := &worker{
		run: r, ctx: ctx, stop: ctx, reader: r.scan.NewReader(r.depth),
		row: unshared[any](len(r.inputs)), loaded: unshared[int64](len(r.inputs)), stamps: unshared[int64](int(perRow) + len(r.stages)),
	}
	// A filter that needs no names goes first, so that tables which it drops raise no warning about theirs.
	var byScope [len(w.filters)][2][]sql.Expression
	for _, filter := range r.stages[0].filters {
		inputs, named := reads(ctx, filter), 0
		if slices.ContainsFunc(inputs, func(i int) bool { return r.inputs[i].column.Named }) {
			named = 1
		}
		list := &byScope[r.levelOf(inputs)][named]
		*list = append(*list, filter)
	}
	for scope, filters := range byScope {
		w.filters[scope] = w.allOf(slices.Concat(filters[:]...))
	}
	for i, table := range r.built {
		if table != nil {
			w.addProber(&r.stages[i], table)
		}
	}
	return w
}

// unshared makes a slice that fills whole cache lines, for one that a worker
// writes at each row. Two workers that write to one line slow each other badly.
func unshared[T any](n int) []T { return make([]T, n, (n+16)&^15) }

func (w *worker) Close() { w.reader.Close() }

func (w *worker) fail(err error) {
	if w.err == nil {
		w.err = err
	}
}

// fault prefers the reader's error: a value that it could not read can fail an expression too.
func (w *worker) fault() error {
	if err := w.reader.Err(); err != nil {
		return err
	}
	return w.err
}

// check is fault, and now and then also notices the end of the query.
func (w *worker) check() error {
	w.fail(w.watch.Check(w.stop))
	return w.fault()
}

// enterBatch notes the reader's move, and tells whether the stream's filters hold.
func (w *worker) enterBatch() bool {
	if slot, serial := w.reader.Stream(); slot != w.slot || serial != w.serial || w.stamps[tables.PerStream] == 0 {
		w.slot, w.serial = slot, serial
		w.stamps[tables.PerStream]++
	}
	w.stamps[tables.PerEvent]++
	return w.filters[tables.PerStream].holds()
}

// mayMatch is false for a part in which no stream passes the filters.
func (w *worker) mayMatch(part int) bool {
	w.reader.Reset(part)
	return w.reader.AnyStream(w.enterBatch)
}

// read passes the rows of one of the run's parts to the sink.
func (w *worker) read(part int) error {
	r := w.reader
	for r.Reset(w.parts[part]); w.check() == nil && r.NextBatch(); {
		if !w.enterBatch() || !w.filters[tables.PerEvent].holds() {
			continue
		}
		if w.depth != tables.PerRow {
			if count := r.Count(); count > 0 {
				w.joinFrom(0, count)
			}
			continue
		}
		for filter := w.filters[tables.PerRow]; w.err == nil && r.NextRow(); {
			if w.stamps[perRow]++; filter.holds() {
				w.joinFrom(0, 1)
			}
		}
	}
	w.fail(w.stop.Err())
	return w.fault()
}

// load returns an input, and leaves it in w.row.
func (w *worker) load(i int) any {
	in := &w.inputs[i]
	if stamp := w.stamps[in.level]; w.loaded[i] != stamp {
		w.loaded[i], w.row[i] = stamp, nil
		if in.conversion != nil {
			w.row[i] = w.double(in)
		} else if in.column != nil {
			w.row[i] = in.column.Value(w.reader)
		} else if p := w.joins[in.level-perRow-1]; p.match != noMatch {
			w.row[i] = p.table.Rows[p.match][in.builtColumn]
		}
	}
	return w.row[i]
}

func (w *worker) double(in *input) any {
	if number, known := in.column.Double(w.reader); known {
		return number
	}
	w.load(in.conversion.Children()[0].(*expression.GetField).Index())
	v, err := in.conversion.Eval(w.ctx, w.row)
	w.fail(err)
	return v
}
