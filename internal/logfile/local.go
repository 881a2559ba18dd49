package logfile

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strconv"
	"time"
)

// settling is the coarsest clock of a file system in use. A file changed more
// recently could change again and keep its times.
const settling = 2 * time.Second

// local is a plain file. It may grow, and is read only as far as it was listed.
type local struct {
	info   Info
	listed fs.FileInfo
}

// Local is the file at an absolute path, of which listed has just been read.
func Local(path string, listed fs.FileInfo) Log {
	inode, _ := inodeOf(listed)
	info := Info{Path: path, Identity: strconv.FormatUint(inode, 10), StoredSize: listed.Size()}
	if stamp, changed := Stamp(listed); time.Since(changed) >= settling {
		info.Stamp = stamp
	}
	return &local{info, listed}
}

func (l *local) Info() Info { return l.info }

func (l *local) Size(context.Context) (int64, error) { return l.info.StoredSize, nil }

func (l *local) Start(_ context.Context, n int) ([]byte, error) {
	file, err := l.open()
	if err != nil {
		return nil, err
	}
	defer file.Close()
	start := make([]byte, min(int64(n), l.info.StoredSize))
	_, err = io.ReadFull(file, start)
	return start, err
}

func (l *local) Open(context.Context) (Reader, error) {
	file, err := l.open()
	if err != nil {
		return nil, err
	}
	return &localReader{file, l.listed}, nil
}

func (l *local) open() (*os.File, error) {
	file, err := os.Open(l.info.Path)
	if err != nil {
		return nil, err
	}
	if now, err := file.Stat(); err != nil || !os.SameFile(now, l.listed) {
		_ = file.Close()
		return nil, fmt.Errorf("%s was replaced during the query; run it again", l.info.Path)
	}
	return file, nil
}

type localReader struct {
	file   *os.File
	listed fs.FileInfo
}

func (r *localReader) ReadAt(_ context.Context, p []byte, offset int64) (int, error) {
	return r.file.ReadAt(p, offset)
}

func (r *localReader) Traits() Traits {
	return Traits{
		Unchanged: func() bool {
			now, err := r.file.Stat()
			return err == nil && unchanged(r.listed, now)
		},
		Grown: func() bool {
			now, err := r.file.Stat()
			return err == nil && now.Size() > r.listed.Size()
		},
	}
}

func (r *localReader) Close() error { return r.file.Close() }
