package wire_test

import (
	"bytes"
	"context"
	"crypto/tls"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/go-mysql-org/go-mysql/client"
	"github.com/go-mysql-org/go-mysql/mysql"
	driver "github.com/go-sql-driver/mysql"

	"github.com/binlogsql/binlogsql/engine"
	"github.com/binlogsql/binlogsql/internal/enginetest"
)

func TestLoginNeedsTheUserAndThePasswordWithAndWithoutTLS(t *testing.T) {
	serverTLS, clientTLS := certificates()
	s := serve(t, employees, engine.ServeOptions{TLS: serverTLS})
	for _, secure := range []bool{false, true} {
		for _, login := range []struct {
			user, password, database string
			code                     uint16
		}{
			{"binlog", password, "", 0},
			{"binlog", password, "hr", 0},
			{"binlog", password, "nowhere", mysql.ER_BAD_DB_ERROR},
			{"binlog", "", "", mysql.ER_ACCESS_DENIED_ERROR},
			{"binlog", password + "x", "nowhere", mysql.ER_ACCESS_DENIED_ERROR},
			{"root", password, "", mysql.ER_ACCESS_DENIED_ERROR},
			{"", "", "", mysql.ER_ACCESS_DENIED_ERROR},
		} {
			err := s.connect(t, func(c *driver.Config) {
				if c.User, c.Passwd, c.DBName = login.user, login.password, login.database; secure {
					c.TLS = clientTLS
				}
			}).Ping()
			if codeOf(err) != login.code || (err == nil) != (login.code == 0) {
				t.Errorf("%+v, TLS %v: got %v", login, secure, err)
			}
		}
	}
}

// exposed is bound to loopback but says that it listens on every interface.
type exposed struct{ net.Listener }

func (e exposed) Addr() net.Addr {
	return &net.TCPAddr{IP: net.IPv4zero, Port: e.Listener.Addr().(*net.TCPAddr).Port}
}

func TestServeRefusesToStartUnprotected(t *testing.T) {
	e := enginetest.Open(t, engine.Options{Sources: []string{employees}})
	if err := e.Serve(t.Context(), listen(t), engine.ServeOptions{}); err == nil || !strings.Contains(err.Error(), "password") {
		t.Errorf("with no password: got %v", err)
	}
	err := e.Serve(t.Context(), exposed{listen(t)}, engine.ServeOptions{Password: password})
	if err == nil || !strings.Contains(err.Error(), "--tls-cert") {
		t.Errorf("beyond loopback with no TLS: got %v", err)
	}
}

func TestBeyondLoopbackEveryClientMustUseTLS(t *testing.T) {
	serverTLS, clientTLS := certificates()
	s := serveOn(t, enginetest.Open(t, engine.Options{Sources: []string{employees}}), exposed{listen(t)}, engine.ServeOptions{TLS: serverTLS})
	if err := s.connect(t).Ping(); codeOf(err) != 3159 {
		t.Errorf("in the clear: got %v", err)
	}
	if got := cell(t, s.connect(t, func(c *driver.Config) { c.TLS = clientTLS }), "SELECT COUNT(*) FROM changes"); got != "4" {
		t.Errorf("with TLS: got %s changes", got)
	}
}

func TestConnectionsAreCapped(t *testing.T) {
	s := serve(t, employees, engine.ServeOptions{MaxConnections: 1})
	first, second := s.connect(t), s.connect(t)
	cell(t, first, "SELECT 1")
	if err := second.Ping(); codeOf(err) != mysql.ER_CON_COUNT_ERROR {
		t.Errorf("got %v", err)
	}
	first.Close()
	waitFor(t, "the place to be free", func() bool { return second.Ping() == nil })
}

func TestSilentClientIsDroppedButAnIdleSessionStays(t *testing.T) {
	s := serve(t, employees, engine.ServeOptions{LoginTimeout: 500 * time.Millisecond})
	idle := s.connect(t)
	id := cell(t, idle, "SELECT CONNECTION_ID()")
	silent, err := net.Dial("tcp", s.address())
	if err != nil {
		t.Fatal(err)
	}
	defer silent.Close()
	_ = silent.SetDeadline(time.Now().Add(20 * time.Second))
	if _, err := io.ReadAll(silent); err != nil {
		t.Errorf("the server did not hang up: %v", err)
	}
	if now := cell(t, idle, "SELECT CONNECTION_ID()"); now != id {
		t.Errorf("connection %s was replaced by %s", id, now)
	}
}

