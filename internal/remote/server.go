package remote

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/binlogsql/binlogsql/internal/cache"
	"github.com/binlogsql/binlogsql/internal/logfile"
)

// Server is a source of logs. It is safe for concurrent use: no listing or transfer waits for another.
type Server struct {
	login Login
	cache *cache.Cache
	// encrypts is set, for good, once the server is seen to encrypt a log. From then on nothing of its is stored in clear.
	encrypts atomic.Bool
	parked   parkedDumps

	// mu guards the rest. It is never held while the server is asked.
	mu         sync.Mutex
	generation *generation
	// definitions are the latest, and definitionsKey is their key in the cache.
	definitions    definitions
	definitionsKey string
}

// Listing is a server's logs and tables at one moment.
type Listing struct {
	Logs []Log
	// Definitions is dump text, as it is where the logs end.
	Definitions string
	// Advice says what would give definitions that are missing.
	Advice   string
	Warnings []string
}

// Log is one of a server's logs. Its bytes are fetched when they are read.
type Log struct {
	Name  string
	Bytes logfile.Log
}

// Open checks that the login works and may list the logs.
func Open(ctx context.Context, login Login, c *cache.Cache) (*Server, error) {
	s := &Server{login: login, cache: c}
	conn, err := connect(ctx, login)
	if err == nil {
		_, err = conn.list()
		conn.quit()
	}
	if err != nil {
		return nil, s.explain(ctx, err)
	}
	return s, nil
}

// Close ends the connections that were kept for a next transfer, and tells the next process what has been fetched.
func (s *Server) Close() {
	s.parked.closeAll()
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.generation != nil {
		s.generation.save(0)
	}
}

// List logs in, lists the logs, and checks that what the cache has of them is still the server's.
func (s *Server) List(ctx context.Context) (result Listing, _ error) {
	again := false
	err := logfile.Retry(ctx, func() (err error) {
		result, err = s.list(ctx)
		err, again = mayBeRestarting(err, again), true
		return err
	})
	if err != nil {
		return Listing{}, s.explain(ctx, err)
	}
	return result, nil
}

// mayBeRestarting makes a server that does not answer worth another attempt, if it did answer a moment ago.
func mayBeRestarting(err error, answeredBefore bool) error {
	if answeredBefore && Unreachable(err) && !errors.Is(err, logfile.ErrDropped) {
		return fmt.Errorf("%w (%w)", logfile.ErrDropped, err)
	}
	return err
}

func (s *Server) explain(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return fmt.Errorf("%s: %w", s.login, err)
}

func (s *Server) list(ctx context.Context) (Listing, error) {
	conn, err := connect(ctx, s.login)
	if err != nil {
		return Listing{}, err
	}
	g, l, err := s.listInGeneration(conn)
	if err != nil {
		return Listing{}, err
	}
	d, l, err := s.withDefinitions(ctx, g, l)
	if err != nil {
		return Listing{}, err
	}
	s.noteEncryption(l.encrypted)
	g.take(&l)
	result := Listing{Definitions: d.Text, Advice: d.Advice}
	for _, log := range l.logs {
		result.Logs = append(result.Logs, Log{log.name, &serverLog{s, g, &l, log}})
	}
	for _, name := range l.missing {
		result.Warnings = append(result.Warnings, fmt.Sprintf("%s: %s is in the server's index, but empty or gone from its disk: its changes are left out", s.login, name))
	}
	return result, nil
}

// noteEncryption also removes the definitions that were stored before the server began to encrypt.
func (s *Server) noteEncryption(seen bool) {
	if seen && !s.encrypts.Swap(true) {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.cache.Delete(s.definitionsKey)
	}
}

// connectAgain makes another connection to the server that gave a listing.
func (s *Server) connectAgain(ctx context.Context, listed session) (*connection, error) {
	conn, err := connect(ctx, s.login)
	if err != nil {
		return nil, mayBeRestarting(err, true)
	}
	again, err := conn.describe()
	if err == nil && again.identity != listed.identity {
		err = logfile.GoneError("another server now answers at this address")
	}
	if err != nil {
		conn.close()
		return nil, err
	}
	return conn, nil
}

func (s *Server) dumpAt(ctx context.Context, l *listing, at place) (*dump, error) {
	conn, err := s.connectAgain(ctx, l.session)
	if err != nil {
		return nil, err
	}
	return startDump(conn, l.session, at)
}

// Login is the one that it was opened with.
func (s *Server) Login() *Login { return new(s.login) }
