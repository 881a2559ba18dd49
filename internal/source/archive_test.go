package source

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/klauspost/compress/zstd"
)

// gz stores without compressing, so that logs of one size give archives of one size.
func gz(data []byte) []byte {
	var archive bytes.Buffer
	w, _ := gzip.NewWriterLevel(&archive, gzip.NoCompression)
	_, _ = w.Write(data)
	_ = w.Close()
	return archive.Bytes()
}

func zst(data []byte) []byte {
	w, _ := zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1))
	return w.EncodeAll(data, nil)
}

func wantContents(t *testing.T, all []Series, want []byte) {
	t.Helper()
	for _, series := range all {
		for _, file := range series.Files {
			if got, err := os.ReadFile(file.Path); err != nil || !bytes.Equal(got, want) || file.Info.Size() != int64(len(want)) {
				t.Errorf("%s: got %d bytes, %v", file.Name, len(got), err)
			}
		}
	}
}

func TestArchivesJoinTheirSeries(t *testing.T) {
	log := realLog(t)
	tree{
		"d/b.000001.gz": slices.Concat(gz(log[:100]), gz(log[100:])), "d/b.000002.zst": slices.Concat(zst(log[:2]), zst(log[2:])),
		"d/b.000003": log, "d/b.000003.gz": gz(log)[:50], "d/r.000001.gz": gz(asRelay(log)), "d/dump.sql.gz": gz([]byte("text")),
		"d/b.index": []byte("./b.000001\n./b.000002\n./b.000003\n"), "unnamed": zst(log),
	}.enter(t)
	for specs, want := range map[string]string{
		"d": "b.000001 b.000002 b.000003", "d/b.index": "b.000001 b.000002 b.000003",
		"d/b.000003.gz d/b.000003 d/b.000002.zst unnamed": "b.000002 b.000003 | unnamed",
	} {
		all := list(t, openSet(t, Options{}, strings.Fields(specs)...))
		if got, warnings := outline(all); got != want || warnings != "" {
			t.Errorf("%s: got %q with warnings %q", specs, got, warnings)
		}
		wantContents(t, all, log)
	}
}

func TestArchiveIsInflatedOnceForAllReaders(t *testing.T) {
	log, options := realLog(t), Options{CacheDir: t.TempDir()}
	tree{"b.000001.gz": gz(log), "b.000002.zst": zst(log)}.enter(t)
	sets := []*Set{openSet(t, options, "."), openSet(t, options, ".")}
	results := make([][]Series, 6)
	var running sync.WaitGroup
	for i := range results {
		running.Go(func() { results[i], _ = sets[i%2].List(t.Context()) })
	}
	running.Wait()
	last := list(t, openSet(t, options, "."))
	wantContents(t, last, log)
	for _, all := range results {
		if len(all) != 1 || !os.SameFile(all[0].Files[0].Info, last[0].Files[0].Info) {
			t.Fatalf("a reader got %+v", all)
		}
	}
}

func TestStaleOrDamagedCopyIsNeverUsed(t *testing.T) {
	log, dir := append(realLog(t), make([]byte, 20_000)...), t.TempDir()
	tree{"b.000001.gz": gz(log)}.enter(t)
	info, err := os.Stat("b.000001.gz")
	must(t, err)
	s := openSet(t, Options{CacheDir: dir}, ".")
	wantContents(t, list(t, s), log)

	log[10_000]++
	tree{"b.000001.gz": gz(log)}.write(t)
	must(t, os.Chtimes("b.000001.gz", info.ModTime(), info.ModTime()))
	all := list(t, s)
	wantContents(t, all, log)

	must(t, os.Truncate(all[0].Files[0].Path, 100))
	wantContents(t, list(t, s), log)
	must(t, os.RemoveAll(dir))
	wantContents(t, list(t, s), log)
}

func TestEveryCutOfAnArchiveIsAnError(t *testing.T) {
	log := realLog(t)[:150]
	s := openSet(t, Options{}, "../../examples/employees")
	for _, archive := range [][]byte{gz(log), zst(log)} {
		for size := range archive {
			if _, _, err := s.spool(t.Context(), bytes.NewReader(archive[:size])); err == nil {
				t.Errorf("% x cut to %d of %d bytes passed", archive[:2], size, len(archive))
			}
		}
	}
	if left, _ := os.ReadDir(filepath.Dir(s.cache.Path(""))); len(left) > 0 {
		t.Errorf("%d scratch files are left", len(left))
	}
}

func TestBadArchivesSayWhatIsWrong(t *testing.T) {
	log := realLog(t)
	flipped := gz(log)
	flipped[500]++
	t.Setenv("BINLOGSQL_CACHE_SIZE", "1M")
	t.Chdir(t.TempDir())
	for want, archive := range map[string][]byte{
		"cut short":             gz(log)[:500],
		"invalid checksum":      flipped,
		"it is empty":           nil,
		"not a binary log":      zst(make([]byte, 4<<20)),
		"larger than the cache": zst(append(log[:4:4], make([]byte, 4<<20)...)),
		"needs a window":        []byte("\x28\xb5\x2f\xfd\x00\xa8\x21\x00\x00\xfebin"),
	} {
		tree{"b.000001": log, "b.000002.zst": archive}.write(t)
		if got := failure(t, Options{}, "."); !strings.Contains(got, want) || !strings.Contains(got, "b.000002.zst") {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestStandardInputIsKeptUntilClose(t *testing.T) {
	log := realLog(t)
	for _, input := range [][]byte{log, gz(log), zst(log)} {
		s := openSet(t, Options{Stdin: bytes.NewReader(input)}, "-", "-")
		list(t, s)
		all := list(t, s)
		if got, _ := outline(all); got != "stdin" {
			t.Errorf("got %q", got)
		}
		wantContents(t, all, log)
		must(t, s.Close())
		if _, err := os.Stat(all[0].Files[0].Path); err == nil {
			t.Error("the copy outlives Close")
		}
	}
}

func TestSilentStandardInputGivesWayToTheContext(t *testing.T) {
	silent, w := io.Pipe()
	defer w.Close()
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Millisecond)
	defer cancel()
	if _, err := Open(ctx, []string{"-"}, Options{Stdin: silent, CacheDir: t.TempDir()}); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v", err)
	}
}

func FuzzArchive(f *testing.F) {
	log := realLog(f)[:100]
	f.Add(gz(log))
	f.Add(zst(log))
	f.Setenv("BINLOGSQL_CACHE_SIZE", "1M")
	s := openSet(f, Options{}, "../../examples/employees")
	f.Fuzz(func(t *testing.T, archive []byte) {
		path, size, err := s.spool(t.Context(), bytes.NewReader(archive))
		if err != nil {
			return
		}
		if got := readFile(t, path); int64(len(got)) != size || kindOf(got) == foreign {
			t.Errorf("got %d bytes for %d", len(got), size)
		}
		must(t, os.Remove(path))
	})
}
