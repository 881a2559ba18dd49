package spark

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/binlogsql/binlogsql/internal/enginetest"
	"github.com/binlogsql/binlogsql/internal/mysqltest"
)

func TestTwoExecutorsGiveOurPartitionStatistics(t *testing.T) {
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
	script, _ := filepath.Abs("partition_stats.py")
	args = append(args, script, "--binlogsql", program, "--out", filepath.Join(work, "lake"))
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
		"SPARK_LOCAL_IP=127.0.0.1", "SPARK_LOCAL_HOSTNAME=127.0.0.1", "XDG_CACHE_HOME="+work)
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%v\n%s\n%s", err, out, log)
	}
	got := slices.DeleteFunc(strings.Split(strings.TrimSpace(string(out)), "\n"), func(line string) bool { return strings.HasPrefix(line, "#") })[1:]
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
