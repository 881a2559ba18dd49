package session

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"sync"
	"testing"

	"github.com/go-mysql-org/go-mysql/mysql"

	"github.com/binlogsql/binlogsql/engine/internal/expr"
	"github.com/binlogsql/binlogsql/internal/budget"
	"github.com/binlogsql/binlogsql/internal/scan"
	"github.com/binlogsql/binlogsql/internal/sqltype"
)

// The work here does not look at its context, and goes on only after the statement has failed.
func TestAStoppedStatementFailsAtOnceAndTheNextWaitsForItsWork(t *testing.T) {
	for _, text := range []string{
		"SELECT n FROM endless",
		"SELECT n FROM endless ORDER BY -n",
		"SELECT * FROM stuck()",
		"SET @a = (SELECT n FROM endless LIMIT 1)",
		"CREATE TEMPORARY TABLE t AS SELECT n FROM endless LIMIT 1",
		"CREATE VIEW t AS SELECT * FROM stuck()",
	} {
		ctx, cancel := context.WithCancel(t.Context())
		goOn := make(chan struct{})
		hang := func() {
			cancel()
			<-goOn
		}
		var f *fixture
		f = newFixture(t, func(c *Config) {
			c.TableFunctions = map[string]TableFunction{"stuck": func(*expr.Env, []*expr.Expr) (scan.Table, error) {
				hang()
				return f.endless, nil
			}}
		})
		f.endless.Row = func(int) ([]sqltype.Value, error) {
			hang()
			return []sqltype.Value{sqltype.WordValue(1)}, nil
		}
		s := f.session(t)
		if err := s.Exec(ctx, text); !errors.Is(err, context.Canceled) {
			t.Errorf("%s: got %v", text, err)
		}
		expect(t, f.session(t), fmt.Sprint("SELECT command FROM information_schema.processlist WHERE id = ", s.client.ID), "Query")
		close(goOn)
		expect(t, s, "SELECT @a", "NULL")
		expectError(t, s, "SELECT * FROM t", mysql.ER_NO_SUCH_TABLE)
		if n := f.Unclosed(); n != 0 {
			t.Errorf("%s: %d scans are left open", text, n)
		}
	}
}

// Each of these would run for many minutes, and the session's next statement waits for it.
func TestWorkOnLongValuesEndsWhenItIsStopped(t *testing.T) {
	s := newFixture(t, func(c *Config) { c.Budget = budget.New(1 << 30) }).session(t)
	run(t, s, "SET @long = REPEAT('a', 4000000)")
	for _, expression := range []string{
		"@long LIKE CONCAT('%', REPEAT('a_', 100000), 'b%')",
		"REGEXP_INSTR(@long, CONCAT(REPEAT('[ab]{1000}', 50), 'c'))",
		"@long REGEXP CONCAT(REPEAT('[ab]{1000}', 50), 'c')",
		"LOCATE(CONCAT(REPEAT('a', 2000000), 'éb'), CONCAT(@long, 'é') COLLATE utf8mb4_unicode_ci)",
	} {
		expectError(t, s, "SELECT /*+ MAX_EXECUTION_TIME(50) */ "+expression, codeTimeout)
		expect(t, s, "SELECT 1", "1")
	}
}

func TestALongValueThatRowsShareIsNotCopiedForAWholeBatchAtOnce(t *testing.T) {
	f := newFixture(t, func(c *Config) { c.Budget = budget.New(16 << 20) })
	f.endless.Count = 1000
	s := f.session(t)
	run(t, s, "SET @long = BINARY REPEAT('a', 200000)")
	for _, text := range []string{
		"SELECT COUNT(DISTINCT @long, n % 2) FROM endless",
		"SELECT COUNT(DISTINCT wide, n % 2) FROM endless, (SELECT MAX(@long) wide FROM three) one",
		"SELECT COUNT(DISTINCT (SELECT MAX(@long) FROM three), n % 2) FROM endless",
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		expect(t, s, text, "2")
		// A key for each row would take 200 MB.
		if runtime.ReadMemStats(&after); after.TotalAlloc-before.TotalAlloc > 64<<20 {
			t.Errorf("%s: %d MiB were allocated", text, (after.TotalAlloc-before.TotalAlloc)>>20)
		}
	}
}

// The rows are taken a few at a time, and the columns that are not keys must have their values in each piece.
func TestRowsThatShareALongValueAreGroupedAndSortedWhole(t *testing.T) {
	f := newFixture(t)
	// Just more than one piece holds. With batches of one row, each row is a sorted run whose key stays in memory.
	f.endless.Count = 24
	const joined = " FROM endless, (SELECT MAX(BINARY REPEAT('a', 200000)) wide FROM three) one "
	s := f.session(t)
	expect(t, s, "SELECT COUNT(*), SUM(twice) FROM (SELECT ANY_VALUE(n * 2) twice"+joined+"GROUP BY wide, n) g", "24 600")
	expect(t, s, "SELECT n * 2"+joined+"ORDER BY wide, -n LIMIT 2", "48; 46")
}

func TestAChainOfExpressionsThatRepeatAColumnDoesNotDouble(t *testing.T) {
	text := "WITH c0 AS (SELECT n x FROM three)"
	for i := range 60 {
		text += fmt.Sprintf(", c%d AS (SELECT CASE WHEN x > 1 THEN x ELSE x + 1 END x FROM c%d)", i+1, i)
	}
	expect(t, newFixture(t).session(t), text+" SELECT x FROM c60 WHERE x > 1", "2; 2; 3")
}

func TestClosingRowsStopsWorkersThatReadAhead(t *testing.T) {
	f := newFixture(t, func(c *Config) { c.Budget = budget.New(1 << 30) })
	f.endless.Count, f.endless.PartRows = 2, 1
	rows, err := f.session(t).Query(t.Context(), "SELECT SLEEP((n - 1) * 3600) FROM endless")
	if err != nil || !rows.Next() {
		t.Fatal(err)
	}
	if err := rows.Close(); err != nil {
		t.Error(err)
	}
}

func TestClientsPastTheMemoryLimitWaitForAPlace(t *testing.T) {
	f := newFixture(t, func(c *Config) { c.Budget = budget.New(fewestPlaces * bytesPerPlace) })
	connect := func() *Session {
		s := f.host.Session(Client{HangUp: func() {}})
		t.Cleanup(s.Close)
		return s
	}
	var first *Session
	var unread *Rows
	for range fewestPlaces {
		var err error
		first = connect()
		if unread, err = first.Query(t.Context(), "SELECT n FROM three"); err != nil {
			t.Fatal(err)
		}
	}
	if first.Stalled(); !unread.Next() {
		t.Fatalf("a stalled client lost its query while nobody waited: %v", unread.Err())
	}
	late := connect()
	expect(t, late, "SELECT COUNT(*) FROM information_schema.processlist", fmt.Sprint(fewestPlaces+1))
	expectError(t, late, "SELECT /*+ MAX_EXECUTION_TIME(5) */ n FROM three", codeTimeout)

	var waiter sync.WaitGroup
	waiter.Go(func() { expect(t, late, "SELECT n FROM three", "1; 2; 3") })
	waitFor(t, "the query to wait", func() bool { return f.host.admission().waiting.Load() == 1 })
	first.Stalled()
	waiter.Wait()
	if unread.Next() || codeOf(unread.Err()) != mysql.ER_OUT_OF_RESOURCES {
		t.Errorf("the stalled client got %v", unread.Err())
	}
}
