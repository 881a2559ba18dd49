// Package cache is binlogsql's private folder of things that can be made again:
// summaries, inflated archives and copies of a server's logs. Several processes
// may share it, and it may be deleted at any time.
//
//	v1/entries/HASH      a blob or a file; its name is the hash of its key
//	v1/entries/RUN.*     scratch and sealed files of a running process
//	v1/runs/RUN          the entries that a running process is using, one a line
//	v1/runs/RUN.lock     locked for as long as that process lives
//	v1/locks/XX          see Lock
//	v1/trim.lock         held while entries are evicted
package cache

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gofrs/flock"
)

const (
	dirVariable  = "BINLOGSQL_CACHE_DIR"
	sizeVariable = "BINLOGSQL_CACHE_SIZE"
	defaultLimit = 10 << 30
	lockPoll     = 5 * time.Millisecond
)

// Cache is safe for concurrent use.
type Cache struct {
	dir      string
	unusable error // Why there is no dir.
	limit    int64
	written  atomic.Int64 // Bytes added since the last trim.
	overfull atomic.Bool  // Files in use kept the last trim from reaching the limit.

	mu  sync.Mutex
	run run
}

// New names a cache, which is created when first written. An empty dir means
// BINLOGSQL_CACHE_DIR, or else binlogsql under os.UserCacheDir. The only error
// is a malformed BINLOGSQL_CACHE_SIZE.
func New(dir string) (*Cache, error) {
	c := &Cache{limit: defaultLimit}
	if text := os.Getenv(sizeVariable); text != "" {
		var ok bool
		if c.limit, ok = ParseSize(text); !ok {
			return nil, fmt.Errorf("%s=%q is not a size such as 500M or 50G", sizeVariable, text)
		}
	}
	if dir == "" {
		dir = os.Getenv(dirVariable)
	}
	if dir == "" {
		dir, c.unusable = os.UserCacheDir()
		dir = filepath.Join(dir, "binlogsql")
	}
	// A folder of our own, so that eviction never meets the user's files.
	c.dir = filepath.Join(dir, "v1")
	if c.unusable == nil {
		// This fails on a folder that another user has put in a shared place.
		if err := os.Chmod(c.dir, 0o700); !errors.Is(err, fs.ErrNotExist) {
			c.unusable = err
		}
	}
	return c, nil
}

// ParseSize reads a positive number of bytes, with K, M, G or T for powers of 1024.
func ParseSize(text string) (int64, bool) {
	digits := strings.TrimSuffix(strings.TrimSuffix(strings.ToUpper(text), "B"), "I")
	shift := 0
	if i := strings.IndexAny(digits, "KMGT"); i >= 0 && i == len(digits)-1 {
		digits, shift = digits[:i], 10*(1+strings.IndexByte("KMGT", digits[i]))
	}
	n, err := strconv.ParseInt(digits, 10, 64-shift)
	return n << shift, err == nil && n > 0
}

// Get returns the blob stored under key, unless it is missing or damaged.
func (c *Cache) Get(key string) ([]byte, bool) {
	if c.unusable != nil {
		return nil, false
	}
	path := c.path(entryName(key))
	data, err := os.ReadFile(path)
	end := len(data) - crc32.Size
	if err != nil || end < 0 || checksum(data[:end]) != binary.LittleEndian.Uint32(data[end:]) {
		return nil, false
	}
	_ = touch(path)
	return data[:end], true
}

// Put stores a blob, atomically. A cache that cannot be written just stays
// empty: whatever it would hold can be made again.
func (c *Cache) Put(key string, blob []byte) {
	f, err := c.Scratch()
	if err != nil {
		return
	}
	_, blobErr := f.Write(blob)
	_, sumErr := f.Write(binary.LittleEndian.AppendUint32(nil, checksum(blob)))
	if errors.Join(blobErr, sumErr, f.Close()) != nil || os.Rename(f.Name(), c.path(entryName(key))) != nil {
		_ = os.Remove(f.Name())
		return
	}
	c.Grew(int64(len(blob)))
}

// SummaryKey is the key of the blob that summarises the file at a path.
func SummaryKey(path string) string {
	path, _ = filepath.Abs(path) // It fails only where no relative path opens.
	return "summaries " + path
}

// checksum is inverted, so that a file of zeros, which a power cut can leave, does not pass.
func checksum(blob []byte) uint32 { return ^crc32.ChecksumIEEE(blob) }

// CheckSize refuses a single file that is larger than the whole cache.
func (c *Cache) CheckSize(size int64) error {
	if size > c.limit {
		return fmt.Errorf("it is larger than the cache (%d bytes): raise %s", c.limit, sizeVariable)
	}
	return nil
}

// Lock excludes other goroutines and processes that lock the same key. Keys
// share 256 lock files, so a caller must not hold two locks.
func (c *Cache) Lock(ctx context.Context, key string) (unlock func(), err error) {
	if err := c.makeFolders(); err != nil {
		return nil, err
	}
	lock := flock.New(filepath.Join(c.dir, "locks", entryName(key)[:2]))
	if _, err := lock.TryLockContext(ctx, lockPoll); err != nil {
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		return nil, c.explain(err)
	}
	return func() { _ = lock.Unlock() }, nil
}

func (c *Cache) makeFolders() error {
	if c.unusable != nil {
		return c.explain(c.unusable)
	}
	for _, name := range []string{"entries", "runs", "locks"} {
		if err := os.MkdirAll(filepath.Join(c.dir, name), 0o700); err != nil {
			return c.explain(err)
		}
	}
	return nil
}

func (c *Cache) explain(err error) error {
	return fmt.Errorf("the cache cannot be used: %w; set %s to a folder that you can write", err, dirVariable)
}

func (c *Cache) path(name string) string { return filepath.Join(c.dir, "entries", name) }

func entryName(key string) string {
	sum := sha256.Sum256([]byte(key))
	return hex.EncodeToString(sum[:16])
}

func touch(path string) error {
	now := time.Now()
	return os.Chtimes(path, now, now)
}
