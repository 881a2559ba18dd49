package session

import (
	"context"
	"sync"

	"github.com/go-mysql-org/go-mysql/mysql"

	"github.com/binlogsql/binlogsql/engine/internal/exec"
	"github.com/binlogsql/binlogsql/internal/budget"
	"github.com/binlogsql/binlogsql/internal/vector"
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

// wideRow is the size from which a row is counted before it is written out.
const wideRow = 4 << 20

// withRoom makes a format fail for a row that would not fit the budget once it is written out. That can
// take far more than the row does, since many of its columns may share one long value.
func withRoom(ctx context.Context, format exec.Format) exec.Format {
	var room budget.Reservation
	return func(dst []byte, columns []*vector.Vector, rows []int32) ([]byte, int, error) {
		// From then on the executor counts the chunk.
		defer room.Release()
		if err := room.Resize(ctx, widestRow(columns, rows)); err != nil {
			return dst, 0, err
		}
		return format(dst, columns, rows)
	}
}

// widestRow bounds the length of the text in any of the rows. It is 0 if none can be wide.
func widestRow(columns []*vector.Vector, rows []int32) (widest int64) {
	most := 0
	for _, v := range columns {
		most += len(v.Data)
	}
	if most < wideRow {
		return 0
	}
	for _, v := range columns {
		if !v.Textual || len(v.Data) < wideRow/len(columns) {
			continue
		}
		longest := 0
		for _, row := range rows {
			if !v.IsNull(row) {
				longest = max(longest, len(v.Bytes(v.Words[row])))
			}
		}
		widest += int64(longest)
	}
	return widest
}
