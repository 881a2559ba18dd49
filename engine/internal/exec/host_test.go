package exec_test

import (
	"context"
	"testing"

	"github.com/binlogsql/binlogsql/engine/internal/expr"
	"github.com/binlogsql/binlogsql/engine/internal/session"
	"github.com/binlogsql/binlogsql/engine/internal/session/tabletest"
	"github.com/binlogsql/binlogsql/internal/budget"
	"github.com/binlogsql/binlogsql/internal/enginetest/stress"
)

const threads = 3

// catalog is the tables of one database, named test.
type catalog []*tabletest.Table

// host serves the tables. At the test's end, it checks that every scan was closed.
func (c catalog) host(t testing.TB, memory int64) *session.Host {
	database := &tabletest.Catalog{DatabaseName: "test", Tables: c}
	host := session.NewHost(session.Config{
		Catalog: database, Threads: threads, Budget: budget.New(stress.Memory(memory)), Database: "test", TimeZone: "+00:00",
		Begin: func(ctx context.Context) (context.Context, func() []string) {
			return ctx, func() []string { return nil }
		},
	})
	t.Cleanup(func() {
		host.Close()
		if count := database.Unclosed(); count != 0 {
			t.Errorf("%d scans and readers were left open", count)
		}
	})
	return host
}

// result is an answer in text.
type result struct {
	columns []*expr.Column
	rows    [][]string
}

func run(ctx context.Context, host *session.Host, query string) (r result, _ error) {
	rows, err := host.Query(ctx, query)
	if err != nil {
		return r, err
	}
	defer rows.Close()
	r.columns = rows.Columns()
	for rows.Next() {
		row := make([]string, len(r.columns))
		for i, c := range r.columns {
			if row[i] = c.Type.Format(rows.Value(i).Clone(), rows.Zone()); rows.Value(i).IsNull() {
				row[i] = "NULL"
			}
		}
		r.rows = append(r.rows, row)
	}
	return r, rows.Err()
}
