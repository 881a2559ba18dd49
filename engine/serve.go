package engine

import (
	"context"
	"crypto/tls"
	"net"
	"sync"
	"time"

	"github.com/binlogsql/binlogsql/engine/internal/wire"
	"github.com/binlogsql/binlogsql/internal/fault"
)

// ServeOptions configure Serve.
type ServeOptions struct {
	// User is the one name that may log in; "binlog" by default.
	User string
	// Password is required.
	Password string
	// TLS is offered to clients if set. Beyond loopback it is required, of the
	// server and of every client.
	TLS *tls.Config
	// MaxConnections is how many clients may be connected at once; 151 by default.
	MaxConnections int
	// LoginTimeout is how long a client has to log in; 10 seconds by default.
	LoginTimeout time.Duration
}

// Check tells why these options cannot serve on an address, or returns nil.
func (o ServeOptions) Check(address net.Addr) error { return wire.Options(o).Check(address) }

// Serve answers MySQL clients until ctx ends or the engine is closed. It then stops
// their queries, hangs up, and returns nil. It closes the listener.
func (e *Engine) Serve(ctx context.Context, listener net.Listener, options ServeOptions) error {
	keeping, stop := context.WithCancel(ctx)
	var kept sync.WaitGroup
	defer kept.Wait()
	defer stop()
	kept.Go(func() { e.keepUp(keeping) })
	return wire.Serve(ctx, e.host, listener, wire.Options(options))
}

// keepUp reads what is appended to the logs between queries, so that no DDL is purged unseen.
func (e *Engine) keepUp(ctx context.Context) {
	const interval = 30 * time.Second
	ctx, done, err := e.host.Work(ctx)
	if err != nil {
		return
	}
	defer done()
	for {
		select {
		case <-time.After(interval):
			func() {
				// Whatever is wrong with the logs is for the next query to report.
				defer fault.Catch(new(error))
				_ = e.logs.KeepUp(ctx)
			}()
		case <-ctx.Done():
			return
		}
	}
}
