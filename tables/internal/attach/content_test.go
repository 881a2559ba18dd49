package attach

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/klauspost/compress/zstd"

	"github.com/binlogsql/binlogsql/internal/budget"
	"github.com/binlogsql/binlogsql/internal/cache"
	"github.com/binlogsql/binlogsql/internal/vector"
)

func gzipped(t *testing.T, text string) string {
	t.Helper()
	var packed bytes.Buffer
	writer, _ := gzip.NewWriterLevel(&packed, gzip.BestSpeed)
	_, err := writer.Write([]byte(text))
	if err := errors.Join(err, writer.Close()); err != nil {
		t.Fatal(err)
	}
	return packed.String()
}

func TestCompressedFilesReadLikePlainOnes(t *testing.T) {
	type record struct {
		N int64 `parquet:"n"`
	}
	encoder, _ := zstd.NewWriter(nil)
	for name, content := range map[string]string{
		"Paid.csv.gz":     gzipped(t, "n\n7\n"),
		"paid.csv":        gzipped(t, "n\n") + gzipped(t, "7\n"),
		"paid.jsonl.zst":  string(encoder.EncodeAll([]byte(`{"n":7}`), nil)),
		"paid.parquet.GZ": gzipped(t, parquetOf(t, []record{{7}})),
		"paid.xlsx.gz":    gzipped(t, workbook(t, false, sheet{"S", [][]any{{"n"}, {7}}})),
	} {
		tables, err := loadContent(t, name, content)
		if wantTable(t, tables, err, "n bigint\n7"); tables[0].Name() != "paid" {
			t.Errorf("%s is named %s", name, tables[0].Name())
		}
	}
}

func TestAnArchiveThatIsCutShortIsRefused(t *testing.T) {
	for _, rows := range []int{3, 200_000} {
		packed := gzipped(t, "n\n"+strings.Repeat("7\n", rows))
		for _, name := range []string{"a.csv.gz", "a.csv.gz?encoding=latin1"} {
			_, err := loadContent(t, name, packed[:len(packed)-9])
			wantError(t, err, "cut short")
		}
	}
}

func TestEncodings(t *testing.T) {
	// The bytes are iconv's.
	for option, content := range map[string]string{
		"windows-1252": "name\nZo\xeb \x80\n",
		"cp1252":       "\ufeffname\nZoë €\n",
		"utf-8":        "name\nZoë €\n",
		"utf-16be":     "\x00n\x00a\x00m\x00e\x00\r\x00Z\x00o\x00\xeb\x00 \x20\xac",
		"gb18030":      "name\nZo\x81\x30\x8a\x35 \xa2\xe3\n",
	} {
		tables, err := loadContent(t, "a.csv?header=1&encoding="+option, content)
		wantTable(t, tables, err, "name text\nZoë €")
	}
	for name, want := range map[string]string{
		"a.csv?encoding=shift_jis": "line 2 is not text in the encoding",
		"a.csv?encoding=utf-8":     "line 2 is not UTF-8",
		"a.csv?encoding=ansi":      "expected the name of an encoding",
		"a.xlsx?encoding=latin1":   "only for csv",
	} {
		_, err := loadContent(t, name, "name\nZo\xeb\n")
		wantError(t, err, want)
	}
}

// largeReport is too large to be copied.
func largeReport(amount int) string {
	return "note,amount\n" + strings.Repeat(fmt.Sprintf("%s,%d\n", strings.Repeat("x", 2000), amount), smallFile/2000)
}

func TestAFileThatChangesGivesItsOldRowsOrAnError(t *testing.T) {
	small := writeFile(t, "a.csv", "n\n1\n")
	tables, err := loadFile(t, small)
	wantTable(t, tables, errors.Join(err, os.WriteFile(small, []byte("n\n2\n"), 0o600)), "n bigint\n1")

	large := writeFile(t, "a.csv", largeReport(1))
	if tables, err = loadFile(t, large); err != nil {
		t.Fatal(err)
	}
	// Between two batches of a scan, the file is overwritten and given its old time.
	info, _ := os.Stat(large)
	err = readAllOf(t.Context(), tables[0], func(batch *vector.Batch) error {
		amounts, err := batch.Column(1)
		if amounts.Words[0] != 1 {
			t.Fatal("a row of the new file was read")
		}
		return errors.Join(err, os.WriteFile(large, []byte(largeReport(2)), 0o600), os.Chtimes(large, info.ModTime(), info.ModTime()))
	})
	wantError(t, err, "a.csv: it has changed since it was attached")
	_, err = tryRender(t.Context(), tables[0])
	wantError(t, err, "it has changed")
}

func TestAFileThatUnpacksToManyTimesTheBudgetIsRead(t *testing.T) {
	const limit = 8 << 20
	block := gzipped(t, strings.Repeat(strings.Repeat("x", 2000)+",1\n", 4000))
	path := writeFile(t, "a.csv.gz", gzipped(t, "note,amount\n")+strings.Repeat(block, 8))
	ctx, release := budget.New(limit).Begin(t.Context())
	defer release()
	held := func() int64 {
		var memory runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&memory)
		return int64(memory.HeapAlloc)
	}
	before, rows := held(), 0
	tables, err := Load(ctx, path, Config{Store: newStore(t, ctx)})
	if err == nil {
		err = readAllOf(ctx, tables[0], func(batch *vector.Batch) error {
			rows += len(batch.Rows)
			return nil
		})
	}
	if more := held() - before; err != nil || rows != 8*4000 || more > limit+1<<20 {
		t.Errorf("got %d rows and %v, with %d MiB", rows, err, more>>20)
	}
	runtime.KeepAlive(tables)
}

func TestASummaryIsUsedAgainUntilItsFileOrOptionsChange(t *testing.T) {
	summaries, err := cache.New(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	path := writeFile(t, "a.csv", "k;day;amount\n"+strings.Repeat("a;31.01.2024;1,5\n", 20_000)+"Total;;30000\n")
	passes := 0
	summarise := func(query, stamp string, age time.Duration) string {
		l := &loader{Config: Config{Store: newStore(t, t.Context()), Cache: summaries}, meter: &meter{ctx: t.Context()}, query: query}
		l.opts, _ = parseOptions(query)
		file, err := openContent(l.ctx, l.Store, path, nil)
		if err != nil {
			t.Fatal(err)
		}
		file.stamp, file.changed = stamp, time.Now().Add(-age)
		summary, err := remember(l, []*content{file}, func() (textSummary, error) {
			passes++
			return l.summarise(file)
		})
		if err != nil {
			t.Fatal(err)
		}
		return render(t, &textTable{"a", filepath.Base(path), file, summary, describe(summary.Columns)})
	}
	want := summarise("totals=drop", "1", time.Hour)
	if got := summarise("totals=drop", "1", time.Hour); got != want || passes != 1 {
		t.Errorf("after %d passes: got %.100s, want %.100s", passes, got, want)
	}
	summarise("totals=keep", "1", time.Hour)
	summarise("totals=drop", "2", time.Hour)
	summarise("totals=drop", "3", 0)
	if summarise("totals=drop", "3", 0); passes != 5 {
		t.Errorf("there were %d passes", passes)
	}
}
