package cache

import (
	"crypto/cipher"
	"crypto/sha256"
	"errors"
	"fmt"
	"math/bits"
	"os"
	"sync"
	"sync/atomic"

	"github.com/binlogsql/binlogsql/internal/keystream"
)

// blockSize is a power of two, and small enough that a cache holds many blocks.
func (c *Cache) blockSize() int64 {
	const smallest, largest, fewestBlocks = 4 << 10, 1 << 20, 64
	return 1 << (bits.Len64(uint64(min(max(c.limit/fewestBlocks, smallest), largest))) - 1)
}

// block is a file with a part of a copy. It is only ever appended to, and every process would append the same
// bytes, so it takes no lock. A file that is shorter than a block holds the start of it.
type block struct {
	cache  *Cache
	name   string
	sealed bool
	// start is its offset in the copy.
	start int64
}

// blockAt returns the block of a copy that holds an offset.
func (c *Cache) blockAt(key string, offset int64, sealed bool) block {
	size := c.blockSize()
	name := fmt.Sprint(entryName(fmt.Sprint(size, " ", key)), ".", offset/size)
	if sealed {
		name = c.seal.run + "-" + name
	}
	return block{c, name, sealed, offset - offset%size}
}

// read fills p from an offset of the copy, as far as the file goes. If that is not at all, end is the offset at which the file stops.
func (b block) read(p []byte, offset int64) (n int, end int64) {
	if b.cache.unusable != nil {
		return 0, b.start
	}
	path := b.cache.path(b.name)
	f, err := os.Open(path)
	if err != nil {
		return 0, b.start
	}
	defer f.Close()
	if n, _ = f.ReadAt(p, offset-b.start); n == 0 {
		if info, err := f.Stat(); err == nil {
			return 0, min(offset, b.start+info.Size())
		}
		return 0, b.start
	}
	if b.sealed {
		b.cache.seal.apply(p[:n], p[:n], b.name, offset-b.start)
	}
	if offset == b.start {
		touch(path)
	}
	return n, 0
}

// write stores the copy's bytes from an offset on. It does nothing if the bytes before them have been evicted.
func (b block) write(bytes []byte, offset int64) error {
	f, err := b.cache.create(b.name)
	if err != nil {
		return explainWriting(err)
	}
	info, err := f.Stat()
	at, added := offset-b.start, int64(0)
	if err == nil && at <= info.Size() && info.Size() < at+int64(len(bytes)) {
		if b.sealed {
			plain := bytes
			bytes = make([]byte, len(plain))
			b.cache.seal.apply(bytes, plain, b.name, at)
		}
		_, err = f.WriteAt(bytes, at)
		added = int64(len(bytes))
	}
	if err = errors.Join(err, f.Close()); err != nil {
		return explainWriting(err)
	}
	b.cache.grew(added)
	return nil
}

// explainWriting does not wrap its cause, since a file that is missing from the cache is no purged log.
func explainWriting(cause error) error {
	return fmt.Errorf("the cache cannot be written: %s; set %s to a folder with room, or lower %s", cause.Error(), dirVariable, sizeVariable)
}

// seal encrypts blocks under a key that is only in this process's memory, so that nobody can read them
// once it has ended, however it ends.
type seal struct {
	// run starts the names of the process's own entries.
	run  string
	used atomic.Bool
	once sync.Once
	key  cipher.Block
}

// apply encrypts or decrypts the bytes at an offset in a file. A hash of the file's name is the nonce.
func (s *seal) apply(dst, src []byte, name string, offset int64) {
	s.once.Do(func() {
		s.key = keystream.NewKey()
		s.used.Store(true)
	})
	hash := sha256.Sum256([]byte(name))
	keystream.At(s.key, [8]byte(hash[:]), offset).XORKeyStream(dst, src)
}
