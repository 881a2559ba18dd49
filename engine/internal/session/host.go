// Package session runs statements. It keeps what belongs to one connection
// (variables, views, temporary tables, prepared statements), refuses whatever
// would reach beyond it, and hands results out as Rows.
//
// A statement takes one path, from a MySQL client and from Go alike: parse,
// guard, resolve, plan, build. The root iterator reaches Rows unwrapped.
package session

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/analyzer"
	"github.com/dolthub/go-mysql-server/sql/plan"
	"github.com/go-mysql-org/go-mysql/mysql"

	"github.com/binlogsql/binlogsql/internal/budget"
)

// Version is the server version that clients are told. Drivers choose their
// statements by the number.
const Version = "8.4.0-binlogsql"

// Config is what all sessions share.
type Config struct {
	// Analyzer comes from NewAnalyzer.
	Analyzer *analyzer.Analyzer
	// Begin starts a statement on the logs. Its function lists the warnings so far.
	Begin func(context.Context) (context.Context, func() []string)
	// Narrow, if set, is the planner's: it lets a table see a condition on it.
	Narrow func(*sql.Context, *plan.ResolvedTable, sql.Expression) (sql.Node, error)
	// Explain, if set, turns a plan into the one that EXPLAIN shows.
	Explain func(*sql.Context, sql.Node) (sql.Node, error)
	// Budget bounds what statements and sessions hold.
	Budget *budget.Budget
	// Database and TimeZone are those of a new session.
	Database, TimeZone string
	// Strict makes a statement that ends with a warning fail.
	Strict bool
}

// Host starts sessions and knows the live ones. It is safe for concurrent use.
type Host struct {
	config Config
	ctx    context.Context
	stop   context.CancelCauseFunc

	mu       sync.Mutex
	sessions map[*Session]struct{}
	lastID   uint32
	running  sync.WaitGroup // statements; grows only under mu, before ctx ends
}

// NewHost returns a host with no sessions.
func NewHost(config Config) *Host {
	ctx, stop := context.WithCancelCause(context.Background())
	return &Host{config: config, ctx: ctx, stop: stop, sessions: map[*Session]struct{}{}}
}

// Context ends when the host is closed.
func (h *Host) Context() context.Context { return h.ctx }

// Close stops every running statement, waits for them, and refuses new ones.
func (h *Host) Close() {
	h.mu.Lock()
	h.stop(newError(mysql.ER_SERVER_SHUTDOWN, "binlogsql is shutting down"))
	h.mu.Unlock()
	h.running.Wait()
}

// admit counts a statement as running, unless the host is closed.
func (h *Host) admit() error {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.ctx.Err() != nil {
		return context.Cause(h.ctx)
	}
	h.running.Add(1)
	return nil
}

// peers lists by id the sessions that s may see and kill: those of its user.
// A program that embeds the server keeps its own queries out of clients' reach.
func (h *Host) peers(s *Session) []*Session {
	h.mu.Lock()
	defer h.mu.Unlock()
	var peers []*Session
	for other := range h.sessions {
		if other.client.User == s.client.User {
			peers = append(peers, other)
		}
	}
	slices.SortFunc(peers, func(a, b *Session) int { return cmp.Compare(a.client.ID, b.client.ID) })
	return peers
}

var errKilled = errors.New("the query was stopped by KILL")

// kill stops the statement of one of s's peers, and with connection hangs up on it too.
func (h *Host) kill(s *Session, id uint32, connection bool) error {
	for _, peer := range h.peers(s) {
		if peer.client.ID != id {
			continue
		}
		peer.interrupt(&Error{Code: mysql.ER_QUERY_INTERRUPTED, Err: errKilled})
		if connection && peer.client.HangUp != nil {
			peer.client.HangUp()
		}
		return nil
	}
	return newError(mysql.ER_NO_SUCH_THREAD, "no connection has the id %d; SHOW PROCESSLIST lists them", id)
}

// processList is the source of SHOW PROCESSLIST for one session.
type processList struct {
	sql.EmptyProcessList
	viewer *Session
}

func (l processList) Processes() []sql.Process {
	var processes []sql.Process
	for _, peer := range l.viewer.host.peers(l.viewer) {
		peer.mu.Lock()
		processes = append(processes, peer.process)
		peer.mu.Unlock()
	}
	return processes
}
