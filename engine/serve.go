package engine

import (
	"context"
	"crypto/tls"
	"net"
	"time"

	"github.com/binlogsql/binlogsql/engine/internal/wire"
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
	return wire.Serve(ctx, e.host, listener, wire.Options(options))
}
