package remote

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"

	"github.com/go-mysql-org/go-mysql/mysql"

	"github.com/binlogsql/binlogsql/decoder/event"
	"github.com/binlogsql/binlogsql/internal/cache"
)

// errStale means that a copy is not the start of the server's log of that name.
var errStale = errors.New("the server's log was replaced")

// mirror brings the cache up to one listing. Its user holds the server's lock.
type mirror struct {
	login Login
	store *store
	listing
	manifest
	saved []byte // The manifest as the cache has it.

	idle    *connection // The one that gave the listing, until a dump takes it.
	dump    *dump
	fetched int64
}

func (m *mirror) key() string { return fmt.Sprintf("server %s %q", m.login.Address, m.identity) }

func (m *mirror) definitionsKey() string { return "definitions " + m.key() + " " + m.account }

func (m *mirror) path(name string) string { return m.store.path(m.copyKey(name)) }

func (m *mirror) open(name string, flags int) (*cache.File, error) {
	return m.store.seal.OpenFile(m.path(name), flags)
}

func (m *mirror) read() {
	m.saved = m.store.get(m.key())
	if json.Unmarshal(m.saved, &m.manifest) != nil {
		m.manifest = manifest{}
	}
}

// load reads the manifest, and keeps only the copies that are still the server's logs.
func (m *mirror) load(ctx context.Context) error {
	m.read()
	err := m.check(ctx)
	if errors.Is(err, errStale) {
		m.restart()
		m.endDump()
		return nil
	}
	return err
}

// check asks the server for some of each listing's bytes, if only the last few,
// so nobody is given a copy of what they may not read.
func (m *mirror) check(ctx context.Context) error {
	listed := map[string]bool{}
	for _, log := range m.logs {
		listed[log.name] = true
	}
	for name, c := range m.Copies {
		if !listed[name] {
			m.discard(name)
		} else if c.Size == event.FirstOffset {
			delete(m.Copies, name)
		}
	}
	maps.DeleteFunc(m.FirstCommits, func(name string, _ int64) bool { return !listed[name] })
	if err := m.pin(nil); err != nil {
		return err
	}
	var witnesses []listedLog
	anchored := false
	for _, log := range slices.Backward(m.logs) {
		c := m.Copies[log.name]
		if c == nil {
			continue
		}
		if log.size < c.Size || c.FinalSize != 0 && c.FinalSize != log.size {
			return errStale
		}
		if info, err := os.Stat(m.path(log.name)); err != nil || info.Size() < c.Size {
			delete(m.Copies, log.name)
			continue
		} else if info.Size() > c.Size { // A process was killed while it appended.
			if err := os.Truncate(m.path(log.name), c.Size); err != nil {
				return err
			}
		}
		if !anchored || c.Young {
			witnesses = append(witnesses, log)
		}
		anchored = anchored || c.Anchor > event.FirstOffset
	}
	if len(witnesses) == 0 {
		return errStale
	}
	for _, log := range slices.Backward(witnesses) {
		if err := m.compare(ctx, log); err != nil {
			return fmt.Errorf("%s: %w", log.name, err)
		}
	}
	return nil
}

// pin holds all the copies, since concurrent queries may each need others, and those to come.
func (m *mirror) pin(wanted []listedLog) error {
	keys := []string{m.key()}
	for name := range m.Copies {
		keys = append(keys, m.copyKey(name))
	}
	for _, log := range wanted {
		keys = append(keys, m.copyKey(log.name))
	}
	slices.Sort(keys)
	return m.store.pin(m.login.String(), slices.Compact(keys))
}

func (m *mirror) close() {
	m.endDump()
	if m.idle != nil {
		m.idle.close()
	}
	if len(m.Discarded) > 0 && m.pin(nil) == nil {
		m.Discarded = m.store.remove(m.Discarded)
	}
	if text, err := json.Marshal(m.manifest); err == nil && !bytes.Equal(text, m.saved) {
		m.store.put(m.key(), text)
	}
}

func (m *mirror) endDump() {
	if m.dump != nil {
		m.dump.conn.close()
		m.dump = nil
	}
}

// seek leaves m.dump at an offset in a log: it runs on if that comes next.
func (m *mirror) seek(ctx context.Context, name string, offset int64) error {
	if m.dump != nil && offset == event.FirstOffset {
		if i := m.index(m.dump.name); i+1 < len(m.logs) && m.logs[i+1].name == name && m.dump.offset == m.logs[i].size && m.dump.enter(name) == nil {
			return nil
		}
	}
	m.endDump()
	var err error
	m.dump, err = m.startDump(ctx, name, offset)
	return err
}

func (m *mirror) startDump(ctx context.Context, name string, offset int64) (*dump, error) {
	if conn := m.idle; conn != nil {
		m.idle = nil
		return startDump(conn, m.session, name, offset)
	}
	conn, err := connect(ctx, m.login)
	if err != nil {
		return nil, err
	}
	again, err := conn.describe()
	if err == nil && again.identity != m.identity {
		err = fmt.Errorf("%w (another server answers at this address)", errDropped)
	}
	if err != nil {
		conn.close()
		return nil, err
	}
	return startDump(conn, m.session, name, offset)
}

// compare checks the start and the end of a copy against the server, and leaves m.dump at its end.
func (m *mirror) compare(ctx context.Context, log listedLog) error {
	c := m.Copies[log.name]
	err := m.compareFromAnchor(ctx, log, c)
	// In another log, the anchor is likely not to be the start of an event. A copy
	// that the server will not vouch for is given up too.
	if errors.Is(err, errFileEnded) || errors.Is(err, errOtherGTIDMode) || errorCode(err) == mysql.ER_MASTER_FATAL_ERROR_READING_BINLOG {
		return errStale
	}
	if err == nil {
		c.Young = c.Created == m.now
	}
	return err
}

func (m *mirror) compareFromAnchor(ctx context.Context, log listedLog, c *logCopy) error {
	from := c.Anchor
	if c.Young {
		from = event.FirstOffset
	}
	if err := m.seek(ctx, log.name, from); err != nil {
		return err
	}
	f, err := m.open(log.name, os.O_RDONLY)
	if err != nil {
		return err
	}
	defer f.Close()
	d, local := m.dump, &matcher{want: bufio.NewReader(io.NewSectionReader(f, from, c.Size-from))}
	for d.offset < c.Size {
		if err := d.nextInFile(); err != nil {
			return err
		}
		if err := m.checkSealed(); err != nil {
			return err
		}
		isFormat := d.kind() == event.FormatDescription
		switch {
		case isFormat && d.timestamp() != c.Created:
			return errStale
		case from > event.FirstOffset && (isFormat || d.kind() == event.StartEncryption):
			continue // A dump from further in begins with these all the same.
		case isFormat:
			// The server does not send the in-use flag.
			if ours, err := local.want.Peek(event.HeaderSize); err == nil {
				d.head[event.FlagsAt] |= ours[event.FlagsAt] & event.FlagInUse
			}
		}
		if err := d.write(local); err != nil {
			return err
		}
	}
	return nil
}

// matcher fails when what is written differs from what it wants.
type matcher struct{ want *bufio.Reader }

func (m *matcher) Write(p []byte) (int, error) {
	for rest := p; len(rest) > 0; {
		want, _ := m.want.Peek(min(len(rest), m.want.Size()))
		if len(want) == 0 || !bytes.HasPrefix(rest, want) {
			return 0, errStale
		}
		n, _ := m.want.Discard(len(want))
		rest = rest[n:]
	}
	return len(p), nil
}
