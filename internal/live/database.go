// Package live shows a database on a running MySQL or MariaDB server as read-only tables,
// so that changes join with today's rows.
package live

import (
	"context"
	dbsql "database/sql"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/go-sql-driver/mysql"

	"github.com/binlogsql/binlogsql/internal/remote"
	"github.com/binlogsql/binlogsql/internal/token"
)

const connectTimeout = 10 * time.Second

// Database is one remote database. It keeps no definitions, so each statement
// sees the tables as they are then.
type Database struct {
	login remote.Login
	pool  *dbsql.DB
	// stopping counts the KILL QUERY statements that are on their way.
	stopping sync.WaitGroup
}

// Open connects, and gives the login's database.
func Open(ctx context.Context, login remote.Login) (*Database, error) {
	if login.Database == "" {
		return nil, fmt.Errorf("%s names no database; write %[1]s/DATABASE", login)
	}
	config := mysql.NewConfig()
	config.User, config.Passwd, config.DBName = login.User, login.Password, login.Database
	config.Net, config.Addr = "tcp", login.Address
	config.Logger = &mysql.NopLogger{}
	// The server's defaults must not change which rows come, or how they read.
	config.Params = map[string]string{
		"time_zone":        "'+00:00'",
		"sql_mode":         "'ALLOW_INVALID_DATES'",
		"sql_select_limit": "18446744073709551615",
		"sql_auto_is_null": "0",
		"autocommit":       "1",
		// A join may stop reading this table for as long as it scans the logs.
		"net_write_timeout": "3600",
	}
	if err := config.Apply(mysql.Charset("utf8mb4", "")); err != nil {
		return nil, err
	}
	d := &Database{login: login, pool: dbsql.OpenDB(connector{login, config})}
	d.pool.SetConnMaxIdleTime(time.Minute)
	greeting, cancel := context.WithTimeoutCause(ctx, connectTimeout, errors.New("no MySQL server answered in time"))
	defer cancel()
	if err := d.pool.PingContext(greeting); err != nil {
		return nil, errors.Join(d.explain(greeting, err), d.Close())
	}
	return d, nil
}

// Close hangs up. The queries must have ended.
func (d *Database) Close() error {
	d.stopping.Wait()
	return d.pool.Close()
}

// TableNames lists the tables and views that the user may see.
func (d *Database) TableNames(ctx context.Context) (names []string, err error) {
	var name string
	err = d.each(ctx, "SELECT TABLE_NAME FROM information_schema.TABLES WHERE TABLE_SCHEMA = ? ORDER BY 1",
		[]any{d.login.Database}, []any{&name}, func() { names = append(names, name) })
	return names, err
}

// Table is nil if there is none. It ignores case but prefers the exact spelling, as a server may hold both t and T.
func (d *Database) Table(ctx context.Context, name string) (*Table, error) {
	table, err := d.describe(ctx, name)
	if table != nil || err != nil {
		return table, err
	}
	names, err := d.TableNames(ctx)
	for _, other := range names {
		if strings.EqualFold(other, name) {
			return d.describe(ctx, other)
		}
	}
	return nil, err
}

// each runs a query, and calls visit with each row in into.
func (d *Database) each(ctx context.Context, query string, args, into []any, visit func()) error {
	rows, err := d.pool.QueryContext(ctx, query, args...)
	if err != nil {
		return d.explain(ctx, err)
	}
	defer rows.Close()
	for rows.Next() {
		if err := rows.Scan(into...); err != nil {
			return d.explain(ctx, err)
		}
		visit()
	}
	return d.explain(ctx, rows.Err())
}

// explain says which server failed, and what to do about it.
func (d *Database) explain(ctx context.Context, err error) error {
	if err == nil {
		return nil
	}
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	advice := ""
	if refusal, ok := errors.AsType[*mysql.MySQLError](err); ok {
		const noDatabaseAccess, badLogin, noTableAccess, noColumnAccess = 1044, 1045, 1142, 1143
		switch refusal.Number {
		case badLogin:
			advice = "; give the password in MYSQL_PWD or an option file"
		case noDatabaseAccess, noTableAccess, noColumnAccess:
			advice = fmt.Sprintf("; on the server, run GRANT SELECT ON %s.* TO %s, with the account's @host if it has one", token.QuoteName(d.login.Database), token.QuoteName(d.login.User))
		}
	} else if errors.Is(err, mysql.ErrInvalidConn) {
		advice = ": the server hung up; run the query again"
	}
	return fmt.Errorf("%s: %w%s", d.login, err, advice)
}
