package session

import (
	"github.com/go-mysql-org/go-mysql/mysql"

	"github.com/binlogsql/binlogsql/engine/budget"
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
