package decoder

import (
	"bytes"
	"encoding/gob"
	"fmt"
	"hash/crc64"
	"io"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/binlogsql/binlogsql/decoder/event"
	"github.com/binlogsql/binlogsql/decoder/source"
)

const (
	// A smaller file is summarised faster than its summary is loaded.
	smallestStored = 256 << 10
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
	return stamp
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

// summaryKey names the one entry that a path has, so a new summary replaces the old.
func summaryKey(path string) string {
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	return "summary " + path
}

// program identifies this build. Another may store other fields, or mean them otherwise.
var program = sync.OnceValue(func() string {
	path, _ := os.Executable()
	info, err := os.Stat(path)
	if err != nil {
		return time.Now().String()
	}
	return fmt.Sprint(info.Size(), info.ModTime().UnixNano())
})

// label opens a stored summary, which follows it as a gob.
func label(stamp string) string { return program() + " " + stamp + "\x00" }

func (l *Logs) store(path string, s *summary) {
	stored := *s
	for _, table := range s.tables {
		stored.Tables = append(stored.Tables, table.tableMap)
	}
	blob := bytes.NewBufferString(label(s.stamp))
	if gob.NewEncoder(blob).Encode(&stored) == nil {
		l.sources.Cache().Put(summaryKey(path), blob.Bytes())
	}
}

// load returns nil unless a sound summary of just these contents is stored.
func (l *Logs) load(path, stamp string) *summary {
	blob, _ := l.sources.Cache().Get(summaryKey(path))
	blob, current := bytes.CutPrefix(blob, []byte(label(stamp)))
	s := &summary{stamp: stamp}
	if !current || gob.NewDecoder(bytes.NewReader(blob)).Decode(s) != nil {
		return nil
	}
	for _, stored := range s.Tables {
		table, err := l.tables.intern(stored)
		if err != nil {
			return nil
		}
		s.tables = append(s.tables, table)
	}
	s.Tables = nil
	return s
}
