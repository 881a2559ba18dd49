package sources

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/binlogsql/binlogsql/engine"
	"github.com/binlogsql/binlogsql/internal/enginetest"
	"github.com/binlogsql/binlogsql/internal/logfile"
	"github.com/binlogsql/binlogsql/internal/mysqltest"
)

// These tests' logs are small, and must be read on demand all the same.
func init() { logfile.Negligible, logfile.FirstPause = 0, 2*time.Millisecond }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Fatalf("got error %v, want one with %q", err, part)
		}
	}
}

func address(db *mysqltest.Server) string { return fmt.Sprint("mysql://root@127.0.0.1:", db.Port) }

func open(t *testing.T, options engine.Options, sources ...string) *engine.Engine {
	t.Helper()
	options.Sources, options.Source.Remote.NoDefaults = sources, true
	return enginetest.Open(t, options)
}

func answer(t *testing.T, e *engine.Engine, query string) string {
	t.Helper()
	result := enginetest.Query(t, e, query)
	if len(result.Warnings) > 0 {
		t.Errorf("%s: warnings %q", query, result.Warnings)
	}
	return enginetest.Text(result.Rows)
}

func readFile(t *testing.T, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	must(t, err)
	return data
}

func writeFile(t *testing.T, path string, data []byte) string {
	t.Helper()
	must(t, errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, data, 0o600)))
	return path
}

func logNames(t *testing.T, db *mysqltest.Server) (names []string) {
	t.Helper()
	for _, row := range db.Rows(t, "SHOW BINARY LOGS") {
		names = append(names, row[0])
	}
	return names
}

// purge leaves only the open log. A server keeps a log that is being sent, and MariaDB one that has no checkpoint yet.
func purge(t *testing.T, db *mysqltest.Server) {
	t.Helper()
	eventually(t, "the purge", func() bool {
		names := logNames(t, db)
		db.Exec(t, "PURGE BINARY LOGS TO '"+names[len(names)-1]+"'")
		return len(names) == 1
	})
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for start := time.Now(); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Since(start) > time.Minute {
			t.Fatalf("still waiting for %s", what)
		}
	}
}

// eachFile passes over the files that go while it looks.
func eachFile(dir string, visit func(path string, size int64)) {
	_ = filepath.Walk(dir, func(path string, info fs.FileInfo, err error) error {
		if err == nil && info.Mode().IsRegular() {
			visit(path, info.Size())
		}
		return nil
	})
}

func wantNoFileHolds(t *testing.T, dir, text string) {
	t.Helper()
	eachFile(dir, func(path string, _ int64) {
		if data, _ := os.ReadFile(path); bytes.Contains(data, []byte(text)) {
			t.Errorf("%s holds %q", path, text)
		}
	})
}

// follower gathers the rows of a followed query, each as text.
type follower struct {
	cancel context.CancelFunc
	ended  chan struct{}
	err    error

	mu             sync.Mutex
	rows, warnings []string
	results        int
}

func follow(t *testing.T, e *engine.Engine, query, checkpoint string) *follower {
	ctx, cancel := context.WithCancel(t.Context())
	f := &follower{cancel: cancel, ended: make(chan struct{})}
	options := engine.FollowOptions{Query: query, Checkpoint: checkpoint, Rows: f.take, Warn: func(message string) {
		f.mu.Lock()
		defer f.mu.Unlock()
		f.warnings = append(f.warnings, message)
	}}
	go func() {
		defer close(f.ended)
		f.err = e.Follow(ctx, options)
	}()
	t.Cleanup(f.stop)
	return f
}

func (f *follower) take(rows *engine.Rows) error {
	var taken []string
	for rows.Next() {
		var cells []string
		for i := range rows.Columns() {
			text, _ := rows.AppendText(nil, i)
			cells = append(cells, string(text))
		}
		taken = append(taken, strings.Join(cells, " "))
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.rows, f.results = append(f.rows, taken...), f.results+1
	return rows.Err()
}

func (f *follower) stop() {
	f.cancel()
	<-f.ended
}

func (f *follower) await(t *testing.T, what string, holds func() bool) {
	t.Helper()
	eventually(t, what, func() bool {
		select {
		case <-f.ended:
			t.Fatalf("waiting for %s: %v", what, f.err)
		default:
		}
		f.mu.Lock()
		defer f.mu.Unlock()
		return holds()
	})
}

// expect waits for as many rows as are wanted, and checks all so far.
func (f *follower) expect(t *testing.T, want ...string) {
	t.Helper()
	f.await(t, fmt.Sprint(want), func() bool { return f.results > 0 && len(f.rows) >= len(want) })
	f.mu.Lock()
	defer f.mu.Unlock()
	if !slices.Equal(f.rows, want) {
		t.Fatalf("got %q, want %q; warnings %q", f.rows, want, f.warnings)
	}
}

func (f *follower) failure(t *testing.T) error {
	t.Helper()
	select {
	case <-f.ended:
	case <-time.After(time.Minute):
		t.Fatal("the follower goes on")
	}
	return f.err
}
