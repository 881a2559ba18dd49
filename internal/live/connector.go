package live

import (
	"context"
	"database/sql/driver"
	"errors"
	"net"

	"github.com/go-sql-driver/mysql"

	"github.com/binlogsql/binlogsql/internal/remote"
)

// connector logs in on the terms of a mysql:// source, which are settled anew for each connection.
type connector struct {
	login  remote.Login
	config *mysql.Config
}

func (c connector) Driver() driver.Driver { return mysql.MySQLDriver{} }

func (c connector) Connect(ctx context.Context) (driver.Conn, error) {
	socket, err := c.login.Dial(ctx)
	if err != nil {
		return nil, err
	}
	config := c.config.Clone()
	config.DialFunc = func(context.Context, string, string) (net.Conn, error) { return socket, nil }
	config.TLS, config.AllowCleartextPasswords = socket.TLS, socket.CleartextRefusal == nil
	if c.login.OverSocket {
		config.Net = "unix"
	}
	once, err := mysql.NewConnector(config)
	if err != nil {
		return nil, errors.Join(err, socket.Close())
	}
	connection, err := once.Connect(ctx)
	switch {
	case errors.Is(err, mysql.ErrCleartextPassword):
		return nil, socket.CleartextRefusal
	case err != nil:
		return nil, remote.ExplainTLS(err)
	}
	return connection, nil
}
