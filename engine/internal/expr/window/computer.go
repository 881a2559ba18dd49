package window

import (
	"context"
	"errors"
	"slices"

	"github.com/binlogsql/binlogsql/internal/budget"
	"github.com/binlogsql/binlogsql/internal/spill"
	"github.com/binlogsql/binlogsql/internal/vector"
)

// Layout has the places of columns in the table that a Computer reads.
type Layout struct {
	// Partition and Order are key vectors, or -1 where the window has no such clause.
	Partition, Order int
	// Inputs has the places of each call's Inputs.
	Inputs [][]int
}

// Computer computes the calls of one window, for one goroutine.
type Computer struct {
	ctx       context.Context
	functions []function
	results   []*vector.Vector
	memory    budget.Reservation

	table *spill.Table
	// The current rows are those of the table from first up to end.
	first, end int64
	boundaries
}

// function is one call's work in a Computer.
type function interface {
	// reset starts on the Computer's table.
	reset()
	// compute gives the results of the Computer's current rows.
	compute() (*vector.Vector, error)
	// size is the number of bytes that grow with the values.
	size() int64
}

// NewComputer returns a Computer with no rows. Close it.
func NewComputer(ctx context.Context, calls []*Call, layout Layout) *Computer {
	c := &Computer{ctx: ctx, results: make([]*vector.Vector, len(calls))}
	for i, call := range calls {
		c.functions = append(c.functions, call.start(c, layout.Inputs[i]))
	}
	c.setKeys(layout)
	return c
}

// Reset starts on a table of whole partitions, each sorted.
func (c *Computer) Reset(rows *spill.Table) {
	c.table, c.first, c.end = rows, 0, 0
	c.restart(rows)
	for _, f := range c.functions {
		f.reset()
	}
}

// Next returns each call's results for the next count rows, which lie in one block of the table.
// They last until the next call.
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

// Close gives back the memory.
func (c *Computer) Close() { c.memory.Release() }

func (c *Computer) count() int { return int(c.end - c.first) }

// mostHeld leaves room in a vector's 4 GiB for the values that are added before the next check.
const mostHeld = 2 << 30

var errLongResults = errors.New("the window functions' results for one batch of rows take more than 2 GiB: use shorter values or a smaller frame")

// check reserves what the functions hold, and tells whether the query has ended.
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

// block reads some columns of a table, a block at a time.
type block struct {
	cursor  spill.Cursor
	places  []int
	columns []*vector.Vector
	// The columns have the rows from start up to end.
	start, end int64
}

func (b *block) reset(table *spill.Table) {
	b.cursor.Reset(table)
	b.start, b.end = 0, 0
}

func (b *block) has(row int64) bool { return row >= b.start && row < b.end }

// seek moves to the block that has a row, and returns the row's place in it.
func (b *block) seek(row int64) (int32, error) {
	if b.has(row) {
		return int32(row - b.start), nil
	}
	return b.load(row)
}

func (b *block) load(row int64) (int32, error) {
	batch, at, err := b.cursor.At(row)
	if err != nil {
		return 0, err
	}
	b.columns = b.columns[:0]
	for _, place := range b.places {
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

// sized returns a slice of another length, whose elements the caller sets.
func sized[S ~[]E, E any](s S, size int) S { return slices.Grow(s[:0], size)[:size] }
