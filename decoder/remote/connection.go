package remote

import (
	"bufio"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"time"

	"github.com/go-mysql-org/go-mysql/client"
	"github.com/go-mysql-org/go-mysql/mysql"
)

const (
	loginTimeout = 10 * time.Second
	// silenceTimeout is generous: nothing that we ask for waits on the server's clients.
	silenceTimeout = time.Minute
)

// errDropped marks what another attempt may get past.
var errDropped = errors.New("the connection was lost")

// Unreachable tells whether an error is that of a server that is down or
// restarting, rather than a refusal.
func Unreachable(err error) bool {
	if refusal, ok := errors.AsType[*mysql.MyError](err); ok {
		return refusal.Code == mysql.ER_SERVER_SHUTDOWN || refusal.Code == mysql.ER_CON_COUNT_ERROR
	}
	_, network := errors.AsType[*net.OpError](err)
	return network || errors.Is(err, errDropped) || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) ||
		errors.Is(err, mysql.ErrBadConn)
}

// connection is one session, which ends when its context does.
type connection struct {
	*client.Conn
	socket  *socket
	release func() bool
	mariaDB bool
}

// socket fails when the server falls silent, and lets its greeting be read twice.
type socket struct {
	net.Conn
	reader  *bufio.Reader
	timeout time.Duration
}

func (s *socket) Read(p []byte) (int, error) {
	if err := s.SetDeadline(time.Now().Add(s.timeout)); err != nil {
		return 0, err
	}
	return s.reader.Read(p)
}

func connect(ctx context.Context, login Login) (*connection, error) {
	raw, err := (&net.Dialer{Timeout: loginTimeout}).DialContext(ctx, "tcp", login.Address)
	if err != nil {
		return nil, fmt.Errorf("cannot connect: %w", err)
	}
	c := &connection{
		socket:  &socket{Conn: raw, reader: bufio.NewReaderSize(raw, 64<<10), timeout: loginTimeout},
		release: context.AfterFunc(ctx, func() { _ = raw.Close() }),
	}
	if err := guard(func() error { return c.logIn(ctx, login) }); err != nil {
		c.close()
		return nil, explainLogin(err, login)
	}
	c.socket.timeout = silenceTimeout
	c.mariaDB = strings.Contains(c.GetServerVersion(), "MariaDB")
	// The checksum variables say that we can take events as they are, and the
	// capability that MariaDB need not rewrite its own kinds of event.
	if _, err := c.query(`SET NAMES utf8mb4, sql_mode = '', sql_quote_show_create = 1, lock_wait_timeout = 30,
		sql_select_limit = 18446744073709551615, @source_binlog_checksum = @@global.binlog_checksum,
		@master_binlog_checksum = @@global.binlog_checksum, @mariadb_slave_capability = 4`); err != nil {
		c.close()
		return nil, err
	}
	return c, nil
}

func (c *connection) logIn(ctx context.Context, login Login) error {
	if err := c.socket.SetDeadline(time.Now().Add(loginTimeout)); err != nil {
		return err
	}
	offersTLS, err := peekGreeting(c.socket.reader)
	if err != nil {
		return err
	}
	if login.TLS != nil && !offersTLS && !login.TLSOptional {
		return errors.New("the server offers no TLS, which --ssl-mode or --ssl-ca requires")
	}
	c.Conn, err = client.ConnectWithDialer(ctx, "tcp", login.Address, login.User, login.Password, "",
		func(context.Context, string, string) (net.Conn, error) { return c.socket, nil },
		func(conn *client.Conn) error {
			if login.TLS != nil && offersTLS {
				conn.SetTLSConfig(login.TLS)
			}
			conn.SetAttributes(map[string]string{"program_name": "binlogsql"})
			return errors.Join(conn.SetCollation("utf8mb4_general_ci"),
				conn.SetCapability(mysql.CLIENT_MULTI_STATEMENTS), conn.SetCapability(mysql.CLIENT_MULTI_RESULTS))
		})
	return err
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

func explainLogin(err error, login Login) error {
	if refusal, ok := errors.AsType[*mysql.MyError](err); ok {
		if refusal.Code != mysql.ER_ACCESS_DENIED_ERROR {
			return refusal
		}
		if login.Password == "" {
			return fmt.Errorf("%w: put the password in MYSQL_PWD or an option file", refusal)
		}
		return fmt.Errorf("%w: check the password in MYSQL_PWD or the option file, and whether the account requires TLS", refusal)
	}
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return fmt.Errorf("the server's certificate is not trusted: check --ssl-ca and --ssl-mode: %w", err)
	}
	if strings.Contains(err.Error(), "tls: ") {
		return fmt.Errorf("TLS 1.2 or later could not be agreed (--ssl-mode=DISABLED goes without): %w", err)
	}
	return fmt.Errorf("cannot log in: %w", err)
}

// guard turns a panic into an error: go-mysql trusts the lengths in a server's packets.
func guard(call func() error) (err error) {
	defer func() {
		if recover() != nil {
			err = mysql.ErrMalformPacket
		}
	}()
	return call()
}

func (c *connection) close() {
	c.release()
	_ = c.socket.Close()
}

// query returns a statement's rows as text, with NULL as "".
func (c *connection) query(statement string) ([][]string, error) {
	results, err := c.queryAll([]string{statement})
	if err != nil {
		return nil, err
	}
	return results[0], nil
}

// queryAll runs statements in one round trip. It returns the results up to the first that fails.
func (c *connection) queryAll(statements []string) (results [][][]string, err error) {
	var failed error
	err = guard(func() error {
		_, err := c.ExecuteMultiple(strings.Join(statements, ";"), func(result *mysql.Result, err error) {
			if failed = err; err == nil {
				results = append(results, textRows(result))
			}
		})
		return errors.Join(err, failed)
	})
	if err == nil && len(results) != len(statements) {
		err = mysql.ErrMalformPacket
	}
	return results, classify(err)
}

func textRows(result *mysql.Result) (rows [][]string) {
	if result.Resultset == nil {
		return nil
	}
	for i := range result.RowNumber() {
		row := make([]string, result.ColumnNumber())
		for j := range row {
			cell, _ := result.GetString(i, j)
			row[j] = strings.Clone(cell)
		}
		rows = append(rows, row)
	}
	return rows
}

// classify tells a server's refusal, which is returned bare, from the end of the connection.
func classify(err error) error {
	const mariaDBKilled = 1927
	if err == nil {
		return nil
	}
	refusal, ok := errors.AsType[*mysql.MyError](err)
	if !ok || refusal.Code == mysql.ER_SERVER_SHUTDOWN || refusal.Code == mysql.ER_QUERY_INTERRUPTED || refusal.Code == mariaDBKilled {
		return fmt.Errorf("%w (%w)", errDropped, err)
	}
	return refusal
}

// errorCode is the server's number for an error, or 0.
func errorCode(err error) uint16 {
	if refusal, ok := errors.AsType[*mysql.MyError](err); ok {
		return refusal.Code
	}
	return 0
}
