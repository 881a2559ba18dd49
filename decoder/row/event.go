package row

import (
	"encoding/binary"
	"errors"

	"github.com/binlogsql/binlogsql/decoder/value"
)

// Kind is what an event does to its rows.
type Kind uint8

// The kinds, in the order of their event types.
const (
	Insert Kind = iota
	Update
	Delete
)

// String gives INSERT, UPDATE or DELETE.
func (k Kind) String() string { return [...]string{"INSERT", "UPDATE", "DELETE"}[k] }

// format describes a type of rows event.
type format struct {
	kind                              Kind
	known, extra, partial, compressed bool
}

var formats = [256]format{
	23: {known: true, kind: Insert},
	24: {known: true, kind: Update},
	25: {known: true, kind: Delete},
	30: {known: true, kind: Insert, extra: true},
	31: {known: true, kind: Update, extra: true},
	32: {known: true, kind: Delete, extra: true},
	39: {known: true, kind: Update, extra: true, partial: true},

	166: {known: true, kind: Insert, compressed: true},
	167: {known: true, kind: Update, compressed: true},
	168: {known: true, kind: Delete, compressed: true},
	169: {known: true, kind: Insert, compressed: true, extra: true},
	170: {known: true, kind: Update, compressed: true, extra: true},
	171: {known: true, kind: Delete, compressed: true, extra: true},
}

// IsEvent tells whether events of this type hold rows.
func IsEvent(eventType byte) bool { return formats[eventType].known }

// ErrNeedsDefinition is the cause of the error for rows that cannot be told apart
// without their table's definition.
var ErrNeedsDefinition = errors.New("MariaDB's old temporal format has a size that is not logged: pass the table's definition with --schema")

var (
	errHeader = errors.New("the rows event's header is damaged")
	errRow    = errors.New("a row does not fit its event: the event is damaged, or does not match its table map")
)

// Event is a rows event. It shares the bytes given to Parse. Reuse one, in one
// goroutine: it keeps buffers, which a copy would share.
type Event struct {
	TableID uint64
	// Partition holds the rows; for an update it is the target, and Source is where
	// they were. Each is -1 where none is logged.
	Partition, Source int32
	Kind              Kind
	// Flags has FromNDB only if the event itself shows that, as few of NDB's do. A cursor knows of all.
	Flags Flags
	// EndsStatement marks a statement's last event, after which its table ids lapse.
	EndsStatement bool

	partial, compressed bool
	// usual: the rows have all columns, and are neither compressed nor partial.
	usual   bool
	columns int
	// body has a bitmap of the included columns, a second for an update's after images, and from rowsAt on the rows.
	body     []byte
	rowsAt   int
	inflated []byte
	layouts  layouts
	// These two are scratch space for Count.
	counted Rows
	starts  [128]uint32
}

// Parse reads an event's body, from after the common header up to the checksum. It
// does not look at the rows.
//
//	table id(6) flags(2) [length(2, counts itself) extra] columns(packed)
//	included(bitmap) [included after an update(bitmap)] rows
func (e *Event) Parse(eventType byte, body []byte) error {
	f := &formats[eventType]
	if !f.known || len(body) < 9 {
		return errHeader
	}
	head := binary.LittleEndian.Uint64(body)
	e.TableID = head & (1<<48 - 1)
	e.Flags, e.EndsStatement = loggedFlags(uint16(head >> 48))
	e.Kind, e.partial, e.compressed = f.kind, f.partial, f.compressed
	e.Partition, e.Source = -1, -1
	at := 8
	if f.extra {
		if len(body) < 10 {
			return errHeader
		}
		length := int(binary.LittleEndian.Uint16(body[8:10]))
		if at += length; length < 2 || at > len(body) {
			return errHeader
		}
		switch {
		case length == 2:
		case length == 5 && body[10] == partitionTag && f.kind != Update:
			e.Partition = int32(binary.LittleEndian.Uint16(body[11:13]))
		case length == 7 && body[10] == partitionTag && f.kind == Update:
			e.Partition, e.Source = int32(binary.LittleEndian.Uint16(body[11:13])), int32(binary.LittleEndian.Uint16(body[13:15]))
		case !e.readExtra(body[10:at]):
			return errHeader
		}
	}
	var columns uint64
	var ok bool
	if at < len(body) && body[at] < 251 {
		columns, body = uint64(body[at]), body[at+1:]
	} else if columns, body, ok = value.CutPacked(body[at:]); !ok || columns > maxColumns {
		return errHeader
	}
	size := bitmapSize(int(columns))
	rowsAt := size
	if f.kind == Update {
		rowsAt += size
	}
	if rowsAt > len(body) {
		return errHeader
	}
	e.columns, e.body, e.rowsAt = int(columns), body, rowsAt
	e.usual = !f.compressed && !f.partial && allSet(body, int(columns)) && allSet(body[rowsAt-size:], int(columns))
	return nil
}

// Peek reads only the table id of a rows event's body, and whether the event ends its statement.
func Peek(body []byte) (tableID uint64, endsStatement, ok bool) {
	if len(body) < 8 {
		return 0, false, false
	}
	head := binary.LittleEndian.Uint64(body)
	_, endsStatement = loggedFlags(uint16(head >> 48))
	return head & (1<<48 - 1), endsStatement, true
}

const partitionTag = 1

// readExtra reads tagged chunks:
//
//	0 length(1, counts itself) format(1) data     NDB's
//	1 partition(2) [source partition(2)]          the second in updates only
func (e *Event) readExtra(extra []byte) bool {
	for len(extra) > 0 {
		switch {
		case extra[0] > partitionTag:
			return true // An unknown chunk has no known length; servers stop here too.
		case len(extra) < 3:
			return false
		case extra[0] == 0:
			if extra[1] < 2 || int(extra[1]) >= len(extra) {
				return false
			}
			const ndbFormat = 0
			if extra[2] == ndbFormat {
				e.Flags |= FromNDB
			}
			extra = extra[1+int(extra[1]):]
		case e.Kind != Update:
			e.Partition, extra = int32(binary.LittleEndian.Uint16(extra[1:])), extra[3:]
		case len(extra) < 5:
			return false
		default:
			e.Partition, e.Source = int32(binary.LittleEndian.Uint16(extra[1:])), int32(binary.LittleEndian.Uint16(extra[3:]))
			extra = extra[5:]
		}
	}
	return true
}
