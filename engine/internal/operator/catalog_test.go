package operator_test

import (
	"context"
	"io"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/binlogsql/binlogsql/engine/internal/session"
	"github.com/binlogsql/binlogsql/internal/budget"
)

// table makes its rows on demand, and notes how it is read.
type table struct {
	name     string
	schema   sql.Schema
	count    int
	row      func(i int) sql.Row
	streamed bool
	// failure, if set, takes the place of the row numbered failsAt, or of the end.
	failure error
	failsAt int

	projection []string
	use        *use
}

type use struct {
	sync.Mutex
	// scans has the columns of each scan.
	scans []string
	open  int
	// failed tells that a scan has returned the table's failure.
	failed bool
}

func newTable(name string, streamed bool, count int, row func(int) sql.Row, columns ...*sql.Column) *table {
	for _, c := range columns {
		c.Source, c.DatabaseSource, c.Nullable = name, "test", true
	}
	return &table{name: name, schema: columns, count: count, row: row, streamed: streamed, use: new(use)}
}

func (t *table) Name() string                                { return t.name }
func (t *table) String() string                              { return t.name }
func (t *table) Streamed() bool                              { return t.streamed }
func (t *table) Collation() sql.CollationID                  { return sql.Collation_Default }
func (t *table) Projections() []string                       { return t.projection }
func (t *table) DataLength(*sql.Context) (uint64, error)     { return 0, nil }
func (t *table) RowCount(*sql.Context) (uint64, bool, error) { return uint64(t.count), false, nil }

func (t *table) PrimaryKeySchema(*sql.Context) sql.PrimaryKeySchema {
	return sql.NewPrimaryKeySchema(t.schema)
}

func (t *table) WithProjections(_ *sql.Context, names []string) (sql.Table, error) {
	projected := *t
	projected.projection = names
	return &projected, nil
}

func (t *table) Schema(*sql.Context) sql.Schema {
	return slices.DeleteFunc(slices.Clone(t.schema), func(c *sql.Column) bool {
		return t.projection != nil && !slices.Contains(t.projection, c.Name)
	})
}

func (t *table) Key() []byte { return nil }

func (t *table) Partitions(*sql.Context) (sql.PartitionIter, error) {
	return sql.PartitionsToPartitionIter(t), nil
}

func (t *table) PartitionRows(ctx *sql.Context, _ sql.Partition) (sql.RowIter, error) {
	s := &scan{table: t}
	var names []string
	for _, c := range t.Schema(ctx) {
		s.places, names = append(s.places, t.schema.IndexOfColName(c.Name)), append(names, c.Name)
	}
	t.use.Lock()
	defer t.use.Unlock()
	t.use.scans = append(t.use.scans, strings.Join(names, ","))
	t.use.open++
	return s, nil
}

type scan struct {
	table  *table
	places []int
	next   int
}

func (s *scan) Next(*sql.Context) (sql.Row, error) {
	if s.table.failure != nil && s.next == s.table.failsAt {
		s.table.use.failed = true
		return nil, s.table.failure
	}
	if s.next == s.table.count {
		return nil, io.EOF
	}
	whole, row := s.table.row(s.next), make(sql.Row, len(s.places))
	for i, place := range s.places {
		row[i] = whole[place]
	}
	s.next++
	return row, nil
}

func (s *scan) Close(*sql.Context) error {
	s.table.use.Lock()
	defer s.table.use.Unlock()
	s.table.use.open--
	return nil
}

// catalog is one database, named test.
type catalog []*table

func (c catalog) Name() string                                                 { return "test" }
func (c catalog) Database(*sql.Context, string) (sql.Database, error)          { return c, nil }
func (c catalog) HasDatabase(_ *sql.Context, name string) bool                 { return name == "test" }
func (c catalog) AllDatabases(*sql.Context) []sql.Database                     { return []sql.Database{c} }
func (c catalog) GetTableNames(*sql.Context) ([]string, error)                 { return nil, nil }
func (c catalog) TableFunction(*sql.Context, string) (sql.TableFunction, bool) { return nil, false }

func (c catalog) WithTableFunctions(...sql.TableFunction) (sql.TableFunctionProvider, error) {
	return c, nil
}

func (c catalog) GetTableInsensitive(_ *sql.Context, name string) (sql.Table, bool, error) {
	at := slices.IndexFunc(c, func(t *table) bool { return strings.EqualFold(t.name, name) })
	if at < 0 {
		return nil, false, nil
	}
	return c[at], true, nil
}

// host serves the tables. At the test's end, it checks that every scan was closed.
func (c catalog) host(t testing.TB, memory int64) *session.Host {
	host := session.NewHost(session.Config{
		Analyzer: session.NewAnalyzer(c), Budget: budget.New(memory), Database: "test", TimeZone: "+00:00",
		Begin: func(ctx context.Context) (context.Context, func() []string) {
			return ctx, func() []string { return nil }
		},
	})
	t.Cleanup(func() {
		host.Close()
		for _, table := range c {
			if table.use.open != 0 {
				t.Errorf("%d scans of %s were left open", table.use.open, table.name)
			}
		}
	})
	return host
}

// result is an answer in text.
type result struct {
	columns []session.Column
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
		for i := range row {
			text, null := rows.AppendText(nil, i)
			if row[i] = string(text); null {
				row[i] = "NULL"
			}
		}
		r.rows = append(r.rows, row)
	}
	return r, rows.Err()
}
