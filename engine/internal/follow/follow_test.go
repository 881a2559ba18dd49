package follow_test

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/binlogsql/binlogsql/engine"
	"github.com/binlogsql/binlogsql/internal/enginetest"
	"github.com/binlogsql/binlogsql/internal/mysqltest"
)

// following gathers the first column of a followed query, until the test ends.
type following struct {
	mu               sync.Mutex
	values, warnings []string
	results          int
	ended            chan error
}

func follow(t *testing.T, e *engine.Engine, query string) *following {
	f := &following{ended: make(chan error, 1)}
	go func() {
		f.ended <- e.Follow(t.Context(), engine.FollowOptions{
			Query: query,
			Warn: func(message string) {
				f.mu.Lock()
				defer f.mu.Unlock()
				f.warnings = append(f.warnings, message)
			},
			Rows: func(rows *engine.Rows) error {
				f.mu.Lock()
				defer f.mu.Unlock()
				for f.results++; rows.Next(); {
					text, _ := rows.AppendText(nil, 0)
					f.values = append(f.values, string(text))
				}
				return rows.Err()
			},
		})
	}()
	return f
}

// await returns the values once done holds.
func (f *following) await(t *testing.T, done func() bool) []string {
	t.Helper()
	for deadline := time.After(30 * time.Second); ; {
		f.mu.Lock()
		values, reached := slices.Clone(f.values), done()
		f.mu.Unlock()
		if reached {
			return values
		}
		select {
		case err := <-f.ended:
			t.Fatal(err)
		case <-deadline:
			t.Fatalf("still waiting, with %d values", len(values))
		case <-time.After(10 * time.Millisecond):
		}
	}
}

func (f *following) upTo(t *testing.T, last string) []string {
	t.Helper()
	return f.await(t, func() bool { return slices.Contains(f.values, last) })
}

func TestQueriesThatNeedAllRowsAreRefusedWithTheReason(t *testing.T) {
	e := enginetest.Logs(t, "../../../examples/employees")
	for query, reason := range map[string]string{
		"SELECT COUNT(*) FROM changes":                                            "aggregates",
		"SELECT * FROM (SELECT type FROM changes GROUP BY 1) t":                   "aggregates",
		"SELECT ROW_NUMBER() OVER () FROM changes":                                "window function",
		"SELECT type FROM changes ORDER BY 1":                                     "ORDER BY",
		"SELECT DISTINCT type FROM changes":                                       "DISTINCT",
		"SELECT type FROM changes LIMIT 1":                                        "LIMIT",
		"SELECT 1 FROM changes JOIN transactions USING (transaction_id)":          "join",
		"SELECT type FROM changes UNION ALL SELECT type FROM changes":             "UNION",
		"SELECT 1 FROM changes WHERE size IN (SELECT size FROM changes)":          "subquery",
		"SELECT 1 + (SELECT MAX(size) FROM changes) FROM changes":                 "subquery",
		"SELECT 1 FROM changes WHERE NOT EXISTS (SELECT 1 FROM transactions)":     "subquery",
		"SELECT * FROM partition_stats":                                           "grows row by row",
		"WITH RECURSIVE n(i) AS (SELECT 1 UNION SELECT i FROM n) SELECT i FROM n": "cannot be followed",
		"SELECT 1":        "grows row by row",
		"SHOW TABLES":     "not a SELECT",
		"SELECT * FROM x": "x",
	} {
		err := e.Follow(t.Context(), engine.FollowOptions{Query: query, Rows: func(*engine.Rows) error { return errors.New("it ran") }})
		if err == nil || !strings.Contains(err.Error(), reason) || strings.Contains(err.Error(), "it ran") {
			t.Errorf("%s: %v; want %q", query, err, reason)
		}
	}
}

func TestFiltersAndProjectionsGiveWhatTheQueryDoes(t *testing.T) {
	e := enginetest.Logs(t, "../../../examples/employees")
	for _, query := range []string{
		"SELECT type FROM partition_changes p WHERE partition_id > 0",
		"WITH moved AS (SELECT * FROM hr.employees WHERE type = 'update') SELECT new_store_id * 2 FROM moved",
		"SELECT type AS kind FROM events HAVING kind LIKE '%rows%'",
	} {
		f := follow(t, e, query)
		got := f.await(t, func() bool { return f.results > 0 })
		if want := enginetest.Text(enginetest.Query(t, e, query).Rows); want == "" || strings.Join(got, "\n") != want {
			t.Errorf("%s: got %q, want %q", query, got, want)
		}
	}
}

