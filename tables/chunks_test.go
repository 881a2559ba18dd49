package tables_test

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/binlogsql/binlogsql/decoder"
	"github.com/binlogsql/binlogsql/engine"
	"github.com/binlogsql/binlogsql/internal/enginetest"
	"github.com/binlogsql/binlogsql/internal/mysqltest"
)

const sequence = `CREATE TABLE seq (n INT PRIMARY KEY) ;
	INSERT INTO seq SELECT a.n * 10 + b.n FROM (SELECT x.n * 10 + y.n AS n FROM digit x, digit y) a, digit b`

func withSequence(t *testing.T, s *mysqltest.Server) {
	t.Helper()
	s.Exec(t, "CREATE DATABASE d", "USE d", "SET sql_log_bin = 0",
		"CREATE TABLE digit (n INT); INSERT INTO digit VALUES (0), (1), (2), (3), (4), (5), (6), (7), (8), (9)", sequence, "SET sql_log_bin = 1")
}

// Each way of reading must agree with the server, where transactions span chunks
// and segments, and BLOBs hold what looks like the start of a transaction.
func TestLargeTransactionsReadTheSameInAnyNumberOfPieces(t *testing.T) {
	s := mysqltest.Start(t, mysqltest.MySQL84, "--binlog-rows-query-log-events=ON", "--gtid-mode=ON", "--enforce-gtid-consistency=ON")
	withSequence(t, s)
	decoy, err := os.ReadFile("testdata/small/binlog.000001")
	if err != nil {
		t.Fatal(err)
	}
	s.Exec(t, "CREATE TABLE t (id INT PRIMARY KEY, v BLOB) PARTITION BY HASH (id DIV 100) PARTITIONS 3", fmt.Sprintf("SET @decoy = X'%x'", decoy))
	for batch := range 40 {
		s.Exec(t, fmt.Sprintf("INSERT INTO t SELECT %d + n, REPEAT('x', 150) FROM seq", batch*1000))
	}
	const update = "UPDATE t SET v = @decoy WHERE id < 4000"
	s.Exec(t, update, "SET binlog_transaction_compression = ON", "DELETE FROM t WHERE id < 3000", "SET binlog_transaction_compression = OFF",
		"XA START 'undone'", "DELETE FROM t", "XA END 'undone'", "XA PREPARE 'undone'", "XA ROLLBACK 'undone'", "FLUSH BINARY LOGS")
	kept := enginetest.Text(s.Rows(t, "SELECT COUNT(*), SUM(id) FROM t"))
	time.Sleep(2100 * time.Millisecond) // Until then no summary is stored.

	cache := engine.SourceOptions{CacheDir: t.TempDir()}
	for _, options := range []engine.Options{{Threads: 1}, {Threads: 4, Source: cache}, {Threads: 3, Source: cache}} {
		options.Sources = []string{s.LogDir}
		e := enginetest.Open(t, options)
		enginetest.Expect(t, e, "SELECT COUNT(new_id) - COUNT(old_id), SUM(new_id) - SUM(old_id) FROM d.t", kept)
		enginetest.Expect(t, e, "SELECT type, COUNT(*) FROM changes GROUP BY 1", "INSERT | 40000\nUPDATE | 4000\nDELETE | 3000")
		enginetest.Expect(t, e, "SELECT transactions FROM table_stats", "42")
		enginetest.Expect(t, e, "SELECT COUNT(*), COUNT(DISTINCT transaction_id, gtid, commit_time) FROM changes WHERE query = '"+update+"'", "4000 | 1")
		enginetest.Expect(t, e, "SELECT status, updates, deletes, compressed, tables FROM transactions WHERE updates + deletes > 0",
			"COMMITTED | 4000 | 0 | 0 | [\"d.t\"]\nCOMMITTED | 0 | 3000 | 1 | [\"d.t\"]\nROLLED_BACK | 0 | 37000 | 0 | [\"d.t\"]")
		enginetest.Expect(t, e, "SELECT COUNT(DISTINCT position), MAX(row_index) FROM changes WHERE type = 'DELETE'", "1 | 2999")
		enginetest.Expect(t, e, "SELECT COUNT(*) FROM uncommitted_changes", "37000")

		ids := enginetest.Query(t, e, "SELECT transaction_id, gtid, commit_time FROM transactions WHERE updates > 0").Rows[0]
		for i, column := range []string{"transaction_id", "gtid", "commit_time"} {
			enginetest.Expect(t, e, "SELECT COUNT(*) FROM changes WHERE "+column+" = '"+ids[i]+"'", "4000")
		}
		for _, bound := range []string{ids[0], ids[2]} {
			options.From, options.To = bound, ""
			enginetest.Expect(t, enginetest.Open(t, options), "SELECT COUNT(*) FROM changes", "7000")
			options.From, options.To = "", bound
			enginetest.Expect(t, enginetest.Open(t, options), "SELECT COUNT(*) FROM changes", "40000")
		}
		// Closing waits for the summary to be stored.
		if err := e.Close(); err != nil {
			t.Fatal(err)
		}
	}
	checkStoredSummary(t, filepath.Join(s.LogDir, "binlog.000001"), cache)
	checkLongCompressedTransaction(t, s)
	checkLongStatement(t, s)
}

