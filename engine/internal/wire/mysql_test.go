package wire_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/go-mysql-org/go-mysql/client"
	"github.com/go-mysql-org/go-mysql/mysql"

	"github.com/binlogsql/binlogsql/engine"
	"github.com/binlogsql/binlogsql/internal/enginetest"
	"github.com/binlogsql/binlogsql/internal/mysqltest"
)

// pair has the ports of a real MySQL and of a server over its logs. Both have the user binlog, and d.items: there a
// table, and here a view of the changes to its twin.
type pair struct {
	mysql, ours string
	// oursNative serves the user native, who in MySQL has mysql_native_password.
	oursNative string
}

// itemColumns are those of d.items: a name, a type, and the value in the first row. The second row has only an id.
var itemColumns = [][3]string{
	{"id", "INT NOT NULL", "1"}, {"tiny", "TINYINT", "-5"}, {"big", "BIGINT UNSIGNED", "18446744073709551615"},
	{"price", "DECIMAL(10, 2)", "12.50"}, {"ratio", "DOUBLE", "0.25"}, {"flag", "BIT(1)", "1"},
	{"day", "DATE", "'2024-02-29'"}, {"moment", "DATETIME(6)", "'2024-02-29 12:34:56.000789'"},
	{"stamp", "TIMESTAMP NULL", "'2024-03-01 00:00:01'"}, {"span", "TIME", "'10:20:30'"}, {"vintage", "YEAR", "1999"},
	{"prénom", "VARCHAR(20)", "'Zoë €'"}, {"western", "VARCHAR(20) CHARACTER SET latin1", "'café'"},
	{"world", "TEXT", `'ソ髙я😀\\'`}, {"japanese", "CHAR(4) CHARACTER SET cp932", "0xEEE0835C"}, {"raw", "VARBINARY(4)", "0x00E9FF"},
	{"size", "ENUM('petit', 'géant')", "'géant'"}, {"tags", "SET('a', 'é')", "'a,é'"}, {"doc", "JSON", `'{"é": [1, "я"]}'`},
}

func startPair(t *testing.T) pair {
	real := mysqltest.Start(t, mysqltest.MySQL84, "--sql-mode=", "--default-time-zone=+00:00", "--mysql-native-password=ON")
	var definitions, values, renamed []string
	for _, c := range itemColumns {
		definitions, values, renamed = append(definitions, c[0]+" "+c[1]), append(values, c[2]), append(renamed, "new_"+c[0]+" AS "+c[0])
	}
	// Both sides get this view from a UTF-8 session, and other sessions must see its text as that one would.
	const greeting = "CREATE VIEW greeting AS SELECT 'привет' AS word, HEX('é') AS bytes, 'a' = 'A ' AS padded"
	real.Exec(t, "SET NAMES utf8mb4", "CREATE DATABASE d", "USE d", "CREATE TABLE stock ("+strings.Join(definitions, ", ")+")",
		"INSERT INTO stock VALUES ("+strings.Join(values, ", ")+")", "INSERT INTO stock (id) VALUES (2)",
		greeting,
		"CREATE USER binlog IDENTIFIED BY '"+password+"', native IDENTIFIED WITH mysql_native_password BY '"+password+"'", "GRANT ALL ON d.* TO binlog, native")
	real.Exec(t, typesTable()...)
	real.Exec(t, "SET sql_log_bin = 0", "CREATE TABLE items AS SELECT * FROM stock")
	init := writeInit(t, "USE d; CREATE VIEW items AS SELECT "+strings.Join(renamed, ", ")+" FROM stock;"+greeting)
	e := enginetest.Open(t, engine.Options{Sources: []string{real.LogDir}, Init: init})
	p := pair{strconv.Itoa(real.Port), serveOn(t, e, listen(t), engine.ServeOptions{}).port, serveOn(t, e, listen(t), engine.ServeOptions{User: "native"}).port}
	dial(t, p.mysql) // After a first login, MySQL asks for neither TLS nor its RSA key.
	return p
}

