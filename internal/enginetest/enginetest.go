// Package enginetest runs queries for tests.
package enginetest

import (
	"context"
	"strings"
	"testing"

	"github.com/binlogsql/binlogsql/engine"
	"github.com/binlogsql/binlogsql/internal/enginetest/stress"
)

// Open opens an engine until the test ends. Unless the options name a cache, it has an empty one.
// Package stress tells how the environment can make its work harder.
func Open(t testing.TB, options engine.Options) *engine.Engine {
	t.Helper()
	if options.Source.CacheDir == "" {
		options.Source.CacheDir = t.TempDir()
	}
	options.MaxMemory = stress.Memory(options.MaxMemory)
	e, err := engine.Open(t.Context(), options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := e.Close(); err != nil {
			t.Error(err)
		}
	})
	return e
}

// Logs is Open with default options.
func Logs(t testing.TB, sources ...string) *engine.Engine {
	t.Helper()
	return Open(t, engine.Options{Sources: sources})
}

// Querier is an engine or a session.
type Querier interface {
	Query(ctx context.Context, sql string, args ...any) (*engine.Rows, error)
}

// Result is a query's rows as MySQL would print them, with NULL as "NULL".
type Result struct {
	Rows     [][]string
	Warnings []string
}

// Try runs a query that may fail. The result has the rows before the failure.
func Try(ctx context.Context, q Querier, query string) (result Result, _ error) {
	rows, err := q.Query(ctx, query)
	if err != nil {
		return result, err
	}
	defer rows.Close()
	for rows.Next() {
		cells := make([]string, len(rows.Columns()))
		for i := range cells {
			text, isNull := rows.AppendText(nil, i)
			if cells[i] = string(text); isNull {
				cells[i] = "NULL"
			}
		}
		result.Rows = append(result.Rows, cells)
	}
	result.Warnings = rows.Warnings()
	return result, rows.Err()
}

// Query runs a query that must succeed.
func Query(t testing.TB, q Querier, query string) Result {
	t.Helper()
	result, err := Try(t.Context(), q, query)
	if err != nil {
		t.Fatalf("%s: %v", query, err)
	}
	return result
}

// Text has a line for each row, with " | " between cells.
func Text(rows [][]string) string {
	lines := make([]string, len(rows))
	for i, cells := range rows {
		lines[i] = strings.Join(cells, " | ")
	}
	return strings.Join(lines, "\n")
}

// Expect checks a query's Text.
func Expect(t testing.TB, q Querier, query, want string) {
	t.Helper()
	if got := Text(Query(t, q, query).Rows); got != want {
		t.Errorf("%s\ngot:\n%.2000s\nwant:\n%.2000s", query, got, want)
	}
}
