package operator

import (
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/iters"
	"github.com/dolthub/go-mysql-server/sql/plan"

	"github.com/binlogsql/binlogsql/engine/internal/operator/tuple"
)

// sieve passes the rows that keep accepts, and releases counts at the end.
type sieve struct {
	sql.RowIter
	counts *tuple.Counts
	keep   func(*sql.Context, sql.Row) (bool, error)
}

func (s *sieve) Next(ctx *sql.Context) (sql.Row, error) {
	for {
		row, err := s.RowIter.Next(ctx)
		if err != nil {
			return nil, err
		}
		if keep, err := s.keep(ctx, row); keep || err != nil {
			return row, err
		}
	}
}

func (s *sieve) Close(ctx *sql.Context) error {
	s.counts.Release(ctx)
	return s.RowIter.Close(ctx)
}

func distinct(schema sql.Schema, rows sql.RowIter) sql.RowIter {
	seen := tuple.NewCounts(schema)
	return &sieve{rows, seen, func(ctx *sql.Context, row sql.Row) (bool, error) { return seen.Add(ctx, row) }}
}

func (b *builder) setOperation(ctx *sql.Context, node *plan.SetOp, outer sql.Row) (sql.RowIter, error) {
	rows, err := b.children.Build(ctx, node.Left(), outer)
	if err != nil {
		return nil, err
	}
	if node.SetOpType == plan.UnionType {
		rows = &iters.UnionIter{Cur: rows, NextIter: func(ctx *sql.Context) (sql.RowIter, error) {
			return b.children.Build(ctx, node.Right(), outer)
		}}
	}
	schema := node.Left().Schema(ctx)
	if node.Distinct {
		rows = distinct(schema, rows)
	}
	if node.SetOpType == plan.UnionType {
		return rows, nil
	}
	// Each row on the right pairs off with one on the left.
	right := tuple.NewCounts(schema)
	loaded := false
	return &sieve{rows, right, func(ctx *sql.Context, row sql.Row) (bool, error) {
		if !loaded {
			loaded = true
			if err := tuple.Each(ctx, b.children, node.Right(), outer, func(row sql.Row) error {
				_, err := right.Add(ctx, row)
				return err
			}); err != nil {
				return false, err
			}
		}
		paired, err := right.Remove(row)
		return paired == (node.SetOpType == plan.IntersectType), err
	}}, nil
}
