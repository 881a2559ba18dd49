package report

import (
	"context"
	"errors"
	"fmt"

	"github.com/binlogsql/binlogsql/internal/sqltext"
)

// figure is the part that all figures share.
type figure struct {
	// SQL is the statements that gave its numbers.
	SQL []string
}

// reader runs queries. After one fails it runs no more, and figures come out empty.
type reader struct {
	ctx  context.Context
	logs Logs
	err  error
}

// each runs a query for a figure. It scans each row into targets, then calls row, if there is one.
func (r *reader) each(f *figure, sql string, row func(), targets ...any) {
	if r.err != nil {
		return
	}
	f.SQL = append(f.SQL, sql)
	rows, err := r.logs.Query(r.ctx, sql)
	if err != nil {
		r.err = err
		return
	}
	for r.err == nil && rows.Next() {
		if r.err = rows.Scan(targets...); r.err == nil && row != nil {
			row()
		}
	}
	r.err = errors.Join(r.err, rows.Close())
}

// table names a logged table.
type table struct{ Schema, Name string }

func (t table) String() string { return t.Schema + "." + t.Name }

func (t table) condition() string {
	return fmt.Sprintf("schema_name = %s AND table_name = %s", literal(t.Schema), literal(t.Name))
}

func literal(text string) []byte { return sqltext.AppendString(nil, []byte(text)) }

// counts are changes by their type.
type counts struct{ Inserts, Updates, Deletes int64 }

func (c counts) Changes() int64 { return c.Inserts + c.Updates + c.Deletes }
