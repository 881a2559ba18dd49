// Package source turns what the user names (files, folders, index files, archives, standard input,
// buckets, servers) into ordered series of logs, each with the way to its plain bytes.
// It does not judge their contents: a damaged log is listed like any other.
package source

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"sync"

	"github.com/binlogsql/binlogsql/internal/cache"
	"github.com/binlogsql/binlogsql/internal/keyring"
	"github.com/binlogsql/binlogsql/internal/logfile"
	"github.com/binlogsql/binlogsql/internal/remote"
)

// Options says how sources are reached.
type Options struct {
	// CacheDir replaces the default folder; see cache.New.
	CacheDir string
	// Stdin is what the source "-" reads; nil means os.Stdin.
	Stdin io.Reader
	// Keyring is the path of the keys for encrypted logs.
	Keyring string
	// Remote holds the TLS and option-file settings for mysql:// sources.
	Remote remote.Options
}

// Series is one server's, or one relay's, run of logs.
type Series struct {
	// Name identifies the series from one List to the next.
	Name string
	// Files is in order of Number, and never empty.
	Files []File
	// Definitions holds the server's tables as dump text, as they are where Files end. It is empty for files.
	Definitions string
	// Advice says what would give the server's definitions that are missing.
	Advice string
	// Warnings tells of logs that should be here and are not.
	Warnings []string
	// OnServer tells that the logs are a running server's, which has purged any before them.
	OnServer bool
	// Login is that server's, and otherwise nil.
	Login *remote.Login
}

// File is one log.
type File struct {
	// Name is unique within a List: the log's name, without an archive's suffix, and
	// with its directory or server where two series share a name.
	Name string
	// Number is the name's numeric suffix, or 0.
	Number int
	Bytes  logfile.Log

	origin  string      // The directory or server, with forward slashes.
	archive bool        // Bytes are still those of the compressed file.
	local   fs.FileInfo // It is nil unless the file is a local one.
	began   int64       // The time in its name, which comes before Number in the order.
}

func newFile(origin, name string, stored logfile.Log) File {
	parsed := parseName(name)
	return File{Name: parsed.log, Number: parsed.number, Bytes: stored, origin: origin, archive: parsed.archive, began: parsed.began}
}

// Set is a list of sources. It is safe for concurrent use.
type Set struct {
	cache *cache.Cache
	specs []spec
	// keys is nil without Options.Keyring.
	keys *keyring.Keyring

	kinds   sync.Map // Of a series' path without its number, to its kind, once that is known to be a log's.
	cleared sync.Map // Of the paths of files that were found to be no logs.
}

// Open checks the sources, and reads those that can be read only once.
func Open(ctx context.Context, specs []string, options Options) (*Set, error) {
	if len(specs) == 0 {
		return nil, errors.New("no source: name a binary log, a directory, an index file, s3://bucket/prefix or mysql://user@host:port")
	}
	c, err := cache.New(options.CacheDir)
	if err != nil {
		return nil, err
	}
	s := &Set{cache: c}
	if options.Keyring != "" {
		if s.keys, err = keyring.Open(options.Keyring); err != nil {
			return nil, err
		}
	}
	seen := map[string]bool{}
	for _, text := range specs {
		if seen[text] {
			continue
		}
		seen[text] = true
		spec, err := s.open(ctx, text, options)
		if err != nil {
			s.Close()
			return nil, err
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
	for _, series := range all {
		for i := 0; i < len(series.Files) && !series.OnServer; i++ {
			series.Files[i].Bytes = s.plain(series.Files[i])
		}
	}
	qualifyNames(all)
	return all, nil
}

// plain gives the way to the log in a stored file, which may be compressed, encrypted or both.
func (s *Set) plain(file File) logfile.Log {
	log := file.Bytes
	if file.archive {
		log = s.archiveOf(file)
	}
	if s.keys != nil {
		log = s.keys.Decrypt(log)
	}
	return log
}

func (s *Set) archiveOf(file File) *archive {
	return &archive{stored: file.Bytes, local: file.local, cache: s.cache}
}

// Close ends the transfers, and removes the copies of pipes.
func (s *Set) Close() {
	s.cache.EndStreams()
	for _, spec := range s.specs {
		if spec.release != nil {
			spec.release()
		}
	}
	s.cache.Close()
}
