// Package cache is binlogsql's private folder of things that can be made again: summaries, and the bytes
// of logs that are slow to get at. Several processes may share it. Any file in it may be removed at any
// time, which is how it keeps to its size while a larger log is being read.
//
//	v1/entries/HASH          a blob; HASH is that of its key
//	v1/entries/HASH.NUMBER   a block of a Copy
//	v1/entries/RUN-*         a sealed block of one process, or a blob that it is writing
//	v1/trim.lock             held while entries are evicted
package cache

import (
	"crypto/rand"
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
)

const (
	dirVariable  = "BINLOGSQL_CACHE_DIR"
	sizeVariable = "BINLOGSQL_CACHE_SIZE"
	defaultLimit = 10 << 30
)

// Cache is safe for concurrent use.
type Cache struct {
	dir      string
	unusable error // Why there is no dir.
	limit    int64
	written  atomic.Int64 // Bytes added since the last trim.
	seal     seal
	streams  streamPool
	trimming sync.Mutex
}

// New names a cache, which is created when first written. An empty dir means
// BINLOGSQL_CACHE_DIR, or else binlogsql under os.UserCacheDir. The only error
// is a malformed BINLOGSQL_CACHE_SIZE.
func New(dir string) (*Cache, error) {
	c := &Cache{limit: defaultLimit, seal: seal{run: rand.Text()}}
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

// Program identifies this build. Another may store other fields in a blob, or mean them otherwise.
var Program = sync.OnceValue(func() string {
	executable, _ := os.Executable()
	info, err := os.Stat(executable)
	if err != nil {
		return time.Now().String()
	}
	return fmt.Sprintln(info.Size(), info.ModTime().UnixNano())
})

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
	touch(path)
	return data[:end], true
}

// Put stores a blob, atomically. A cache that cannot be written just stays
// empty: whatever it would hold can be made again.
func (c *Cache) Put(key string, blob []byte) {
	f, err := c.create(c.seal.run + "-" + rand.Text())
	if err != nil {
		return
	}
	_, blobErr := f.Write(blob)
	_, sumErr := f.Write(binary.LittleEndian.AppendUint32(nil, checksum(blob)))
	if errors.Join(blobErr, sumErr, f.Close()) != nil || os.Rename(f.Name(), c.path(entryName(key))) != nil {
		_ = os.Remove(f.Name())
		return
	}
	c.grew(int64(len(blob)))
}

// Delete removes the blob stored under key, if it can.
func (c *Cache) Delete(key string) { _ = os.Remove(c.path(entryName(key))) }

// EndStreams closes the streams that are waiting for their next reader.
func (c *Cache) EndStreams() { c.streams.close() }

// Close also removes the sealed blocks, and brings the cache back within its size.
func (c *Cache) Close() {
	c.EndStreams()
	if c.seal.used.Load() {
		sealed, _ := os.ReadDir(c.path(""))
		for _, file := range sealed {
			if strings.HasPrefix(file.Name(), c.seal.run) {
				_ = os.Remove(c.path(file.Name()))
			}
		}
	}
	if c.trimIsDue() {
		c.trim()
	}
}

// checksum is inverted, so that a file of zeros, which a power cut can leave, does not pass.
func checksum(blob []byte) uint32 { return ^crc32.ChecksumIEEE(blob) }

// create opens an entry for writing. It makes the folder if that is not there, or no longer.
func (c *Cache) create(name string) (*os.File, error) {
	if c.unusable != nil {
		return nil, c.unusable
	}
	open := func() (*os.File, error) { return os.OpenFile(c.path(name), os.O_WRONLY|os.O_CREATE, 0o600) }
	if f, err := open(); !errors.Is(err, fs.ErrNotExist) {
		return f, err
	}
	if err := os.MkdirAll(c.path(""), 0o700); err != nil {
		return nil, err
	}
	return open()
}

func (c *Cache) path(name string) string { return filepath.Join(c.dir, "entries", name) }

func entryName(key string) string {
	sum := sha256.Sum256([]byte(key))
	return hex.EncodeToString(sum[:16])
}

// touch marks an entry as used. One that is gone needs no mark.
func touch(path string) {
	now := time.Now()
	_ = os.Chtimes(path, now, now)
}
