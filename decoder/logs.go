// Package decoder reads MySQL and MariaDB binary logs in two passes.
//
// The first pass, once for each file, verifies it and keeps a summary: chunk
// boundaries with their times, GTIDs and tallies, DDL, and how unusual
// transactions ended. The summaries are folded into an immutable Snapshot.
// In the second pass any number of Cursors read the chunks of a Snapshot, each
// chunk on its own.
//
// Logs.Snapshot summarises every file. Logs.List reads none, and gives a Listing
// from which a reader can have a Snapshot of only the files that it needs.
package decoder

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"time"

	"github.com/binlogsql/binlogsql/internal/backup"
	"github.com/binlogsql/binlogsql/internal/budget"
	"github.com/binlogsql/binlogsql/internal/schema"
	"github.com/binlogsql/binlogsql/internal/source"
)

// Options says which logs to read, and how.
type Options struct {
	// Sources are files, directories, index files, archives, buckets or servers.
	Sources []string
	// From and To bound a half-open window of whole transactions; see ParseWindow.
	From, To string
	// IncludeGTIDs, if set, leaves only the transactions of that GTID set in the window, and ExcludeGTIDs takes some out.
	IncludeGTIDs, ExcludeGTIDs string
	// Schema and SchemaBefore are paths of dumps taken after, and before, the logs.
	Schema, SchemaBefore string
	// Base is the path of a dump with rows, which records its place in the logs. It gives definitions too.
	Base string
	// Threads is the most that work at once; 0 means one for each processor.
	Threads int
	// Zone is that of From and To; nil means UTC.
	Zone   *time.Location
	Source SourceOptions
	// LongRead, if set, is told why a long read is needed, and what would spare it. It may be called from any goroutine.
	LongRead func(message string)
}

// Logs is a set of logs that may grow, rotate and be purged. It is safe for
// concurrent use.
type Logs struct {
	sources       *source.Set
	threads       int
	window        Window
	before, after *schema.Dump
	base          *Base
	tables        *loggedTables
	longRead      func(message string)

	// account is the context given to Open, in whose budget reservation counts the summaries.
	account context.Context
	// storing is the writing of summaries to the cache, which no query waits for.
	storing sync.WaitGroup

	// mu guards the rest. It is never held while a source is read.
	mu sync.Mutex
	// listings counts those that have been begun.
	listings int64
	// known has what has been learned of each listed log, by its path.
	known map[string]*knownLog
	// latestSeries are those of the latest listing, from which the next takes over what is remembered.
	latestSeries []*listedSeries
	// recent are the histories that were last asked for, the latest first.
	recent      []*history
	reservation budget.Reservation
}

// Open checks the options and the sources. It reads no log yet.
func Open(ctx context.Context, options Options) (*Logs, error) {
	l := &Logs{
		threads: options.Threads, tables: &loggedTables{known: map[string]*loggedTable{}}, longRead: options.LongRead,
		account: context.WithoutCancel(ctx), known: map[string]*knownLog{},
	}
	if l.threads <= 0 {
		l.threads = runtime.GOMAXPROCS(0)
	}
	var err error
	if l.window, err = ParseWindow(options.From, options.To, options.Zone); err != nil {
		return nil, err
	}
	if l.window.gtids, err = parseGTIDFilter(options.IncludeGTIDs, options.ExcludeGTIDs); err != nil {
		return nil, err
	}
	if l.before, err = readDump(options.SchemaBefore); err != nil {
		return nil, err
	}
	if l.after, err = readDump(options.Schema); err != nil {
		return nil, err
	}
	if options.Base != "" && l.before != nil && l.after != nil {
		return nil, errors.New("--base gives definitions too, and two dumps are the most: leave out --schema or --schema-before")
	}
	if l.sources, err = source.Open(ctx, options.Sources, options.Source); err != nil {
		return nil, err
	}
	if options.Base != "" {
		if l.base, err = backup.Open(ctx, options.Base); err != nil {
			return nil, errors.Join(err, l.Close())
		}
	}
	return l, nil
}

func readDump(path string) (*schema.Dump, error) {
	if path == "" {
		return nil, nil
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	var dump *schema.Dump
	text, _, err := source.Unpack(file, filepath.Ext(path))
	if err == nil {
		defer text.Close()
		dump, err = schema.ReadDump(text)
	}
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return nil, fmt.Errorf("%s: the archive is cut short: copy it again", path)
	} else if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return dump, nil
}

// Close releases the sources.
func (l *Logs) Close() error {
	l.storing.Wait()
	if l.sources.Close(); l.base != nil {
		return l.base.Close()
	}
	return nil
}

// Base is nil without Options.Base.
func (l *Logs) Base() *Base { return l.base }

func (l *Logs) baseDump() *schema.Dump {
	if l.base == nil {
		return nil
	}
	return l.base.Dump
}

// Threads is how many cursors should work at once.
func (l *Logs) Threads() int { return l.threads }

// Snapshot returns all the logs as they are now, seen through the window. It summarises
// what is new. progress may be nil.
func (l *Logs) Snapshot(ctx context.Context, progress func(done, total int64)) (*Snapshot, error) {
	return Relisting(func() (*Snapshot, error) {
		listing, err := l.List(ctx, progress)
		if err != nil {
			return nil, err
		}
		return listing.Read(ctx, Need{Logs: listing.All()})
	})
}

// Relisting calls a function that lists the logs and reads some. It calls it again, a few times, if a
// log was purged in between.
func Relisting[T any](listAndRead func() (T, error)) (T, error) {
	result, err := listAndRead()
	for retries := 3; retries > 0 && errors.Is(err, fs.ErrNotExist); retries-- {
		result, err = listAndRead()
	}
	return result, err
}
