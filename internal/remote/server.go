package remote

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	"github.com/binlogsql/binlogsql/internal/cache"
)

const (
	// maxAttempts in a row may get nothing, with a pause that doubles between them.
	maxAttempts       = 6
	defaultFirstPause = 50 * time.Millisecond
	// maxRounds is how often definitions are read while DDL keeps overtaking them.
	maxRounds = 4
	// defaultLookAhead is how many bytes past a window are fetched for their DDL alone.
	defaultLookAhead = 256 << 20
)

// Server is a server whose logs are kept in the cache. It is safe for concurrent
// use, and holds no connection between fetches.
type Server struct {
	login      Login
	lookAhead  int64
	firstPause time.Duration

	turn  chan struct{} // Guards store and definitions.
	store store
	// definitions saves decoding the cache's blob, which is under definitionsKey, at each fetch.
	definitions    definitions
	definitionsKey string
}

// Snapshot is a run of a server's logs, and its tables.
type Snapshot struct {
	Logs []Log
	// Definitions is dump text. It is empty unless Logs reach it, with no DDL in between.
	Definitions string
	// Advice says what would give definitions that are missing.
	Advice   string
	Warnings []string
	// Seal opens the Logs. It is nil unless the server encrypts them.
	Seal *cache.Seal
}

// Log is the copy of one log. Later fetches append to it.
type Log struct {
	Name, Path string
	Info       fs.FileInfo
}

// Open checks that the login works and may list the logs.
func Open(ctx context.Context, login Login, c *cache.Cache) (*Server, error) {
	s := &Server{login: login, store: store{cache: c}, lookAhead: defaultLookAhead, firstPause: defaultFirstPause, turn: make(chan struct{}, 1)}
	conn, err := connect(ctx, login)
	if err == nil {
		if _, err = conn.list(); err == nil {
			_ = conn.Quit()
		}
		conn.close()
	}
	if err != nil {
		return nil, s.explain(ctx, err)
	}
	return s, nil
}

// Fetch logs in and brings the logs that a window needs up to date. It gives
// them whole, as the server listed them during the call, or fails.
func (s *Server) Fetch(ctx context.Context, w Window) (Snapshot, error) {
	select {
	case s.turn <- struct{}{}:
		defer func() { <-s.turn }()
	case <-ctx.Done():
		return Snapshot{}, ctx.Err()
	}
	unlock, err := s.store.cache.Lock(ctx, "server "+s.login.Address)
	if err != nil {
		return Snapshot{}, s.explain(ctx, err)
	}
	defer unlock()
	resuming := false
	for failures, rounds := 0, 1; ; {
		result, err := s.attempt(ctx, w)
		switch {
		case err == nil && result.overtaken && rounds < maxRounds:
			rounds++
			continue
		case err == nil:
			return result.Snapshot, nil
		case errors.Is(err, errEncrypted):
			continue
		case result.fetched > 0 && errors.Is(err, errDropped):
			failures = 0
		}
		// Once a transfer has broken, a server that does not answer may be restarting.
		passing := errors.Is(err, errDropped) || errors.Is(err, errPurged) || errors.Is(err, errStale) || errors.Is(err, fs.ErrNotExist)
		if failures++; failures == maxAttempts || !passing && (!resuming || result.loggedIn) {
			return Snapshot{}, s.explain(ctx, err)
		}
		resuming = true
		select {
		case <-time.After(s.firstPause << (failures - 1)):
		case <-ctx.Done():
			return Snapshot{}, ctx.Err()
		}
	}
}

func (s *Server) explain(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return fmt.Errorf("%s: %w", s.login, err)
}

type outcome struct {
	Snapshot
	loggedIn bool
	fetched  int64
	// overtaken: DDL came after the definitions were read, so the snapshot has none.
	overtaken bool
}

func (s *Server) attempt(ctx context.Context, w Window) (result outcome, err error) {
	conn, err := connect(ctx, s.login)
	if err != nil {
		return result, err
	}
	result.loggedIn = true
	m := &mirror{login: s.login, store: &s.store, idle: conn}
	reread, err := s.listWithDefinitions(m)
	if err != nil {
		conn.close()
		return result, err
	}
	if m.encrypted && s.store.seal == nil {
		s.startSealing(m)
	}
	defer func() {
		m.close()
		if errors.Is(err, errEncrypted) {
			s.startSealing(m)
		}
		result.fetched = m.fetched
	}()
	if err := m.load(ctx); err != nil {
		return result, err
	}
	first, last, err := m.fetch(ctx, w, s.lookAhead)
	if errors.Is(err, errStale) {
		m.restart()
	}
	if err != nil {
		return result, err
	}
	if result.Snapshot, err = m.snapshot(w, first, last); err != nil {
		return result, err
	}
	if reread {
		s.definitions.Generation = m.Generation
	}
	if !s.definitions.holdAfter(m, first, last) {
		s.definitions.Read = time.Time{}
		result.overtaken, result.Advice = true, "the server's tables kept changing while they were read: try again"
		return result, nil
	}
	if reread {
		if text, err := json.Marshal(s.definitions); err == nil {
			s.store.put(s.definitionsKey, text)
		}
	}
	result.Definitions, result.Advice = s.definitions.Text, s.definitions.Advice
	if last < len(m.logs)-1 {
		result.Definitions, result.Advice = "", fmt.Sprintf("the server's own definitions cannot be used, since the logs after %s were not fetched "+
			"and may have changed them: to fetch those too, filter on commit_time in place of --to", m.logs[last].name)
	}
	return result, nil
}

