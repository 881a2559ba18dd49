package wire

import (
	"bytes"
	"errors"
	"net"
	"os"
	"time"
)

const (
	// idleTimeout and writeTimeout are MySQL's wait_timeout and net_write_timeout.
	idleTimeout  = 8 * time.Hour
	writeTimeout = time.Minute
	// stallTime is how long a client may take nothing of a result before it counts as stalled.
	stallTime = 2 * time.Second
	// stallCheck is how often a write that makes no progress looks whether its query was stopped.
	stallCheck = 25 * time.Millisecond
	// maxEarly is how much watch reads of what a client sends during a query. Past that, a hang-up goes unnoticed.
	maxEarly = 64 << 10
)

// socket is a client's connection, below TLS. It can notice the client leaving
// while a query runs and nobody reads.
type socket struct {
	net.Conn
	early []byte // what watch read, for Read to hand over
	// sent and received are called with the bytes of each write and read, for the login to learn what go-mysql keeps to itself.
	sent, received func([]byte)

	// stopped is set while a query's rows are written. Once it is closed, Write keeps
	// bytes in unsent, so that the query can end whether or not the client reads.
	stopped <-chan struct{}
	unsent  []byte
	// stalled is called again and again while stopped is set and the client is stalled.
	stalled func()
}

func (s *socket) Read(p []byte) (int, error) {
	if len(s.early) == 0 {
		n, err := s.Conn.Read(p)
		s.received(p[:n])
		return n, err
	}
	n := copy(p, s.early)
	s.early = s.early[n:]
	return n, nil
}

// watch calls gone if the client hangs up before stop is called. It reads on past
// any bytes, since a client may say goodbye first, in MySQL's words or in TLS's.
func (s *socket) watch(gone func()) (stop func()) {
	done := make(chan struct{})
	_ = s.SetReadDeadline(time.Time{})
	go func() {
		defer close(done)
		var buffer [512]byte
		for len(s.early) < maxEarly {
			n, err := s.Conn.Read(buffer[:])
			s.early = append(s.early, buffer[:n]...)
			if err != nil {
				if !errors.Is(err, os.ErrDeadlineExceeded) {
					gone()
				}
				return
			}
		}
	}()
	return func() {
		_ = s.SetReadDeadline(time.Unix(1, 0))
		<-done
	}
}

// Write gives up on a client that takes nothing for writeTimeout.
func (s *socket) Write(p []byte) (int, error) {
	s.sent(p)
	rest := p
	if s.unsent != nil {
		rest, s.unsent = append(s.unsent, p...), nil
		if s.isStopped() {
			s.unsent = rest
			return len(p), nil
		}
	}
	for progress := time.Now(); len(rest) > 0; {
		if s.isStopped() {
			s.unsent = bytes.Clone(rest)
			break
		}
		_ = s.SetWriteDeadline(time.Now().Add(stallCheck))
		n, err := s.Conn.Write(rest)
		if rest = rest[n:]; n > 0 {
			progress = time.Now()
		} else if s.stopped != nil && time.Since(progress) > stallTime {
			s.stalled()
		}
		if err != nil && (!errors.Is(err, os.ErrDeadlineExceeded) || time.Since(progress) > writeTimeout) {
			// Half a packet may have gone out; nothing can follow it.
			s.Close()
			return 0, err
		}
	}
	return len(p), nil
}

func (s *socket) isStopped() bool {
	select {
	case <-s.stopped:
		return true
	default:
		return false
	}
}
