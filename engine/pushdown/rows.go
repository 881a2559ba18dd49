package pushdown

import (
	"context"
	"errors"
	"io"
	"slices"
	"sync"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/binlogsql/binlogsql/engine/budget"
	"github.com/binlogsql/binlogsql/tables/parallel"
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
	producers := make([]*producer, it.run.threads())
	for i := range producers {
		producers[i] = it.run.newProducer(ctx, newEncoder)
	}
	it.job = parallel.Start(ctx, len(it.run.parts), producers)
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
		if b, err = it.nextBatch(); errors.Is(err, io.EOF) {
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
	outputs []*term
	encode  encoder
	values  sql.Row

	batch  batch
	weight int64
	emit   func(batch) error
}

func (r *run) newProducer(ctx *sql.Context, newEncoder func() encoder) *producer {
	p := &producer{worker: r.newWorker(ctx), values: make(sql.Row, len(r.outputs))}
	p.outputs, p.sink = p.terms(r.outputs), p.produce
	if newEncoder != nil {
		p.encode = newEncoder()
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
		p.values[i] = output.value()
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
