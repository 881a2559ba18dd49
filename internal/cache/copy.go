package cache

import (
	"context"
	"errors"
	"io"
	"math"
	"os"

	"github.com/binlogsql/binlogsql/internal/logfile"
)

// Origin gives the bytes of a log in order: it inflates an archive, or fetches from a server or a bucket.
type Origin interface {
	// Stream gives the bytes from an offset to the end, until ctx ends. It never gives those of another log.
	Stream(ctx context.Context, from int64) (io.ReadCloser, error)
	// Nearest is the last offset, up to the given one, that Stream reaches without passing over bytes.
	Nearest(offset int64) int64
	// Traits may turn Secret on, but before any secret byte has been given. Secret bytes are sealed in the cache.
	Traits() logfile.Traits
}

// Copy is a logfile.Reader over an Origin, whose bytes it keeps in blocks. What has been evicted it fetches again.
type Copy struct {
	cache  *Cache
	key    string
	size   int64
	origin Origin
}

// UnknownSize is the size of a Copy of which only the Start is wanted.
const UnknownSize = math.MaxInt64

// Copy reads the first size bytes of an origin. The key must stay the same while the log grows, and differ once any byte does.
func (c *Cache) Copy(key string, size int64, origin Origin) *Copy { return &Copy{c, key, size, origin} }

// Fill copies all of an origin, to learn its size.
func (c *Cache) Fill(ctx context.Context, key string, origin Origin) (size int64, err error) {
	s := &stream{of: c.Copy(key, UnknownSize, origin)}
	defer s.close()
	for err == nil {
		err = s.advance(ctx, true)
	}
	if errors.Is(err, errEndsEarly) {
		err = nil
	}
	return s.position, err
}

// Remove deletes what is stored of a copy, unless that is sealed.
func (c *Cache) Remove(key string, size int64) {
	c.Delete(startKey(key))
	for offset := int64(0); offset < size; offset += c.blockSize() {
		_ = os.Remove(c.path(c.blockAt(key, offset, false).name))
	}
}

// Holds tells whether a copy of some size fits well, so that reading it back and forth does not fetch it again.
func (c *Cache) Holds(size int64) bool { return size <= c.limit/4 }

// Start is that of logfile.Log. The start is kept as a blob, so that placing a thousand logs fetches no block of any.
func (c *Copy) Start(ctx context.Context, n int) ([]byte, error) {
	n = int(min(int64(n), c.size))
	key := startKey(c.key)
	if start, _ := c.cache.Get(key); len(start) >= n {
		return start[:n], nil
	}
	start := make([]byte, n)
	if got, _ := c.blockAt(0).read(start, 0); got == n {
		return start, nil
	}
	from, err := c.origin.Stream(ctx, 0)
	if err != nil {
		return nil, err
	}
	defer from.Close()
	got, err := readBlock(from, start)
	if err == nil && !c.Traits().Secret {
		c.cache.Put(key, start)
	}
	if errors.Is(err, errEndsEarly) && c.size == UnknownSize {
		err = nil
	}
	return start[:got], err
}

func startKey(key string) string { return "start of " + key }

func (c *Copy) blockAt(offset int64) block { return c.cache.blockAt(c.key, offset, c.Traits().Secret) }

// ReadAt is that of logfile.Reader.
func (c *Copy) ReadAt(ctx context.Context, p []byte, offset int64) (n int, _ error) {
	for n < len(p) {
		at := offset + int64(n)
		if at >= c.size {
			return n, io.EOF
		}
		b := c.blockAt(at)
		part := p[n:min(int64(len(p)), min(c.size, b.start+c.cache.blockSize())-offset)]
		got, missingFrom := b.read(part, at)
		if got == 0 {
			var err error
			if got, err = c.fetch(ctx, part, at, missingFrom); err != nil {
				return n, err
			}
		}
		n += got
	}
	return n, nil
}

// fetch takes a stream through the block with an offset, which the cache lacks from an earlier offset on. It gives
// no bytes if it has waited for another reader, who may have stored them.
func (c *Copy) fetch(ctx context.Context, p []byte, offset, missingFrom int64) (n int, err error) {
	size := c.cache.blockSize()
	nearestBlock := (c.origin.Nearest(missingFrom) + size - 1) / size * size
	s, err := c.cache.streams.take(ctx, c, offset, missingFrom, min(nearestBlock, missingFrom))
	if s == nil {
		return 0, err
	}
	defer func() { c.cache.streams.putBack(s, err == nil && s.from != nil) }()
	// Another stream may have passed the block just now.
	if n, _ := c.blockAt(offset).read(p, offset); n > 0 {
		return n, nil
	}
	for s.position <= offset {
		// The blocks just before are kept too, for a reader that is going backwards.
		if err := s.advance(ctx, c.cache.Holds(offset-s.position)); err != nil {
			return 0, err
		}
	}
	return copy(p, s.latest[offset-s.latestStart():]), nil
}

// Traits is that of logfile.Reader.
func (c *Copy) Traits() logfile.Traits { return c.origin.Traits() }

// Close leaves the copy's streams open for a moment, for the next reader.
func (c *Copy) Close() error { return nil }
