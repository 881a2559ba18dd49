package attach

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/binlogsql/binlogsql/internal/scan"
	"github.com/binlogsql/binlogsql/internal/spill"
	"github.com/binlogsql/binlogsql/internal/vector"
)

// readAllOf reads every column of a table.
func readAllOf(ctx context.Context, table scan.Table, yield func(*vector.Batch) error) error {
	var request scan.Request
	for column := range table.Columns() {
		request.Fields = append(request.Fields, scan.Field{Column: column})
	}
	opened, err := table.Open(ctx, request)
	if err != nil {
		return err
	}
	reader := opened.NewReader()
	defer reader.Close()
	for part := 0; err == nil && part < opened.Parts(); part++ {
		err = reader.Read(ctx, part, yield)
	}
	return err
}

// render gives a line of names and types, then a line for each row.
func render(t testing.TB, table scan.Table) string {
	t.Helper()
	text, err := tryRender(t.Context(), table)
	if err != nil {
		t.Fatal(err)
	}
	return text
}

func tryRender(ctx context.Context, table scan.Table) (string, error) {
	var cells []string
	for _, c := range table.Columns() {
		cells = append(cells, c.Name+" "+strings.NewReplacer("varchar(255)", "text", "longtext", "text").Replace(c.Type.String()))
	}
	lines := []string{strings.Join(cells, "|")}
	err := readAllOf(ctx, table, func(batch *vector.Batch) error {
		columns, err := batch.Columns(len(cells))
		for _, row := range batch.Rows {
			for i, column := range columns {
				if cells[i] = "NULL"; !column.IsNull(row) {
					cells[i] = table.Columns()[i].Type.Format(column.Value(row), time.UTC)
				}
			}
			lines = append(lines, strings.Clone(strings.Join(cells, "|")))
		}
		return err
	})
	return strings.Join(lines, "\n"), err
}

func names(tables []scan.Table) (all []string) {
	for _, table := range tables {
		all = append(all, table.Name())
	}
	return all
}

func newStore(t testing.TB, ctx context.Context) *spill.Store {
	store := spill.NewStore(ctx)
	t.Cleanup(store.Close)
	return store
}

// readToEnd loads a file and renders its first table.
func readToEnd(ctx context.Context, argument string) (string, error) {
	store := spill.NewStore(ctx)
	defer store.Close()
	tables, err := Load(ctx, argument, Config{Store: store})
	if err != nil {
		return "", err
	}
	return tryRender(ctx, tables[0])
}

// inPieces is readToEnd with pieces of some size.
func inPieces(ctx context.Context, argument string, size int) (string, error) {
	defer func(usual int) { pieceBytes = usual }(pieceBytes)
	pieceBytes = size
	return readToEnd(ctx, argument)
}

// loadFile also checks that a small file gives the same table, or the same error, when it is read as a large one is: in many pieces.
func loadFile(t testing.TB, argument string) ([]scan.Table, error) {
	t.Helper()
	path, _, _ := strings.Cut(argument, "?")
	if info, err := os.Stat(path); err == nil && info.Size() < 2000 {
		want, wantErr := readToEnd(t.Context(), argument)
		for _, size := range []int{1, 24} {
			if got, err := inPieces(t.Context(), argument, size); got != want || fmt.Sprint(err) != fmt.Sprint(wantErr) {
				t.Errorf("in pieces of %d bytes: got\n%s\n%v\nwant\n%s\n%v", size, got, err, want, wantErr)
			}
		}
	}
	return Load(t.Context(), argument, Config{Store: newStore(t, t.Context())})
}

