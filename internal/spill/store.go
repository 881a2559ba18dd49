package spill

import (
	"bytes"
	"container/list"
	"context"
	"slices"
	"sync"

	"github.com/binlogsql/binlogsql/internal/budget"
	"github.com/binlogsql/binlogsql/internal/vector"
)

// Store holds blocks of rows, which the budget moves to the store's file as it needs room. An
// operator that keeps its rows here therefore has no code of its own for spilling. It is safe for
// concurrent use.
type Store struct {
	holding budget.Holding

	mu sync.Mutex
	// inMemory has the blocks that the budget counts, the oldest first.
	inMemory list.List
	file     *File
	fileSize int64
	closed   bool
}

// Block is one batch of rows, encoded. It never changes.
type Block struct {
	store *Store
	// Rows is the number of rows.
	Rows int
	size int

	// The store's lock guards the rest. Once a block is in the file, bytes is nil. While it is being written, it
	// still has its bytes, but no place in inMemory.
	bytes  []byte
	place  *list.Element
	offset int64
}

// NewStore returns an empty store on the account of ctx. Close it.
func NewStore(ctx context.Context) *Store {
	s := new(Store)
	s.holding = budget.Hold(ctx, s)
	return s
}

// Add keeps a copy of an encoded batch.
func (s *Store) Add(encoded []byte, rows int) (*Block, error) {
	b := &Block{store: s, Rows: rows, size: len(encoded), bytes: bytes.Clone(encoded)}
	s.mu.Lock()
	b.count()
	s.mu.Unlock()
	return b, s.holding.MakeRoom()
}

// Spill writes out the oldest blocks.
func (s *Store) Spill(atLeast int64) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	for atLeast > 0 && s.inMemory.Len() > 0 {
		if s.file == nil {
			file, err := Create()
			if err != nil {
				return err
			}
			s.file = file
		}
		b := s.inMemory.Front().Value.(*Block)
		if err := s.write(b); err != nil {
			return err
		}
		atLeast -= int64(b.size)
	}
	return nil
}

// write lets the store's lock go meanwhile. If it fails, the block stays in memory.
func (s *Store) write(b *Block) error {
	encoded, file, offset := b.bytes, s.file, s.fileSize
	s.fileSize += int64(b.size)
	b.uncount()
	s.mu.Unlock()
	err := file.Write(encoded, offset)
	s.mu.Lock()
	switch {
	case s.closed || b.bytes == nil:
		return nil
	case err != nil:
		b.count()
		return err
	}
	b.bytes, b.offset = nil, offset
	return nil
}

func (b *Block) count() {
	b.place = b.store.inMemory.PushBack(b)
	b.store.holding.Change(int64(cap(b.bytes)))
}

func (b *Block) uncount() {
	if b.place != nil {
		b.store.inMemory.Remove(b.place)
		b.place = nil
		b.store.holding.Change(-int64(cap(b.bytes)))
	}
}

// Size is the number of bytes in the block.
func (b *Block) Size() int { return b.size }

// Free gives back the memory of a block that will not be read again.
func (b *Block) Free() {
	b.store.mu.Lock()
	defer b.store.mu.Unlock()
	b.uncount()
	b.bytes = nil
}

// Close frees all blocks, and removes the file.
func (s *Store) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for s.inMemory.Len() > 0 {
		b := s.inMemory.Front().Value.(*Block)
		b.uncount()
		b.bytes = nil
	}
	if s.file != nil {
		s.file.Close()
	}
	s.closed = true
}

// Writer makes blocks, for one goroutine.
type Writer struct {
	Store   *Store
	encoder vector.Encoder
	encoded []byte
}

// blockBytes keeps blocks of long values small, since a merge holds one of each run.
const blockBytes = 96 << 10

// Write stores some rows of the columns, in the order given, and appends their blocks to dst.
func (w *Writer) Write(dst []*Block, columns []*vector.Vector, rows []int32) ([]*Block, error) {
	for len(rows) > 0 {
		n := vector.Fitting(columns, rows, blockBytes)
		w.encoded = w.encoder.Append(w.encoded[:0], columns, rows[:n])
		b, err := w.Store.Add(w.encoded, n)
		if err != nil {
			return dst, err
		}
		dst, rows = append(dst, b), rows[n:]
	}
	return dst, nil
}

// Reader reads blocks, for one goroutine. The zero Reader is ready, and must not be copied after use.
type Reader struct {
	vector.Decoder
	buffer []byte
}

// Read returns a block's rows, which last until the next call.
func (r *Reader) Read(b *Block) (*vector.Batch, error) {
	encoded, err := r.Bytes(b)
	if err != nil {
		return nil, err
	}
	return r.Decode(encoded), nil
}

// Bytes returns a block as it was added, for a caller with a format of its own. The bytes last
// until the next call, and must not be changed.
func (r *Reader) Bytes(b *Block) ([]byte, error) {
	b.store.mu.Lock()
	encoded, file, offset := b.bytes, b.store.file, b.offset
	b.store.mu.Unlock()
	if encoded != nil {
		return encoded, nil
	}
	r.buffer = slices.Grow(r.buffer[:0], b.size)[:b.size]
	return r.buffer, file.Read(r.buffer, offset)
}
