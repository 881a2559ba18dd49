package tuple

import (
	"io"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/binlogsql/binlogsql/internal/budget"
	"github.com/binlogsql/binlogsql/internal/fault"
)

// Each runs a node to its end, and hands over each row.
func Each(ctx *sql.Context, b sql.NodeExecBuilder, node sql.Node, outer sql.Row, take func(sql.Row) error) (err error) {
	rows, err := b.Build(ctx, node, outer)
	if err != nil {
		return err
	}
	defer func() {
		if closeErr := rows.Close(ctx); err == nil {
			err = closeErr
		}
	}()
	for {
		row, err := rows.Next(ctx)
		if err == nil {
			err = take(row)
		}
		if err != nil {
			if fault.Ended(err) {
				return nil
			}
			return err
		}
	}
}

// Collect runs a node and keeps its rows, at the account's cost.
func Collect(ctx *sql.Context, b sql.NodeExecBuilder, node sql.Node, outer sql.Row, account *budget.Account) (rows []sql.Row, _ error) {
	err := Each(ctx, b, node, outer, func(row sql.Row) error {
		rows = append(rows, row)
		return account.Add(ctx, budget.RowSize(ctx, row))
	})
	return rows, err
}

// Blocking is the iterator of an operator that needs all its input before its
// first row. It does the work at the first Next, not when the plan is built,
// and what the work charges is given back at Close.
func Blocking(work func(*sql.Context, *budget.Account) (sql.RowIter, error)) sql.RowIter {
	return &blocking{work: work}
}

type blocking struct {
	work    func(*sql.Context, *budget.Account) (sql.RowIter, error)
	rows    sql.RowIter
	account budget.Account
	watch   Watch
}

func (b *blocking) Next(ctx *sql.Context) (sql.Row, error) {
	if b.rows == nil {
		rows, err := b.work(ctx, &b.account)
		if err != nil {
			return nil, err
		}
		b.rows = rows
	}
	if err := b.watch.Check(ctx); err != nil {
		return nil, err
	}
	return b.rows.Next(ctx)
}

func (b *blocking) Close(ctx *sql.Context) error {
	defer b.account.Release(ctx)
	if b.rows == nil {
		return nil
	}
	return b.rows.Close(ctx)
}

// Over iterates over rows that stay the caller's.
func Over(rows []sql.Row) sql.RowIter { return &over{rows} }

type over struct{ rows []sql.Row }

func (o *over) Next(*sql.Context) (sql.Row, error) {
	if len(o.rows) == 0 {
		return nil, io.EOF
	}
	row := o.rows[0]
	o.rows = o.rows[1:]
	return row[:len(row):len(row)], nil
}

func (o *over) Close(*sql.Context) error { return nil }

// Holds tells whether a condition is true for a row. A nil condition always is.
func Holds(ctx *sql.Context, condition sql.Expression, row sql.Row) (bool, error) {
	if condition == nil {
		return true, nil
	}
	v, err := sql.EvaluateCondition(ctx, condition, row)
	return v == true, err
}

// Describe prints a plan node above its children.
func Describe(title string, children ...sql.Node) string {
	printer := sql.NewTreePrinter()
	_ = printer.WriteNode("%s", title) // The printer fails only when used out of order.
	lines := make([]string, len(children))
	for i, child := range children {
		lines[i] = child.String()
	}
	_ = printer.WriteChildren(lines...)
	return printer.String()
}
