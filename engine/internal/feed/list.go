package feed

import (
	"context"
	"encoding/binary"
	"errors"
	"slices"

	"github.com/binlogsql/binlogsql/decoder"
	"github.com/binlogsql/binlogsql/internal/spill"
)

// Run is changes that follow each other at one position: Count of them, from the row_index First on.
type Run struct {
	Position     int64
	First, Count uint32
	// Note is for the list's owner. It holds for each of the changes.
	Note uint64
}

// A run is stored as position(8) first(4) count(4) note(8).
const (
	runSize      = 24
	runsPerBlock = 2048
)

func (r Run) appendTo(dst []byte) []byte {
	order := binary.LittleEndian
	dst = order.AppendUint64(dst, uint64(r.Position))
	dst = order.AppendUint32(order.AppendUint32(dst, r.First), r.Count)
	return order.AppendUint64(dst, r.Note)
}

func decodeRun(b []byte) Run {
	order := binary.LittleEndian
	return Run{int64(order.Uint64(b)), order.Uint32(b[8:]), order.Uint32(b[12:]), order.Uint64(b[16:])}
}

// before tells whether all of the run comes before a change.
func (r Run) before(position int64, index uint32) bool {
	return r.Position < position || r.Position == position && r.First+r.Count <= index
}

// List is a set of changes of any size, kept by chunk. One goroutine fills and flushes it, and then any
// number can read it.
type List struct {
	store    *spill.Store
	backward bool
	byChunk  map[*decoder.Chunk]*listedChunk
	total    int64

	// pending are the runs of the chunk open that are in no block yet.
	open    *listedChunk
	pending []Run
	encoded []byte
}

type listedChunk struct {
	// blocks, and the runs in each, are in log order.
	blocks  []*spill.Block
	changes int64
	// newest is the run that was added last.
	newest Run
}

// NewList returns a list to which each chunk's runs are added in log order. Close it.
func NewList(ctx context.Context) *List {
	return &List{store: spill.NewStore(ctx), byChunk: map[*decoder.Chunk]*listedChunk{}}
}

// NewBackwardList returns a list to which each chunk's runs are added from the last to the first. Close it.
func NewBackwardList(ctx context.Context) *List {
	l := NewList(ctx)
	l.backward = true
	return l
}

// Close frees the list's memory and its file.
func (l *List) Close() { l.store.Close() }

// Total is the number of changes in the list.
func (l *List) Total() int64 { return l.total }

// Count is the number of a chunk's changes that are in the list.
func (l *List) Count(chunk *decoder.Chunk) int64 {
	if listed := l.byChunk[chunk]; listed != nil {
		return listed.changes
	}
	return 0
}

// Add lists a run of a chunk's changes.
func (l *List) Add(chunk *decoder.Chunk, run Run) error {
	listed := l.byChunk[chunk]
	if listed == nil {
		listed = new(listedChunk)
		l.byChunk[chunk] = listed
	}
	earlier, later := listed.newest, run
	if l.backward {
		earlier, later = later, earlier
	}
	if listed.changes > 0 && !earlier.before(later.Position, later.First) {
		return errors.New("internal error: the listed changes are not in log order")
	}
	if listed != l.open || len(l.pending) == runsPerBlock {
		if err := l.Flush(); err != nil {
			return err
		}
		l.open = listed
	}
	listed.changes += int64(run.Count)
	l.total += int64(run.Count)
	adjoins := earlier.Position == later.Position && earlier.First+earlier.Count == later.First && earlier.Note == later.Note
	if adjoins && len(l.pending) > 0 {
		run.First, run.Count = earlier.First, earlier.Count+later.Count
		l.pending = l.pending[:len(l.pending)-1]
	}
	l.pending, listed.newest = append(l.pending, run), run
	return nil
}

// Flush lets readers see all that was added.
func (l *List) Flush() error {
	if len(l.pending) == 0 {
		return nil
	}
	at := len(l.open.blocks)
	if l.backward {
		slices.Reverse(l.pending)
		at = 0
	}
	l.encoded = l.encoded[:0]
	for _, run := range l.pending {
		l.encoded = run.appendTo(l.encoded)
	}
	block, err := l.store.Add(l.encoded, len(l.pending))
	if err != nil {
		return err
	}
	l.open.blocks, l.pending = slices.Insert(l.open.blocks, at, block), l.pending[:0]
	return nil
}

// ListReader looks up the changes of one chunk in a list. They must be asked for in log order.
type ListReader struct {
	blocks  []*spill.Block
	reader  spill.Reader
	unread  []byte
	current Run
	err     error
}

// Reset goes to the start of a chunk.
func (r *ListReader) Reset(list *List, chunk *decoder.Chunk) {
	r.blocks, r.unread, r.current = nil, nil, Run{}
	if listed := list.byChunk[chunk]; listed != nil {
		r.blocks = listed.blocks
	}
}

// Holds tells whether a change is listed. After a fault it is false; see Err.
func (r *ListReader) Holds(position int64, index uint32) bool {
	return r.holdsAnyFrom(position, index) && r.current.First <= index
}

// Note is that of the change for which Holds was last true.
func (r *ListReader) Note() uint64 { return r.current.Note }

// Err tells whether a block could not be read back from disk.
func (r *ListReader) Err() error { return r.err }

// holdsAnyFrom tells whether a change is listed, or a later one at its position.
func (r *ListReader) holdsAnyFrom(position int64, index uint32) bool {
	for r.current.before(position, index) {
		if len(r.unread) == 0 && !r.nextBlock() {
			return false
		}
		r.current, r.unread = decodeRun(r.unread), r.unread[runSize:]
	}
	return r.current.Position == position
}

func (r *ListReader) nextBlock() bool {
	if len(r.blocks) == 0 || r.err != nil {
		return false
	}
	r.unread, r.err = r.reader.Bytes(r.blocks[0])
	r.blocks = r.blocks[1:]
	return r.err == nil
}
