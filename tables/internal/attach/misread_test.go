package attach

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/binlogsql/binlogsql/internal/scan"
	"github.com/binlogsql/binlogsql/internal/spill"
)

// rowsOf is render without the line of names and types, on one line.
func rowsOf(t *testing.T, tables []scan.Table, err error) string {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
	_, rows, _ := strings.Cut(render(t, tables[0]), "\n")
	return strings.ReplaceAll(rows, "\n", " / ")
}

// lines lets a file be written on one line.
func lines(content string) string { return strings.ReplaceAll(content, " / ", "\n") + "\n" }

// wantSettled checks that a file is refused at a place, and that the option which the error names gives the rows.
func wantSettled(t *testing.T, file, content, where, option, want string) {
	t.Helper()
	_, err := loadContent(t, file, content)
	wantError(t, err, where, "?"+option)
	tables, err := loadContent(t, file+"?"+option, content)
	if got := rowsOf(t, tables, err); got != want {
		t.Errorf("with ?%s: got %s, want %s", option, got, want)
	}
}

func TestWhatCouldBeMisreadIsRefusedWithTheOptionThatSettlesIt(t *testing.T) {
	for _, c := range []struct{ name, file, content, where, option, want string }{
		{"totals with no label", "a.csv", "id,name,amount / 1,a,10 / 2,b,20 / ,,30", "row 4", "rows=-3", "1|a|10 / 2|b|20"},
		{"totals of one row", "a.csv", "id,amount / 1,10 / ,10", "row 3", "totals=drop", "1|10"},
		{"totals before their blank label", "a.csv", "amount,name / 10,a / 20,b / 30,", "row 4", "totals=drop", "10|a / 20|b"},
		{"pandas margins", "a.csv", "k,v / a,0.1 / b,0.2 / All,0.30000000000000004", "row 4", "totals=drop", "a|0.1 / b|0.2"},
		{"pandas margins after an index", "a.csv", ",k,v / 0,a,5 / 1,b,7 / 2,All,12", "row 4", "totals=drop", "0|a|5 / 1|b|7"},
		{"ROLLUP", "a.tsv", "k\tn / a\t5 / b\t7 / NULL\t12", "row 4", "totals=drop", "a|5 / b|7"},
		{"any label", "a.csv", "k,v / a,10 / b,20 / c,30 / Everyone,60", "row 5", "totals=drop", "a|10 / b|20 / c|30"},
		{"any label beside a ratio", "a.csv", "k,v,r / a,10.25,1 / b,20.5,3 / c,3,2 / Firm,33.75,2", "row 5", "totals=drop", "a|10.25|1 / b|20.50|3 / c|3.00|2"},
		{"any label among ids", "a.csv", "id,v / 7,10 / 9,20 / Both,30", "row 4", "totals=drop", "7|10 / 9|20"},
		{"rounded terms", "a.csv", "k;v / a;1.000,33 / b;0,33 / c;0,33 / Summe März;1.001,00", "row 5", "totals=drop", "a|1000.33 / b|0.33 / c|0.33"},
		{"rounded whole terms", "a.csv", "k,v / a,1000 / b,2000 / Total 2024,3001", "row 4", "totals=drop", "a|1000 / b|2000"},
		{"totals on top", "a.csv", "k,v / Total,30 / a,10 / b,20", "row 2", "totals=drop", "a|10 / b|20"},
		{"totals and an average", "a.csv", "k,v / a,10 / b,20 / Total,30 / Average,15", "row 4", "totals=drop", "a|10 / b|20"},
		{"subtotals", "a.csv", "k,v / n,4 / n Total,4 / s,10 / s,20 / s Total,30 / Grand Total,34", "row 3", "totals=drop", "n|4 / s|10 / s|20"},
		{"totals in JSON", "a.json", `[{"k":"a","v":1},{"k":"b","v":4},{"k":"All","v":5}]`, `"All"`, "totals=drop", "a|1 / b|4"},
		{"data like totals", "a.csv", "k,v / a,10 / b,20 / ,30", "row 4", "totals=keep", "a|10 / b|20 / NULL|30"},

		{"addresses", "a.txt", "a@example.com / b@example.com", "row 1", "header=none", "a@example.com / b@example.com"},
		{"addresses and names", "a.csv", "Ann,a@example.com / Bo,b@example.com", "row 1", "header=none", "Ann|a@example.com / Bo|b@example.com"},
		{"codes", "a.csv", "ORD-7 / ORD-1001 / ORD-12", "row 1", "header=none", "ORD-7 / ORD-1001 / ORD-12"},
		{"UUIDs", "a.csv", "123e4567-e89b-12d3-a456-426614174000 / fe3e4567-e89b-12d3-a456-42661417400a", "row 1", "header=none",
			"123e4567-e89b-12d3-a456-426614174000 / fe3e4567-e89b-12d3-a456-42661417400a"},
		{"words", "a.txt", "alice / bob / carol", "row 1", "header=none", "alice / bob / carol"},
		{"people", "a.csv", "Ann Lee / Bo Chan", "row 1", "header=none", "Ann Lee / Bo Chan"},
		{"a name like its values", "a.txt", "fruit / apple", "row 1", "header=1", "apple"},

		{"joined files", "a.csv", "k,city / a,Oslo / \ufeffk,city / b,Rome", "row 3", "headers=drop", "a|Oslo / b|Rome"},
		{"two tables", "a.csv", "id,amount / 1,10 /  / id,fee / 9,1", "row 4", "rows=-3", "1|10"},
		{"two tables that touch", "a.csv", "id,amount / 1,10 / sku,fee / 9,1", "row 3", "rows=-2", "1|10"},
		{"two tables of text", "a.csv", "k,city / a,Oslo /  / k,land / b,Peru", "row 4", "rows=-3", "a|Oslo"},
		{"a wider second table", "a.csv", "id,v / 1,10 /  / id,fee,tax / 9,1,2", "row 1 or row 4", "header=4", "9|1|2"},
		{"a footnote", "a.csv", "k,v / a,1 / , / Source: ledger,", "row 4", "rows=-3", "a|1"},
		{"units", "a.csv", "k,w,h / ,kg,cm / a,1,2", "row 2", "rows=3-", "a|1|2"},
		{"data like a header", "a.csv", "a,b / 1,2 / x,y / z,w", "row 3", "headers=keep", "1|2 / x|y / z|w"},

		{`\" both ways`, "a.csv", `a,b / "x\",",y"`, "row 2", "escape=none", `x\|,y`},
		{"mysql --batch", "a.tsv", "k\tv / \"a\"\tx\\ty\\\\n / b\t\\N", "row 2", "escape=mysql", "\"a\"|x\ty\\n / b|NULL"},
		{"INTO OUTFILE", "a.csv", "k,v / a\\,b,1", "row 2", "escape=mysql", "a,b|1"},
		{"paths between tabs", "a.tsv", "k\tv / a\tC:\\new", "row 2", "escape=none", `a|C:\new`},

		{"rows beside other members", "a.json", `{"next": null, "page": {"rows": [{"a": 1}, {"a": 2}]}}`, "one object", "path=page.rows", "1 / 2"},
		{"one record with a list", "a.json", `{"id": 7, "items": [{"a": 1}]}`, "one object", "path=$", `7|[{"a": 1}]`},
		{"pandas' columns", "a.json", `{"a": {"0": 1}, "b": {"0": 2}}`, `orient="records"`, "path=$", `{"0": 1}|{"0": 2}`},

		{"versions by any name", "a.csv", "app,n / 1.10,1 / 1.1,2", "row 3", "text=app", "1.10|1 / 1.1|2"},
		{"numbers like versions", "a.csv", "x,n / 1.10,1 / 1.1,2", "row 3", "number=x", "1.10|1 / 1.10|2"},
		{"percent and not", "a.csv", "k,v / a,12% / b,0.5", "row 3", "number=v", "a|0.12 / b|0.50"},
	} {
		t.Run(c.name, func(t *testing.T) { wantSettled(t, c.file, lines(c.content), c.where, c.option, c.want) })
	}
}

