package keyring

import (
	"context"
	"crypto/aes"
	"crypto/cipher"
	"crypto/sha512"

	"github.com/binlogsql/binlogsql/decoder/event"
	"github.com/binlogsql/binlogsql/internal/keystream"
	"github.com/binlogsql/binlogsql/internal/logfile"
)

// MySQL writes a header, and then the whole plain log as one stream of AES-256-CTR. Positions leave the header out.
//
//	fd 62 69 6e  version(1)  1 length(1) key_id  2 password(32)  3 iv(16)  zeros
//
// The password is encrypted with the keyring's key in AES-256-CBC. Its SHA-512 gives the stream's key(32) and
// the first half of the counter(8). The second half is the offset over 16.
const (
	mysqlHeaderSize = 512
	passwordSize    = 32
)

type mysqlLog struct {
	logfile.Log
	key   cipher.Block
	nonce [8]byte
}

func (k *Keyring) openMySQL(stored logfile.Log, head []byte) (logfile.Log, error) {
	const version, idTag, passwordTag, ivTag, idAt = 1, 1, 2, 3, 7
	// The server is still writing the header, or the file is cut short. Either way the log is empty.
	if len(head) < mysqlHeaderSize {
		return &mysqlLog{Log: stored}, nil
	}
	id, rest := string(head[idAt:][:head[idAt-1]]), head[idAt+int(head[idAt-1]):]
	if head[4] != version || head[5] != idTag || rest[0] != passwordTag || rest[1+passwordSize] != ivTag {
		return nil, keyError("the log's encryption header is damaged, or of a version that is not supported")
	}
	masterKey, err := k.key(id)
	if err != nil {
		return nil, err
	}
	master, err := aes.NewCipher(masterKey)
	if err != nil {
		return nil, k.wrongKey(id)
	}
	var password [passwordSize]byte
	cipher.NewCBCDecrypter(master, rest[2+passwordSize:][:aes.BlockSize]).CryptBlocks(password[:], rest[1:][:passwordSize])
	hash := sha512.Sum512(password[:])
	log := &mysqlLog{Log: stored, nonce: [8]byte(hash[32:])}
	log.key, _ = aes.NewCipher(hash[:32]) // It fails only for another size of key.
	magic := append([]byte(nil), head[mysqlHeaderSize:min(len(head), mysqlHeaderSize+len(event.Magic))]...)
	if log.decrypt(magic, 0); string(magic) != event.Magic[:len(magic)] {
		return nil, k.wrongKey(id)
	}
	return log, nil
}

func (l *mysqlLog) decrypt(bytes []byte, offset int64) {
	if len(bytes) > 0 { // An empty log has no key.
		keystream.At(l.key, l.nonce, offset).XORKeyStream(bytes, bytes)
	}
}

func (l *mysqlLog) Size(ctx context.Context) (int64, error) {
	size, err := l.Log.Size(ctx)
	return max(0, size-mysqlHeaderSize), err
}

func (l *mysqlLog) Start(ctx context.Context, n int) ([]byte, error) {
	start, err := l.Log.Start(ctx, mysqlHeaderSize+n)
	start = start[min(len(start), mysqlHeaderSize):]
	l.decrypt(start, 0)
	return start, err
}

func (l *mysqlLog) Open(ctx context.Context) (logfile.Reader, error) {
	stored, err := l.Log.Open(ctx)
	return mysqlReader{stored, l}, err
}

type mysqlReader struct {
	logfile.Reader
	log *mysqlLog
}

func (r mysqlReader) ReadAt(ctx context.Context, p []byte, offset int64) (int, error) {
	n, err := r.Reader.ReadAt(ctx, p, mysqlHeaderSize+offset)
	r.log.decrypt(p[:n], offset)
	return n, err
}

func (r mysqlReader) Traits() logfile.Traits {
	traits := r.Reader.Traits()
	traits.Secret = true
	return traits
}
