package export_test

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math/big"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"

	"github.com/binlogsql/binlogsql/engine"
	"github.com/binlogsql/binlogsql/internal/enginetest"
)

// record is an exported row, as parquet-go reads it. It has no entry for NULL.
type record map[string]cell

type cell struct {
	// text is as MySQL would read it back.
	text string
	// isText and isBytes tell strings from numbers.
	isText, isBytes bool
}

func (r record) sequence() int64 {
	n, _ := strconv.ParseInt(r["sequence"].text, 10, 64)
	return n
}

func (r record) line(names ...string) string {
	texts := make([]string, len(names))
	for i, name := range names {
		if c, present := r[name]; present {
			texts[i] = c.text
		} else {
			texts[i] = "NULL"
		}
	}
	return strings.Join(texts, " | ")
}

func cellOf(v parquet.Value, t parquet.Type) cell {
	var logical any
	if t.LogicalType() != nil {
		logical = t.LogicalType().Value
	}
	switch logical := logical.(type) {
	case *format.DecimalType:
		n := big.NewInt(v.Int64())
		if v.Kind() == parquet.FixedLenByteArray {
			if n.SetBytes(v.ByteArray()); v.ByteArray()[0] >= 0x80 {
				n.Sub(n, new(big.Int).Lsh(big.NewInt(1), 128))
			}
		}
		scale := new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(logical.Scale)), nil)
		return cell{text: new(big.Rat).SetFrac(n, scale).FloatString(int(logical.Scale))}
	case *format.IntType:
		if logical.IsSigned {
			return cell{text: fmt.Sprint(v.Int64())}
		}
		return cell{text: fmt.Sprint(v.Uint64())}
	case *format.DateType:
		return cell{text: time.Unix(int64(v.Int32())*86400, 0).UTC().Format(time.DateOnly), isText: true}
	case *format.TimestampType:
		return cell{text: time.UnixMicro(v.Int64()).UTC().Format("2006-01-02 15:04:05.000000"), isText: true}
	}
	switch v.Kind() {
	case parquet.Float:
		return cell{text: strconv.FormatFloat(float64(v.Float()), 'e', -1, 64)}
	case parquet.Double:
		return cell{text: strconv.FormatFloat(v.Double(), 'e', -1, 64)}
	}
	return cell{text: string(v.ByteArray()), isText: logical != nil, isBytes: logical == nil}
}

func readFile(t *testing.T, path string) (records []record) {
	t.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	file, err := parquet.OpenFile(strings.NewReader(string(content)), int64(len(content)))
	if err != nil {
		t.Fatalf("%s: %v", path, err)
	}
	fields := file.Schema().Fields()
	for _, group := range file.RowGroups() {
		rows := group.Rows()
		for buffer := make([]parquet.Row, 64); err == nil; {
			var n int
			n, err = rows.ReadRows(buffer)
			for _, row := range buffer[:n] {
				r := record{}
				for _, v := range row {
					if !v.IsNull() {
						r[fields[v.Column()].Name()] = cellOf(v, fields[v.Column()].Type())
					}
				}
				records = append(records, r)
			}
		}
		if !errors.Is(err, io.EOF) {
			t.Fatalf("%s: %v", path, err)
		}
		err = rows.Close()
	}
	return records
}

// readFolders returns each partition's rows as they lie, in files sorted by name, and checks their order.
func readFolders(t *testing.T, dir string) map[string][]record {
	t.Helper()
	paths, _ := filepath.Glob(filepath.Join(dir, "schema=*", "table=*", "partition=*", "*"))
	folders := map[string][]record{}
	for _, path := range paths {
		folder, _ := filepath.Rel(dir, filepath.Dir(path))
		folders[filepath.ToSlash(folder)] = append(folders[filepath.ToSlash(folder)], readFile(t, path)...)
	}
	for folder, records := range folders {
		for i := 1; i < len(records); i++ {
			if records[i].sequence() <= records[i-1].sequence() {
				t.Fatalf("%s: the sequence does not rise at row %d", folder, i)
			}
		}
	}
	return folders
}

// exported is some columns of all rows, in sequence, as enginetest.Text has a query's.
func exported(t *testing.T, dir string, names ...string) string {
	t.Helper()
	var all []record
	for _, records := range readFolders(t, dir) {
		all = append(all, records...)
	}
	slices.SortFunc(all, func(a, b record) int { return cmp.Compare(a.sequence(), b.sequence()) })
	lines := make([]string, len(all))
	for i, r := range all {
		lines[i] = r.line(names...)
	}
	return strings.Join(lines, "\n")
}

func export(t *testing.T, options engine.ExportOptions, sources ...string) engine.ExportResult {
	t.Helper()
	result, err := enginetest.Logs(t, sources...).Export(t.Context(), options)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func expect(t *testing.T, what, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("%s:\n%.1500s\nwant:\n%.1500s", what, got, want)
	}
}
