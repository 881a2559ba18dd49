package decoder

import (
	"encoding/binary"

	"github.com/binlogsql/binlogsql/decoder/row"
)

// streamKey packs a table's number, the event's flags, the kind of change and the
// two partition ids, each plus one so that "none" is 0:
//
//	table(24 bits) flags(4) kind(2) partition(17) source(17)
type streamKey uint64

const (
	partitionBits = 17
	kindShift     = 2 * partitionBits
	flagsShift    = kindShift + 2
	tableShift    = flagsShift + row.FlagBits
	mostTables    = 1 << (64 - tableShift)
)

func keyOf(table uint32, e *row.Event) streamKey {
	return streamKey(table)<<tableShift | streamKey(e.Flags)<<flagsShift | streamKey(e.Kind)<<kindShift |
		streamKey(e.Partition+1)<<partitionBits | streamKey(e.Source+1)
}

func (k streamKey) table() uint32    { return uint32(k >> tableShift) }
func (k streamKey) flags() row.Flags { return row.Flags(k >> flagsShift & (1<<row.FlagBits - 1)) }
func (k streamKey) kind() row.Kind   { return row.Kind(k >> kindShift & 3) }
func (k streamKey) partition() int32 { return int32(k>>partitionBits&(1<<partitionBits-1)) - 1 }
func (k streamKey) source() int32    { return int32(k&(1<<partitionBits-1)) - 1 }

func (k streamKey) withTable(table uint32) streamKey {
	return k&(1<<tableShift-1) | streamKey(table)<<tableShift
}

// Tally sums up some of a stream's changes.
type Tally struct {
	Rows, Bytes int64
	// Transactions counts those whose first change to the table is among these.
	Transactions int64
	// Times spans their events' timestamps.
	Times Span
}

// Add takes in another tally. The zero Tally is empty.
func (t *Tally) Add(o Tally) {
	if t.Rows == 0 {
		t.Times = o.Times
	} else if o.Rows == 0 {
		o.Times = t.Times
	}
	*t = Tally{t.Rows + o.Rows, t.Bytes + o.Bytes, t.Transactions + o.Transactions, t.Times.Union(o.Times)}
}

// appendTally writes varints, which keep summaries small in memory and quick to
// load: table with flags and kind, partition, source, rows, bytes, transactions, then the
// first and last time in seconds after base.
func appendTally(dst []byte, key streamKey, t Tally, base int64) []byte {
	for _, n := range [...]int64{
		int64(key >> kindShift), int64(key.partition() + 1), int64(key.source() + 1),
		t.Rows, t.Bytes, t.Transactions, (t.Times.Min - base) / 1e6, (t.Times.Max - base) / 1e6,
	} {
		dst = binary.AppendUvarint(dst, uint64(n))
	}
	return dst
}

// nextTally reads what appendTally wrote.
func nextTally(b []byte, base int64) (key streamKey, t Tally, rest []byte) {
	var n [8]int64
	for i := range n {
		value, width := binary.Uvarint(b)
		n[i], b = int64(value), b[width:]
	}
	key = streamKey(n[0]<<kindShift | n[1]<<partitionBits | n[2])
	return key, Tally{n[3], n[4], n[5], Span{base + n[6]*1e6, base + n[7]*1e6}}, b
}
