package undo

import (
	"context"

	"github.com/binlogsql/binlogsql/internal/budget"
	"github.com/binlogsql/binlogsql/internal/spill"
)

// slots is the bytes of a hash table, which start as zeros. They are in memory or in a temporary file.
type slots struct {
	memory      []byte
	reservation budget.Reservation
	file        *spill.File
}

// allocate takes memory only up to a limit, and only if the budget has it to spare.
func (s *slots) allocate(ctx context.Context, size, limit int64) (err error) {
	if size <= limit && s.reservation.TryResize(ctx, size) {
		s.memory = make([]byte, size)
		return nil
	}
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

func (s *slots) write(p []byte, at int64) error {
	if s.file != nil {
		return s.file.Write(p, at)
	}
	copy(s.memory[at:], p)
	return nil
}

func (s *slots) read(p []byte, at int64) error {
	if s.file != nil {
		return s.file.Read(p, at)
	}
	copy(p, s.memory[at:])
	return nil
}

func (s *slots) close() {
	if s.file != nil {
		s.file.Close()
	}
	s.reservation.Release()
}