func TestWhatHasOneGoodReadingGetsIt(t *testing.T) {
	for _, c := range []struct{ name, file, content, want string }{
		{"Spark's quotes", "a.csv", `n,v / 1,"5\" disk" / 2,"say \"hi\", C:\\" / 3,D:\ / 4,""`, `1|5" disk / 2|say "hi", C:\ / 3|D:\ / 4|NULL`},
		{"a backslash that ends a value", "a.csv", `v,n / "C:\dir\",1 / "{""a"":""x\""y""}",2`, `C:\dir\|1 / {"a":"x\"y"}|2`},
		{"backslashes that are no escapes", "a.tsv", "k\tv / a\tC:\\new\\dir", `a|C:\new\dir`},
		{"an envelope", "a.json", `{"result": {"data": [ / {"a": 1}, / {"a": 2}]}}`, "1 / 2"},
		{"one object", "a.json", `{"a": 1, "tags": ["x"]}`, `1|["x"]`},
		{"one line with a list", "a.jsonl", `{"items": [{"a": 1}]}`, `[{"a": 1}]`},
		{"versions", "a.csv", "version,n / 1.10,1 / 1.1,2 / 1.2,3", "1.10|1 / 1.1|2 / 1.2|3"},
		{"versions that all differ", "a.jsonl", `{"app_version": "1.9"} / {"app_version": "1.10"}`, "1.9 / 1.10"},
		{"amounts written two ways", "a.csv", "price / 1.50 / 1.5", "1.50 / 1.50"},
		{"JSON numbers written two ways", "a.jsonl", `{"x": 1.50} / {"x": 1.5}`, "1.50 / 1.50"},
		{"percent", "a.csv", "k;v / a;12% / b;7,5 % / c;-150% / d;0", "a|0.120 / b|0.075 / c|-1.500 / d|0.000"},
		{"more currencies", "a.csv", "k;v;w / a;R$ 1.200,50;CAD 7", "a|1200.50|7"},
		{"truth values", "a.csv", "k,ok / a,True / b,False / c, / d,n/a", "a|1 / b|0 / c|NULL / d|NULL"},

		{"round numbers", "a.csv", "id,name,amount / 1,a,10 / 2,b,20 / 3,c,30", "1|a|10 / 2|b|20 / 3|c|30"},
		{"round numbers and no id", "a.csv", "name,amount / a,10 / b,20 / c,30", "a|10 / b|20 / c|30"},
		{"a missing name", "a.csv", "id,name,n / 101,a,1 / 205,b,1 / 340,,2", "101|a|1 / 205|b|1 / 340|NULL|2"},
		{"a sum of only those that also read with a comma", "a.csv", "k,v / a,1.234 / b,0.5 / c,2.25 / d,1.234", "a|1.234 / b|0.500 / c|2.250 / d|1.234"},
		{"a NULL group", "a.csv", "k,v / a,10 / b,20 / ,7", "a|10 / b|20 / NULL|7"},
		{"shares", "a.csv", "k,v / a,50 / b,25 / c,15 / d,10", "a|50 / b|25 / c|15 / d|10"},
		{"firms", "a.csv", "k,v / Acme,1 / Total Wine,1 / All Star,2 / Total,9 / Zed,1", "Acme|1 / Total Wine|1 / All Star|2 / Total|9 / Zed|1"},
		{"a named list", "a.txt", "email / a@example.com", "a@example.com"},
		{"a named list of words", "a.txt", "Customer name / Ann Lee", "Ann Lee"},
		{"a column of words", "a.csv", "fruit / apple", "apple"},
		{"numbered names", "a.csv", "col1,col2 / val1,val2", "val1|val2"},
		{"quartiles", "a.csv", "k,25%,50% / a,1,2", "a|1|2"},
	} {
		t.Run(c.name, func(t *testing.T) {
			tables, err := loadContent(t, c.file, lines(c.content))
			if got := rowsOf(t, tables, err); got != c.want {
				t.Errorf("got %s, want %s", got, c.want)
			}
		})
	}
}

