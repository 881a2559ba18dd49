package attach

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"runtime"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"

	"github.com/binlogsql/binlogsql/internal/budget"
)

func parquetOf[T any](t *testing.T, rows []T, options ...parquet.WriterOption) string {
	t.Helper()
	var out bytes.Buffer
	if err := parquet.Write(&out, rows, append(options, parquet.Compression(&parquet.Zstd))...); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

// withFooter is a Parquet file that is all metadata.
func withFooter(footer string) string {
	return "PAR1" + footer + string(binary.LittleEndian.AppendUint32(nil, uint32(len(footer)))) + "PAR1"
}

func TestASmallFileThatAsksForMuchMemoryIsRefusedBeforeItGetsIt(t *testing.T) {
	if testing.Short() {
		t.Skip("it takes long to make the files")
	}
	const limit, many = 16 << 20, 1 << 20
	type list struct {
		Items []bool `parquet:"items,list"`
	}
	type prefixed struct {
		Text []byte `parquet:"text,delta"`
	}
	long := make([]prefixed, 600)
	for i, text := 0, make([]byte, 60_000); i < len(long); i++ {
		long[i].Text = text
	}
	book := workbook(t, false, sheet{"S", [][]any{{"a"}, {111}}})
	attributes := strings.Repeat(` a=""`, many)
	for name, content := range map[string]string{
		"a long list.parquet":        parquetOf(t, []list{{make([]bool, many)}}),
		"shared prefixes.parquet":    parquetOf(t, long, parquet.PageBufferSize(64<<20)),
		"many row groups.parquet":    withFooter("\x49\xfc" + string(binary.AppendUvarint(nil, many)) + strings.Repeat("\x00", many+1)),
		"nested metadata.parquet":    withFooter(strings.Repeat("\xfc", many)),
		"attributes of a cell.xlsx":  rewrite(t, book, `<c r="A2"`, `<c r="A2"`+attributes),
		"attributes of a sheet.xlsx": rewrite(t, book, `<sheet name="S"`, `<sheet name="S"`+attributes),
		"nested elements.xlsx":       rewrite(t, book, `<row r="2">`, `<row r="2">`+strings.Repeat("<a><c><c></c></c>", many/4)),
		"many shared strings.xlsx":   rewrite(t, book, `</sst>`, strings.Repeat("<si/>", many)+`</sst>`),
		"many styles.xlsx":           rewrite(t, book, `</cellXfs>`, strings.Repeat("<xf/>", many)+`</cellXfs>`),
		"a long string.parquet":      parquetOf(t, []prefixed{{make([]byte, 2*limit)}}),
		"a long object.jsonl.gz":     gzipped(t, `{"a":"`+strings.Repeat("x", 2*limit)+`"}`),
	} {
		t.Run(name, func(t *testing.T) {
			path := writeFile(t, name, content)
			ctx, release := budget.New(limit).Begin(t.Context())
			defer release()
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			_, err := readToEnd(ctx, path)
			runtime.ReadMemStats(&after)
			wantError(t, err, name, "16.0 MiB; raise --max-memory")
			// This counts garbage too, such as the slices that growing ones have left.
			if allocated := after.TotalAlloc - before.TotalAlloc; allocated > 5*limit {
				t.Errorf("%d MiB were allocated", allocated>>20)
			}
		})
	}
}

func TestFilesThatTogetherPassTheBudgetSpill(t *testing.T) {
	content := "a|b\n" + strings.Repeat("1|"+strings.Repeat("x", 200)+"\n", 2000)
	ctx, release := budget.New(1 << 20).Begin(t.Context())
	defer release()
	path, store := writeFile(t, "a.csv", content), newStore(t, ctx)
	first, err := Load(ctx, path, Config{Store: store})
	for i := 0; i < 30 && err == nil; i++ {
		_, err = Load(ctx, path, Config{Store: store})
	}
	wantTable(t, first, err, strings.Replace(strings.TrimSpace(content), "a|b", "a bigint|b text", 1))
}

func TestACancelledLoadStops(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Load(ctx, writeFile(t, "a.csv", "a\n1\n"), Config{Store: newStore(t, ctx)}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
