// Package spill keeps rows in memory while the budget has room, and in private files when it has not.
package spill

import (
	"crypto/cipher"
	"fmt"
	"os"
	"sync"

	"github.com/binlogsql/binlogsql/internal/keystream"
)

// File is a temporary file that has no name, so that nothing is left of it even after a kill. Its bytes
// are encrypted with a key that is only in memory, since the disk keeps them after that. It is safe
// for concurrent use.
type File struct {
	file *os.File
	key  cipher.Block
}

// Create makes an empty file in the folder for temporary files.
func Create() (*File, error) {
	file, err := createNameless()
	if err != nil {
		return nil, explained(err)
	}
	return &File{file, keystream.NewKey()}, nil
}

const writeSize = 256 << 10

var writeBuffers = sync.Pool{New: func() any { return new([writeSize]byte) }}

// Write stores bytes at an offset.
func (f *File) Write(bytes []byte, offset int64) error {
	buffer := writeBuffers.Get().(*[writeSize]byte)
	defer writeBuffers.Put(buffer)
	for stream := f.streamAt(offset); len(bytes) > 0; {
		n := min(len(bytes), writeSize)
		stream.XORKeyStream(buffer[:n], bytes[:n])
		if _, err := f.file.WriteAt(buffer[:n], offset); err != nil {
			return explained(err)
		}
		bytes, offset = bytes[n:], offset+int64(n)
	}
	return nil
}

// Read fills bytes with what was written at an offset.
func (f *File) Read(bytes []byte, offset int64) error {
	if _, err := f.file.ReadAt(bytes, offset); err != nil {
		return explained(err)
	}
	f.streamAt(offset).XORKeyStream(bytes, bytes)
	return nil
}

// streamAt needs no nonce, since each file has a key of its own.
func (f *File) streamAt(offset int64) cipher.Stream { return keystream.At(f.key, [8]byte{}, offset) }

// Close removes the file.
func (f *File) Close() {
	_ = f.file.Close() // Its contents are no longer wanted.
}

func explained(err error) error {
	return fmt.Errorf("what does not fit in memory needs temporary files: %w: point TMPDIR at a folder with room, or raise --max-memory", err)
}
