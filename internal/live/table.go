package live

import (
	"context"
	dbsql "database/sql"
	"fmt"
	"slices"
	"strings"

	"github.com/binlogsql/binlogsql/internal/scan"
	"github.com/binlogsql/binlogsql/internal/sqltype"
	"github.com/binlogsql/binlogsql/internal/token"
)

// Table is a remote table or view, as it was defined when a statement named it.
type Table struct {
	database  *Database
	name      string
	view      bool
	collation sqltype.Collation
	columns   []column
	described []scan.Column
	// held is the connection of a Snapshot, and otherwise nil.
	held *dbsql.Conn
}

func (t *Table) Name() string                 { return t.name }
func (t *Table) Columns() []scan.Column       { return t.described }
func (t *Table) Collation() sqltype.Collation { return t.collation }

// viewRows stands for the size of a view, which the server would explain only with more privileges.
const viewRows = 1_000_000

func (t *Table) Outline(ctx context.Context, _ scan.Request) (scan.Outline, error) {
	if t.view {
		return scan.Outline{Rows: viewRows, Remote: true}, nil
	}
	rows, err := t.estimateRows(ctx)
	return scan.Outline{Rows: rows, Remote: true}, t.database.explain(ctx, err)
}

// estimateRows asks the server's optimizer, since MySQL 8 keeps information_schema's count for a day.
func (t *Table) estimateRows(ctx context.Context) (int64, error) {
	plan, err := t.database.pool.QueryContext(ctx, "EXPLAIN FORMAT=TRADITIONAL SELECT 1 FROM "+token.QuoteName(t.name))
	if err != nil {
		return 0, err
	}
	defer plan.Close()
	names, err := plan.Columns()
	if err != nil || !plan.Next() {
		return 0, plan.Err()
	}
	var rows dbsql.NullInt64
	cells := slices.Repeat([]any{new(dbsql.RawBytes)}, len(names))
	if at := slices.Index(names, "rows"); at >= 0 {
		cells[at] = &rows
	}
	err = plan.Scan(cells...)
	return rows.Int64, err
}

// Open sends nothing until a reader reads.
func (t *Table) Open(_ context.Context, request scan.Request) (scan.Scan, error) {
	s := &tableScan{table: t, where: t.where(request)}
	for _, field := range request.Fields {
		s.columns = append(s.columns, &t.columns[field.Column])
	}
	return s, nil
}

// tableScan has one part, since only one connection has one snapshot.
type tableScan struct {
	scan.Plain
	table   *Table
	columns []*column
	// where has a clause for each statement.
	where []clause
}

func (s *tableScan) Parts() int             { return 1 }
func (s *tableScan) NewReader() scan.Reader { return &reader{scan: s} }

func (s *tableScan) Describe() string {
	const longest = 200
	switch text := s.where[0].text; {
	case text == "":
		return ""
	case len([]rune(text)) > longest:
		return fmt.Sprintf("sent: %.*s...", longest, text)
	default:
		return "sent: " + text
	}
}

func (s *tableScan) statement(where clause) string {
	var list []string
	for _, c := range s.columns {
		list = append(list, c.selected())
	}
	if list == nil {
		list = []string{"1"}
	}
	statement := "SELECT " + strings.Join(list, ", ") + " FROM " + token.QuoteName(s.table.name)
	if where.text != "" {
		statement += " WHERE " + where.text
	}
	return statement
}
