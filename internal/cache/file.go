package cache

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"crypto/sha256"
	"encoding/binary"
	"io/fs"
	"os"
)

// Seal encrypts files under a key that exists only in this process's memory, so that
// nobody can read them once it has ended, however it ends. A nil Seal leaves files plain.
type Seal struct{ block cipher.Block }

// NewSeal makes a new key.
func NewSeal() *Seal {
	key := make([]byte, 32)
	_, _ = rand.Read(key)          // It never fails.
	block, _ := aes.NewCipher(key) // It fails only for another size of key.
	return &Seal{block}
}

// File is a file that may be sealed. That is AES in counter mode, which keeps sizes and
// offsets as they are. The counter is a hash of the path(8), then the block's number(8).
type File struct {
	file  *os.File
	seal  *Seal
	nonce [8]byte
}

// OpenFile takes the flags of os.OpenFile. A file that it creates is private.
func (s *Seal) OpenFile(path string, flags int) (*File, error) {
	file, err := os.OpenFile(path, flags, 0o600)
	if err != nil {
		return nil, err
	}
	sum := sha256.Sum256([]byte(path))
	return &File{file, s, [8]byte(sum[:])}, nil
}

func (f *File) ReadAt(p []byte, offset int64) (int, error) {
	n, err := f.file.ReadAt(p, offset)
	if f.seal != nil {
		f.keyStream(offset).XORKeyStream(p[:n], p[:n])
	}
	return n, err
}

func (f *File) WriteAt(p []byte, offset int64) (int, error) {
	if f.seal == nil {
		return f.file.WriteAt(p, offset)
	}
	sealed := make([]byte, len(p))
	f.keyStream(offset).XORKeyStream(sealed, p)
	return f.file.WriteAt(sealed, offset)
}

func (f *File) keyStream(offset int64) cipher.Stream {
	var counter, passed [aes.BlockSize]byte
	copy(counter[:], f.nonce[:])
	binary.BigEndian.PutUint64(counter[len(f.nonce):], uint64(offset/aes.BlockSize))
	stream := cipher.NewCTR(f.seal.block, counter[:])
	stream.XORKeyStream(passed[:], passed[:offset&(aes.BlockSize-1)])
	return stream
}

func (f *File) Truncate(size int64) error  { return f.file.Truncate(size) }
func (f *File) Stat() (fs.FileInfo, error) { return f.file.Stat() }
func (f *File) Close() error               { return f.file.Close() }
