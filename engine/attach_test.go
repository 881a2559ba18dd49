package engine_test

import (
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/binlogsql/binlogsql/engine"
	"github.com/binlogsql/binlogsql/internal/enginetest"
)

const employeesLog = "../examples/employees"

func writeReport(t *testing.T, name, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func openAttached(t *testing.T, options engine.Options) *engine.Engine {
	t.Helper()
	if options.Sources == nil {
		options.Sources = []string{employeesLog}
	}
	options.Source.Remote.NoDefaults = true
	return enginetest.Open(t, options)
}

// wantAttachRefused also checks that the message has no password, all of which hold "s3cret".
func wantAttachRefused(t *testing.T, want string, attach ...string) {
	t.Helper()
	options := engine.Options{Sources: []string{employeesLog}, Attach: attach}
	options.Source.CacheDir, options.Source.Remote.NoDefaults = t.TempDir(), true
	if _, err := engine.Open(t.Context(), options); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "s3cret") {
		t.Errorf("%q: got %v, want %q", attach, err, want)
	}
}

func TestChangesJoinWithAReport(t *testing.T) {
	report := writeReport(t, "Store List.csv", "Stores;;;\n\nStore;City;Rent;Opened\n2;Köln;1.200,50;31.01.2024\n7;PARIS;900,25;01.02.2024\n8;paris;0,10;02.02.2024\n99;Rome;5;03.02.2024\n")
	e := openAttached(t, engine.Options{Attach: []string{report}})
	queries := map[string]string{
		"SELECT c.type, s.city FROM changes c JOIN store_list s ON s.store = c.row_after->>'$.store_id' ORDER BY s.store":   "INSERT | Köln\nINSERT | PARIS\nUPDATE | paris",
		"SELECT s.store FROM store_list s LEFT JOIN changes c ON s.store = c.row_after->>'$.store_id' WHERE c.type IS NULL": "99",
		"SELECT COUNT(*), SUM(rent) FROM store_list WHERE city = 'Paris' AND opened >= '2024-02-01'":                        "2 | 900.35",
		"SELECT TABLE_ROWS FROM information_schema.TABLES WHERE TABLE_NAME = 'store_list'":                                  "4",
		"SELECT COUNT(DISTINCT city) FROM store_list":                                                                       "3",
		"SELECT COUNT(*) FROM store_list":                                       "4",
		"SELECT COUNT(*) FROM store_list a, store_list b WHERE a.rent > b.rent": "6",
		"SELECT * FROM store_list WHERE city = 'Ko\u0308ln'":                    "2 | Köln | 1200.50 | 2024-01-31",
	}
	var all sync.WaitGroup
	for query, want := range queries {
		all.Go(func() {
			if result, err := enginetest.Try(t.Context(), e, query); err != nil || enginetest.Text(result.Rows) != want {
				t.Errorf("%s: got %q, %v, want %q", query, result.Rows, err, want)
			}
		})
	}
	all.Wait()
	if _, err := enginetest.Try(t.Context(), e, "DELETE FROM store_list"); err == nil {
		t.Error("a report could be changed")
	}
}

func TestAReportsInstantsFollowTheSessionZone(t *testing.T) {
	report := writeReport(t, "r.csv", "instant,wall\n2024-07-01T10:00:00Z,2024-07-01 10:00:00\n")
	e := openAttached(t, engine.Options{Attach: []string{report}, TimeZone: "Europe/Paris"})
	enginetest.Expect(t, e, "SELECT * FROM r", "2024-07-01 12:00:00 | 2024-07-01 10:00:00")
}

func TestBadAttachmentsAreRefusedWithoutTheirPasswords(t *testing.T) {
	report := writeReport(t, "Changes.csv", "a\n1\n")
	for _, c := range []struct {
		attach []string
		want   string
	}{
		{[]string{report}, "changes is one of the logs' own tables"},
		{[]string{"r=" + report, "R=" + report}, "R is already attached"},
		{[]string{report + ".csv"}, "Changes.csv.csv: "},
		{[]string{"Binlog=mysql://u@127.0.0.1/d"}, `"Binlog" is taken`},
		{[]string{"now=mysql://u@127.0.0.1"}, "names no database"},
		{[]string{"now=mysql://u:s3cret@127.0.0.1/d"}, "must not hold a password"},
		{[]string{"mysql://u:s3cret=@127.0.0.1/d"}, "NAME=mysql://"},
		{[]string{"now=mariadb://u:s3cret@127.0.0.1/d"}, "NAME=mysql://"},
	} {
		wantAttachRefused(t, c.want, c.attach...)
	}
}

func TestAttachedFilesMayBeLargerThanTheMemoryLimit(t *testing.T) {
	report := writeReport(t, "r.csv", "a,b\n"+strings.Repeat("1,"+strings.Repeat("x", 1000)+"\n", 10_000))
	options := engine.Options{Attach: []string{report, "s=" + report}, MaxMemory: 4 << 20}
	enginetest.Expect(t, openAttached(t, options), "SELECT SUM(LENGTH(b)) FROM (SELECT b FROM r UNION ALL SELECT b FROM s) x", "20000000")
}

func TestAnAttachedExportHasTheLogsChangesAndTellsOfItsMoves(t *testing.T) {
	lake := filepath.Join(t.TempDir(), "lake")
	if _, err := openAttached(t, engine.Options{}).Export(t.Context(), engine.ExportOptions{Dir: lake}); err != nil {
		t.Fatal(err)
	}
	e := openAttached(t, engine.Options{Attach: []string{lake}})
	const columns = "position, UNIX_TIMESTAMP(timestamp) DIV 1, old_store_id, new_id, schema_name, row_index"
	want := enginetest.Query(t, e, "SELECT "+columns+" FROM hr.employees ORDER BY position, row_index")
	enginetest.Expect(t, e, "SELECT "+columns+" FROM lake WHERE type <> 'MOVE_OUT' ORDER BY sequence", enginetest.Text(want.Rows))
	for query, warned := range map[string]bool{
		"SELECT COUNT(*) FROM lake":                          true,
		"SELECT COUNT(*) FROM lake WHERE type <> 'MOVE_OUT'": false,
		"SELECT COUNT(*) FROM lake WHERE `partition` = 'P1'": false,
	} {
		result := enginetest.Query(t, e, query)
		if result.Rows[0][0] == "0" || strings.Contains(strings.Join(result.Warnings, ""), "MOVE_OUT") != warned {
			t.Errorf("%s: got %v, %q", query, result.Rows, result.Warnings)
		}
	}
}
