package spill

import (
	"slices"

	"github.com/binlogsql/binlogsql/internal/vector"
)

// Table is rows in order, numbered from 0. Once it is written, any number of cursors can read it at once.
type Table struct {
	Blocks []*Block
	// ends has, for each block, the number of the row after its last.
	ends []int64
}

// Append adds blocks at the end.
func (t *Table) Append(blocks ...*Block) {
	for _, b := range blocks {
		t.Blocks, t.ends = append(t.Blocks, b), append(t.ends, t.Len()+int64(b.Rows))
	}
}

// Len is the number of rows.
func (t *Table) Len() int64 {
	if len(t.ends) == 0 {
		return 0
	}
	return t.ends[len(t.ends)-1]
}

// Free frees the blocks, and empties the table.
func (t *Table) Free() {
	for _, b := range t.Blocks {
		b.Free()
	}
	*t = Table{}
}

// Cursor reads a table's rows by their numbers. It holds one block, so it is quick while it moves a little at a time.
type Cursor struct {
	table      *Table
	reader     Reader
	batch      *vector.Batch
	start, end int64
}

// Reset puts the cursor on a table. The zero Cursor is ready for this.
func (c *Cursor) Reset(t *Table) { c.table, c.start, c.end = t, 0, 0 }

// At returns the batch that holds a row, and the row's place in it. The batch lasts until the cursor moves to another.
func (c *Cursor) At(row int64) (*vector.Batch, int32, error) {
	if row < c.start || row >= c.end {
		if err := c.load(row); err != nil {
			return nil, 0, err
		}
	}
	return c.batch, int32(row - c.start), nil
}

func (c *Cursor) load(row int64) (err error) {
	i, _ := slices.BinarySearch(c.table.ends, row+1)
	c.start, c.end = 0, 0
	if c.batch, err = c.reader.Read(c.table.Blocks[i]); err != nil {
		return err
	}
	c.start, c.end = c.table.ends[i]-int64(c.batch.Size), c.table.ends[i]
	return nil
}

// Appender collects rows that come a few at a time into full blocks, for one goroutine.
type Appender struct {
	Writer
	buffer vector.Buffer
	blocks []*Block
}

// Append adds some rows of the columns.
func (a *Appender) Append(columns []*vector.Vector, rows []int32) (err error) {
	if a.buffer.Len() == 0 && len(rows) >= vector.BatchRows/2 {
		a.blocks, err = a.Write(a.blocks, columns, rows)
		return err
	}
	if a.buffer.Append(columns, rows); a.buffer.Len() >= vector.BatchRows/2 || a.buffer.Full() {
		return a.flush()
	}
	return nil
}

func (a *Appender) flush() (err error) {
	a.blocks, err = a.Write(a.blocks, a.buffer.Columns, vector.All(a.buffer.Len()))
	a.buffer.Reset()
	return err
}

// Take returns the blocks of all the rows since the last call.
func (a *Appender) Take() ([]*Block, error) {
	err := a.flush()
	blocks := a.blocks
	a.blocks = nil
	return blocks, err
}
