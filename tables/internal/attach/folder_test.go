package attach

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"

	"github.com/binlogsql/binlogsql/internal/scan"
	"github.com/binlogsql/binlogsql/internal/sqltype"
)

func writeFolder(t *testing.T, files map[string]string) string {
	t.Helper()
	root := filepath.Join(t.TempDir(), "table=Sales")
	for name, content := range files {
		path := filepath.Join(root, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	return root
}

type columnOf[T any] struct {
	N T `parquet:"n"`
}

func oneColumn[T any](t *testing.T, values ...T) string {
	t.Helper()
	rows := make([]columnOf[T], len(values))
	for i, value := range values {
		rows[i].N = value
	}
	return parquetOf(t, rows)
}

func TestAFolderIsOneTable(t *testing.T) {
	type later struct {
		Note string `parquet:"note"`
		N    int64  `parquet:"N,decimal(2:10)"`
	}
	root := writeFolder(t, map[string]string{
		"year=2023/day=2023-12-31/shop=a%2Fb/0.parquet":    oneColumn[int32](t, 1, 2),
		"year=2024/day=2024-01-01/shop=007/part-0":         parquetOf(t, []later{{"x", 350}}),
		"year=" + hiveNull + "/day=2024-01-02/z/1.parquet": oneColumn[uint64](t, math.MaxUint64),
		"_SUCCESS": "", ".0.parquet.crc": "x", "_temporary/0.parquet": "x", "year=2023/_metadata": "x",
	})
	const names, first, second, third = "n decimal(22,2)|note text|year bigint|day date|shop text\n",
		"1.00|NULL|2023|2023-12-31|a/b\n2.00|NULL|2023|2023-12-31|a/b", "3.50|x|2024|2024-01-01|007", "18446744073709551615.00|NULL|NULL|2024-01-02|NULL"
	for pattern, want := range map[string]string{
		"":                      names + first + "\n" + second + "\n" + third,
		"/**/**/*":              names + first + "\n" + second + "\n" + third,
		"?rows=2-3":             names + first[strings.Index(first, "\n")+1:] + "\n" + second,
		"/**/0.parquet":         "n bigint|year bigint|day date|shop text\n1|2023|2023-12-31|a/b\n2|2023|2023-12-31|a/b",
		"/year=2024/*":          "note text|N decimal(10,2)|day date|shop text\nx|3.50|2024-01-01|007",
		"/year=202[4]?text=*":   "note text|N text|year text|day text|shop text\nx|3.50|2024|2024-01-01|007",
		"/year=2023/*/*?null=1": "n bigint|day date|shop text\nNULL|2023-12-31|a/b\n2|2023-12-31|a/b",
	} {
		tables, err := loadFile(t, root+pattern)
		if wantTable(t, tables, err, want); pattern == "" && tables[0].Name() != "sales" {
			t.Errorf("it is named %s", tables[0].Name())
		}
	}
}

func TestAFolderThatCouldBeMisreadIsRefused(t *testing.T) {
	numbers := oneColumn[int64](t, 1<<53+1)
	for want, other := range map[string][2]string{
		"notes.csv is no Parquet file":                       {"notes.csv", "n\n1\n"},
		"b.parquet: it is damaged":                           {"b.parquet", numbers[:len(numbers)/2]},
		"Delta Lake":                                         {"_delta_log/0.json", "{}"},
		`"n" is bigint in a.parquet, but longtext in b.parq`: {"b.parquet", oneColumn(t, "x")},
		`a.parquet: row 1, column "n": "9007199254740993"`:   {"b.parquet", oneColumn(t, 0.5)},
	} {
		root := writeFolder(t, map[string]string{"a.parquet": numbers, other[0]: other[1]})
		_, err := readToEnd(t.Context(), root)
		if wantError(t, err, want); strings.Contains(want, `"n"`) {
			tables, err := loadFile(t, root+"?text=n")
			if got := rowsOf(t, tables, err); !strings.HasPrefix(got, "9007199254740993 / ") {
				t.Errorf("got %s", got)
			}
		}
	}
	root := writeFolder(t, map[string]string{"_SUCCESS": ""})
	_, err := loadFile(t, root)
	wantError(t, err, "no Parquet files")
	if os.Symlink(root, filepath.Join(root, "again")) == nil {
		_, err = loadFile(t, root)
		wantError(t, err, "a link to a folder that it is in")
	}
	root = writeFolder(t, map[string]string{"2026/a.parquet": numbers})
	if os.Symlink("2026", filepath.Join(root, "latest")) == nil {
		_, err = loadFile(t, root)
		wantError(t, err, "are one file")
	}
}

func TestAFileOfAFolderThatIsReplacedOrRemovedIsAnError(t *testing.T) {
	root := writeFolder(t, map[string]string{"a.parquet": oneColumn(t, 1), "b.parquet": oneColumn(t, 2), ".new": oneColumn(t, 3)})
	tables, err := loadFile(t, root)
	if err := errors.Join(err, os.Rename(filepath.Join(root, ".new"), filepath.Join(root, "b.parquet"))); err != nil {
		t.Fatal(err)
	}
	_, err = tryRender(t.Context(), tables[0])
	wantError(t, err, "b.parquet: it has changed")
	if err := os.Remove(filepath.Join(root, "a.parquet")); err != nil {
		t.Fatal(err)
	}
	_, err = tryRender(t.Context(), tables[0])
	wantError(t, err, "a.parquet: it has changed")
}

func TestOnlyTheRowGroupsThatMayMatchAreRead(t *testing.T) {
	tables, err := loadFile(t, writeFolder(t, map[string]string{
		"k=1/a.parquet": oneColumn(t, -5, 10), "k=1/b.parquet": oneColumn(t, 11, 20), "k=2/c.parquet": oneColumn(t, 21, 30, 25),
	}))
	if err != nil {
		t.Fatal(err)
	}
	n := func(r scan.Restriction) scan.Condition {
		return scan.Condition{Fields: []int{0}, Implies: []scan.Restriction{r}}
	}
	between := func(low, high sqltype.Value) scan.Condition {
		return n(scan.Restriction{Ranges: []scan.Range{{Low: low, High: high}}})
	}
	word := sqltype.WordValue
	for want, condition := range map[int64]scan.Condition{
		0: between(word(31), sqltype.NullValue),
		2: between(sqltype.NullValue, word(-5)),
		5: between(word(20), word(21)),
		7: n(scan.Restriction{Null: true}),
		3: {Fields: []int{1}, Holds: func(k []sqltype.Value) (bool, error) { return k[0].Word == 2, nil }},
	} {
		outline, _ := tables[0].Outline(t.Context(), scan.Request{Fields: []scan.Field{{Column: 0}, {Column: 1}}, Conditions: []scan.Condition{condition}})
		if outline.Rows != want {
			t.Errorf("got %d rows, want %d", outline.Rows, want)
		}
	}
}

func TestParquetValuesThatMySQLLacks(t *testing.T) {
	type record struct {
		Whole int64   `parquet:"whole,timestamp(nanosecond)"`
		Fine  int64   `parquet:"fine,timestamp(nanosecond)"`
		NaN   float64 `parquet:"nan"`
		Inf   float64 `parquet:"inf"`
	}
	rows := []record{{1e9, 1e9, 0.5, 0.5}, {2e9, 2e9 + 1, math.NaN(), math.Inf(1)}, {3e9, 3e9, 1, 1}}
	tables, err := loadContent(t, "a.parquet?rows=2-2", parquetOf(t, rows))
	wantTable(t, tables, err, "whole timestamp(6)|fine text|nan double|inf text\n1970-01-01 00:00:02.000000|1970-01-01 00:00:02.000000001Z|NULL|+Inf")

	wantSettled(t, "a.parquet", parquetOf(t, []record{{0, 1e9, 1, 1}}), `row 1, column "whole"`, "null=1970-01-01 00:00:00Z", "NULL|1970-01-01 00:00:01.000000|1|1")
	_, err = readToEnd(t.Context(), writeFile(t, "a.parquet", oneColumn(t, "a", "Zo\xeb")))
	wantError(t, err, `row 2, column "n"`, "not UTF-8")
}

func TestTotalsInParquetAreDroppedIfThatIsAsked(t *testing.T) {
	type record struct {
		K string `parquet:"k"`
		V int64  `parquet:"v"`
	}
	tables, err := loadContent(t, "a.parquet?totals=drop&rows=2-", parquetOf(t, []record{{"x", 9}, {"a", 1}, {"b", 4}, {"All", 5}}))
	wantTable(t, tables, err, "k text|v bigint\na|1\nb|4")
}

// The columns' pages end at different rows, and a list's values may span pages.
func TestRowsAreWholeAcrossPagesAndRowGroups(t *testing.T) {
	type record struct {
		ID    int32   `parquet:"id"`
		Text  *string `parquet:"text"`
		Coded *string `parquet:"coded,dict"`
		Flag  *bool   `parquet:"flag"`
		List  []int32 `parquet:"list,list"`
	}
	random, rows, want := rand.New(rand.NewPCG(1, 2)), make([]record, 5000), "id bigint|text text|coded text|flag tinyint(1)|list json"
	for i := range rows {
		r, cells := &rows[i], "NULL|NULL|NULL"
		if r.ID = int32(-i); random.IntN(3) > 0 {
			r.Text, r.Coded, r.Flag = new(strings.Repeat("é", random.IntN(9))), new(fmt.Sprint(random.IntN(5))), new(i%3 == 0)
			cells = fmt.Sprintf("%s|%s|%d", *r.Text, *r.Coded, sqltype.BoolValue(*r.Flag).Word)
		}
		for range random.IntN(4) {
			r.List = append(r.List, random.Int32N(99))
		}
		want += fmt.Sprintf("\n%d|%s|%s", -i, cells, strings.ReplaceAll(fmt.Sprint(r.List), " ", ", "))
	}
	for version := 1; version <= 2; version++ {
		var out strings.Builder
		if err := parquet.Write(&out, rows, parquet.PageBufferSize(5000), parquet.MaxRowsPerRowGroup(3000), parquet.DataPageVersion(version)); err != nil {
			t.Fatal(err)
		}
		tables, err := loadContent(t, "a.parquet", out.String())
		wantTable(t, tables, err, want)
	}
}
