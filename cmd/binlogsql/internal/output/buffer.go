package output

import (
	"io"
	"sync"
	"time"
)

const (
	bufferSize = 64 << 10
	// bufferDelay is how long a row may wait for company: the few matches of a long
	// scan should appear as they are found.
	bufferDelay = 200 * time.Millisecond
)

// buffer gathers small writes. Unlike bufio.Writer it never splits one, so output
// that is cut short by an error still ends with a whole row.
type buffer struct {
	to io.Writer

	mutex   sync.Mutex
	held    []byte
	timer   *time.Timer
	written bool
	err     error
}

func newBuffer(to io.Writer) *buffer {
	b := &buffer{to: to}
	b.timer = time.AfterFunc(bufferDelay, func() { _ = b.Flush() }) // The next call reports the error.
	return b
}

func (b *buffer) Write(p []byte) (int, error) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if len(b.held)+len(p) > bufferSize {
		b.flush()
	}
	if len(p) > bufferSize {
		b.send(p)
		return len(p), b.err
	}
	if len(b.held) == 0 {
		b.timer.Reset(bufferDelay)
	}
	b.held = append(b.held, p...)
	return len(p), b.err
}

func (b *buffer) Flush() error {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	b.flush()
	return b.err
}

// Abandon drops what is held, and tells whether anything went out before.
func (b *buffer) Abandon() (written bool) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	b.held = nil
	return b.written
}

func (b *buffer) flush() {
	b.send(b.held)
	b.held = b.held[:0]
}

func (b *buffer) send(p []byte) {
	if b.err == nil && len(p) > 0 {
		b.written = true
		_, b.err = b.to.Write(p)
	}
}
