package wire

import (
	"bytes"
	"crypto/rsa"
	"crypto/subtle"
	"crypto/tls"
	"encoding/binary"
	"math/big"
	"slices"

	"github.com/go-mysql-org/go-mysql/mysql"
	"github.com/go-mysql-org/go-mysql/server"

	"github.com/binlogsql/binlogsql/engine/internal/session"
)

// maxLoginPacket bounds what a client can make us read before it has logged in.
const maxLoginPacket = 128 << 10

// newProtocol sets go-mysql up for one connection.
func newProtocol(l *login) (*server.Server, error) {
	// go-mysql insists on a key for the RSA exchange, which login never starts.
	unused := &rsa.PrivateKey{PublicKey: rsa.PublicKey{N: big.NewInt(1), E: 3}}
	protocol := server.NewServerWithAuth(session.Version, textCollation, mysql.AUTH_CACHING_SHA2_PASSWORD, unused, l.options.TLS, l)
	protocol.MaxAllowedPacket = maxLoginPacket
	// A cursor would hold its whole result in memory. Clients that ask for one get the rows at once.
	protocol.SetCursorsEnabled(false)
	if err := protocol.SetInitialStatus(mysql.SERVER_STATUS_AUTOCOMMIT); err != nil {
		return nil, err
	}
	return protocol, protocol.SetCapability(mysql.CLIENT_MULTI_STATEMENTS | mysql.CLIENT_FOUND_ROWS)
}

// login is one connection's caching_sha2_password. We know the password, so we can check a scramble of it
// at the first login. go-mysql's own check asks for the password itself then, which clients refuse without TLS.
//
// A client that cannot be asked for a method, such as the package mysql of Node.js, gets mysql_native_password.
type login struct {
	options    Options
	requireTLS bool

	// underway is set from the greeting, or from COM_CHANGE_USER, until the client is let in.
	underway bool
	// challenge is the last that went out unencrypted.
	challenge []byte
	secure    bool
	// opening is the start of the client's first packet: its header, and then its capabilities.
	opening []byte
}

// noteChallenge reads the challenge out of a packet on its way to the client, since go-mysql has no accessor
// for it. The greeting has one, and so has a request to switch methods:
//
//	10  version 0  connection (4 bytes)  challenge (8)  other fields (19)  the rest of the challenge (12)  ...
//	0xFE  method 0  challenge (20)  0
func (l *login) noteChallenge(packet []byte) {
	if !l.underway || len(packet) < headerSize {
		return
	}
	payload := packet[headerSize:]
	if rest, ok := bytes.CutPrefix(payload, []byte("\x0A"+session.Version+"\x00")); ok && len(rest) >= 43 {
		l.challenge = slices.Concat(rest[4:12], rest[31:43])
	}
	if rest, ok := bytes.CutPrefix(payload, []byte("\xFE"+mysql.AUTH_CACHING_SHA2_PASSWORD+"\x00")); ok && len(rest) >= 20 {
		l.challenge = slices.Clone(rest[:20])
	}
}

const openingSize = headerSize + 4

func (l *login) noteCapabilities(received []byte) {
	l.opening = append(l.opening, received[:min(len(received), openingSize-len(l.opening))]...)
}

func (l *login) method() string {
	if len(l.opening) == openingSize && binary.LittleEndian.Uint32(l.opening[headerSize:])&mysql.CLIENT_PLUGIN_AUTH == 0 {
		return mysql.AUTH_NATIVE_PASSWORD
	}
	return mysql.AUTH_CACHING_SHA2_PASSWORD
}

func (l *login) Validate(method string) bool { return method == l.method() }

func (l *login) Authenticate(c *server.Conn, _ string, scramble []byte) error {
	if _, encrypted := c.Conn.Conn.(*tls.Conn); encrypted {
		l.secure = true
	}
	if l.requireTLS && !l.secure {
		const secureTransportRequired = 3159
		return mysql.NewError(secureTransportRequired, "this server takes only TLS connections")
	}
	if len(scramble) == 0 {
		return server.ErrAccessDeniedNoPassword
	}
	if l.method() == mysql.AUTH_NATIVE_PASSWORD {
		if len(l.challenge) > 0 && l.admits(c, scramble, mysql.CalcNativePassword(l.challenge, []byte(l.options.Password))) {
			return nil
		}
		return server.ErrAccessDenied
	}
	if len(l.challenge) > 0 && l.admits(c, scramble, mysql.CalcCachingSha2Password(l.challenge, []byte(l.options.Password))) {
		return c.WritePacket([]byte{0, 0, 0, 0, mysql.MORE_DATE_HEADER, mysql.CACHE_SHA2_FAST_AUTH})
	}
	if !l.secure {
		return server.ErrAccessDenied
	}
	// A client that began with another method got a new challenge inside TLS, where we could not read it.
	// As MySQL does when a scramble does not match, we ask for the password.
	if err := c.WritePacket([]byte{0, 0, 0, 0, mysql.MORE_DATE_HEADER, mysql.CACHE_SHA2_FULL_AUTH}); err != nil {
		return err
	}
	password, err := c.ReadPacket()
	if err == nil && !l.admits(c, password, []byte(l.options.Password+"\x00")) {
		return server.ErrAccessDenied
	}
	return err
}

// admits takes as long for a wrong name as for a wrong proof of the password.
func (l *login) admits(c *server.Conn, proof, want []byte) bool {
	return subtle.ConstantTimeCompare(proof, want)&subtle.ConstantTimeCompare([]byte(c.GetUser()), []byte(l.options.User)) == 1
}

// GetCredential sends every name on to Authenticate, so that a wrong name and a
// wrong password fail alike.
func (c *connection) GetCredential(string) (server.Credential, bool, error) {
	c.login.underway = true
	return server.Credential{Passwords: []string{c.login.options.Password}, AuthPluginName: c.login.method()}, true, nil
}

// OnAuthSuccess starts the session, or after COM_CHANGE_USER a new one.
func (c *connection) OnAuthSuccess(conn *server.Conn) error {
	c.slowLogin.Stop() // finding the first database can take reading the logs
	c.conn, c.login.underway = conn, false
	if c.incoming == nil {
		c.incoming = &incoming{Conn: conn.Conn.Conn, hold: c.holdIncoming}
		conn.Conn.Conn = c.incoming
	}
	conn.MaxAllowedPacket = session.MaxValue
	database := c.firstDatabase
	c.firstDatabase = ""
	if err := c.startSession(); err != nil {
		return err
	}
	if err := c.session.SetCollation(conn.CollationID()); err != nil {
		return c.clientError(err)
	}
	return c.UseDB(database)
}

func (*connection) OnAuthFailure(*server.Conn, error) {}

func (c *connection) HandleChangeUser(_, database string) error { return c.UseDB(database) }
