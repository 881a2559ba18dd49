package session

import (
	"context"
	"sync"

	"github.com/go-mysql-org/go-mysql/mysql"

	"github.com/binlogsql/binlogsql/internal/budget"
)

// holdOverhead stands for the bookkeeping around anything that is held.
const holdOverhead = 512

// holdings counts what a session keeps between statements, other than rows.
type holdings struct {
	mu          sync.Mutex
	bytes       int64
	reservation budget.Reservation
}

// Hold counts memory that is kept for this session against the engine's limit,
// until release is called or the session ends.
func (s *Session) Hold(bytes int) (release func(), err error) { return s.state.hold(bytes) }

func (s *state) hold(bytes int) (release func(), err error) {
	size := int64(bytes) + holdOverhead
	if err := s.held.change(s.kept, size); err != nil {
		return nil, &Error{Code: mysql.ER_OUT_OF_RESOURCES, Err: err}
	}
	return func() { _ = s.held.change(s.kept, -size) }, nil // Shrinking cannot fail.
}

func (h *holdings) change(ctx context.Context, bytes int64) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	if err := h.reservation.Resize(ctx, h.bytes+bytes); err != nil {
		return err
	}
	h.bytes += bytes
	return nil
}
