package mysqltest

import (
	"fmt"
	"io"
	"net"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

// Proxy stands between a client and one of a test's servers, to count bytes and break connections.
type Proxy struct {
	Address string
	// Target is the server's port on loopback.
	Target atomic.Int64
	// Received counts the bytes from the server. If CutAfter is set, no connection carries more. If StallAfter
	// is, a connection that has carried so many waits until it is unset.
	Received, CutAfter, StallAfter atomic.Int64
}

// NewProxy runs until the test ends.
func NewProxy(t testing.TB, port int) *Proxy {
	t.Helper()
	p := &Proxy{}
	p.Target.Store(int64(port))
	p.Address = Listen(t, func(client net.Conn) {
		server, err := net.Dial("tcp", fmt.Sprint("127.0.0.1:", p.Target.Load()))
		if err != nil {
			return
		}
		defer server.Close()
		go func() {
			_, _ = io.Copy(server, client)
			_ = server.Close()
		}()
		p.pass(client, server)
	})
	t.Cleanup(func() { p.StallAfter.Store(0) })
	return p
}

func (p *Proxy) pass(client io.Writer, server io.Reader) {
	buffer := make([]byte, 32<<10)
	for carried := int64(0); ; {
		n, readErr := server.Read(buffer)
		if limit := p.CutAfter.Load(); limit > 0 && carried+int64(n) >= limit {
			n, readErr = int(max(0, limit-carried)), io.EOF
		}
		carried += int64(n)
		p.Received.Add(int64(n))
		for limit := p.StallAfter.Load(); limit > 0 && carried > limit; limit = p.StallAfter.Load() {
			time.Sleep(5 * time.Millisecond)
		}
		if _, err := client.Write(buffer[:n]); err != nil || readErr != nil {
			return
		}
	}
}

// Listen serves loopback connections until the test ends.
func Listen(t testing.TB, serve func(net.Conn)) (address string) {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	var running sync.WaitGroup
	running.Go(func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			running.Go(func() {
				defer conn.Close()
				serve(conn)
			})
		}
	})
	t.Cleanup(func() {
		_ = listener.Close()
		running.Wait()
	})
	return listener.Addr().String()
}
