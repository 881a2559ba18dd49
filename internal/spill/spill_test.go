package spill

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/binlogsql/binlogsql/internal/budget"
	"github.com/binlogsql/binlogsql/internal/sqltype"
	"github.com/binlogsql/binlogsql/internal/vector"
)

func numberedRows(count int) *vector.Buffer {
	rows := vector.NewBuffer([]sqltype.Type{sqltype.Int64, sqltype.Text})
	for n := range count {
		rows.AppendRow([]sqltype.Value{sqltype.WordValue(int64(n)), sqltype.TextValue(fmt.Sprint("secret ", n))})
	}
	return rows
}

func newStore(t *testing.T, limit int64) *Store {
	ctx, release := budget.New(limit).Begin(t.Context())
	store := NewStore(ctx)
	t.Cleanup(release)
	t.Cleanup(store.Close)
	return store
}

func TestRowsComeBackWhileOthersSpillThem(t *testing.T) {
	store, rows := newStore(t, 200<<10), numberedRows(30_000)
	var workers sync.WaitGroup
	for range 4 {
		workers.Go(func() {
			blocks, err := (&Writer{Store: store}).Write(nil, rows.Columns, vector.All(rows.Len()))
			var table Table
			var cursor Cursor
			table.Append(blocks...)
			cursor.Reset(&table)
			for n := table.Len() - 1; n >= 0 && err == nil; n -= 97 {
				var batch *vector.Batch
				var row int32
				if batch, row, err = cursor.At(n); err == nil {
					if text, _ := batch.Column(1); text.Value(row).Text != fmt.Sprint("secret ", n) {
						t.Errorf("row %d is %q", n, text.Value(row).Text)
					}
				}
			}
			if err != nil || table.Len() != int64(rows.Len()) {
				t.Errorf("%d rows: %v", table.Len(), err)
			}
		})
	}
	if workers.Wait(); store.file == nil {
		t.Error("nothing was spilled")
	}
}

func TestFileHasNoNameAndNoClearText(t *testing.T) {
	folder := t.TempDir()
	t.Setenv("TMPDIR", folder)
	store, rows := newStore(t, 1), numberedRows(100)
	if _, err := (&Writer{Store: store}).Write(nil, rows.Columns, vector.All(rows.Len())); err != nil {
		t.Fatal(err)
	}
	if names, _ := os.ReadDir(folder); len(names) > 0 {
		t.Errorf("the folder has %v", names)
	}
	raw := make([]byte, store.fileSize)
	if _, err := store.file.file.ReadAt(raw, 0); err != nil || len(raw) < 900 || bytes.Contains(raw, []byte("secret")) {
		t.Errorf("the file has %q: %v", raw, err)
	}
}

func TestLargeQueryIsToldThatItCannotSpill(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows does not read TMPDIR")
	}
	t.Setenv("TMPDIR", filepath.Join(t.TempDir(), "missing"))
	writer, rows := &Writer{Store: newStore(t, 1)}, numberedRows(20_000)
	blocks, err := writer.Write(nil, rows.Columns, vector.All(rows.Len()))
	if err != nil {
		t.Fatalf("a small query failed: %v", err)
	}
	for i := 0; i < 100 && err == nil; i++ {
		_, err = writer.Write(nil, rows.Columns, vector.All(rows.Len()))
	}
	if err == nil || !strings.Contains(err.Error(), "TMPDIR") {
		t.Errorf("got %v", err)
	}
	if _, err := new(Reader).Read(blocks[0]); err != nil {
		t.Errorf("a block that could not be spilled was lost: %v", err)
	}
}
