package attach

import (
	"bytes"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/compress"

	"github.com/binlogsql/binlogsql/internal/budget"
)

var codecs = []compress.Codec{&parquet.Uncompressed, &parquet.Snappy, &parquet.Gzip, &parquet.Brotli, &parquet.Zstd, &parquet.Lz4Raw}

func smallParquet(t *testing.T, codec compress.Codec, pageVersion int) []byte {
	t.Helper()
	type record struct {
		Plain  *string  `parquet:"plain,plain"`
		Coded  string   `parquet:"coded,dict"`
		Deltas int64    `parquet:"deltas,delta"`
		List   []string `parquet:"list,list"`
		Flag   bool     `parquet:"flag"`
	}
	var out bytes.Buffer
	rows := []record{{new("a"), "x", 1, []string{"p", "q"}, true}, {nil, "x", 5, nil, false}, {new("bc"), "y", 9, []string{""}, true}}
	if err := parquet.Write(&out, rows, parquet.Compression(codec), parquet.DataPageVersion(pageVersion)); err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

func TestEachCodecAndPageVersionIsRead(t *testing.T) {
	for _, codec := range codecs {
		for version := 1; version <= 2; version++ {
			tables, err := loadContent(t, "a.parquet", string(smallParquet(t, codec, version)))
			wantTable(t, tables, err, "plain text|coded text|deltas bigint|list json|flag tinyint(1)\n"+
				`a|x|1|["p", "q"]|1`+"\nNULL|x|5|[]|0\n"+`bc|y|9|[""]|1`)
		}
	}
}

func TestAPageThatUnpacksPastItsHeaderIsRefused(t *testing.T) {
	content := make([]byte, 8<<20)
	for _, codec := range codecs[1:] {
		packed, err := codec.Encode(nil, content)
		if err != nil {
			t.Fatal(err)
		}
		var source pageSource
		if got, err := source.unpack(new([]byte), codec.CompressionCodec(), packed, 100); err == nil {
			t.Errorf("%s gave %d bytes", codec, len(got))
		}
		source.close()
	}
}

func TestARunLongerThanItsPageIsRefused(t *testing.T) {
	billion := []byte{8, 0x80, 0x80, 0x80, 0x80, 0x08, 1} // 2^30 times the dictionary's second entry
	if _, err := decodeIndexes(nil, billion, 3, 2); err == nil {
		t.Error("it was let through")
	}
}

// parquet-go prints with println, which only another process can see.
func TestDamagedPagesCostLittleAndPrintNothing(t *testing.T) {
	const inside = "ATTACH_TEST_INSIDE"
	if os.Getenv(inside) == "" {
		cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
		cmd.Env = append(os.Environ(), inside+"=1")
		if out, err := cmd.CombinedOutput(); err != nil || strings.Contains(string(out), "parquet:") {
			t.Errorf("%v: %.2000s", err, out)
		}
		return
	}
	ctx, release := budget.New(32 << 20).Begin(t.Context())
	defer release()
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	for _, codec := range []compress.Codec{&parquet.Uncompressed, &parquet.Lz4Raw} {
		for version := 1; version <= 2; version++ {
			data := smallParquet(t, codec, version)
			file, err := os.Create(writeFile(t, "a.parquet", ""))
			if err != nil {
				t.Fatal(err)
			}
			t.Cleanup(func() { _ = file.Close() })
			for at := range 400 { // The pages come first.
				for _, flip := range []byte{0x02, 0x80} {
					data[at] ^= flip
					if _, err := file.WriteAt(data, 0); err != nil {
						t.Fatal(err)
					}
					_, _ = readToEnd(ctx, file.Name())
					data[at] ^= flip
				}
			}
		}
	}
	if runtime.ReadMemStats(&after); after.Sys > before.Sys+256<<20 {
		t.Errorf("the process grew by %d MiB", (after.Sys-before.Sys)>>20)
	}
}

// The file is pyarrow's write_table of a table with one int64 column, id, and no rows.
func TestAParquetFileWithoutRowsIsAnEmptyTable(t *testing.T) {
	tables, err := loadFile(t, "testdata/empty.parquet")
	wantTable(t, tables, err, "id bigint")
}
