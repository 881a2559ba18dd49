package window

import (
	"context"
	"errors"
	"slices"

	"github.com/binlogsql/binlogsql/internal/budget"
	"github.com/binlogsql/binlogsql/internal/spill"
	"github.com/binlogsql/binlogsql/internal/vector"
)

// Layout has the indexes of the columns in the table that a Computer reads.
type Layout struct {
	// Partition and Order are the columns that hold the encoded keys of those clauses, or -1 if the window lacks the
	// clause.
	Partition, Order int
	// Inputs has, for each call, the columns that hold its Inputs.
	Inputs [][]int
}

// Computer computes all the calls that share one window. Each goroutine needs its own.
type Computer struct {
	ctx       context.Context
	functions []function
	results   []*vector.Vector
	memory    budget.Reservation

	table *spill.Table
	// The current rows, whose results are being computed, are the table's rows from first up to, but not including,
	// end.
	first, end int64
	boundaries
}

// function computes one call for a Computer.
type function interface {
	// reset prepares for the Computer's new table.
	reset()
	// compute returns the results for the Computer's current rows.
	compute() (*vector.Vector, error)
	// size returns the bytes of memory that depend on the data.
	size() int64
}

// NewComputer returns a Computer that has no table yet. The caller must close it.
func NewComputer(ctx context.Context, calls []*Call, layout Layout) *Computer {
	c := &Computer{ctx: ctx, results: make([]*vector.Vector, len(calls))}
	for i, call := range calls {
		c.functions = append(c.functions, call.start(c, layout.Inputs[i]))
	}
	c.setKeys(layout)
	return c
}

// Reset starts on a new table, which must consist of whole partitions, each sorted by the window's ORDER BY.
func (c *Computer) Reset(rows *spill.Table) {
	c.table, c.first, c.end = rows, 0, 0
	c.restart(rows)
	for _, f := range c.functions {
		f.reset()
	}
}

// Next returns each call's results for the next count rows, which must lie in one block of the table. The results are
// valid until the next call.
func (c *Computer) Next(count int) (_ []*vector.Vector, err error) {
	c.first, c.end = c.end, c.end+int64(count)
	if err := c.find(c.first, c.end); err != nil {
		return nil, err
	}
	for i, f := range c.functions {
		if c.results[i], err = f.compute(); err != nil {
			return nil, err
		}
	}
	return c.results, c.check()
}

// Close releases the Computer's memory from the budget.
func (c *Computer) Close() { c.memory.Release() }

func (c *Computer) count() int { return int(c.end - c.first) }

// mostHeld limits the functions' memory. It leaves room, within the 4 GiB that a vector can address, for the values
// that are added before the next check.
const mostHeld = 2 << 30

var errLongResults = errors.New("the window functions' results for one batch of rows take more than 2 GiB: use shorter values or a smaller frame")

// check charges the functions' memory to the budget, and returns an error if the query has been cancelled.
func (c *Computer) check() error {
	var size int64
	for _, f := range c.functions {
		size += f.size()
	}
	if size > mostHeld {
		return errLongResults
	}
	if err := c.memory.Resize(c.ctx, size); err != nil {
		return err
	}
	return c.ctx.Err()
}

// blockReader reads some columns of a table, one block at a time.
type blockReader struct {
	cursor        spill.Cursor
	columnIndexes []int
	columns       []*vector.Vector
	// columns holds the table's rows from start up to, but not including, end.
	start, end int64
}

func (b *blockReader) reset(table *spill.Table) {
	b.cursor.Reset(table)
	b.start, b.end = 0, 0
}

func (b *blockReader) has(row int64) bool { return row >= b.start && row < b.end }

// seek loads the block that has a row, unless it is loaded already, and returns the row's index in it.
func (b *blockReader) seek(row int64) (int32, error) {
	if b.has(row) {
		return int32(row - b.start), nil
	}
	return b.load(row)
}

func (b *blockReader) load(row int64) (int32, error) {
	batch, at, err := b.cursor.At(row)
	if err != nil {
		return 0, err
	}
	b.columns = b.columns[:0]
	for _, place := range b.columnIndexes {
		column, err := batch.Column(place)
		if err != nil {
			return 0, err
		}
		b.columns = append(b.columns, column)
	}
	b.start = row - int64(at)
	b.end = b.start + int64(batch.Size)
	return at, nil
}

// sized returns the slice with another length. The caller must set all the elements.
func sized[S ~[]E, E any](s S, size int) S { return slices.Grow(s[:0], size)[:size] }
