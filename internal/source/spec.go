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

	"github.com/binlogsql/binlogsql/internal/remote"
)

type specKind int

const (
	fileSpec specKind = iota
	directorySpec
	indexSpec
	streamSpec
	serverSpec
)

// spec is one SOURCE argument.
type spec struct {
	kind specKind
	text string // As the user wrote it.
	// path is absolute, with the links in its directory resolved. For a stream it is
	// the copy, and for a server host:port.
	path    string
	archive bool // A file that is compressed, whatever its name.
	server  *remote.Server
}

func (s *Set) open(ctx context.Context, text string, options Options) (spec, error) {
	if text == "-" {
		if options.Stdin == nil {
			options.Stdin = os.Stdin
		}
		return s.openStream(ctx, "stdin", func() (io.ReadCloser, error) { return io.NopCloser(options.Stdin), nil })
	}
	if remote.IsAddress(text) {
		return s.openServer(ctx, text, options.Remote)
	}
	info, err := os.Stat(text)
	if err != nil && mayHoldPassword(text) {
		return spec{}, errNotAnAddress
	}
	if err != nil {
		return spec{}, pathError(text, err)
	}
	if !info.IsDir() && !info.Mode().IsRegular() {
		return s.openStream(ctx, text, func() (io.ReadCloser, error) { return os.Open(text) })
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
	s.archive = compressionOf(head) != uncompressed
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
	case directorySpec:
		return s.collectDirectory(found, spec)
	case indexSpec:
		return collectIndex(found, spec)
	case streamSpec:
		info, err := os.Stat(spec.path)
		if err != nil {
			return fmt.Errorf("%s: its copy in the cache is gone: %w", spec.text, err)
		}
		found.add(spec.text, File{Name: filepath.Base(spec.text), Path: spec.path, Info: info, origin: "pipe"})
		return nil
	}
	file, err := statLog(spec.path)
	file.archive = spec.archive
	if errors.Is(err, fs.ErrNotExist) {
		found.warn(seriesOf(spec.path), spec.text+" is gone: its changes are left out")
		return nil
	}
	if err != nil {
		return err
	}
	found.add(seriesOf(spec.path), file)
	return nil
}

func statLog(path string) (File, error) {
	name := parseName(filepath.Base(path))
	file := File{Name: name.log, Number: name.number, Path: path, origin: filepath.ToSlash(filepath.Dir(path)), archive: name.archive}
	var err error
	if file.Info, err = os.Lstat(path); err == nil && file.Info.Mode()&fs.ModeSymlink != 0 {
		// Resolved, so that a link and its target are seen to be one file.
		if file.Path, err = filepath.EvalSymlinks(path); err == nil {
			file.Info, err = os.Stat(file.Path)
		}
	}
	if err != nil {
		return file, pathError(path, err)
	}
	if !file.Info.Mode().IsRegular() {
		return file, fmt.Errorf("%s is named like a log but is not a regular file", path)
	}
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
