package attach

import (
	"bytes"
	"crypto/sha256"
	"encoding/gob"
	"fmt"

	"github.com/binlogsql/binlogsql/internal/cache"
)

// smallestRemembered is the size below which files are read faster than their entry in the cache.
const smallestRemembered = 256 << 10

// remember keeps in the cache what a pass over some files has found, for as long as they,
// the options and the program stay the same. That must be no value from the files.
func remember[T any](l *loader, files []*content, find func() (T, error)) (found T, err error) {
	versions, size := sha256.New(), int64(0)
	fmt.Fprintln(versions, cache.Program(), l.opts.format)
	for _, file := range files {
		identity := file.identity()
		if identity == "" {
			return find()
		}
		fmt.Fprintln(versions, identity)
		size += file.size
	}
	if l.Cache == nil || size < smallestRemembered {
		return find()
	}
	// The key leaves out the versions, so that a new entry replaces the old.
	key, version := fmt.Sprintf("attached %s?%s", files[0].path, l.query), versions.Sum(nil)
	stored, _ := l.Cache.Get(key)
	if stored, current := bytes.CutPrefix(stored, version); current && gob.NewDecoder(bytes.NewReader(stored)).Decode(&found) == nil {
		return found, nil
	}
	blob := bytes.NewBuffer(version)
	if found, err = find(); err == nil && gob.NewEncoder(blob).Encode(found) == nil {
		l.Cache.Put(key, blob.Bytes())
	}
	return found, err
}
