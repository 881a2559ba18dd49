package session

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-mysql-org/go-mysql/mysql"
)

func TestSelectAsksForNoOtherDatabase(t *testing.T) {
	f := newFixture(t)
	s := f.session(t)
	expect(t, s, "SELECT n FROM three WHERE n = 2", "2")
	expect(t, s, "SELECT COUNT(*) FROM three a JOIN three b USING (n) WHERE n IN (SELECT n FROM three)", "3")
	run(t, s, "SET autocommit = 0", "USE binlog", "SHOW TABLES")
	if n := f.Searches.Load(); n != 0 {
		t.Errorf("the catalog was searched %d times", n)
	}
}

func TestPanicIsThatQuerysError(t *testing.T) {
	f := newFixture(t)
	s := f.session(t)
	for _, text := range []string{"SELECT n FROM broken", "CREATE TEMPORARY TABLE t AS SELECT n FROM broken", "EXPLAIN ANALYZE SELECT n FROM broken"} {
		expectError(t, s, text, mysql.ER_INTERNAL_ERROR)
	}
	expect(t, s, "SELECT 1", "1")
	if n := f.Unclosed(); n != 0 {
		t.Errorf("%d scans are left open", n)
	}
}

func TestWarningsComeOnceEachAndLastUntilTheNextStatement(t *testing.T) {
	f := newFixture(t)
	s := f.session(t)
	f.logWarnings = []string{"a file is missing"}
	rows, err := s.Query(t.Context(), "SELECT n / 0 FROM endless")
	if err != nil || !rows.Next() || !rows.Next() {
		t.Fatal(err)
	}
	rows.Close()
	if got, want := rows.Warnings(), []string{"a file is missing", "Division by 0"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	f.logWarnings = nil
	expect(t, s, "SHOW WARNINGS", "Warning 1105 a file is missing; Warning 1365 Division by 0")
	expect(t, s, "SHOW WARNINGS LIMIT 1, 5", "Warning 1365 Division by 0")
	expect(t, s, "SHOW COUNT(*) WARNINGS", "2")
	expect(t, s, "SHOW ERRORS", "")
	expectError(t, s, "EXECUTE nothing", mysql.ER_UNKNOWN_STMT_HANDLER)
	expect(t, s, "SHOW ERRORS", "Error 1243 no statement is prepared as nothing")
	run(t, s, "SELECT 1")
	expect(t, s, "SHOW WARNINGS", "")
}

func TestStrictMakesAWarningFailAndKeepsNoTable(t *testing.T) {
	s := newFixture(t, func(c *Config) { c.Strict = true }).session(t)
	expectError(t, s, "SELECT 1 / 0", mysql.ER_UNKNOWN_ERROR)
	expectError(t, s, "CREATE TEMPORARY TABLE t AS SELECT 1 / 0 q", mysql.ER_UNKNOWN_ERROR)
	expectError(t, s, "SELECT * FROM t", mysql.ER_NO_SUCH_TABLE)
}

// waitFor polls, since what it waits for happens on another goroutine.
func waitFor(t *testing.T, what string, happened func() bool) {
	t.Helper()
	for deadline := time.Now().Add(10 * time.Second); !happened(); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("waited in vain for %s", what)
		}
	}
}

func TestEveryWayToStopAQueryEndsItWithItsReason(t *testing.T) {
	const forEver = "SELECT n FROM endless WHERE n < 0"
	type running struct {
		*fixture
		session *Session
		cancel  context.CancelFunc
	}
	for name, way := range map[string]struct {
		stop func(running) error
		code uint16
	}{
		"context":       {func(r running) error { r.cancel(); return nil }, mysql.ER_QUERY_INTERRUPTED},
		"session close": {func(r running) error { r.session.Close(); return nil }, mysql.ER_QUERY_INTERRUPTED},
		"host close":    {func(r running) error { r.host.Close(); return nil }, mysql.ER_SERVER_SHUTDOWN},
		"KILL QUERY": {func(r running) error {
			_, err := r.host.Query(context.Background(), fmt.Sprint("KILL QUERY ", r.session.client.ID))
			return err
		}, mysql.ER_QUERY_INTERRUPTED},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			s := f.session(t)
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			result := make(chan error)
			go func() { result <- s.Exec(ctx, forEver) }()
			waitFor(t, "the query to start", func() bool { return f.endless.Readers.Load() == 1 })
			if err := way.stop(running{f, s, cancel}); err != nil {
				t.Fatal(err)
			}
			if err := <-result; codeOf(err) != way.code {
				t.Errorf("got %v, want error %d", err, way.code)
			}
			waitFor(t, "the scan to be closed", func() bool { return f.Unclosed() == 0 })
		})
	}
}

