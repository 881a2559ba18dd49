package exec

import (
	"context"
	"math"

	"github.com/binlogsql/binlogsql/internal/spill"
	"github.com/binlogsql/binlogsql/internal/sqltype"
	"github.com/binlogsql/binlogsql/internal/vector"
)

// denseKeys stands in for a keyTable where the keys are integers that lie close together, as ids mostly do.
// An array with a place for each integer takes a fraction of a hash table's memory, and neighbours share its cache lines.
type denseKeys struct {
	least int64
	// numbers has, from least on, each key's id plus one, or 0.
	numbers []int32
	count   int32
}

// A hash table of fewer than fewestDense rows fits in the processor's cache anyway. With more than placesForRow
// places for each row, the array would be larger than a hash table.
const fewestDense, placesForRow = 1 << 13, 8

// integerOf is the reverse of sqltype.IntegerKey. It gives -1 unless the key is one integer that is not negative.
func integerOf(keys *vector.Vector, row int32) int64 {
	head := uint64(keys.Words[row])
	n := int64(head << 8 >> (64 - 8*(head>>56&7)))
	if again, _ := sqltype.IntegerKey(n); again != head || keys.Tags[row] != sqltype.Plain {
		return -1
	}
	return n
}

// reset empties the array, and sizes it for the keys in some blocks. It leaves it without places unless they are dense.
func (d *denseKeys) reset(ctx context.Context, blocks []*spill.Block, keysOf func(*vector.Batch) (*vector.Vector, []int32, error)) error {
	d.numbers, d.count = d.numbers[:0], 0
	count, least, most := rowCount(blocks), int64(math.MaxInt64), int64(0)
	if count < fewestDense {
		return nil
	}
	var reader spill.Reader
	for _, block := range blocks {
		b, err := reader.Read(block)
		if err != nil {
			return err
		}
		keys, rows, err := keysOf(b)
		if err != nil {
			return err
		}
		for _, row := range rows {
			n := integerOf(keys, row)
			least, most = min(least, n), max(most, n)
		}
		if least < 0 || most-least >= count*placesForRow || ctx.Err() != nil {
			return ctx.Err()
		}
	}
	if least <= most {
		d.least, d.numbers = least, resized(d.numbers, int(most-least+1))
		clear(d.numbers)
	}
	return nil
}

// add is keyTable.add, for keys that reset has seen.
func (d *denseKeys) add(l *lookup, keys *vector.Vector, rows []int32) []int32 {
	l.ids = resized(l.ids, len(rows))
	for i, row := range rows {
		number := &d.numbers[integerOf(keys, row)-d.least]
		if *number == 0 {
			d.count++
			*number = d.count
		}
		l.ids[i] = *number - 1
	}
	return l.ids
}

// find is keyTable.find. It has two loops so that the second is short, and its cache misses overlap.
func (d *denseKeys) find(l *lookup, keys *vector.Vector, rows []int32) []int32 {
	l.hashes, l.ids = resized(l.hashes, len(rows)), resized(l.ids, len(rows))
	for i, row := range rows {
		l.hashes[i] = uint64(integerOf(keys, row) - d.least)
	}
	last := uint64(len(d.numbers) - 1)
	for i, place := range l.hashes {
		l.ids[i] = d.numbers[min(place, last)]*int32(oneIf(place <= last)) - 1
	}
	return l.ids
}
