package decoder

import (
	"context"
	"errors"
	"io"
	"sync/atomic"
	"time"

	"github.com/binlogsql/binlogsql/internal/logfile"
)

// watchedFile is an open log whose reads fail soon after a context ends.
type watchedFile struct {
	ctx  context.Context
	file logfile.Reader
	// unchanged is nil unless the file's checksums have just been verified.
	unchanged func() bool
	// failure, if set, gets the first error of a read. Such an error says nothing of the log, so it must not pass for damage.
	failure *atomic.Pointer[error]
}

func (w *watchedFile) ReadAt(p []byte, offset int64) (read int, err error) {
	const longestRead = 8 << 20
	for read < len(p) && err == nil {
		if err = w.ctx.Err(); err == nil {
			var n int
			n, err = w.file.ReadAt(w.ctx, p[read:min(len(p), read+longestRead)], offset+int64(read))
			read += n
		}
	}
	if err != nil && w.failure != nil && !errors.Is(err, io.EOF) {
		w.failure.CompareAndSwap(nil, new(err))
	}
	return read, err
}

// Verified is that of an event.VerifiedFile.
func (w *watchedFile) Verified() bool { return w.unchanged != nil && w.unchanged() }

// justVerified is how long the first pass's checksums vouch for the second pass. Bytes that are read
// later than that may well come from the disk anew.
const justVerified = 10 * time.Second

// unchangedCheck returns a test that an open file is still what this process has just verified. It is nil
// where that cannot be told: the summary came from the cache, the file had changed too recently for its
// stamp to be trusted, or it is not a local file.
func (f *File) unchangedCheck(file logfile.Reader) func() bool {
	if f.summary.verifiedAt.IsZero() {
		return nil
	}
	unchanged := file.Traits().Unchanged
	return func() bool {
		return unchanged != nil && time.Since(f.summary.verifiedAt) <= justVerified && unchanged()
	}
}

// open opens the very log that was summarised. Close its file.
func (f *File) open(ctx context.Context) (*watchedFile, error) {
	file, err := f.summary.bytes.Open(ctx)
	if err != nil {
		return nil, f.log.readError(err)
	}
	return &watchedFile{ctx: ctx, file: file}, nil
}
