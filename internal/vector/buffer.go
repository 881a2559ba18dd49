package vector

import "github.com/binlogsql/binlogsql/internal/sqltype"

// Buffer collects copies of rows. The zero Buffer is empty, and takes its columns from the first rows.
// The bytes of one column must stay under 4 GiB.
type Buffer struct {
	Columns []*Vector
	rows    int
}

// NewBuffer returns a buffer with columns of these types, as AppendRow needs.
func NewBuffer(types []sqltype.Type) *Buffer {
	b := new(Buffer)
	for _, t := range types {
		b.Columns = append(b.Columns, &Vector{Textual: t.Textual()})
	}
	return b
}

// Append adds some rows of the columns.
func (b *Buffer) Append(columns []*Vector, rows []int32) {
	for len(b.Columns) < len(columns) {
		b.Columns = append(b.Columns, new(Vector))
	}
	for i, column := range columns {
		b.Columns[i].Append(column, rows)
	}
	b.rows += len(rows)
}

// AppendRow adds one row.
func (b *Buffer) AppendRow(row []sqltype.Value) {
	for i, value := range row {
		b.Columns[i].AppendValue(value)
	}
	b.rows++
}

// Len is the number of rows.
func (b *Buffer) Len() int { return b.rows }

// Full tells whether the buffer holds as much as one batch should.
func (b *Buffer) Full() bool { return b.rows >= BatchRows || b.Size() >= BatchBytes }

// Size is the number of bytes that the rows take.
func (b *Buffer) Size() (size int64) {
	for _, column := range b.Columns {
		size += column.Size()
	}
	return size
}

// Capacity is the number of bytes that the buffer has allocated.
func (b *Buffer) Capacity() (size int64) {
	for _, column := range b.Columns {
		size += column.Capacity()
	}
	return size
}

// Reset drops the rows, and keeps the memory.
func (b *Buffer) Reset() {
	for _, column := range b.Columns {
		column.Reset(0, column.Textual)
	}
	b.rows = 0
}

// Batch presents all the rows as one batch.
func (b *Buffer) Batch() *Batch {
	return &Batch{Size: b.rows, Rows: All(b.rows), Load: func(column int, _ []int32) (*Vector, error) { return b.Columns[column], nil }}
}
