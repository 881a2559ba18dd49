package export_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/deprecated"

	"github.com/binlogsql/binlogsql/engine"
	"github.com/binlogsql/binlogsql/internal/enginetest"
	"github.com/binlogsql/binlogsql/internal/mysqltest"
)

// Spark is tried in examples/spark, which has it running.
var pythonReaders = []string{"pandas", "pyarrow", "polars"}

// readInPython returns each path's rows as each of pythonReaders gives them.
func readInPython(t *testing.T, paths ...string) map[string]map[string][]map[string]string {
	t.Helper()
	python := filepath.Join(filepath.Dir(mysqltest.Tool(t, "spark", "spark-submit")), "python")
	cmd, log := exec.Command(python, append([]string{"testdata/read.py", strings.Join(pythonReaders, ",")}, paths...)...), new(strings.Builder)
	cmd.Stderr = log
	out, err := cmd.Output()
	mysqltest.Require(t, "pandas, pyarrow and polars beside Spark", !strings.Contains(log.String(), "ModuleNotFoundError") && !os.IsNotExist(err))
	if err != nil {
		t.Fatalf("%v\n%s", err, log)
	}
	all, lines := map[string]map[string][]map[string]string{}, json.NewDecoder(bytes.NewReader(out))
	for _, reader := range pythonReaders {
		all[reader] = map[string][]map[string]string{}
		for _, path := range paths {
			var rows []map[string]string
			if err := lines.Decode(&rows); err != nil {
				t.Fatal(err)
			}
			all[reader][path] = rows
		}
	}
	return all
}

// linesOf is some columns of the rows, sorted as text.
func linesOf(rows []map[string]string, columns []string) string {
	var lines []string
	for _, row := range rows {
		var cells []string
		for _, name := range columns {
			cells = append(cells, row[name])
		}
		lines = append(lines, strings.Join(cells, " | "))
	}
	slices.Sort(lines)
	return strings.Join(lines, "\n")
}

func TestOtherProgramsOpenATablesFolderWithTheirDefaults(t *testing.T) {
	continued, migrated := t.TempDir(), copyOf(t, "testdata/version1-altered")
	export(t, engine.ExportOptions{Dir: continued}, altered+"/binlog.000001")
	if result := export(t, engine.ExportOptions{Dir: continued}, altered); result != (engine.ExportResult{Rows: 4, Files: 4, Rewritten: 1}) {
		t.Errorf("result %+v", result)
	}
	export(t, engine.ExportOptions{Dir: migrated}, altered)

	columns := map[string][]string{
		"Acct": strings.Fields("new_id new_n new_money new_price new_ratio new_day new_at new_stamp new_code new_doc new_raw new_added"),
		"acct": {"new_id"}, "заказы 1": {"new_id", "new_doc"}, "later": {"new_id"},
	}
	folders, _ := filepath.Glob(filepath.Join(filepath.Dir(continued), "*", "schema=*", "table=*"))
	if len(folders) != 2*len(columns) || !slices.Contains(folders, filepath.Join(continued, "schema=My-DB", "table=Acct")) {
		t.Fatalf("folders %v", folders)
	}
	answers, read := enginetest.Answers(t, altered+"/answers.tsv"), readInPython(t, folders...)
	for _, folder := range folders {
		table := read["pyarrow"][folder][0]["table_name"]
		want := enginetest.Text(answers[table])
		for reader := range read {
			expect(t, reader+" on "+folder, linesOf(read[reader][folder], columns[table]), want)
		}
		selected := strings.NewReplacer(
			"new_raw", "'0x' || hex(new_raw)", "new_day", "strftime(new_day, '%Y-%m-%d %H:%M:%S.%f')", "new_at", "strftime(new_at, '%Y-%m-%d %H:%M:%S.%f')",
			"new_stamp", "strftime(make_timestamp(epoch_us(new_stamp)), '%Y-%m-%d %H:%M:%S.%f')",
		).Replace(strings.Join(columns[table], ", "))
		expect(t, "DuckDB on "+folder, duckDB(t, fmt.Sprintf("SELECT %s FROM read_parquet('%s') ORDER BY new_id", selected, folder)), want)
	}
}

// The format asks for the older annotation on every timestamp in microseconds, whether or not it is in UTC.
func TestADatetimeHasTheLegacyAnnotation(t *testing.T) {
	dir := copyOf(t, "testdata/version1-altered")
	export(t, engine.ExportOptions{Dir: dir}, altered)
	paths, _ := filepath.Glob(filepath.Join(dir, "*", "table=Acct*", "*", "*"))
	content, _ := os.ReadFile(paths[0])
	file, err := parquet.OpenFile(bytes.NewReader(content), int64(len(content)))
	if err != nil {
		t.Fatal(err)
	}
	var annotated []string
	for _, element := range file.Metadata().Schema {
		if converted, ok := element.ConvertedType.Get(); ok && converted == deprecated.TimestampMicros && strings.HasPrefix(element.Name, "new_") {
			annotated = append(annotated, element.Name)
		}
	}
	expect(t, "columns", strings.Join(annotated, " "), "new_day new_at new_stamp")
}
