package decoder

import (
	"bytes"
	"cmp"
	"encoding/gob"
	"fmt"
	"hash/crc64"
	"io"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/binlogsql/binlogsql/decoder/event"
	"github.com/binlogsql/binlogsql/internal/cache"
	"github.com/binlogsql/binlogsql/internal/logfile"
)

const (
	// Fewer bytes of local files are summarised faster than their summary is loaded.
	smallestStored = 256 << 10
	largeFile      = 16 << 20
)

// storedName is that of a log's summary in its entry.
func storedName(info logfile.Info) string {
	return path.Base(filepath.ToSlash(info.Path)) + " " + info.Stamp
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

// bundleKey names the entry with a log's summary, so a new summary replaces the
// old. Small numbered logs share an entry with up to 99 others.
func bundleKey(log *Log) string {
	info := log.Bytes.Info()
	if number := fmt.Sprintf(".%06d", log.Number); info.StoredSize < largeFile {
		if at := strings.LastIndex(info.Path, number); at >= 0 {
			return info.Path[:at+len(number)-2]
		}
	}
	return info.Path
}

// bundle is an entry's contents, after the program: summaries by their storedName.
type bundle map[string]*summary

// storedHead comes before a summary's chunks in the stream of gobs. Those follow in batches, since an encoder keeps a whole value in memory, several times over.
type storedHead struct {
	Name    string
	Summary summary
	Chunks  int
}

const chunksPerGob = 128

func (b bundle) encode(to io.Writer) error {
	encoder := gob.NewEncoder(to)
	for name, s := range b {
		head := storedHead{name, *s, len(s.Chunks)}
		head.Summary.Chunks = nil
		err := encoder.Encode(&head)
		for batch := range slices.Chunk(s.Chunks, chunksPerGob) {
			err = cmp.Or(err, encoder.Encode(batch))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// decodeBundle gives nil for a damaged one.
func decodeBundle(blob []byte) bundle {
	from, b := bytes.NewReader(blob), bundle{}
	for decoder := gob.NewDecoder(from); from.Len() > 0; {
		var head storedHead
		err := decoder.Decode(&head)
		for s := &head.Summary; err == nil && len(s.Chunks) < head.Chunks; {
			var batch []*chunk
			err = decoder.Decode(&batch)
			s.Chunks = append(s.Chunks, batch...)
		}
		if err != nil {
			return nil
		}
		b[head.Name] = &head.Summary
	}
	return b
}

// eachBundle works on the groups of logs that share an entry, are worth one, and have any of some logs among them.
func (l *Logs) eachBundle(all, some []*Log, do func(key string, logs []*Log)) {
	groups, keys := map[string][]*Log{}, map[string]bool{}
	for _, log := range all {
		key := bundleKey(log)
		groups[key] = append(groups[key], log)
	}
	for _, log := range some {
		keys[bundleKey(log)] = true
	}
	worthwhile := slices.DeleteFunc(slices.Collect(maps.Keys(keys)), func(key string) bool {
		return storedSize(groups[key]) < smallestStored && filepath.IsAbs(groups[key][0].Bytes.Info().Path)
	})
	each(len(worthwhile), l.threads, func(i int) { do(worthwhile[i], groups[worthwhile[i]]) })
}

// load finds the stored summaries of the wanted logs' present contents, and of those that share their entries.
func (l *Logs) load(all, wanted []*Log) {
	lacking := slices.DeleteFunc(slices.Clone(wanted), func(log *Log) bool { return log.known.summary.Load() != nil })
	l.eachBundle(all, lacking, func(key string, logs []*Log) {
		blob, _ := l.sources.Cache().Get("summaries " + key)
		blob, current := bytes.CutPrefix(blob, []byte(cache.Program()))
		if !current {
			return
		}
		stored := decodeBundle(blob)
		for _, log := range logs {
			if s := stored[storedName(log.Bytes.Info())]; s != nil && log.known.summary.Load() == nil {
				log.known.summary.CompareAndSwap(nil, l.revive(s, log.Bytes))
			}
		}
	})
}

func (l *Logs) revive(stored *summary, log logfile.Log) *summary {
	s := *stored
	for _, m := range s.Tables {
		table, err := l.tables.intern(m)
		if err != nil {
			return nil
		}
		s.tables = append(s.tables, table)
	}
	s.Tables, s.bytes, s.stamp, s.storable = nil, log, log.Info().Stamp, true
	s.measure()
	return &s
}

// store writes the entries of the logs that have just been read.
func (l *Logs) store(all, read []*Log) {
	isStorable := func(s *summary) bool { return s != nil && s.storable }
	read = slices.DeleteFunc(slices.Clone(read), func(log *Log) bool { return !isStorable(log.known.summary.Load()) })
	l.eachBundle(all, read, func(key string, logs []*Log) {
		entry := bundle{}
		for _, log := range logs {
			if s := log.known.summary.Load(); isStorable(s) {
				stored := *s
				for _, table := range stored.tables {
					stored.Tables = append(stored.Tables, table.tableMap)
				}
				entry[storedName(s.bytes.Info())] = &stored
			}
		}
		blob := bytes.NewBufferString(cache.Program())
		if entry.encode(blob) == nil {
			l.sources.Cache().Put("summaries "+key, blob.Bytes())
		}
	})
}
