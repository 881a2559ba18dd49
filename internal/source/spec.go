package source

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/binlogsql/binlogsql/internal/bucket"
	"github.com/binlogsql/binlogsql/internal/logfile"
	"github.com/binlogsql/binlogsql/internal/remote"
)

type specKind int

const (
	fileSpec specKind = iota
	directorySpec
	indexSpec
	pipeSpec
	serverSpec
	bucketSpec
)

// spec is one SOURCE argument.
type spec struct {
	kind specKind
	text string // As the user wrote it.
	// path is absolute, with the links in its directory resolved. For a server it is host:port.
	path    string
	archive bool // A file that is compressed, whatever its name.
	file    File // That of a pipe.
	server  *remote.Server
	bucket  *bucket.Bucket
	// release, if set, frees what it holds.
	release func()
}

func (s *Set) open(ctx context.Context, text string, options Options) (spec, error) {
	if text == "-" {
		if options.Stdin == nil {
			options.Stdin = os.Stdin
		}
		return s.openPipe(ctx, "stdin", func() (io.ReadCloser, error) { return io.NopCloser(options.Stdin), nil })
	}
	if remote.IsAddress(text) {
		return s.openServer(ctx, text, options.Remote)
	}
	if bucket.IsAddress(text) {
		return s.openBucket(ctx, text)
	}
	info, err := os.Stat(text)
	if err != nil && mayHoldPassword(text) {
		return spec{}, errNotAnAddress
	}
	if err != nil {
		return spec{}, pathError(text, err)
	}
	if !info.IsDir() && !info.Mode().IsRegular() {
		return s.openPipe(ctx, text, func() (io.ReadCloser, error) { return os.Open(text) })
	}
	opened := spec{text: text}
	dir, name := text, ""
	if !info.IsDir() {
		dir, name = filepath.Split(text)
	}
	if dir, err = resolve(dir); err != nil {
		return spec{}, pathError(text, err)
	}
	opened.path = filepath.Join(dir, name)
	if info.IsDir() {
		opened.kind = directorySpec
	} else if err := opened.classifyFile(); err != nil {
		return spec{}, pathError(text, err)
	}
	if opened.kind == fileSpec {
		return opened, nil
	}
	return opened, s.collect(ctx, &collection{}, opened)
}

func (s *spec) classifyFile() error {
	f, err := os.Open(s.path)
	if err != nil {
		return err
	}
	defer f.Close()
	head, err := io.ReadAll(io.LimitReader(f, maxIndexLine))
	s.archive = compressionOf(head, filepath.Ext(s.path)) != nil
	if !s.archive && kindOf(head) == foreign && (strings.HasSuffix(s.path, ".index") || looksLikeIndex(head)) {
		s.kind = indexSpec
	}
	return err
}

// collect adds the logs that a source has now.
func (s *Set) collect(ctx context.Context, found *collection, spec spec) error {
	switch spec.kind {
	case serverSpec:
		return collectServer(ctx, found, spec)
	case bucketSpec:
		return s.collectBucket(ctx, found, spec)
	case directorySpec:
		return s.collectDirectory(ctx, found, spec)
	case indexSpec:
		return collectIndex(found, spec)
	case pipeSpec:
		found.add(spec.text, spec.file)
		return nil
	}
	series := seriesOf(filepath.ToSlash(filepath.Dir(spec.path)), filepath.Base(spec.path))
	file, err := statLog(spec.path)
	file.archive = spec.archive
	if errors.Is(err, fs.ErrNotExist) {
		found.warn(series, spec.text+" is gone: its changes are left out")
		return nil
	}
	if err != nil {
		return err
	}
	found.add(series, file)
	return nil
}

var errIrregular = errors.New("is named like a log but is not a regular file")

func statLog(path string) (File, error) {
	resolved := path
	info, err := os.Lstat(path)
	if err == nil && info.Mode()&fs.ModeSymlink != 0 {
		// Resolved, so that a link and its target are seen to be one file.
		if resolved, err = filepath.EvalSymlinks(path); err == nil {
			info, err = os.Stat(resolved)
		}
	}
	if err != nil {
		return File{}, pathError(path, err)
	}
	if !info.Mode().IsRegular() {
		return File{}, fmt.Errorf("%s %w", path, errIrregular)
	}
	file := newFile(filepath.ToSlash(filepath.Dir(path)), filepath.Base(path), logfile.Local(resolved, info))
	file.local = info
	return file, nil
}

func resolve(dir string) (string, error) {
	if dir == "" {
		dir = "."
	}
	// Links first: "link/.." is not the directory that holds the link.
	dir, err := filepath.EvalSymlinks(dir)
	if err != nil {
		return "", err
	}
	if filepath.IsAbs(dir) {
		return dir, nil
	}
	if dir, err = filepath.Abs(dir); err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(dir)
}

// pathError names the path once, without the system call.
func pathError(path string, err error) error {
	if inner, ok := errors.AsType[*fs.PathError](err); ok {
		err = inner.Err
	}
	if errors.Is(err, fs.ErrPermission) {
		return fmt.Errorf("%s: %w: run as a user who may read the logs, or name the server as mysql://user@host:port", path, err)
	}
	return fmt.Errorf("%s: %w", path, err)
}