// startSealing keeps the server's logs and definitions out of the shared cache from here
// on, and removes what lies there.
func (s *Server) startSealing(m *mirror) {
	plain := mirror{login: s.login, store: &s.store, listing: m.listing}
	plain.read()
	plain.restart()
	plain.Discarded = append(plain.Discarded, m.definitionsKey())
	plain.close()
	s.store.seal, s.store.blobs = cache.NewSeal(), map[string][]byte{}
}

// listWithDefinitions sets the mirror's listing. Definitions that have to be read
// are read between two listings, so that any DDL meanwhile is among the logs fetched.
func (s *Server) listWithDefinitions(m *mirror) (reread bool, err error) {
	if m.listing, err = m.idle.list(); err != nil {
		return false, err
	}
	if key := m.definitionsKey(); key != s.definitionsKey {
		s.definitions, s.definitionsKey = definitions{}, key
		if json.Unmarshal(s.store.get(key), &s.definitions) != nil {
			s.definitions = definitions{}
		}
	}
	if s.definitions.fresh() {
		return false, nil
	}
	read, err := m.idle.readDefinitions(m.listing)
	if err != nil {
		return false, fmt.Errorf("reading the tables' definitions: %w", err)
	}
	s.definitions = read
	m.listing, err = m.idle.list()
	return true, err
}

// fetch tops up the run of logs that a window needs.
func (m *mirror) fetch(ctx context.Context, w Window, lookAhead int64) (first, last int, err error) {
	if first, last, err = m.choose(ctx, w); err != nil {
		return 0, 0, err
	}
	// Today's definitions are taken back to the window through the DDL in between.
	for _, log := range m.logs[last+1:] {
		if lookAhead -= log.size; m.Copies[log.name] != nil {
			lookAhead += m.Copies[log.name].Size
		}
	}
	if lookAhead >= 0 {
		last = len(m.logs) - 1
	}
	for step := 1; ; first, step = max(0, first-step), 2*step {
		if err := m.pin(m.logs[first : last+1]); err != nil {
			return 0, 0, err
		}
		var run []*logCopy
		for _, log := range m.logs[first : last+1] {
			if err := m.topUp(ctx, log); err != nil {
				return 0, 0, fmt.Errorf("%s: %w", log.name, err)
			}
			run = append(run, m.Copies[log.name])
		}
		if first == 0 || !inheritsXA(run) {
			return first, last, nil
		}
	}
}

func (m *mirror) snapshot(w Window, first, last int) (Snapshot, error) {
	s := Snapshot{Seal: m.store.seal}
	warn := func(format string, args ...any) {
		s.Warnings = append(s.Warnings, m.login.String()+": "+fmt.Sprintf(format, args...))
	}
	for _, log := range m.logs[first : last+1] {
		info, err := os.Stat(m.path(log.name))
		if err != nil {
			return s, err
		}
		c := m.Copies[log.name]
		if info.Size() != c.Size {
			return s, fmt.Errorf("%s: its copy in the cache was changed: %w", log.name, fs.ErrNotExist)
		}
		if c.Size < log.size {
			warn("%s is cut short: the server cannot read its last %d bytes, from %d", log.name, log.size-c.Size, c.Size)
		}
		s.Logs = append(s.Logs, Log{Name: log.name, Path: m.path(log.name), Info: info})
	}
	oldest := m.logs[0].name
	_, firstNumber := splitName(m.logs[first].name)
	for _, name := range m.missing {
		if _, number := splitName(name); first == 0 || number > firstNumber {
			warn("%s is in the server's index, but empty or gone from its disk: its changes are left out", name)
		}
	}
	if first == 0 && firstNumber > 1 && !w.From.IsZero() && w.From.Unix() < m.Copies[oldest].Created {
		warn("the window starts before the oldest log, %s, and earlier logs have been purged: changes before %s UTC are left out",
			oldest, time.Unix(m.Copies[oldest].Created, 0).UTC().Format(time.DateTime))
	}
	return s, nil
}
