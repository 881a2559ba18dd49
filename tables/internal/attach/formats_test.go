package attach

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"

	"github.com/binlogsql/binlogsql/internal/budget"
)

// styled is a cell with a number format: a built-in id, or a code.
type styled struct {
	value any
	id    int
	code  string
}

type sheet struct {
	name string
	rows [][]any
}

func workbook(t testing.TB, from1904 bool, sheets ...sheet) string {
	t.Helper()
	book := excelize.NewFile()
	err := book.SetWorkbookProps(&excelize.WorkbookPropsOptions{Date1904: &from1904})
	for _, s := range sheets {
		_, added := book.NewSheet(s.name)
		err = errors.Join(err, added)
		for r, row := range s.rows {
			for c, value := range row {
				cell := fmt.Sprintf("%c%d", 'A'+c, r+1)
				if v, ok := value.(styled); ok {
					style := &excelize.Style{NumFmt: v.id}
					if v.code != "" {
						style.CustomNumFmt = &v.code
					}
					id, styleErr := book.NewStyle(style)
					value, err = v.value, errors.Join(err, styleErr, book.SetCellStyle(s.name, cell, cell, id))
				}
				if text, ok := value.(string); ok && strings.HasPrefix(text, "=") {
					err = errors.Join(err, book.SetCellFormula(s.name, cell, text[1:]))
				} else {
					err = errors.Join(err, book.SetCellValue(s.name, cell, value))
				}
			}
		}
	}
	buffer, written := book.WriteToBuffer()
	if err = errors.Join(err, written); err != nil {
		t.Fatal(err)
	}
	return buffer.String()
}

