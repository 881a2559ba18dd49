// Package source turns what the user names (files, directories, index files,
// archives, standard input, servers) into ordered series of plain local files.
// It does not judge their contents: a damaged log is listed like any other.
package source

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"sync"

	"github.com/binlogsql/binlogsql/internal/cache"
	"github.com/binlogsql/binlogsql/internal/logfile"
	"github.com/binlogsql/binlogsql/internal/remote"
)

// Options says how sources are reached.
type Options struct {
	// CacheDir replaces the default folder; see cache.New.
	CacheDir string
	// Stdin is what the source "-" reads; nil means os.Stdin.
	Stdin io.Reader
	// Remote holds the TLS and option-file settings for mysql:// sources.
	Remote remote.Options
}

// Series is one server's, or one relay's, run of logs.
type Series struct {
	// Name identifies the series from one List to the next.
	Name string
	// Files is in order of Number, and never empty.
	Files []File
	// Definitions holds the server's tables as dump text, as they are where Files end. It is
	// empty for files, and where later logs were left on the server.
	Definitions string
	// Advice says what would give the server's definitions that are missing.
	Advice string
	// Warnings tells of logs that should be here and are not.
	Warnings []string
	// OnServer tells that the logs are a running server's, which has purged any before them.
	OnServer bool
}

// File is one log.
type File struct {
	// Name is unique within a List: the log's name, without .gz or .zst, and
	// with its directory or server where two series share a name.
	Name string
	// Number is the name's numeric suffix, or 0.
	Number int
	Bytes  logfile.Log
	// Path is a local file, which can grow but is to be read only up to Info.Size.
	Path string
	Info fs.FileInfo
	// Seal is set for the copy of a log that its server encrypts, which only Open can read.
	Seal *cache.Seal

	origin  string // The directory or server, with forward slashes.
	archive bool   // Path is still to be inflated.
}

// Open opens the log for reading.
func (f File) Open() (*cache.File, error) { return f.Seal.OpenFile(f.Path, os.O_RDONLY) }

// Set is a list of sources. It is safe for concurrent use.
type Set struct {
	cache *cache.Cache
	specs []spec

	kinds    sync.Map // Of a series' path without its number, to its kind, once that is known to be a log's.
	cleared  sync.Map // Of the paths of files that were found to be no logs.
	inflated sync.Map // Of an archive's key, to the size of its copy.
}

// Open checks the sources, and reads those that can be read only once.
func Open(ctx context.Context, specs []string, options Options) (*Set, error) {
	if len(specs) == 0 {
		return nil, errors.New("no source: name a binary log, a directory, an index file or mysql://user@host:port")
	}
	c, err := cache.New(options.CacheDir)
	if err != nil {
		return nil, err
	}
	s := &Set{cache: c}
	seen := map[string]bool{}
	for _, text := range specs {
		if seen[text] {
			continue
		}
		seen[text] = true
		spec, err := s.open(ctx, text, options)
		if err != nil {
			return nil, errors.Join(err, s.Close())
		}
		s.specs = append(s.specs, spec)
	}
	return s, nil
}

// Cache is the cache that the set uses, for its reader to share until Close.
func (s *Set) Cache() *cache.Cache { return s.cache }

// List returns the logs as they are now, source after source.
func (s *Set) List(ctx context.Context) ([]Series, error) {
	var found collection
	for _, spec := range s.specs {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if err := s.collect(ctx, &found, spec); err != nil {
			return nil, err
		}
	}
	all, err := found.series()
	if err != nil {
		return nil, err
	}
	if err := s.inflateAll(ctx, all); err != nil {
		return nil, err
	}
	for _, series := range all {
		for i, file := range series.Files {
			if series.Files[i].Bytes = logfile.Local(file.Path, file.Info); file.Seal != nil {
				series.Files[i].Bytes = sealedCopy{series.Files[i].Bytes, file}
			}
		}
	}
	qualifyNames(all)
	return all, nil
}

// Close removes the copy of standard input and releases the cache.
func (s *Set) Close() error {
	var problems []error
	for _, spec := range s.specs {
		if spec.kind != streamSpec {
			continue
		}
		if err := os.Remove(spec.path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			problems = append(problems, fmt.Errorf("removing the copy of %s: %w", spec.text, err))
		}
	}
	s.cache.Close()
	return errors.Join(problems...)
}
