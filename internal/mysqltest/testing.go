package mysqltest

import (
	"database/sql"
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
