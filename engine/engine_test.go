package engine_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/binlogsql/binlogsql/engine"
	"github.com/binlogsql/binlogsql/internal/enginetest"
	"github.com/binlogsql/binlogsql/internal/mysqltest"
)

func firstCount(t *testing.T, e *engine.Engine, query string) (count int, warnings []string, err error) {
	rows, err := e.Query(t.Context(), query)
	if err != nil {
		return 0, nil, err
	}
	if rows.Next() {
		err = rows.Scan(&count)
	}
	err = errors.Join(err, rows.Close())
	return count, rows.Warnings(), err
}

func TestOnlyAQueryThatNeedsTheLogsReadsThem(t *testing.T) {
	log, err := os.ReadFile("../examples/employees/binlog.000001")
	if err != nil {
		t.Fatal(err)
	}
	log[len(log)/2] ^= 0xff
	damaged := filepath.Join(t.TempDir(), "binlog.000001")
	if err := os.WriteFile(damaged, log, 0o600); err != nil {
		t.Fatal(err)
	}
	e := enginetest.Open(t, engine.Options{Sources: []string{damaged}})
	for _, query := range []string{"SELECT 1", "SET @a = 1", "CREATE VIEW v AS SELECT type FROM changes"} {
		if _, warnings, err := firstCount(t, e, query); err != nil || len(warnings) > 0 {
			t.Errorf("%s: got %q, %v", query, warnings, err)
		}
	}
	if _, _, err := firstCount(t, e, "SELECT COUNT(*) FROM changes"); err == nil || !strings.Contains(err.Error(), "binlog.000001") {
		t.Errorf("got %v, want the damage", err)
	}
}

func TestGapBetweenLogsWarnsOnceOrFailsIfStrict(t *testing.T) {
	options := engine.Options{Sources: []string{"internal/wire/testdata/ledger/binlog.000001", "internal/wire/testdata/ledger/binlog.000003"}}
	const query = "SELECT COUNT(*) FROM changes a JOIN changes b USING (file, position)"
	count, warnings, err := firstCount(t, enginetest.Open(t, options), query)
	if err != nil || count != 160 || len(warnings) != 1 {
		t.Fatalf("got %d rows, %q, %v", count, warnings, err)
	}
	options.Strict = true
	if _, _, err := firstCount(t, enginetest.Open(t, options), query); err == nil || !strings.Contains(err.Error(), warnings[0]) {
		t.Errorf("strict: got %v", err)
	}
}

func TestCloseEndsOpenRowsAndRefusesMoreQueries(t *testing.T) {
	e := enginetest.Open(t, engine.Options{Sources: []string{"internal/wire/testdata/ledger"}})
	rows, err := e.Query(t.Context(), "SELECT row_after FROM changes")
	if err != nil || !rows.Next() {
		t.Fatal(err)
	}
	var closers sync.WaitGroup
	for range 2 {
		closers.Go(func() { _ = e.Close() })
	}
	closers.Wait()
	if rows.Next() || rows.Err() == nil {
		t.Error("the rows went on, or ended as if whole")
	}
	if _, _, err := firstCount(t, e, "SELECT 1"); err == nil {
		t.Error("a closed engine ran a query")
	}
}

func TestOpenRefusesAnUnknownTimeZone(t *testing.T) {
	_, err := engine.Open(t.Context(), engine.Options{Sources: []string{"../examples/employees"}, TimeZone: "Mars/Olympus"})
	if err == nil || !strings.Contains(err.Error(), "Mars/Olympus") {
		t.Errorf("got %v", err)
	}
}

func TestEveryTableAndColumnNameWorksUnquotedWhereItDoesInMySQL(t *testing.T) {
	real := mysqltest.Start(t, mysqltest.MySQL84)
	real.Exec(t, "USE mysql")
	e := enginetest.Logs(t, "../examples/employees")
	names := enginetest.Query(t, e, `SELECT column_name FROM information_schema.columns WHERE table_schema = 'binlog'
		UNION SELECT table_name FROM information_schema.tables WHERE table_schema = 'binlog' UNION SELECT 'binlog'`).Rows
	for _, pattern := range []string{
		"SELECT NAME FROM (SELECT 7 AS NAME) a JOIN (SELECT 7 NAME) b USING (NAME)",
		"WITH NAME (NAME) AS (SELECT 7) SELECT NAME.NAME FROM NAME",
		"SELECT NAME FROM (SELECT 7) NAME (NAME) WHERE NAME IN (7) GROUP BY NAME HAVING NAME > 0 ORDER BY NAME",
		"SELECT MAX(NAME) OVER (PARTITION BY NAME ORDER BY NAME) FROM (SELECT 7 NAME) AS NAME",
	} {
		for _, name := range names {
			query := strings.ReplaceAll(pattern, "NAME", name[0])
			enginetest.Expect(t, e, query, enginetest.Text(real.Rows(t, query)))
		}
	}
}
