package attach

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/binlogsql/binlogsql/internal/budget"
)

// meter reserves the memory that reading one file takes, before it is taken. A small file can ask
// for a great deal, so each reader estimates from the contents and not from the file's size.
// It is safe for concurrent use, and a scratch is not.
type meter struct {
	ctx context.Context

	mu          sync.Mutex
	reservation budget.Reservation
	size        int64
	// err is the first refusal. It is kept because libraries reword the errors of what they read from.
	err error
}

// take also notices the end of the context.
func (m *meter) take(bytes int) error {
	const step = 32 << 10
	m.mu.Lock()
	defer m.mu.Unlock()
	before := m.size
	if m.size += int64(bytes); m.err != nil || m.size/step == before/step {
		return m.err
	}
	if m.err = m.ctx.Err(); m.err != nil {
		return m.err
	}
	m.err = m.reservation.Resize(m.ctx, m.size)
	if exceeded, ok := errors.AsType[*budget.ExceededError](m.err); ok {
		m.err = fmt.Errorf("reading it needs more memory than the limit of %.1f MiB; raise --max-memory", float64(exceeded.Limit)/(1<<20))
	}
	return m.err
}

// giveBack is for memory that has become garbage.
func (m *meter) giveBack(bytes int) {
	_ = m.take(-bytes) // Shrinking cannot fail, and any earlier error is kept.
}

// scratch is memory that is used again and again, so that only its greatest size counts.
type scratch struct {
	meter      *meter
	size, peak int
}

func (s *scratch) resize(size int) error {
	if s.size = size; size <= s.peak {
		return nil
	}
	more := size - s.peak
	s.peak = size
	return s.meter.take(more)
}

func (s *scratch) grow(bytes int) error { return s.resize(s.size + bytes) }

// reset starts the next use.
func (s *scratch) reset() { s.size = 0 }

// release ends the last use.
func (s *scratch) release() {
	s.meter.giveBack(s.peak)
	s.size, s.peak = 0, 0
}

// reader grows the scratch by the weight of each part of content, before a decoder gets that part.
func (s *scratch) reader(content io.Reader, weigh func([]byte) int) io.Reader {
	return weighed{content, weigh, s}
}

type weighed struct {
	content io.Reader
	weigh   func([]byte) int
	memory  *scratch
}

func (w weighed) Read(p []byte) (int, error) {
	const longestRead = 16 << 10 // A decoder's reading ahead counts towards the row at hand.
	n, err := w.content.Read(p[:min(len(p), longestRead)])
	if err := w.memory.grow(w.weigh(p[:n])); err != nil {
		return 0, err
	}
	return n, err
}
