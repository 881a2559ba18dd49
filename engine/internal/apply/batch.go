package apply

import (
	"fmt"
	"unsafe"

	"github.com/binlogsql/binlogsql/decoder"
	"github.com/binlogsql/binlogsql/decoder/row"
)

// Rows is changes that follow each other in one event.
type Rows struct {
	Mapping *Mapping
	Form    row.Form
	Data    []byte
	// File, Position and Index are the first one's place in the logs.
	File     *decoder.File
	Position int64
	Index    uint32
}

// Batch is rows to write at once. Those of one group keep their order. The zero Batch is empty.
type Batch struct {
	// Bytes is about the memory that it takes.
	Bytes int

	groups [][]Rows
	// places has each group's index, by its number.
	places map[int]int
	// folded has some groups in a form that is quicker to write, by their indexes.
	folded map[int]folded
	data   []byte
}

// Add copies rows to the end of a group.
func (b *Batch) Add(group int, rows *Rows) {
	at, found := b.places[group]
	if !found {
		if b.places == nil {
			b.places = map[int]int{}
		}
		at = len(b.groups)
		b.places[group], b.groups = at, append(b.groups, nil)
	}
	b.groups[at] = append(b.groups[at], *rows)
	b.groups[at][len(b.groups[at])-1].Data = b.keep(rows.Data, nil)
	b.Bytes += len(rows.Data) + int(unsafe.Sizeof(*rows))
}

// keep joins two pieces in the batch's own memory.
func (b *Batch) keep(first, second []byte) []byte {
	size := len(first) + len(second)
	if size > cap(b.data)-len(b.data) {
		const blockBytes = 64 << 10
		b.data = make([]byte, 0, max(size, blockBytes))
	}
	b.data = append(append(b.data, first...), second...)
	return b.data[len(b.data)-size:]
}

// RowError is a change that could not be applied.
type RowError struct {
	// Change is such as: UPDATE of shop.orders [7] at binlog.000002:410 (row_index 0).
	Change string
	Cause  error
}

func (e *RowError) Error() string { return fmt.Sprintf("the %s: %v", e.Change, e.Cause) }

func (e *RowError) Unwrap() error { return e.Cause }
