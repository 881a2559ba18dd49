package cache

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"
)

const (
	// A trim looks at every entry, so it waits for a share of the limit to be
	// written or, where runs write little, for some time to pass.
	trimsPerLimit = 1024
	trimInterval  = 10 * time.Minute
	// blockSize is what even a tiny entry takes on disk.
	blockSize = 4096
)

// Grew tells the cache that bytes were added to a Path, so that it can make room.
func (c *Cache) Grew(bytes int64) {
	if c.written.Add(bytes+blockSize) > c.limit/16 {
		c.trim()
	}
}

func (c *Cache) trimIsDue() bool {
	info, err := os.Stat(c.trimLock().Path())
	return err != nil || c.overfull.Load() || c.written.Load() > c.limit/trimsPerLimit || time.Since(info.ModTime()) > trimInterval
}

type entry struct {
	name string
	size int64
	used time.Time
}

// trim evicts the least recently used entries that no process has pinned, until
// the rest fit. What it cannot remove now is left for the next trim.
func (c *Cache) trim() {
	lock := c.trimLock()
	if lock.Lock() != nil {
		return
	}
	defer func() { _ = lock.Unlock() }()
	_ = touch(lock.Path())
	c.written.Store(0)
	entries, total := c.evictable(c.inUse())
	slices.SortFunc(entries, func(a, b entry) int { return a.used.Compare(b.used) })
	for _, e := range entries {
		if total <= c.limit {
			break
		}
		if os.Remove(c.path(e.name)) == nil {
			_ = os.Remove(c.path(e.name + usedSuffix))
			total -= e.size
		}
	}
	c.overfull.Store(total > c.limit)
}

// Remove deletes the files stored under keys, with their summaries. It returns the keys
// of those that have to stay for now, as a process has them pinned.
func (c *Cache) Remove(keys []string) (left []string) {
	lock := c.trimLock()
	if len(keys) == 0 || lock.Lock() != nil {
		return keys
	}
	defer func() { _ = lock.Unlock() }()
	inUse := c.inUse()
	gone := func(path string) bool {
		err := os.Remove(path)
		return err == nil || errors.Is(err, fs.ErrNotExist)
	}
	for _, key := range keys {
		path := c.Path(key)
		if inUse[entryName(key)] || !gone(path) || !gone(path+usedSuffix) || !gone(c.Path(SummaryKey(path))) {
			left = append(left, key)
		}
	}
	return left
}

// inUse returns the names of live runs and of their entries, and clears away dead runs.
func (c *Cache) inUse() map[string]bool {
	names := map[string]bool{}
	files, _ := os.ReadDir(c.runPath(""))
	for _, file := range files {
		name, isLock := strings.CutSuffix(file.Name(), ".lock")
		if !isLock {
			continue
		}
		lock := flock.New(c.runPath(file.Name()))
		if dead, _ := lock.TryLock(); dead {
			_ = lock.Unlock()
			_ = os.Remove(c.runPath(name))
			_ = os.Remove(lock.Path())
			continue
		}
		names[name] = true
		pinned, _ := os.ReadFile(c.runPath(name))
		for line := range strings.FieldsSeq(string(pinned)) {
			names[line] = true
		}
	}
	return names
}

// evictable returns the entries not in use and the size of all that stays. It
// removes dead runs' scratch files, and marks whose entry is gone.
func (c *Cache) evictable(inUse map[string]bool) (entries []entry, total int64) {
	files, _ := os.ReadDir(c.path(""))
	for _, file := range files {
		info, err := file.Info()
		if err != nil {
			continue
		}
		suffix := filepath.Ext(file.Name())
		name, size := strings.TrimSuffix(file.Name(), suffix), info.Size()+blockSize
		switch last := len(entries) - 1; {
		case inUse[name]:
			total += size
		case suffix == "":
			entries = append(entries, entry{name, size, info.ModTime()})
			total += size
		case suffix == usedSuffix && last >= 0 && entries[last].name == name: // Sorted by name, it follows its entry.
			if info.ModTime().After(entries[last].used) {
				entries[last].used = info.ModTime()
			}
		default:
			_ = os.Remove(c.path(file.Name()))
		}
	}
	return entries, total
}
