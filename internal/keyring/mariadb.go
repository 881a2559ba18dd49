package keyring

import (
	"bytes"
	"context"
	"crypto/aes"
	"crypto/cipher"
	"crypto/subtle"
	"hash/crc32"
	"slices"

	"github.com/binlogsql/binlogsql/decoder/event"
	"github.com/binlogsql/binlogsql/internal/logfile"
)

// MariaDB's second event is plain, and says that all later ones are encrypted with key 1:
//
//	header scheme(1) key_version(4) nonce(12) [crc32(4)]
//
// Each is encrypted alone, from its fifth byte on, with the nonce and its offset(4) as the IV. Its length stays
// plain where the header has it, and the four encrypted bytes from there lie at the start. The mode is a setting of
// the server's that the log does not state: CTR, or CBC with a last partial block XORed with the IV's encryption.
const (
	mariaDBKeyID = "1"
	nonceAt      = event.HeaderSize + 5
	nonceSize    = 12
	// headerBlocks is how much of an event decides its header.
	headerBlocks = 4 + aes.BlockSize
)

type mariaDBLog struct {
	logfile.Log
	// opening is the log up to its first encrypted event, as a server sends it.
	opening []byte
	key     cipher.Block
	nonce   [nonceSize]byte
	usesCTR bool
	spans   *spanIndex
}

// openMariaDB gives any log that MariaDB has not encrypted as it is.
func (k *Keyring) openMariaDB(stored logfile.Log, head []byte) (logfile.Log, error) {
	at, end, checksummed := findStartOfEncryption(head)
	if end == 0 {
		return stored, nil
	}
	key, err := k.key(mariaDBKeyID)
	if err != nil {
		return nil, err
	}
	log := &mariaDBLog{Log: stored, opening: slices.Clone(head[:end]), nonce: [nonceSize]byte(head[at+nonceAt:])}
	log.key, _ = aes.NewCipher(key) // The key file has only keys of AES's sizes.
	if first := head[end:]; len(first) >= headerBlocks && !log.findMode(first, end) {
		return nil, k.wrongKey(mariaDBKeyID)
	}
	// Readers pass over the event once it is marked so.
	marked := log.opening[at:]
	if marked[event.FlagsAt] |= event.FlagIgnorable; checksummed {
		le.PutUint32(marked[len(marked)-crc32.Size:], crc32.ChecksumIEEE(marked[:len(marked)-crc32.Size]))
	}
	log.spans = k.spansOf(stored.Info(), log.nonce, end)
	return log, nil
}

// findStartOfEncryption gives the event's place, or zeros.
func findStartOfEncryption(head []byte) (start, end int64, checksummed bool) {
	file, size := bytes.NewReader(head), int64(len(head))
	described, err := event.ReadHead(file, size)
	if err != nil {
		return 0, 0, false
	}
	var r event.Reader
	r.Reset(file, event.FirstOffset, size, described.Format)
	for range 2 {
		if !r.Next() {
			return 0, 0, false
		}
	}
	if r.Type != event.StartEncryption || r.Ignorable() || event.HeaderSize+len(r.Body) < nonceAt+nonceSize {
		return 0, 0, false
	}
	return r.Offset, r.End, described.Checksum
}

// findMode takes the one in which the first encrypted event tells where it ends.
func (l *mariaDBLog) findMode(first []byte, offset int64) bool {
	length := int64(le.Uint32(first[event.SizeAt:]))
	for _, l.usesCTR = range []bool{false, true} {
		header := slices.Clone(first[:headerBlocks])
		if l.decryptEvent(header, offset); le.Uint32(header[event.LogPosAt:]) == uint32(offset+length) {
			return true
		}
	}
	return false
}

// decryptEvent works in place, on an event or on at least its headerBlocks.
func (l *mariaDBLog) decryptEvent(e []byte, offset int64) {
	var iv [aes.BlockSize]byte
	le.PutUint32(iv[copy(iv[:], l.nonce[:]):], uint32(offset))
	length, body := le.Uint32(e[event.SizeAt:]), e[4:]
	copy(e[event.SizeAt:], e[:4])
	if l.usesCTR {
		cipher.NewCTR(l.key, iv[:]).XORKeyStream(body, body)
	} else {
		whole := len(body) - len(body)%aes.BlockSize
		cipher.NewCBCDecrypter(l.key, iv[:]).CryptBlocks(body[:whole], body[:whole])
		l.key.Encrypt(iv[:], iv[:])
		subtle.XORBytes(body[whole:], body[whole:], iv[:])
	}
	copy(e[:4], e[event.SizeAt:])
	le.PutUint32(e[event.SizeAt:], length)
}

// decryptEvents works in place, on stored bytes that begin with an event and may end inside one.
func (l *mariaDBLog) decryptEvents(stored []byte, offset int64) {
	for len(stored) >= event.HeaderSize {
		length := int64(le.Uint32(stored[event.SizeAt:]))
		if length < event.HeaderSize {
			return // The decoder names the damage.
		}
		part := stored[:min(length, int64(len(stored)))]
		if l.decryptEvent(part, offset); int64(len(part)) < min(length, headerBlocks) {
			// Too little is here to decrypt. With its true end in it, the header reads as one that is cut short.
			le.PutUint32(part[event.LogPosAt:], uint32(offset+length))
		}
		stored, offset = stored[len(part):], offset+length
	}
}

func (l *mariaDBLog) Start(ctx context.Context, n int) ([]byte, error) {
	// With one block more, those that are asked for are all whole.
	start, err := l.Log.Start(ctx, n+aes.BlockSize)
	if opening := copy(start, l.opening); opening < len(start) {
		l.decryptEvents(start[opening:], int64(opening))
	}
	return start[:min(n, len(start))], err
}

func (l *mariaDBLog) Open(ctx context.Context) (logfile.Reader, error) {
	size, err := l.Size(ctx)
	if err != nil {
		return nil, err
	}
	stored, err := l.Log.Open(ctx)
	return &spanReader{Reader: stored, log: l, size: size}, err
}