func TestDroppingTotalsLeavesNoneBehind(t *testing.T) {
	_, err := loadContent(t, "a.csv?totals=drop", lines("k,v / n,1 / n,2 / n Total,3 / s,10 / s,20 / s Total,31 / t,1"))
	wantError(t, err, "row 7", "does not add up")
	_, err = loadContent(t, "a.csv?rows=-6", lines("k,v / n,1 / n,2 / n Total,3 / s,10 / s,20 / Total,33"))
	wantError(t, err, "row 4", "?totals=drop")
	_, err = loadContent(t, "a.csv?rows=-4", lines("k,v / a,1 / b,2 / Total,3 / Printed today"))
	wantError(t, err, "row 4", "?totals=drop")
	tables, err := loadContent(t, "a.csv?rows=-3", lines("k,v / a,1 / Total,3"))
	wantTable(t, tables, err, "k text|v bigint\na|1\nTotal|3")
}

func TestSheets(t *testing.T) {
	// result gives a formula the value that a program would have saved with it.
	result := func(book, formula, value string) string {
		return rewrite(t, book, ` t="str"><f>`+formula+`</f>`, `><f>`+formula+`</f><v>`+value+`</v>`)
	}
	book := func(rows ...[]any) string { return workbook(t, false, sheet{"S", rows}) }
	toCalculate := func(book string) string { return rewrite(t, book, "<calcPr ", `<calcPr fullCalcOnLoad="1" `) }

	for _, formula := range []string{"SUM(A2:A3)", "AVERAGE($A$2:$A$3)", "SUBTOTAL(109,[n])"} {
		wantSettled(t, "a.xlsx", result(book([]any{"n"}, []any{10}, []any{20}, []any{"=" + formula}), formula, "30"), "row 4", "totals=drop", "10 / 20")
	}
	wantSettled(t, "a.xlsx", book([]any{"id", "amount"}, []any{1, 10}, nil, nil, []any{"id", "fee"}, []any{9, 1}), "row 5", "rows=-4", "1|10")
	wantSettled(t, "a.xlsx", book([]any{"ok"}, []any{true}, []any{false}, []any{"?"}), "row 4", "text=ok", "TRUE / FALSE / ?")

	gross := book([]any{"net", "gross"}, []any{10, "=A2*2"}, []any{0, "=A3*2"})
	zeros := result(result(gross, "A2*2", "0"), "A3*2", "0")
	wantSettled(t, "a.xlsx", gross, `cell "B2"`, "formulas=saved", "10|NULL / 0|NULL")
	wantSettled(t, "a.xlsx", toCalculate(zeros), `cell "B2"`, "formulas=saved", "10|0 / 0|0")

	for want, content := range map[string]string{
		"10|0 / 0|0":    zeros,
		"10|20 / 0|0":   toCalculate(result(result(gross, "A2*2", "20"), "A3*2", "0")),
		"10|10 / 20|30": result(book([]any{"n", "so far"}, []any{10, 10}, []any{20, "=SUM(A$2:A3)"}), "SUM(A$2:A3)", "30"),
		"52|1 / 108|0":  book([]any{"id", "ok"}, []any{52, true}, []any{108, false}),
	} {
		tables, err := loadContent(t, "a.xlsx", content)
		if got := rowsOf(t, tables, err); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}

	two := workbook(t, false, sheet{"Data", [][]any{{"a"}, {1}}}, sheet{"Sums", [][]any{{"b"}, {"=Data!A2"}}})
	_, err := loadContent(t, "a.xlsx", two)
	wantError(t, err, `sheet "Sums"`, "no result")
	tables, err := loadContent(t, "a.xlsx?sheet=data", two)
	wantTable(t, tables, err, "a bigint\n1")
}

