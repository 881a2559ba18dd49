// Package logfile is the one way to a log's bytes, wherever they lie: in a local file, an archive or a
// bucket, or on a server. The bytes are those of the plain log, so an offset is a position in it.
package logfile

import (
	"context"
	"io"
	"io/fs"
)

// Log is a log as it was when it was listed. Making one reads none of it. It is safe for concurrent use.
//
// An error that wraps fs.ErrNotExist means that the log has been purged or replaced since. A new listing gets past it.
type Log interface {
	Info() Info
	// Size is the length of the log. For an archive it may take reading all of it.
	Size(ctx context.Context) (int64, error)
	// Start gives the first n bytes, or all of a shorter log. It fetches as little else as it can.
	Start(ctx context.Context, n int) ([]byte, error)
	// Open fails if another log has taken this one's place. It is cheap: each worker opens a log for itself.
	Open(ctx context.Context) (Reader, error)
}

// GoneError is for a log that is no longer as it was listed. It counts as fs.ErrNotExist.
type GoneError string

func (e GoneError) Error() string { return string(e) }

// Is is for errors.Is.
func (GoneError) Is(target error) bool { return target == fs.ErrNotExist }

// Info is what a listing tells of a log.
type Info struct {
	// Path is where it lies: an absolute path, or a URL without credentials. It is the same in each listing.
	Path string
	// Identity differs once another log has taken its place. It stays the same while the log grows.
	Identity string
	// Stamp differs whenever the contents do. It is empty if they could change unnoticed.
	Stamp string
	// StoredSize is the number of bytes that it takes where it lies.
	StoredSize int64
}

// Reader is an open log. It is safe for concurrent use.
type Reader interface {
	// ReadAt is that of io.ReaderAt, and stops soon after ctx ends. It gives the log's bytes or an error, never
	// those of a log that has replaced it.
	ReadAt(ctx context.Context, p []byte, offset int64) (int, error)
	// Traits may be asked for once the start of the log has been read.
	Traits() Traits
	Close() error
}

// Traits say how an open log should be treated.
type Traits struct {
	// Secret: nothing from it may be stored in clear, as for a log that is encrypted where it lies.
	Secret bool
	// InOrder: it is far cheaper to read from front to back than in several places at once.
	InOrder bool
	// Unchanged, if set, tells that the file has not been written to since it was listed.
	Unchanged func() bool
	// Grown, if set, tells that the file is longer than when it was listed.
	Grown func() bool
}

// Section is the bytes of an open log, as an io.Reader and io.ReaderAt that stop soon after ctx ends.
func Section(ctx context.Context, r Reader, offset, size int64) *io.SectionReader {
	return io.NewSectionReader(boundReader{ctx, r}, offset, size)
}

type boundReader struct {
	ctx    context.Context
	reader Reader
}

func (r boundReader) ReadAt(p []byte, offset int64) (int, error) {
	if r.ctx.Err() != nil {
		return 0, context.Cause(r.ctx)
	}
	return r.reader.ReadAt(r.ctx, p, offset)
}
