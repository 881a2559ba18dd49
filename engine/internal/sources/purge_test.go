package sources

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/binlogsql/binlogsql/decoder"
	"github.com/binlogsql/binlogsql/engine"
	"github.com/binlogsql/binlogsql/internal/enginetest"
	"github.com/binlogsql/binlogsql/internal/mysqltest"
)

const partitioned = "(id INT, v INT) PARTITION BY RANGE (v) (PARTITION p1 VALUES LESS THAN (2), PARTITION p2 VALUES LESS THAN (3), PARTITION p3 VALUES LESS THAN MAXVALUE)"

func TestPurges(t *testing.T) {
	db := mysqltest.Start(t, mysqltest.MySQL84)
	for name, run := range map[string]func(*testing.T, *mysqltest.Server, string){
		"a window has the names of earlier logs":           windowHasEarlierNames,
		"a bound in a purged log is an error":              purgedBoundIsAnError,
		"an archive that overlaps its server is read once": archiveOverlaps,
		"a follower keeps its names":                       followerKeepsNames,
		"a checkpoint keeps names and place":               checkpointKeepsNames,
		"a long run keeps its names":                       longRunKeepsNames,
		"a continued export keeps its names":               exportKeepsNames,
		"DDL that was purged unread costs the names":       unreadDDLCostsNames,
		"changes that were purged unread are an error":     unreadChangesAreAnError,
		"a checkpoint takes the place of a relative start": checkpointOverridesStart,
	} {
		for kind, source := range map[string]string{"files": db.LogDir, "server": address(db)} {
			t.Run(name+", "+kind, func(t *testing.T) {
				db.Exec(t, "DROP DATABASE IF EXISTS d", "RESET BINARY LOGS AND GTIDS", "CREATE DATABASE d", "CREATE TABLE d.t "+partitioned)
				run(t, db, source)
			})
		}
	}
	t.Run("a follower keeps what only the server defined", func(t *testing.T) {
		db.Exec(t, "DROP DATABASE IF EXISTS d", "CREATE DATABASE d", "CREATE TABLE d.t "+partitioned, "RESET BINARY LOGS AND GTIDS", "INSERT INTO d.t VALUES (1, 1)")
		checkpoint := filepath.Join(t.TempDir(), "place")
		f := follow(t, open(t, engine.Options{}, address(db)), namedRows, checkpoint)
		f.expect(t, `p1 {"id": 1, "v": 1}`)
		f.stop()
		db.Exec(t, "INSERT INTO d.t VALUES (2, 2)", "DROP TABLE d.t")
		follow(t, open(t, engine.Options{}, address(db)), namedRows, checkpoint).expect(t, `p2 {"id": 2, "v": 2}`)
	})
}

const namedRows = "SELECT partition_name, row_after FROM changes"

func windowHasEarlierNames(t *testing.T, db *mysqltest.Server, source string) {
	db.Exec(t, "FLUSH BINARY LOGS", "INSERT INTO d.t VALUES (1, 1), (2, 2), (3, 3)", "ALTER TABLE d.t DROP PARTITION p2")
	const want = "p1 | 1\np2 | 2\np3 | 3"
	options := engine.Options{From: "binlog.000002:4"}
	enginetest.Expect(t, open(t, options, source), "SELECT partition_name, new_v FROM d.t", want)
	db.Exec(t, "DROP TABLE d.t")
	enginetest.Expect(t, open(t, options, source), "SELECT partition_name, row_after->'$.v' FROM changes", want)
	enginetest.Expect(t, open(t, options, source), "SELECT COUNT(redo_sql) FROM changes_sql", "3")
}

func purgedBoundIsAnError(t *testing.T, db *mysqltest.Server, source string) {
	db.Exec(t, "INSERT INTO d.t VALUES (1, 1)", "FLUSH BINARY LOGS", "INSERT INTO d.t VALUES (2, 2)")
	e := open(t, engine.Options{From: "binlog.000001:4"}, source)
	enginetest.Expect(t, e, "SELECT COUNT(*) FROM changes", "2")
	purge(t, db)
	_, err := enginetest.Try(t.Context(), e, "SELECT COUNT(*) FROM changes")
	wantError(t, err, "binlog.000001")
	if source == address(db) {
		early := open(t, engine.Options{From: "2020-01-01", To: "2020-01-02"}, source)
		if got := enginetest.Query(t, early, "SELECT COUNT(*) FROM changes").Warnings; len(got) != 1 || !strings.Contains(got[0], "purged") {
			t.Errorf("a window before the oldest log has the warnings %q", got)
		}
	}
}

