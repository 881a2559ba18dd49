package differential

import (
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-mysql-org/go-mysql/client"

	"github.com/binlogsql/binlogsql/engine"
	"github.com/binlogsql/binlogsql/internal/enginetest"
	"github.com/binlogsql/binlogsql/internal/jsontext"
	"github.com/binlogsql/binlogsql/internal/mysqltest"
)

// Zero dates are allowed, as binlogsql always allows them.
const sqlMode = "--sql-mode=ONLY_FULL_GROUP_BY,STRICT_TRANS_TABLES,ERROR_FOR_DIVISION_BY_ZERO"

const namedZone = "Europe/Paris"

// arena is connections to the two servers, which have the same rows.
type arena struct {
	mysql, ours *client.Conn
}

func newArena(t *testing.T, seed uint64) arena {
	server := mysqltest.Start(t, mysqltest.MySQL84, "--binlog-row-metadata=FULL", "--default-time-zone=+00:00", "--max-execution-time=20000", sqlMode)
	server.Exec(t, workload(rand.New(rand.NewPCG(seed, 0)))...)
	server.Exec(t, zoneTables(t)...)
	reportPath := filepath.Join(t.TempDir(), "report.csv")
	must(t, os.WriteFile(reportPath, []byte(report), 0o600))
	ours := enginetest.Open(t, engine.Options{Sources: []string{server.LogDir}, Attach: []string{reportPath}})
	server.Exec(t, "CREATE DATABASE binlog", "CREATE DATABASE shop")
	for _, table := range tables()[1:] {
		server.Exec(t, mirror(t, ours, table.name)...)
	}
	server.Exec(t, mirror(t, ours, "shop.plain")...)
	a := arena{mysql: connect(t, server.Port, "root", "", "binlog"), ours: serve(t, ours)}
	// The views that queries create must not reach the log.
	must(t, ask(a.mysql, "SET sql_log_bin = 0").err)
	for _, statement := range slices.Concat(logicTables, nestingViews) {
		must(t, ask(a.ours, statement).err)
		// MySQL cannot read a temporary table twice in one query.
		must(t, ask(a.mysql, strings.Replace(statement, "TEMPORARY ", "", 1)).err)
	}
	for _, statement := range nestingCopies() {
		must(t, ask(a.mysql, statement).err)
	}
	return a
}

func serve(t *testing.T, e *engine.Engine) *client.Conn {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	must(t, err)
	served := make(chan error)
	go func() { served <- e.Serve(t.Context(), listener, engine.ServeOptions{User: "test", Password: "test"}) }()
	t.Cleanup(func() { must(t, <-served) })
	return connect(t, listener.Addr().(*net.TCPAddr).Port, "test", "test", "binlog")
}

// connect uses a client that leaves numbers as the server prints them.
func connect(t *testing.T, port int, user, password, database string) *client.Conn {
	conn, err := client.Connect(fmt.Sprint("127.0.0.1:", port), user, password, database)
	must(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	must(t, ask(conn, "SET NAMES utf8mb4 COLLATE utf8mb4_0900_ai_ci").err)
	return conn
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// mirror is the SQL that makes a copy of one of our tables, with its types and collations.
func mirror(t *testing.T, e *engine.Engine, name string) []string {
	rows, err := e.Query(t.Context(), "SELECT * FROM "+name)
	must(t, err)
	defer rows.Close()
	var definitions, tuples []string
	for _, c := range rows.Columns() {
		definition := c.Type + when(c.Collation != "", " COLLATE "+c.Collation)
		// A row of many long VARCHARs would not fit.
		definitions = append(definitions, "`"+c.Name+"` "+strings.Replace(definition, "(1024)", "(100)", 1)+" NULL")
	}
	for rows.Next() {
		var literals []string
		for i, c := range rows.Columns() {
			switch value, null := rows.AppendText(nil, i); {
			case null:
				literals = append(literals, "NULL")
			case c.Kind == engine.JSON:
				literals = append(literals, jsonLiteral(jsontext.Document(value)))
			case c.Kind == engine.Binary:
				literals = append(literals, fmt.Sprintf("X'%x'", value))
			case strings.HasPrefix(c.Type, "float"):
				literals = append(literals, fmt.Sprint(rows.Values()[i]))
			default:
				literals = append(literals, textLiteral(string(value)))
			}
		}
		tuples = append(tuples, "("+strings.Join(literals, ", ")+")")
	}
	must(t, rows.Err())
	return []string{
		fmt.Sprintf("CREATE TABLE %s (%s)", name, strings.Join(definitions, ", ")),
		fmt.Sprintf("INSERT INTO %s VALUES %s", name, strings.Join(tuples, ", ")),
	}
}

func textLiteral(text string) string { return fmt.Sprintf("_utf8mb4 X'%x'", text) }

// jsonLiteral builds a document piece by piece: parsed as a whole, its DECIMALs would become DOUBLEs.
func jsonLiteral(d jsontext.Document) string {
	var items []string
	for key, value := range d.Items() {
		if key != "" {
			items = append(items, textLiteral(key.Unquote()))
		}
		items = append(items, jsonLiteral(value))
	}
	switch kind := d.Kind(); {
	case kind == jsontext.Object:
		return "JSON_OBJECT(" + strings.Join(items, ", ") + ")"
	case kind == jsontext.Array:
		return "JSON_ARRAY(" + strings.Join(items, ", ") + ")"
	case kind == jsontext.Number && strings.Contains(string(d), ".") && !d.IsDouble():
		return "CAST(" + string(d) + " AS JSON)"
	}
	return "CAST(" + textLiteral(string(d)) + " AS JSON)"
}

// zoneTables teaches MySQL one named zone, since a new server knows none.
func zoneTables(t *testing.T) []string {
	zone, err := time.LoadLocation(namedZone)
	must(t, err)
	var changes []string
	summer := false
	for at := time.Unix(0, 0); at.Year() < 2100; at = at.Add(time.Hour) {
		if at.In(zone).IsDST() != summer {
			summer = !summer
			changes = append(changes, fmt.Sprintf("(1, %d, %t)", at.Unix(), summer))
		}
	}
	return []string{
		"INSERT INTO mysql.time_zone VALUES (1, 'N')",
		"INSERT INTO mysql.time_zone_name VALUES ('" + namedZone + "', 1)",
		"INSERT INTO mysql.time_zone_transition_type VALUES (1, 0, 3600, 0, 'CET'), (1, 1, 7200, 1, 'CEST')",
		"INSERT INTO mysql.time_zone_transition VALUES " + strings.Join(changes, ", "),
	}
}
