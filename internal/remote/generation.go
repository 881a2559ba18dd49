package remote

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/binlogsql/binlogsql/internal/cache"
)

// generation is a run of a server's logs that have only grown, rotated and been purged since we first saw them. After RESET
// MASTER, a restored backup or a crash that cut a log, the same names stand for other bytes, and another generation begins.
// Its name is in the key of all that is cached of its logs.
type generation struct {
	server *Server
	// key names the server in the cache.
	key, name string

	mu sync.Mutex
	manifest
	// unsaved: the cache has an older manifest.
	unsaved bool
	savedAt time.Time
}

// manifest is what the cache keeps of a generation, so that the next process can tell whether it still holds.
type manifest struct {
	Name    string
	Logs    map[string]*knownLog
	Witness witness
}

type knownLog struct {
	// Size is the largest that was listed, and Closed tells that the log can grow no more.
	Size   int64
	Closed bool
	// Created is the timestamp of its first event, or 0 if none of it has been fetched.
	Created int64
	// Reached is the start of the furthest event that has been fetched.
	Reached int64
	// starts are those of some earlier events, in order. A dump must begin at one.
	starts []int64
}

// witness is the latest bytes that have been fetched, from an event with a transaction's number or time in it. A reset
// removes all logs at once, so while the server still has these bytes, it has all that came before them.
type witness struct {
	place
	Bytes []byte
}

// longestWitness takes in the first rows of a transaction too.
const longestWitness = 512

// compare orders places in one server's logs, whose numbers only grow longer.
func (p place) compare(other place) int {
	return cmp.Or(cmp.Compare(len(p.Log), len(other.Log)), cmp.Compare(p.Log, other.Log), cmp.Compare(p.Offset, other.Offset))
}

