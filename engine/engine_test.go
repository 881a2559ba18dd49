package engine_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/binlogsql/binlogsql/decoder/source"
	"github.com/binlogsql/binlogsql/engine"
)

func openLogs(t *testing.T, options engine.Options) *engine.Engine {
	t.Helper()
	options.Source = source.Options{CacheDir: t.TempDir()}
	e, err := engine.Open(t.Context(), options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { e.Close() })
	return e
}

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
	e := openLogs(t, engine.Options{Sources: []string{damaged}})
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
	options := engine.Options{Sources: []string{"wire/testdata/ledger/binlog.000001", "wire/testdata/ledger/binlog.000003"}}
	const query = "SELECT COUNT(*) FROM changes a JOIN changes b USING (file, position)"
	count, warnings, err := firstCount(t, openLogs(t, options), query)
	if err != nil || count != 160 || len(warnings) != 1 {
		t.Fatalf("got %d rows, %q, %v", count, warnings, err)
	}
	options.Strict = true
	if _, _, err := firstCount(t, openLogs(t, options), query); err == nil || !strings.Contains(err.Error(), warnings[0]) {
		t.Errorf("strict: got %v", err)
	}
}

func TestCloseEndsOpenRowsAndRefusesMoreQueries(t *testing.T) {
	e := openLogs(t, engine.Options{Sources: []string{"wire/testdata/ledger"}})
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
