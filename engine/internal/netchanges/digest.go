package netchanges

import (
	"encoding/binary"
	"hash/maphash"
	"reflect"

	"github.com/binlogsql/binlogsql/decoder/row"
	"github.com/binlogsql/binlogsql/decoder/value"
)

// digest stands for all of a row's values, so that two rows can be compared without keeping either.
// It is 128 bits of a hash whose seeds are random.
type digest [2]int64

var digestSeeds = [2]maphash.Seed{maphash.MakeSeed(), maphash.MakeSeed()}

// digester makes digests, for one goroutine. It goes by values rather than bytes, since a JSON
// document has many encodings, and DDL changes those of others.
type digester struct {
	*logs
	// printed tells, for each of the table's columns, whether equal values can have different bytes.
	printed []bool
	// indexes has the place of each column in a definition, or -1.
	indexes map[*row.Table][]int
	values  []byte
}

// printedColumns is for digester.printed.
func (l *logs) printedColumns() []bool {
	printed, first, seen := make([]bool, len(l.sources)/2), make([]*value.Column, len(l.sources)/2), map[*row.Table]bool{}
	for _, stream := range l.Streams() {
		table := stream.Definition().Table
		if seen[table] {
			continue
		}
		seen[table] = true
		for n, index := range l.indexesIn(table) {
			if index < 0 {
				continue
			}
			c := &table.Columns[index]
			if first[n] == nil {
				first[n] = c
			}
			printed[n] = printed[n] || c.Type == value.JSON || c.Compressed || !reflect.DeepEqual(c, first[n])
		}
	}
	return printed
}

func (l *logs) indexesIn(table *row.Table) (indexes []int) {
	for old := field(0); int(old) < len(l.sources); old += 2 {
		indexes = append(indexes, l.indexIn(table, old))
	}
	return indexes
}

// of is the digest of the row that a change found or, with after, left. A column that the
// definition lacks counts as NULL.
func (d *digester) of(change *row.Change, after bool) digest {
	image, cellOf := &change.Before, change.Before.Cell
	if after {
		image, cellOf = &change.After, change.Left
	}
	table := image.Table()
	if d.indexes[table] == nil {
		d.indexes[table] = d.indexesIn(table)
	}
	// The secrets tell apart rows that differ only under a mask.
	d.values = binary.LittleEndian.AppendUint64(d.values[:0], image.SecretsHash())
	for n, index := range d.indexes[table] {
		if index < 0 {
			continue
		}
		if cell, state := cellOf(index); state == row.Present {
			start := len(d.values)
			d.values = appendValue(d.values, &table.Columns[index], cell, d.printed[n])
			d.values = binary.LittleEndian.AppendUint64(d.values, uint64(n)<<32|uint64(len(d.values)-start))
		}
	}
	return digest{int64(maphash.Bytes(digestSeeds[0], d.values)), int64(maphash.Bytes(digestSeeds[1], d.values))}
}

func appendValue(dst []byte, c *value.Column, cell []byte, printed bool) []byte {
	switch {
	case !printed:
	case c.Type == value.Float || c.Type == value.Double:
		return value.AppendDouble(dst, c.Float(cell)) // A FLOAT that became a DOUBLE keeps its value, and not its text.
	default:
		// A cell that cannot be printed is equal only to the same bytes.
		if longer, err := c.AppendText(dst, cell, nil); err == nil {
			return longer
		}
	}
	return append(dst, cell...)
}

// changesAny tells whether an update changed any column.
func changesAny(change *row.Change) bool {
	for i := range change.Before.Table().Columns {
		if change.Changed(i) {
			return true
		}
	}
	return false
}
