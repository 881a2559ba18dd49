package source

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"strconv"

	"golang.org/x/sync/errgroup"

	"github.com/binlogsql/binlogsql/internal/logfile"
)

// inflateAll replaces each archive with its plain copy in the cache.
func (s *Set) inflateAll(ctx context.Context, all []Series) error {
	var archives []*File
	var keys []string
	for _, series := range all {
		for i, file := range series.Files {
			if !file.archive {
				continue
			}
			key, err := archiveKey(file)
			if err != nil {
				return pathError(file.Path, err)
			}
			archives, keys = append(archives, &series.Files[i]), append(keys, key)
		}
	}
	if len(archives) == 0 {
		return nil
	}
	if err := s.cache.Pin("archives", keys); err != nil {
		return fmt.Errorf("%s: %w", archives[0].Path, err)
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(min(runtime.GOMAXPROCS(0), maxInflaters))
	for i, file := range archives {
		group.Go(func() error {
			info, err := s.inflate(ctx, file.Path, keys[i])
			if err != nil {
				return fmt.Errorf("%s: %w", file.Path, err)
			}
			file.Path, file.Info, file.archive = s.cache.Path(keys[i]), info, false
			return nil
		})
	}
	return group.Wait()
}

// maxInflaters bounds the memory in windows; more would only wait for the disk.
const maxInflaters = 8

// archiveKey changes with the archive. Where the stamp can be put back, or is too
// coarse, the last bytes tell: gzip and zstd end with a checksum of all the contents.
func archiveKey(file File) (string, error) {
	f, err := os.Open(file.Path)
	if err != nil {
		return "", err
	}
	defer f.Close()
	const tailSize = 32
	tail, err := io.ReadAll(io.NewSectionReader(f, max(0, file.Info.Size()-tailSize), tailSize))
	stamp, _ := logfile.Stamp(file.Info)
	return fmt.Sprintf("archive %q %s %x", file.Path, stamp, tail), err
}

func (s *Set) inflate(ctx context.Context, path, key string) (os.FileInfo, error) {
	if info := s.inflatedCopy(key); info != nil {
		return info, nil
	}
	unlock, err := s.cache.Lock(ctx, key)
	if err != nil {
		return nil, err
	}
	defer unlock()
	if info := s.inflatedCopy(key); info != nil {
		return info, nil
	}
	archive, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer archive.Close()
	scratch, size, err := s.spool(ctx, archive)
	if err != nil {
		return nil, err
	}
	if err := os.Rename(scratch, s.cache.Path(key)); err != nil {
		return nil, errors.Join(err, os.Remove(scratch))
	}
	s.inflated.Store(key, strconv.FormatInt(size, 10))
	s.cache.Put("size of "+key, strconv.AppendInt(nil, size, 10))
	s.cache.Grew(size)
	return os.Stat(s.cache.Path(key))
}

// inflatedCopy returns nil unless the copy is there and whole. A power cut can
// leave it short, which would pass for a log cut short.
func (s *Set) inflatedCopy(key string) os.FileInfo {
	info, err := os.Stat(s.cache.Path(key))
	if err != nil {
		return nil
	}
	size := strconv.FormatInt(info.Size(), 10)
	if known, _ := s.inflated.Load(key); known == size {
		return info
	}
	if recorded, _ := s.cache.Get("size of " + key); string(recorded) != size {
		return nil
	}
	s.inflated.Store(key, size)
	return info
}

// spool writes a log, compressed or not, to a scratch file in the cache.
func (s *Set) spool(ctx context.Context, r io.Reader) (path string, size int64, err error) {
	log, err := unpack(r)
	if err != nil {
		return "", 0, explainUnpacking(err, 0)
	}
	defer log.Close()
	head, err := io.ReadAll(io.LimitReader(log, 4))
	switch {
	case err != nil:
		return "", 0, explainUnpacking(err, 0)
	case len(head) == 0:
		return "", 0, errors.New("not a binary log: it is empty")
	case kindOf(head) == foreign:
		return "", 0, fmt.Errorf("not a binary log: it starts with % x, not fe 62 69 6e", head)
	}
	f, err := s.cache.Scratch()
	if err != nil {
		return "", 0, err
	}
	size, err = s.copyLog(ctx, f, head, log)
	if err = errors.Join(err, f.Close()); err != nil {
		_ = os.Remove(f.Name())
		return "", 0, err
	}
	return f.Name(), size, nil
}

func (s *Set) copyLog(ctx context.Context, to io.Writer, head []byte, rest io.Reader) (size int64, err error) {
	buffer := make([]byte, 128<<10)
	var readErr error
	for n := copy(buffer, head); ; n, readErr = rest.Read(buffer) {
		size += int64(n)
		if err := errors.Join(ctx.Err(), s.cache.CheckSize(size)); err != nil {
			return 0, err
		}
		if _, err := to.Write(buffer[:n]); err != nil {
			return 0, fmt.Errorf("copying it to the cache: %w", err)
		}
		if errors.Is(readErr, io.EOF) {
			return size, nil
		}
		if readErr != nil {
			return 0, explainUnpacking(readErr, size)
		}
	}
}

// openStream copies a pipe, which can be read only once. Opening or reading one
// can block for ever, so that is left to a goroutine that need not be waited for.
func (s *Set) openStream(ctx context.Context, name string, open func() (io.ReadCloser, error)) (spec, error) {
	r, w := io.Pipe()
	defer r.Close()
	defer context.AfterFunc(ctx, func() { w.CloseWithError(ctx.Err()) })()
	go func() {
		stream, err := open()
		if err == nil {
			_, err = io.Copy(w, stream)
			_ = stream.Close()
		}
		w.CloseWithError(err)
	}()
	path, _, err := s.spool(ctx, r)
	if err != nil {
		return spec{}, fmt.Errorf("%s: %w", name, err)
	}
	return spec{kind: streamSpec, text: name, path: path}, nil
}
