package session

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/dolthub/go-mysql-server/sql"
)

// Client tells who is behind a session. The zero value is a Go caller.
type Client struct {
	// ID is what CONNECTION_ID() returns and KILL takes. Zero draws a new one.
	ID            uint32
	User, Address string
	// HangUp closes the connection, for KILL CONNECTION.
	HangUp func()
}

// Session keeps variables, views, temporary tables and prepared statements from
// one statement to the next. It runs one statement at a time.
type Session struct {
	host   *Host
	client Client
	state  *state

	// toRun is what is left of the init file, under starting. isTrial marks the session that only checks that file.
	starting sync.Mutex
	toRun    []initStatement
	isTrial  bool

	mu      sync.Mutex
	current *statement
	process sql.Process
	closed  bool
}

// Session makes a session for a user's statements, which starts with the init file. The caller must close it.
func (h *Host) Session(client Client) *Session {
	s := h.plainSession(client)
	s.toRun = h.init.statements
	return s
}

// plainSession is for our own statements, whose meaning the init file must not change.
func (h *Host) plainSession(client Client) *Session {
	h.mu.Lock()
	defer h.mu.Unlock()
	if client.ID == 0 {
		h.lastID++
		client.ID = h.lastID
	}
	s := &Session{host: h, client: client, state: newState(h, client)}
	s.setCurrent(nil)
	h.sessions[s] = struct{}{}
	return s
}

// Query runs one statement of our own, in a session that has not run the init file and that ends with the rows.
func (h *Host) Query(ctx context.Context, text string, args ...any) (*Rows, error) {
	return h.plainSession(Client{}).LastQuery(ctx, text, args...)
}

// LastQuery is Query, after whose rows the session is closed.
func (s *Session) LastQuery(ctx context.Context, text string, args ...any) (*Rows, error) {
	defer s.retire()
	return s.Query(ctx, text, args...)
}

// Query runs one statement, with args in place of its ? marks. An argument is
// nil, a bool, a number, a string, a []byte, a time.Time or a driver.Valuer.
// The rows must be read to the end, or closed, before the next statement.
// Cancelling ctx stops the work and closes them.
func (s *Session) Query(ctx context.Context, text string, args ...any) (*Rows, error) {
	return s.run(ctx, text, func(st *statement) (result, error) {
		constants, err := st.constantsOf(args)
		if err != nil {
			return result{}, err
		}
		return st.execute(text, constants)
	})
}

// QueryFirst runs the first of several statements that semicolons separate, and
// returns the text after it: "" after the last.
func (s *Session) QueryFirst(ctx context.Context, script string) (rows *Rows, rest string, err error) {
	rows, err = s.run(ctx, script, func(st *statement) (result, error) {
		first, err := st.parse(script, true)
		if err != nil {
			return result{}, err
		}
		rest = first.Rest
		return st.dispatch(first, nil)
	})
	return rows, rest, err
}

// Exec runs one statement and discards its rows.
func (s *Session) Exec(ctx context.Context, text string, args ...any) error {
	rows, err := s.Query(ctx, text, args...)
	if err != nil {
		return err
	}
	for _, batch := rows.NextBatch(); len(batch) > 0; {
		_, batch = rows.NextBatch()
	}
	return rows.Err()
}

// Database is the session's current database.
func (s *Session) Database() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.process.Database
}

// Peers counts the sessions that SHOW PROCESSLIST lists.
func (s *Session) Peers() int { return len(s.host.peers(s)) }

// Close stops the running statement, if any, and drops all that the session kept.
func (s *Session) Close() {
	s.interrupt(context.Canceled)
	s.retire()
}

// retire refuses further statements, and frees the session once it is idle.
func (s *Session) retire() {
	s.mu.Lock()
	s.closed = true
	idle := s.current == nil
	s.mu.Unlock()
	if idle {
		s.free()
	}
}

func (s *Session) free() {
	s.host.mu.Lock()
	_, live := s.host.sessions[s]
	delete(s.host.sessions, s)
	s.host.mu.Unlock()
	if live {
		s.state.free()
	}
}

func (s *Session) interrupt(cause error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.current != nil {
		s.current.cancel(cause)
	}
}

// claim makes st the running statement. It waits for one that was stopped, and refuses if another is running.
func (s *Session) claim(st *statement) error {
	s.mu.Lock()
	previous := s.current
	s.mu.Unlock()
	if previous != nil && previous.ctx.Err() != nil {
		select {
		case <-previous.ended: // It was stopped, and is ending on another goroutine.
		case <-st.running.Done():
			return st.failure(st.running.Err())
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case s.closed:
		return errors.New("the session is closed")
	case s.current != nil:
		return errors.New("the session is busy: close the rows of its last query first")
	}
	s.setCurrent(st)
	return nil
}

// release undoes claim.
func (s *Session) release() {
	s.mu.Lock()
	s.setCurrent(nil)
	closed := s.closed
	s.mu.Unlock()
	if closed {
		s.free()
	}
}

func (s *Session) setCurrent(st *statement) {
	s.current = st
	s.process = sql.Process{
		Connection: s.client.ID, User: s.client.User, Host: s.client.Address,
		Database: s.state.GetCurrentDatabase(), Command: sql.ProcessCommandSleep, StartedAt: time.Now(),
	}
	if st != nil {
		s.process.Command, s.process.Query = sql.ProcessCommandQuery, st.text
	}
}
