package source

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"path/filepath"

	"github.com/binlogsql/binlogsql/internal/logfile"
	"github.com/binlogsql/binlogsql/internal/spill"
)

// pipe is the bytes of a source that can be read only once. They cannot be fetched again, so they are kept
// outside the cache, in a temporary file that has no name and is encrypted. It is its own logfile.Reader.
type pipe struct {
	file *spill.File
	info logfile.Info
}

// openPipe copies a pipe. Opening or reading one can block for ever, so that is left to a goroutine that need not be waited for.
func (s *Set) openPipe(ctx context.Context, name string, open func() (io.ReadCloser, error)) (spec, error) {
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
	p := &pipe{info: logfile.Info{Path: "pipe " + name, Stamp: rand.Text()}}
	isArchive, err := p.copyFrom(r)
	file := File{Name: filepath.Base(name), Bytes: p, origin: "pipe"}
	if err == nil && isArchive {
		file.Bytes = &archive{stored: p, cache: s.cache, sealed: true}
		_, err = file.Bytes.Size(ctx)
	}
	if err != nil {
		p.discard()
		return spec{}, fmt.Errorf("%s: %w", name, err)
	}
	return spec{kind: pipeSpec, text: name, file: file, release: p.discard}, nil
}

func (p *pipe) copyFrom(r io.Reader) (isArchive bool, _ error) {
	head, err := io.ReadAll(io.LimitReader(r, 4))
	if isArchive = compressionOf(head, "") != nil; err == nil && !isArchive {
		err = checkMagic(head)
	}
	if err != nil {
		return false, err
	}
	if p.file, err = spill.Create(); err != nil {
		return false, explainPipe(err)
	}
	_, err = io.CopyBuffer(p, io.MultiReader(bytes.NewReader(head), r), make([]byte, 256<<10))
	return isArchive, err
}

func explainPipe(spillErr error) error {
	return fmt.Errorf("a pipe is copied to a temporary file: %w: point TMPDIR at a folder with room", errors.Unwrap(spillErr))
}

func (p *pipe) Write(bytes []byte) (int, error) {
	if err := p.file.Write(bytes, p.info.StoredSize); err != nil {
		return 0, explainPipe(err)
	}
	p.info.StoredSize += int64(len(bytes))
	return len(bytes), nil
}

func (p *pipe) discard() {
	if p.file != nil {
		p.file.Close()
	}
}

func (p *pipe) Info() logfile.Info { return p.info }

func (p *pipe) Size(context.Context) (int64, error) { return p.info.StoredSize, nil }

func (p *pipe) Start(ctx context.Context, n int) ([]byte, error) {
	return io.ReadAll(logfile.Section(ctx, p, 0, int64(n)))
}

func (p *pipe) Open(context.Context) (logfile.Reader, error) { return p, nil }

func (p *pipe) ReadAt(_ context.Context, into []byte, offset int64) (int, error) {
	n := int(min(int64(len(into)), max(0, p.info.StoredSize-offset)))
	if err := p.file.Read(into[:n], offset); err != nil {
		return 0, explainPipe(err)
	}
	if n < len(into) {
		return n, io.EOF
	}
	return n, nil
}

// Traits keep its summary out of the cache, where no later run could find it.
func (p *pipe) Traits() logfile.Traits { return logfile.Traits{Secret: true} }

func (p *pipe) Close() error { return nil }
