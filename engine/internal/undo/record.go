package undo

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"path"
	"sync"

	"github.com/binlogsql/binlogsql/decoder"
	"github.com/binlogsql/binlogsql/decoder/row"
)

// origin is what the changes of many events share.
type origin struct {
	chunk  *decoder.Chunk
	stream *decoder.Stream
	form   row.Form
}

// origins numbers them, for records. It is safe for concurrent use.
type origins struct {
	mutex   sync.Mutex
	list    []origin
	numbers map[origin]uint32
}

func (o *origins) number(of origin) uint32 {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	number, found := o.numbers[of]
	if !found {
		if o.numbers == nil {
			o.numbers = map[origin]uint32{}
		}
		number = uint32(len(o.list))
		o.list, o.numbers[of] = append(o.list, of), number
	}
	return number
}

func (o *origins) at(number uint32) origin {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	return o.list[number]
}

// record is a selected change, apart from its log. On its way from a worker it is
//
//	origin(4) index(4) position(8) transaction(8) event(16) size(4) row
type record struct {
	origin
	index    uint32
	position int64
	// transaction is the position at which its transaction starts.
	transaction int64
	event       eventID
	row         []byte
}

// eventID tells a rows event from those of any other server or time.
type eventID [16]byte

// eventID goes by the GTID where there is one, which holds for a replica's logs too.
func (w *walker) eventID() eventID {
	const tableIDSize = 6 // That differs among servers.
	t, e := w.Cursor.Transaction(), w.Cursor.Event()
	digest := sha256.New()
	if t.GTID.Number != 0 {
		fmt.Fprintln(digest, string(t.GTID.Append(nil)), w.Position-t.Position, e.Timestamp)
	} else {
		fmt.Fprintln(digest, t.ServerID, path.Base(w.Cursor.Chunk.File.Name), w.Position, e.Timestamp)
	}
	digest.Write(e.Body[tableIDSize:])
	return eventID(digest.Sum(nil))
}

// emitRecords emits a chunk's selected changes, the last first.
func (l *live) emitRecords(w *walker, ctx context.Context, c *decoder.Chunk, emit func(*block) error) error {
	var event eventID
	order, out := binary.LittleEndian, &w.records
	err := w.walk(ctx, c, func(hasSelected bool) bool {
		if hasSelected {
			event = w.eventID()
		}
		return hasSelected
	}, func(selected bool) error {
		if t, err := w.planRevert(selected); t == nil {
			return err
		}
		out.data = order.AppendUint32(order.AppendUint32(out.data, l.origins.number(origin{c, w.Cursor.Stream, w.Change.Form()})), w.Index)
		out.data = order.AppendUint64(order.AppendUint64(out.data, uint64(w.Position)), uint64(w.Cursor.Transaction().Position))
		out.data = append(order.AppendUint32(append(out.data, event[:]...), uint32(w.Change.Size)), w.Change.Logged()...)
		return out.end()
	})
	if err != nil {
		return err
	}
	return out.drain(emit)
}

// cutRecord copies the record's row.
func (l *live) cutRecord(b []byte) (r record, rest []byte) {
	const header = 44
	order := binary.LittleEndian
	end := header + int(order.Uint32(b[40:]))
	return record{
		origin: l.origins.at(order.Uint32(b)), index: order.Uint32(b[4:]), position: int64(order.Uint64(b[8:])),
		transaction: int64(order.Uint64(b[16:])), event: eventID(b[24:]), row: append([]byte(nil), b[header:end]...),
	}, b[end:]
}

// load puts the walker on a change, as if it had come to it in the log, and plans what is left of its edit.
func (w *walker) load(p *pending) (*target, error) {
	w.Cursor.Chunk, w.Cursor.Stream, w.Position, w.Index = p.chunk, p.stream, p.position, p.index
	w.enterTable()
	w.pieces.Reset()
	if w.Change.ResetTo(p.form, w.table.Table.Table, p.row); !w.Change.Next() {
		return nil, w.Change.Err()
	}
	t, err := w.planRevert(true)
	for _, i := range p.kept {
		w.edit.Keep(i)
	}
	return t, err
}
