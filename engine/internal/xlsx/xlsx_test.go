package xlsx_test

import (
	"bytes"
	"encoding/json"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"

	"github.com/binlogsql/binlogsql/engine"
	"github.com/binlogsql/binlogsql/internal/enginetest"
	"github.com/binlogsql/binlogsql/internal/mysqltest"
)

func write(t *testing.T, out io.Writer, options engine.XLSXOptions, query string, args ...any) error {
	t.Helper()
	rows, err := enginetest.Open(t, engine.Options{Sources: []string{"../../../examples/employees"}, TimeZone: "+02:00"}).Query(t.Context(), query, args...)
	if err != nil {
		t.Fatal(err)
	}
	_, err = rows.WriteXLSX(out, options)
	return err
}

func TestOpenpyxlReadsEachValueExactly(t *testing.T) {
	python := filepath.Join(filepath.Dir(mysqltest.Tool(t, "spark", "spark-submit")), "python")
	cases := [][2]string{
		{"-999999999999999", "int -999999999999999"},
		{"1000000000000001", "str 1000000000000001"},
		{"18446744073709551615", "str 18446744073709551615"},
		{"CAST(-12.5 AS DECIMAL(40,20))", "float -12.5"},
		{"1234567890123.456", "str 1234567890123.456"},
		{"0.1e0 + 0.2e0", "float 0.30000000000000004"},
		{"5e-324", "str 5e-324"},
		{"CAST(1.2345678 AS FLOAT)", "float 1.2345678"},
		{"NULL", "NoneType None"},
		{"DATE '1900-03-01'", "datetime 1900-03-01 00:00:00"},
		{"DATE '1900-02-28'", "str 1900-02-28"},
		{"CAST('2026-00-05' AS DATE)", "str 2026-00-05"},
		{"TIMESTAMP '9999-12-31 23:59:59.999'", "datetime 9999-12-31 23:59:59.999000"},
		{"TIMESTAMP '2026-01-02 03:04:05.000006'", "str 2026-01-02 03:04:05.000006"},
		{"TIME '838:59:59'", "timedelta 34 days, 22:59:59"},
		{"TIME '-01:00:00'", "str -01:00:00"},
		{"X'00FF'", "str 0x00FF"},
		{"'=1+1'", "str =1+1"},
		{"'00123'", "str 00123"},
		{"'#N/A'", "str #N/A"},
		{"' a\\r\\n\\t<&>😀 '", "str  a\r\n\t<&>😀 "},
		{"'_x0041_x0042_ _x000D_ pos_x1'", "str _x0041_x0042_ _x000D_ pos_x1"},
		{"JSON_ARRAY(1)", "str [1]"},
	}
	var selected []string
	for _, c := range cases {
		selected = append(selected, c[0]+" AS `=n`")
	}
	var file bytes.Buffer
	if err := write(t, &file, engine.XLSXOptions{}, "SELECT "+strings.Join(selected, ", ")); err != nil {
		t.Fatal(err)
	}
	path := filepath.Join(t.TempDir(), "result.xlsx")
	if err := os.WriteFile(path, file.Bytes(), 0o600); err != nil {
		t.Fatal(err)
	}
	out, err := exec.Command(python, "testdata/read.py", path).CombinedOutput()
	mysqltest.Require(t, "openpyxl beside Spark", !bytes.Contains(out, []byte("ModuleNotFoundError")) && !os.IsNotExist(err))
	var rows [][]string
	if json.Unmarshal(out, &rows) != nil || len(rows) != 2 {
		t.Fatalf("%v\n%s", err, out)
	}
	for i, c := range cases {
		if rows[0][i] != "str =n" || rows[1][i] != c[1] {
			t.Errorf("%s: got %q under %q, want %q", c[0], rows[1][i], rows[0][i], c[1])
		}
	}
}

// openpyxl leaves the format's escapes as they are, so excelize reads these.
func TestCharactersThatXMLForbidsAreKept(t *testing.T) {
	const text = "\x00\x01\x1b\uFFFE\uFFFF\uFFFD_\x02 _x0041_x005F_ _x0041\x03"
	var file bytes.Buffer
	if err := write(t, &file, engine.XLSXOptions{SkipColumnNames: true}, "SELECT ?", text); err != nil {
		t.Fatal(err)
	}
	book, err := excelize.OpenReader(&file)
	if err != nil {
		t.Fatal(err)
	}
	if got, err := book.GetRows("Result"); err != nil || len(got) != 1 || got[0][0] != text {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestWhatASheetCannotHoldIsAnError(t *testing.T) {
	const fullSheet = "WITH RECURSIVE d(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM d WHERE i < 32) SELECT 1 FROM d a, d b, d c, d e"
	for _, c := range []struct {
		query    string
		noHeader bool
		want     string
	}{
		{query: fullSheet, noHeader: true},
		{query: fullSheet, want: "at most 1048576 rows"},
		{query: "SELECT REPEAT('é', 32767)"},
		{query: "SELECT REPEAT('😀', 16384) AS long_one", want: "a value of long_one is longer than the 32767 characters"},
		{query: "SELECT REPEAT(X'00', 16383) AS b", want: "a value of b is longer"},
		{query: "SET @a = 1", want: "no result"},
	} {
		err := write(t, io.Discard, engine.XLSXOptions{SkipColumnNames: c.noHeader}, c.query)
		if (err == nil) != (c.want == "") || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %q", c.query, err, c.want)
		}
	}
}
