// Package tabletest has tables that make up their rows, for tests that run sessions without logs.
package tabletest

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/binlogsql/binlogsql/internal/bridge"
	"github.com/binlogsql/binlogsql/internal/scan"
	"github.com/binlogsql/binlogsql/internal/sqltype"
	"github.com/binlogsql/binlogsql/internal/vector"
)

// Table makes its rows on demand, and notes how it is read.
type Table struct {
	TableName    string
	TableColumns []scan.Column
	Count        int
	// PartRows is the size of a part. By default there is one.
	PartRows int
	// Row is called from any goroutine. An error takes the place of the row or, at Count, of the end.
	Row func(i int) ([]sqltype.Value, error)

	// Readers counts those that have begun to read and are not closed.
	Readers atomic.Int64
	// Unclosed counts scans.
	Unclosed atomic.Int64

	mu    sync.Mutex
	scans []string
}

// Scans has, for each scan so far, its columns in the table's order with commas between them.
func (t *Table) Scans() []string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.Clone(t.scans)
}

func (t *Table) Name() string           { return t.TableName }
func (t *Table) Columns() []scan.Column { return t.TableColumns }

func (t *Table) Outline(context.Context, scan.Request) (scan.Outline, error) {
	return scan.Outline{Rows: int64(t.Count), Repeatable: true}, nil
}

func (t *Table) Open(_ context.Context, request scan.Request) (scan.Scan, error) {
	var names []string
	for i, c := range t.TableColumns {
		if slices.ContainsFunc(request.Fields, func(f scan.Field) bool { return f.Column == i }) {
			names = append(names, c.Name)
		}
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.scans = append(t.scans, strings.Join(names, ","))
	t.Unclosed.Add(1)
	return &tableScan{table: t, fields: request.Fields, partRows: cmp.Or(t.PartRows, t.Count+1)}, nil
}

type tableScan struct {
	scan.Plain
	table    *Table
	fields   []scan.Field
	partRows int
}

func (s *tableScan) Parts() int { return s.table.Count/s.partRows + 1 }
func (s *tableScan) Close()     { s.table.Unclosed.Add(-1) }

func (s *tableScan) NewReader() scan.Reader { return &reader{tableScan: s} }

type reader struct {
	*tableScan
	buffer *vector.Buffer
}

func (r *reader) Read(ctx context.Context, part int, yield func(*vector.Batch) error) error {
	if r.buffer == nil {
		var types []sqltype.Type
		for _, field := range r.fields {
			types = append(types, r.table.TableColumns[field.Column].Type)
		}
		r.buffer = vector.NewBuffer(types)
		r.table.Readers.Add(1)
	}
	values := make([]sqltype.Value, len(r.fields))
	for i := part * r.partRows; i < (part+1)*r.partRows; i++ {
		row, err := r.table.Row(i)
		if err != nil || i == r.table.Count {
			return cmp.Or(r.flush(ctx, yield), err)
		}
		for j, field := range r.fields {
			values[j] = row[field.Column]
		}
		if r.buffer.AppendRow(values); r.buffer.Full() {
			if err := r.flush(ctx, yield); err != nil {
				return err
			}
		}
	}
	return r.flush(ctx, yield)
}

func (r *reader) flush(ctx context.Context, yield func(*vector.Batch) error) error {
	defer r.buffer.Reset()
	if err := ctx.Err(); err != nil || r.buffer.Len() == 0 {
		return err
	}
	return yield(r.buffer.Batch())
}

func (r *reader) Close() {
	if r.buffer != nil {
		r.table.Readers.Add(-1)
	}
}

// Catalog is one database.
type Catalog struct {
	DatabaseName string
	Tables       []*Table
	// Searches counts the listings of all databases, and the requests for any other.
	Searches atomic.Int64
}

// Unclosed counts the scans and readers of all the tables.
func (c *Catalog) Unclosed() (count int64) {
	for _, t := range c.Tables {
		count += t.Unclosed.Load() + t.Readers.Load()
	}
	return count
}

func (c *Catalog) Name() string { return c.DatabaseName }

func (c *Catalog) HasDatabase(_ *sql.Context, name string) bool { return name == c.DatabaseName }

func (c *Catalog) Database(_ *sql.Context, name string) (sql.Database, error) {
	if name != c.DatabaseName {
		c.Searches.Add(1)
		return nil, sql.ErrDatabaseNotFound.New(name)
	}
	return c, nil
}

func (c *Catalog) AllDatabases(*sql.Context) []sql.Database {
	c.Searches.Add(1)
	return []sql.Database{c}
}

func (c *Catalog) GetTableNames(*sql.Context) (names []string, _ error) {
	for _, t := range c.Tables {
		names = append(names, t.TableName)
	}
	return names, nil
}

func (c *Catalog) GetTableInsensitive(_ *sql.Context, name string) (sql.Table, bool, error) {
	for _, t := range c.Tables {
		if strings.EqualFold(t.TableName, name) {
			return bridge.NewTable(c.DatabaseName, t), true, nil
		}
	}
	return nil, false, nil
}
