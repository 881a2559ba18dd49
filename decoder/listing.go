package decoder

import (
	"context"
	"maps"
	"path"
	"slices"
	"sync"

	"github.com/binlogsql/binlogsql/internal/source"
)

// Listing is the logs that the sources had at one moment, seen through a window. None of them need
// have been read. All the snapshots of a listing agree on each file. It is safe for concurrent use.
type Listing struct {
	*inventory
	scope scope
	// fixed, if set, has the transactions that every Read gives.
	fixed *Snapshot
}

// inventory is what a listing shares with those that are narrowed from it.
type inventory struct {
	owner      *Logs
	serial     int64
	series     []*listedSeries
	all        []*Log
	progress   func(done, total int64)
	firstReads firstReads

	// mu guards placed, and the summary and the opening of each Log.
	mu     sync.Mutex
	placed bool
}

type listedSeries struct {
	source.Series
	logs       []*Log
	remembered *recollection
}

// Log is a file of a Listing.
type Log struct {
	SourceFile
	series *listedSeries
	// index is its place among the logs of all series. previous and next are its neighbours in its own.
	index          int
	previous, next *Log

	known *knownLog
	// summary and opening are nil until they are read, and then never change.
	summary *summary
	opening *opening
	// place is set by Listing.Place.
	place placement
}

func (l *Log) baseName() string { return path.Base(l.Name) }

func storedSize(logs []*Log) (size int64) {
	for _, log := range logs {
		size += log.Bytes.Info().StoredSize
	}
	return size
}

// List looks at the sources. Only a window that is bounded by a GTID makes it read a log.
// progress, which may be nil, is told how much of each first pass is done.
func (l *Logs) List(ctx context.Context, progress func(done, total int64)) (*Listing, error) {
	listing, err := l.listAll(ctx, progress)
	if err != nil {
		return nil, err
	}
	return listing.Within(ctx, l.window)
}

// listAll is List without the window.
func (l *Logs) listAll(ctx context.Context, progress func(done, total int64)) (*Listing, error) {
	l.mu.Lock()
	l.listings++
	v := &inventory{owner: l, serial: l.listings, progress: progress}
	l.mu.Unlock()
	listed, err := l.sources.List(ctx)
	if err != nil {
		return nil, err
	}
	if listed, err = joinSeries(ctx, listed); err != nil {
		return nil, err
	}
	for _, one := range listed {
		v.addSeries(one)
	}
	l.recall(v)
	return &Listing{inventory: v, scope: wholeScope}, nil
}

func (v *inventory) addSeries(listed source.Series) {
	s := &listedSeries{Series: listed}
	for i, file := range listed.Files {
		log := &Log{SourceFile: file, series: s, index: len(v.all)}
		if i > 0 {
			log.previous = s.logs[i-1]
			log.previous.next = log
		}
		s.logs, v.all = append(s.logs, log), append(v.all, log)
	}
	v.series = append(v.series, s)
}

// recall gives each log what earlier listings have learned of it, and forgets the logs that are gone.
func (l *Logs) recall(v *inventory) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, log := range v.all {
		info := log.Bytes.Info()
		if log.known = l.known[info.Path]; log.known == nil || log.known.identity != info.Identity {
			log.known = &knownLog{identity: info.Identity, turn: make(chan struct{}, 1)}
			l.known[info.Path] = log.known
		}
		log.known.lastListed = max(log.known.lastListed, v.serial)
	}
	for _, s := range v.series {
		s.inherit(l.latestSeries)
	}
	l.latestSeries = v.series
	maps.DeleteFunc(l.known, func(_ string, known *knownLog) bool { return known.lastListed < v.serial })
}

// sameLogs tells whether two listings name the same logs, and say the same of their series.
func (v *inventory) sameLogs(other *inventory) bool {
	return v == other || slices.EqualFunc(v.series, other.series, func(a, b *listedSeries) bool {
		return a.sameDefinitionSource(b) && slices.Equal(a.Warnings, b.Warnings) &&
			slices.EqualFunc(a.logs, b.logs, func(a, b *Log) bool { return a.Name == b.Name })
	})
}

func (s *listedSeries) sameDefinitionSource(other *listedSeries) bool {
	return s.Definitions == other.Definitions && s.Advice == other.Advice
}

// All returns every log, in order, whether or not the window reaches it. The caller must not change the slice.
func (l *Listing) All() []*Log { return l.all }

// Listing returns one whose every Read gives the transactions of this snapshot. It reads other logs only for definitions.
func (s *Snapshot) Listing() *Listing {
	return &Listing{inventory: s.inventory, scope: wholeScope, fixed: s}
}
