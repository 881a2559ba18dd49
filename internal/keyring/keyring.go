// Package keyring reads the logs that MySQL and MariaDB encrypt, with the keys from their own key files.
// It decrypts as bytes are read, and stores none.
package keyring

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"

	"github.com/binlogsql/binlogsql/decoder/event"
	"github.com/binlogsql/binlogsql/internal/logfile"
)

// Keyring is a key file. It is safe for concurrent use.
type Keyring struct {
	path string

	mu sync.Mutex
	// keys are by id. MariaDB's ids are numbers.
	keys map[string][]byte
	// spans has what is known of each of MariaDB's logs, by its path.
	spans map[string]*spanIndex
}

// Open reads a file of MySQL's component_keyring_file or keyring_file, or of MariaDB's file_key_management.
func Open(path string) (*Keyring, error) {
	k := &Keyring{path: path, spans: map[string]*spanIndex{}}
	if err := k.load(); err != nil {
		return nil, fmt.Errorf("--keyring %s: %w", path, err)
	}
	return k, nil
}

func (k *Keyring) load() error {
	const largestFile = 64 << 20
	file, err := os.Open(k.path)
	if err != nil {
		return err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, largestFile))
	if err != nil {
		return err
	}
	keys, err := parseKeys(text)
	if err == nil {
		k.keys = keys
	}
	return err
}

// key reads the file again for a key that it lacked, since the server may have rotated its master key.
func (k *Keyring) key(id string) ([]byte, error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if info, err := os.Stat(k.path); k.keys[id] == nil && err == nil && info.Mode().IsRegular() {
		_ = k.load() // Then the key is still missing.
	}
	if k.keys[id] == nil {
		return nil, keyError(fmt.Sprintf("the key is missing: the log is encrypted with the key %.200q, which %s does not have", id, k.path))
	}
	return k.keys[id], nil
}

// keyError is a key that is missing or wrong, or a header that names none.
type keyError string

func (e keyError) Error() string { return string(e) }

func (k *Keyring) wrongKey(id string) error {
	return keyError(fmt.Sprintf("the key is wrong: %.200q in %s does not decrypt the log, so that file is another server's, or the log is damaged", id, k.path))
}

// Decrypt gives the plain bytes of a log that may be encrypted.
func (k *Keyring) Decrypt(stored logfile.Log) logfile.Log {
	return &maybeEncrypted{Log: stored, keys: k}
}

// maybeEncrypted looks at the start of a log when it is first read.
type maybeEncrypted struct {
	logfile.Log
	keys *Keyring

	mu    sync.Mutex
	plain logfile.Log
}

// headSize takes in MySQL's header, or MariaDB's first three events.
const headSize = 4 << 10

func (m *maybeEncrypted) resolve(ctx context.Context) (logfile.Log, error) {
	m.mu.Lock()
	plain := m.plain
	m.mu.Unlock()
	if plain != nil {
		return plain, nil
	}
	head, err := m.Log.Start(ctx, headSize)
	if err != nil {
		return nil, err
	}
	if bytes.HasPrefix(head, []byte(event.EncryptedMagic)) {
		plain, err = m.keys.openMySQL(m.Log, head)
	} else {
		plain, err = m.keys.openMariaDB(m.Log, head)
	}
	if err != nil {
		return nil, err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.plain = plain
	return plain, nil
}

func (m *maybeEncrypted) Size(ctx context.Context) (int64, error) {
	plain, err := m.resolve(ctx)
	if err != nil {
		return 0, err
	}
	return plain.Size(ctx)
}

// Start gives a log that has no key as it is stored, so that only the queries that need it fail.
func (m *maybeEncrypted) Start(ctx context.Context, n int) ([]byte, error) {
	plain, err := m.resolve(ctx)
	if _, lacksKey := errors.AsType[keyError](err); lacksKey {
		return m.Log.Start(ctx, n)
	} else if err != nil {
		return nil, err
	}
	return plain.Start(ctx, n)
}

func (m *maybeEncrypted) Open(ctx context.Context) (logfile.Reader, error) {
	plain, err := m.resolve(ctx)
	if err != nil {
		return nil, err
	}
	return plain.Open(ctx)
}
