package pushdown

import (
	"context"
	"slices"
	"sync"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/binlogsql/binlogsql/internal/budget"
	"github.com/binlogsql/binlogsql/internal/fault"
	"github.com/binlogsql/binlogsql/internal/parallel"
	"github.com/binlogsql/binlogsql/internal/sqltype"
)

// batchBytes is the size at which a batch leaves its worker.
const batchBytes = 256 << 10

// batch is some rows, or their encoding.
type batch struct {
	rows  []sql.Row
	block *[]byte
	count int
}

type encoder = func(dst []byte, row sql.Row) ([]byte, error)

var blocks = sync.Pool{New: func() any { return new(make([]byte, 0, batchBytes+batchBytes/8)) }}

// rowIter gives a scan's rows in log order. It starts at the first Next, since the
// engine opens iterators that it never reads.
type rowIter struct {
	node    *scanNode
	builder sql.NodeExecBuilder
	account budget.Account
	run     *run
	job     *parallel.Job[batch]
	rows    []sql.Row
}

func (it *rowIter) start(ctx *sql.Context, newEncoder func() encoder) (err error) {
	if it.run, err = it.node.start(ctx, it.builder, &it.account); err != nil {
		return err
	}
	it.job = parallel.Start(ctx, len(it.run.parts), it.run.threads(), func() *producer { return it.run.newProducer(ctx, newEncoder) })
	return nil
}

func (it *rowIter) nextBatch() (batch, error) {
	b, err := it.job.Next()
	it.run.scan.Report(it.job.Finished(), len(it.run.parts))
	return b, err
}

func (it *rowIter) Next(ctx *sql.Context) (sql.Row, error) {
	if it.job == nil {
		if err := it.start(ctx, nil); err != nil {
			return nil, err
		}
	}
	for len(it.rows) == 0 {
		b, err := it.nextBatch()
		if err != nil {
			return nil, err
		}
		it.rows = b.rows
	}
	row := it.rows[0]
	it.rows[0], it.rows = nil, it.rows[1:]
	return row, nil
}

// Encode takes the place of Next for a whole result. Rows are encoded where they
// are made, and emit gets the blocks in order.
func (it *rowIter) Encode(ctx *sql.Context, newEncoder func() encoder, emit func(block []byte, rows int) error) error {
	err := it.start(ctx, newEncoder)
	for err == nil {
		var b batch
		if b, err = it.nextBatch(); fault.Ended(err) {
			return nil
		}
		if b.block != nil {
			err = emit(*b.block, b.count)
			blocks.Put(b.block)
		}
	}
	return err
}

func (it *rowIter) Close(ctx *sql.Context) error {
	if it.job != nil {
		it.job.Close()
	}
	it.account.Release(ctx)
	return nil
}

// producer is a worker that makes rows.
type producer struct {
	*worker
	outputs []func() any
	encode  encoder
	values  sql.Row

	batch  batch
	weight int64
	emit   func(batch) error
}

func (r *run) newProducer(ctx *sql.Context, newEncoder func() encoder) *producer {
	p := &producer{worker: r.newWorker(ctx), values: unshared[any](len(r.outputs))}
	if p.sink = p.produce; newEncoder != nil {
		p.encode = newEncoder()
	}
	for _, e := range r.outputs {
		p.outputs = append(p.outputs, p.output(e))
	}
	if r.leading != nil {
		leaders := p.newLeaders()
		p.sink = func(count int64) {
			for ; count > 0 && leaders.admit(); count-- {
				p.produce(1)
			}
		}
	}
	return p
}

// output gives the way to a column of the result. A row that is encoded at once
// can have its images in a buffer that the next row reuses.
func (p *producer) output(e sql.Expression) func() any {
	column := p.columnOf(e)
	if p.encode == nil || column == nil || column.AppendJSON == nil {
		return p.term(e).value
	}
	var text []byte
	return func() any {
		if text = column.AppendJSON(p.reader, text[:0]); len(text) == 0 {
			return nil
		}
		return sqltype.JSON(text)
	}
}

func (p *producer) Do(stop context.Context, part int, emit func(batch) error) error {
	p.stop, p.emit = stop, emit
	err := p.read(part)
	// The rows before a fault are sound. An empty batch tells of progress.
	if flushErr := p.flush(); err == nil {
		err = flushErr
	}
	return err
}

func (p *producer) produce(count int64) {
	for i, output := range p.outputs {
		p.values[i] = output()
	}
	for ; count > 0 && p.fault() == nil; count-- {
		if p.encode != nil {
			p.appendEncoded()
		} else {
			p.batch.rows = append(p.batch.rows, slices.Clone(p.values))
			p.weight += budget.RowSize(p.ctx, p.values)
		}
		if p.weight >= batchBytes {
			p.fail(p.flush())
		}
	}
}

func (p *producer) appendEncoded() {
	b := &p.batch
	if b.block == nil {
		b.block = blocks.Get().(*[]byte)
		*b.block = (*b.block)[:0]
	}
	longer, err := p.encode(*b.block, p.values)
	if p.fail(err); err == nil {
		*b.block, p.weight = longer, int64(len(longer))
		b.count++
	}
}

func (p *producer) flush() error {
	full := p.batch
	p.batch, p.weight = batch{rows: make([]sql.Row, 0, len(full.rows))}, 0
	return p.emit(full)
}
