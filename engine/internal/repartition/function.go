// Package repartition implements the table function repartition, which tells how a table's logged changes would have
// fallen under another partitioning.
//
// The clause is parsed and checked once (scheme.go). It is then bound to each definition that the table has had, since a
// column's type decides how it compares and hashes (placer.go). RANGE, LIST and HASH evaluate their expression as any
// query would (expression.go), and the first two look up its sort key among those of their bounds (bounds.go). KEY hashes
// the columns' bytes (key.go). Package logtable reads the rows and counts them.
package repartition

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/binlogsql/binlogsql/engine/internal/expr"
	"github.com/binlogsql/binlogsql/internal/logtable"
	"github.com/binlogsql/binlogsql/internal/scan"
	"github.com/binlogsql/binlogsql/tables"
)

// Name is the function's.
const Name = "repartition"

var errUsage = errors.New("write repartition('database.table', 'PARTITION BY …'), with two strings that are constants or variables")

// Function returns the binder of repartition, for the catalog's logged tables.
func Function(catalog *tables.Catalog) func(env *expr.Env, args []*expr.Expr) (scan.Table, error) {
	return func(env *expr.Env, args []*expr.Expr) (scan.Table, error) {
		if len(args) != 2 || slices.ContainsFunc(args, func(e *expr.Expr) bool { return e.Op != expr.OpConstant }) {
			return nil, errUsage
		}
		ctx, statement := catalog.Begin(env.Context)
		if args[0].Value.IsNull() || args[1].Value.IsNull() {
			return unbound{logtable.BuiltIn(statement, "partition_stats")}, nil
		}
		scheme, err := parseScheme(env, args[1].Type.Format(args[1].Value, env.Zone))
		if err != nil {
			return nil, fmt.Errorf("%s: %w", Name, err)
		}
		typed, err := logtable.Typed(ctx, statement, env.Database, args[0].Type.Format(args[0].Value, env.Zone))
		if err != nil {
			return nil, fmt.Errorf("%s: %w", Name, err)
		}
		return typed.Repartitioned(Name, scheme), nil
	}
}

// unbound is the result where an argument is NULL, as a ? mark is while its statement is prepared. It has only columns.
type unbound struct{ scan.Table }

func (unbound) Open(context.Context, scan.Request) (scan.Scan, error) { return nil, errUsage }