// randomReport has an id or a name, and then any of a date, a note, a count and an amount in cents.
func randomReport(random *rand.Rand) (report, totals string) {
	key, has := random.IntN(3), func() bool { return random.IntN(2) == 0 }
	dated, noted, counted := has(), has(), has()
	line := func(key, day, note, count, amount string) string {
		for _, c := range []struct {
			wanted bool
			text   string
		}{{dated, day}, {noted, note}, {counted, count}, {true, amount}} {
			if c.wanted {
				key += "," + c.text
			}
		}
		return key + "\n"
	}
	money := func(cents int) string { return fmt.Sprintf("%d.%02d", cents/100, cents%100) }
	report = line("key", "day", "note", "count", "amount")
	counts, amounts := 0, 0
	for row := range 3 + random.IntN(12) {
		count, cents := 1+random.IntN(3), 100+random.IntN(50000)
		counts, amounts = counts+count, amounts+cents
		report += line([]string{fmt.Sprint(row + 1), fmt.Sprint(random.IntN(9000)), fmt.Sprintf("Shop %c", 'A'+row)}[key],
			fmt.Sprintf("2024-03-%02d", 1+row), []string{"", "gift", "all good", "paid in total"}[random.IntN(4)], fmt.Sprint(count), money(cents))
	}
	return report, line([]string{"", "Total", "All", "Whole firm", "TOTAL 2024"}[random.IntN(5)], "", "", fmt.Sprint(counts), money(amounts))
}

// Ordinary data can look like totals by chance, but must do so seldom.
func TestRandomReportsLoadAndTheirTotalsDoNot(t *testing.T) {
	const reports = 5000
	random, refused := rand.New(rand.NewPCG(1, 2)), 0
	load := func(text string) error {
		l := &loader{Config: Config{Store: newStore(t, t.Context())}, meter: &meter{ctx: t.Context()}}
		block, err := l.Store.Add([]byte(text), 0)
		if err == nil {
			_, err = l.summarise(&content{size: int64(len(text)), blocks: []*spill.Block{block}})
		}
		return err
	}
	for range reports {
		report, totals := randomReport(random)
		if err := load(report); err != nil {
			refused++
			t.Logf("%s%v", report, err)
		}
		if err := load(report + totals); !strings.Contains(fmt.Sprint(err), "row of totals") {
			t.Fatalf("%s%s: got %v", report, totals, err)
		}
	}
	if refused > reports/1000 {
		t.Errorf("%d of %d ordinary reports were refused", refused, reports)
	}
}