func (s served) rawClient(t *testing.T, options ...client.Option) *client.Conn {
	t.Helper()
	conn, err := client.Connect(s.address(), "binlog", password, "", options...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { conn.Close() })
	return conn
}

func TestMalformedPacketsCostOnlyTheirConnection(t *testing.T) {
	s := serve(t, employees, engine.ServeOptions{})
	random := rand.New(rand.NewPCG(1, 2))
	for i := range 200 {
		payload := make([]byte, 1+random.IntN(60))
		for i := range payload {
			payload[i] = byte(random.IntN(256) >> random.IntN(9))
		}
		var socket net.Conn
		var sequence byte
		if i%2 == 0 {
			var err error
			if socket, err = net.Dial("tcp", s.address()); err != nil {
				t.Fatal(err)
			}
			sequence = 1 // in place of the login
		} else {
			conn := s.rawClient(t)
			if _, err := conn.Prepare("SELECT ?"); err != nil {
				t.Fatal(err)
			}
			socket = conn.Conn.Conn
			payload = append([]byte{byte(i / 2 % 32), 1, 0, 0, 0}, payload...) // each command, on statement 1
		}
		_, _ = socket.Write(append([]byte{byte(len(payload)), 0, 0, sequence}, payload...))
		_ = socket.(*net.TCPConn).CloseWrite()
		_ = socket.SetDeadline(time.Now().Add(20 * time.Second))
		if _, err := io.ReadAll(socket); errors.Is(err, os.ErrDeadlineExceeded) {
			t.Fatalf("packet % x: the server neither answered nor hung up", payload)
		}
		socket.Close()
	}
	db := s.connect(t)
	waitFor(t, "their sessions to end", func() bool { return cell(t, db, "SELECT COUNT(*) FROM information_schema.processlist") == "1" })
}

// busy keeps a core at work for hours, in little memory.
const busy = "SELECT COUNT(*) FROM events a, events b, events c, events d, events e, events f, events g, events h, events i, events j" +
	" WHERE a.size + b.size + c.size + d.size + e.size + f.size + g.size + h.size + i.size + j.size < 0"

const busyIDs = "SELECT COALESCE(MAX(id), 0) FROM information_schema.processlist WHERE info LIKE 'SELECT COUNT%'"

func TestKillOrDisconnectEndsTheWork(t *testing.T) {
	serverTLS, clientTLS := certificates()
	s := serve(t, employees, engine.ServeOptions{TLS: serverTLS})
	watcher := s.connect(t)
	kill := func(how string) func(string, context.CancelFunc) {
		return func(id string, _ context.CancelFunc) {
			if _, err := watcher.Exec(how + id); err != nil {
				t.Error(err)
			}
		}
	}
	disconnect := func(_ string, cancel context.CancelFunc) { cancel() }
	for name, way := range map[string]struct {
		stop func(id string, cancel context.CancelFunc)
		tls  *tls.Config
		code uint16
	}{
		"KILL QUERY":          {stop: kill("KILL QUERY "), code: mysql.ER_QUERY_INTERRUPTED},
		"KILL":                {stop: kill("KILL ")},
		"disconnect":          {stop: disconnect},
		"disconnect over TLS": {stop: disconnect, tls: clientTLS},
	} {
		t.Run(name, func(t *testing.T) {
			db := s.connect(t, func(c *driver.Config) { c.TLS = way.tls })
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			failed := make(chan error)
			go func() { _, err := db.ExecContext(ctx, busy); failed <- err }()
			waitFor(t, "the query to start", func() bool { return cell(t, watcher, busyIDs) != "0" })
			time.Sleep(30 * time.Millisecond) // past planning
			id := cell(t, watcher, busyIDs)
			way.stop(id, cancel)
			waitFor(t, "the query to end", func() bool { return cell(t, watcher, busyIDs) == "0" })
			if err := <-failed; err == nil || way.code != 0 && (codeOf(err) != way.code || cell(t, db, "SELECT CONNECTION_ID()") != id) {
				t.Fatalf("got %v, want error %d and the connection kept", err, way.code)
			}
		})
	}
}

func TestShutdownEndsQueriesEvenOfClientsThatDoNotRead(t *testing.T) {
	for _, byClosingTheEngine := range []bool{false, true} {
		s := serveWithin(t, roomToStream)
		stalled, err := s.connect(t).Query("SELECT REPEAT(a.file, 1000) FROM events a, events b, events c, events d, events e")
		if err != nil {
			t.Fatal(err)
		}
		if byClosingTheEngine {
			s.engine.Close()
		}
		s.stop()
		for stalled.Next() {
		}
		if stalled.Err() == nil {
			t.Error("a result that was cut short ended as if whole")
		}
		if s.connect(t).Ping() == nil {
			t.Error("the port is still open")
		}
	}
}

