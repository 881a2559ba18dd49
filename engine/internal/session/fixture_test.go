package session

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/binlogsql/binlogsql/engine/internal/session/tabletest"
	"github.com/binlogsql/binlogsql/internal/budget"
	"github.com/binlogsql/binlogsql/internal/enginetest/stress"
	"github.com/binlogsql/binlogsql/internal/scan"
	"github.com/binlogsql/binlogsql/internal/sqltype"
)

// fixture is a catalog of one database, whose tables have one column, n: three holds 1, 2 and 3;
// endless counts for ever; broken panics at its second row.
type fixture struct {
	tabletest.Catalog
	host        *Host
	endless     *tabletest.Table
	logWarnings []string
}

func newFixture(t testing.TB, adjust ...func(*Config)) *fixture {
	counter := func(name string, count int) *tabletest.Table {
		return &tabletest.Table{
			TableName: name, TableColumns: []scan.Column{{Name: "n", Type: sqltype.Int64, Comment: "A number"}}, Count: count,
			Row: func(i int) ([]sqltype.Value, error) {
				if name == "broken" && i == 1 {
					panic("a bug")
				}
				return []sqltype.Value{sqltype.WordValue(int64(i + 1))}, nil
			},
		}
	}
	f := &fixture{endless: counter("endless", 1<<50)}
	broken := counter("broken", 3)
	broken.PartRows = 1
	f.DatabaseName, f.Tables = "binlog", []*tabletest.Table{broken, f.endless, counter("three", 3)}
	config := Config{
		Catalog: &f.Catalog,
		Begin: func(ctx context.Context) (context.Context, func() []string) {
			return ctx, func() []string { return f.logWarnings }
		},
		Threads: 2, Budget: budget.New(stress.Memory(0)), Database: "binlog", TimeZone: "+00:00",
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

// answer is a statement's rows on one line: "1 a; 2 NULL".
func answer(s *Session, text string) (string, error) {
	rows, err := s.Query(context.Background(), text)
	if err != nil {
		return "", err
	}
	var lines []string
	for rows.Next() {
		cells := make([]string, len(rows.Columns()))
		for i, c := range rows.Columns() {
			if cells[i] = c.Type.Format(rows.Value(i).Clone(), rows.Zone()); rows.Value(i).IsNull() {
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
