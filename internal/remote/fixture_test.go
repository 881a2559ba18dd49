package remote

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/binlogsql/binlogsql/decoder/event"
	"github.com/binlogsql/binlogsql/internal/cache"
	"github.com/binlogsql/binlogsql/internal/logfile"
	"github.com/binlogsql/binlogsql/internal/mysqltest"
)

func init() { logfile.FirstPause = time.Millisecond }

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
	t.Cleanup(s.Close)
	return s
}

func list(t *testing.T, s *Server) Listing {
	t.Helper()
	listing, err := s.List(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return listing
}

func readLog(ctx context.Context, log Log) ([]byte, error) {
	r, err := log.Bytes.Open(ctx)
	if err != nil {
		return nil, err
	}
	defer r.Close()
	return io.ReadAll(logfile.Section(ctx, r, 0, log.Bytes.Info().StoredSize))
}

// fetch lists the logs and reads them all.
func fetch(ctx context.Context, s *Server) (listing Listing, contents [][]byte, err error) {
	listing, err = s.List(ctx)
	contents = make([][]byte, len(listing.Logs))
	for i := 0; i < len(contents) && err == nil; i++ {
		contents[i], err = readLog(ctx, listing.Logs[i])
	}
	return listing, contents, err
}

func names(snapshot Listing) string {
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

// wantServersFiles checks what is fetched against the files of a server that is at rest.
func wantServersFiles(t *testing.T, db *mysqltest.Server, s *Server) (snapshot Listing) {
	t.Helper()
	var contents [][]byte
	var listed [][]string
	// MariaDB logs a checkpoint some time after a rotation.
	for before := ""; before != fmt.Sprint(listed); listed = db.Rows(t, "SHOW BINARY LOGS") {
		before = fmt.Sprint(db.Rows(t, "SHOW BINARY LOGS"))
		var err error
		if snapshot, contents, err = fetch(t.Context(), s); err != nil {
			t.Fatal(err)
		}
	}
	if len(snapshot.Logs) != len(listed) {
		t.Fatalf("got logs %s, want %v", names(snapshot), listed)
	}
	for i, log := range snapshot.Logs {
		got, want := contents[i], readFile(t, filepath.Join(db.LogDir, listed[i][0]))
		if db.Version == mysqltest.MariaDB {
			// It leaves an old log marked as in use until that checkpoint, and for good after a crash.
			if i < len(listed)-1 {
				want[4+event.FlagsAt] &^= event.FlagInUse
			} else {
				want = want[:min(len(got), len(want))]
			}
		}
		if log.Name != listed[i][0] || fmt.Sprint(len(got)) != listed[i][1] || !bytes.Equal(got, want) {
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

// cacheHolds tells whether any file in a cache has some text.
func cacheHolds(t *testing.T, dir, text string) bool {
	t.Helper()
	entries, _ := filepath.Glob(filepath.Join(dir, "*", "entries", "*"))
	return slices.ContainsFunc(entries, func(path string) bool { return bytes.Contains(readFile(t, path), []byte(text)) })
}