// A dump's INSERT is as long as its rows. To copy its text for each of them, or for each event, would take gigabytes.
func checkLongStatement(t *testing.T, s *mysqltest.Server) {
	const rows = 25_000
	insert := "INSERT INTO wordy VALUES ('')" + strings.Repeat(", ('"+strings.Repeat("x", 200)+"')", rows-1)
	s.Exec(t, "CREATE TABLE wordy (v TEXT)")
	s.ResetLogs(t)
	s.Exec(t, "SET binlog_transaction_compression = OFF", insert, "DELETE FROM wordy")
	e := enginetest.Logs(t, s.LogDir)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	enginetest.Expect(t, e, "SELECT LENGTH(query), n FROM (SELECT query, COUNT(size) AS n FROM changes GROUP BY 1) q ORDER BY 1", fmt.Sprintf("17 | %d\n%d | %[1]d", rows, len(insert)))
	runtime.ReadMemStats(&after)
	if copies := (after.TotalAlloc - before.TotalAlloc) / uint64(len(insert)); copies > 150 {
		t.Errorf("it allocated %d times the statement's length", copies)
	}
}

// A payload of over 4 MB is inflated from the file, piece by piece.
func checkLongCompressedTransaction(t *testing.T, s *mysqltest.Server) {
	t.Helper()
	s.Exec(t, "CREATE TABLE noise (id INT PRIMARY KEY, v TEXT)", "SET binlog_transaction_compression = ON",
		"INSERT INTO noise SELECT n, CONCAT("+strings.Repeat("HEX(RANDOM_BYTES(1000)), ", 6)+"n) FROM seq", "FLUSH BINARY LOGS")
	log := filepath.Join(s.LogDir, "binlog.000002")
	e := enginetest.Logs(t, log)
	enginetest.Expect(t, e, "SELECT size > 5e6, inserts FROM transactions WHERE compressed", "1 | 1000")
	enginetest.Expect(t, e, "SELECT SUM(CRC32(new_v)), MAX(row_index) FROM d.noise", enginetest.Text(s.Rows(t, "SELECT SUM(CRC32(v)), 999 FROM noise")))

	rewriteMiddle(t, log)
	if _, err := enginetest.Try(t.Context(), e, "SELECT SUM(new_id) FROM d.noise"); err == nil || !strings.Contains(err.Error(), "checksum mismatch") {
		t.Errorf("after rewriting the payload: %v", err)
	}
}

