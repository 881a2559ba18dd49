// Package keystream is AES in counter mode, from any offset of a file. That keeps sizes and offsets as they are.
package keystream

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"encoding/binary"
)

// NewKey makes a key that exists only in memory.
func NewKey() cipher.Block {
	secret := make([]byte, 16)
	_, _ = rand.Read(secret)        // It never fails.
	key, _ := aes.NewCipher(secret) // It fails only for another size of key.
	return key
}

// At gives the stream from an offset on. The counter is the nonce, and then the offset over 16, big-endian.
func At(key cipher.Block, nonce [8]byte, offset int64) cipher.Stream {
	var counter, passed [aes.BlockSize]byte
	binary.BigEndian.PutUint64(counter[copy(counter[:], nonce[:]):], uint64(offset/aes.BlockSize))
	stream := cipher.NewCTR(key, counter[:])
	stream.XORKeyStream(passed[:], passed[:offset%aes.BlockSize])
	return stream
}
