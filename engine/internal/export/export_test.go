package export_test

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/binlogsql/binlogsql/engine"
	"github.com/binlogsql/binlogsql/internal/enginetest"
)

const (
	employees = "../../../examples/employees"
	shop      = "../../../examples/shop"
	stateName = "_binlogsql.json"
)

var commonColumns = strings.Fields(`file position row_index commit_time type schema_name table_name partition_id source_partition
	target_partition partition_name subpartition_name source_partition_name target_partition_name partition_epoch primary_key
	changed_columns transaction_id gtid thread_id server_id query size`)

func expectRowsOf(t *testing.T, dir, where string, sources ...string) {
	t.Helper()
	query := "SELECT " + strings.Join(commonColumns, ", ") + " FROM partition_changes WHERE " + where
	want := enginetest.Text(enginetest.Query(t, enginetest.Logs(t, sources...), query).Rows)
	if want == "" {
		t.Fatalf("no rows meet %s", where)
	}
	expect(t, where, exported(t, dir, commonColumns...), want)
}

func TestAMoveLeavesOneFolderAndEntersAnother(t *testing.T) {
	dir := t.TempDir()
	if result := export(t, engine.ExportOptions{Dir: dir}, employees); result != (engine.ExportResult{Rows: 5, Files: 3}) {
		t.Errorf("result %+v", result)
	}
	var lines []string
	folders := readFolders(t, dir)
	for _, folder := range slices.Sorted(maps.Keys(folders)) {
		for _, r := range folders[folder] {
			lines = append(lines, folder+" | "+r.line("type", "old_id", "old_store_id", "new_id", "new_store_id"))
		}
	}
	expect(t, "rows", strings.Join(lines, "\n"), `schema=hr/table=employees/partition=p0 | INSERT | NULL | NULL | 1 | 2
schema=hr/table=employees/partition=p1 | INSERT | NULL | NULL | 3 | 7
schema=hr/table=employees/partition=p1 | MOVE_IN | 4 | 12 | 4 | 8
schema=hr/table=employees/partition=p2 | INSERT | NULL | NULL | 4 | 12
schema=hr/table=employees/partition=p2 | MOVE_OUT | 4 | 12 | 4 | 8`)
}

func TestRerunsAddOnlyWhatIsNew(t *testing.T) {
	options := engine.ExportOptions{Dir: t.TempDir(), CommitBytes: 40 << 10}
	logs, _ := filepath.Glob(shop + "/binlog.0*")
	for i := range logs {
		export(t, options, logs[:i+1]...)
	}
	if result := export(t, options, shop); result != (engine.ExportResult{}) {
		t.Errorf("with nothing new: %+v", result)
	}
	expectRowsOf(t, options.Dir, "TRUE", shop)
}

func TestUnnamedPartitionsKeepTheirFoldersAsLogsArePurged(t *testing.T) {
	logs, _ := filepath.Glob(shop + "/binlog.0*")
	logs = logs[1:] // The first has the CREATEs.
	atOnce, nightly := t.TempDir(), t.TempDir()
	export(t, engine.ExportOptions{Dir: atOnce}, logs...)
	for _, log := range logs {
		export(t, engine.ExportOptions{Dir: nightly, CommitBytes: 40 << 10}, log)
	}
	columns := []string{"table_name", "file", "position", "partition_epoch", "partition_id"}
	expect(t, "epochs", exported(t, nightly, columns...), exported(t, atOnce, columns...))
	got, want := readFolders(t, nightly), readFolders(t, atOnce)
	if !maps.EqualFunc(got, want, func(a, b []record) bool { return len(a) == len(b) }) {
		t.Errorf("folders %v, want %v", slices.Sorted(maps.Keys(got)), slices.Sorted(maps.Keys(want)))
	}
}

func TestSeveralServersShareAFolder(t *testing.T) {
	options := engine.ExportOptions{Dir: t.TempDir(), CommitBytes: 100 << 10}
	export(t, options, employees, shop+"/binlog.000001")
	export(t, options, employees, shop)
	expectRowsOf(t, options.Dir, "TRUE", employees, shop)
}

func TestAFolderOfTwoSeriesGoesOnOnceTheyOverlapAsOne(t *testing.T) {
	archive, live, dir := t.TempDir(), t.TempDir(), t.TempDir()
	put := func(folder string, names ...string) {
		for _, name := range names {
			log, _ := os.ReadFile(filepath.Join(shop, name))
			write(t, filepath.Join(folder, name), string(log))
		}
	}
	put(archive, "binlog.000001", "binlog.000002")
	put(live, "binlog.000001", "binlog.000002", "binlog.000003")
	export(t, engine.ExportOptions{Dir: dir}, archive, live)
	put(live, "binlog.000004")
	if err := os.Remove(filepath.Join(live, "binlog.000001")); err != nil {
		t.Fatal(err)
	}
	want := enginetest.Query(t, enginetest.Logs(t, shop), "SELECT COUNT(*) FROM partition_changes WHERE file = 'binlog.000004'").Rows[0][0]
	expect(t, "rows", strconv.FormatInt(export(t, engine.ExportOptions{Dir: dir}, archive, live).Rows, 10), want)
}

