package wire

import (
	"errors"
	"net"
	"os"
	"time"
)

const (
	// idleTimeout and writeTimeout are MySQL's wait_timeout and net_write_timeout.
	idleTimeout  = 8 * time.Hour
	writeTimeout = time.Minute
	// maxEarly is how much a client may send during a query and still be watched.
	maxEarly = 64 << 10
)

// socket is a client's connection, below TLS. It can notice the client leaving
// while a query runs and nobody reads.
type socket struct {
	net.Conn
	early []byte // what watch read, for Read to hand over
}

func (s *socket) Read(p []byte) (int, error) {
	if len(s.early) == 0 {
		return s.Conn.Read(p)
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
func (s *socket) Write(p []byte) (written int, err error) {
	for len(p) > 0 && err == nil {
		_ = s.SetWriteDeadline(time.Now().Add(writeTimeout))
		var n int
		n, err = s.Conn.Write(p)
		written, p = written+n, p[n:]
		if n > 0 && errors.Is(err, os.ErrDeadlineExceeded) {
			err = nil
		}
	}
	if err != nil {
		// Half a packet may have gone out; nothing can follow it.
		s.Close()
	}
	return written, err
}