func writeInit(t *testing.T, text string) (path string) {
	path = filepath.Join(t.TempDir(), "init.sql")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// The subtests share one real server, since it is slow to start.
func TestClientsGetWhatMySQLGivesThem(t *testing.T) {
	t.Parallel()
	p := startPair(t)
	t.Run("types", p.testTypes)
	t.Run("character sets", p.testCharsets)
	t.Run("arguments", p.testArguments)
	t.Run("transactions", p.testTransactions)
	t.Run("drivers", p.testDrivers)
}

func dial(t *testing.T, port string, options ...client.Option) *client.Conn {
	t.Helper()
	conn, err := client.Connect("127.0.0.1:"+port, "binlog", password, "d", options...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { conn.Close() })
	return conn
}

// sessions are a connection to each server of a pair.
type sessions struct {
	t            *testing.T
	theirs, ours *client.Conn
}

func (p pair) connect(t *testing.T, options ...client.Option) sessions {
	return sessions{t, dial(t, p.mysql, options...), dial(t, p.ours, options...)}
}

// compare expects ask to give the same for both servers.
func (s sessions) compare(what string, ask func(*client.Conn) string) {
	s.t.Helper()
	if got, want := ask(s.ours), ask(s.theirs); got != want {
		s.t.Errorf("%q:\ngot  %s\nwant %s", what, got, want)
	}
}

// run compares a statement's error number, or else its column names and the bytes of its rows.
func (s sessions) run(statement string, args ...any) {
	s.t.Helper()
	s.compare(fmt.Sprint(statement, args), func(conn *client.Conn) string { return outcome(conn.Execute(statement, args...)) })
}

func outcome(result *mysql.Result, err error) string {
	if err != nil {
		return fmt.Sprint("error ", rawCodeOf(err))
	}
	var text strings.Builder
	if result.HasResultset() {
		for _, field := range result.Fields {
			fmt.Fprintf(&text, "%+q ", field.Name)
		}
		fmt.Fprintf(&text, "%+q", result.RowDatas)
	}
	return text.String()
}

func (p pair) testArguments(t *testing.T) {
	s := p.connect(t)
	typed := func(code byte, bytes string) mysql.TypedBytes {
		return mysql.TypedBytes{Type: code, Bytes: []byte(bytes)}
	}
	const leapDay, noon, micros = "\xe8\x07\x02\x1d", "\x0c\x22\x38", "\x15\x03\x00\x00"
	date, moment := typed(mysql.MYSQL_TYPE_DATE, leapDay), typed(mysql.MYSQL_TYPE_DATETIME, leapDay+noon+micros)
	span, document := typed(mysql.MYSQL_TYPE_TIME, "\x00\x00\x00\x00\x00\x0a\x14\x1e"), typed(mysql.MYSQL_TYPE_JSON, `{"é":[1,"я"]}`)
	for _, arg := range []any{
		date, moment, span, typed(mysql.MYSQL_TYPE_DATETIME, leapDay), typed(mysql.MYSQL_TYPE_TIMESTAMP, leapDay+noon),
		typed(mysql.MYSQL_TYPE_TIME, "\x01\x02\x00\x00\x00"+noon+micros), typed(mysql.MYSQL_TYPE_NEWDECIMAL, "1.50"), int64(7), 0.25,
	} {
		s.compare(fmt.Sprint("the type of ", arg), func(conn *client.Conn) string {
			result, err := conn.Execute("SELECT ?", arg)
			if err != nil {
				return err.Error()
			}
			return fmt.Sprint(result.Fields[0].Type, " ", outcome(result, nil))
		})
		s.run("SELECT CONCAT(?, '') AS text", arg)
	}
	s.run("SELECT ?, ?", document, "é")
	s.run("SELECT id FROM items WHERE day = ? AND moment = ? AND span = ? AND stamp > ?", date, moment, span, date)
	s.run("SELECT id FROM items WHERE JSON_CONTAINS(doc, ?) AND doc = CAST(? AS JSON) AND id = ?", document, document, 1)
	s.run("SELECT id FROM items WHERE doc = ?", document)
	s.run("SELECT JSON_ARRAY(?, ?) AS a, JSON_TYPE(?) AS b", document, nil, document)
	// The number of the type JSON is left alone where it is a value.
	s.run("SELECT ? AS a, ? AS b", int64(mysql.MYSQL_TYPE_JSON)*0x010101010101, document)
}

func (p pair) testTransactions(t *testing.T) {
	s := p.connect(t)
	const flags = mysql.SERVER_STATUS_IN_TRANS | mysql.SERVER_STATUS_IN_TRANS_READONLY | mysql.SERVER_STATUS_AUTOCOMMIT
	for statement := range strings.SplitSeq(`SELECT id FROM items; BEGIN; SELECT 1; SAVEPOINT a; ROLLBACK TO a; RELEASE SAVEPOINT a;
		SET autocommit = 1; CREATE TEMPORARY TABLE x AS SELECT 1; COMMIT; START TRANSACTION READ ONLY; COMMIT AND CHAIN;
		ROLLBACK AND NO CHAIN NO RELEASE; ROLLBACK AND CHAIN; CREATE VIEW y AS SELECT 1; BEGIN; DROP VIEW y; SET autocommit = 0; SELECT 1;
		SELECT id FROM items; COMMIT; SELECT id FROM items; SET autocommit = 1; SET SESSION TRANSACTION READ ONLY; BEGIN;
		START TRANSACTION READ WRITE; ROLLBACK`, ";") {
		s.compare(statement, func(conn *client.Conn) string {
			result, err := conn.Execute(statement)
			if err != nil {
				t.Fatalf("%s: %v", statement, err)
			}
			return fmt.Sprintf("%#x", result.Status&flags)
		})
	}
}
