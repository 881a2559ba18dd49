package wire_test

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"database/sql"
	"errors"
	"net"
	"net/http/httptest"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/go-mysql-org/go-mysql/client"
	"github.com/go-mysql-org/go-mysql/mysql"
	driver "github.com/go-sql-driver/mysql"

	"github.com/binlogsql/binlogsql/engine"
	"github.com/binlogsql/binlogsql/internal/enginetest"
	"github.com/binlogsql/binlogsql/internal/mysqltest"
)

const (
	employees = "../../../examples/employees/binlog.000001"
	password  = "pass word"
)

// served is a running server on loopback.
type served struct {
	engine *engine.Engine
	port   string
	// stop ends Serve and waits for it.
	stop func()
}

func listen(t testing.TB) net.Listener {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	return listener
}

func serve(t testing.TB, logs string, options engine.ServeOptions) served {
	return serveOn(t, enginetest.Open(t, engine.Options{Sources: []string{logs}}), listen(t), options)
}

func serveOn(t testing.TB, e *engine.Engine, listener net.Listener, options engine.ServeOptions) served {
	options.Password = password
	ctx, cancel := context.WithCancel(context.Background())
	ended := make(chan error)
	go func() { ended <- e.Serve(ctx, listener, options) }()
	s := served{e, strconv.Itoa(listener.Addr().(*net.TCPAddr).Port), sync.OnceFunc(func() {
		cancel()
		if err := <-ended; err != nil {
			t.Errorf("Serve: %v", err)
		}
	})}
	t.Cleanup(s.stop)
	return s
}

func (s served) address() string { return "127.0.0.1:" + s.port }

// connect returns a go-sql-driver pool of one connection, not yet made.
func (s served) connect(t testing.TB, adjust ...func(*driver.Config)) *sql.DB {
	t.Helper()
	config := driver.NewConfig()
	config.Addr, config.User, config.Passwd, config.Logger = s.address(), "binlog", password, &driver.NopLogger{}
	for _, change := range adjust {
		change(config)
	}
	connector, err := driver.NewConnector(config)
	if err != nil {
		t.Fatal(err)
	}
	db := sql.OpenDB(connector)
	db.SetMaxOpenConns(1)
	t.Cleanup(func() { db.Close() })
	return db
}

// certificates are a server's and a client's settings for TLS on 127.0.0.1.
func certificates() (server, client *tls.Config) {
	issuer := httptest.NewTLSServer(nil)
	defer issuer.Close()
	roots := x509.NewCertPool()
	roots.AddCert(issuer.Certificate())
	return &tls.Config{Certificates: issuer.TLS.Certificates}, &tls.Config{RootCAs: roots, ServerName: "127.0.0.1"}
}

func codeOf(err error) uint16 {
	if failure, ok := errors.AsType[*driver.MySQLError](err); ok {
		return failure.Number
	}
	return 0
}

// cell is the first value of a query's result.
func cell(t testing.TB, db *sql.DB, query string) string {
	t.Helper()
	rows, err := mysqltest.TextRows(db, query)
	if err != nil || len(rows) == 0 {
		t.Fatalf("%.200s: got %d rows, %v", query, len(rows), err)
	}
	return rows[0][0]
}

// waitFor polls, since what it waits for happens on another goroutine.
func waitFor(t testing.TB, what string, happened func() bool) {
	t.Helper()
	for deadline := time.Now().Add(20 * time.Second); !happened(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("waited in vain for %s", what)
		}
	}
}

func rawCodeOf(err error) uint16 {
	if failure, ok := errors.AsType[*mysql.MyError](err); ok {
		return failure.Code
	}
	return 0
}

func resetConnection(t *testing.T, conn *client.Conn) {
	t.Helper()
	conn.ResetSequence()
	if err := conn.WritePacket([]byte{0, 0, 0, 0, mysql.COM_RESET_CONNECTION}); err != nil {
		t.Fatal(err)
	}
	if _, err := conn.ReadOKPacket(); err != nil {
		t.Fatal(err)
	}
}
