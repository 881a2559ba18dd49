package remote

import (
	"bytes"
	"crypto/rand"
	"slices"
	"strings"

	"github.com/binlogsql/binlogsql/decoder/event"
	"github.com/binlogsql/binlogsql/internal/schema"
)

// manifest is what the cache holds of one server. RESET MASTER removes all logs
// at once, so a copy that still matches the server vouches for the others.
type manifest struct {
	// Generation is part of each copy's key. It changes when the copies are given up.
	Generation string
	Copies     map[string]*logCopy
	// FirstCommits holds, in Unix microseconds, the first commit in or after a log.
	FirstCommits map[string]int64
	// Discarded are the keys of copies that are given up, but that another process was still using.
	Discarded []string
}

func (m *manifest) copyKey(name string) string { return "log " + m.Generation + " " + name }

// discard gives up a log's copy.
func (m *manifest) discard(name string) {
	m.Discarded = append(m.Discarded, m.copyKey(name))
	delete(m.Copies, name)
}

// restart gives up all copies.
func (m *manifest) restart() {
	for name := range m.Copies {
		m.discard(name)
	}
	*m = manifest{Generation: rand.Text(), Copies: map[string]*logCopy{}, FirstCommits: map[string]int64{}, Discarded: m.Discarded}
}

// logCopy describes the copy of one log.
type logCopy struct {
	// Size is the end of the last whole event.
	Size int64
	// FinalSize is the size that the server listed once it had closed the log, if
	// all that it would send is here. After a crash that can be more than Size.
	FinalSize int64
	// Anchor is where to start comparing with the server: an event near the end
	// with a transaction's number or time in it.
	Anchor int64
	// Created is the first event's timestamp.
	Created int64
	// Young: the log was last compared in the second that it was made, so another
	// could take its place with the same Created.
	Young bool
	// LastChange is the end of the last statement that may change the definitions that we see.
	LastChange int64
	// Prepared are the XA transactions left open at the end of the log, and
	// Inherited are those that it commits but an earlier log prepared.
	Prepared, Inherited []string
}

// note takes in the event at the end of the copy, before it is written. An event
// that is noted again after a failed write changes nothing that matters.
func (c *logCopy) note(s *stream) {
	switch s.kind() {
	case event.FormatDescription:
		c.Created = s.timestamp()
	case event.XID, event.MySQLGTID, event.AnonymousGTID, event.TaggedGTID, event.MariaDBGTID:
		if c.Size < 1<<32 { // A dump cannot start further in.
			c.Anchor = c.Size
		}
	case event.XAPrepare:
		e := s.event()
		if id, onePhase, err := event.ParseXAPrepare(&e); err == nil && !onePhase && !slices.Contains(c.Prepared, id) {
			c.Prepared = append(c.Prepared, id)
		}
	case event.CompressedQuery:
		c.LastChange = c.Size + s.size
	case event.Query:
		var statement event.Statement
		if e := s.event(); statement.Parse(&e) == nil {
			c.noteStatement(statement.Text, s.size)
		}
	}
}

func (c *logCopy) noteStatement(text []byte, size int64) {
	startsWith := func(words string) bool {
		return len(text) >= len(words) && bytes.EqualFold(text[:len(words)], []byte(words))
	}
	switch {
	case startsWith("BEGIN"):
	case startsWith("XA COMMIT ") || startsWith("XA ROLLBACK "):
		id := string(text[bytes.IndexByte(text[3:], ' ')+4:])
		if i := findXA(c.Prepared, id); i >= 0 {
			c.Prepared = slices.Delete(c.Prepared, i, i+1)
		} else if startsWith("XA COMMIT ") {
			c.Inherited = append(c.Inherited, id)
		}
	case startsWith("GRANT") || startsWith("REVOKE") || schema.Defines(text):
		c.LastChange = c.Size + size
	}
}

// inheritsXA tells whether a run of logs commits a transaction whose rows lie before it.
func inheritsXA(run []*logCopy) bool {
	var prepared []string
	for _, c := range run {
		for _, id := range c.Inherited {
			i := findXA(prepared, id)
			if i < 0 {
				return true
			}
			prepared = slices.Delete(prepared, i, i+1)
		}
		prepared = append(prepared, c.Prepared...)
	}
	return false
}

// findXA looks for the id from a statement, which the event's checksum may follow.
func findXA(prepared []string, id string) int {
	return slices.IndexFunc(prepared, func(candidate string) bool { return strings.HasPrefix(id, candidate) })
}