// writeFile returns the argument for a new file. The name may carry options.
func writeFile(t testing.TB, name, content string) string {
	t.Helper()
	dir := t.TempDir()
	file, _, _ := strings.Cut(name, "?")
	if err := os.WriteFile(filepath.Join(dir, file), []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return dir + string(filepath.Separator) + name
}

func loadContent(t testing.TB, name, content string) ([]scan.Table, error) {
	t.Helper()
	return loadFile(t, writeFile(t, name, content))
}

func wantTable(t *testing.T, tables []scan.Table, err error, want string) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
	if got := render(t, tables[0]); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Fatalf("got error %v, want one with %q", err, part)
		}
	}
}

func TestFilesAsPeopleSaveThemGiveTheSameTable(t *testing.T) {
	for _, name := range []string{"clean.csv", "german.csv", "american.csv", "unicode.txt", "mac.CSV", "lines.jsonl", "array.json"} {
		t.Run(name, func(t *testing.T) {
			tables, err := loadFile(t, filepath.Join("testdata", "sales", name))
			wantTable(t, tables, err, `order_id bigint|customer text|zip text|amount decimal(9,2)|paid_on date|paid_at datetime|note text
1001|Zoë Müller|01234|1234.50|2024-03-15|2024-03-15 13:05:09|a, b; "c"
1002|Bob|90210|-20.00|2024-01-02|2024-01-02 00:30:00|NULL
9007199254740993|Cy|10001|1234567.25|2024-12-31|2024-12-31 23:59:59|ok`)
		})
	}
}

func TestTypesAreInferredWithoutLoss(t *testing.T) {
	long := strings.Repeat("7", 66)
	for _, c := range []struct{ cells, typ, values string }{
		{"9223372036854775807|-9223372036854775808", "bigint", ""},
		{"18446744073709551615|1", "bigint unsigned", ""},
		{"18446744073709551615|-1", "decimal(20,0)", ""},
		{"18446744073709551616|1", "decimal(20,0)", ""},
		{long + "|1", "text", ""},
		{"1|2|007", "text", ""},
		{"+4930123456|+4930123457", "text", ""},
		{"+5|-3", "bigint", "5|-3"},
		{"12E3|13E4", "text", ""},
		{"1001|1002|A17", "text", ""},
		{"12.0|13.0", "bigint", "12|13"},
		{"12.00|13", "decimal(4,2)", "12.00|13.00"},
		{"0.1|.25|-0.00", "decimal(3,2)", "0.10|0.25|0.00"},
		{"0.125|1.234", "decimal(4,3)", ""},
		{"12345678901234567890.123456789|1.5", "decimal(29,9)", "12345678901234567890.123456789|1.500000000"},
		{"1.5e-300|2", "double", ""},
		{"12,34,567.5|1'000.5|１２", "decimal(8,1)", "1234567.5|1000.5|12.0"},
		{"1.5|n/a|-|NaN", "decimal(2,1)", "1.5|NULL|NULL|NULL"},
		{"NA|US|-", "text", ""},
		{"EUR100|EUR200", "text", ""},
		{"1.2.24|1.3.10", "text", ""},
		{"192.168.100.200|192.168.100.201", "text", ""},
		{"2024-02-29|0000-00-00|9999-12-31", "date", "2024-02-29|NULL|9999-12-31"},
		{"2024-01-02|2024-01-02 03:04:05.25", "datetime(2)", "2024-01-02 00:00:00.00|2024-01-02 03:04:05.25"},
		{"2024-01-02T03:04:05Z|2024-01-02 03:04:05+05:30", "timestamp", "2024-01-02 03:04:05|2024-01-01 21:34:05"},
		{"2024-01-02 03:04:05.123456789", "text", ""},
		{"1960-12-31T23:59:58.5Z|2500-01-01T00:00:00Z", "timestamp(1)", "1960-12-31 23:59:58.5|2500-01-01 00:00:00.0"},
	} {
		t.Run(c.cells, func(t *testing.T) {
			if c.values == "" {
				c.values = c.cells
			}
			tables, err := loadContent(t, "a.csv", "sep=;\nv\n"+strings.ReplaceAll(c.cells, "|", "\n"))
			wantTable(t, tables, err, "v "+c.typ+"\n"+strings.ReplaceAll(c.values, "|", "\n"))
		})
	}
}