func TestAWarningComesOnceAndClosingEndsTheFollowing(t *testing.T) {
	dir := t.TempDir()
	add := func(name string) {
		log, err := os.ReadFile("../../../examples/shop/" + name)
		whole := filepath.Join(t.TempDir(), name)
		if err = errors.Join(err, os.WriteFile(whole, log, 0o600), os.Rename(whole, filepath.Join(dir, name))); err != nil {
			t.Fatal(err)
		}
	}
	add("binlog.000002") // It lacks the CREATE, so every result warns of that.
	e := enginetest.Logs(t, dir)
	f := follow(t, e, "SELECT file, row_after FROM changes WHERE table_name = 'stock'")
	f.upTo(t, "binlog.000002")
	add("binlog.000003")
	f.upTo(t, "binlog.000003")
	if err := e.Close(); err != nil {
		t.Fatal(err)
	}
	if err := <-f.ended; err == nil || !strings.Contains(err.Error(), "shutting down") {
		t.Errorf("ended with %v", err)
	}
	if len(f.warnings) != 1 || !strings.Contains(f.warnings[0], "shop.stock") {
		t.Errorf("warnings: %q", f.warnings)
	}
}

// write inserts rising ids, a few at a time, and rotates now and then, until ctx ends.
func write(ctx context.Context, db *sql.DB, first int) {
	for n := 0; ctx.Err() == nil; n++ {
		statement := fmt.Sprintf("INSERT INTO d.t VALUES (%d, REPEAT('x', 3000)), (%d, '')", first+2*n, first+2*n+1)
		if n%150 == 149 {
			statement = "FLUSH BINARY LOGS"
		}
		_, _ = db.Exec(statement) // It fails while the server is down.
		time.Sleep(2 * time.Millisecond)
	}
}

func TestNothingIsMissedOrRepeatedAcrossACrash(t *testing.T) {
	server := mysqltest.Start(t, mysqltest.MySQL84, "--sync-binlog=1", "--innodb-flush-log-at-trx-commit=1")
	server.Exec(t, "CREATE DATABASE d", "CREATE TABLE d.t (id INT PRIMARY KEY, pad TEXT) PARTITION BY HASH (id) PARTITIONS 3", "INSERT INTO d.t VALUES (0, '')")
	var followers []*following
	for _, source := range []string{server.LogDir, server.Address("root")} {
		options := engine.Options{Sources: []string{source}}
		options.Source.Remote.NoDefaults = true
		followers = append(followers, follow(t, enginetest.Open(t, options), "SELECT new_id FROM d.t WHERE type = 'INSERT'"))
	}
	db, err := sql.Open("mysql", server.DSN(""))
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	var writers sync.WaitGroup
	writing, stop := context.WithCancel(t.Context())
	defer stop()
	for _, first := range []int{1e7, 2e7} {
		writers.Go(func() { write(writing, db, first) })
	}
	awaitMore := func() {
		for _, f := range followers {
			had := len(f.await(t, func() bool { return true }))
			f.await(t, func() bool { return len(f.values) > had+400 })
		}
	}

	awaitMore()
	server.Exec(t, "XA START 'x'", "INSERT INTO d.t VALUES (1, '')", "XA END 'x'", "XA PREPARE 'x'")
	awaitMore()
	server.Kill()
	remote := followers[1]
	remote.await(t, func() bool { return len(remote.warnings) > 0 })
	if err := server.Restart(); err != nil {
		t.Fatal(err)
	}
	awaitMore()
	server.Exec(t, "XA COMMIT 'x'")
	stop()
	writers.Wait()
	server.Exec(t, "INSERT INTO d.t VALUES (2, '')")

	want := slices.Concat(server.Rows(t, "SELECT id FROM d.t")...)
	slices.Sort(want)
	for i, f := range followers {
		got := f.upTo(t, "2")
		if slices.Sort(got); !slices.Equal(got, want) {
			t.Errorf("follower %d has %d ids, and the server %d others", i, len(got), len(want))
		}
	}
	server.Exec(t, "RESET BINARY LOGS AND GTIDS", "INSERT INTO d.t VALUES (3, '')")
	for _, f := range followers {
		select {
		case err := <-f.ended:
			if !strings.Contains(err.Error(), "followed up to binlog.") {
				t.Errorf("after a reset: %v", err)
			}
		case <-time.After(30 * time.Second):
			t.Error("a reset went unnoticed")
		}
	}
}
