// Package wire serves sessions to MySQL clients. go-mysql does the handshake and
// reads commands; result rows are encoded here, in large blocks.
package wire

import (
	"cmp"
	"context"
	"crypto/tls"
	"encoding/binary"
	"errors"
	"fmt"
	"net"
	"sync"
	"time"

	"github.com/go-mysql-org/go-mysql/mysql"

	"github.com/binlogsql/binlogsql/engine/internal/session"
)

// Options are engine.ServeOptions, which describes them.
type Options struct {
	User, Password string
	TLS            *tls.Config
	MaxConnections int
	LoginTimeout   time.Duration
}

// Serve answers the clients of a listener until ctx ends or the host is closed.
// It then stops their queries, hangs up, and returns nil. It closes the listener.
func Serve(ctx context.Context, host *session.Host, listener net.Listener, options Options) error {
	defer listener.Close()
	options.User = cmp.Or(options.User, "binlog")
	options.MaxConnections = cmp.Or(options.MaxConnections, 151)
	options.LoginTimeout = cmp.Or(options.LoginTimeout, 10*time.Second)
	if err := options.Check(listener.Addr()); err != nil {
		return err
	}

	var connections sync.WaitGroup
	defer connections.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	defer context.AfterFunc(host.Context(), stop)()
	context.AfterFunc(ctx, func() { listener.Close() })

	slots := make(chan struct{}, options.MaxConnections)
	for {
		socket, err := accept(ctx, listener)
		if socket == nil {
			return err
		}
		select {
		case slots <- struct{}{}:
			connections.Go(func() {
				defer func() { <-slots }()
				serveConnection(ctx, host, socket, options, !local(listener.Addr()))
			})
		default:
			turnAway(socket, options.MaxConnections)
		}
	}
}

// Check tells why these options cannot serve on an address, or returns nil.
func (o Options) Check(address net.Addr) error {
	switch {
	case o.Password == "":
		return errors.New("the server needs a password")
	case o.MaxConnections < 0 || o.LoginTimeout < 0:
		return errors.New("the connection limit and the login time-out cannot be negative")
	case o.TLS == nil && !local(address):
		return fmt.Errorf("%s can be reached from other machines, which needs TLS: pass --tls-cert and --tls-key, or listen on 127.0.0.1", address)
	}
	return nil
}

func local(address net.Addr) bool {
	switch a := address.(type) {
	case *net.TCPAddr:
		return a.IP.IsLoopback()
	case *net.UnixAddr:
		return true
	}
	return false
}

// accept waits out temporary failures, such as having no file descriptor to spare.
// Once ctx has ended it returns nil and no error.
func accept(ctx context.Context, listener net.Listener) (net.Conn, error) {
	for {
		socket, err := listener.Accept()
		var temporary interface{ Temporary() bool }
		switch {
		case err == nil:
			return socket, nil
		case ctx.Err() != nil:
			return nil, nil
		case !errors.As(err, &temporary) || !temporary.Temporary():
			return nil, err
		}
		time.Sleep(20 * time.Millisecond)
	}
}

// turnAway sends an error in place of the greeting. It is short enough that the write does not block.
func turnAway(socket net.Conn, limit int) {
	defer socket.Close()
	packet := binary.LittleEndian.AppendUint16([]byte{0, 0, 0, 0, mysql.ERR_HEADER}, mysql.ER_CON_COUNT_ERROR)
	packet = fmt.Appendf(packet, "Too many connections: this server takes %d at once", limit)
	_ = socket.SetWriteDeadline(time.Now().Add(time.Second))
	_, _ = socket.Write(frame(packet, 0))
}