func TestSeveralStatementsRunInTurnOnlyWhereTheClientAsked(t *testing.T) {
	s := serve(t, employees, engine.ServeOptions{})
	if _, err := s.connect(t).Exec("SELECT 1; SELECT 2"); codeOf(err) != mysql.ER_PARSE_ERROR {
		t.Errorf("unasked: got %v", err)
	}
	db := s.connect(t, func(c *driver.Config) { c.MultiStatements = true })
	rows, err := db.Query("SET @a = 'x;'; SELECT @a; CREATE VIEW v AS SELECT 2 n; SELECT n FROM v; DELETE FROM changes; SET @a = 'late'")
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for more := true; more; more = rows.NextResultSet() {
		for rows.Next() {
			got = append(got, "")
			_ = rows.Scan(&got[len(got)-1])
		}
	}
	if strings.Join(got, " ") != "x; 2" || codeOf(rows.Err()) != mysql.ER_OPTION_PREVENTS_STATEMENT || cell(t, db, "SELECT @a") != "x;" {
		t.Errorf("got %q, %v", got, rows.Err())
	}
}

func TestValuesOfEveryLengthArriveWhole(t *testing.T) {
	db := serveWithin(t, 1<<30).connect(t)
	// A value's length takes 1, 3, 4 or 9 bytes, and 16 MiB - 5 fills a text packet exactly.
	for _, length := range []int{0, 250, 251, 1<<16 - 1, 1 << 16, 1<<24 - 5, 1<<24 - 7, 1 << 24} {
		for filter, args := range map[string][]any{"": nil, "WHERE 1 = ?": {1}} {
			query := db.QueryRow(fmt.Sprintf("SELECT REPEAT('x', %d) FROM DUAL %s", length, filter), args...)
			var got []byte
			if err := query.Scan(&got); err != nil || len(got) != length || bytes.Count(got, []byte("x")) != length {
				t.Errorf("got %d bytes of %d, %v", len(got), length, err)
			}
		}
	}
}

func TestPreparedStatementsTakeEachKindOfArgument(t *testing.T) {
	db := serve(t, employees, engine.ServeOptions{}).connect(t)
	statement, err := db.Prepare("SELECT ?, COUNT(*) FROM changes WHERE type = ? AND timestamp > ? LIMIT ?")
	if err != nil {
		t.Fatal(err)
	}
	for want, arg := range map[string]any{"-1": -1, "18446744073709551615": uint64(1<<64 - 1), "0.5": 0.5, "é'": "é'", "\xff\x00": []byte{0xff, 0}, "": nil} {
		var got sql.NullString
		var count int
		err := statement.QueryRow(arg, "insert", time.Date(2001, 2, 3, 4, 5, 6, 0, time.UTC), 5).Scan(&got, &count)
		if err != nil || got.String != want || got.Valid != (arg != nil) || count != 3 {
			t.Errorf("%#v: got %v and %d inserts, %v", arg, got, count, err)
		}
	}
	if _, err := db.Prepare("DELETE FROM changes WHERE position = ?"); codeOf(err) != mysql.ER_OPTION_PREVENTS_STATEMENT {
		t.Errorf("preparing a DELETE: got %v", err)
	}
}

func TestEndOfAResultCountsItsWarnings(t *testing.T) {
	conn := serve(t, employees, engine.ServeOptions{}).rawClient(t, func(c *client.Conn) error {
		c.UnsetCapability(mysql.CLIENT_DEPRECATE_EOF) // this client reads the count only from the older packet
		return nil
	})
	for query, want := range map[string]uint16{"SELECT size / 0 FROM changes": 1, "DO 1 / 0": 1, "SELECT 1": 0} {
		if result, err := conn.Execute(query); err != nil || result.Warnings != want {
			t.Errorf("%s: got %+v, %v", query, result, err)
		}
	}
}

func TestResettingAConnectionForgetsItsSession(t *testing.T) {
	conn := serve(t, employees, engine.ServeOptions{}).rawClient(t)
	if _, err := conn.Execute("CREATE VIEW v AS SELECT 1 one"); err != nil {
		t.Fatal(err)
	}
	if fields, err := conn.FieldList("v", ""); err != nil || len(fields) != 1 || string(fields[0].Name) != "one" {
		t.Fatalf("got %v, %v", fields, err)
	}
	resetConnection(t, conn)
	if _, err := conn.Execute("SELECT * FROM v"); err == nil {
		t.Error("the view is still there")
	}
}
