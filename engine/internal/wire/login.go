package wire

import (
	"crypto/rsa"
	"crypto/subtle"
	"crypto/tls"
	"math/big"
	"reflect"

	"github.com/go-mysql-org/go-mysql/mysql"
	"github.com/go-mysql-org/go-mysql/server"

	"github.com/binlogsql/binlogsql/engine/internal/session"
)

// maxLoginPacket bounds what a client can make us read before it has logged in.
const maxLoginPacket = 128 << 10

func newProtocol(options Options, requireTLS bool) (*server.Server, error) {
	// go-mysql insists on a key for the RSA exchange, which login never starts.
	unused := &rsa.PrivateKey{PublicKey: rsa.PublicKey{N: big.NewInt(1), E: 3}}
	protocol := server.NewServerWithAuth(session.Version, textCollation, mysql.AUTH_CACHING_SHA2_PASSWORD,
		unused, options.TLS, login{options.User, options.Password, requireTLS})
	protocol.MaxAllowedPacket = maxLoginPacket
	// A cursor would hold its whole result in memory. Clients that ask for one get the rows at once.
	protocol.SetCursorsEnabled(false)
	if err := protocol.SetInitialStatus(mysql.SERVER_STATUS_AUTOCOMMIT); err != nil {
		return nil, err
	}
	return protocol, protocol.SetCapability(mysql.CLIENT_MULTI_STATEMENTS | mysql.CLIENT_FOUND_ROWS)
}

// login is caching_sha2_password by its short exchange alone. We know the password,
// so we can always check the client's scramble. The long exchange, with which
// go-mysql starts, is one that clients refuse without TLS.
type login struct {
	user, password string
	requireTLS     bool
}

func (login) Validate(method string) bool { return method == mysql.AUTH_CACHING_SHA2_PASSWORD }

func (l login) Authenticate(c *server.Conn, _ string, scramble []byte) error {
	if _, secure := c.Conn.Conn.(*tls.Conn); l.requireTLS && !secure {
		const secureTransportRequired = 3159
		return mysql.NewError(secureTransportRequired, "this server takes only TLS connections")
	}
	if len(scramble) == 0 {
		return server.ErrAccessDeniedNoPassword
	}
	// go-mysql has no accessor for the challenge that it sent.
	challenge := reflect.ValueOf(c).Elem().FieldByName("salt").Bytes()
	rightPassword := subtle.ConstantTimeCompare(scramble, mysql.CalcCachingSha2Password(challenge, []byte(l.password)))
	rightUser := subtle.ConstantTimeCompare([]byte(c.GetUser()), []byte(l.user))
	if rightPassword&rightUser == 0 {
		return server.ErrAccessDenied
	}
	return c.WritePacket([]byte{0, 0, 0, 0, mysql.MORE_DATE_HEADER, mysql.CACHE_SHA2_FAST_AUTH})
}

// GetCredential sends every name on to Authenticate, so that a wrong name and a
// wrong password fail alike.
func (c *connection) GetCredential(string) (server.Credential, bool, error) {
	return server.Credential{Passwords: []string{c.options.Password}, AuthPluginName: mysql.AUTH_CACHING_SHA2_PASSWORD}, true, nil
}

// OnAuthSuccess starts the session, or after COM_CHANGE_USER a new one.
func (c *connection) OnAuthSuccess(conn *server.Conn) error {
	c.slowLogin.Stop() // finding the first database can take reading the logs
	c.conn = conn
	conn.MaxAllowedPacket = session.MaxValue
	database := c.firstDatabase
	c.firstDatabase = ""
	return c.startSession(database)
}

func (*connection) OnAuthFailure(*server.Conn, error) {}

func (c *connection) HandleChangeUser(_, database string) error { return c.UseDB(database) }
