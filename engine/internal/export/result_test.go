package export_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"testing"

	"github.com/binlogsql/binlogsql/engine"
	"github.com/binlogsql/binlogsql/internal/enginetest"
)

// saved writes a query's result to a file.
func saved(t *testing.T, e *engine.Engine, query string) (path string, warnings []string) {
	t.Helper()
	rows, err := e.Query(t.Context(), query)
	if err != nil {
		t.Fatal(err)
	}
	var file bytes.Buffer
	if _, err := rows.WriteParquet(&file); err != nil {
		t.Fatal(err)
	}
	path = filepath.Join(t.TempDir(), "result.parquet")
	write(t, path, file.String())
	return path, rows.Warnings()
}

func TestAResultKeepsItsTypesAndValues(t *testing.T) {
	cases := []struct{ sql, name, duckDBType, value string }{
		{"-9223372036854775808 AS n", "n", "BIGINT", "-9223372036854775808"},
		{"18446744073709551615 AS N", "N_2", "UBIGINT", "18446744073709551615"},
		{"CAST(-1.5 AS DECIMAL(5,2)) AS n", "n_3", "DECIMAL(5,2)", "-1.50"},
		{"CAST(-12345678901234567890.5 AS DECIMAL(30,4)) AS wide", "wide", "DECIMAL(30,4)", "-12345678901234567890.5000"},
		{"CAST(7 AS DECIMAL(65,1)) AS roomy", "roomy", "DECIMAL(38,1)", "7.0"},
		{"CAST(1e40 AS DECIMAL(65,0)) AS huge", "huge", "VARCHAR", "1" + strings.Repeat("0", 40)},
		{"CAST(2 AS DECIMAL(3,0)) / 3 AS quotient", "quotient", "DECIMAL(7,4)", "0.6667"},
		{"0.1e0 + 0.2e0 AS d", "d", "DOUBLE", "0.30000000000000004"},
		{"CAST(0.5 AS FLOAT) AS f", "f", "FLOAT", "0.5"},
		{"DATE '1000-01-02' AS day", "day", "DATE", "1000-01-02"},
		{"TIMESTAMP '9999-12-31 23:59:59.999999' AS at", "at", "TIMESTAMP", "9999-12-31 23:59:59.999999"},
		{"TIME '-838:59:59' AS span", "span", "VARCHAR", "-838:59:59"},
		{"X'00FF' AS raw", "raw", "BLOB", "0x00FF"},
		{"'=é\\0' AS text", "text", "VARCHAR", "=é\x00"},
		{"JSON_ARRAY(1) AS doc", "doc", "VARCHAR", "[1]"},
		{"NULL AS nothing", "nothing", "VARCHAR", "NULL"},
	}
	var selected, nulls, names, types, values []string
	for _, c := range cases {
		selected, names, values = append(selected, c.sql), append(names, c.name), append(values, c.value)
		nulls, types = append(nulls, "NULL"), append(types, c.name+" | "+c.duckDBType)
	}
	logs := enginetest.Logs(t, employees)
	path, _ := saved(t, logs, "SELECT "+strings.Join(selected, ", ")+" UNION ALL SELECT "+strings.Join(nulls, ", "))
	empty, _ := saved(t, logs, "SELECT type FROM changes WHERE size < 0")
	expect(t, "types", duckDB(t, fmt.Sprintf("SELECT column_name, column_type FROM (DESCRIBE FROM '%s')", path)), strings.Join(types, "\n"))
	for reader, files := range readInPython(t, path, empty) {
		expect(t, reader, linesOf(files[path], names), strings.Join(values, " | ")+"\n"+strings.Join(nulls, " | "))
		expect(t, reader+" on no rows", fmt.Sprint(len(files[empty])), "0")
	}
}

func TestADateThatIsNotInTheCalendarIsKeptBesideItsColumn(t *testing.T) {
	const query = "SELECT 1 AS unfit_values, CAST(d AS DATE) AS d FROM (SELECT '2026-01-02' AS d UNION ALL SELECT '2026-00-05' UNION ALL SELECT '0000-01-01') t"
	path, warnings := saved(t, enginetest.Logs(t, employees), query)
	expect(t, "rows", duckDB(t, fmt.Sprintf("SELECT d, unfit_values_2 FROM '%s'", path)), `2026-01-02 | NULL
NULL | {"d": "2026-00-05"}
NULL | {"d": "0000-01-01"}`)
	if len(warnings) != 1 || !strings.Contains(warnings[0], "unfit_values_2") {
		t.Errorf("warnings %q", warnings)
	}
	rows, err := enginetest.Open(t, engine.Options{Sources: []string{employees}, Strict: true}).Query(t.Context(), query)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := rows.WriteParquet(io.Discard); err == nil {
		t.Error("--strict let it pass")
	}
}

const manyRows = `WITH RECURSIVE d(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM d WHERE i < 299),
	n(i) AS (SELECT a.i * 300 + b.i AS i FROM d a, d b ORDER BY 1) `

func TestAResultOfManyRowGroupsKeepsItsOrder(t *testing.T) {
	logs := enginetest.Open(t, engine.Options{Sources: []string{employees}, MaxMemory: 8 << 20, Threads: 3})
	path, _ := saved(t, logs, manyRows+`SELECT i, IF(i % 7, MD5(i), NULL) AS hash, CAST(X'FF00' AS BINARY) AS same,
		CAST(IF(i = 80000, 1e50, i) AS DECIMAL(65,0)) AS late FROM n ORDER BY i`)
	expect(t, "rows", duckDB(t, fmt.Sprintf(`SELECT count(*), count_if(i = file_row_number AND hash IS NOT DISTINCT FROM if(i %% 7 > 0, md5(i::TEXT), NULL)
		AND hex(same) = 'FF00' AND late = if(i = 80000, rpad('1', 51, '0'), i::TEXT)), (SELECT max(row_group_id) > 3 FROM parquet_metadata('%s'))
		FROM read_parquet('%[1]s', file_row_number = true)`, path)), "90000 | 90000 | true")
}

type fullDisk struct{ room int }

var errFull = errors.New("no room")

func (d *fullDisk) Write(p []byte) (int, error) {
	if d.room -= len(p); d.room < 0 {
		return 0, errFull
	}
	return len(p), nil
}

func TestAFailedWriteEndsTheQuery(t *testing.T) {
	session := enginetest.Open(t, engine.Options{Sources: []string{employees}, MaxMemory: 8 << 20}).Session()
	defer session.Close()
	for _, room := range []int{0, 500_000} {
		rows, err := session.Query(t.Context(), manyRows+"SELECT MD5(i) FROM n")
		if err != nil {
			t.Fatal(err)
		}
		if _, err := rows.WriteParquet(&fullDisk{room}); !errors.Is(err, errFull) {
			t.Errorf("with room for %d bytes: %v", room, err)
		}
	}
}
