package remote

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"math"
	"time"

	"github.com/binlogsql/binlogsql/decoder/event"
	"github.com/binlogsql/binlogsql/internal/schema"
)

const (
	// definitionsLifetime bounds the harm of DDL that is kept out of the log.
	definitionsLifetime = 5 * time.Minute
	// longestSearch is the most bytes of log that are searched for DDL, to spare reading the definitions again.
	longestSearch = 256 << 20
	// mostReads is how often they are read while DDL keeps overtaking them.
	mostReads = 4
)

// withDefinitions gives the definitions that hold at the end of a listing. It reads them again if the logs have
// changed them, and then lists again, since the logs must reach past that reading.
func (s *Server) withDefinitions(ctx context.Context, g *generation, l listing) (definitions, listing, error) {
	key := fmt.Sprint("definitions ", g.key, " ", l.account)
	d := s.rememberedDefinitions(key)
	usable := d.Generation == g.name && time.Since(d.Read).Abs() < definitionsLifetime
	for reads := 0; ; reads++ {
		if usable {
			unchanged, err := s.definesNothing(ctx, &l, d.Checked)
			if err != nil {
				return d, l, err
			}
			if unchanged {
				// Storing them spares the next process a long search.
				store := reads > 0 || l.distance(d.Checked, l.end()) > longestSearch/16
				d.Checked = l.end()
				s.rememberDefinitions(key, d, store)
				return d, l, nil
			}
		}
		if reads == mostReads {
			return definitions{Advice: "the server's tables kept changing while they were read: try again"}, l, nil
		}
		var err error
		if d, l, err = s.readAndList(ctx, l); err != nil {
			return d, l, fmt.Errorf("reading the tables' definitions: %w", err)
		}
		d.Generation, usable = g.name, true
	}
}

func (s *Server) rememberedDefinitions(key string) (d definitions) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if key == s.definitionsKey {
		return s.definitions
	}
	if text, _ := s.cache.Get(key); json.Unmarshal(text, &d) != nil {
		return definitions{}
	}
	return d
}

func (s *Server) rememberDefinitions(key string, d definitions, store bool) {
	s.mu.Lock()
	s.definitions, s.definitionsKey = d, key
	s.mu.Unlock()
	if !store {
		return
	}
	if text, err := json.Marshal(d); err == nil && !s.encrypts.Load() {
		s.cache.Put(key, text)
	}
}

func (s *Server) readAndList(ctx context.Context, before listing) (d definitions, after listing, _ error) {
	conn, err := s.connectAgain(ctx, before.session)
	if err != nil {
		return d, after, err
	}
	defer conn.quit()
	if d, err = conn.readDefinitions(before); err != nil {
		return d, after, err
	}
	after, err = conn.list()
	return d, after, err
}

// definesNothing tells whether the logs from a place to their end are known to leave the definitions as they are.
func (s *Server) definesNothing(ctx context.Context, l *listing, from place) (bool, error) {
	distance := l.distance(from, l.end())
	if distance <= 0 || distance > longestSearch || from.Offset > math.MaxUint32 {
		return distance == 0, nil
	}
	d, err := s.dumpAt(ctx, l, from)
	if err == nil {
		defer d.conn.close()
	}
	for end := l.end(); err == nil && (d.Log != end.Log || d.Offset < end.Offset); {
		if err = d.nextInListing(l); err == nil && d.mayDefine() {
			return false, nil
		}
	}
	if isRefusal(err) {
		return false, nil
	}
	return err == nil, err
}

// mayDefine tells whether the current event may change the definitions that an account sees.
func (s *stream) mayDefine() bool {
	var statement event.Statement
	if e := s.event(); e.Type != event.Query || statement.Parse(&e) != nil {
		return e.Type.IsQuery() && e.Type != event.ExecuteLoadQuery
	}
	startsWith := func(word string) bool {
		return len(statement.Text) >= len(word) && bytes.EqualFold(statement.Text[:len(word)], []byte(word))
	}
	return !startsWith("BEGIN") && (startsWith("GRANT") || startsWith("REVOKE") || schema.Defines(statement.Text))
}
