package remote

import (
	"errors"
	"os"

	"github.com/binlogsql/binlogsql/internal/cache"
)

// errEncrypted means that a log turned out to be one that must not be copied plain.
var errEncrypted = errors.New("the server encrypts the log")

// store is where one server's copies, manifest and definitions are kept: in the shared
// cache or, for a server that encrypts its logs, in sealed files and in memory.
type store struct {
	cache *cache.Cache
	// seal and blobs are nil until the server is known to encrypt.
	seal  *cache.Seal
	blobs map[string][]byte
}

// get returns nil for a blob that is not there.
func (s *store) get(key string) []byte {
	if s.seal != nil {
		return s.blobs[key]
	}
	blob, _ := s.cache.Get(key)
	return blob
}

func (s *store) put(key string, blob []byte) {
	if s.seal != nil {
		s.blobs[key] = blob
		return
	}
	s.cache.Put(key, blob)
}

func (s *store) path(key string) string {
	if s.seal != nil {
		return s.cache.PrivatePath(key)
	}
	return s.cache.Path(key)
}

func (s *store) pin(holder string, keys []string) error {
	if s.seal != nil {
		keys = nil // Private files are never evicted.
	}
	return s.cache.Pin(holder, keys)
}

// remove returns the keys of the files that have to stay for now.
func (s *store) remove(keys []string) []string {
	if s.seal == nil {
		return s.cache.Remove(keys)
	}
	for _, key := range keys {
		_ = os.Remove(s.path(key)) // Closing the cache removes what is left.
	}
	return nil
}
