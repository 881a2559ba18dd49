// Package pass lets a table that is worked out from the logs use the executor on the way: to read in parallel, to sort, and to spill.
package pass

import (
	"context"
	"errors"
	"io"

	"github.com/binlogsql/binlogsql/engine/internal/exec"
	"github.com/binlogsql/binlogsql/engine/internal/expr"
	"github.com/binlogsql/binlogsql/engine/internal/expr/window"
	"github.com/binlogsql/binlogsql/engine/internal/plan"
	"github.com/binlogsql/binlogsql/internal/scan"
	"github.com/binlogsql/binlogsql/internal/sqltype"
)

// Table presents one pass over some rows as a table.
type Table struct {
	scan.Plain
	Types     []sqltype.Type
	PartCount int
	Reader    func() scan.Reader
}

func (t *Table) Name() string { return "pass" }

func (t *Table) Columns() (columns []scan.Column) {
	for _, typ := range t.Types {
		columns = append(columns, scan.Column{Type: typ, Nullable: true})
	}
	return columns
}

func (t *Table) Outline(context.Context, scan.Request) (scan.Outline, error) {
	return scan.Outline{}, nil
}
func (t *Table) Open(context.Context, scan.Request) (scan.Scan, error) { return t, nil }
func (t *Table) Parts() int                                            { return t.PartCount }
func (t *Table) NewReader() scan.Reader                                { return t.Reader() }

// ScanOf plans a scan of all of a table's columns.
func ScanOf(table scan.Table) *plan.Scan {
	n := &plan.Scan{Table: table}
	for i, c := range table.Columns() {
		n.Output, n.Fields = append(n.Output, &expr.Column{Type: c.Type, Nullable: true}), append(n.Fields, scan.Field{Column: i})
	}
	return n
}

// ByKey plans a query that returns the rows of each key together, in the table's order. The key is all the columns
// after the first few:
//
//	SELECT first, few, ROW_NUMBER() OVER (PARTITION BY key) FROM table
//
// A row number of 1 marks the start of the next key, so the keys themselves need not be returned.
func ByKey(table *Table, few int) plan.Node {
	rows := ScanOf(table)
	return &plan.Window{
		Input: rows, Partition: plan.Read(rows.Output[few:]), Dropped: plan.SetOf(rows.Output[few:]),
		Calls: []plan.WindowCall{{Column: &expr.Column{Type: sqltype.Uint64}, Call: window.RowNumber()}},
	}
}

// Run executes a plan, and calls consume with each encoded batch of the result, in order.
func Run(ctx context.Context, threads int, n plan.Node, consume func(exec.Chunk) error) error {
	output := exec.Start(exec.Options{Env: expr.NewEnv(ctx), Threads: threads}, n, exec.Encoded)
	defer output.Close()
	for {
		chunk, err := output.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		if err := consume(chunk); err != nil {
			return err
		}
	}
}
