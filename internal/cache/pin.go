package cache

import (
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gofrs/flock"
)

// usedSuffix names the empty file whose time says when a pinned entry was last
// used. The entry's own time must stay put: readers take it to mean a change.
const usedSuffix = ".used"

// run is this process's claim on entries. One lock covers them all, so
// thousands of pinned files cost one descriptor.
type run struct {
	name    string
	lock    *flock.Flock
	pinned  map[string][]string // Entry names by holder.
	private bool                // PrivatePath has been used.
}

// Path is where the file stored under key lies, or is to be put. Pin it first.
func (c *Cache) Path(key string) string { return c.path(entryName(key)) }

// PrivatePath is Path for a file that only this process uses. It is never evicted, and goes
// at Close or, after a crash, at the next eviction. Call Pin first, if only with no keys.
func (c *Cache) PrivatePath(key string) string {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.run.private = true
	return c.path(c.run.name + "." + entryName(key))
}

// Pin keeps the files with these keys, which need not exist yet, from eviction
// by any process, until Close or the same holder's next Pin.
func (c *Cache) Pin(holder string, keys []string) error {
	names := make([]string, len(keys))
	for i, key := range keys {
		names[i] = entryName(key)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if err := c.begin(); err != nil {
		return err
	}
	if slices.Equal(c.run.pinned[holder], names) {
		return nil
	}
	c.run.pinned[holder] = names
	if err := c.publishPins(); err != nil {
		delete(c.run.pinned, holder)
		return c.explain(err)
	}
	return nil
}

func (c *Cache) publishPins() error {
	var lines strings.Builder
	for _, names := range c.run.pinned {
		for _, name := range names {
			lines.WriteString(name + "\n")
		}
	}
	// With eviction held off, a file that exists after Pin goes on existing.
	trimming := c.trimLock()
	if err := trimming.Lock(); err != nil {
		return err
	}
	return errors.Join(os.WriteFile(c.runPath(c.run.name), []byte(lines.String()), 0o600), trimming.Unlock())
}

// Scratch creates a private file, for the caller to rename to a Path or remove.
// After a crash, the next eviction removes it.
func (c *Cache) Scratch() (*os.File, error) {
	c.mu.Lock()
	err := c.begin()
	name := c.run.name
	c.mu.Unlock()
	if err != nil {
		return nil, err
	}
	f, err := os.CreateTemp(c.path(""), name+".*")
	if err != nil {
		return nil, c.explain(err)
	}
	return f, nil
}

// begin announces this process, or does so again if the cache was deleted.
func (c *Cache) begin() error {
	if c.run.lock != nil {
		if _, err := os.Stat(c.run.lock.Path()); err == nil {
			if _, err := os.Stat(c.path("")); err == nil {
				return nil
			}
		}
		_ = c.run.lock.Unlock()
		c.run.lock = nil
	}
	if err := c.makeFolders(); err != nil {
		return err
	}
	if c.run.name == "" {
		c.run.name = rand.Text()
	}
	// Eviction would take a lock file that is not yet locked for a dead process's.
	trimming := c.trimLock()
	if err := trimming.Lock(); err != nil {
		return c.explain(err)
	}
	lock := flock.New(c.runPath(c.run.name) + ".lock")
	if err := errors.Join(lock.Lock(), trimming.Unlock()); err != nil {
		return c.explain(err)
	}
	c.run.lock, c.run.pinned = lock, map[string][]string{}
	return nil
}

// Close releases the pinned files and brings the cache back within its size.
func (c *Cache) Close() {
	c.mu.Lock()
	ended := c.run
	c.run = run{}
	c.mu.Unlock()
	if ended.lock == nil {
		return
	}
	for _, names := range ended.pinned {
		for _, name := range names {
			if mark := c.path(name + usedSuffix); touch(mark) != nil {
				_ = os.WriteFile(mark, nil, 0o600)
			}
		}
	}
	if ended.private {
		c.removePrivate(ended.name)
	}
	_ = ended.lock.Unlock()
	_ = os.Remove(c.runPath(ended.name))
	_ = os.Remove(ended.lock.Path())
	if c.trimIsDue() {
		c.trim()
	}
}

func (c *Cache) removePrivate(run string) {
	files, _ := os.ReadDir(c.path(""))
	for _, file := range files {
		if strings.HasPrefix(file.Name(), run+".") {
			_ = os.Remove(c.path(file.Name()))
		}
	}
}

func (c *Cache) runPath(name string) string { return filepath.Join(c.dir, "runs", name) }

func (c *Cache) trimLock() *flock.Flock { return flock.New(filepath.Join(c.dir, "trim.lock")) }
