// Package session runs statements. It keeps what belongs to one connection
// (variables, views, temporary tables, prepared statements), refuses whatever
// would reach beyond it, and hands results out as Rows.
//
// A query takes one path, from a MySQL client and from Go alike: package frontend parses and lowers
// it, planner arranges it, and exec runs it.
package session

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/analyzer"
	"github.com/go-mysql-org/go-mysql/mysql"

	"github.com/binlogsql/binlogsql/engine/internal/expr"
	"github.com/binlogsql/binlogsql/internal/budget"
	"github.com/binlogsql/binlogsql/internal/scan"
	"github.com/binlogsql/binlogsql/internal/schema"
)

// Version is the server version that clients are told. Drivers choose their
// statements by the number.
const Version = "8.4.0-binlogsql"

// Config is what all sessions share.
type Config struct {
	// Catalog has the databases, whose tables package bridge turns into the executor's.
	Catalog sql.DatabaseProvider
	// TableFunctions are by lower-case name. Their arguments are constants.
	TableFunctions map[string]TableFunction
	// AsOf makes the table that AS OF stands for.
	AsOf func(env *expr.Env, name schema.Name, bound string, partitions []string) (scan.Table, error)
	// Begin starts a statement on the logs. Its function lists the warnings so far.
	Begin func(context.Context) (context.Context, func() []string)
	// Threads is how many workers a query may have.
	Threads int
	// Budget bounds what statements and sessions hold.
	Budget *budget.Budget
	// Database and TimeZone are those of a new session.
	Database, TimeZone string
	// Strict makes a statement that ends with a warning fail.
	Strict bool
}

// TableFunction makes the table that a call in FROM stands for.
type TableFunction func(env *expr.Env, args []*expr.Expr) (scan.Table, error)

// Host starts sessions and knows the live ones. It is safe for concurrent use.
type Host struct {
	config Config
	ctx    context.Context
	stop   context.CancelCauseFunc
	// analyzer is made for the first statement that go-mysql-server answers.
	analyzer func() *analyzer.Analyzer
	// admission is made for the first client's query, since finding the default memory limit takes time.
	admission func() *admission

	init initFile

	mu       sync.Mutex
	sessions map[*Session]struct{}
	// works has the cancel function of each running Work. Close calls them before it refuses statements.
	works   map[*context.CancelCauseFunc]bool
	lastID  uint32
	running sync.WaitGroup // statements; grows only under mu, before ctx ends
}

// NewHost returns a host with no sessions.
func NewHost(config Config) *Host {
	setUpProcess()
	h := &Host{config: config, sessions: map[*Session]struct{}{}, works: map[*context.CancelCauseFunc]bool{}}
	h.ctx, h.stop = context.WithCancelCause(context.Background())
	h.analyzer = sync.OnceValue(func() *analyzer.Analyzer { return newAnalyzer(config.Catalog) })
	h.admission = sync.OnceValue(func() *admission { return newAdmission(config.Budget.Limit()) })
	return h
}

// Budget is the memory that all its work shares.
func (h *Host) Budget() *budget.Budget { return h.config.Budget }

// Work admits work that is no statement, such as an export. Its context has an account of the budget,
// and ends when the host is closed. Close waits for done to be called.
func (h *Host) Work(ctx context.Context) (_ context.Context, done func(), _ error) {
	ctx, cancel := context.WithCancelCause(ctx)
	h.mu.Lock()
	h.works[&cancel] = true
	h.mu.Unlock()
	forget := func() {
		h.mu.Lock()
		delete(h.works, &cancel)
		h.mu.Unlock()
		cancel(nil)
	}
	if err := h.countRunning(); err != nil {
		forget()
		return nil, nil, err
	}
	ctx, release := h.config.Budget.Begin(ctx)
	return ctx, func() {
		forget()
		release()
		h.running.Done()
	}, nil
}

// Context ends when the host is closed.
func (h *Host) Context() context.Context { return h.ctx }

// Close stops every running statement, waits for them, and refuses new ones.
func (h *Host) Close() {
	h.mu.Lock()
	cause := newError(mysql.ER_SERVER_SHUTDOWN, "binlogsql is shutting down")
	for cancel := range h.works {
		(*cancel)(cause)
	}
	h.stop(cause)
	h.mu.Unlock()
	h.running.Wait()
}

// countRunning adds to the work that Close waits for, unless the host is closed.
func (h *Host) countRunning() error {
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
func (h *Host) kill(s *Session, id int64, connection bool) error {
	for _, peer := range h.peers(s) {
		if int64(peer.client.ID) != id {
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
