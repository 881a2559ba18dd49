package source

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/zstd"

	"github.com/binlogsql/binlogsql/internal/logfile"
	"github.com/binlogsql/binlogsql/internal/mysqltest"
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

func contentsOf(ctx context.Context, file File) ([]byte, error) {
	size, err := file.Bytes.Size(ctx)
	if err != nil {
		return nil, err
	}
	r, err := file.Bytes.Open(ctx)
	if err != nil {
		return nil, err
	}
	defer r.Close()
	return io.ReadAll(logfile.Section(ctx, r, 0, size))
}

func wantContents(t *testing.T, all []Series, want []byte) {
	t.Helper()
	for _, series := range all {
		for _, file := range series.Files {
			got, err := contentsOf(t.Context(), file)
			start, startErr := file.Bytes.Start(t.Context(), 50)
			if err = errors.Join(err, startErr); err != nil || !bytes.Equal(got, want) || !bytes.Equal(start, want[:50]) {
				t.Errorf("%s: got %d bytes, %v", file.Name, len(got), err)
			}
		}
	}
}

// packed has a log in each format, by its suffix, as the format's own program writes it.
func packed(t *testing.T, log []byte) map[string][]byte {
	var small bytes.Buffer
	w := brotli.NewWriter(&small)
	_, err := w.Write(log)
	must(t, errors.Join(err, w.Close()))
	archives := map[string][]byte{".br": small.Bytes()}
	for suffix, program := range map[string]string{".gz": "gzip", ".zst": "zstd", ".lz4": "lz4", ".xz": "xz", ".lzma": "lzma", ".bz2": "bzip2"} {
		cmd := exec.Command(mysqltest.Tool(t, program, program), "-c")
		cmd.Stdin = bytes.NewReader(log)
		archives[suffix], err = cmd.Output()
		must(t, err)
	}
	return archives
}

func TestEachFormatIsRead(t *testing.T) {
	log := realLog(t)
	whole, first, second := packed(t, log), packed(t, log[:100]), packed(t, log[100:])
	for suffix, archive := range whole {
		files := tree{"b.000001" + suffix: archive}
		if suffix != ".br" && suffix != ".lzma" { // Parallel packers write one stream after another.
			files["b.000002"+suffix] = slices.Concat(first[suffix], second[suffix])
		}
		files.enter(t)
		all := list(t, openSet(t, Options{}, "."))
		if wantContents(t, all, log); len(all[0].Files) != len(files) {
			t.Errorf("%s: got %d logs", suffix, len(all[0].Files))
		}
	}
}

func TestAnArchiveLargerThanTheCacheIsReadInAnyOrder(t *testing.T) {
	log := append(realLog(t), make([]byte, 2<<20)...)
	_, _ = rand.NewChaCha8([32]byte{}).Read(log[len(log)-2<<20:])
	t.Setenv("BINLOGSQL_CACHE_SIZE", "256K")
	tree{"b.000001.zst": zst(log)}.enter(t)
	r, err := list(t, openSet(t, Options{}, "."))[0].Files[0].Bytes.Open(t.Context())
	must(t, err)
	got := make([]byte, 100_000)
	for at := len(log) - len(got); at > 0; at -= len(got) {
		if _, err := r.ReadAt(t.Context(), got, int64(at)); err != nil || !bytes.HasPrefix(log[at:], got) {
			t.Fatalf("at %d: %v", at, err)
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
	wantContents(t, list(t, s), log)

	entries, _ := filepath.Glob(filepath.Join(dir, "*", "entries", "*.0"))
	if len(entries) != 2 {
		t.Fatalf("the cache has the blocks %s", entries)
	}
	must(t, errors.Join(os.Truncate(entries[0], 100), os.Truncate(entries[1], 100)))
	wantContents(t, list(t, s), log)
	must(t, os.RemoveAll(dir))
	wantContents(t, list(t, s), log)
}

func TestEveryCutOfAnArchiveIsAnError(t *testing.T) {
	log := realLog(t)[:150]
	s := openSet(t, Options{}, "../../examples/employees")
	for suffix, archive := range packed(t, log) {
		for size := range archive {
			if got, err := contentsOf(t.Context(), storedAs(t, s, "log"+suffix, archive[:size])); err == nil && !bytes.Equal(got, log) {
				t.Errorf("%s cut to %d of %d bytes passed", suffix, size, len(archive))
			}
		}
	}
}

func storedAs(t *testing.T, s *Set, name string, archive []byte) File {
	path := filepath.Join(t.TempDir(), name)
	tree{path: archive}.write(t)
	file, err := statLog(path)
	must(t, err)
	file.Bytes = s.plain(file)
	return file
}

func TestBadArchivesSayWhatIsWrong(t *testing.T) {
	log := realLog(t)
	flipped := gz(log)
	flipped[500]++
	t.Chdir(t.TempDir())
	for want, archive := range map[string][]byte{
		"cut short":        gz(log)[:500],
		"invalid checksum": flipped,
		"it is empty":      nil,
		"not a binary log": zst(make([]byte, 4<<20)),
		"needs a window":   []byte("\x28\xb5\x2f\xfd\x00\xa8\x21\x00\x00\xfebin"),
	} {
		tree{"b.000001": log, "b.000002.zst": archive}.write(t)
		if got := failure(t, Options{}, "."); !strings.Contains(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestStandardInputLeavesNothingInTheCache(t *testing.T) {
	log := realLog(t)
	for _, input := range [][]byte{log, gz(log), zst(log)} {
		dir := t.TempDir()
		s := openSet(t, Options{Stdin: bytes.NewReader(input), CacheDir: dir}, "-", "-")
		list(t, s)
		all := list(t, s)
		if got, _ := outline(all); got != "stdin" {
			t.Errorf("got %q", got)
		}
		wantContents(t, all, log)
		s.Close()
		if left, _ := filepath.Glob(filepath.Join(dir, "*", "entries", "*.*")); len(left) > 0 {
			t.Errorf("%s outlive Close", left)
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
		if got, err := contentsOf(t.Context(), storedAs(t, s, "log.gz", archive)); err == nil && kindOf(got) == foreign {
			t.Errorf("% .20x passed for a log", got)
		}
	})
}