func TestLayouts(t *testing.T) {
	for _, c := range []struct{ name, file, content, want string }{
		{"header only", "a.csv", "a,b\n", "a text|b text"},
		{"unnamed index", "a.csv", ",a,b\n0,x,y\n1,z,w\n", "col_1 bigint|a text|b text\n0|x|y\n1|z|w"},
		{"repeated names", "a.csv", "a,A,a_2\n1,2,3\n", "a bigint|A_2 bigint|a_2_2 bigint\n1|2|3"},
		{"comments", "a.csv", "# one\n# two, too\na,b,c\n1,2,3\n", "a bigint|b bigint|c bigint\n1|2|3"},
		{"separator after rows", "a.csv", "a,b\n1,2,\n3,4,\n", "a bigint|b bigint\n1|2\n3|4"},
		{"separator after header", "a.csv", "a,b,\n1,2\n", "a bigint|b bigint\n1|2"},
		{"quotes", "a.csv", "a,b\n5\" disk,1\n\"x\ny\",2\n", "a text|b bigint\n5\" disk|1\nx\ny|2"},
		{"rows end in CR, lines of a cell in LF", "a.csv", "a,b\r\"x\ny\",1\rz,2\r", "a text|b bigint\nx\ny|1\nz|2"},
		{"empty tab fields", "a.tsv", "a\tb\tc\n\t\t3\n", "a text|b text|c bigint\nNULL|NULL|3"},
		{"one locale a file", "a.csv", "a;b;c;d\n1.234;0,5;01/02/2024;13/02/2024\n", "a bigint|b decimal(2,1)|c date|d date\n1234|0.5|2024-02-01|2024-02-13"},
		{"points among commas", "a.csv", "a,b\n1.234,x\n", "a decimal(4,3)|b text\n1.234|x"},
		{"JSON numbers among decimal commas", "a.jsonl?decimal=comma", `{"a":1.234,"b":"1,234","c":"0,5"}`, "a decimal(4,3)|b decimal(4,3)|c decimal(2,1)\n1.234|1.234|0.5"},
		{"documents", "a.jsonl", `{"d":{"z":1.50,"a":[1,"b:,"]},"ok":true,"s":""}` + "\n" + `{"d":"x","ok":false,"s":"NULL","n":1e3}`,
			"d json|ok tinyint(1)|s text|n decimal(4,0)\n{\"z\": 1.50, \"a\": [1, \"b:,\"]}|1||NULL\n\"x\"|0|NULL|1000"},
	} {
		t.Run(c.name, func(t *testing.T) {
			tables, err := loadContent(t, c.file, c.content)
			wantTable(t, tables, err, c.want)
		})
	}
}

