package tables_test

import (
	"bytes"
	"context"
	"errors"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/binlogsql/binlogsql/engine"
	"github.com/binlogsql/binlogsql/internal/enginetest"
	"github.com/binlogsql/binlogsql/internal/mysqltest"
)

// expectWarningsByTable wants each table of database d to warn as listed, and the others not at all.
func expectWarningsByTable(t *testing.T, e *engine.Engine, want map[string]string) {
	t.Helper()
	names := map[string]bool{}
	for _, cells := range enginetest.Query(t, e, "SELECT table_name FROM table_stats").Rows {
		names[cells[0]] = true
	}
	for name := range want {
		names[name] = true
	}
	for name := range names {
		expectWarnings(t, e, "SELECT COUNT(*) FROM changes WHERE table_name = '"+name+"'", strings.FieldsFunc(want[name], func(r rune) bool { return r == '|' })...)
	}
}

const keyMoved = "updates of a key of d.moved in binlog.000002 may have changed d.moved_c"

func TestCascadesWarnWhereTheServerChangedAChildWithoutLoggingIt(t *testing.T) {
	for _, folder := range []string{"cascades-8.4", "cascades-9.6-native"} {
		e := enginetest.Logs(t, "testdata/"+folder)
		expectWarningsByTable(t, e, map[string]string{
			"moved_c": keyMoved, "moved_g": "updates of a key of d.moved", "nulled_c": "updates of a key of d.nulled",
			"gone_c": "deletes from d.gone", "cleared_c": "deletes from d.cleared", "cleared_g": "deletes from d.cleared",
			"renamed_c": "updates of a key of d.renamed", "renamed_g": "updates of a key of d.renamed",
		})
		for query, want := range map[string][]string{
			"SELECT * FROM net_changes('d.nulled_c')":                {"updates of a key of d.nulled"},
			"SELECT * FROM d.moved_c WHERE type = 'UPDATE'":          {keyMoved},
			"SELECT * FROM d.moved_c WHERE type <> 'UPDATE'":         nil,
			"SELECT * FROM d.moved_c WHERE timestamp < '2026-01-02'": nil,
			"SELECT * FROM d.cleared_c WHERE type = 'DELETE'":        nil,
			"SELECT * FROM d.gone_c WHERE type = 'UPDATE'":           nil,
			"SELECT * FROM net_changes('d.kept')":                    nil,
		} {
			expectWarnings(t, e, query, want...)
		}
	}
}

func TestCascadesThatTheServerLoggedGiveNoWarning(t *testing.T) {
	e := enginetest.Logs(t, "testdata/cascades-9.6")
	expectWarnings(t, e, "SELECT COUNT(*) FROM changes")
	enginetest.Expect(t, e, `SELECT DISTINCT table_name FROM changes WHERE type <> 'INSERT' AND table_name LIKE '%\__' ORDER BY 1`,
		"cleared_c\ncleared_g\ngone_c\nmoved_c\nmoved_g\nnulled_c\nrenamed_c\nrenamed_g")
}

func TestExportFollowAndReportWarnAsQueriesDo(t *testing.T) {
	e := enginetest.Logs(t, "testdata/cascades-8.4")
	var warnings []string
	warn := func(message string) { warnings = append(warnings, message) }
	expect := func(what string, err error, want bool) {
		t.Helper()
		if got := slices.ContainsFunc(warnings, func(w string) bool { return strings.Contains(w, keyMoved) }); err != nil || got != want || !want && warnings != nil {
			t.Errorf("%s: %v, and warnings %q", what, err, warnings)
		}
		warnings = nil
	}
	for where, want := range map[string]bool{"": true, "table_name = 'moved_c'": true, "table_name = 'kept_c'": false} {
		_, err := e.Export(t.Context(), engine.ExportOptions{Dir: t.TempDir(), Where: where, Warn: warn})
		expect("export of "+where, err, want)
	}
	for table, want := range map[string]bool{"moved_c": true, "kept_c": false} {
		ctx, stop := context.WithCancelCause(t.Context())
		err := e.Follow(ctx, engine.FollowOptions{Query: "SELECT new_id FROM d." + table, Warn: warn, Rows: func(rows *engine.Rows) error {
			for rows.Next() {
			}
			stop(io.EOF)
			return nil
		}})
		if errors.Is(err, io.EOF) {
			err = nil
		}
		expect("following "+table, err, want)
	}
	var page bytes.Buffer
	warnings, err := e.Report(t.Context(), &page, engine.ReportOptions{})
	expect("report", err, true)
	if !strings.Contains(page.String(), keyMoved) {
		t.Error("the page lacks the warning")
	}
}

