package mysqltest

import (
	"database/sql"
	"fmt"
	"os"
	"path/filepath"
	"testing"
)

// Require skips a test that needs an outside program which is missing, or any
// such test under -short. With BINLOGSQL_TEST_ALL set, a missing program fails it.
func Require(t testing.TB, program string, present bool) {
	t.Helper()
	switch {
	case testing.Short():
		t.Skipf("needs %s, which -short leaves out", program)
	case present:
	case os.Getenv("BINLOGSQL_TEST_ALL") != "":
		t.Fatalf("%s is not installed", program)
	default:
		t.Skipf("%s is not installed; .ci/run installs it", program)
	}
}

// Start runs a server until the test ends.
func Start(t testing.TB, version Version, options ...string) *Server {
	t.Helper()
	Require(t, "server "+string(version), version.Installed())
	s, err := Launch(t.TempDir(), version, options...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = s.DB.Close()
		select {
		case <-s.exited:
			if log, err := os.ReadFile(filepath.Join(s.dir, "error.log")); err == nil && t.Failed() {
				t.Logf("the server had ended; its log ends:\n%s", log[max(0, len(log)-8<<10):])
			}
		default:
		}
		s.Kill()
	})
	return s
}

// Exec runs statements, each of which must succeed.
func (s *Server) Exec(t testing.TB, statements ...string) {
	t.Helper()
	for _, statement := range statements {
		if _, err := s.DB.Exec(statement); err != nil {
			t.Fatalf("%.500s: %v", statement, err)
		}
	}
}

// Connect opens another connection, until the test ends.
func (s *Server) Connect(t testing.TB, database string) *sql.DB {
	db, err := sql.Open("mysql", s.DSN(database))
	if err != nil {
		t.Fatal(err)
	}
	db.SetMaxOpenConns(1)
	t.Cleanup(func() { _ = db.Close() })
	return db
}

// Address is the server's for an account, as a source or a target.
func (s *Server) Address(user string) string {
	return fmt.Sprintf("mysql://%s@127.0.0.1:%d", user, s.Port)
}

// Place is the end of the server's logs, as FILE:POSITION.
func (s *Server) Place(t testing.TB) string {
	t.Helper()
	status := s.Rows(t, s.spelled("SHOW BINARY LOG STATUS", "SHOW MASTER STATUS"))[0]
	return status[0] + ":" + status[1]
}

// Dump makes one of a database that records its place, unless the options say otherwise, and returns its path.
func (s *Server) Dump(t testing.TB, database string, options ...string) string {
	t.Helper()
	place := "--source-data=2"
	if s.Version == MariaDB || s.Version == MySQL57 {
		place = "--master-data=2"
	}
	return s.BareDump(t, database, append([]string{"--single-transaction", place}, options...)...)
}

// BareDump is Dump with only the given options.
func (s *Server) BareDump(t testing.TB, database string, options ...string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "dump.sql")
	if out, err := s.Client("mysqldump", append(options, "--result-file="+path, "--databases", database)...).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	return path
}

// ResetLogs removes the server's logs and GTIDs.
func (s *Server) ResetLogs(t testing.TB) {
	t.Helper()
	s.Exec(t, s.spelled("RESET BINARY LOGS AND GTIDS", "RESET MASTER"))
}

func (s *Server) spelled(since84, earlier string) string {
	if s.Version == MySQL84 || s.Version == MySQL96 {
		return since84
	}
	return earlier
}

// Rows returns a query's result as the server prints it, with NULL as "NULL".
func (s *Server) Rows(t testing.TB, query string) [][]string {
	t.Helper()
	rows, err := TextRows(s.DB, query)
	if err != nil {
		t.Fatalf("%.500s: %v", query, err)
	}
	return rows
}

// TextRows is Server.Rows for any server, binlogsql's too.
func TextRows(db *sql.DB, query string) ([][]string, error) {
	rows, err := db.Query(query)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	names, err := rows.Columns()
	if err != nil {
		return nil, err
	}
	cells, targets := make([]sql.NullString, len(names)), make([]any, len(names))
	for i := range cells {
		targets[i] = &cells[i]
	}
	var result [][]string
	for rows.Next() {
		if err := rows.Scan(targets...); err != nil {
			return nil, err
		}
		row := make([]string, len(cells))
		for i, cell := range cells {
			row[i] = "NULL"
			if cell.Valid {
				row[i] = cell.String
			}
		}
		result = append(result, row)
	}
	return result, rows.Err()
}
