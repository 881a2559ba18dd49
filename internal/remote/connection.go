package remote

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"strings"
	"time"

	"github.com/go-mysql-org/go-mysql/client"
	"github.com/go-mysql-org/go-mysql/mysql"

	"github.com/binlogsql/binlogsql/internal/fault"
	"github.com/binlogsql/binlogsql/internal/logfile"
)

const (
	loginTimeout = 10 * time.Second
	// silenceTimeout is generous: nothing that we ask for waits on the server's clients.
	silenceTimeout = time.Minute
)

// Unreachable tells whether an error is that of a server or a store that is down or
// restarting, rather than a refusal.
func Unreachable(err error) bool {
	if refusal, ok := errors.AsType[*mysql.MyError](err); ok {
		return refusal.Code == mysql.ER_SERVER_SHUTDOWN || refusal.Code == mysql.ER_CON_COUNT_ERROR
	}
	_, network := errors.AsType[*net.OpError](err)
	// An EOF from anywhere but a login may be that of a damaged log or archive, which no waiting mends.
	login, atLogin := errors.AsType[loginError](err)
	hungUp := atLogin && (errors.Is(login, io.EOF) || errors.Is(login, io.ErrUnexpectedEOF))
	return network || hungUp || errors.Is(err, logfile.ErrDropped) || errors.Is(err, mysql.ErrBadConn)
}

// loginError is a failure to connect or to log in.
type loginError struct{ error }

func (e loginError) Unwrap() error { return e.error }

// connection is one session, which ends when its context does.
type connection struct {
	*client.Conn
	socket  *Socket
	release func() bool
	mariaDB bool
	// encrypts: MariaDB or Percona Server 5.7 encrypts new logs, which their listings do not tell.
	encrypts bool
}

func connect(ctx context.Context, login Login) (*connection, error) {
	socket, err := login.Dial(ctx)
	if err != nil {
		return nil, loginError{err}
	}
	socket.timeout = loginTimeout
	c := &connection{socket: socket}
	c.bind(ctx)
	if err := guard(func() error { return c.logIn(ctx, login) }); err != nil {
		c.close()
		return nil, loginError{explainLogin(err, login)}
	}
	c.socket.timeout = silenceTimeout
	// The checksum variables say that we can take events as they are, and the
	// capability that MariaDB need not rewrite its own kinds of event.
	results, err := c.queryAll([]string{`SET NAMES utf8mb4, sql_mode = '', sql_quote_show_create = 1,
		/*!80030 show_gipk_in_create_table_and_information_schema = ON, */ lock_wait_timeout = 30,
		sql_select_limit = 18446744073709551615, @source_binlog_checksum = @@global.binlog_checksum,
		@master_binlog_checksum = @@global.binlog_checksum, @mariadb_slave_capability = 4`,
		// A server can be told to give any version, so we go by the variables that it has.
		"SHOW VARIABLES LIKE 'gtid_domain_id'", "SHOW VARIABLES LIKE 'encrypt_binlog'"})
	if err != nil {
		c.close()
		return nil, err
	}
	c.mariaDB, c.encrypts = len(results[1]) > 0, len(results[2]) > 0 && slices.Contains(results[2][0], "ON")
	return c, nil
}

// bind makes the session end when a context does, until release.
func (c *connection) bind(ctx context.Context) {
	c.release = context.AfterFunc(ctx, func() { _ = c.socket.Close() })
}

func (c *connection) logIn(ctx context.Context, login Login) (err error) {
	h := &handshake{Conn: c.socket, socket: c.socket}
	c.Conn, err = client.ConnectWithDialer(ctx, h.network(), login.Address, login.User, login.Password, "",
		func(context.Context, string, string) (net.Conn, error) { return h, nil },
		func(conn *client.Conn) error {
			conn.SetAttributes(map[string]string{"program_name": "binlogsql"})
			return errors.Join(conn.SetCollation("utf8mb4_general_ci"), conn.SetCapability(mysql.CLIENT_FOUND_ROWS),
				conn.SetCapability(mysql.CLIENT_MULTI_STATEMENTS), conn.SetCapability(mysql.CLIENT_MULTI_RESULTS))
		})
	return cmp.Or(h.err, err)
}

func explainLogin(err error, login Login) error {
	if refusal, ok := errors.AsType[*mysql.MyError](err); ok {
		const deniedWithoutPassword = 1698
		if refusal.Code == deniedWithoutPassword && !login.OverSocket {
			return fmt.Errorf("%w: if the account logs in by its system user, give --socket, such as /run/mysqld/mysqld.sock, and the host localhost", refusal)
		}
		if refusal.Code != mysql.ER_ACCESS_DENIED_ERROR {
			return refusal
		}
		if login.Password == "" {
			return fmt.Errorf("%w: put the password in MYSQL_PWD or an option file", refusal)
		}
		return fmt.Errorf("%w: check the password in MYSQL_PWD or the option file, and whether the account requires TLS", refusal)
	}
	return fmt.Errorf("cannot log in: %w", ExplainTLS(err))
}

// guard turns a panic into an error: go-mysql trusts the lengths in a server's packets.
func guard(call func() error) (err error) {
	defer fault.CatchBadInput(&err, func(error) error { return mysql.ErrMalformPacket })
	return call()
}

// quit is close for a session that the server should not count as aborted.
func (c *connection) quit() {
	_ = c.Quit() // It is closed either way.
	c.close()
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
	err = c.run(strings.Join(statements, ";"), func(result *mysql.Result) { results = append(results, textRows(result)) })
	if err == nil && len(results) != len(statements) {
		err = classify(mysql.ErrMalformPacket)
	}
	return results, err
}

// run sends statements in one packet, and passes on each result up to the first that fails.
func (c *connection) run(statements string, each func(*mysql.Result)) error {
	return classify(guard(func() error {
		var failed error
		_, err := c.ExecuteMultiple(statements, func(result *mysql.Result, err error) {
			if failed = err; err == nil {
				each(result)
			}
		})
		return errors.Join(err, failed)
	}))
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
		return fmt.Errorf("%w (%w)", logfile.ErrDropped, err)
	}
	return refusal
}

// ErrorCode is the server's number for an error, or 0.
func ErrorCode(err error) uint16 {
	if refusal, ok := errors.AsType[*mysql.MyError](err); ok {
		return refusal.Code
	}
	return 0
}
