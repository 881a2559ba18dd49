package spark

import (
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/binlogsql/binlogsql/engine"
	"github.com/binlogsql/binlogsql/internal/enginetest"
	"github.com/binlogsql/binlogsql/internal/mysqltest"
)

const exportData = "../../engine/internal/export/testdata"

// alteredTables exports, in two runs, tables whose columns and partitioning change between them, and returns their folders.
func alteredTables(t *testing.T, dir string) []string {
	for _, logs := range []string{exportData + "/altered/binlog.000001", exportData + "/altered"} {
		if _, err := enginetest.Logs(t, logs).Export(t.Context(), engine.ExportOptions{Dir: dir}); err != nil {
			t.Fatal(err)
		}
	}
	folders, _ := filepath.Glob(filepath.Join(dir, "schema=*", "table=*"))
	return folders
}

// expectSameRows takes Spark's rows of each folder, and then pyarrow's. The export's own tests compare those with the server's.
func expectSameRows(t *testing.T, folders []string, printed string) {
	lines := strings.Split(strings.TrimSpace(printed), "\n")
	if len(folders) == 0 || len(lines) != 2*len(folders) {
		t.Fatalf("%v gave\n%s", folders, printed)
	}
	for i, folder := range folders {
		var spark, pyarrow []map[string]string
		err := errors.Join(json.Unmarshal([]byte(lines[i]), &spark), json.Unmarshal([]byte(lines[len(folders)+i]), &pyarrow))
		bySequence := func(a, b map[string]string) int { return strings.Compare(a["sequence"], b["sequence"]) }
		slices.SortFunc(spark, bySequence)
		slices.SortFunc(pyarrow, bySequence)
		if err != nil || !reflect.DeepEqual(spark, pyarrow) {
			t.Errorf("%s: %v\nSpark:   %v\npyarrow: %v", folder, err, spark, pyarrow)
		}
	}
}

func TestTwoExecutorsGiveOurPartitionStatisticsAndOpenEachTable(t *testing.T) {
	submit, work := mysqltest.Tool(t, "spark", "spark-submit"), t.TempDir()
	program := filepath.Join(work, "binlogsql")
	if out, err := exec.Command("go", "build", "-tags", "gms_pure_go", "-o", program, "../../cmd/binlogsql").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	args := []string{"--master", "local-cluster[2,1,1024]"}
	for _, setting := range []string{
		"driver.host=127.0.0.1", "driver.bindAddress=127.0.0.1", "ui.enabled=false", "local.dir=" + work, "sql.shuffle.partitions=2",
		"scheduler.minRegisteredResourcesRatio=1", "cores.max=2", "executor.extraJavaOptions=-XX:TieredStopAtLevel=1",
		"driver.extraJavaOptions=-XX:TieredStopAtLevel=1",
	} {
		args = append(args, "--conf", "spark."+setting)
	}
	for _, script := range []string{"testdata/then_read.py", "partition_stats.py", exportData + "/read.py"} {
		path, _ := filepath.Abs(script)
		args = append(args, path)
	}
	folders := alteredTables(t, filepath.Join(work, "altered"))
	listed, _ := json.Marshal(folders)
	args = append(args, string(listed), "--binlogsql", program, "--out", filepath.Join(work, "lake"))
	var want []string
	for _, name := range []string{"employees", "shop"} {
		source, _ := filepath.Abs("../" + name)
		args = append(args, name+"="+source)
		ours := enginetest.Query(t, enginetest.Logs(t, source), `SELECT schema_name, table_name, partition_name, inserts, updates, deletes,
			moves_in, moves_out, net_rows, bytes, subpartition_name FROM partition_stats WHERE bytes > 0`)
		for _, row := range ours.Rows {
			want = append(want, name+"\t"+strings.Join(row, "\t"))
		}
	}

	cmd, log := exec.CommandContext(t.Context(), submit, args...), new(strings.Builder)
	cmd.Dir, cmd.Stderr = work, log
	cmd.Env = append(os.Environ(), "PATH="+filepath.Dir(submit)+string(os.PathListSeparator)+os.Getenv("PATH"),
		"SPARK_LOCAL_IP=127.0.0.1", "SPARK_LOCAL_HOSTNAME=127.0.0.1", "XDG_CACHE_HOME="+work, "TZ=UTC", "LC_ALL=C.UTF-8")
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%v\n%s\n%s", err, out, log)
	}
	statistics, tables, _ := strings.Cut(string(out), "\n---\n")
	expectSameRows(t, folders, tables)
	got := slices.DeleteFunc(strings.Split(strings.TrimSpace(statistics), "\n"), func(line string) bool { return strings.HasPrefix(line, "#") })[1:]
	slices.Sort(got)
	if slices.Sort(want); !slices.Equal(got, want) {
		t.Errorf("Spark:\n%s\nours:\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
	for _, executor := range []string{"(executor 0)", "(executor 1)"} {
		finished := func(line string) bool {
			return strings.Contains(line, "in stage 0.0") && strings.Contains(line, executor)
		}
		if !slices.ContainsFunc(strings.Split(log.String(), "\n"), finished) {
			t.Errorf("no export ran on %s:\n%s", executor, log)
		}
	}
}
