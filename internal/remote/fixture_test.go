package remote

import (
	"bytes"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/binlogsql/binlogsql/decoder/event"
	"github.com/binlogsql/binlogsql/internal/cache"
	"github.com/binlogsql/binlogsql/internal/mysqltest"
)

// proxy stands between us and a test's server, to count bytes and break connections.
type proxy struct {
	address string
	// target is the server's port.
	target atomic.Int64
	// received counts the bytes from the server. If cutAfter is set, no connection carries more.
	received, cutAfter atomic.Int64
}

func newProxy(t *testing.T, db *mysqltest.Server) *proxy {
	t.Helper()
	p := &proxy{}
	p.target.Store(int64(db.Port))
	p.address = listen(t, func(client net.Conn) {
		server, err := net.Dial("tcp", fmt.Sprint("127.0.0.1:", p.target.Load()))
		if err != nil {
			return
		}
		defer server.Close()
		go func() {
			_, _ = io.Copy(server, client)
			_ = server.Close()
		}()
		var from io.Reader = server
		if limit := p.cutAfter.Load(); limit > 0 {
			from = io.LimitReader(server, limit)
		}
		_, _ = io.Copy(client, io.TeeReader(from, p))
	})
	return p
}

func (p *proxy) Write(b []byte) (int, error) {
	p.received.Add(int64(len(b)))
	return len(b), nil
}

// listen serves loopback connections until the test ends.
func listen(t *testing.T, serve func(net.Conn)) (address string) {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	var running sync.WaitGroup
	running.Go(func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			running.Go(func() {
				defer conn.Close()
				serve(conn)
			})
		}
	})
	t.Cleanup(func() {
		_ = listener.Close()
		running.Wait()
	})
	return listener.Addr().String()
}

func addressOf(db *mysqltest.Server) string { return fmt.Sprint("127.0.0.1:", db.Port) }

func newCache(t *testing.T, dir string) *cache.Cache {
	t.Helper()
	c, err := cache.New(dir)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(c.Close)
	return c
}

// open logs in as root, as a new process with that cache folder would.
func open(t *testing.T, address, cacheDir string) *Server {
	t.Helper()
	s, err := Open(t.Context(), Login{User: "root", Address: address}, newCache(t, cacheDir))
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func fetch(t *testing.T, s *Server, w Window) Snapshot {
	t.Helper()
	snapshot, err := s.Fetch(t.Context(), w)
	if err != nil {
		t.Fatal(err)
	}
	return snapshot
}

func names(snapshot Snapshot) string {
	var all []string
	for _, log := range snapshot.Logs {
		all = append(all, strings.TrimLeft(filepath.Ext(log.Name), ".0"))
	}
	return strings.Join(all, " ")
}

func readFile(t *testing.T, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// wantServersFiles checks a snapshot against the files of a server that is at rest.
func wantServersFiles(t *testing.T, db *mysqltest.Server, s *Server) Snapshot {
	t.Helper()
	var snapshot Snapshot
	var listed [][]string
	// MariaDB logs a checkpoint some time after a rotation.
	for before := ""; before != fmt.Sprint(listed); listed = db.Rows(t, "SHOW BINARY LOGS") {
		before = fmt.Sprint(db.Rows(t, "SHOW BINARY LOGS"))
		snapshot = fetch(t, s, Window{})
	}
	if len(snapshot.Logs) != len(listed) {
		t.Fatalf("got logs %s, want %v", names(snapshot), listed)
	}
	for i, log := range snapshot.Logs {
		got, want := readFile(t, log.Path), readFile(t, filepath.Join(db.LogDir, listed[i][0]))
		if db.Version == mysqltest.MariaDB {
			// It leaves an old log marked as in use until that checkpoint, and for good after a crash.
			if i < len(listed)-1 {
				want[4+event.FlagsAt] &^= event.FlagInUse
			} else {
				want = want[:min(len(got), len(want))]
			}
		}
		if fmt.Sprint(log.Name, log.Info.Size()) != fmt.Sprint(listed[i][0], len(got)) || fmt.Sprint(len(got)) != listed[i][1] || !bytes.Equal(got, want) {
			t.Fatalf("the copy of %s (%d bytes) is not the server's file (%d bytes)", log.Name, len(got), len(want))
		}
	}
	return snapshot
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Fatalf("got error %v, want one with %q", err, part)
		}
	}
}

func resetLogs(t *testing.T, db *mysqltest.Server) {
	t.Helper()
	if db.Version == mysqltest.MySQL84 || db.Version == mysqltest.MySQL96 {
		db.Exec(t, "RESET BINARY LOGS AND GTIDS")
	} else {
		db.Exec(t, "RESET MASTER")
	}
}

func purgeFirstLog(t *testing.T, db *mysqltest.Server) {
	t.Helper()
	// MariaDB keeps a log until its checkpoint, and while a dump has it open.
	for start := time.Now(); db.Rows(t, "SHOW BINARY LOGS")[0][0] == "binlog.000001"; time.Sleep(5 * time.Millisecond) {
		db.Exec(t, "PURGE BINARY LOGS TO 'binlog.000002'")
		if time.Since(start) > time.Minute {
			t.Fatal("the server keeps its first log")
		}
	}
}

func wantGone(t *testing.T, path string) {
	t.Helper()
	if _, err := os.Stat(path); !os.IsNotExist(err) {
		t.Errorf("%s is still there (%v)", path, err)
	}
}
