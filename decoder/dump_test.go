package decoder

import (
	"bytes"
	"compress/gzip"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/binlogsql/binlogsql/internal/schema"
)

func TestADumpMayBeCompressedButNotCutShort(t *testing.T) {
	var packed bytes.Buffer
	writer, path := gzip.NewWriter(&packed), filepath.Join(t.TempDir(), "dump.sql.gz")
	_, err := writer.Write([]byte("USE d;\nCREATE TABLE t (a INT);\n" + strings.Repeat("INSERT INTO t VALUES (1);\n", 10_000)))
	if err := errors.Join(err, writer.Close(), os.WriteFile(path, packed.Bytes(), 0o600)); err != nil {
		t.Fatal(err)
	}
	if dump, err := readDump(path); err != nil || dump.Tables[schema.Name{Schema: "d", Table: "t"}] == nil {
		t.Errorf("got %v, %v", dump, err)
	}
	for _, size := range []int{packed.Len() - 1, packed.Len() / 2, 5} {
		if err := os.Truncate(path, int64(size)); err != nil {
			t.Fatal(err)
		}
		if _, err := readDump(path); err == nil || !strings.Contains(err.Error(), "cut short") {
			t.Errorf("with %d bytes: got %v", size, err)
		}
	}
}
