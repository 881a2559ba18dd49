package netchanges

import (
	"encoding/binary"
	"hash/maphash"
	"reflect"
	"slices"
	"time"

	"github.com/binlogsql/binlogsql/decoder/row"
	"github.com/binlogsql/binlogsql/decoder/value"
	"github.com/binlogsql/binlogsql/engine/internal/past"
)

// digest is a 128-bit hash of all of a row's values, by which two rows are compared without keeping either in memory.
// The seeds are random, so no data can be prepared to collide.
type digest [2]int64

var digestSeeds = [2]maphash.Seed{maphash.MakeSeed(), maphash.MakeSeed()}

// digester computes digests. Each goroutine has its own.
//
// Equal values need not have equal bytes: a JSON document has many encodings, and an ALTER TABLE can change how a
// column is stored. Such columns are hashed as text.
type digester struct {
	*tableLogs
	// asText tells, for each of the table's columns, whether it is hashed as text rather than as its logged bytes.
	asText []bool
	// indexes caches the result of indexesIn for each definition of the table.
	indexes map[*row.Table][]int
	values  []byte
}

// columnsHashedAsText finds the columns in which equal values can have different bytes: JSON, compressed columns, and
// columns whose definition changes within the logs. A value that a cascade set has only its text.
func (l *tableLogs) columnsHashedAsText() []bool {
	asText, first, seen := make([]bool, len(l.sources)/2), make([]*value.Column, len(l.sources)/2), map[*row.Table]bool{}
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
			asText[n] = asText[n] || l.aftermath != nil || c.Type == value.JSON || c.Compressed || !reflect.DeepEqual(c, first[n])
		}
	}
	return asText
}

// indexesIn returns the index of each of the table's columns in one definition, with -1 for a column that the
// definition lacks.
func (l *tableLogs) indexesIn(table *row.Table) (indexes []int) {
	for old := field(0); int(old) < len(l.sources); old += 2 {
		indexes = append(indexes, l.indexIn(table, old))
	}
	return indexes
}

// digestOf returns the digest of the row before a change or, if after is set, of the row after it. A column that the
// definition lacks counts as NULL. The cells that cascades changed stand in for the logged ones.
func (d *digester) digestOf(change *row.Change, after bool, changed ...past.Cell) digest {
	image, cellOf := &change.Before, change.Before.Cell
	if after {
		image, cellOf = &change.After, change.Left
	}
	table := image.Table()
	if d.indexes[table] == nil {
		d.indexes[table] = d.indexesIn(table)
	}
	// Masked cells all look alike, so the hash of their real values is needed to tell such rows apart.
	d.values = binary.LittleEndian.AppendUint64(d.values[:0], image.SecretsHash())
	for n, index := range d.indexes[table] {
		if index < 0 {
			continue
		}
		start := len(d.values)
		cell, state := cellOf(index)
		switch i := slices.IndexFunc(changed, func(c past.Cell) bool { return c.Index == index }); {
		case i >= 0 && !changed[i].Value.IsNull():
			d.values = changed[i].Type.Printer(time.UTC)(d.values, changed[i].Value)
		case i < 0 && state == row.Present:
			d.values = appendValue(d.values, &table.Columns[index], cell, d.asText[n])
		default:
			continue
		}
		d.values = binary.LittleEndian.AppendUint64(d.values, uint64(n)<<32|uint64(len(d.values)-start))
	}
	return digest{int64(maphash.Bytes(digestSeeds[0], d.values)), int64(maphash.Bytes(digestSeeds[1], d.values))}
}

func appendValue(dst []byte, c *value.Column, cell []byte, asText bool) []byte {
	switch {
	case !asText:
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

// changesAnyColumn tells whether an update's two images differ.
func changesAnyColumn(change *row.Change) bool {
	for i := range change.Before.Table().Columns {
		if change.Changed(i) {
			return true
		}
	}
	return false
}