func TestAConditionIsOverChangesAndItsSubqueriesSeeAllTheLogs(t *testing.T) {
	latest := "commit_time = (SELECT MAX(commit_time) FROM changes)"
	for condition, halves := range map[string]string{
		"type = 'update' AND table_name = 'orders' -- so moves too": "type IN ('update', 'move_in', 'move_out') AND table_name = 'orders'",
		"row_index % 3 = 1": "row_index % 3 = 1",
		latest:              latest,
	} {
		dir := t.TempDir()
		export(t, engine.ExportOptions{Dir: dir, Where: condition, CommitBytes: 60 << 10}, shop)
		expectRowsOf(t, dir, halves, shop)
	}
}

func TestAWindowHoldsAndItsStartCanBeLeftOutLater(t *testing.T) {
	options := engine.ExportOptions{Dir: t.TempDir(), CommitBytes: 1}
	logs, _ := filepath.Glob(shop + "/binlog.0*")
	from := enginetest.Open(t, engine.Options{Sources: logs[:3], From: "binlog.000003:30000"})
	if _, err := from.Export(t.Context(), options); err != nil {
		t.Fatal(err)
	}
	export(t, options, shop)
	expectRowsOf(t, options.Dir, "file > 'binlog.000003' OR file = 'binlog.000003' AND SUBSTRING_INDEX(transaction_id, ':', -1) + 0 >= 30000", shop)
}

func TestAnExportWarnsOnlyOfTheChangesThatItCouldLack(t *testing.T) {
	strict := enginetest.Open(t, engine.Options{Sources: []string{shop}, Strict: true})
	for where, fails := range map[string]bool{"": true, "table_name = 'orders'": true, "table_name = 'stock'": false} {
		_, err := strict.Export(t.Context(), engine.ExportOptions{Dir: t.TempDir(), Where: where})
		if (err != nil) != fails || fails && !strings.Contains(err.Error(), "removed rows") {
			t.Errorf("%q: %v", where, err)
		}
	}
}

func write(t *testing.T, path, text string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

func TestAFolderRefusesWhatWouldMixOrLoseChanges(t *testing.T) {
	const where = "size > 0"
	for _, c := range []struct {
		options engine.Options
		where   string
		state   string
		want    string
	}{
		{where: "size > 1", want: `with --where "size > 0", and this run has --where "size > 1"`},
		{want: "this run has no --where"},
		{where: "TRUE) OR (TRUE", want: "one SQL expression"},
		{where: where, options: engine.Options{From: "2026-01-01"}, want: "with no --from"},
		{where: where, options: engine.Options{To: "2036-01-01"}, want: "with no --to"},
		{where: where, options: engine.Options{ExcludeGTIDs: "0-1-5"}, want: "with no --exclude-gtids"},
		{where: where, options: engine.Options{TimeZone: "+02:00"}, want: "--time-zone"},
		{where: where, options: engine.Options{Sources: []string{shop}}, want: "another server's"},
		{where: where, state: `{"version": 3, "checkpoint": "new"}`, want: "format version 3"},
		{where: where, state: `{"version": 1, "checkp`, want: "damaged"},
		{where: where, state: `{"version": 1, "where": "size > 0"}`, want: "damaged"},
	} {
		dir := t.TempDir()
		export(t, engine.ExportOptions{Dir: dir, Where: where}, employees)
		if c.state != "" {
			write(t, filepath.Join(dir, stateName), c.state)
		}
		if c.options.Sources == nil {
			c.options.Sources = []string{employees}
		}
		_, err := enginetest.Open(t, c.options).Export(t.Context(), engine.ExportOptions{Dir: dir, Where: c.where})
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
		expectRowsOf(t, dir, "TRUE", employees)
	}
}

func TestAFolderWithOtherContentsIsLeftAlone(t *testing.T) {
	dir := t.TempDir()
	write(t, filepath.Join(dir, "notes.txt"), "mine")
	_, err := enginetest.Logs(t, employees).Export(t.Context(), engine.ExportOptions{Dir: dir})
	if entries, _ := os.ReadDir(dir); err == nil || !strings.Contains(err.Error(), "notes.txt") || len(entries) != 1 {
		t.Errorf("%v, leaving %v", err, entries)
	}
}

func TestASecondExportAtOnceIsRefused(t *testing.T) {
	dir := t.TempDir()
	var second error
	// The shop's DROP PARTITION is a warning, which comes while the folder is held.
	export(t, engine.ExportOptions{Dir: dir, Warn: func(string) {
		_, second = enginetest.Logs(t, shop).Export(t.Context(), engine.ExportOptions{Dir: dir})
	}}, shop)
	if second == nil || !strings.Contains(second.Error(), "another export") {
		t.Errorf("the second export gave %v", second)
	}
	expectRowsOf(t, dir, "TRUE", shop)
}
