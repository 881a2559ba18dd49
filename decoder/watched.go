package decoder

import (
	"context"
	"io"
	"time"

	"github.com/binlogsql/binlogsql/internal/cache"
	"github.com/binlogsql/binlogsql/internal/source"
)

// watchedFile is a file whose reads fail soon after a context ends.
type watchedFile struct {
	ctx  context.Context
	file io.ReaderAt
	// unchanged is nil unless the file's checksums have just been verified.
	unchanged func() bool
}

func (w *watchedFile) ReadAt(p []byte, offset int64) (read int, err error) {
	const longestRead = 8 << 20
	for read < len(p) && err == nil {
		if err = w.ctx.Err(); err == nil {
			var n int
			n, err = w.file.ReadAt(p[read:min(len(p), read+longestRead)], offset+int64(read))
			read += n
		}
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
// stamp to be trusted, or the system has no time of change that programs cannot set back.
func (f *File) unchangedCheck(file *cache.File) func() bool {
	if f.summary.verifiedAt.IsZero() {
		return nil
	}
	return func() bool {
		if time.Since(f.summary.verifiedAt) > justVerified {
			return false
		}
		info, err := file.Stat()
		return err == nil && source.Unchanged(f.Info, info)
	}
}
