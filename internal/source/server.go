package source

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/binlogsql/binlogsql/internal/cache"
	"github.com/binlogsql/binlogsql/internal/logfile"
	"github.com/binlogsql/binlogsql/internal/remote"
)

func (s *Set) openServer(ctx context.Context, text string, options remote.Options) (spec, error) {
	login, err := remote.Resolve(text, options)
	if err != nil {
		return spec{}, err
	}
	if login.Database != "" {
		return spec{}, fmt.Errorf("%s: a server's logs cover all its databases: leave the database out, and filter on schema_name", login)
	}
	server, err := remote.Open(ctx, login, s.cache)
	return spec{kind: serverSpec, text: login.String(), path: login.Address, server: server}, err
}

// errNotAnAddress stands for a missing file's error where the name may hold a password.
var errNotAnAddress = errors.New("a source is neither an existing file nor a server's address, which reads mysql://user@host:port")

func mayHoldPassword(text string) bool {
	at := strings.LastIndexByte(text, '@')
	return strings.Contains(text, "://") || at > 0 && strings.Contains(text[:at], ":")
}

func collectServer(ctx context.Context, found *collection, spec spec) error {
	snapshot, err := spec.server.Fetch(ctx, remote.Window{})
	if err != nil {
		return err
	}
	name := "mysql://" + spec.path
	series := found.named(name)
	if len(series.Files) > 0 {
		return nil // The same server, under another login.
	}
	series.OnServer = true
	series.Definitions, series.Advice, series.Warnings = snapshot.Definitions, snapshot.Advice, snapshot.Warnings
	for _, log := range snapshot.Logs {
		found.add(name, File{Name: log.Name, Number: parseName(log.Name).number, Path: log.Path, Info: log.Info, Seal: snapshot.Seal, origin: spec.path})
	}
	return nil
}

// sealedCopy is the copy of a log that its server encrypts.
type sealedCopy struct {
	logfile.Log
	file File
}

func (c sealedCopy) Start(_ context.Context, n int) ([]byte, error) {
	file, err := c.file.Open()
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.NewSectionReader(file, 0, min(int64(n), c.Info().StoredSize)))
}

func (c sealedCopy) Open(context.Context) (logfile.Reader, error) {
	file, err := c.file.Open()
	return sealedReader{file}, err
}

type sealedReader struct{ *cache.File }

func (r sealedReader) ReadAt(_ context.Context, p []byte, offset int64) (int, error) {
	return r.File.ReadAt(p, offset)
}

func (sealedReader) Traits() logfile.Traits { return logfile.Traits{Secret: true} }
