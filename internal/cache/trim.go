package cache

import (
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"
)

const (
	// A trim looks at every entry, so it waits until a sixteenth of the limit has been written. It leaves an
	// eighth free: for that, and for what other processes write.
	writtenPerTrim = 16
	freeAfterTrim  = 8
	// A run that writes little trims as it ends only if some time has passed.
	writtenPerLastTrim = 1024
	trimInterval       = 10 * time.Minute
	// pageSize is what even a tiny entry takes on disk.
	pageSize = 4096
)

// grew counts bytes that were added to an entry, and makes room for more.
func (c *Cache) grew(bytes int64) {
	if c.written.Add(bytes+pageSize) <= c.limit/writtenPerTrim {
		return
	}
	// Other writers wait here too, so that they cannot outrun the trim.
	c.trimming.Lock()
	defer c.trimming.Unlock()
	if c.written.Load() > c.limit/writtenPerTrim {
		c.trim()
	}
}

func (c *Cache) trimLock() *flock.Flock { return flock.New(filepath.Join(c.dir, "trim.lock")) }

func (c *Cache) trimIsDue() bool {
	written := c.written.Load()
	if written == 0 {
		return false
	}
	info, err := os.Stat(c.trimLock().Path())
	return err != nil || written > c.limit/writtenPerLastTrim || time.Since(info.ModTime()) > trimInterval
}

type entry struct {
	name string
	size int64
	used time.Time
}

// trim evicts the entries that were used least recently. Blobs go last, up to half the limit: a
// summary spares fetching a thousand times its size.
func (c *Cache) trim() {
	lock := c.trimLock()
	if lock.Lock() != nil {
		return
	}
	defer func() { _ = lock.Unlock() }()
	touch(lock.Path())
	written, room := c.written.Load(), c.limit-c.limit/freeAfterTrim
	others := slices.DeleteFunc(c.latestFirst(), func(e entry) bool {
		kept := filepath.Ext(e.name) == "" && room-e.size >= c.limit/2
		if kept {
			room -= e.size
		}
		return kept
	})
	for _, e := range others {
		if room -= e.size; room < 0 {
			_ = os.Remove(c.path(e.name)) // What cannot be removed now is left for the next trim.
		}
	}
	c.written.Add(-written)
}

func (c *Cache) latestFirst() (entries []entry) {
	files, _ := os.ReadDir(c.path(""))
	for _, file := range files {
		if info, err := file.Info(); err == nil {
			entries = append(entries, entry{file.Name(), info.Size() + pageSize, info.ModTime()})
		}
	}
	slices.SortFunc(entries, func(a, b entry) int { return b.used.Compare(a.used) })
	return entries
}
