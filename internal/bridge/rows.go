package bridge

import (
	"context"
	"fmt"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/binlogsql/binlogsql/internal/fault"
	"github.com/binlogsql/binlogsql/internal/scan"
	"github.com/binlogsql/binlogsql/internal/sqltype"
	"github.com/binlogsql/binlogsql/internal/vector"
)

// FromTable is any of go-mysql-server's tables as a scan.Table, for the statement of ctx. For a
// Table, or a type that embeds one, it is the Source.
func FromTable(ctx *sql.Context, table sql.Table) (scan.Table, error) {
	if ours, ok := sql.GetUnderlyingTable(table).(interface{ Source() scan.Table }); ok {
		return ours.Source(), nil
	}
	return FromRows(ctx, table.Name(), table.Schema(ctx), func(ctx *sql.Context) (sql.RowIter, error) {
		partitions, err := table.Partitions(ctx)
		if err != nil {
			return nil, err
		}
		return sql.NewTableRowIter(ctx, table, partitions), nil
	})
}

// FromRows is a table of the rows that open gives, for the statement of ctx. Each scan calls open once.
func FromRows(ctx *sql.Context, name string, schema sql.Schema, open func(*sql.Context) (sql.RowIter, error)) (scan.Table, error) {
	columns, err := Columns(schema)
	if err != nil {
		return nil, err
	}
	return &rowTable{statement: ctx, name: name, columns: columns, open: open}, nil
}

// Columns is the reverse of Schema.
func Columns(schema sql.Schema) ([]scan.Column, error) {
	columns := make([]scan.Column, len(schema))
	for i, c := range schema {
		t, err := Type(c.Type)
		if err != nil {
			return nil, fmt.Errorf("column %s: %w", c.Name, err)
		}
		columns[i] = scan.Column{Name: c.Name, Type: t, Comment: c.Comment, Nullable: c.Nullable, PrimaryKey: c.PrimaryKey}
	}
	return columns, nil
}

type rowTable struct {
	statement *sql.Context
	name      string
	columns   []scan.Column
	open      func(*sql.Context) (sql.RowIter, error)
}

// guessedRows is about the size of a table of information_schema.
const guessedRows = 1000

func (t *rowTable) Name() string           { return t.name }
func (t *rowTable) Columns() []scan.Column { return t.columns }

func (t *rowTable) Outline(context.Context, scan.Request) (scan.Outline, error) {
	return scan.Outline{Rows: guessedRows}, nil
}

func (t *rowTable) Open(_ context.Context, request scan.Request) (scan.Scan, error) {
	return &rowScan{table: t, request: request}, nil
}

// rowScan has one part, so it is its own reader.
type rowScan struct {
	scan.Plain
	table   *rowTable
	request scan.Request
}

func (s *rowScan) Parts() int             { return 1 }
func (s *rowScan) NewReader() scan.Reader { return s }

func (s *rowScan) Read(ctx context.Context, _ int, yield func(*vector.Batch) error) error {
	statement := s.table.statement.WithContext(ctx)
	rows, err := s.table.open(statement)
	if err != nil {
		return err
	}
	if err := s.readRows(statement, rows, yield); err != nil {
		_ = rows.Close(statement) // The first error is the one to report.
		return err
	}
	return rows.Close(statement)
}

func (s *rowScan) readRows(ctx *sql.Context, rows sql.RowIter, yield func(*vector.Batch) error) error {
	types := make([]sqltype.Type, len(s.request.Fields))
	for i, field := range s.request.Fields {
		types[i] = s.table.columns[field.Column].Type
	}
	buffer, values := vector.NewBuffer(types), make([]sqltype.Value, len(types))
	for ctx.Err() == nil {
		row, err := rows.Next(ctx)
		switch {
		case fault.Ended(err) && buffer.Len() == 0:
			return nil
		case fault.Ended(err):
			return yield(buffer.Batch())
		case err != nil:
			return err
		}
		for i, field := range s.request.Fields {
			values[i] = sqltype.NullValue
			if field.Column >= len(row) { // Some tables of information_schema leave their last columns out.
				continue
			}
			if values[i], err = Value(types[i], row[field.Column], s.request.Zone); err != nil {
				return fmt.Errorf("%s.%s: %w", s.table.name, s.table.columns[field.Column].Name, err)
			}
		}
		if buffer.AppendRow(values); buffer.Full() {
			if err := yield(buffer.Batch()); err != nil {
				return err
			}
			buffer.Reset()
		}
	}
	return ctx.Err()
}
