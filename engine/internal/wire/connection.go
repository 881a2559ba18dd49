package wire

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"net"
	"time"

	"github.com/go-mysql-org/go-mysql/mysql"
	"github.com/go-mysql-org/go-mysql/server"
	"github.com/go-mysql-org/go-mysql/stmt"

	"github.com/binlogsql/binlogsql/engine/internal/session"
	"github.com/binlogsql/binlogsql/internal/fault"
	"github.com/binlogsql/binlogsql/internal/token"
)

// connection answers one client's commands, as a server.Handler.
type connection struct {
	ctx    context.Context // ends when the client leaves or is killed, or the server stops
	hangUp context.CancelFunc
	host   *session.Host
	socket *socket

	login         login
	slowLogin     *time.Timer
	firstDatabase string // asked for in the handshake
	conn          *server.Conn
	session       *session.Session // nil until the login succeeds
	prepared      map[*stmt.PreparedStmt]prepared
	prepares      uint32    // counts the attempts to prepare, as go-mysql does to number statements
	incoming      *incoming // nil until the login succeeds
	releaseUnsent func()    // ends the hold of holdUnsent
}

func serveConnection(ctx context.Context, host *session.Host, accepted net.Conn, options Options, requireTLS bool) {
	c := &connection{host: host, socket: &socket{Conn: accepted}, login: login{options: options, requireTLS: requireTLS, underway: true}}
	c.socket.sent, c.socket.received = c.login.noteChallenge, c.login.noteCapabilities
	c.ctx, c.hangUp = context.WithCancel(ctx)
	context.AfterFunc(c.ctx, func() { accepted.Close() })
	defer func() {
		c.endSession()
		accepted.Close()
		c.hangUp()
	}()
	// A packet that trips the protocol library costs its own connection and no other.
	defer fault.Catch(new(error))

	protocol, err := newProtocol(&c.login)
	if err != nil {
		panic(err) // Its settings are constants.
	}
	c.slowLogin = time.AfterFunc(options.LoginTimeout, c.hangUp)
	conn, err := protocol.NewCustomizedConn(c.socket, c, c)
	c.slowLogin.Stop()
	for err == nil && !conn.Closed() {
		_ = accepted.SetReadDeadline(time.Now().Add(idleTimeout))
		if err = conn.HandleCommand(); err == nil {
			err = c.commandEnded()
		}
	}
}

// commandEnded gives back the memory of a command and of its answer.
func (c *connection) commandEnded() error {
	if c.releaseUnsent != nil {
		c.releaseUnsent()
		c.releaseUnsent = nil
	}
	return c.incoming.commandEnded()
}

// connectionBytes is about what an idle connection holds: its buffers, its stack and its session's variables.
const connectionBytes = 192 << 10

// startSession replaces any session by a new one, in the default character set.
func (c *connection) startSession() error {
	c.endSession()
	c.session = c.host.Session(session.Client{
		ID: c.conn.ConnectionID(), User: c.conn.GetUser(), Address: c.socket.RemoteAddr().String(), HangUp: c.hangUp,
	})
	if _, err := c.session.Hold(connectionBytes); err != nil {
		return c.clientError(err)
	}
	defer c.updateStatus()
	defer c.socket.watch(c.hangUp)()
	return c.clientError(c.session.Start(c.ctx))
}

func (c *connection) endSession() {
	for _, p := range c.prepared {
		p.release()
	}
	c.prepared = map[*stmt.PreparedStmt]prepared{}
	if c.incoming != nil {
		c.incoming.reset()
	}
	if c.session != nil {
		c.session.Close()
	}
}

func (c *connection) updateStatus() {
	c.conn.UnsetStatus(mysql.SERVER_STATUS_AUTOCOMMIT | mysql.SERVER_STATUS_IN_TRANS | mysql.SERVER_STATUS_IN_TRANS_READONLY)
	c.conn.SetStatus(c.session.Status())
}

// clientError gives an error its MySQL number and state, and the client's character set.
func (c *connection) clientError(err error) error {
	if coded, ok := errors.AsType[*session.Error](err); ok {
		return mysql.NewError(coded.Code, string(c.results().name(coded.Error())))
	}
	return err
}

