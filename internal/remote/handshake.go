package remote

import (
	"bytes"
	"crypto/tls"
	"io"
	"net"

	"github.com/go-mysql-org/go-mysql/mysql"
)

// handshake stands between go-mysql and the socket until the login has succeeded. go-mysql
// answers any request for the password in clear, and has no setting against that. To see
// such a request we must be inside TLS, so TLS starts here, unknown to go-mysql:
//
//	go-mysql               on the wire
//	0 reads the greeting   0 the greeting
//	1 writes its response  1 the response's first 32 bytes, with CLIENT_SSL; then TLS starts
//	                       2 the response, with CLIENT_SSL
//	2 reads a reply        3 the reply, and so on
type handshake struct {
	// Conn is the socket, or TLS over it.
	net.Conn
	socket *Socket
	// shift is how far the wire's packet numbers are ahead of go-mysql's.
	shift  byte
	unread []byte
	done   bool
	// err keeps the cause, of which go-mysql passes on only the text.
	err error
}

func (h *handshake) Read(p []byte) (int, error) {
	if len(h.unread) == 0 {
		if h.done {
			return h.Conn.Read(p)
		}
		if h.unread, h.err = h.readPacket(); h.err != nil {
			return 0, h.err
		}
	}
	n := copy(p, h.unread)
	h.unread = h.unread[n:]
	return n, nil
}

func (h *handshake) readPacket() ([]byte, error) {
	packet := make([]byte, packetHeaderSize)
	if _, err := io.ReadFull(h.Conn, packet); err != nil {
		return nil, err
	}
	packet = append(packet, make([]byte, payloadSize(packet))...)
	payload := packet[packetHeaderSize:]
	if _, err := io.ReadFull(h.Conn, payload); err != nil {
		return nil, err
	}
	if refusal := h.socket.CleartextRefusal; refusal != nil && bytes.HasPrefix(payload, []byte("\xfe"+mysql.AUTH_CLEAR_PASSWORD)) {
		return nil, refusal
	}
	packet[3] -= h.shift
	h.done = len(payload) > 0 && payload[0] == mysql.OK_HEADER
	return packet, nil
}

// Write takes one whole packet, as go-mysql gives them.
func (h *handshake) Write(p []byte) (int, error) {
	if h.done || h.socket.TLS == nil {
		return h.Conn.Write(p)
	}
	packet := bytes.Clone(p)
	if h.shift == 0 {
		response := packet[packetHeaderSize:]
		le.PutUint32(response, le.Uint32(response)|mysql.CLIENT_SSL)
		if h.err = h.startTLS(response); h.err != nil {
			return 0, h.err
		}
	}
	packet[3] += h.shift
	return h.Conn.Write(packet)
}

func (h *handshake) startTLS(response []byte) error {
	const requestSize = 32
	if _, err := h.socket.Write(append([]byte{requestSize, 0, 0, 1}, response[:requestSize]...)); err != nil {
		return err
	}
	secure := tls.Client(h.socket, h.socket.TLS)
	h.Conn, h.shift = secure, 1
	return secure.Handshake()
}

// network is what to tell go-mysql. Over "unix", as over its own TLS, it completes
// caching_sha2_password and sha256_password without RSA, which is what the server expects.
func (h *handshake) network() string {
	if h.socket.IsPrivate() {
		return "unix"
	}
	return "tcp"
}
