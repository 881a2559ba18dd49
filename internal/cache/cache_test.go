package cache

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"testing"
	"time"
)

const blobSize = 100_000

// small opens a cache with room for three blobs. Two on one folder behave as two processes do.
func small(t *testing.T, dir string) *Cache {
	t.Helper()
	t.Setenv(sizeVariable, "360K")
	c, err := New(dir)
	must(t, err)
	t.Cleanup(c.Close)
	return c
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (c *Cache) pathOf(key string) string { return c.path(entryName(key)) }

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func age(t *testing.T, path string, hours int) {
	t.Helper()
	then := time.Now().Add(-time.Duration(hours) * time.Hour)
	must(t, os.Chtimes(path, then, then))
}

func TestDamagedBlobIsMissing(t *testing.T) {
	c := small(t, t.TempDir())
	c.Put("key", []byte("value"))
	if got, ok := c.Get("key"); !ok || string(got) != "value" {
		t.Fatalf("got %q, %v", got, ok)
	}
	stored, err := os.ReadFile(c.pathOf("key"))
	must(t, err)
	for _, damaged := range [][]byte{nil, stored[:5], append([]byte("V"), stored[1:]...), make([]byte, len(stored)), make([]byte, 4)} {
		must(t, os.WriteFile(c.pathOf("key"), damaged, 0o600))
		if got, ok := c.Get("key"); ok {
			t.Errorf("%q gave %q", damaged, got)
		}
	}
}

func TestEverythingIsPrivate(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows has no permission bits")
	}
	dir := filepath.Join(t.TempDir(), "cache")
	must(t, os.MkdirAll(filepath.Join(dir, "v1"), 0o755))
	t.Setenv(dirVariable, dir)
	c := small(t, "")
	c.Put("key", nil)
	readAll(t, c.Copy("log", 1000, newOrigin(1000)), newOrigin(1000))
	c.trim()
	must(t, filepath.Walk(filepath.Join(dir, "v1"), func(path string, info fs.FileInfo, err error) error {
		if err == nil && info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s has mode %v", path, info.Mode())
		}
		return err
	}))
}

func TestLeastRecentlyUsedGoesFirst(t *testing.T) {
	c := small(t, t.TempDir())
	for i, key := range []string{"read", "idle", "recent"} {
		c.Put(key, make([]byte, blobSize))
		age(t, c.pathOf(key), 10-i)
	}
	c.Get("read")
	c.Put("new", make([]byte, blobSize))
	for key, want := range map[string]bool{"read": true, "recent": true, "idle": false, "new": true} {
		if exists(c.pathOf(key)) != want {
			t.Errorf("%s kept: %v", key, !want)
		}
	}
}

func TestUnusableFolderOnlyFailsCopies(t *testing.T) {
	file := filepath.Join(t.TempDir(), "file")
	must(t, os.WriteFile(file, nil, 0o600))
	c := small(t, file)
	c.Put("key", []byte("value"))
	if _, ok := c.Get("key"); ok {
		t.Error("a blob came from nowhere")
	}
	if _, err := c.Copy("log", 10, newOrigin(10)).ReadAt(t.Context(), make([]byte, 10), 0); err == nil || !bytes.Contains([]byte(err.Error()), []byte(dirVariable)) {
		t.Errorf("got %v", err)
	}
}

func TestBlobsAreWholeWhileOthersWriteAndDelete(t *testing.T) {
	dir := t.TempDir()
	var running sync.WaitGroup
	for i := range 4 {
		c := small(t, dir)
		running.Go(func() {
			for round := range 20 {
				c.Put("key", bytes.Repeat([]byte{byte(i)}, 50_000))
				if got, ok := c.Get("key"); ok && bytes.Count(got, got[:1]) != 50_000 {
					t.Error("a blob is mixed")
				}
				if round%7 == i {
					_ = os.RemoveAll(filepath.Join(dir, "v1"))
				}
			}
		})
	}
	running.Wait()
	c := small(t, dir)
	c.Put("key", []byte("before"))
	must(t, os.RemoveAll(dir))
	c.Put("key", []byte("after"))
	if got, _ := c.Get("key"); string(got) != "after" {
		t.Errorf("got %q after the folder was deleted", got)
	}
}

func TestSizesParse(t *testing.T) {
	for text, want := range map[string]int64{"12": 12, "3k": 3 << 10, "500MB": 500 << 20, "50GiB": 50 << 30, "2T": 2 << 40, "0": 0, "-1G": 0, "G": 0, "1.5G": 0, "9999999T": 0} {
		if got, ok := ParseSize(text); ok != (want > 0) || ok && got != want {
			t.Errorf("%s: got %d, %v", text, got, ok)
		}
	}
}

func FuzzSize(f *testing.F) {
	f.Add("10GiB")
	f.Fuzz(func(t *testing.T, text string) {
		if size, ok := ParseSize(text); ok && size <= 0 {
			t.Fatalf("got %d", size)
		}
	})
}