func archiveOverlaps(t *testing.T, db *mysqltest.Server, source string) {
	archive := t.TempDir()
	db.Exec(t, "INSERT INTO d.t VALUES (1, 1)", "FLUSH BINARY LOGS", "INSERT INTO d.t VALUES (2, 2)", "FLUSH BINARY LOGS", "INSERT INTO d.t VALUES (3, 3)")
	for _, name := range logNames(t, db) {
		writeFile(t, filepath.Join(archive, name), readFile(t, filepath.Join(db.LogDir, name)))
	}
	db.Exec(t, "INSERT INTO d.t VALUES (4, 4)", "FLUSH BINARY LOGS", "INSERT INTO d.t VALUES (5, 5)", "PURGE BINARY LOGS TO 'binlog.000002'")
	for _, sources := range [][]string{{archive, source}, {source, archive}} {
		if got := answer(t, open(t, engine.Options{From: "binlog.000001:4"}, sources...), "SELECT GROUP_CONCAT(new_id) FROM d.t"); got != "1,2,3,4,5" {
			t.Errorf("%s: got %s", sources, got)
		}
	}
}

func followerKeepsNames(t *testing.T, db *mysqltest.Server, source string) {
	db.Exec(t, "INSERT INTO d.t VALUES (1, 1)", "FLUSH BINARY LOGS", "INSERT INTO d.t VALUES (2, 2)")
	options := engine.Options{From: "binlog.000001:4"}
	typed := follow(t, open(t, options, source), "SELECT new_id FROM d.t", "")
	images := follow(t, open(t, options, source), "SELECT partition_name FROM changes WHERE row_after->'$.v' > 0", "")
	typed.expect(t, "1", "2")
	images.expect(t, "p1", "p2")
	purge(t, db)
	db.Exec(t, "INSERT INTO d.t VALUES (3, 3)", "DROP TABLE d.t")
	typed.expect(t, "1", "2", "3")
	images.expect(t, "p1", "p2", "p3")
}

func checkpointKeepsNames(t *testing.T, db *mysqltest.Server, source string) {
	checkpoint := filepath.Join(t.TempDir(), "place")
	run := func(query string, want ...string) {
		t.Helper()
		f := follow(t, open(t, engine.Options{From: "binlog.000001:4"}, source), query, checkpoint)
		f.expect(t, want...)
		wantError(t, follow(t, open(t, engine.Options{}, source), query, checkpoint).failure(t), "another follower")
		f.stop()
	}
	db.Exec(t, "INSERT INTO d.t VALUES (1, 1)", "FLUSH BINARY LOGS", "CREATE TABLE d.far (id INT) CONNECTION = 'mysql://ann:hunter2@db/d/far'")
	run(namedRows, `p1 {"id": 1, "v": 1}`)
	purge(t, db)
	db.Exec(t, "ALTER TABLE d.t ADD w INT", "INSERT INTO d.t VALUES (2, 2, 2)", "FLUSH BINARY LOGS")
	run("SELECT new_w FROM d.t", "2")
	purge(t, db)
	db.Exec(t, "INSERT INTO d.t VALUES (3, 3, 3)", "DROP TABLE d.t")
	run(namedRows, `p3 {"id": 3, "v": 3, "w": 3}`)
	wantNoFileHolds(t, filepath.Dir(checkpoint), "hunter2")
}

func longRunKeepsNames(t *testing.T, db *mysqltest.Server, source string) {
	db.Exec(t, "INSERT INTO d.t VALUES (1, 1)")
	logs, err := decoder.Open(t.Context(), decoder.Options{
		Sources: []string{source}, Source: decoder.SourceOptions{CacheDir: t.TempDir(), Remote: decoder.RemoteOptions{NoDefaults: true}},
	})
	must(t, err)
	defer logs.Close()
	_, err = logs.Snapshot(t.Context(), nil)
	must(t, err)
	db.Exec(t, "FLUSH BINARY LOGS", "ALTER TABLE d.t RENAME COLUMN id TO renamed", "FLUSH BINARY LOGS")
	must(t, logs.KeepUp(t.Context()))
	purge(t, db)
	db.Exec(t, "INSERT INTO d.t VALUES (2, 2)", "DROP TABLE d.t")
	snapshot, err := logs.Snapshot(t.Context(), nil)
	must(t, err)
	if got := snapshot.Streams()[0].Definition().Table.Columns[0].Name; got != "renamed" {
		t.Errorf("the first column is %q", got)
	}
}

