package attach

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/binlogsql/binlogsql/internal/logfile"
	"github.com/binlogsql/binlogsql/internal/source"
	"github.com/binlogsql/binlogsql/internal/spill"
)

const (
	// smallFile is the size up to which a file is copied, so that it can be saved again while it is attached.
	smallFile = 16 << 20
	// copyBlock is the size of the blocks of a copy.
	copyBlock = 64 << 10
	// settling is the coarsest clock of a file system in use.
	settling = 2 * time.Second
)

var errChanged = errors.New("it has changed since it was attached; start binlogsql again to read it as it is now")

// content is the bytes of a file as they were when it was attached, to be read at any offset. They
// are read in place for as long as the file stays the same, or else from a copy.
type content struct {
	// path is absolute. stamp is "" for a pipe.
	path, stamp string
	changed     time.Time
	size        int64
	// blocks is the copy, if there is one.
	blocks []*spill.Block
}

// inPlace is the content of a regular file, of which info has just been read.
func inPlace(path string, info fs.FileInfo) (*content, error) {
	absolute, err := filepath.Abs(path)
	c := &content{path: absolute, size: info.Size()}
	c.stamp, c.changed = logfile.Stamp(info)
	return c, err
}

// settle waits out the tick of the file system's clock in which the file last changed, since another change within it would keep the stamp.
func (c *content) settle() {
	tick := 20 * time.Millisecond
	if c.changed.Nanosecond() == 0 {
		tick = settling
	}
	time.Sleep(min(tick, tick-time.Since(c.changed)))
}

// openContent unpacks a file if need be. For text, recode then makes it UTF-8, and is false if it is that already.
func openContent(ctx context.Context, store *spill.Store, path string, recode func(io.Reader) (io.Reader, bool)) (*content, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	c := new(content)
	if err == nil && info.Mode().IsRegular() {
		c, err = inPlace(path, info)
	}
	if err != nil {
		return nil, err
	}
	if c.size > smallFile {
		c.settle()
	}
	unpacked, compressed, err := source.Unpack(file, filepath.Ext(path))
	if err == nil {
		defer unpacked.Close()
		plain, recoded := io.Reader(unpacked), false
		if recode != nil {
			plain, recoded = recode(plain)
		}
		if compressed || recoded || c.size <= smallFile {
			err = c.copyFrom(ctx, store, plain)
		}
	}
	switch {
	case compressed && errors.Is(err, io.ErrUnexpectedEOF):
		return nil, errors.New("the archive is cut short; copy it again")
	case err != nil:
		return nil, err
	case c.size == 0:
		return nil, errEmpty
	case c.stamp != "" && c.check(file) != nil:
		return nil, errors.New("it changed while it was being read; try again once it is written")
	}
	return c, nil
}

func (c *content) copyFrom(ctx context.Context, store *spill.Store, from io.Reader) error {
	c.size = 0
	for buffer, filled := make([]byte, copyBlock), 0; ; {
		// io.ReadFull would make a short last block look like an archive that is cut short.
		n, err := from.Read(buffer[filled:])
		ended := errors.Is(err, io.EOF)
		if filled += n; err != nil && !ended {
			return err
		}
		if filled < copyBlock && !ended {
			continue
		}
		block, err := store.Add(buffer[:filled], 0)
		c.blocks, c.size, filled = append(c.blocks, block), c.size+int64(filled), 0
		if err == nil && c.size > smallFile {
			err = store.Spill(copyBlock)
		}
		if err := errors.Join(err, ctx.Err()); err != nil || ended {
			return err
		}
	}
}

func (c *content) check(file *os.File) error {
	info, err := file.Stat()
	if err != nil {
		return err
	}
	if stamp, _ := logfile.Stamp(info); stamp != c.stamp {
		return errChanged
	}
	return nil
}

// identity tells these bytes from all others. It is "" if the file could change again and keep its stamp.
func (c *content) identity() string {
	if c.stamp == "" || time.Since(c.changed) < settling {
		return ""
	}
	return c.path + "\x00" + c.stamp
}

// contentReader reads contents, for one goroutine. The zero contentReader is ready, and must be closed.
type contentReader struct {
	content *content
	file    *os.File
	blocks  spill.Reader
}

// use turns to a content.
func (r *contentReader) use(c *content) *contentReader {
	if r.content != c {
		r.close()
		r.content = c
	}
	return r
}

func (r *contentReader) close() {
	if r.file != nil {
		_ = r.file.Close() // It was only read.
		r.file = nil
	}
}

// ReadAt never gives bytes of a file that has changed.
func (r *contentReader) ReadAt(into []byte, offset int64) (n int, err error) {
	if r.content.blocks == nil {
		return r.readInPlace(into, offset)
	}
	for n < len(into) {
		at := offset + int64(n)
		if at < 0 || at >= r.content.size {
			return n, io.EOF
		}
		block, err := r.blocks.Bytes(r.content.blocks[at/copyBlock])
		if err != nil {
			return n, err
		}
		n += copy(into[n:], block[at%copyBlock:])
	}
	return n, nil
}

func (r *contentReader) readInPlace(into []byte, offset int64) (n int, err error) {
	if r.file == nil {
		if r.file, err = os.Open(r.content.path); errors.Is(err, fs.ErrNotExist) {
			return 0, errChanged
		} else if err != nil {
			return 0, err
		}
	}
	n, err = r.file.ReadAt(into, offset)
	// A write changes the stamp before the bytes, so the stamp is checked after the read.
	if err := r.content.check(r.file); err != nil {
		return 0, err
	}
	return n, err
}

// read fills a buffer, or a larger one, with size bytes.
func (r *contentReader) read(buffer []byte, offset int64, size int) ([]byte, error) {
	buffer = resized(buffer, size)
	_, err := r.ReadAt(buffer, offset)
	return buffer, err
}

// resized gives a slice of some length, whose elements may be anything.
func resized[T any](s []T, length int) []T {
	if cap(s) < length {
		return make([]T, length, length+min(length/8, 4096))
	}
	return s[:length]
}

// inFile adds a file's name to an error, once.
func inFile(name string, err error) error {
	if withPath, ok := err.(*fs.PathError); ok { //nolint:errorlint // A wrapped one is about another file.
		err = withPath.Err
	}
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", name, err)
}