func TestStatementsThatLoseRowsWarnAndTheirHarmlessTwinsDoNot(t *testing.T) {
	e := enginetest.Logs(t, "testdata/losses")
	expectWarningsByTable(t, e, map[string]string{
		"deduplicated": "IGNORE drops", "checked": "IGNORE drops", "repaired": "a repair drops", "relisted": "no LIST partition keeps",
		"holed": "removed rows", "hole": "BLACKHOLE", "hole_copy": "BLACKHOLE", "detached": "swapped rows", "apart": "swapped rows",
		"unversioned": "removed rows", "child": "deletes from d.parent",
	})
	expectWarnings(t, e, "SELECT * FROM net_changes('d.deduplicated')", "IGNORE drops")
	expectWarnings(t, e, "SELECT * FROM d.deduplicated WHERE type = 'INSERT'")
	// DELETE HISTORY is logged as rows.
	enginetest.Expect(t, e, "SELECT old_id FROM d.history WHERE type = 'DELETE'", "1")
}

func TestAStatementWarnsForTheTablesThatItCanReach(t *testing.T) {
	e := enginetest.Logs(t, "testdata/statements")
	all := []string{"audit", "child", "clean", "copied", "dropped", "orders", "parent"}
	for file, reached := range map[string][]string{
		"2": nil, "3": {"orders"}, "4": all, "5": {"child", "parent"}, "6": {"copied"}, "7": {"dropped", "parent"},
	} {
		for _, table := range all {
			query := "SELECT 1 FROM changes WHERE file = 'binlog.00000" + file + "' AND table_name = '" + table + "'"
			if got := enginetest.Query(t, e, query).Warnings; (len(got) > 0) != slices.Contains(reached, table) {
				t.Errorf("%s: warns %q", query, got)
			}
		}
	}
	expectWarnings(t, e, "SELECT 1 FROM changes WHERE file = 'binlog.000007'", "may have removed rows that are not logged, since it failed")
	enginetest.Expect(t, e, "SELECT type, error_code FROM statements WHERE file >= 'binlog.000006'", "CREATE TABLE | NULL\nDROP TABLE | 1217")
}

// The log is a stock server's, which ran the statement that RDS runs.
func TestTheHeartbeatOfRDSWarnsOnlyAQueryForIt(t *testing.T) {
	e := enginetest.Open(t, engine.Options{Sources: []string{"testdata/statements"}, To: "binlog.000003:4"})
	for _, query := range []string{
		"SELECT * FROM changes", "SELECT * FROM table_stats", "SELECT * FROM d.clean", "SELECT * FROM changes WHERE type = 'INSERT'",
		"SELECT * FROM changes WHERE table_name <> 'audit'",
	} {
		expectWarnings(t, e, query)
	}
	expectWarnings(t, e, "SELECT * FROM changes WHERE table_name = 'rds_heartbeat2'", "INSERT on mysql.rds_heartbeat2")
	enginetest.Expect(t, e, "SELECT table_name FROM statements WHERE type = 'INSERT'", "rds_heartbeat2")
}

func TestARestartEmptiesMemoryTables(t *testing.T) {
	server := mysqltest.Start(t, mysqltest.MariaDB)
	server.Exec(t, "CREATE DATABASE d", "CREATE TABLE d.fleeting (id INT) ENGINE = MEMORY", "CREATE TABLE d.lasting (id INT)",
		"INSERT INTO d.fleeting VALUES (1)", "INSERT INTO d.lasting VALUES (1)", "FLUSH BINARY LOGS")
	e := enginetest.Logs(t, server.LogDir)
	expectWarningsByTable(t, e, nil)
	server.Stop()
	if err := server.Restart(); err != nil {
		t.Fatal(err)
	}
	expectWarningsByTable(t, e, map[string]string{"fleeting": "the restart that began binlog.000003 emptied"})
	expectWarningsByTable(t, enginetest.Open(t, engine.Options{Sources: []string{server.LogDir}, To: "binlog.000002:4"}), nil)
	if rows := server.Rows(t, "SELECT * FROM d.fleeting"); len(rows) > 0 {
		t.Errorf("the server kept %v", rows)
	}
}