// listInGeneration lists the logs, and finds the generation that they belong to. It takes over the connection.
func (s *Server) listInGeneration(conn *connection) (*generation, listing, error) {
	defer conn.close()
	s.mu.Lock()
	g := s.generation
	s.mu.Unlock()
	// What is known is taken before the listing, which cannot then be the older of the two.
	known, own := g.snapshot(), g
	l, err := conn.list()
	if err != nil {
		return nil, l, err
	}
	s.noteEncryption(l.encrypted)
	if key := fmt.Sprintf("server %s %q", s.login.Address, l.identity); g == nil || g.key != key {
		g = s.loadGeneration(key)
		if known = g.snapshot(); known.Witness.Log != "" {
			if l, err = conn.list(); err != nil {
				return nil, l, err
			}
		}
	}
	holds := known.agreesWith(&l)
	if !holds || known.Witness.Log == "" {
		conn.quit()
	} else if holds, err = known.isWitnessedBy(conn, &l); err != nil {
		return nil, l, err
	}
	if !holds {
		g.remove(known.Logs)
		g = s.newGeneration(g.key, manifest{})
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.generation == own {
		s.generation = g
	}
	return g, l, nil
}

func (s *Server) newGeneration(key string, m manifest) *generation {
	if m.Name == "" {
		m = manifest{Name: rand.Text(), Logs: map[string]*knownLog{}}
	}
	return &generation{server: s, key: key, name: m.Name, manifest: m}
}

func (s *Server) loadGeneration(key string) *generation {
	return s.newGeneration(key, loadManifest(s.cache, key))
}

func loadManifest(c *cache.Cache, key string) (m manifest) {
	if text, _ := c.Get(key); json.Unmarshal(text, &m) != nil || m.Logs == nil || m.Witness.Log == "" {
		return manifest{}
	}
	return m
}

// snapshot copies the manifest. A nil generation has an empty one.
func (g *generation) snapshot() manifest {
	if g == nil {
		return manifest{}
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	m := g.manifest
	m.Logs = make(map[string]*knownLog, len(g.Logs))
	for name, log := range g.Logs {
		m.Logs[name] = new(*log)
	}
	return m
}

func (m *manifest) agreesWith(l *listing) bool {
	return !slices.ContainsFunc(l.logs, func(log listedLog) bool {
		known := m.Logs[log.name]
		return known != nil && (log.size < known.Size || known.Closed && (log.active || log.size != known.Size))
	})
}

// isWitnessedBy asks the server for the witness. That also keeps the cached logs from an account that may not read them.
func (m *manifest) isWitnessedBy(conn *connection, l *listing) (holds bool, _ error) {
	w := m.Witness
	i, known := l.index(w.Log), m.Logs[w.Log]
	if i < 0 || known == nil || l.logs[i].size < w.Offset+int64(len(w.Bytes)) {
		return false, nil
	}
	d, err := startDump(conn, l.session, w.place)
	holds = true
	for rest := w.Bytes; err == nil && holds && len(rest) > 0; {
		if err = d.nextInFile(); err == nil {
			n := min(len(rest), len(d.head))
			holds, rest = d.created == known.Created && bytes.Equal(rest[:n], d.head[:n]), rest[n:]
		}
	}
	if isRefusal(err) {
		return false, nil
	}
	return holds, err
}

// take notes the sizes in a listing, and removes from the cache the logs that the server has purged.
func (g *generation) take(l *listing) {
	g.mu.Lock()
	for _, log := range l.logs {
		known := g.log(log.name)
		known.Size, known.Closed = max(known.Size, log.size), known.Closed || !log.active
	}
	purged := maps.Clone(g.Logs)
	maps.DeleteFunc(purged, func(name string, _ *knownLog) bool { return place{Log: name}.compare(place{Log: l.logs[0].name}) >= 0 })
	maps.DeleteFunc(g.Logs, func(name string, _ *knownLog) bool { return purged[name] != nil })
	g.unsaved = g.unsaved || len(purged) > 0
	g.mu.Unlock()
	g.remove(purged)
	g.save(saveEvery)
}

// log is for a caller that holds mu.
func (g *generation) log(name string) *knownLog {
	if g.Logs[name] == nil {
		g.Logs[name] = &knownLog{}
	}
	return g.Logs[name]
}

func (g *generation) copyKey(name string) string { return "log " + g.name + " " + name }

func (g *generation) remove(logs map[string]*knownLog) {
	for name, log := range logs {
		if log.Created != 0 {
			g.server.cache.Remove(g.copyKey(name), log.Size)
		}
	}
}

// nearestStart is the last offset, up to the given one, at which a dump of a log is known to be able to begin.
func (g *generation) nearestStart(name string, offset int64) (start int64) {
	g.mu.Lock()
	defer g.mu.Unlock()
	known := g.log(name)
	if known.Reached <= offset {
		return known.Reached
	}
	if after, _ := slices.BinarySearch(known.starts, offset+1); after > 0 {
		return known.starts[after-1]
	}
	return 0
}

// fetched notes how far a transfer has come: to an event that starts at a place, and past a witness. It fails if the
// log was made at another time than the one that the generation knows.
func (g *generation) fetched(at place, created int64, w witness) error {
	defer g.save(saveEvery)
	g.mu.Lock()
	defer g.mu.Unlock()
	known := g.log(at.Log)
	if known.Created != 0 && known.Created != created {
		return errReplaced
	}
	known.Created, known.Reached, g.unsaved = created, max(known.Reached, at.Offset), true
	if i, _ := slices.BinarySearch(known.starts, at.Offset-startsEvery/2); i == len(known.starts) || known.starts[i] > at.Offset {
		known.starts = slices.Insert(known.starts, i, at.Offset)
	}
	if w.isLaterThan(g.Witness) {
		g.Witness = witness{w.place, bytes.Clone(w.Bytes)}
	}
	return nil
}

// isLaterThan prefers any transaction to the first event of a log, which a reset in the same second would repeat.
func (w witness) isLaterThan(other witness) bool {
	if isFirst := w.Offset == firstOffset; w.Log == "" || other.Log != "" && isFirst != (other.Offset == firstOffset) {
		return w.Log != "" && !isFirst
	}
	return cmp.Or(w.compare(other.place), len(w.Bytes)-len(other.Bytes)) > 0
}

// saveEvery keeps a thousand small logs from costing a thousand manifests.
const saveEvery = time.Second

// save stores the manifest, with what another process has added to it, unless it was stored less than some time ago.
func (g *generation) save(unlessWithin time.Duration) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if !g.unsaved || g.Witness.Log == "" || g.server.encrypts.Load() || time.Since(g.savedAt) < unlessWithin {
		return
	}
	m := g.manifest
	if stored := loadManifest(g.server.cache, g.key); stored.Name == m.Name && stored.Witness.isLaterThan(m.Witness) {
		m.Witness, m.Logs = stored.Witness, maps.Clone(m.Logs)
		maps.Copy(m.Logs, stored.Logs)
	}
	if text, err := json.Marshal(m); err == nil {
		g.server.cache.Put(g.key, text)
	}
	g.unsaved, g.savedAt = false, time.Now()
}