func checkStoredSummary(t *testing.T, log string, cache engine.SourceOptions) {
	t.Helper()
	count := func() (enginetest.Result, error) {
		e := enginetest.Open(t, engine.Options{Sources: []string{log}, Source: cache})
		defer e.Close()
		return enginetest.Try(t.Context(), e, "SELECT COUNT(*) FROM changes")
	}
	info, err := os.Stat(log)
	if err != nil {
		t.Fatal(err)
	}
	entries, _ := filepath.Glob(filepath.Join(cache.CacheDir, "*", "entries", "*"))
	if len(entries) != 1 {
		t.Fatalf("stored summaries: %v", entries)
	}
	stored, err := os.ReadFile(entries[0])
	if err != nil || int64(len(stored)) > info.Size()/100 {
		t.Fatalf("a summary of %d bytes for a log of %d: %v", len(stored), info.Size(), err)
	}
	stored[len(stored)/2] ^= 1
	if err := os.WriteFile(entries[0], stored, 0o600); err != nil {
		t.Fatal(err)
	}
	if result, err := count(); err != nil || result.Rows[0][0] != "47000" || len(result.Warnings) > 0 {
		t.Errorf("with a damaged summary: %v, %v", result, err)
	}

	// The second pass can trust the first only while the file stays as it was.
	logs, err := decoder.Open(t.Context(), decoder.Options{Sources: []string{log}, Source: decoder.SourceOptions{CacheDir: t.TempDir()}})
	if err != nil {
		t.Fatal(err)
	}
	defer logs.Close()
	snapshot, err := logs.Snapshot(t.Context(), nil)
	if err != nil {
		t.Fatal(err)
	}
	cursor := snapshot.NewCursor(decoder.Needs{})
	defer cursor.Close()
	for i, chunk := range snapshot.Chunks() {
		for cursor.Reset(chunk); cursor.NextEvent(); {
		}
		if cursor.Err() != nil {
			break
		}
		if i == 0 {
			rewriteMiddle(t, log)
		}
	}
	if err := cursor.Err(); err == nil || !strings.Contains(err.Error(), "damaged") {
		t.Errorf("after rewriting the log during a scan: %v", err)
	}
	if result, err := count(); err == nil || !strings.Contains(err.Error(), "damaged") {
		t.Errorf("after rewriting the log: %v, %v", result, err)
	}
}

// rewriteMiddle makes a change that keeps the size, both ends and the modification time.
func rewriteMiddle(t *testing.T, log string) {
	t.Helper()
	file, err := os.OpenFile(log, os.O_WRONLY, 0)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		t.Fatal(err)
	}
	if _, err := file.WriteAt([]byte("rewritten"), info.Size()/2); err != nil {
		t.Fatal(err)
	}
	if err := os.Chtimes(log, info.ModTime(), info.ModTime()); err != nil {
		t.Fatal(err)
	}
}

// MariaDB's replica starts a new relay log wherever the last one is full.
func TestATransactionSplitBetweenRelayLogsIsWhole(t *testing.T) {
	s := mysqltest.Start(t, mysqltest.MariaDB)
	withSequence(t, s)
	s.Exec(t, "CREATE TABLE t (id INT PRIMARY KEY, v VARCHAR(99))")
	for batch := range 3 {
		s.Exec(t, fmt.Sprintf("INSERT INTO t SELECT %d + n, REPEAT('x', 30) FROM seq", batch*1000))
	}
	relays := t.TempDir()
	replica := mysqltest.Start(t, mysqltest.MariaDB, "--server-id=2", "--max-relay-log-size=4096", "--log-slave-updates",
		"--relay-log="+filepath.Join(relays, "relay"))
	replica.Exec(t, fmt.Sprintf("CHANGE MASTER TO master_host = '127.0.0.1', master_port = %d, master_user = 'root'", s.Port), "START SLAVE IO_THREAD")

	e := enginetest.Logs(t, relays)
	for deadline := time.Now().Add(time.Minute); enginetest.Query(t, e, "SELECT COUNT(*) FROM changes").Rows[0][0] != "3000"; {
		if time.Sleep(20 * time.Millisecond); time.Now().After(deadline) {
			t.Fatal("the relay logs never showed all rows")
		}
	}
	const query = "SELECT gtid, commit_time, query, COUNT(*), SUM(new_id) FROM d.t GROUP BY 1, 2, 3"
	enginetest.Expect(t, e, query, enginetest.Text(enginetest.Query(t, enginetest.Logs(t, s.LogDir), query).Rows))
	enginetest.Expect(t, e, "SELECT SUM(new_id) FROM d.t", s.Rows(t, "SELECT SUM(id) FROM t")[0][0])
	enginetest.Expect(t, e, "SELECT COUNT(DISTINCT file) > 6, COUNT(DISTINCT transaction_id) FROM changes", "1 | 3")
	enginetest.Expect(t, e, "SELECT status, COUNT(*) FROM transactions WHERE inserts = 1000 OR status <> 'COMMITTED' GROUP BY 1", "COMMITTED | 3")
	expectWarnings(t, e, "SELECT COUNT(*) FROM changes")
}