func (c *connection) UseDB(name string) error {
	if c.session == nil {
		c.firstDatabase = name
		return nil
	}
	name, err := c.decode(name)
	if err != nil {
		return err
	}
	return c.use(name)
}

func (c *connection) use(name string) error {
	if name == "" {
		return nil
	}
	defer c.socket.watch(c.hangUp)()
	return c.clientError(c.session.Exec(c.ctx, "USE "+token.QuoteName(name)))
}

func (c *connection) HandleQuery(text string) (*mysql.Result, error) {
	text, err := c.decode(text)
	if err != nil {
		return nil, err
	}
	return c.answer(text, nil, textRows)
}

// answer runs one statement and sends its rows in the given format.
func (c *connection) answer(text string, args []any, format rowFormat) (*mysql.Result, error) {
	defer c.socket.watch(c.hangUp)()
	rows, err := c.session.Query(c.ctx, text, args...)
	if err != nil {
		return nil, c.clientError(err)
	}
	return c.send(rows, format)
}

// HandleMultiQuery passes each result but the last to more.
func (c *connection) HandleMultiQuery(script string, more func(*mysql.Result) error) (*mysql.Result, error) {
	if !c.conn.HasCapability(mysql.CLIENT_MULTI_STATEMENTS) {
		return c.HandleQuery(script)
	}
	defer c.socket.watch(c.hangUp)()
	script, err := c.decode(script)
	if err != nil {
		return nil, err
	}
	for {
		decodedFrom := c.session.Charsets().Client
		rows, rest, err := c.session.QueryFirst(c.ctx, script)
		if err != nil {
			return nil, c.clientError(err)
		}
		result, err := c.send(rows, textRows)
		if err != nil || rest == "" {
			return result, err
		}
		if err := more(result); err != nil {
			return nil, err
		}
		if script = rest; c.session.Charsets().Client != decodedFrom {
			if script, err = c.decode(decodedFrom.EncodeSQL(rest)); err != nil {
				return nil, err
			}
		}
	}
}

// HandleFieldList serves the name completion of the mysql client.
func (c *connection) HandleFieldList(table, _ string) ([]*mysql.Field, error) {
	defer c.socket.watch(c.hangUp)()
	table, err := c.decode(table)
	if err != nil {
		return nil, err
	}
	_, columns, err := c.session.Describe(c.ctx, "SELECT * FROM "+token.QuoteName(table))
	fields := c.results().fields(columns)
	for _, field := range fields {
		const noDefault = 0xfb
		field.Data = append(field.Dump(), noDefault)
	}
	return fields, c.clientError(err)
}

func (c *connection) HandleOtherCommand(command byte, data []byte) error {
	switch {
	case command == mysql.COM_RESET_CONNECTION:
		if err := c.conn.ResetStmts(); err != nil {
			return err
		}
		database := c.session.Database()
		if err := c.startSession(); err != nil {
			return err
		}
		return c.use(database)
	case command == mysql.COM_STATISTICS:
		return c.sendStatistics()
	case command == mysql.COM_PROCESS_KILL && len(data) == 4:
		return c.clientError(c.session.Exec(c.ctx, fmt.Sprint("KILL ", binary.LittleEndian.Uint32(data))))
	case command == mysql.COM_SET_OPTION && len(data) == 2:
		c.conn.UnsetCapability(mysql.CLIENT_MULTI_STATEMENTS)
		if data[0] == mysql.MYSQL_OPTION_MULTI_STATEMENTS_ON {
			c.conn.SetCapability(mysql.CLIENT_MULTI_STATEMENTS)
		}
		return nil
	}
	return mysql.NewDefaultError(mysql.ER_UNKNOWN_COM_ERROR)
}

// sendStatistics answers COM_STATISTICS, as for mysqladmin status, with the figures that we have of MySQL's.
func (c *connection) sendStatistics() error {
	packet := fmt.Appendf(make([]byte, headerSize), "Uptime: %d  Threads: %d", session.Uptime(), c.session.Peers())
	if err := cmp.Or(c.conn.WritePacket(packet), c.conn.Flush()); err != nil {
		return err
	}
	c.incoming.answered = true
	return nil
}