func exportKeepsNames(t *testing.T, db *mysqltest.Server, source string) {
	dir := t.TempDir()
	export := func(want int64) {
		t.Helper()
		result, err := open(t, engine.Options{}, source).Export(t.Context(), engine.ExportOptions{Dir: dir, Warn: func(message string) { t.Error(message) }})
		if err != nil || result.Rows != want {
			t.Fatalf("exported %d rows, %v", result.Rows, err)
		}
	}
	db.Exec(t, "INSERT INTO d.t VALUES (1, 1)", "FLUSH BINARY LOGS")
	export(1)
	purge(t, db)
	db.Exec(t, "INSERT INTO d.t VALUES (2, 2)")
	export(1)
	wantNoFileHolds(t, dir, "new_col_1")
	if files, _ := filepath.Glob(filepath.Join(dir, "*", "*", "*p2*", "*.parquet")); len(files) != 1 {
		t.Errorf("the files of p2 are %s", files)
	}
}

func unreadDDLCostsNames(t *testing.T, db *mysqltest.Server, source string) {
	db.Exec(t, "INSERT INTO d.t VALUES (1, 1)")
	e := open(t, engine.Options{}, source)
	enginetest.Expect(t, e, "SELECT row_after FROM changes", `{"id": 1, "v": 1}`)
	db.Exec(t, "ALTER TABLE d.t RENAME COLUMN id TO renamed", "FLUSH BINARY LOGS", "INSERT INTO d.t VALUES (2, 2)", "DROP TABLE d.t")
	purge(t, db)
	if got := enginetest.Query(t, e, "SELECT row_after FROM changes"); strings.Contains(enginetest.Text(got.Rows), `"id"`) {
		t.Errorf("got %v", got)
	}
}

func unreadChangesAreAnError(t *testing.T, db *mysqltest.Server, source string) {
	checkpoint := filepath.Join(t.TempDir(), "place")
	f := follow(t, open(t, engine.Options{}, source), namedRows, checkpoint)
	f.expect(t)
	f.stop()
	db.Exec(t, "INSERT INTO d.t VALUES (1, 1)", "FLUSH BINARY LOGS")
	purge(t, db)
	wantError(t, follow(t, open(t, engine.Options{}, source), namedRows, checkpoint).failure(t), "purged before they were read")
}

func checkpointOverridesStart(t *testing.T, db *mysqltest.Server, source string) {
	db.Exec(t, "INSERT INTO d.t VALUES (1, 1)", "FLUSH BINARY LOGS", "INSERT INTO d.t VALUES (1, 1)")
	checkpoint := filepath.Join(t.TempDir(), "place")
	f := follow(t, open(t, engine.Options{From: "now"}, source), namedRows, checkpoint)
	f.expect(t)
	f.stop()
	db.Exec(t, "INSERT INTO d.t VALUES (2, 2)")
	f = follow(t, open(t, engine.Options{From: "now"}, source), namedRows, checkpoint)
	f.expect(t, `p2 {"id": 2, "v": 2}`)
	// The oldest log that is left must be of a later second than the start.
	db.Exec(t, "SET timestamp = UNIX_TIMESTAMP() + 5", "FLUSH BINARY LOGS", "SET timestamp = DEFAULT", "INSERT INTO d.t VALUES (3, 3)")
	f.expect(t, `p2 {"id": 2, "v": 2}`, `p3 {"id": 3, "v": 3}`)
	purge(t, db)
	db.Exec(t, "INSERT INTO d.t VALUES (1, 1)")
	f.expect(t, `p2 {"id": 2, "v": 2}`, `p3 {"id": 3, "v": 3}`, `p1 {"id": 1, "v": 1}`)
	if f.stop(); len(f.warnings) > 0 {
		t.Errorf("warnings: %q", f.warnings)
	}
}
