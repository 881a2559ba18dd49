package tables_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/binlogsql/binlogsql/engine"
	"github.com/binlogsql/binlogsql/internal/enginetest"
)

// expectWarnings wants one warning for each fragment, in order.
func expectWarnings(t *testing.T, e *engine.Engine, query string, fragments ...string) {
	t.Helper()
	warnings := enginetest.Query(t, e, query).Warnings
	matches := len(warnings) == len(fragments)
	for i := 0; matches && i < len(fragments); i++ {
		matches = strings.Contains(warnings[i], fragments[i])
	}
	if !matches {
		t.Errorf("%s\nwarns %q\nwant %q", query, warnings, fragments)
	}
}

const (
	written   = "INSERT on d.written at binlog.000002"
	truncated = "TRUNCATE TABLE on d.emptied at binlog.000002"
	cascaded  = "deletes from d.parent"
)

func TestUnloggedRowsWarnOnlyTheQueriesThatTheyTouch(t *testing.T) {
	e := enginetest.Logs(t, "testdata/omissions")
	for query, want := range map[string][]string{
		"SELECT COUNT(*) FROM changes":                                        {written, truncated, cascaded},
		"SELECT * FROM partition_stats":                                       {written, truncated, cascaded},
		"SELECT * FROM changes WHERE table_name = 'written'":                  {written},
		"SELECT * FROM changes WHERE table_name LIKE 'e%'":                    {truncated},
		"SELECT * FROM table_stats WHERE table_name IN ('emptied', 'clean')":  {truncated},
		"SELECT * FROM d.grandchild":                                          {"changed d.grandchild"},
		"SELECT * FROM changes WHERE type = 'insert'":                         {written},
		"SELECT * FROM changes WHERE timestamp >= '2026-01-03'":               {truncated, cascaded},
		"SELECT * FROM changes WHERE file = 'binlog.000003'":                  {cascaded},
		"SELECT * FROM changes WHERE timestamp < '2026-01-02'":                nil,
		"SELECT * FROM changes WHERE schema_name <> 'd'":                      nil,
		"SELECT * FROM changes WHERE table_name = 'parent'":                   nil,
		"SELECT * FROM d.clean":                                               nil,
		"SELECT * FROM statements":                                            nil,
		"SELECT * FROM files":                                                 nil,
		"SELECT * FROM changes c JOIN changes USING (gtid) WHERE c.size = -1": {written, truncated, cascaded},
	} {
		expectWarnings(t, e, query, want...)
	}
	early := enginetest.Open(t, engine.Options{Sources: []string{"testdata/omissions"}, To: "binlog.000002:4"})
	expectWarnings(t, early, "SELECT * FROM changes")
}

func TestAMissingFileIsAWarningAndCostsTheNamesAfterIt(t *testing.T) {
	sources := []string{"testdata/omissions/binlog.000001", "testdata/omissions/binlog.000003"}
	const gap = "between binlog.000001 and binlog.000003 are missing"
	e := enginetest.Logs(t, sources...)
	expectWarnings(t, e, "SELECT COUNT(*) FROM changes WHERE table_name = 'clean'", gap)
	enginetest.Expect(t, e, "SELECT row_after FROM changes WHERE table_name = 'clean'", `{"id": 1}`+"\n"+`{"col_1": 2}`)

	after := enginetest.Open(t, engine.Options{Sources: sources, From: "binlog.000003:4"})
	expectWarnings(t, after, "SELECT COUNT(*) FROM changes WHERE table_name = 'clean'")
}

func TestStrictMakesAWarningAnError(t *testing.T) {
	e := enginetest.Open(t, engine.Options{Sources: []string{"testdata/omissions"}, Strict: true})
	enginetest.Expect(t, e, "SELECT new_id FROM d.clean", "1\n2")
	result, err := enginetest.Try(t.Context(), e, "SELECT * FROM changes")
	if err == nil || !strings.Contains(err.Error(), written) || len(result.Rows) > 0 {
		t.Errorf("got %d rows and %v", len(result.Rows), err)
	}
}

func TestTheSameTransactionsTwiceAreAWarning(t *testing.T) {
	for folder, want := range map[string]string{"small": "more than once", "../../examples/employees": "copies of one log"} {
		twin := filepath.Join(t.TempDir(), "twin")
		if err := os.CopyFS(twin, os.DirFS("testdata/"+folder)); err != nil {
			t.Fatal(err)
		}
		expectWarnings(t, enginetest.Logs(t, "testdata/"+folder, twin), "SELECT COUNT(*) FROM changes", want)
	}
}

func TestNullPartitionIDsAndMistypedKeysAreExplained(t *testing.T) {
	second := enginetest.Logs(t, "testdata/outcomes-mariadb/binlog.000002")
	expectWarnings(t, second, "SELECT partition_id FROM changes WHERE commit_time > '2100-01-01'")
	expectWarnings(t, second, "SELECT DISTINCT partition_id FROM changes", "XA COMMIT", "MariaDB does not log them")
	// Here the DDL shows that there are no partitions to log.
	expectWarnings(t, enginetest.Logs(t, "testdata/outcomes-mariadb"), "SELECT DISTINCT partition_id FROM changes")

	e := enginetest.Logs(t, "testdata/small")
	expectWarnings(t, e, "SELECT row_after->>'$.nmae' FROM changes", `did you mean "name"`)
	expectWarnings(t, e, "SELECT row_after->>'$.name' FROM changes")
}

func TestPasswordsInStatementsAreMasked(t *testing.T) {
	e := enginetest.Logs(t, "testdata/omissions")
	enginetest.Expect(t, e, `SELECT COUNT(*), SUM(text LIKE '%$A$%' OR text LIKE '%not-to-be%') FROM (
		SELECT query AS text FROM statements UNION ALL SELECT info FROM events) AS shown WHERE text LIKE '%CREATE USER%'`, "2 | 0")
}

func TestWarningsFollowAWriteToTheTablesThatItReaches(t *testing.T) {
	e := enginetest.Logs(t, "testdata/indirect")
	const first = " AND file = 'binlog.000001'"
	for query, want := range map[string][]string{
		"SELECT new_id FROM d.swapped WHERE TRUE" + first:          nil,
		"SELECT new_id FROM d.orders WHERE TRUE" + first:           {"TRUNCATE TABLE on d.orders"},
		"SELECT new_id FROM d.parts WHERE type = 'INSERT'" + first: {"swapped rows"},
		"SELECT new_id FROM d.audit WHERE file = 'binlog.000002'":  {"INSERT on d.spare"},
		"SELECT new_id FROM d.audit WHERE file = 'binlog.000003'":  {"INSERT on d.seen"},
	} {
		expectWarnings(t, e, query, want...)
	}
	enginetest.Expect(t, e, "SELECT table_name FROM statements WHERE type = 'TRUNCATE TABLE'", "orders")
}

func TestACascadeWarnsOnlyWhereItsDeleteIsSelected(t *testing.T) {
	e := enginetest.Logs(t, "testdata/omissions")
	ids := enginetest.Query(t, e, "SELECT transaction_id FROM changes WHERE file = 'binlog.000003'").Rows
	remove, insert := ids[0][0], ids[1][0]
	expectWarnings(t, e, "SELECT 1 FROM changes WHERE transaction_id = '"+remove+"'", cascaded)
	expectWarnings(t, e, "SELECT 1 FROM changes WHERE transaction_id = '"+insert+"'")
	expectWarnings(t, enginetest.Open(t, engine.Options{Sources: []string{"testdata/omissions"}, From: insert}), "SELECT 1 FROM changes")
}