func TestMaxExecutionTimeComesFromTheHintOrElseTheVariable(t *testing.T) {
	s := newFixture(t).session(t)
	expectError(t, s, "SELECT /*+ max_execution_time(5) */ n FROM endless WHERE n < 0", codeTimeout)
	expect(t, s, "SELECT SLEEP(0.02), '/*+ MAX_EXECUTION_TIME(1) */' IS NULL", "0 0")
	run(t, s, "SET max_execution_time = 5")
	expectError(t, s, "SELECT n FROM endless WHERE n < 0", codeTimeout)
	expectError(t, s, "EXPLAIN ANALYZE SELECT n FROM endless", codeTimeout)
	expect(t, s, "SELECT /*+ MAX_EXECUTION_TIME(60000) */ SLEEP(0.02)", "0")
}

func TestCancellingClosesRowsThatNobodyReads(t *testing.T) {
	f := newFixture(t)
	s := f.session(t)
	ctx, cancel := context.WithCancel(t.Context())
	rows, err := s.Query(ctx, "SELECT n FROM endless")
	if err != nil || !rows.Next() {
		t.Fatal(err)
	}
	if _, err := answer(s, "SELECT 1"); err == nil || !strings.Contains(err.Error(), "busy") {
		t.Errorf("a second query got %v", err)
	}
	cancel()
	expect(t, s, "SELECT 1", "1")
	if rows.Next() || !errors.Is(rows.Err(), context.Canceled) || f.Unclosed() != 0 {
		t.Errorf("got %v with %d open scans", rows.Err(), f.Unclosed())
	}
}

func TestSessionsSeeAndKillOnlyThoseOfTheirUser(t *testing.T) {
	f := newFixture(t)
	embedder := f.session(t)
	hungUp := false
	first := f.host.Session(Client{ID: 100, User: "binlog", HangUp: func() { hungUp = true }})
	second := f.host.Session(Client{ID: 101, User: "binlog"})
	expect(t, second, "SELECT id, command FROM information_schema.processlist", "100 Sleep; 101 Query")
	expectError(t, second, fmt.Sprint("KILL ", embedder.client.ID), mysql.ER_NO_SUCH_THREAD)
	if run(t, second, "KILL QUERY 100"); hungUp {
		t.Error("KILL QUERY hung up")
	}
	if run(t, second, "KILL 100"); !hungUp {
		t.Error("KILL did not hang up")
	}
	first.Close()
	expect(t, second, "SELECT id FROM information_schema.processlist", "101")
}

func TestSettingsThatCannotBeHonouredAreRefusedAndLeaveTheOldValue(t *testing.T) {
	s := newFixture(t, func(c *Config) { c.TimeZone = "Asia/Tokyo" }).session(t)
	for _, text := range []string{
		"SET time_zone = 'Mars/Olympus'", "SET NAMES latin1", "SET sql_mode = 'NO_BACKSLASH_ESCAPES'", "SET max_allowed_packet = 1073741824",
	} {
		if err := s.Exec(t.Context(), text); err == nil {
			t.Errorf("%s was accepted", text)
		}
	}
	expect(t, s, "SELECT @@time_zone, @@character_set_results, @@sql_mode LIKE '%BACKSLASH%', @@max_allowed_packet", "Asia/Tokyo utf8mb4 0 67108864")
	run(t, s, "SET time_zone = '+01:00'", "SET time_zone = DEFAULT", "SET NAMES utf8mb4 COLLATE utf8mb4_bin")
	expect(t, s, "SELECT @@time_zone, @@collation_connection", "Asia/Tokyo utf8mb4_bin")
}

