package session

import (
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/go-mysql-org/go-mysql/mysql"

	"github.com/binlogsql/binlogsql/internal/budget"
	"github.com/binlogsql/binlogsql/internal/jsontext"
)

// holdOverhead stands for the bookkeeping around anything that is held.
const holdOverhead = 512

// Hold counts memory that is kept for this session against the engine's limit,
// until release is called or the session ends.
func (s *Session) Hold(bytes int) (release func(), err error) { return s.state.hold(int64(bytes)) }

func (s *state) hold(bytes int64) (release func(), err error) {
	bytes += holdOverhead
	if err := budget.Charge(s.kept, bytes); err != nil {
		return nil, &Error{Code: mysql.ER_OUT_OF_RESOURCES, Err: err}
	}
	return func() { _ = budget.Charge(s.kept, -bytes) }, nil
}

// makeRoom charges for writing out the widest row so far. That can take far more
// than the row does, since many of its columns may share one long value.
func (st *statement) makeRoom(row sql.Row) error {
	size := 0
	for _, value := range row {
		switch value := value.(type) {
		case string:
			size += len(value)
		case []byte:
			size += len(value)
		case jsontext.Document:
			size += len(value)
		}
	}
	for size > blockSize {
		charged := st.widest.Load()
		if int64(size) <= charged {
			break
		}
		if st.widest.CompareAndSwap(charged, int64(size)) {
			return budget.Charge(st.ctx, int64(size)-charged)
		}
	}
	return nil
}