func TestAmbiguityNamesTheRowAndAWayOutThatWorks(t *testing.T) {
	for _, c := range []struct{ content, where, option, want string }{
		{"d\n01/02/2024\n", `row 2, column "d": "01/02/2024"`, "dates=dmy", "d date\n2024-02-01"},
		{"d\n01/02/2024\n", "row 2", "dates=mdy", "d date\n2024-01-02"},
		{"d\n24/02/13\n", "row 2", "dates=ymd", "d date\n2024-02-13"},
		{"day\n45366\n", "row 2", "dates=serial", "day date\n2024-03-15"},
		{"paid_on\n45366\n", "row 2", "dates=serial", "paid_on date\n2024-03-15"},
		{"paid_on\n45366\n", "row 2", "dates=number", "paid_on bigint\n45366"},
		{"a;b\nx;7\ny;1.234\n", `row 3, column "b": "1.234"`, "decimal=comma", "a text|b bigint\nx|7\ny|1234"},
		{"a,b\nx,\"1,234\"\n", "row 2", "decimal=point", "a text|b bigint\nx|1234"},
		{"a\n1.5\n#DIV/0!\n2.5\n", `row 3, column "a": "#DIV/0!"`, "text=a", "a text\n1.5\n#DIV/0!\n2.5"},
		{"a\n1.5\n#REF!\n", `row 3, column "a": "#REF!"`, "text=a", "a text\n1.5\n#REF!"},
		{"a\n$1\n€2\n$3\n", "row 3", "text=a", "a text\n$1\n€2\n$3"},
		{"d\n2024-01-01\n2024-02-30\n2024-03-01\n", "row 3", "text=d", "d text\n2024-01-01\n2024-02-30\n2024-03-01"},
		{"d\n2024-01-01 00:00Z\n2024-01-01 00:00\n", "row 3", "text=d", "d text\n2024-01-01 00:00Z\n2024-01-01 00:00"},
		{"a,b\nx,1\ny,2\nTotal,3\n", "row 4", "rows=-3", "a text|b bigint\nx|1\ny|2"},
		{"d\n2024-01-01T00:00Z\n1970-01-01T00:00Z\n", "row 3", "null=1970-01-01T00:00Z", "d timestamp\n2024-01-01 00:00:00\nNULL"},
		{"a,b\nx,1\nTotal,3\n", "row 3", "totals=keep", "a text|b bigint\nx|1\nTotal|3"},
		{"a,b\nx,1\n\nPrinted today\n", "row 4", "rows=-3", "a text|b bigint\nx|1"},
		{"Who,,What\na,b,c\n1,2,3\n", "row 1 or row 2", "header=2", "a bigint|b bigint|c bigint\n1|2|3"},
		{"a,b\n1.234,\"1,2\"\n", "row 2", "decimal=point", "a decimal(4,3)|b decimal(2,1)\n1.234|1.2"},
		{"Wanted\n\nid\n1\n", "row 1 or row 3", "header=3", "id bigint\n1"},
		{"1,x\n2,y\n", "row 1", "header=none", "col_1 bigint|col_2 text\n1|x\n2|y"},
		{"region,2024\nx,1\n", "row 1", "header=1", "region text|2024 bigint\nx|1"},
	} {
		t.Run(c.option, func(t *testing.T) {
			_, err := loadContent(t, "a.csv", c.content)
			wantError(t, err, "a.csv: ", c.where, "?"+c.option)
			tables, err := loadContent(t, "a.csv?"+c.option, c.content)
			wantTable(t, tables, err, c.want)
		})
	}
}

func TestOptionsCombine(t *testing.T) {
	tables, err := loadContent(t, "a.dat?format=csv&rows=3-&null=#REF!&text=A", "a,b\n,kg\n1,1.5\n2,#REF!\n")
	wantTable(t, tables, err, "a text|b decimal(2,1)\n1|1.5\n2|NULL")
}