// rewrite edits the XML of a workbook's sheets.
func rewrite(t *testing.T, book, old, replacement string) string {
	t.Helper()
	archive, err := zip.NewReader(strings.NewReader(book), int64(len(book)))
	if err != nil {
		t.Fatal(err)
	}
	var out bytes.Buffer
	writer := zip.NewWriter(&out)
	for _, part := range archive.File {
		from, openErr := part.Open()
		to, createErr := writer.Create(part.Name)
		if err := errors.Join(openErr, createErr); err != nil {
			t.Fatal(err)
		}
		content, readErr := io.ReadAll(from)
		_, writeErr := to.Write(bytes.ReplaceAll(content, []byte(old), []byte(replacement)))
		err = errors.Join(err, readErr, writeErr)
	}
	if err = errors.Join(err, writer.Close()); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestWorkbookCellsKeepTheirValuesNotTheirDisplay(t *testing.T) {
	tables, err := loadContent(t, "a.xlsx", workbook(t, false, sheet{"Data", [][]any{
		{"March payments"}, {},
		{"id", "zip", "amount", "share", "day", "at", "spent", "note"},
		{int64(9007199254740993), styled{1234, 0, "00000"}, styled{1234.567, 0, `#,##0 "days";[Red]-0`}, styled{0.30000000000000004, 9, ""},
			styled{45366, 14, ""}, styled{45366.5452430556, 0, "d-mmm"}, styled{1.5, 0, "[h]:mm"}, "1E+5 x"},
		{},
		{2, "90210", 1.234, 1, styled{"2024-01-02", 14, ""}, styled{45293, 22, ""}, styled{0.25, 20, ""}},
	}}))
	wantTable(t, tables, err, `id bigint|zip text|amount decimal(7,3)|share decimal(2,1)|day date|at datetime|spent text|note text
9007199254740993|01234|1234.567|0.3|2024-03-15|2024-03-15 13:05:09|36:00:00|1E+5 x
2|90210|1.234|1.0|2024-01-02|2024-01-02 00:00:00|06:00:00|NULL`)
}

func TestWorkbookDatesCountedFrom1904(t *testing.T) {
	tables, err := loadContent(t, "a.xlsx", workbook(t, true, sheet{"S", [][]any{{"day"}, {styled{43904, 14, ""}}}}))
	wantTable(t, tables, err, "day date\n2024-03-15")
}

func TestEachSheetIsATable(t *testing.T) {
	book := workbook(t, false, sheet{"Q1 Sales", [][]any{{"a"}, {1}}}, sheet{"Q2", [][]any{{"b"}, {2}}})
	tables, err := loadContent(t, "book.xlsx", book)
	if got := fmt.Sprint(names(tables)); err != nil || got != "[book_q1_sales book_q2]" {
		t.Fatalf("got %s, %v", got, err)
	}
	tables, err = loadContent(t, "book.xlsx?sheet=q2", book)
	wantTable(t, tables, err, "b bigint\n2")
	_, err = loadContent(t, "book.xlsx?sheet=Q3", book)
	wantError(t, err, `"Q1 Sales" "Q2"`)
}

func TestNotesBesideTheDataLeaveItTheWorkbooksName(t *testing.T) {
	tables, err := loadContent(t, "book.xlsx", workbook(t, false,
		sheet{"Read me", [][]any{{"About"}, {"Made on Friday"}}}, sheet{"Data", [][]any{{"a", "b"}, {1.234, "0,5"}}}, sheet{"Version", [][]any{{7}}}))
	wantTable(t, tables, err, "a decimal(4,3)|b decimal(2,1)\n1.234|0.5")
	if got := fmt.Sprint(names(tables)); got != "[book book_read_me book_data]" {
		t.Errorf("got %s", got)
	}
}

func TestAWorkbookNeverLosesCellsQuietly(t *testing.T) {
	book := workbook(t, false, sheet{"S", [][]any{{"a"}, {111}, {"=A2*2"}}})
	_, err := loadContent(t, "a.xlsx", rewrite(t, book, "<v>111</v>", "<v>1\x011</v>"))
	wantError(t, err, "damaged", "illegal character")
}

func TestWhatAWorkbookUnpacksToIsBounded(t *testing.T) {
	var out bytes.Buffer
	writer := zip.NewWriter(&out)
	_, err := writer.CreateRaw(&zip.FileHeader{Name: "xl/worksheets/sheet1.xml", Method: zip.Deflate, UncompressedSize64: 1 << 40})
	if err = errors.Join(err, writer.Close()); err != nil {
		t.Fatal(err)
	}
	ctx, release := budget.New(1 << 30).Begin(t.Context())
	defer release()
	_, err = readToEnd(ctx, writeFile(t, "a.xlsx", out.String()))
	wantError(t, err, "raise --max-memory")
}

func TestParquetKeepsItsDeclaredTypes(t *testing.T) {
	tables, err := loadFile(t, "testdata/types.parquet")
	wantTable(t, tables, err, "flag tinyint(1)|tiny bigint|u32 bigint|u64 bigint unsigned|f double|d double|small decimal(9,2)|big decimal(30,4)|"+
		"code text|bytes longblob|day date|clock text|wall datetime(6)|instant timestamp(6)|nanos text|id text|doc json|lists json|nested json|pairs json\n"+
		"1|-128|4294967295|18446744073709551615|0.1|1e300|-12.30|-12345678901234567890.1234|"+
		"007|\x00\xff|1969-12-31|13:05:09.25|1960-01-02 03:04:05.678000|2024-03-15 11:05:09.000000|2024-03-15 13:05:09.123456789|123e4567-e89b-12d3-a456-426614174000|"+
		`{"a": [1, 2.50]}|[[1, null], [], null, [3]]|{"on": "2024-01-02", "parts": [{"n": 1.50, "s": "x\"y"}]}|{"k": [1], "l": null}`+"\n"+
		strings.Repeat("NULL|", 17)+"[]|NULL|NULL")
}

func TestDamagedParquetGivesATableOrAnError(t *testing.T) {
	data, err := os.ReadFile("testdata/types.parquet")
	if err != nil {
		t.Fatal(err)
	}
	refused := 0
	for at := 0; at < len(data); at += 7 {
		flipped := bytes.Clone(data)
		flipped[at] ^= 0x55
		if _, err := readToEnd(t.Context(), writeFile(t, "a.parquet", string(flipped))); err != nil {
			refused++
		}
	}
	if refused == 0 {
		t.Error("no damage was noticed")
	}
}

func FuzzParquet(f *testing.F) {
	data, err := os.ReadFile("testdata/types.parquet")
	if err != nil {
		f.Fatal(err)
	}
	f.Add(data)
	f.Fuzz(func(t *testing.T, data []byte) {
		ctx, release := budget.New(64 << 20).Begin(t.Context())
		defer release()
		_, _ = readToEnd(ctx, writeFile(t, "a.parquet", string(data)))
	})
}

func FuzzWorkbook(f *testing.F) {
	book := workbook(f, false, sheet{"Data", [][]any{{"id", "day", "note"}, {1, styled{value: 45366, id: 14}, "x"}, {2.5, nil, true}}})
	// The archive's checksums would stop nearly every change to its bytes, so the XML is changed.
	f.Add(`<row r="2">`, `<row r="9">`)
	f.Add(`r="C3"`, `r="XFD1048576"`)
	f.Add(`t="s"><v>0`, `t="s"><v>-1`)
	f.Add(`s="1"`, `s="99"`)
	f.Add(`<sheetData>`, `<sheetData><row r="2000000000"><c><v>1</v></c></row>`)
	f.Add(`numFmtId="14"`, `numFmtId="-14"`)
	f.Fuzz(func(t *testing.T, old, replacement string) {
		if old == "" {
			t.Skip("matches everywhere")
		}
		tables, _ := loadContent(t, "a.xlsx", rewrite(t, book, old, replacement))
		for _, table := range tables {
			render(t, table)
		}
	})
}
