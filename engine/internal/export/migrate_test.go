package export_test

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/binlogsql/binlogsql/engine"
	exporter "github.com/binlogsql/binlogsql/engine/internal/export"
	"github.com/binlogsql/binlogsql/internal/enginetest"
)

const altered = "testdata/altered"

func copyOf(t *testing.T, dir string) string {
	t.Helper()
	copied := t.TempDir()
	if err := os.CopyFS(copied, os.DirFS(dir)); err != nil {
		t.Error(err)
	}
	return copied
}

// contents lists a folder's entries, and a hash of each file.
func contents(t *testing.T, dir string) string {
	t.Helper()
	var lines []string
	err := fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		if path != "_binlogsql.lock" {
			content, _ := os.ReadFile(filepath.Join(dir, path)) // A folder has none.
			lines = append(lines, fmt.Sprintf("%s %.4x", path, sha256.Sum256(content)))
		}
		return err
	})
	if err != nil {
		t.Error(err)
	}
	return strings.Join(lines, "\n")
}

// The folders in testdata were written from the first log alone, where id 7 is prepared and not yet committed.
func TestAFolderOfEachVersionIsContinued(t *testing.T) {
	for _, version := range []string{"version1", "version2-old-layout", "version2"} {
		dir := copyOf(t, "testdata/"+version)
		export(t, engine.ExportOptions{Dir: dir, Where: "table_name = 't'"}, "testdata/logs")
		expect(t, version, exported(t, dir, "new_id"), "1\n3\n6\n7\n9\n11")
		expect(t, version, strings.Join(slices.Collect(maps.Keys(readFolders(t, dir))), " "), "schema=d/table=t/partition=@none")
	}
}

func TestAMigrationKeepsEveryValueAndTheFoldersWhoseNamesHold(t *testing.T) {
	dir, fresh := copyOf(t, "testdata/version1-altered"), t.TempDir()
	if result := export(t, engine.ExportOptions{Dir: dir}, altered); result != (engine.ExportResult{Rewritten: 9}) {
		t.Errorf("result %+v", result)
	}
	export(t, engine.ExportOptions{Dir: fresh}, altered)
	columns := slices.Concat(commonColumns, strings.Fields("new_id new_n new_money new_price new_ratio new_day new_at new_stamp new_code new_doc new_raw new_gone new_added"))
	expect(t, "rows", exported(t, dir, columns...), exported(t, fresh, columns...))
	folders, _ := fs.Glob(os.DirFS(dir), "*/*/*")
	expect(t, "folders", strings.Join(folders, "\n"), `schema=My-DB/table=Acct~23ba9c60a04495cd/partition=@none
schema=My-DB/table=acct/partition=@none
schema=My-DB/table=later/partition=@none
schema=My-DB/table=later/partition=p0
schema=My-DB/table=later/partition=p1
schema=My-DB/table=заказы%201/partition=größe~d353a2671b67afff
schema=My-DB/table=заказы%201/partition=север`)
	if left, _ := fs.Glob(os.DirFS(dir), "schema=*"); len(left) != 1 {
		t.Errorf("the folder holds %v", left)
	}
}

func TestARefusedRunMigratesNothing(t *testing.T) {
	dir := copyOf(t, "testdata/version1-altered")
	before := contents(t, dir)
	if _, err := enginetest.Logs(t, shop).Export(t.Context(), engine.ExportOptions{Dir: dir}); err == nil {
		t.Error("another server's logs were taken")
	}
	expect(t, "contents", contents(t, dir), before)
}

func TestAMigrationStopsAtADamagedFileAndNamesIt(t *testing.T) {
	dir := copyOf(t, "testdata/version1")
	const file = "schema=d/table=t/partition=__HIVE_DEFAULT_PARTITION__/0000000000000000.parquet"
	write(t, filepath.Join(dir, file), "PAR1 cut short")
	before := contents(t, dir)
	_, err := enginetest.Logs(t, "testdata/logs").Export(t.Context(), engine.ExportOptions{Dir: dir, Where: "table_name = 't'"})
	if err == nil || !strings.Contains(err.Error(), file) {
		t.Errorf("got %v", err)
	}
	expect(t, "contents", contents(t, dir), before)
}

// A copy of the folder before each change to it is what a kill at that moment would leave.
func TestAKillAtAnyStepOfRewritingLosesAndDoublesNothing(t *testing.T) {
	widening := t.TempDir()
	export(t, engine.ExportOptions{Dir: widening}, altered+"/binlog.000001")
	logs := enginetest.Open(t, engine.Options{Sources: []string{altered}, Threads: 1})
	run := func(dir string) {
		if _, err := logs.Export(t.Context(), engine.ExportOptions{Dir: dir}); err != nil {
			t.Fatal(err)
		}
	}
	for name, dir := range map[string]string{"migration": copyOf(t, "testdata/version1-altered"), "widening": widening} {
		var mu sync.Mutex
		var killed []string
		rowsBefore, last := exported(t, dir, "sequence", "new_id"), ""
		stop := exporter.BeforeEachChange(t, func() {
			mu.Lock()
			defer mu.Unlock()
			if now := contents(t, dir); now != last {
				killed, last = append(killed, copyOf(t, dir)), now
			}
		})
		run(dir)
		if stop(); len(killed) < 10 {
			t.Errorf("%s: only %d steps", name, len(killed))
		}
		for step, left := range killed {
			// Reading also fails on a sequence that comes twice in a folder.
			if rows := exported(t, left, "sequence", "new_id"); !strings.HasPrefix(rows, rowsBefore) || name == "migration" && rows != rowsBefore {
				t.Errorf("%s: step %d leaves the rows\n%s", name, step, rows)
			}
			run(left)
			expect(t, fmt.Sprint(name, " after step ", step), contents(t, left), contents(t, dir))
		}
	}
}