func TestStatementsThatClientsSendUnaskedSucceed(t *testing.T) {
	run(t, newFixture(t).session(t),
		"DO 1", "/* ping */ do sleep(0), 2", "SHOW GRANTS", "SHOW GRANTS FOR CURRENT_USER()", "SHOW PRIVILEGES", "SHOW OPEN TABLES FROM binlog",
		"SELECT CURRENT_ROLE(), CURRENT_USER(), VERSION(), @@global.version", "SHOW STORAGE ENGINES", "SHOW CREATE DATABASE binlog",
		"SHOW CREATE DATABASE IF NOT EXISTS `binlog`", "SELECT SQL_CACHE 1", "SHOW INDEX FROM three WHERE Key_name = 'PRIMARY'",
		"SHOW TABLE STATUS", "SHOW FULL PROCESSLIST", "SHOW PLUGINS", "SHOW COLLATION", "SHOW TRIGGERS", "SHOW PROCEDURE STATUS",
		"SELECT * FROM performance_schema.session_variables", "SELECT * FROM performance_schema.global_status",
		"SELECT * FROM information_schema.routines", "/*!40101 SET NAMES utf8 COLLATE utf8_bin */", "SET character_set_results = NULL",
		"SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED", "SET autocommit = 0", "START TRANSACTION READ ONLY", "SAVEPOINT a",
		"LOCK TABLES three READ", "UNLOCK TABLES", "COMMIT", "ROLLBACK", "-- nothing")
}

func TestWordsThatMySQLDoesNotReserveNeedNoQuotes(t *testing.T) {
	s := newFixture(t).session(t)
	run(t, s, "CREATE TEMPORARY TABLE t AS SELECT 'file' AS file, n AS position FROM three",
		" CREATE VIEW v AS SELECT file, position FROM t a JOIN t b USING (FILE, position)")
	expect(t, s, "SELECT * FROM v file JOIN (SELECT 2) two (position) USING (position)", "2 file")
	expect(t, s, "SELECT * FROM (SELECT 1 AS count, 2 AS max) a JOIN (SELECT 1 AS count, 2 AS max) b USING (count, max)", "1 2")
	expectError(t, s, "SELECT 1 a file", mysql.ER_PARSE_ERROR)
}

func TestUptimeIsNeverZero(t *testing.T) {
	if got, err := answer(newFixture(t).session(t), "SHOW GLOBAL STATUS LIKE 'Uptime'"); err != nil || got == "" || got == "Uptime 0" {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestEverySystemTableCanBeRead(t *testing.T) {
	s := newFixture(t).session(t)
	for _, database := range []string{"information_schema", "performance_schema", "mysql"} {
		names, err := answer(s, "SHOW TABLES FROM "+database)
		if err != nil || names == "" {
			t.Fatalf("%s: got %q, %v", database, names, err)
		}
		for name := range strings.SplitSeq(names, "; ") {
			if _, err := answer(s, "SELECT * FROM "+database+".`"+name+"`"); err != nil {
				t.Errorf("%s.%s: %v", database, name, err)
			}
		}
	}
}

func TestCommentsShowInDescribeAndInformationSchema(t *testing.T) {
	s := newFixture(t).session(t)
	expect(t, s, "DESCRIBE three", "n bigint NO  NULL  A number")
	expect(t, s, "SHOW COLUMNS FROM three", "n bigint NO  NULL ")
	expect(t, s, "SHOW FULL COLUMNS FROM three LIKE 'n'", "n bigint NULL NO  NULL  select A number")
	expect(t, s, "SELECT column_comment FROM information_schema.columns WHERE table_name = 'three'", "A number")
}

func TestExplainShowsTheTreeAndRunsOnlyWithAnalyze(t *testing.T) {
	s := newFixture(t).session(t)
	tree, err := answer(s, "EXPLAIN SELECT n FROM broken WHERE n > 1")
	if err != nil || !strings.Contains(tree, "n > 1") || !strings.Contains(tree, "broken") {
		t.Errorf("got %q, %v", tree, err)
	}
}

func TestPrepareAndExecuteBindUserVariables(t *testing.T) {
	s := newFixture(t).session(t)
	run(t, s, "PREPARE p FROM 'SELECT n, ? FROM three WHERE n > ?'", "SET @a = 'x', @b = 2")
	expect(t, s, "EXECUTE p USING @a, @b", "3 x")
	run(t, s, "SET @b = 1")
	expect(t, s, "EXECUTE P USING @unset, @b", "2 NULL; 3 NULL")
	expectError(t, s, "EXECUTE p USING @a", mysql.ER_WRONG_ARGUMENTS)
	run(t, s, "DEALLOCATE PREPARE p")
	expectError(t, s, "EXECUTE p", mysql.ER_UNKNOWN_STMT_HANDLER)
}

func TestFoundRowsCountsTheLastResult(t *testing.T) {
	s := newFixture(t).session(t)
	run(t, s, "SELECT n FROM three LIMIT 2")
	expect(t, s, "SELECT FOUND_ROWS()", "2")
	run(t, s, "SELECT SQL_CALC_FOUND_ROWS n FROM three LIMIT 2")
	expect(t, s, "SELECT FOUND_ROWS()", "3")
}
