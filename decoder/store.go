package decoder

import (
	"bytes"
	"encoding/gob"
	"fmt"
	"hash/crc64"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/binlogsql/binlogsql/decoder/event"
	"github.com/binlogsql/binlogsql/internal/cache"
	"github.com/binlogsql/binlogsql/internal/source"
)

const (
	// Fewer bytes are summarised faster than their summary is loaded.
	smallestStored = 256 << 10
	largeFile      = 16 << 20
	// settling is the coarsest clock of a file system in use. A file changed more
	// recently could change again and keep its times.
	settling = 2 * time.Second
)

// settledStamp identifies a file's present contents, or is empty if nothing can.
func settledStamp(f source.File) string {
	stamp, changed := source.Stamp(f.Info)
	if time.Since(changed) < settling {
		return ""
	}
	return filepath.Base(f.Path) + " " + stamp
}

// fingerprint hashes the bytes at both ends of a file's first size bytes. They
// hold times, positions and checksums that no other log shares. Checkpoints store
// it, so it must never change.
func fingerprint(file io.ReaderAt, size int64) (uint64, error) {
	n := min(size, 2<<10)
	ends := make([]byte, 2*n)
	_, err := io.ReadFull(io.MultiReader(io.NewSectionReader(file, 0, n), io.NewSectionReader(file, size-n, n)), ends)
	event.ClearInUse(ends[:n], 0)
	event.ClearInUse(ends[n:], size-n)
	return crc64.Checksum(ends, crc64.MakeTable(crc64.ECMA)), err
}

// bundleKey names the entry with a file's summary, so a new summary replaces the
// old. Small numbered files share an entry with up to 99 others.
func bundleKey(f *File) string {
	path := f.Path
	if f.Info.Size() < largeFile && f.Number > 0 && filepath.Ext(path) != "" {
		path = path[:len(path)-2]
	}
	return cache.SummaryKey(path)
}

// program identifies this build. Another may store other fields, or mean them otherwise.
var program = sync.OnceValue(func() string {
	path, _ := os.Executable()
	info, err := os.Stat(path)
	if err != nil {
		return time.Now().String()
	}
	return fmt.Sprintln(info.Size(), info.ModTime().UnixNano())
})

// bundle is an entry's contents, as a gob after the program: summaries by their file's stamp.
type bundle map[string]*summary

// eachBundle works on the groups of files that share an entry, and are worth one.
func (l *Logs) eachBundle(files []*File, do func(key string, files []*File)) {
	groups, sizes := map[string][]*File{}, map[string]int64{}
	for _, f := range files {
		key := bundleKey(f)
		groups[key], sizes[key] = append(groups[key], f), sizes[key]+f.Info.Size()
	}
	keys := slices.DeleteFunc(slices.Collect(maps.Keys(groups)), func(key string) bool { return sizes[key] < smallestStored })
	each(len(keys), l.threads, func(i int) { do(keys[i], groups[keys[i]]) })
}

// load gives files that have no summary the stored one of just their contents, if there is one.
func (l *Logs) load(files []*File) {
	l.eachBundle(files, func(key string, files []*File) {
		if !slices.ContainsFunc(files, func(f *File) bool { return f.summary == nil }) {
			return
		}
		blob, _ := l.sources.Cache().Get(key)
		blob, current := bytes.CutPrefix(blob, []byte(program()))
		var stored bundle
		if !current || gob.NewDecoder(bytes.NewReader(blob)).Decode(&stored) != nil {
			return
		}
		for _, f := range files {
			if stamp := settledStamp(f.SourceFile); f.summary == nil && stored[stamp] != nil {
				f.summary = l.revive(stored[stamp], stamp)
			}
		}
	})
}

func (l *Logs) revive(stored *summary, stamp string) *summary {
	s := *stored
	for _, m := range s.Tables {
		table, err := l.tables.intern(m)
		if err != nil {
			return nil
		}
		s.tables = append(s.tables, table)
	}
	s.Tables, s.stamp, s.storable = nil, stamp, true
	s.measure()
	return &s
}

// store writes the entries in which a file has a summary that it did not have before.
func (l *Logs) store(files []*File, before []*summary) {
	l.eachBundle(files, func(key string, files []*File) {
		if !slices.ContainsFunc(files, func(f *File) bool { return f.summary.storable && f.summary != before[f.index] }) {
			return
		}
		all := bundle{}
		for _, f := range files {
			if stored := *f.summary; stored.storable {
				for _, table := range stored.tables {
					stored.Tables = append(stored.Tables, table.tableMap)
				}
				all[stored.stamp] = &stored
			}
		}
		blob := bytes.NewBufferString(program())
		if gob.NewEncoder(blob).Encode(all) == nil {
			l.sources.Cache().Put(key, blob.Bytes())
		}
	})
}
