package source

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"strconv"
	"sync/atomic"

	"github.com/binlogsql/binlogsql/internal/cache"
	"github.com/binlogsql/binlogsql/internal/fault"
	"github.com/binlogsql/binlogsql/internal/logfile"
)

// archive is the log inside a compressed file: a logfile.Log, and the cache.Origin behind that.
type archive struct {
	stored logfile.Log
	// local is nil unless the file is a local one.
	local fs.FileInfo
	cache *cache.Cache
	// sealed: the copy is for this process alone.
	sealed bool
	// size is 0 until it is known.
	size atomic.Int64
}

func (a *archive) Info() logfile.Info {
	info := a.stored.Info()
	if info.Identity = info.Stamp; a.local != nil {
		info.Identity, _ = logfile.Stamp(a.local)
	}
	return info
}

// key changes with the archive. Where a file's times can be put back, or are too coarse, the last
// bytes tell: most formats end with a checksum of all the contents.
func (a *archive) key(ctx context.Context) (string, error) {
	info := a.Info()
	key := fmt.Sprintf("archive %q %s", info.Path, info.Identity)
	if a.local == nil {
		return key, nil
	}
	stored, err := a.stored.Open(ctx)
	if err != nil {
		return "", err
	}
	defer stored.Close()
	const tailSize = 32
	tail, err := io.ReadAll(logfile.Section(ctx, stored, max(0, info.StoredSize-tailSize), tailSize))
	return fmt.Sprintf("%s %x", key, tail), err
}

// Size inflates all of the archive once, which also verifies it. No byte but the start is given before that.
func (a *archive) Size(ctx context.Context) (int64, error) {
	if size := a.size.Load(); size > 0 {
		return size, nil
	}
	key, err := a.key(ctx)
	if err != nil {
		return 0, err
	}
	recorded, _ := a.cache.Get("size of " + key)
	size, err := strconv.ParseInt(string(recorded), 10, 64)
	if err != nil {
		if err = a.checkStart(ctx); err != nil {
			return 0, err
		}
		if size, err = a.cache.Fill(ctx, key, a); err != nil {
			return 0, err
		}
		a.cache.Put("size of "+key, strconv.AppendInt(nil, size, 10))
	}
	a.size.Store(size)
	return size, nil
}

func (a *archive) checkStart(ctx context.Context) error {
	head, err := a.start(ctx, 4)
	if err != nil {
		return err
	}
	return checkMagic(head)
}

// Start gives what it can of a damaged archive, so that only the queries that need it fail.
func (a *archive) Start(ctx context.Context, n int) ([]byte, error) {
	start, err := a.start(ctx, n)
	if _, damaged := errors.AsType[archiveError](err); damaged {
		return start[:min(len(start), headSize)], nil
	}
	return start, err
}

func (a *archive) start(ctx context.Context, n int) ([]byte, error) {
	key, err := a.key(ctx)
	if err != nil {
		return nil, err
	}
	return a.cache.Copy(key, cache.UnknownSize, a).Start(ctx, n)
}

func (a *archive) Open(ctx context.Context) (logfile.Reader, error) {
	size, err := a.Size(ctx)
	if err != nil {
		return nil, err
	}
	key, err := a.key(ctx)
	return a.cache.Copy(key, size, a), err
}

func (a *archive) Traits() logfile.Traits {
	return logfile.Traits{Secret: a.sealed, InOrder: !a.cache.Holds(a.size.Load())}
}

func (a *archive) Nearest(int64) int64 { return 0 }

// Stream is only ever asked for the start, which is the Nearest to any offset.
func (a *archive) Stream(ctx context.Context, _ int64) (io.ReadCloser, error) {
	info := a.Info()
	if a.local != nil {
		now, err := os.Stat(info.Path)
		if err != nil {
			return nil, err
		}
		if stamp, _ := logfile.Stamp(now); stamp != info.Identity {
			return nil, logfile.GoneError("the archive has changed")
		}
	}
	stored, err := a.stored.Open(ctx)
	if err != nil {
		return nil, err
	}
	return &inflater{stored: stored, packed: watchedReader{Reader: logfile.Section(ctx, stored, 0, info.StoredSize)}, suffix: path.Ext(info.Path)}, nil
}

type inflater struct {
	stored logfile.Reader
	packed watchedReader
	suffix string
	// plain is nil until the first Read.
	plain  io.ReadCloser
	offset int64
}

func (f *inflater) Read(p []byte) (n int, err error) {
	defer fault.CatchBadInput(&err, func(cause error) error { return explainUnpacking(cause, f.offset) })
	if f.plain == nil {
		if f.plain, _, err = Unpack(&f.packed, f.suffix); err != nil {
			return 0, f.explain(err)
		}
	}
	n, err = f.plain.Read(p)
	if f.offset += int64(n); err != nil && (err != io.EOF || f.packed.failure.Load() != nil) { //nolint:errorlint // Only a bare EOF is a clean end.
		return n, f.explain(err)
	}
	return n, err
}

func (f *inflater) explain(err error) error {
	if failure := f.packed.failure.Load(); failure != nil {
		return *failure
	}
	return explainUnpacking(err, f.offset)
}

func (f *inflater) Close() error {
	if f.plain != nil {
		_ = f.plain.Close() // It would only repeat an error of Read.
	}
	return f.stored.Close()
}

// watchedReader keeps the error of a read, which must not pass for damage in the archive.
type watchedReader struct {
	io.Reader
	failure atomic.Pointer[error]
}

func (w *watchedReader) Read(p []byte) (int, error) {
	n, err := w.Reader.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		w.failure.Store(&err)
	}
	return n, err
}
