package session

import (
	"context"
	"errors"
	"io"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/plan"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/binlogsql/binlogsql/internal/budget"
)

// fixture is a catalog of one database, whose tables have one column, n:
// three holds 1, 2 and 3; endless counts for ever; broken panics at its second row.
type fixture struct {
	sql.TableFunctionProvider
	host *Host

	listings    atomic.Int64 // calls of AllDatabases, and of Database for another name
	open        atomic.Int64 // iterators not yet closed
	logWarnings []string
}

func newFixture(t testing.TB, adjust ...func(*Config)) *fixture {
	f := new(fixture)
	config := Config{
		Analyzer: NewAnalyzer(f),
		Begin: func(ctx context.Context) (context.Context, func() []string) {
			return ctx, func() []string { return f.logWarnings }
		},
		Budget: budget.New(1 << 20), Database: "binlog", TimeZone: "+00:00",
	}
	for _, change := range adjust {
		change(&config)
	}
	f.host = NewHost(config)
	t.Cleanup(f.host.Close)
	return f
}

func (f *fixture) session(t testing.TB) *Session {
	s := f.host.Session(Client{})
	t.Cleanup(s.Close)
	return s
}

func (f *fixture) Name() string { return "binlog" }

func (f *fixture) TableFunction(*sql.Context, string) (sql.TableFunction, bool) { return nil, false }

func (f *fixture) Database(_ *sql.Context, name string) (sql.Database, error) {
	if name != f.Name() {
		f.listings.Add(1)
		return nil, sql.ErrDatabaseNotFound.New(name)
	}
	return f, nil
}

func (f *fixture) HasDatabase(_ *sql.Context, name string) bool { return name == f.Name() }

func (f *fixture) AllDatabases(*sql.Context) []sql.Database {
	f.listings.Add(1)
	return []sql.Database{f}
}

func (f *fixture) GetTableNames(*sql.Context) ([]string, error) {
	return []string{"broken", "endless", "three"}, nil
}

func (f *fixture) GetTableInsensitive(_ *sql.Context, name string) (sql.Table, bool, error) {
	schema := sql.Schema{{Name: "n", Type: types.Int64, Source: name, DatabaseSource: f.Name(), Comment: "A number"}}
	known := name == "three" || name == "endless" || name == "broken"
	return counter{&memoryTable{name: name, schema: schema}, f}, known, nil
}

type counter struct {
	sql.Table
	fixture *fixture
}

func (c counter) PartitionRows(*sql.Context, sql.Partition) (sql.RowIter, error) {
	return &counting{counter: c}, nil
}

type counting struct {
	counter
	n int64
}

func (c *counting) Next(ctx *sql.Context) (sql.Row, error) {
	switch c.n++; {
	case c.n == 1:
		c.fixture.open.Add(1)
	case c.n == 2 && c.Name() == "broken":
		panic("a bug")
	case c.n > 3 && c.Name() == "three":
		return nil, io.EOF
	}
	return sql.Row{c.n}, ctx.Err()
}

func (c *counting) Close(*sql.Context) error {
	if c.n > 0 {
		c.fixture.open.Add(-1)
		c.n = 0
	}
	return nil
}

// rootBuilder builds one iterator for any table.
type rootBuilder struct{ iter sql.RowIter }

func (b rootBuilder) Build(_ *sql.Context, n sql.Node, _ sql.Row) (sql.RowIter, error) {
	if _, ok := n.(*plan.Project); ok {
		return b.iter, nil
	}
	return nil, nil
}

// answer is a statement's rows on one line: "1 a; 2 NULL".
func answer(s *Session, text string) (string, error) {
	rows, err := s.Query(context.Background(), text)
	if err != nil {
		return "", err
	}
	var lines []string
	for rows.Next() {
		cells := make([]string, len(rows.Columns()))
		for i := range cells {
			cell, null := rows.AppendText(nil, i)
			if cells[i] = string(cell); null {
				cells[i] = "NULL"
			}
		}
		lines = append(lines, strings.Join(cells, " "))
	}
	return strings.Join(lines, "; "), rows.Err()
}

func expect(t *testing.T, s *Session, text, want string) {
	t.Helper()
	if got, err := answer(s, text); err != nil || got != want {
		t.Errorf("%.200s: got %q, %v; want %q", text, got, err, want)
	}
}

func run(t *testing.T, s *Session, statements ...string) {
	t.Helper()
	for _, text := range statements {
		if err := s.Exec(t.Context(), text); err != nil {
			t.Fatalf("%.200s: %v", text, err)
		}
	}
}

func codeOf(err error) uint16 {
	if failure, ok := errors.AsType[*Error](err); ok {
		return failure.Code
	}
	return 0
}

func expectError(t *testing.T, s *Session, text string, code uint16) {
	t.Helper()
	if got, err := answer(s, text); codeOf(err) != code {
		t.Errorf("%.200s: got %.200q, error %d (%v); want error %d", text, got, codeOf(err), err, code)
	}
}
