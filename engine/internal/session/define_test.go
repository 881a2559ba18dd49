package session

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/go-mysql-org/go-mysql/mysql"

	"github.com/binlogsql/binlogsql/internal/budget"
)

func TestViewsAndTemporaryTablesBelongToOneSession(t *testing.T) {
	f := newFixture(t)
	mine, other := f.session(t), f.session(t)
	run(t, mine, "CREATE TEMPORARY TABLE Big AS SELECT n, n * 10 AS ten FROM three WHERE n > 1", "CREATE VIEW v (x) AS SELECT ten FROM big")
	expect(t, mine, "SELECT x, n FROM v JOIN binlog.big ON x = ten ORDER BY x", "20 2; 30 3")
	expect(t, mine, "SHOW FULL TABLES", "Big BASE TABLE; broken BASE TABLE; endless BASE TABLE; three BASE TABLE; v VIEW")
	expect(t, mine, "SELECT table_name FROM information_schema.views", "v")
	const columns = "SELECT column_name FROM information_schema.columns WHERE table_name = 'Big'"
	expect(t, mine, columns, "n; ten")

	expect(t, other, columns, "")
	expect(t, other, "SHOW TABLES", "broken; endless; three")
	expectError(t, other, "SELECT * FROM v", mysql.ER_NO_SUCH_TABLE)
	expectError(t, other, "DROP TABLE big", mysql.ER_BAD_TABLE_ERROR)

	expectError(t, mine, "DROP VIEW v, big", mysql.ER_BAD_TABLE_ERROR)
	run(t, mine, "DROP VIEW v", "DROP TEMPORARY TABLE big", "DROP TABLE IF EXISTS big")
	expect(t, mine, "SHOW TABLES", "broken; endless; three")
}

func TestAColumnIsNamedByItsExpressionWhereverTheCommasStand(t *testing.T) {
	s := newFixture(t).session(t)
	expect(t, s, "SELECT `n + 1`, `ABS(n)`, `n * 2` FROM (SELECT n + 1 , ABS(n)\n,n * 2 FROM three WHERE n = 3) t", "4 3 6")
}

func TestNoObjectTakesANameInUse(t *testing.T) {
	s := newFixture(t).session(t)
	run(t, s, "CREATE VIEW v AS SELECT 1 a", "CREATE TEMPORARY TABLE t SELECT 1 a")
	for _, text := range []string{
		"CREATE TEMPORARY TABLE three AS SELECT 1", "CREATE TEMPORARY TABLE V AS SELECT 1", "CREATE TEMPORARY TABLE t AS SELECT 1",
		"CREATE VIEW v AS SELECT 2", "CREATE OR REPLACE VIEW t AS SELECT 2", "CREATE OR REPLACE VIEW three AS SELECT 2",
	} {
		expectError(t, s, text, mysql.ER_TABLE_EXISTS_ERROR)
	}
	expectError(t, s, "CREATE TEMPORARY TABLE u AS SELECT * FROM three a, three b", mysql.ER_DUP_FIELDNAME)
	run(t, s, "CREATE TEMPORARY TABLE IF NOT EXISTS t AS SELECT 2 a", "CREATE OR REPLACE VIEW v AS SELECT 3 a")
	expect(t, s, "SELECT t.a, v.a FROM t, v", "1 3")
}

func TestViewsCannotExpandWithoutEnd(t *testing.T) {
	s := newFixture(t).session(t)
	run(t, s, "CREATE VIEW v0 AS SELECT 1 a", "CREATE VIEW w AS SELECT a FROM v0")
	expectError(t, s, "CREATE OR REPLACE VIEW v0 AS SELECT a FROM w", mysql.ER_VIEW_RECURSIVE)
	for i := 1; i < 12; i++ {
		err := s.Exec(t.Context(), fmt.Sprintf("CREATE VIEW v%d AS SELECT x.a FROM v%d x, v%[2]d y", i, i-1))
		if codeOf(err) == mysql.ER_TOO_MANY_TABLES {
			return
		}
	}
	t.Error("views that double at each step met no limit")
}

func TestTemporaryTableShowsTimestampsInTheCurrentZone(t *testing.T) {
	s := newFixture(t).session(t)
	noon := time.Date(2024, 1, 1, 12, 0, 0, 0, time.UTC)
	if err := s.Exec(t.Context(), "CREATE TEMPORARY TABLE t AS SELECT CAST('2024-01-01 12:00:00' AS DATETIME) plain, ? stamp", noon); err != nil {
		t.Fatal(err)
	}
	run(t, s, "SET time_zone = '+05:30'")
	expect(t, s, "SELECT * FROM t", "2024-01-01 12:00:00 2024-01-01 17:30:00.000000")
}

func TestTemporaryTablesPastTheBudgetSpill(t *testing.T) {
	f := newFixture(t, func(c *Config) { c.Budget = budget.New(1 << 20) })
	const large = "CREATE TEMPORARY TABLE t AS SELECT n, REPEAT(n % 10, 5000) AS filler FROM endless LIMIT 3000"
	first, second := f.session(t), f.session(t)
	run(t, first, large)
	run(t, second, large)
	for _, s := range []*Session{first, second} {
		expect(t, s, "SELECT COUNT(*), SUM(n), SUM(filler = REPEAT(n % 10, 5000)) FROM t", "3000 4501500 3000")
	}
	// With nowhere to spill to, the same rows do not fit.
	for _, variable := range []string{"TMPDIR", "TMP"} {
		t.Setenv(variable, filepath.Join(os.DevNull, "none"))
	}
	third := f.session(t)
	if err := third.Exec(t.Context(), large); err == nil || !strings.Contains(err.Error(), "TMPDIR") {
		t.Errorf("got %v", err)
	}
	expectError(t, third, "SELECT * FROM t", mysql.ER_NO_SUCH_TABLE)
}

func TestWhatASessionKeepsCountsAgainstTheBudgetUntilDropped(t *testing.T) {
	const limit = 10 << 20
	f := newFixture(t, func(c *Config) { c.Budget = budget.New(limit) })
	long := "'" + strings.Repeat("x", 100_000) + "'"
	for _, pattern := range []string{"SET @v%d = " + long, "CREATE VIEW v%d AS SELECT " + long + " a", "PREPARE p%d FROM \"SELECT " + long + "\""} {
		s := f.session(t)
		var err error
		for i := 0; i < 110 && err == nil; i++ {
			err = s.Exec(t.Context(), fmt.Sprintf(pattern, i))
		}
		if codeOf(err) != mysql.ER_OUT_OF_RESOURCES {
			t.Errorf("%.30s: got %.200v", pattern, err)
		}
		s.Close()
		s = f.session(t)
		if _, err := s.Hold(limit - 1000); err != nil {
			t.Errorf("after %.30s: %v", pattern, err)
		}
		s.Close()
	}
}
