package undo

import (
	"context"

	"github.com/binlogsql/binlogsql/internal/budget"
	"github.com/binlogsql/binlogsql/internal/spill"
)

const (
	slotSize = 24
	// A page is long enough for most probes of one look-up, and short enough to be cheap to encrypt.
	pageSlots = 32
	pageSize  = pageSlots * slotSize
)

// slots is the array of a hash table, which starts as zeros. It is in memory, or in a temporary
// file of which one page is.
type slots struct {
	// memory has the slots from first on. changed tells that the file lacks a change to them.
	memory      []byte
	first       uint64
	changed     bool
	reservation budget.Reservation
	file        *spill.File
}

// allocate makes whole pages. It takes memory only up to a limit, and only if the budget has it to spare.
func (s *slots) allocate(ctx context.Context, count uint64, limit int64) (err error) {
	size := int64(count * slotSize)
	if size <= limit && s.reservation.TryResize(ctx, size) {
		s.memory = make([]byte, size)
		return nil
	}
	s.memory = make([]byte, pageSize)
	if s.file, err = spill.Create(); err != nil {
		return err
	}
	// The file is encrypted, so what was never written does not read as zeros.
	zeros := make([]byte, min(size, 256<<10))
	for at := int64(0); at < size; at += int64(len(zeros)) {
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := s.file.Write(zeros, at); err != nil {
			return err
		}
	}
	return nil
}

// slot returns a slot's bytes, which last until the next call. Whoever writes to them sets changed.
func (s *slots) slot(i uint64) ([]byte, error) {
	if first := i - i%pageSlots; s.file != nil && first != s.first {
		if s.changed {
			if err := s.file.Write(s.memory, int64(s.first*slotSize)); err != nil {
				return nil, err
			}
		}
		s.first, s.changed = first, false
		if err := s.file.Read(s.memory, int64(first*slotSize)); err != nil {
			return nil, err
		}
	}
	return s.memory[(i-s.first)*slotSize:][:slotSize], nil
}

func (s *slots) close() {
	if s.file != nil {
		s.file.Close()
	}
	s.reservation.Release()
}