func TestBadInputNamesTheCause(t *testing.T) {
	for _, c := range []struct{ file, content, want string }{
		{"a.csv", "", "it is empty"},
		{"a.csv", " \n,,\n", "it is empty"},
		{"a.csv", "a\nx\nZo\xeb\n", "line 3 is not UTF-8 text; name the file's encoding, as with ?encoding="},
		{"a.csv", "a\x00,\x00b\x00\n\x00", "line 1 is not UTF-8"},
		{"a.csv", "a,b\n1,\"x\n2,y\n", "row 2 opens a quote"},
		{"a.csv", "a,b\n1,x\n2,y,z\n", "row 3 has 3 fields where 2 are expected"},
		{"a.csv", "a,b\nw,x\nv,y,z\n", "row 3 has 3 fields where 2 are expected"},
		{"a.csv", "a,b,c\n1,2,3\n4,5", "row 3 has 2 of 3 fields"},
		{"a.csv", strings.Repeat("a,", maxColumns+1), "more than 4096 columns"},
		{"a.csv", "a\n" + strings.Repeat("x", 2*maxRowBytes), "row 2 is longer than 4 MiB"},
		{"a.csv?text=z", "a\n1\n", "?text=z: there is no such column"},
		{"a.csv?date=dmy", "a\n1\n", "expected one of header"},
		{"a.csv?rows=9-3", "a\n1\n", "expected a range"},
		{"a.csv?header=2", "a\n\n1\n", "that row is empty"},
		{"a.xls", "x", "only csv, tsv, jsonl, xlsx and parquet"},
		{"a.xlsx", "a,b\n", "no xlsx file"},
		{"a.parquet", "a,b\n", "no Parquet file"},
		{"a.jsonl", "{\"a\":1}\n\n{\"a\":", "row 3 is not valid JSON"},
		{"a.jsonl", "{\"a\":1}\n7\n", `row 2 holds "7"`},
		{"a.jsonl", "{\"a\":1,\"a\":2}", `row 1: the key "a" occurs twice`},
		{"a.json", "[{\"a\":1}", "cut short"},
		{"a.jsonl", `{"a":` + strings.Repeat("[", 101) + strings.Repeat("]", 101) + "}", "nested more than 100"},
	} {
		t.Run(c.want, func(t *testing.T) {
			_, err := loadContent(t, c.file, c.content)
			wantError(t, err, c.want)
		})
	}
}

func TestTableNames(t *testing.T) {
	t.Chdir(t.TempDir())
	for argument, want := range map[string]string{"Sales Q1 (final).csv": "sales_q1_final", "r=plain.csv?text=a": "r", "day=1.csv": "day_1"} {
		file, _, _ := strings.Cut(strings.TrimPrefix(argument, "r="), "?")
		if err := os.WriteFile(file, []byte("a\n1\n"), 0o600); err != nil {
			t.Fatal(err)
		}
		if tables, err := loadFile(t, argument); err != nil || tables[0].Name() != want {
			t.Errorf("%s: got %v, %v, want %s", argument, tables, err, want)
		}
	}
}

func TestACancelledScanStops(t *testing.T) {
	tables, err := loadContent(t, "a.csv", "a\n1\n")
	if err != nil {
		t.Fatal(err)
	}
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	if err := readAllOf(cancelled, tables[0], func(*vector.Batch) error { return nil }); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

// FuzzText checks that whatever loads can be read to its end, and that the size of the pieces does not matter.
func FuzzText(f *testing.F) {
	for _, name := range []string{"german.csv", "american.csv", "lines.jsonl"} {
		data, err := os.ReadFile(filepath.Join("testdata", "sales", name))
		if err != nil {
			f.Fatal(err)
		}
		f.Add(data)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, name := range []string{"a.csv", "a.json"} {
			path := writeFile(t, name, string(data))
			want, wantErr := readToEnd(t.Context(), path)
			if got, err := inPieces(t.Context(), path, 8); errors.Is(wantErr, errChanged) || got != want || (err == nil) != (wantErr == nil) {
				t.Errorf("%s: got\n%s\n%v\nwant\n%s\n%v", name, got, err, want, wantErr)
			}
		}
	})
}

func BenchmarkLoadCSV(b *testing.B) {
	content := []byte("customer_id,name,region,credit,since\n")
	for i := range 200_000 {
		content = fmt.Appendf(content, "%d,Customer %[1]d,%s,%d.%02d,2024-%02d-%02d\n", i, []string{"north", "south", "east"}[i%3], i%9000, i%100, 1+i%12, 1+i%28)
	}
	path := filepath.Join(b.TempDir(), "customers.csv")
	if err := os.WriteFile(path, content, 0o600); err != nil {
		b.Fatal(err)
	}
	b.ReportAllocs()
	for b.Loop() {
		if _, err := loadFile(b, path); err != nil {
			b.Fatal(err)
		}
	}
}
