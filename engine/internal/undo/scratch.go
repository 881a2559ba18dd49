package undo

import (
	"fmt"
	"os"
	"slices"
)

// scratch is bytes that start as zeros. They are in memory up to a limit, and
// past it in a private temporary file. Reads may be concurrent.
type scratch struct {
	limit  int64
	size   int64
	memory []byte
	file   *os.File
}

// grow lengthens the scratch by n bytes.
func (s *scratch) grow(n int64) (err error) {
	if s.size += n; s.size <= s.limit {
		s.memory = slices.Grow(s.memory, int(n))[:s.size]
		return nil
	}
	if s.file == nil {
		if s.file, err = os.CreateTemp("", "binlogsql-undo"); err != nil {
			return scratchError(err)
		}
		// Where an open file can be removed, nothing is left even by a kill.
		_ = os.Remove(s.file.Name())
		if err := s.write(s.memory, 0); err != nil {
			return err
		}
		s.memory = nil
	}
	return scratchError(s.file.Truncate(s.size))
}

func (s *scratch) append(p []byte) error {
	end := s.size
	if err := s.grow(int64(len(p))); err != nil {
		return err
	}
	return s.write(p, end)
}

func (s *scratch) write(p []byte, at int64) error {
	if s.file == nil {
		copy(s.memory[at:], p)
		return nil
	}
	_, err := s.file.WriteAt(p, at)
	return scratchError(err)
}

func (s *scratch) read(p []byte, at int64) error {
	if s.file == nil {
		copy(p, s.memory[at:])
		return nil
	}
	_, err := s.file.ReadAt(p, at)
	return scratchError(err)
}

// clear empties the scratch, and removes its file.
func (s *scratch) clear() {
	if s.file != nil {
		_ = s.file.Close() // Its contents are no longer wanted.
		_ = os.Remove(s.file.Name())
	}
	*s = scratch{limit: s.limit}
}

func scratchError(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("a large undo needs temporary files: %w: point TMPDIR at a folder with room", err)
}
