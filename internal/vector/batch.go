package vector

import "slices"

// BatchRows is the most rows in a batch. Only tests change it, before they run any query.
var BatchRows = 1024

// BatchBytes is the size at which a batch of long values is ended early.
const BatchBytes = 256 << 10

// Batch is some rows on their way through a query. A column is computed only when it is first
// asked for, and then only for the rows that are left, so that a row which a filter drops costs
// no more than the filter's own columns.
//
// A batch and its vectors last until the function that was given the batch returns.
type Batch struct {
	// Size is the length of each vector.
	Size int
	// Rows is the selection: the places in the vectors that count, in rising order. Whoever is given the
	// batch may replace it with a part of it, but never writes to it, and never widens it again.
	Rows []int32
	// Ranks has each row's place in the order of the result. It is nil where batches come in that order.
	Ranks []int64
	// Load computes a column for some rows. What its other places hold means nothing.
	Load func(column int, rows []int32) (*Vector, error)

	loaded []*Vector
}

// Reset starts a new batch of size rows, all selected, and forgets the columns of the last.
func (b *Batch) Reset(size int) {
	b.Size, b.Rows = size, All(size)
	clear(b.loaded)
}

// Column returns a column, which the caller must not change.
func (b *Batch) Column(column int) (*Vector, error) {
	for len(b.loaded) <= column {
		b.loaded = append(b.loaded, nil)
	}
	if b.loaded[column] == nil {
		v, err := b.Load(column, b.Rows)
		if err != nil {
			return nil, err
		}
		b.loaded[column] = v
	}
	return b.loaded[column], nil
}

// Columns returns the first count columns. The caller must not change the slice.
func (b *Batch) Columns(count int) ([]*Vector, error) {
	for column := range count {
		if _, err := b.Column(column); err != nil {
			return nil, err
		}
	}
	return b.loaded[:count], nil
}

var counting = countTo(4096)

// All selects the first size rows. The caller must not change it.
func All(size int) []int32 {
	if size > len(counting) {
		return countTo(size)
	}
	return slices.Clip(counting[:size])
}

func countTo(size int) []int32 {
	rows := make([]int32, size)
	for i := range rows {
		rows[i] = int32(i)
	}
	return rows
}
