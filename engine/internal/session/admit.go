package session

import (
	"errors"
	"sync/atomic"

	"github.com/go-mysql-org/go-mysql/mysql"
)

// A query holds a few megabytes of buffers until its client has read the last row. They cannot be spilled,
// and the budget refuses no query so little. So only as many clients' queries run at once as the limit
// has room for. The others wait, and meanwhile a client that has stopped reading loses its query.
const (
	bytesPerPlace = 3 << 20
	fewestPlaces  = 16
	mostPlaces    = 1 << 16
)

// admission hands out the places for clients' queries.
type admission struct {
	taken   chan struct{}
	waiting atomic.Int64
}

func newAdmission(memoryLimit int64) *admission {
	return &admission{taken: make(chan struct{}, min(max(memoryLimit/bytesPerPlace, fewestPlaces), mostPlaces))}
}

// takePlace waits until a client's query may run. One that reads none of the user's tables need not, so
// that a client can always connect and look for what to kill.
func (st *statement) takePlace() error {
	if st.session.client.HangUp == nil || !st.readsTables {
		return nil
	}
	a := st.session.host.admission()
	select {
	case a.taken <- struct{}{}:
	default:
		a.waiting.Add(1)
		defer a.waiting.Add(-1)
		select {
		case a.taken <- struct{}{}:
		case <-st.running.Done():
			return st.running.Err()
		}
	}
	st.hasPlace = true
	return nil
}

func (st *statement) givePlaceBack() {
	if st.hasPlace {
		<-st.session.host.admission().taken
	}
}

var errStalled = errors.New("the query was stopped, since its client had stopped reading the result while the server was short of memory: " +
	"read results without pausing, or raise --max-memory")

// Stalled tells the session that its client has stopped reading a result. If memory is short, the statement fails.
func (s *Session) Stalled() {
	if s.host.admission().waiting.Load() > 0 || s.host.config.Budget.Overdrawn() {
		s.interrupt(&Error{Code: mysql.ER_OUT_OF_RESOURCES, Err: errStalled})
	}
}
