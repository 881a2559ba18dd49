package remote

import (
	"bufio"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"strings"
	"syscall"
	"time"

	"github.com/go-mysql-org/go-mysql/mysql"
)

// Socket is a connection to a server that has greeted us. The greeting is still to be read from it.
type Socket struct {
	net.Conn
	// isLocal: it is a Unix socket, which nobody can listen in on.
	isLocal bool
	// TLS is what the login must go on with: nil for plain text.
	TLS *tls.Config
	// CleartextRefusal is why mysql_clear_password must not be answered, or nil if it may be.
	CleartextRefusal error

	reader *bufio.Reader
	// timeout, if not 0, fails a read when the server falls silent.
	timeout time.Duration
}

func (s *Socket) Read(p []byte) (int, error) {
	if s.timeout != 0 {
		if err := s.SetDeadline(time.Now().Add(s.timeout)); err != nil {
			return 0, err
		}
	}
	return s.reader.Read(p)
}

func (s *Socket) waitForever() error {
	s.timeout = 0
	return s.SetDeadline(time.Time{})
}

// IsPrivate tells whether the password itself may be sent.
func (s *Socket) IsPrivate() bool { return s.TLS != nil || s.isLocal }

// SyscallConn lets a driver see that an idle connection has been closed.
func (s *Socket) SyscallConn() (syscall.RawConn, error) { return s.Conn.(syscall.Conn).SyscallConn() }

// Dial connects, and settles from the server's greeting how the password may travel.
func (l Login) Dial(ctx context.Context) (*Socket, error) {
	network := "tcp"
	if l.OverSocket {
		network = "unix"
	}
	raw, err := (&net.Dialer{Timeout: loginTimeout}).DialContext(ctx, network, l.Address)
	if err != nil {
		return nil, fmt.Errorf("cannot connect: %w", err)
	}
	defer context.AfterFunc(ctx, func() { _ = raw.Close() })()
	s := &Socket{Conn: raw, isLocal: l.OverSocket, reader: bufio.NewReaderSize(raw, 64<<10)}
	if err := s.await(l); err != nil {
		_ = raw.Close()
		return nil, err
	}
	return s, nil
}

func (s *Socket) await(l Login) error {
	if err := s.SetDeadline(time.Now().Add(loginTimeout)); err != nil {
		return err
	}
	offersTLS, err := peekGreeting(s.reader)
	switch {
	case err != nil:
		return err
	case offersTLS:
		s.TLS = l.TLS
	case l.TLS != nil && !l.TLSOptional:
		return errors.New("the server offers no TLS, which --ssl-mode, --ssl-ca or the option file requires")
	}
	if !s.IsPrivate() && l.keyOption != "" {
		return fmt.Errorf("%s, in an option file, is not supported on a connection without TLS: turn TLS on, or remove the option", l.keyOption)
	}
	const asks = "the server asks for the password in clear (mysql_clear_password)"
	switch {
	case !s.IsPrivate():
		s.CleartextRefusal = errors.New(asks + ", which takes TLS as well as --enable-cleartext-plugin, and this connection has no TLS")
	case !l.Cleartext:
		s.CleartextRefusal = errors.New(asks + ": if the account uses PAM, LDAP or a cloud token, give --enable-cleartext-plugin, and --ssl-ca to be sure of the server")
	}
	return s.SetDeadline(time.Time{})
}

// peekGreeting looks at the server's first packet, and leaves it unread:
//
//	size(3) 0(1) 10(1) version 0(1) connection_id(4) salt(8) 0(1) capabilities(2) ...
//	size(3) 0(1) ff(1) code(2) message                  where it refuses at once
func peekGreeting(r *bufio.Reader) (offersTLS bool, err error) {
	notMySQL := errors.New("what answers there is not a MySQL server: check the port")
	header, err := r.Peek(packetHeaderSize + 1)
	if err != nil {
		return false, fmt.Errorf("no greeting from a MySQL server: %w", err)
	}
	size := payloadSize(header)
	if size == 0 || size > 1024 || header[3] != 0 {
		return false, notMySQL
	}
	packet, err := r.Peek(packetHeaderSize + size)
	if err != nil {
		return false, fmt.Errorf("no greeting from a MySQL server: %w", err)
	}
	payload := packet[packetHeaderSize:]
	if payload[0] == mysql.ERR_HEADER {
		return false, parseError(payload)
	}
	_, rest, _ := strings.Cut(string(payload), "\x00")
	if payload[0] != mysql.ClassicProtocolVersion || len(rest) < 15 {
		return false, notMySQL
	}
	return uint32(le.Uint16([]byte(rest[13:15])))&mysql.CLIENT_SSL != 0, nil
}
