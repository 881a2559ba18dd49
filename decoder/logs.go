// Package decoder reads MySQL and MariaDB binary logs in two passes.
//
// The first pass, once for each file, verifies it and keeps a summary: chunk
// boundaries with their times, GTIDs and tallies, DDL, and how unusual
// transactions ended. Logs.Snapshot folds the summaries into an immutable view.
// In the second pass any number of Cursors read the chunks of a Snapshot, each
// chunk on its own.
package decoder

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"runtime"
	"sync"
	"time"

	"github.com/binlogsql/binlogsql/internal/budget"
	"github.com/binlogsql/binlogsql/internal/fault"
	"github.com/binlogsql/binlogsql/internal/schema"
	"github.com/binlogsql/binlogsql/internal/source"
)

// Options says which logs to read, and how.
type Options struct {
	// Sources are files, directories, index files, archives or servers.
	Sources []string
	// From and To bound a half-open window of whole transactions; see ParseWindow.
	From, To string
	// Schema and SchemaBefore are paths of dumps taken after, and before, the logs.
	Schema, SchemaBefore string
	// Threads is the most that work at once; 0 means one for each processor.
	Threads int
	// Zone is that of From and To; nil means UTC.
	Zone   *time.Location
	Source SourceOptions
}

// Logs is a set of logs that may grow, rotate and be purged. It is safe for
// concurrent use.
type Logs struct {
	sources       *source.Set
	threads       int
	before, after *schema.Dump
	tables        *loggedTables

	// account is the context given to Open, in whose budget reservation counts the summaries.
	account     context.Context
	reservation budget.Reservation

	// turn is held to use window, latest and reservation.
	turn   chan struct{}
	window Window
	latest *Snapshot
	// storing is the writing of summaries to the cache, which no query waits for.
	storing sync.WaitGroup
}

// Open checks the options and the sources. It reads no log yet.
func Open(ctx context.Context, options Options) (*Logs, error) {
	l := &Logs{
		threads: options.Threads, tables: &loggedTables{known: map[string]*loggedTable{}},
		account: context.WithoutCancel(ctx), turn: make(chan struct{}, 1),
	}
	if l.threads <= 0 {
		l.threads = runtime.GOMAXPROCS(0)
	}
	var err error
	if l.window, err = ParseWindow(options.From, options.To, options.Zone); err != nil {
		return nil, err
	}
	if l.before, err = readDump(options.SchemaBefore); err != nil {
		return nil, err
	}
	if l.after, err = readDump(options.Schema); err != nil {
		return nil, err
	}
	if l.sources, err = source.Open(ctx, options.Sources, options.Source); err != nil {
		return nil, err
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
	dump, err := schema.ReadDump(file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return dump, nil
}

// Close releases the sources.
func (l *Logs) Close() error {
	l.storing.Wait()
	return l.sources.Close()
}

// Threads is how many cursors should work at once.
func (l *Logs) Threads() int { return l.threads }

// Snapshot returns the logs as they are now, summarising what is new. progress
// may be nil.
func (l *Logs) Snapshot(ctx context.Context, progress func(done, total int64)) (*Snapshot, error) {
	return l.snapshot(ctx, false, progress)
}

// SnapshotToEnd is Snapshot, with the files past the window fetched too, for Onward.
func (l *Logs) SnapshotToEnd(ctx context.Context, progress func(done, total int64)) (*Snapshot, error) {
	return l.snapshot(ctx, true, progress)
}

func (l *Logs) snapshot(ctx context.Context, toEnd bool, progress func(done, total int64)) (*Snapshot, error) {
	select {
	case l.turn <- struct{}{}:
		defer func() { <-l.turn }()
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	look := func(w Window) (*Snapshot, error) {
		need := w.need()
		if toEnd {
			need = Window{from: w.from}.need()
		}
		snapshot, err := l.renew(ctx, w, need, progress)
		// A file can be purged between the listing and the reading.
		for retries := 3; retries > 0 && errors.Is(err, fs.ErrNotExist); retries-- {
			snapshot, err = l.renew(ctx, w, need, progress)
		}
		return snapshot, err
	}
	snapshot, err := look(l.window)
	if start := l.startFile(); err != nil && start != nil {
		// Once the file where the window starts is purged, all that is left lies past that bound.
		open := Window{to: l.window.to}
		if later, openErr := look(open); openErr == nil && len(later.series) == 1 && later.files[0].Number > start.Number {
			snapshot, err, l.window = later, nil, open
		}
	}
	if err != nil {
		return nil, err
	}
	l.latest = snapshot
	l.countSummaries(snapshot.history)
	return snapshot, snapshot.damage()
}

// startFile is the file that the window starts in, if the latest snapshot has it.
func (l *Logs) startFile() *File {
	if l.latest == nil {
		return nil
	}
	file, _ := l.latest.fileOf(l.window.from.place)
	return file
}

func (l *Logs) renew(ctx context.Context, w Window, need source.Need, progress func(done, total int64)) (*Snapshot, error) {
	listed, err := l.sources.List(ctx, need)
	if err != nil {
		return nil, err
	}
	h := &history{logs: l}
	known := map[string]*File{}
	if l.latest != nil {
		for _, f := range l.latest.files {
			known[f.Path] = f
		}
	}
	bytes := &meter{report: progress}
	for _, one := range joinSeries(listed) {
		for _, f := range h.addSeries(one).files {
			bytes.total += f.Info.Size()
		}
	}
	if err := l.newSummariser(bytes).summariseAll(ctx, h.files, known); err != nil {
		return nil, err
	}
	if l.latest != nil && h.sameAs(l.latest.history) {
		return l.latest, nil
	}
	for _, s := range h.series {
		s.fold(known)
	}
	return h.everything().Within(w)
}

func (s *summariser) summariseAll(ctx context.Context, files []*File, known map[string]*File) error {
	defer s.close()
	for _, f := range files {
		if earlier := known[f.Path]; earlier != nil && os.SameFile(earlier.Info, f.Info) {
			f.summary = earlier.summary
		}
	}
	s.logs.load(files)
	before, errs := make([]*summary, len(files)), make([]error, len(files))
	summarise := func(i int, carried *tail) {
		if errs[i] = ctx.Err(); errs[i] == nil {
			files[i].summary, errs[i] = s.summaryOf(ctx, files[i].SourceFile, before[i], carried)
		}
	}
	// A relay log can take up the transaction that the one before it left open.
	// That is rare, so it is read again once that is known.
	each(len(files), s.logs.threads, func(i int) {
		var carried *tail
		if before[i] = files[i].summary; before[i] != nil {
			carried = before[i].carried
		}
		summarise(i, carried)
	})
	for i, f := range files {
		if errs[i] == nil && f.carried() != f.summary.carried {
			summarise(i, f.carried())
		}
		if errs[i] != nil {
			return errs[i]
		}
	}
	s.logs.storing.Go(func() {
		defer fault.Catch(new(error)) // The cache can do without them.
		s.logs.store(files, before)
	})
	return nil
}
